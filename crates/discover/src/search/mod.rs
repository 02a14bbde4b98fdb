//! The second stage: a cheaper expression that equals a shape.
//!
//! Candidates are enumerated on a few test vectors, and sieved on many. The compiler then says which is the shortest,
//! and the solver whether it is equal. Each input that refutes a candidate joins the few.

mod bank;
mod goal;
mod pool;

use anyhow::Result;
use cranelift_codegen::ir::Opcode;
use shiftfold_semantics::{Answer, Solver, Term};

use crate::expr::cost::INSTRUCTION;
use crate::expr::eval::{AS_HARVESTED, Inputs};
use crate::expr::meaning::inputs_in;
use crate::expr::{Expr, HARVESTED, Kind, Ty, vectors};
use crate::harvest::Shape;
use crate::tools::Tools;
use bank::Bank;
use goal::{Goal, Partial};
use pool::Pool;

const FEW_VECTORS: usize = 24;
const MANY_VECTORS: usize = 400;
const MAX_ROUNDS: usize = 8;
/// A round ends once it has this many candidates that pass the sieve, or inputs on which others fail.
const MAX_SURVIVORS: usize = 12;
const MAX_REFUTATIONS: usize = 8;

/// How many operations in a row a candidate may have, beyond the shape's own parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Two.
    Shallow,
    /// Three.
    Deep,
}

/// Whether a deep search could find what a shallow one does not.
pub(crate) fn is_worth_depth(shape: &Shape) -> bool {
    shape.expr.cost(&shape.kept) > 3 * INSTRUCTION
}

/// The inputs on which `expr` differs from the shape.
pub(crate) fn difference(shape: &Shape, expr: &Expr) -> Term {
    let facts = shape.expr.inputs().into_iter().map(|input| match input.kind {
        Kind::Input(number) => shape.facts[number].holds_of(input.term(&HARVESTED, &[])),
        _ => unreachable!("it is an input"),
    });
    Term::all(facts) & shape.expr.term(&HARVESTED, &[]).differs(expr.term(&HARVESTED, &[]))
}

pub(crate) fn cheaper(shape: &Shape, depth: Depth, tools: &Tools, solver: &mut Solver) -> Result<Option<Expr>> {
    let limit = shape.expr.cost(&shape.kept);
    if limit == 0 {
        return Ok(None);
    }
    let (mut rng, pool) = (tools.rng(shape), Pool::of(&shape.expr));
    let mut generate = |count| vectors::generate(&shape.expr, &AS_HARVESTED, &shape.facts, count, &mut rng);
    let (mut few, mut many) = (generate(FEW_VECTORS), Vec::new());
    // A set of vectors is a `u128`.
    few.truncate(u128::BITS as usize - MAX_ROUNDS * (MAX_REFUTATIONS + 1));
    for _ in (0..MAX_ROUNDS).take_while(|_| !tools.is_late()) {
        let mut sieve = Sieve { shape, limit, survivors: Vec::new(), refutations: Vec::new() };
        enumerate(shape, &pool, &few, depth, &mut |candidate| {
            if many.is_empty() {
                many = generate(MANY_VECTORS);
            }
            sieve.offer(candidate, &many)
        });
        let Sieve { mut survivors, mut refutations, .. } = sieve;
        survivors.sort_by_key(|it| (it.cost(&shape.kept), it.size()));
        if let Some(best) = shortest(shape, survivors, tools) {
            match tools.ask(solver, difference(shape, &best))? {
                Answer::Sat(model) => {
                    many.insert(0, inputs_in(&model));
                    refutations.push(inputs_in(&model));
                }
                Answer::Unsat | Answer::Unknown(_) => return Ok(Some(best)),
            }
        }
        if refutations.is_empty() {
            break;
        }
        few.extend(refutations);
    }
    Ok(None)
}

