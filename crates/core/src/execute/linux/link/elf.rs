//! Writes code for another CPU as an object file, and has LLD make a program of it.

use std::env;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cranelift_codegen::binemit::Reloc;
use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope, elf};

use super::{Destination, Unit};
use crate::execute::addresses::CODE;

/// The headers go below, on pages of any size.
const TEXT: u64 = CODE.start + (1 << 20);

/// LLD links for every architecture, s390x from this version on.
const OLDEST_LLD: u32 = 18;

pub(in crate::execute) struct Linker(PathBuf);

/// The units of one file. A [`Destination::Unit`] counts from the start of its group.
pub(in crate::execute) struct Layout<'a> {
    pub architecture: Architecture,
    pub groups: Vec<&'a [Unit]>,
    /// Units of the first group.
    pub start: usize,
    pub host: usize,
}

impl Linker {
    /// The LLD that comes with Rust, or else one on the `PATH`.
    pub fn find() -> Option<Self> {
        let libraries = output_of(Command::new("rustc").args(["--print", "target-libdir"]));
        let of_rust = libraries.map(|folder| Path::new(folder.trim()).with_file_name("bin/rust-lld"));
        let folders = env::var_os("PATH").unwrap_or_default();
        let files = env::split_paths(&folders).flat_map(std::fs::read_dir).flatten().flatten();
        let on_path = files.filter(|file| file.file_name().to_string_lossy().starts_with("ld.lld")).map(|it| it.path());
        of_rust.into_iter().chain(on_path).map(Linker).find(|linker| linker.version() >= Some(OLDEST_LLD))
    }

    pub fn advice() -> String {
        format!("LLD {OLDEST_LLD} or later, which comes with rustup's Rust (on Debian, `apt install lld-22`)")
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command.args(["-flavor", "gnu"]);
        command
    }

    fn version(&self) -> Option<u32> {
        output_of(self.command().arg("--version"))?.split_once("LLD ")?.1.split('.').next()?.parse().ok()
    }

    /// Gives the program, and the address of each unit of each group. No file has a name, so none can be left behind.
    pub fn link(&self, layout: &Layout) -> Result<(File, Vec<Vec<u64>>)> {
        let (bytes, addresses) = layout.write()?;
        let [mut object, program, mut messages] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        object.write_all(&bytes)?;
        let places = [format!("--image-base={:#x}", CODE.start), format!("-Ttext={TEXT:#x}")];
        let mut command = self.command();
        command.args(["-static", "--no-relax", "--threads=1", "-o", "-", "/proc/self/fd/0"]).args(places);
        command.stdin(object).stdout(program.try_clone()?).stderr(messages.try_clone()?);
        let status = command.status().with_context(|| format!("cannot run {}", self.0.display()))?;
        let mut message = String::new();
        messages.rewind()?;
        messages.read_to_string(&mut message)?;
        ensure!(status.success(), "{}", message.lines().next().unwrap_or("the linker gave no reason"));
        Ok((program, addresses))
    }
}

pub(in crate::execute) fn output_of(command: &mut Command) -> Option<String> {
    String::from_utf8(command.stdin(Stdio::null()).output().ok()?.stdout).ok()
}

impl Layout<'_> {
    fn write(&self) -> Result<(Vec<u8>, Vec<Vec<u64>>)> {
        let order = if self.architecture == Architecture::S390x { Endianness::Big } else { Endianness::Little };
        let mut object = Object::new(BinaryFormat::Elf, self.architecture, order);
        let text = object.section_id(StandardSection::Text);
        let mut append = |unit: &Unit| object.append_section_data(text, &unit.bytes, unit.alignment);
        let offsets = Vec::from_iter(self.groups.iter().map(|units| Vec::from_iter(units.iter().map(&mut append))));

        let symbol = |name: &str, value, section, scope| {
            let (kind, flags) = (SymbolKind::Label, SymbolFlags::None);
            Symbol { name: name.into(), value, size: 0, kind, scope, weak: false, section, flags }
        };
        let in_text = SymbolSection::Section(text);
        object.add_symbol(symbol("_start", offsets[0][self.start], in_text, SymbolScope::Linkage));
        for (units, starts) in self.groups.iter().zip(&offsets) {
            for (it, start) in
                units.iter().zip(starts).flat_map(|(unit, at)| unit.references.iter().zip(std::iter::repeat(at)))
            {
                let (value, section) = match it.to {
                    Destination::Unit(index) => (starts[index], in_text),
                    Destination::Own(offset) => (start + u64::from(offset), in_text),
                    Destination::Host => (offsets[0][self.host], in_text),
                    Destination::Address(address) => (address, SymbolSection::Absolute),
                };
                let r_type = match (it.kind, self.architecture) {
                    (Reloc::Abs8, Architecture::Aarch64) => elf::R_AARCH64_ABS64,
                    (Reloc::Abs8, Architecture::Riscv64) => elf::R_RISCV_64,
                    (Reloc::Abs8, _) => elf::R_390_64,
                    (kind, _) => relocation(kind).with_context(|| format!("ELF has no relocation for {kind}"))?,
                };
                let symbol = object.add_symbol(symbol("place", value, section, SymbolScope::Compilation));
                let (offset, flags) = (start + u64::from(it.offset), RelocationFlags::Elf { r_type });
                object.add_relocation(text, Relocation { offset, symbol, addend: it.addend, flags })?;
            }
        }
        let addresses = offsets.iter().map(|starts| starts.iter().map(|offset| TEXT + offset).collect());
        Ok((object.write()?, addresses.collect()))
    }
}

/// ELF's number for a relocation that only one architecture has.
pub(super) fn relocation(kind: Reloc) -> Option<u32> {
    Some(match kind {
        Reloc::Arm64Call => elf::R_AARCH64_CALL26,
        Reloc::Aarch64AdrPrelPgHi21 => elf::R_AARCH64_ADR_PREL_PG_HI21,
        Reloc::Aarch64AddAbsLo12Nc => elf::R_AARCH64_ADD_ABS_LO12_NC,
        Reloc::RiscvCallPlt => elf::R_RISCV_CALL_PLT,
        Reloc::RiscvPCRelHi20 => elf::R_RISCV_PCREL_HI20,
        Reloc::RiscvPCRelLo12I => elf::R_RISCV_PCREL_LO12_I,
        Reloc::S390xPCRel32Dbl => elf::R_390_PC32DBL,
        Reloc::S390xPLTRel32Dbl => elf::R_390_PLT32DBL,
        _ => return None,
    })
}
