//! `test run`: compiles the file and executes its run lines.

use super::Subject;
use super::check::{Check, Fault, Verdict};
use crate::execute::JUNK;
use crate::{ClifFunction, Compiled, Loadable, Outcome, Program, Target, sandbox};

pub(super) fn test(subject: &Subject) -> Vec<Check> {
    let mut checks = Vec::new();
    for target in subject.targets.iter().enumerate() {
        match target.1.runnable() {
            Ok(()) => checks.extend(run_on(subject, target)),
            Err(reason) => {
                for function in &subject.file.functions {
                    let skip = |_| Check::new(function, Some(target), Verdict::Skip(reason.clone()));
                    checks.extend(function.runs.iter().map(skip));
                }
            }
        }
    }
    checks
}

fn run_on(subject: &Subject, target: (usize, &Target)) -> Vec<Check> {
    let Subject { file, options, .. } = subject;
    let compiled = subject.for_each_function(|function| {
        let loadable = Loadable::new(&function.ir, target.1);
        (loadable.compile(&options.compiler), loadable.changes)
    });
    let mut checks = Vec::new();
    for (function, (result, changes)) in file.functions.iter().zip(&compiled) {
        checks.extend(changes.iter().map(|change| Check::new(function, Some(target), Verdict::Note(change))));
        if let Err(error) = result {
            checks.push(Check::new(function, Some(target), Verdict::Fail(Fault::Compile(error.clone()))));
        }
    }
    let code: Vec<_> = compiled.iter().map(|(result, _)| result.as_ref().ok()).collect();
    checks.extend(execute(subject, target, &code));
    checks.sort_by_key(|check| check.line);
    checks
}

/// Runs the run lines of each function that has code.
fn execute(subject: &Subject, target: (usize, &Target), code: &[Option<&Compiled>]) -> Vec<Check> {
    let functions = &subject.file.functions;
    let timeout = subject.options.timeout;
    let program = Program::link(functions.iter().map(|function| &function.ir).zip(code.iter().copied()));
    let jobs: Vec<usize> =
        (0..functions.len()).filter(|&i| code[i].is_some() && !functions[i].runs.is_empty()).collect();
    if !jobs.is_empty() {
        Program::prepare(&[&program]);
    }
    let outcomes = sandbox(timeout, jobs.len(), |sandbox, job| {
        until_timeout(&functions[jobs[job]], |args| sandbox.call(&program, jobs[job], args, JUNK))
    });
    let judged = jobs.iter().zip(outcomes);
    judged.flat_map(|(&i, outcomes)| Check::of_run_lines(&functions[i], Some(target), outcomes, timeout)).collect()
}

fn until_timeout(
    function: &ClifFunction,
    mut call: impl FnMut(&[cranelift_codegen::data_value::DataValue]) -> Outcome,
) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for run in &function.runs {
        outcomes.push(call(&run.args));
        if outcomes.last() == Some(&Outcome::Timeout) {
            break;
        }
    }
    outcomes
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use super::*;
    use crate::filetest::{Options, Report};
    use crate::{ClifFile, Compiler};

    /// Runs `x & 0x1234` with `damage` done to its machine code, and gives the failures.
    fn failures(damage: impl Fn(&mut Vec<u8>)) -> Vec<String> {
        let text = "function %f(i32) -> i32 {
                    block0(v0: i32):
                        v1 = iconst.i32 0x1234
                        v2 = band v0, v1
                        return v2
                    }
                    ; run: %f(-1) == 0x1234";
        let file = &ClifFile::parse("f.clif", text).unwrap();
        let targets = &file.test_targets(&Default::default()).unwrap();
        let mut code = Compiler::ours().compile(&file.functions[0].ir, &targets[0]).unwrap();
        damage(&mut code.bytes);
        let subject = Subject { file, targets, options: &Options::default() };
        let report = Report::new(file, execute(&subject, (0, &targets[0]), &[Some(&code)]));
        assert_eq!(report.passed + report.failed.len(), 1);
        report.failed.into_iter().map(|finding| finding.message).collect()
    }

    #[test]
    fn wrong_machine_code_is_caught() {
        assert!(failures(|_| ()).is_empty());
        let change_the_mask = |bytes: &mut Vec<u8>| {
            let mask = bytes.windows(2).position(|pair| pair == [0x34, 0x12]).unwrap();
            bytes[mask] = 0x35;
        };
        assert_eq!(failures(change_the_mask), ["%f(-1) returned 4661, expected == 4660"]);
        let crashed = |cause| [format!("%f(-1) crashed: {cause}, expected == 4660")];
        assert_eq!(failures(|bytes| bytes[..2].copy_from_slice(&[0x0f, 0x0b])), crashed("illegal instruction"));
        // xor esp, esp; ret
        assert_eq!(failures(|bytes| bytes[..3].copy_from_slice(&[0x31, 0xe4, 0xc3])), crashed("segmentation fault"));
    }
}