/// Shows `offer` each expression that has the shape's values on `vectors`, until it has had enough.
fn enumerate(shape: &Shape, pool: &Pool, vectors: &[Inputs], depth: Depth, offer: &mut dyn FnMut(Expr) -> bool) {
    let values = Vec::from_iter(vectors.iter().map(|inputs| shape.expr.eval(&AS_HARVESTED, inputs)));
    if values.iter().all(|&it| it == values[0]) {
        offer(Expr::number(shape.expr.ty, values[0]));
        return;
    }
    let limit = shape.expr.cost(&shape.kept);
    let bank = Bank::new(shape, pool, vectors, limit);
    let goals = Goal::all(shape.expr.ty, &values, &bank, pool, limit);
    let mut found = without_one_operation(&shape.expr);
    found.retain(|it| vectors.iter().zip(&values).all(|(inputs, &value)| it.eval(&AS_HARVESTED, inputs) == value));
    let mut try_goals = |attempt: &dyn Fn(&Goal, &mut Vec<Expr>)| {
        goals.iter().for_each(|goal| attempt(goal, &mut found));
        found.drain(..).all(&mut *offer)
    };
    for entry in &bank.entries {
        let own = Partial { ty: entry.expr.ty, cost: entry.cost, values: &entry.values, build: &|| entry.expr.clone() };
        if !try_goals(&|goal, found| goal.finish(&own, found)) {
            return;
        }
    }
    // Some targets lower a select to a branch, which code that has none may be written to avoid.
    if shape.expr.has_opcode(Opcode::Select) && !try_goals(&|goal, found| goal.finish_by_select(&bank, found)) {
        return;
    }
    let (wants_flags, mut values) = (goals.iter().any(Goal::is_flag), values);
    for entry in bank.entries[bank.leaves..].iter().filter(|_| depth == Depth::Deep) {
        let steps = bank.steps[entry.expr.ty.0].iter().filter(|step| wants_flags || step.ty != Ty::FLAG);
        for step in steps.filter(|step| entry.cost + step.cost < limit) {
            values.iter_mut().enumerate().for_each(|(vector, it)| *it = step.eval(vector, entry.values[vector]));
            let build = &|| step.on(entry.expr.clone());
            let own = Partial { ty: step.ty, cost: entry.cost + step.cost, values: &values, build };
            if values.iter().any(|&it| it != values[0]) && !try_goals(&|goal, found| goal.finish(&own, found)) {
                return;
            }
        }
    }
}

/// An idle operation may lie deeper than the enumeration goes.
fn without_one_operation(expr: &Expr) -> Vec<Expr> {
    let pairs =
        expr.operands().into_iter().filter(|(operand, _, user)| operand.ty == user.ty && !operand.is_constant());
    pairs.map(|(operand, _, user)| expr.replace(&mut |it| (it == user).then(|| operand.clone()))).collect()
}

struct Sieve<'a> {
    shape: &'a Shape,
    limit: u32,
    survivors: Vec<Expr>,
    refutations: Vec<Inputs>,
}

impl Sieve<'_> {
    /// Returns whether it wants more.
    fn offer(&mut self, candidate: Expr, vectors: &[Inputs]) -> bool {
        let cost = candidate.cost(&self.shape.kept);
        if cost < self.limit && !self.survivors.contains(&candidate) {
            let differs =
                |inputs: &&Inputs| candidate.eval(&AS_HARVESTED, inputs) != self.shape.expr.eval(&AS_HARVESTED, inputs);
            if self.refutations.iter().any(|inputs| differs(&inputs)) {
                return true;
            }
            match vectors.iter().find(differs) {
                Some(inputs) => self.refutations.push(*inputs),
                None => {
                    self.limit = self.limit.min(cost + INSTRUCTION);
                    self.survivors.push(candidate);
                }
            }
        }
        self.survivors.len() < MAX_SURVIVORS && self.refutations.len() < MAX_REFUTATIONS
    }
}

/// Lowering merges operations, and the mid-end may turn a candidate back, so only compiling tells.
fn shortest(shape: &Shape, candidates: Vec<Expr>, tools: &Tools) -> Option<Expr> {
    let length = |expr: &Expr| tools.length(&shape.function(expr), &tools.x86_64);
    let before = candidates.first().and_then(|_| length(&shape.expr))?;
    let measured = candidates.into_iter().filter_map(|it| Some((length(&it)?, it)));
    measured.filter(|it| it.0.is_shorter_than(before)).min_by_key(|it| it.0).map(|it| it.1)
}
