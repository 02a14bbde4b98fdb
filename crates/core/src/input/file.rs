//! One parsed file.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::CallConv;
use cranelift_reader::{ParseOptions, parse_test};
use target_lexicon::Triple;

use super::header::{Header, TestLine};
use super::lines::{Line, is_separator, lines};
use super::{InputError, LineError, RunLine, hints, is_run_line, is_stdin};
use crate::panic::catch_panic;
use crate::target::{Defaults, Target, TargetOptions};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// The reader allocates every entity up to the highest number, so `v4000000000` would exhaust
/// memory.
const MAX_ENTITY_NUMBER: u64 = 4_000_000;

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

/// A function, with the run lines below it.
#[derive(Clone, Debug)]
pub struct ClifFunction {
    /// As parsed. It may not pass the verifier.
    pub ir: Function,
    /// The line of the word `function`, counted from 1.
    pub line: usize,
    /// Its `; run` and `; print` lines.
    pub runs: Vec<RunLine>,
    /// From this function's first line to the next one's.
    bytes: Range<usize>,
}

impl ClifFunction {
    /// The name as written, such as `%f` or `u0:1`.
    pub fn name(&self) -> String {
        self.ir.name.to_string()
    }
}

impl ClifFile {
    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let on_disk = (!is_stdin(path)).then_some(path);
        let name = on_disk.map_or("<stdin>".into(), |path| path.display().to_string());
        let bytes = read_bytes(on_disk).map_err(|error| InputError::new(&name, None, error))?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            InputError::new(&name, Some(line), "this is not UTF-8 text")
        })?;
        Ok(Self { path: on_disk.map(Path::to_owned), ..Self::parse(&name, &text)? })
    }

    /// Parses `text`. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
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

        let functions: Vec<ClifFunction> = (0..starts.len())
            .map(|i| parse_function(text, offset(i)..offset(i + 1), starts[i].0, &header))
            .collect::<Result<_, _>>()
            .map_err(locate)?;
        Ok(Self {
            name: name.to_owned(),
            indexes: functions.iter().map(ClifFunction::name).zip(0..functions.len()).rev().collect(),
            functions,
            path: None,
            text: text.to_owned(),
            header,
            header_bytes,
        })
    }

    /// The file's targets as a user wants to see them: `opt_level=speed` unless the file says
    /// otherwise, and the host's CPU where it names none. Never empty, and without repeats.
    pub fn targets(&self, options: &TargetOptions) -> Result<Vec<Target>, InputError> {
        let mut targets = self.targets_with(Defaults::User, options)?;
        let mut seen = HashSet::new();
        targets.retain(|target| seen.insert(target.header()));
        Ok(targets)
    }

    /// One target for each `target` line, with Cranelift's defaults, as filetests have them.
    #[doc(hidden)]
    pub fn test_targets(&self, options: &TargetOptions) -> Result<Vec<Target>, InputError> {
        self.targets_with(Defaults::Cranelift, options)
    }

    fn targets_with(&self, defaults: Defaults, options: &TargetOptions) -> Result<Vec<Target>, InputError> {
        let mut targets = Vec::new();
        for (line, spec) in &self.header.targets {
            let target = spec.resolve(defaults, options);
            targets.push(target.map_err(|cause| InputError::new(&self.name, *line, cause))?);
        }
        Ok(targets)
    }

    /// The function at `index`, followed by those that it calls, directly or not.
    #[doc(hidden)]
    pub fn with_callees(&self, index: usize) -> Vec<&ClifFunction> {
        let mut found = vec![index];
        let mut seen = HashSet::from([index]);
        let mut next = 0;
        while let Some(&caller) = found.get(next) {
            let ir = &self.functions[caller].ir;
            let names = ir.dfg.ext_funcs.values().map(|callee| callee.name.display(Some(&ir.params)).to_string());
            found.extend(names.filter_map(|name| self.indexes.get(&name).copied()).filter(|&i| seen.insert(i)));
            next += 1;
        }
        found.into_iter().map(|index| &self.functions[index]).collect()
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

fn read_bytes(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let too_large = || {
        let limit = MAX_FILE_BYTES >> 20;
        io::Error::other(format!("larger than the limit of {limit} MiB; split it"))
    };
    let source: Box<dyn Read> = match path {
        Some(path) if path.metadata()?.len() > MAX_FILE_BYTES => return Err(too_large()),
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut bytes = Vec::new();
    if source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Each function goes to the reader alone, so that even a panic there has a place.
fn parse_function(text: &str, bytes: Range<usize>, line: usize, header: &Header) -> Result<ClifFunction, LineError> {
    let own_lines = || lines(text, bytes.clone(), line);
    own_lines().try_for_each(|line| check_entity_numbers(&line))?;

    // Cranelift's rule. It shows in `precise-output` expectations.
    let call_conv = if header.has_test("run") { CallConv::triple_default(&Triple::host()) } else { CallConv::Fast };
    let options = ParseOptions { default_calling_convention: call_conv, ..ParseOptions::default() };
    let mut parsed = catch_panic(|| parse_test(&text[bytes.clone()], options))
        .map_err(|panic| (line, format!("cannot parse this function: {panic}")))?
        .map_err(|error| {
            let number = line + error.location.line_number.saturating_sub(1);
            let place = own_lines().find(|line| line.number == number);
            let unclosed = || {
                let is_cut_short =
                    own_lines().all(|own| !own.code.ends_with('}') && (own.number <= number || own.code.is_empty()));
                is_cut_short.then(|| format!("the function on line {line} has no closing `}}`"))
            };
            match place.and_then(|place| hints::hint(&error.message, &place)).or_else(unclosed) {
                Some(hint) => (number, format!("{}\nhint: {hint}", error.message)),
                None => (number, error.message),
            }
        })?;
    let (Some((ir, _)), None) = (parsed.functions.pop(), parsed.functions.pop()) else {
        return Err((line, "each function must start on a line of its own".into()));
    };

    // To tests that call nothing, a malformed run line is only a comment.
    let calls = header.tests.is_empty() || header.has_test("run") || header.has_test("interpret");
    let runs = own_lines()
        .filter(|line| is_run_line(line.comment))
        .map(|line| RunLine::parse(&line, &ir))
        .filter(|run| calls || run.is_ok())
        .collect::<Result<_, _>>()?;
    Ok(ClifFunction { ir, line, runs, bytes })
}

fn check_entity_numbers(line: &Line) -> Result<(), LineError> {
    const ENTITIES: [&str; 8] = ["v", "ss", "dss", "dt", "gv", "sig", "fn", "region"];
    // A function may be called `%v99999999`.
    for word in line.code.split(|c| c != '%' && is_separator(c)) {
        let kind = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = word[kind.len()..].parse::<u64>();
        if number.is_ok_and(|number| number > MAX_ENTITY_NUMBER) && ENTITIES.contains(&kind) {
            let message = format!("`{word}` is numbered past the limit of {MAX_ENTITY_NUMBER}");
            return Err((line.number, message));
        }
    }
    Ok(())
}
