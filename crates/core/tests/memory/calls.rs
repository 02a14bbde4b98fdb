//! Runs a file whose functions call each other.

use shiftfold_core::compare::{self, Status};
use shiftfold_core::{ClifFile, Compiler, Target};

/// Asserts that the first function agrees with the interpreter, and names the rules that fire in `%caller`.
pub fn run(text: &str, target: &Target, inputs: usize) -> Vec<&'static str> {
    let file = ClifFile::parse("calls", text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut options = compare::Options::default();
    options.inputs = inputs;
    let mut verdicts = Vec::new();
    compare::files(&[(&file, target.clone())], &options, |comparison| verdicts.push(comparison.verdict));
    assert_eq!(verdicts[0].status, Status::Agree, "{:?}\n{text}", verdicts[0]);

    let caller = file.functions.iter().find(|function| function.name() == "%caller").unwrap();
    Compiler::ours().compile(&caller.ir, target).unwrap().rule_names()
}
