//! Turns a function that failed into a small filetest.

use std::mem::discriminant;

use cranelift_codegen::ir::{Function, Opcode};
use shiftfold_core::compare::Trials;
use shiftfold_core::{ClifFile, Compiler, RULES, Target};

use crate::check::{Case, Checker, Fault, INPUTS, bytes_read};
use crate::program::{Node, Program};
use crate::reproducer::{filetest, run_line};
use crate::shrink::shrink;

/// While shrinking, the inputs change with the function, so it takes more to find the fault again.
const SHRINKING_INPUTS: usize = 4 * INPUTS;

/// What is wrong with a function, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// Its code does not do what the interpreter does.
    Wrong,
    /// Its code reads memory that the function does not, or reads it more often.
    ReadsMore,
    /// It does not compile.
    Refused,
    /// Its code is clearly longer than stock's.
    Longer,
}

/// A fault that the fuzzer found, shrunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The number of the generated function.
    pub number: u64,
    /// What is wrong.
    pub kind: Kind,
    /// What goes wrong, and on which target.
    pub problem: String,
    /// The rule to blame for longer code, the rules that match a wrong function, and otherwise each rule without which
    /// the fault is gone.
    pub rules: Vec<&'static str>,
    /// A filetest that shows the fault.
    pub filetest: String,
    /// The arguments of `shiftfold` that show the fault in that file: `test` where a filetest can fail by it, and
    /// otherwise `compare`.
    pub command: String,
    opcodes: Vec<Opcode>,
}

impl Failure {
    /// Whether the two are probably one fault.
    pub(crate) fn resembles(&self, other: &Failure) -> bool {
        self.kind == other.kind
            && self.rules == other.rules
            && (self.kind == Kind::Longer || self.opcodes == other.opcodes)
    }
}

pub(crate) fn parse(text: &str) -> ClifFile {
    ClifFile::parse("generated", text).unwrap_or_else(|error| panic!("the fuzzer wrote bad CLIF: {error}\n{text}"))
}

impl<'a> Case<'a> {
    /// The last function of `file`.
    pub fn new(file: &'a ClifFile, targets: Vec<&'a Target>, inputs: usize) -> Self {
        let functions = file.with_callees(file.functions.len() - 1);
        Case { runs: &functions[0].runs, functions: functions.iter().map(|it| &it.ir).collect(), targets, inputs }
    }
}

impl Checker {
    pub(crate) fn explain(&self, number: u64, program: Program, target: &Target, mut fault: Fault) -> Failure {
        let mut inputs = INPUTS;
        let mut fails = |candidate: &Program| {
            let found = self.fault_like(&fault, candidate, target);
            found.map(|found| (fault, inputs) = (found, SHRINKING_INPUTS)).is_some()
        };
        let callee = program.functions().skip(1).find(|callee| fails(callee)).cloned();
        let program = shrink(callee.unwrap_or(program), fails);

        let text = program.to_clif();
        let file = parse(&text);
        let function = &file.functions[file.functions.len() - 1].ir;
        let test = || if self.compiler == Compiler::Stock { "test --stock".into() } else { "test".into() };
        let compile_test = filetest("compile", target, &text);
        let (kind, problem, file, command) = match &fault {
            Fault::Compile(error) => (Kind::Refused, error.to_string(), compile_test, test()),
            Fault::ReadsMore(before, after) => {
                let problem = format!("loads of {before} bytes become loads of {after}");
                (Kind::ReadsMore, problem, compile_test, "compare".into())
            }
            Fault::Longer(longer) => {
                let (rule, stock, ours) = (longer.rule(), longer.stock, longer.ours);
                let problem = format!(
                    "{rule} makes {} instructions {}, and their work {} becomes {}",
                    stock.instructions, ours.instructions, stock.work, ours.work
                );
                (Kind::Longer, problem, compile_test, "compare".into())
            }
            Fault::Wrong(wrong) => {
                let (mismatch, replay) = &**wrong;
                let right = mismatch.interpreter.as_deref().unwrap_or_default();
                let problem = format!("{} {}; the interpreter {right}", mismatch.call, mismatch.shiftfold);
                let line = replay.as_ref().and_then(|replay| run_line(&function.signature, replay));
                let run_test = line.map(|line| filetest("run", target, &format!("{text}{line}")));
                match run_test.filter(|file| self.run_line_fails(file, target)) {
                    Some(file) => (Kind::Wrong, problem, file, test()),
                    None => {
                        (Kind::Wrong, problem, compile_test, format!("compare --seed {} --inputs {inputs}", self.seed))
                    }
                }
            }
        };
        let problem = format!("{target} at opt_level={}: {problem}", target.opt_level());
        Failure {
            number,
            kind,
            rules: self.suspects(&fault, function, target),
            filetest: format!("; {}\n; Reproduce with: shiftfold {command} FILE\n\n{file}", problem.replace('\n', " ")),
            problem,
            command,
            opcodes: program.functions().flat_map(|function| &function.nodes).filter_map(Node::opcode).collect(),
        }
    }

    /// The fault of `program` that is of the same kind as `fault`.
    fn fault_like(&self, fault: &Fault, program: &Program, target: &Target) -> Option<Fault> {
        let file = parse(&program.to_clif());
        let case = Case::new(&file, vec![target], SHRINKING_INPUTS);
        let faults = match fault {
            Fault::Wrong(_) => self.check(&[case]).remove(0).faults.into_iter().map(|(_, fault)| fault).collect(),
            _ => Vec::from_iter(self.inspect(case.functions[0], target).1),
        };
        faults.into_iter().find(|found| match (found, fault) {
            (Fault::Compile(a), Fault::Compile(b)) => discriminant(a) == discriminant(b),
            (Fault::Longer(a), Fault::Longer(b)) => a.rule() == b.rule(),
            _ => discriminant(found) == discriminant(fault),
        })
    }

    /// Whether the last function in `text` fails its run line, which the interpreter passes.
    pub(crate) fn run_line_fails(&self, text: &str, target: &Target) -> bool {
        let file = parse(text);
        let case = Case::new(&file, vec![target], 0);
        Trials::new(&case.functions, target.platform(), case.runs, 0, 0).confirm_run_lines()
            && self.check(&[case])[0].faults.iter().any(|(_, fault)| matches!(fault, Fault::Wrong(_)))
    }

    fn suspects(&self, fault: &Fault, function: &Function, target: &Target) -> Vec<&'static str> {
        let is_mended_without = |off: &[usize]| {
            let compiled = self.compile_without(off, function, target);
            compiled.is_some_and(|compiled| bytes_read(&compiled.optimized) <= bytes_read(function))
        };
        match fault {
            Fault::Longer(longer) => vec![longer.rule()],
            Fault::Wrong(_) => self.compile(function, target).map(|it| it.rule_names()).unwrap_or_default(),
            // A compiler that fails says nothing of its rules, so they are switched off in turn, a family at a time first.
            _ => {
                let indexes = Vec::from_iter(0..RULES.len());
                let families = indexes.chunk_by(|&a, &b| RULES[a].family == RULES[b].family);
                let rules = families.filter(|family| is_mended_without(family)).flatten();
                rules.filter(|&&rule| is_mended_without(&[rule])).map(|&rule| RULES[rule].name).collect()
            }
        }
    }
}
