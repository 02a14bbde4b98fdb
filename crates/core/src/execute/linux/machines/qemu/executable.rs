//! A file for QEMU to run: the runner, and any number of programs.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use super::emulator::{Emulator, Linux};
use crate::execute::host::link::adapters::glue_settings;
use crate::execute::host::link::elf::Layout;
use crate::execute::host::link::{Destination, Placement, Program, Unit};
use crate::{ClifFile, Compiler, Target};

/// The functions of `runner.clif`, in its order, and then the one that is machine code.
#[derive(Clone, Copy)]
pub(super) enum Routine {
    Start,
    Transfer = 3,
    Insist,
    Run,
    Host,
    Signal,
    SystemCall,
}

/// The first word of each of the runner's reports.
pub(super) const READY: u64 = 1;
pub(super) const RUNNING: u64 = 2;
pub(super) const RETURNED: u64 = 3;
pub(super) const CALLED: u64 = 4;
pub(super) const SIGNAL: u64 = 5;
/// Its exit status when a system call has failed.
pub(super) const REFUSED: u64 = 3;

pub(in crate::execute) struct Executable {
    pub(super) emulator: &'static Emulator,
    pub(super) file: File,
    routines: Vec<u64>,
}

impl Executable {
    /// Gives the placement of each program.
    pub fn link(emulator: &'static Emulator, programs: &[&Program]) -> Result<Vec<Placement>, String> {
        let layout = Layout {
            architecture: emulator.linux.object,
            groups: [&emulator.runner[..]]
                .into_iter()
                .chain(programs.iter().map(|program| &program.units[..]))
                .collect(),
            start: Routine::Start as usize,
            host: Routine::Host as usize,
        };
        let (file, mut addresses) = emulator.linker.link(&layout).map_err(|error| format!("{error:#}"))?;
        file.set_permissions(Permissions::from_mode(0o700)).map_err(|error| error.to_string())?;
        let executable = Arc::new(Executable { emulator, file, routines: addresses.remove(0) });
        Ok(addresses
            .into_iter()
            .map(|addresses| Placement { addresses, executable: Some(executable.clone()) })
            .collect())
    }

    pub(super) fn address(&self, routine: Routine) -> u64 {
        self.routines[routine as usize]
    }
}

pub(super) fn compile_runner(linux: &Linux) -> Vec<Unit> {
    let numbers = [
        ("$READY", READY),
        ("$RUNNING", RUNNING),
        ("$RETURNED", RETURNED),
        ("$CALLED", CALLED),
        ("$SIGNAL", SIGNAL),
        ("$REFUSED", REFUSED),
        ("$READ", linux.numbers.read),
        ("$WRITE", linux.numbers.write),
        ("$EXIT", linux.numbers.exit),
    ];
    let fill = |text: String, (name, number): (&str, u64)| text.replace(name, &number.to_string());
    let text = numbers.into_iter().fold(include_str!("runner.clif").to_owned(), fill);
    let functions = ClifFile::parse("runner.clif", &text).expect("the runner is CLIF").functions;
    let target = Target::parse(linux.name, glue_settings(linux.name)).expect("every back end is built");
    let units = functions.iter().map(|function| {
        let compiled = Compiler::Stock.compile(&function.ir, &target).expect("the runner compiles");
        let unit = Unit::new(&compiled, |name| {
            let name = name.display(None).to_string();
            Destination::Unit(functions.iter().position(|it| it.name() == name).unwrap_or(Routine::SystemCall as usize))
        });
        unit.expect("its calls are near")
    });
    units.chain([Unit::of_bytes(linux.system_call.to_vec())]).collect()
}
