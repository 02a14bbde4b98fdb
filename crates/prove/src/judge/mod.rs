//! Puts one rule's claims to the solver, and keeps the score.

mod cache;
mod relevance;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cranelift_codegen::ir::Type;
use shiftfold_semantics::{Answer, Model, Solver, SolverError, Term};

pub(crate) use cache::Cache;
use relevance::relevant_facts;

/// Enough to find most counterexamples, where a proof is not to be had.
const BRIEF: Duration = Duration::from_millis(30);

/// A proof about single bits comes quickly or not at all.
const SINGLE_BITS: Duration = Duration::from_secs(5);

/// That `goal` follows from `facts` and `bounds`.
pub(crate) struct Claim {
    pub(crate) facts: Vec<Term>,
    /// Facts that vary with an amount's type and seldom matter. Without them one query serves for
    /// every such type.
    pub(crate) bounds: Vec<Term>,
    pub(crate) goal: Term,
}

pub(crate) enum Finding {
    Holds,
    Fails(Model),
    Unknown,
}

/// What a query is for.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Proof,
    /// Whether there is any input.
    Input,
    /// The input itself.
    Model,
}

pub(crate) struct Judge {
    pub(crate) solver: Solver,
    cache: Arc<Cache>,
    timeout: Duration,
    deadline: Option<Instant>,
    answers: HashMap<Term, Answer>,
    /// Why each type, if known, is not proved.
    pub(crate) open: Vec<(Option<Type>, String)>,
    /// The lane width at which the solver first gave up.
    too_wide: u32,
    pub(crate) queries: usize,
}

impl Judge {
    pub(crate) fn new(solver: Solver, cache: Arc<Cache>, timeout: Duration, deadline: Option<Instant>) -> Self {
        let (answers, open) = Default::default();
        Self { solver, cache, timeout, deadline, answers, open, too_wide: u32::MAX, queries: 0 }
    }

    pub(crate) fn leave_open(&mut self, ty: Option<Type>, reason: String) {
        if !self.open.iter().any(|(other, _)| *other == ty) {
            self.open.push((ty, reason));
        }
    }

    pub(crate) fn decide(&mut self, claim: &Claim, ty: Option<Type>) -> Result<Finding, SolverError> {
        // Fewer facts make a smaller query, which other cases are more likely to share.
        let seed = if claim.goal.as_bool().is_some() { claim.facts.last().copied() } else { Some(claim.goal) };
        let with_bounds = [&claim.facts[..], &claim.bounds].concat();
        let near = |facts: &[Term]| Term::all(relevant_facts(seed, facts)) & !claim.goal;
        for facts in [&claim.facts, &with_bounds] {
            match self.ask(near(facts), ty, Wanted::Proof)? {
                Answer::Unsat => return Ok(Finding::Holds),
                Answer::Sat(_) => {}
                Answer::Unknown(_) if self.is_possible(claim, ty)? == Some(false) => return Ok(Finding::Holds),
                Answer::Unknown(reason) => return Ok(self.give_up(ty, reason)),
            }
        }
        Ok(match self.ask(Term::all(with_bounds) & !claim.goal, ty, Wanted::Model)? {
            Answer::Unsat => Finding::Holds,
            Answer::Sat(model) => Finding::Fails(model),
            Answer::Unknown(reason) => self.give_up(ty, reason),
        })
    }

    fn give_up(&mut self, ty: Option<Type>, reason: String) -> Finding {
        self.too_wide = self.too_wide.min(ty.map_or(0, Type::lane_bits));
        self.leave_open(ty, format!("the solver gave up: {reason}"));
        Finding::Unknown
    }

    /// Whether some input meets the claim's facts, if the solver can tell.
    pub(crate) fn is_possible(&mut self, claim: &Claim, ty: Option<Type>) -> Result<Option<bool>, SolverError> {
        Ok(match self.ask(Term::all(claim.facts.iter().chain(&claim.bounds).copied()), ty, Wanted::Input)? {
            Answer::Sat(_) => Some(true),
            Answer::Unsat => Some(false),
            Answer::Unknown(_) => None,
        })
    }

    /// Cuts to a byte each wide variable that its own conditions keep small, such as a distance.
    fn narrowed(&mut self, formula: Term) -> Result<Term, SolverError> {
        let mut conditions = BTreeMap::new();
        for condition in formula.conjuncts() {
            if let [variable] = condition.variables()[..]
                && variable.width() > 16
            {
                conditions.entry(variable).and_modify(|all| *all = *all & condition).or_insert(condition);
            }
        }
        let mut bytes = HashMap::new();
        for (variable, conditions) in conditions {
            for byte in [variable.low(8).sext(variable.width()), variable.low(7).zext(variable.width())] {
                if self.ask(conditions & variable.differs(byte), None, Wanted::Input)? != Answer::Unsat {
                    break;
                }
                bytes.insert(variable, byte);
            }
        }
        Ok(if bytes.is_empty() { formula } else { formula.substitute(&bytes) })
    }

    fn solve(&mut self, formula: Term, ty: Option<Type>, wanted: Wanted) -> Result<Answer, SolverError> {
        if ty.map_or(0, Type::lane_bits) >= self.too_wide {
            // Once the type is open, only a counterexample among the solver's samples would be news.
            let is_open = self.open.iter().any(|(other, _)| *other == ty);
            return self.solver.check(formula, if is_open { Duration::ZERO } else { BRIEF.min(self.timeout) });
        }
        let time_left = self.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        let timeout = self.timeout.min(time_left);
        if wanted == Wanted::Proof
            && !formula.is_nonlinear()
            && let Some(weaker) = formula.weakened_to_single_bits()
            && self.solver.check(weaker, (timeout / 4).min(SINGLE_BITS))? == Answer::Unsat
        {
            return Ok(Answer::Unsat);
        }
        self.solver.check(formula, timeout)
    }

    /// A cached `Sat` has an empty model, unless a model is wanted.
    fn ask(&mut self, formula: Term, ty: Option<Type>, wanted: Wanted) -> Result<Answer, SolverError> {
        let remembered = |is_sat| if is_sat { Answer::Sat(Model::default()) } else { Answer::Unsat };
        if let Some(is_sat) = formula.as_bool() {
            return Ok(remembered(is_sat));
        }
        let will_do = |answer: &Answer| !(wanted == Wanted::Model && matches!(answer, Answer::Sat(_)));
        if let Some(answer) = self.answers.get(&formula).filter(|answer| will_do(answer)) {
            return Ok(answer.clone());
        }
        let asked = formula;
        // These keep whether there is a model, but not what it is.
        let formula = match wanted {
            Wanted::Proof => self.narrowed(formula)?.without_unread_bits(),
            Wanted::Input => formula.without_unread_bits(),
            Wanted::Model => formula,
        };
        let key = Cache::key(formula);
        let answer = match self.cache.is_satisfiable(key).map(remembered).filter(will_do) {
            Some(answer) => answer,
            None => {
                self.queries += 1;
                let answer = self.solve(formula, ty, wanted)?;
                self.cache.record(key, &answer);
                answer
            }
        };
        self.answers.insert(asked, answer.clone());
        Ok(answer)
    }
}
