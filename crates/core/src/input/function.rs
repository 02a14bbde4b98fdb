//! One parsed function.

use std::ops::Range;

use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::CallConv;
use cranelift_reader::{ParseOptions, parse_test};
use target_lexicon::Triple;

use super::dialect::{self, Respelled};
use super::header::Header;
use super::lines::{Line, is_separator, lines};
use super::{LineError, RunLine, is_run_line};
use crate::panic::catch_panic;

/// The reader allocates every entity up to the highest number, so `v4000000000` would exhaust
/// memory.
const MAX_ENTITY_NUMBER: u64 = 4_000_000;

/// A function, with the run lines below it.
#[derive(Clone, Debug)]
pub struct ClifFunction {
    /// As parsed. It may not pass the verifier.
    pub ir: Function,
    /// The line of the word `function`, counted from 1. It is 0 in WebAssembly.
    pub line: usize,
    /// Its `; run` and `; print` lines.
    pub runs: Vec<RunLine>,
    /// From this function's first line to the next one's.
    pub(super) bytes: Range<usize>,
}

impl ClifFunction {
    /// The name as written, such as `%f` or `u0:1`.
    pub fn name(&self) -> String {
        self.ir.name.to_string()
    }

    /// Each function goes to the reader alone, so that even a panic there has a place.
    pub(super) fn parse(text: &str, bytes: Range<usize>, line: usize, header: &Header) -> Result<Self, LineError> {
        let own_lines = || lines(text, bytes.clone(), line);
        own_lines().try_for_each(|line| check_entity_numbers(&line))?;
        // Dumps that are joined into one file each bring the same header.
        let code = own_lines().map(|line| if header.repeats(&line) { Line { code: "", ..line } } else { line });
        // An expectation shows a symbol's name as it was written.
        let is_listed = header.has_test("optimize") || header.has_test("compile");
        let respelled = Respelled::new(code, header.pointer_type(), !is_listed);

        // Cranelift's rule. It shows in `precise-output` expectations.
        let call_conv = if header.has_test("run") { CallConv::triple_default(&Triple::host()) } else { CallConv::Fast };
        let options = ParseOptions { default_calling_convention: call_conv, ..ParseOptions::default() };
        let panicked = |panic| (line, format!("cannot parse this function: {panic}"));
        let mut parsed = catch_panic(|| parse_test(&respelled.text, options)).map_err(panicked)?.map_err(|error| {
            let number = line + error.location.line_number.saturating_sub(1);
            let place = own_lines().find(|line| line.number == number);
            let unclosed = || {
                let is_cut_short =
                    own_lines().all(|own| !own.code.ends_with('}') && (own.number <= number || own.code.is_empty()));
                is_cut_short.then(|| format!("the function on line {line} has no closing `}}`"))
            };
            match place.and_then(|place| dialect::hint(&error.message, &place)).or_else(unclosed) {
                Some(hint) => (number, format!("{}\nhint: {hint}", error.message)),
                None => (number, error.message),
            }
        })?;
        let (Some((mut ir, _)), None) = (parsed.functions.pop(), parsed.functions.pop()) else {
            return Err((line, "each function must start on a line of its own".into()));
        };
        catch_panic(|| respelled.finish(&mut ir)).map_err(panicked)?.map_err(|cause| (line, cause))?;

        // To tests that call nothing, a malformed run line is only a comment.
        let calls = header.tests.is_empty() || header.has_test("run") || header.has_test("interpret");
        let runs = own_lines()
            .filter(|line| is_run_line(line.comment))
            .map(|line| RunLine::parse(&line, &ir))
            .filter(|run| calls || run.is_ok())
            .collect::<Result<_, _>>()?;
        Ok(ClifFunction { ir, line, runs, bytes })
    }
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
