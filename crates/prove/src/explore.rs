//! Takes one rule through all its cases.

use std::collections::HashSet;

use cranelift_codegen::ir::Type;
use cranelift_isle::sema::{RuleId, TermId};
use shiftfold_semantics::{SolverError, Term};

use crate::isle::Program;
use crate::judge::Judge;
use crate::report::Counterexample;
use crate::run::{Run, Step, Stop, Trail};

/// A rule with more runs than this needs a contract on one of its helpers.
const MAX_RUNS: usize = 3_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Job {
    Rule(RuleId),
    Totality(TermId),
}

#[derive(Clone, Default)]
pub(crate) struct Findings {
    pub(crate) counterexample: Option<Counterexample>,
    /// The types at which some input matches.
    pub(crate) matching: Vec<Option<Type>>,
    /// The types that are not proved, and why.
    pub(crate) open: Vec<(Option<Type>, String)>,
    /// The rules of helpers that some input reaches.
    pub(crate) reached: HashSet<RuleId>,
    pub(crate) cases: usize,
    pub(crate) queries: usize,
    pub(crate) seconds: f64,
}

pub(crate) fn explore(program: &Program, job: Job, judge: &mut Judge) -> Result<Findings, SolverError> {
    let mut findings = Findings::default();
    let mut trail = Trail::default();
    let mut tries_every_condition = false;
    let mut opened = Vec::new();
    for count in 1.. {
        let mut run = Run::new(program, judge, &mut trail);
        run.tries_every_condition = tries_every_condition;
        run.opened.clone_from(&opened);
        let outcome = match job {
            Job::Rule(rule) => run.prove_rule(rule),
            Job::Totality(term) => run.prove_totality(term),
        };
        let outcome = match outcome {
            // A spec need not make sense outside its `require`.
            Ok(()) | Err(Stop::Unsupported(_)) if run.is_beyond_spec => Ok(()),
            Err(Stop::Refuted(fault)) if run.is_beyond_spec => run
                .note_gap(format!("Cranelift's calls are not held to the `require`, and without it {}", fault.problem)),
            Ok(()) => run.note_match(&mut findings),
            Err(Stop::Opens(term)) => {
                opened.push(term);
                trail = Trail::default();
                continue;
            }
            Err(Stop::InspectsCondition) => {
                (tries_every_condition, trail) = (true, Trail::default());
                continue;
            }
            Err(Stop::Unsupported(reason)) => run.note_gap(reason),
            Err(Stop::Refuted(_)) if let Some(opcode) = run.graph.meaningless => {
                run.note_gap(format!("the meaning of `{opcode}` is not modelled"))
            }
            Err(Stop::Refuted(fault)) => {
                findings.counterexample = Some(run.counterexample(job, &fault));
                break;
            }
            other => other,
        };
        match outcome {
            Err(Stop::Solver(error)) => return Err(error),
            Err(Stop::Unsupported(reason)) => run.judge.leave_open(None, reason),
            _ => {}
        }
        if !trail.advance() {
            break;
        }
        if count == MAX_RUNS {
            judge.leave_open(None, format!("it has over {MAX_RUNS} cases: give a helper of it a spec"));
            break;
        }
    }
    findings.open = judge.open.clone();
    findings.queries = judge.queries;
    Ok(findings)
}

impl Run<'_> {
    fn is_possible(&mut self) -> Step<Option<bool>> {
        self.link()?;
        let claim = self.claim(Term::bool(false));
        self.judge.is_possible(&claim, self.subject_type()).map_err(Stop::Solver)
    }

    /// Looks for an input that takes this way, if none is known for its type and its helpers' rules.
    fn note_match(&mut self, findings: &mut Findings) -> Step<()> {
        findings.cases += 1;
        let ty = self.subject_type();
        let used = Vec::from_iter(self.switches.iter().filter(|(_, is_on)| **is_on).map(|(rule, _)| *rule));
        let is_new_type = !findings.matching.contains(&ty);
        if !is_new_type && used.iter().all(|rule| findings.reached.contains(rule)) {
            return Ok(());
        }
        match self.is_possible()? {
            Some(true) => {
                findings.matching.extend(is_new_type.then_some(ty));
                findings.reached.extend(used);
            }
            None if findings.matching.is_empty() => {
                self.judge.leave_open(ty, "the solver found no input that it matches".into())
            }
            _ => {}
        }
        Ok(())
    }

    fn note_gap(&mut self, reason: String) -> Step<()> {
        if self.is_possible()? != Some(false) {
            self.judge.leave_open(self.subject_type(), reason);
        }
        Ok(())
    }
}
