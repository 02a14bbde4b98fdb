//! `test optimize` and `test compile`: check the text of each function's output.

use filecheck::{CheckerBuilder, NO_VARIABLES};

use super::Subject;
use super::check::{Check, Fault, Verdict};
use super::expectation::{DIRECTIVES, Expectations, Listing, same_text};
use crate::{ClifFile, ClifFunction, CompileError, Compiler, Target};

pub(super) struct ListingTest {
    pub listing: Listing,
    pub precise: bool,
    pub expect_fail: bool,
}

struct Output {
    /// What filecheck lines are matched against.
    brief: String,
    /// What `precise-output` compares.
    full: String,
}

impl ListingTest {
    /// `all` is every such test in the file.
    pub fn run(&self, subject: &Subject, all: &[&Self]) -> Vec<Check> {
        // Filecheck lines belong to the tests without `precise-output`. With no such test they
        // go to the last one, lest they check nothing.
        let is_last = all.last().is_some_and(|last| std::ptr::eq(*last, self));
        let has_directives = !self.precise || (is_last && all.iter().all(|test| test.precise));
        let checks = subject.for_each_function(|function| self.check_function(subject, function, has_directives));
        checks.into_iter().flatten().collect()
    }

    fn check_function(&self, subject: &Subject, function: &ClifFunction, has_directives: bool) -> Vec<Check> {
        let outputs: Vec<_> =
            subject.targets.iter().map(|target| self.output(&subject.options.compiler, function, target)).collect();
        let expectations = Expectations::find(subject.file, function, self.listing);

        let mut checks = Vec::new();
        let mut stale = false;
        for (target, output) in subject.targets.iter().enumerate().zip(&outputs) {
            let mismatch = match output {
                Err(error @ (CompileError::Invalid(_) | CompileError::Panic(_))) => Some(Fault::Compile(error.clone())),
                Err(_) if self.expect_fail => None,
                Err(error) => Some(Fault::Compile(error.clone())),
                Ok(_) if self.expect_fail => {
                    Some(Fault::Output("it compiled, but `expect-fail` says it must not".into()))
                }
                Ok(_) if subject.options.ignore_expectations => None,
                Ok(output) => {
                    let expected = || expectations.for_target(target.0, outputs.len());
                    let differs = self.precise && !expected().is_some_and(|text| same_text(text, &output.full));
                    stale |= differs;
                    if differs && !subject.options.bless {
                        Some(Fault::Output(difference(expected(), &output.full)))
                    } else if has_directives {
                        self.filecheck(subject.file, function, &output.brief).err().map(Fault::Output)
                    } else {
                        None
                    }
                }
            };
            checks.push(Check::new(function, Some(target), mismatch.map_or(Verdict::Pass, Verdict::Fail)));
        }

        if stale && subject.options.bless {
            // These were not compared, so they did not pass.
            checks.retain(Check::failed);
            let texts: Option<Vec<&str>> = outputs.iter().map(|output| Some(&*output.as_ref().ok()?.full)).collect();
            if let Some(texts) = texts {
                let edits = expectations.rewrite(&texts, subject.targets);
                checks.push(Check::new(function, None, Verdict::Blessed(edits)));
            }
        }
        checks
    }

    fn output(&self, compiler: &Compiler, function: &ClifFunction, target: &Target) -> Result<Output, CompileError> {
        if self.listing == Listing::Clif {
            let clif = compiler.optimize(&function.ir, target)?.function.to_string();
            return Ok(Output { brief: clif.clone(), full: clif });
        }
        let compiled = compiler.compile_with_vcode(&function.ir, target)?;
        let vcode = compiled.vcode.clone().unwrap_or_default();
        let mut full = format!("VCode:\n{vcode}");
        if self.precise
            && let Ok(disassembly) = compiled.disassembly()
        {
            full += &format!("\nDisassembled:\n{disassembly}");
        }
        Ok(Output { brief: vcode, full })
    }

    fn filecheck(&self, file: &ClifFile, function: &ClifFunction, text: &str) -> Result<(), String> {
        let mut lines = (file.header_lines().chain(file.lines_of(function)))
            // To Cranelift, `;;` marks prose in a `precise-output` file.
            .filter(|line| !(self.precise && line.comment.starts_with(";;")))
            .filter(|line| DIRECTIVES.iter().any(|directive| line.comment.contains(directive)))
            .peekable();
        // A builder costs more than a compilation.
        if lines.peek().is_none() {
            return Ok(());
        }
        let mut builder = CheckerBuilder::new();
        for line in lines {
            let added = builder.directive(line.comment);
            added.map_err(|error| format!("bad filecheck directive on line {}: {error}", line.number))?;
        }
        let checker = builder.finish();
        let invalid = |error| format!("bad filecheck directive: {error}");
        if checker.check(text, NO_VARIABLES).map_err(invalid)? {
            return Ok(());
        }
        let (_, explanation) = checker.explain(text, NO_VARIABLES).map_err(invalid)?;
        Err(format!("filecheck failed:\n{checker}{explanation}"))
    }
}

fn difference(expected: Option<&str>, actual: &str) -> String {
    let Some(expected) = expected else {
        return format!("there is no expectation for this output; --bless writes one:\n{actual}");
    };
    let diff = similar::TextDiff::from_lines(expected, actual);
    format!("the output (+) differs from the expectation (-); --bless rewrites it:\n{}", diff.unified_diff())
}
