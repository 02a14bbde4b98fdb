//! Turns a function that failed into a small filetest.

use std::mem::discriminant;

use cranelift_codegen::ir::{Function, Opcode};
use shiftfold_harness::internals::{Compiler, RULES};
use shiftfold_harness::{ClifFile, RuleSet, Target};

use crate::check::{Case, Checker, Fault, INPUTS};
use crate::program::{Node, Program};
use crate::reproducer::{filetest, run_line};
use crate::shrink::shrink;

/// While shrinking, the inputs change with the function, so it takes more to find the fault again.
const SHRINKING_INPUTS: usize = 8 * INPUTS;

/// A fault that the fuzzer found, shrunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The number of the generated function.
    pub number: u64,
    /// What goes wrong, and on which target.
    pub problem: String,
    /// The rules that match the shrunk function or, if it does not compile, each without which it does.
    pub rules: Vec<&'static str>,
    /// A filetest that shows the fault.
    pub filetest: String,
    /// The arguments of `shiftfold` that fail on that file. They start with `test`, unless the fault is in
    /// a trap or needs guarded memory, which a run line cannot ask for.
    pub command: String,
    opcodes: Vec<Opcode>,
}

impl Failure {
    /// Whether the two are probably one fault.
    pub(crate) fn resembles(&self, other: &Failure) -> bool {
        self.opcodes == other.opcodes && self.rules == other.rules
    }
}

pub(crate) fn parse(program: &Program) -> Function {
    let text = program.to_clif();
    match ClifFile::parse("generated", &text) {
        Ok(mut file) => file.functions.remove(0).ir,
        Err(error) => panic!("the fuzzer wrote bad CLIF: {error}\n{text}"),
    }
}

impl Checker {
    pub(crate) fn explain(&self, number: u64, program: Program, target: &Target, mut fault: Fault) -> Failure {
        let mut inputs = INPUTS;
        let program = shrink(program, |candidate| {
            let function = parse(candidate);
            let case = Case { functions: vec![&function], targets: vec![target], runs: &[], inputs: SHRINKING_INPUTS };
            let found = self.check(&[case]).remove(0).fault.filter(|(_, found)| is_same_kind(found, &fault));
            found.map(|(_, found)| (fault, inputs) = (found, SHRINKING_INPUTS)).is_some()
        });

        let (text, function) = (program.to_clif(), parse(&program));
        let test = || if self.other == Compiler::Stock { "test".into() } else { "test --stock".into() };
        let (problem, file, command) = match fault {
            Fault::Compile(error) => (error.to_string(), filetest("compile", target, &text), test()),
            Fault::Wrong(wrong) => {
                let (mismatch, replay) = *wrong;
                let right = mismatch.interpreter.unwrap_or_default();
                let problem = format!("{} {}; the interpreter {right}", mismatch.call, mismatch.shiftfold);
                let line = replay.and_then(|replay| run_line(&function.signature, &replay));
                let file = line.map(|line| filetest("run", target, &format!("{text}{line}")));
                match file.filter(|file| self.run_line_fails(file, target)) {
                    Some(file) => (problem, file, test()),
                    None => (
                        problem,
                        filetest("compile", target, &text),
                        format!("compare --seed {} --inputs {inputs}", self.seed),
                    ),
                }
            }
        };
        let problem = format!("{target} at opt_level={}: {problem}", target.opt_level());
        let rules = match (self.compile)(&function, target) {
            Ok(compiled) => compiled.rule_names(),
            Err(_) => rules_that_break(&function, target),
        };
        Failure {
            number,
            rules,
            filetest: format!("; {}\n; Reproduce with: shiftfold {command} FILE\n\n{file}", problem.replace('\n', " ")),
            problem,
            command,
            opcodes: program.nodes.iter().filter_map(Node::opcode).collect(),
        }
    }

    /// Whether the run line of the last function in `text` fails.
    pub(crate) fn run_line_fails(&self, text: &str, target: &Target) -> bool {
        let file = ClifFile::parse("reproducer", text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let functions = file.with_callees(file.functions.len() - 1);
        let runs = &functions[0].runs;
        let case =
            Case { functions: functions.iter().map(|it| &it.ir).collect(), targets: vec![target], runs, inputs: 0 };
        matches!(self.check(&[case])[0].fault, Some((_, Fault::Wrong(_))))
    }
}

/// A compiler that fails says nothing of its rules, so they are switched off in turn, a family at a time first.
fn rules_that_break(function: &Function, target: &Target) -> Vec<&'static str> {
    let compiles_without = |name: &str| {
        let rules = RuleSet::select(&[], &[name.to_owned()]).expect("the name is from the list of rules");
        Compiler::Shiftfold(rules).compile(function, target).is_ok()
    };
    if Compiler::ours().compile(function, target).is_ok() {
        return Vec::new();
    }
    let families = RULES.chunk_by(|a, b| a.family == b.family).filter(|rules| compiles_without(rules[0].family));
    families.flatten().map(|rule| rule.name).filter(|name| compiles_without(name)).collect()
}

fn is_same_kind(a: &Fault, b: &Fault) -> bool {
    match (a, b) {
        (Fault::Compile(a), Fault::Compile(b)) => discriminant(a) == discriminant(b),
        _ => discriminant(a) == discriminant(b),
    }
}
