//! `; run:` and `; print:` comments.

use std::fmt;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{AbiParam, Function, Signature, Type, types};
use cranelift_codegen::isa::CallConv;
use cranelift_reader::{Comparison, RunCommand, parse_run_command};

use super::lines::is_separator;
use super::{Line, LineError};
use crate::execute::{same_bits, show_values};
use crate::panic::catch_panic;

/// A call to make, and what it must give.
///
/// As in Cranelift, it calls the function above it, whichever name it gives.
#[derive(Clone, Debug)]
pub struct RunLine {
    /// Counted from 1.
    pub line: usize,
    /// One for each parameter.
    pub args: Vec<DataValue>,
    /// What the results must be.
    pub expected: Expected,
}

/// What a run line asks of the results.
#[derive(Clone, Debug)]
pub enum Expected {
    /// `== VALUES`
    Equal(Vec<DataValue>),
    /// `!= VALUES`
    NotEqual(Vec<DataValue>),
    /// A bare `; run`.
    Nonzero,
    /// A `; print` line.
    Anything,
}

impl Expected {
    /// Compares by bits, so that a NaN's payload and a zero's sign count.
    pub fn accepts(&self, results: &[DataValue]) -> bool {
        match self {
            Self::Equal(values) => same_bits(values, results),
            Self::NotEqual(values) => !same_bits(values, results),
            Self::Nonzero => results.iter().all(|value| DataValue::from_integer(0, value.ty()).as_ref() != Ok(value)),
            Self::Anything => true,
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Equal(values) => write!(f, "== {}", show_values(values)),
            Self::NotEqual(values) => write!(f, "!= {}", show_values(values)),
            Self::Nonzero => f.write_str("!= 0"),
            Self::Anything => f.write_str("anything"),
        }
    }
}

fn strip_semicolons(comment: &str) -> &str {
    comment.trim_start_matches(|c: char| c == ';' || c.is_whitespace())
}

/// Tells `; run: …` and `; run` from prose that starts with the word.
pub(crate) fn is_run_line(comment: &str) -> bool {
    command_in(comment).is_some()
}

/// The command as the reader spells it. With a capital letter or no colon, it is one only if a call follows.
fn command_in(comment: &str) -> Option<String> {
    let text = strip_semicolons(comment);
    if matches!(text.split([':', ';']).next().map(str::trim_end), Some("run" | "print")) {
        return Some(text.into());
    }
    let (word, rest) = text.split_at(text.find(is_separator)?);
    let (word, call) = (word.to_ascii_lowercase(), rest.trim_start_matches([':', ' ', '\t']));
    let is_call =
        call.strip_prefix('%').is_some_and(|name| name.trim_start_matches(|c| !is_separator(c)).starts_with('('));
    (matches!(&*word, "run" | "print") && is_call).then(|| format!("{word}: {call}"))
}

impl RunLine {
    pub(super) fn parse(line: &Line, function: &Function) -> Result<Self, LineError> {
        let text = &command_in(line.comment).unwrap_or_default();
        let command = read_command(text, &function.signature).map_err(|cause| {
            let hint = format!("a run line calls the function above it, {}{}", function.name, function.signature);
            (line.number, format!("bad run line: {cause}\nhint: {hint}"))
        })?;
        let bare = !text.split(';').next().unwrap_or("").contains(':');
        let (call, expected) = match command {
            RunCommand::Print(call) => (call, Expected::Anything),
            RunCommand::Run(call, ..) if bare => (call, Expected::Nonzero),
            RunCommand::Run(call, Comparison::Equals, values) => (call, Expected::Equal(values)),
            RunCommand::Run(call, _, values) => (call, Expected::NotEqual(values)),
        };
        Ok(Self { line: line.number, args: call.args, expected })
    }
}

fn read_command(text: &str, signature: &Signature) -> Result<RunCommand, String> {
    let command = catch_panic(|| parse_run_command(text, signature))?;
    command.map_err(|error| error.message)?.ok_or_else(|| "expected `run` or `print`".into())
}

/// Reads arguments for `function`, written as in a run line. Floats may also be decimal.
pub fn parse_arguments(function: &Function, words: &[String]) -> Result<Vec<DataValue>, String> {
    let params = &function.signature.params;
    if words.len() != params.len() {
        let types: Vec<_> = params.iter().map(|p| p.value_type.to_string()).collect();
        return Err(format!(
            "{}({}) takes {} argument{}, not {}",
            function.name,
            types.join(", "),
            params.len(),
            if params.len() == 1 { "" } else { "s" },
            words.len(),
        ));
    }
    let parse = |(word, param): (&String, &AbiParam)| {
        let (word, ty) = (word.trim(), param.value_type);
        parse_value(word, ty).ok_or_else(|| format!("`{word}` is not a value of type {ty}"))
    };
    words.iter().zip(params).map(parse).collect()
}

fn parse_value(word: &str, ty: Type) -> Option<DataValue> {
    // The reader stops at the first `)`, and would ignore the rest.
    if word.contains(')') {
        return None;
    }
    let mut signature = Signature::new(CallConv::Fast);
    signature.params.push(AbiParam::new(ty));
    match read_command(&format!("print: %f({word})"), &signature) {
        Ok(RunCommand::Print(mut call)) => call.args.pop(),
        _ if ty == types::F32 => Some(DataValue::F32(word.parse::<f32>().ok()?.into())),
        _ if ty == types::F64 => Some(DataValue::F64(word.parse::<f64>().ok()?.into())),
        _ => None,
    }
}
