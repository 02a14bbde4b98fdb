//! What differs between the emulated architectures, and which programs serve them here.

use std::process::Command;
use std::sync::{LazyLock, OnceLock};

use target_lexicon::Architecture;

use super::executable::compile_runner;
use crate::execute::host::link::Unit;
use crate::execute::host::link::elf::{Linker, output_of};

/// The first QEMU whose RISC-V has a CPU named `max`.
const RISCV_MAX: (u32, u32) = (8, 2);
const OLD_RISCV: &str =
    "rv64,v=true,vext_spec=v1.0,vlen=128,Zfh=true,Zfhmin=true,zba=true,zbb=true,zbc=true,zbs=true,zbkb=true";
const OLD_RISCV_LACKS: [&str; 5] = ["has_zcb", "has_zfa", "has_zicond", "has_zvbb", "has_zvfh"];

/// Linux's interface on one architecture.
pub(super) struct Linux {
    /// As in `qemu-NAME`, and on a `target` line.
    pub name: &'static str,
    pub object: object::Architecture,
    /// A function that makes the system call whose number is its fifth argument.
    pub system_call: &'static [u8],
    pub numbers: Numbers,
    /// Where a signal's context has these registers.
    pub pc: u64,
    pub sp: u64,
}

pub(super) struct Numbers {
    pub read: u64,
    pub write: u64,
    pub exit: u64,
    pub mmap: u64,
    pub munmap: u64,
    pub sigaction: u64,
    pub sigaltstack: u64,
}

const GENERIC: Numbers =
    Numbers { read: 63, write: 64, exit: 94, mmap: 222, munmap: 215, sigaction: 134, sigaltstack: 132 };

static AARCH64: Linux = Linux {
    name: "aarch64",
    object: object::Architecture::Aarch64,
    // mov x8, x4; mov x5, #0; svc #0; ret
    system_call: &[0xe8, 0x03, 0x04, 0xaa, 0x05, 0x00, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4, 0xc0, 0x03, 0x5f, 0xd6],
    numbers: GENERIC,
    pc: 440,
    sp: 432,
};

static RISCV64: Linux = Linux {
    name: "riscv64",
    object: object::Architecture::Riscv64,
    // mv a7, a4; li a5, 0; ecall; ret
    system_call: &[0x93, 0x08, 0x07, 0x00, 0x93, 0x07, 0x00, 0x00, 0x73, 0x00, 0x00, 0x00, 0x67, 0x80, 0x00, 0x00],
    numbers: GENERIC,
    pc: 176,
    sp: 192,
};

static S390X: Linux = Linux {
    name: "s390x",
    object: object::Architecture::S390x,
    // lgr %r1, %r6; svc 0; br %r14
    system_call: &[0xb9, 0x04, 0x00, 0x16, 0x0a, 0x00, 0x07, 0xfe],
    numbers: Numbers { read: 3, write: 4, exit: 248, mmap: 90, munmap: 91, sigaction: 174, sigaltstack: 186 },
    pc: 48,
    sp: 176,
};

/// An installed QEMU, and a linker for its programs.
pub(in crate::execute) struct Emulator {
    pub(super) linux: &'static Linux,
    pub(super) linker: &'static Linker,
    pub(super) runner: Vec<Unit>,
    program: String,
    version: (u32, u32),
}

impl PartialEq for Emulator {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Emulator {
    /// The one for `architecture`, or what to install.
    pub fn of(architecture: Architecture) -> Result<&'static Self, String> {
        static FOUND: [OnceLock<Result<Emulator, String>>; 3] = [const { OnceLock::new() }; 3];
        let (found, linux) = match architecture {
            Architecture::Aarch64(_) => (&FOUND[0], &AARCH64),
            Architecture::Riscv64(_) => (&FOUND[1], &RISCV64),
            Architecture::S390x => (&FOUND[2], &S390X),
            other => return Err(format!("this host cannot run {other} code")),
        };
        found.get_or_init(|| Self::find(linux)).as_ref().map_err(String::clone)
    }

    fn find(linux: &'static Linux) -> Result<Self, String> {
        static LINKER: LazyLock<Option<Linker>> = LazyLock::new(Linker::find);
        let name = linux.name;
        let with_version = |program: String| {
            let banner = output_of(Command::new(&program).arg("--version"))?;
            let mut numbers = banner.split_once(" version ")?.1.split('.').map(str::parse);
            Some((program, (numbers.next()?.ok()?, numbers.next()?.ok()?)))
        };
        let found = [format!("qemu-{name}"), format!("qemu-{name}-static")].into_iter().find_map(with_version);
        let needs = |what: &str| format!("to run {name} code, install {what}");
        let (program, version) =
            found.ok_or_else(|| needs(&format!("qemu-{name} (on Debian, `apt install qemu-user`)")))?;
        Ok(Emulator {
            linux,
            linker: LINKER.as_ref().ok_or_else(|| needs(&Linker::advice()))?,
            runner: compile_runner(linux),
            program,
            version,
        })
    }

    pub(super) fn command(&self) -> Command {
        let cpu = match self.linux.object {
            // The architecture's own way to sign pointers is very slow to emulate.
            object::Architecture::Aarch64 => "max,pauth-impdef=on",
            object::Architecture::Riscv64 if self.version < RISCV_MAX => OLD_RISCV,
            _ => "max",
        };
        let mut command = Command::new(&self.program);
        command.args(["-cpu", cpu]);
        command
    }

    /// Whether it lacks what Cranelift's flag `feature` stands for.
    pub fn lacks(&self, feature: &str) -> bool {
        ["has_mie4", "has_vxrs_ext3"].contains(&feature)
            || (self.version < RISCV_MAX && OLD_RISCV_LACKS.contains(&feature))
    }

    /// Names an instruction in `code` that this QEMU gets wrong.
    pub fn known_fault(&self, code: &[u8]) -> Option<&'static str> {
        let mut words =
            code.windows(4).step_by(2).map(|word| u32::from_le_bytes(word.try_into().expect("it has four")));
        let is_affected = self.linux.object == object::Architecture::Riscv64 && self.version < (8, 0);
        (is_affected && words.any(|word| word & 0xfff0_707f == 0x6010_101b))
            .then_some("QEMU before 8.0 lets `ctzw` see the upper half of its register")
    }

    pub(super) fn is_s390x(&self) -> bool {
        self.linux.object == object::Architecture::S390x
    }
}
