//! One parsed file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cranelift_codegen::ir::{Function, Opcode};

use super::header::{Header, TestLine};
use super::lines::{Line, lines};
use super::{ClifFunction, InputError, LineError, is_stdin, wasm};
use crate::target::{Defaults, Target, TargetOptions};

const MAX_FILE_BYTES: u64 = 64 << 20;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A CLIF file: a header, which may be empty, and at least one function.
#[derive(Clone, Debug)]
pub struct ClifFile {
    /// The path as the user gave it, or `<stdin>`.
    #[doc(hidden)]
    pub name: String,
    /// In the file's order.
    #[doc(hidden)]
    pub functions: Vec<ClifFunction>,
    pub(crate) path: Option<PathBuf>,
    /// Exactly as read, so that blessing can put back what it does not change.
    pub(crate) text: String,
    header: Header,
    header_bytes: Range<usize>,
    /// The first function of each name.
    indexes: HashMap<String, usize>,
}

/// A file without the functions that cannot be read, and their faults.
type Parts = (ClifFile, Vec<InputError>);

impl ClifFile {
    /// Reads the file at `path`, or standard input for `-`. It may be WebAssembly, binary or as text.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        whole(Self::read_parts(path)?)
    }

    /// Parses `text`. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        whole(Self::parse_parts(name, text)?)
    }

    /// The functions at `path` that can be read, if there are any, and the faults of the rest.
    #[doc(hidden)]
    pub fn read_what_it_can(path: &Path) -> (Option<Self>, Vec<InputError>) {
        match Self::read_parts(path) {
            Ok((file, errors)) => (Some(file).filter(|file| !file.functions.is_empty()), errors),
            Err(error) => (None, vec![error]),
        }
    }

    fn read_parts(path: &Path) -> Result<Parts, InputError> {
        let on_disk = (!is_stdin(path)).then_some(path);
        let name = on_disk.map_or("<stdin>".into(), |path| path.display().to_string());
        let limit = if wasm::has_extension(path) { wasm::MAX_FILE_BYTES } else { MAX_FILE_BYTES };
        let bytes = read_bytes(on_disk, limit).map_err(|error| InputError::new(&name, None, error))?;
        if wasm::is_module(on_disk, &bytes) {
            let header = Header::parse(lines(wasm::HEADER, 0..wasm::HEADER.len(), 1)).expect("these are settings");
            let functions = wasm::translate(&name, bytes, &header)?;
            if functions.is_empty() {
                return Err(InputError::new(&name, None, "this module defines no function"));
            }
            return Ok(Self::assemble(&name, "", header, 0..0, functions));
        }
        let (file, errors) = Self::parse_parts(&name, &decode(&name, bytes)?)?;
        Ok((Self { path: on_disk.map(Path::to_owned), ..file }, errors))
    }

    fn parse_parts(name: &str, text: &str) -> Result<Parts, InputError> {
        let locate = |(line, message): LineError| InputError::new(name, Some(line), message);
        let start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        let starts: Vec<(usize, usize)> = lines(text, start..text.len(), 1)
            .filter(|line| line.keyword() == "function")
            .map(|line| (line.number, line.bytes.start))
            .collect();
        let offset = |index: usize| starts.get(index).map_or(text.len(), |start| start.1);

        let header_bytes = start..offset(0);
        let header = Header::parse(lines(text, header_bytes.clone(), 1)).map_err(locate)?;
        if starts.is_empty() {
            let mut message = String::from("there is no function here");
            if text.contains('\r') && !text.contains('\n') {
                message += "\nhint: lines must end in LF or CRLF, not in CR alone";
            }
            return Err(InputError::new(name, None, message));
        }

        let parse =
            |i: usize| ClifFunction::parse(text, offset(i)..offset(i + 1), starts[i].0, &header).map_err(locate);
        let functions = (0..starts.len()).map(parse).collect();
        Ok(Self::assemble(name, text, header, header_bytes, functions))
    }

    fn assemble(
        name: &str,
        text: &str,
        header: Header,
        header_bytes: Range<usize>,
        parsed: Vec<Result<ClifFunction, InputError>>,
    ) -> Parts {
        let errors = parsed.iter().filter_map(|function| function.as_ref().err().cloned()).collect();
        let functions: Vec<ClifFunction> = parsed.into_iter().flatten().collect();
        let indexes = functions.iter().map(ClifFunction::name).zip(0..functions.len()).rev().collect();
        (Self { name: name.into(), functions, path: None, text: text.into(), header, header_bytes, indexes }, errors)
    }

    /// Whether its functions were translated, and so have no text.
    #[doc(hidden)]
    pub fn is_webassembly(&self) -> bool {
        self.text.is_empty()
    }

    /// The file's targets as a user wants to see them: `opt_level=speed` unless the file says
    /// otherwise, and the host's CPU where it names none. Never empty, and without repeats.
    pub fn targets(&self, options: &TargetOptions) -> Result<Vec<Target>, InputError> {
        let needed = BTreeSet::from_iter(self.functions.iter().flat_map(|function| needed_settings(&function.ir)));
        let mut targets = self.targets_with(Defaults::User, &Vec::from_iter(needed), options)?;
        let mut seen = HashSet::new();
        targets.retain(|target| seen.insert(target.header()));
        Ok(targets)
    }

    /// One target for each `target` line, with Cranelift's defaults, as filetests have them.
    #[doc(hidden)]
    pub fn test_targets(&self, options: &TargetOptions) -> Result<Vec<Target>, InputError> {
        self.targets_with(Defaults::Cranelift, &[], options)
    }

    fn targets_with(
        &self,
        defaults: Defaults,
        needed: &[&str],
        options: &TargetOptions,
    ) -> Result<Vec<Target>, InputError> {
        let mut targets = Vec::new();
        for (line, spec) in self.header.targets.iter().take(if options.target.is_some() { 1 } else { usize::MAX }) {
            let target = spec.assuming(needed).resolve(defaults, options);
            targets.push(target.map_err(|cause| InputError::new(&self.name, *line, cause))?);
        }
        Ok(targets)
    }

    /// The function at `index`, followed by those that it calls, directly or not.
    #[doc(hidden)]
    pub fn with_callees(&self, index: usize) -> Vec<&ClifFunction> {
        self.with_few_callees(index, usize::MAX).expect("no file has more")
    }

    /// The same, unless it calls more than `most`.
    pub(crate) fn with_few_callees(&self, index: usize, most: usize) -> Option<Vec<&ClifFunction>> {
        let mut found = vec![index];
        let mut seen = HashSet::from([index]);
        let mut next = 0;
        while let Some(&caller) = found.get(next) {
            let ir = &self.functions[caller].ir;
            let names = ir.dfg.ext_funcs.values().map(|callee| callee.name.display(Some(&ir.params)).to_string());
            found.extend(names.filter_map(|name| self.indexes.get(&name).copied()).filter(|&i| seen.insert(i)));
            (found.len() - 1 <= most).then_some(())?;
            next += 1;
        }
        Some(found.into_iter().map(|index| &self.functions[index]).collect())
    }

    /// Whether the header has the line `test KIND`.
    #[doc(hidden)]
    pub fn has_test(&self, kind: &str) -> bool {
        self.header.has_test(kind)
    }

    pub(crate) fn tests(&self) -> &[TestLine] {
        &self.header.tests
    }

    pub(crate) fn header_lines(&self) -> impl Iterator<Item = Line<'_>> {
        lines(&self.text, self.header_bytes.clone(), 1)
    }

    /// The lines of `function`, and those after it up to the next.
    pub(crate) fn lines_of(&self, function: &ClifFunction) -> impl Iterator<Item = Line<'_>> {
        lines(&self.text, function.bytes.clone(), function.line)
    }
}

/// The settings without which `function` does not compile. A dump does not say that its engine had them.
fn needed_settings(function: &Function) -> impl Iterator<Item = &'static str> {
    use Opcode::*;
    let insts = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    insts.filter_map(|inst| match function.dfg.insts[inst].opcode() {
        GetFramePointer | GetReturnAddress | ReturnCall | ReturnCallIndirect => Some("preserve_frame_pointers=true"),
        GetPinnedReg | SetPinnedReg => Some("enable_pinned_reg=true"),
        TlsValue => Some("tls_model=elf_gd"),
        _ => None,
    })
}

fn whole((file, errors): Parts) -> Result<ClifFile, InputError> {
    errors.into_iter().next().map_or(Ok(file), Err)
}

pub(super) fn decode(name: &str, bytes: Vec<u8>) -> Result<String, InputError> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        InputError::new(name, Some(line), "this is not UTF-8 text")
    })
}

fn read_bytes(path: Option<&Path>, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("larger than the limit of {} MiB; split it", limit >> 20));
    let source: Box<dyn Read> = match path {
        Some(path) if path.metadata()?.len() > limit => return Err(too_large()),
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut bytes = Vec::new();
    if source.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}
