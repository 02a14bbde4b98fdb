//! The third stage: from one equality to a rule for any constants and widths.
//!
//! Each constant becomes a symbol. Samples of the symbols and widths then show which formulas for the new constants
//! hold most often, and which simple conditions take in most of those samples and no other. Each counterexample of
//! the solver's becomes one more sample.

mod conditions;
mod constants;
mod formulas;
mod samples;
mod widths;

use std::collections::HashMap;

use anyhow::Result;
use shiftfold_semantics::{Answer, Solver, Term};

use crate::expr::eval::Point;
use crate::expr::meaning::value_in;
use crate::expr::{Expr, HARVESTED, Kind, Role, Widths};
use crate::harvest::Shape;
use crate::rule::{Origin, Rule, Symbol};
use crate::search;
use crate::tools::Tools;
use conditions::Learner;
use formulas::Formulas;

const MAX_COUNTEREXAMPLES: usize = 24;

/// How much is left open. A rule that cannot be found or proved at one reach is tried at the next.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    AnyWidth,
    OneWidth,
    OneInstance,
}

pub(crate) const REACHES: [Reach; 3] = [Reach::AnyWidth, Reach::OneWidth, Reach::OneInstance];

/// The equality, with a symbol for each constant of the shape and for each fact that it needs.
pub(crate) fn with_symbols(shape: &Shape, cheaper: &Expr, tools: &Tools, solver: &mut Solver) -> Result<Rule> {
    let (mut symbols, mut values, mut parts) = (Vec::new(), Vec::new(), HashMap::<&Expr, Expr>::new());
    for part in shape.expr.instructions() {
        let Some(op) = part.op() else { continue };
        let args = part.args().iter().enumerate().map(|(at, arg)| match arg.kind {
            Kind::Number(value) => {
                symbols.push(Symbol { ty: arg.ty, origin: Origin::Constant, is_amount: op.role(at) == Role::Amount });
                values.push(value);
                Expr { ty: arg.ty, kind: Kind::Symbol(symbols.len() - 1) }
            }
            _ => parts.get(arg).unwrap_or(arg).clone(),
        });
        let general = Expr::apply(op, part.ty, Vec::from_iter(args));
        parts.insert(part, general);
    }

    let mut lean = shape.clone();
    for input in shape.expr.inputs() {
        let Kind::Input(number) = input.kind else { continue };
        let uses =
            Vec::from_iter([&shape.expr, cheaper].into_iter().flat_map(Expr::operands).filter(|it| it.0 == input));
        let is_amount = cheaper != input && uses.iter().all(|it| it.1 == Role::Amount && it.2.ty == uses[0].2.ty);
        for origin in [Origin::Ones(number), Origin::Possible(number)] {
            let mut leaner = lean.clone();
            let fact = &mut leaner.facts[number];
            let bits = std::mem::take(if origin == Origin::Ones(number) { &mut fact.ones } else { &mut fact.zeros });
            if bits == 0 || tools.ask(solver, search::difference(&leaner, cheaper))? == Answer::Unsat {
                lean = leaner;
            } else {
                let symbol = Symbol { ty: if is_amount { uses[0].2.ty } else { input.ty }, origin, is_amount };
                values.push(symbol.mask(&HARVESTED) & if origin == Origin::Ones(number) { bits } else { !bits });
                symbols.push(symbol);
            }
        }
    }
    Ok(Rule {
        pattern: parts[&shape.expr].clone(),
        result: cheaper.replace(&mut |it| parts.get(it).cloned()),
        symbols,
        conditions: Vec::new(),
        widths: HARVESTED.map(|bits| bits..=bits),
        kept: shape.kept.iter().map(|it| parts[it].clone()).collect(),
        examples: vec![Point { widths: HARVESTED, symbols: values }],
    })
}

/// `draft` comes from [`with_symbols`]. The solver has found nothing against the rule, which is not yet a proof.
pub(crate) fn generalize(draft: &Rule, reach: Reach, tools: &Tools, solver: &mut Solver) -> Result<Option<Rule>> {
    let mut rule = draft.clone();
    if reach == Reach::OneInstance {
        rule.conditions = conditions::pins(draft).collect();
        return Ok(widths::where_it_gains(rule, &[], tools));
    }
    let choices = if reach == Reach::AnyWidth { widths::choices(draft) } else { vec![HARVESTED] };
    let samples = samples::draw(draft, &choices, &mut tools.rng((&draft.pattern, &draft.examples[0].symbols)));
    let points = Vec::from_iter(samples.iter().map(|it| &it.point));
    let formulas = Formulas::all(draft, &points);
    let constants = constants::Choice::best(draft, &formulas, &samples);
    rule.result = constants.result();
    let verdicts = Vec::from_iter(samples.iter().map(|it| it.accepts(&rule.result)));
    let mut learner = Learner::new(draft, &formulas, &points, &verdicts);

    for _ in (0..MAX_COUNTEREXAMPLES).take_while(|_| !tools.is_late()) {
        let Some(conditions) = learner.conditions() else { break };
        rule.conditions = conditions;
        if let Some(point) = counterexample(&rule, &choices, tools, solver)? {
            learner.exclude(&point);
            continue;
        }
        let admitted =
            Vec::from_iter(points.iter().copied().filter(|at| rule.conditions.iter().all(|it| it.value(at) != 0)));
        let simpler = Rule { result: constants.simplest_at(&admitted), ..rule.clone() };
        if simpler.result != rule.result && counterexample(&simpler, &choices, tools, solver)?.is_none() {
            rule = simpler;
        }
        return Ok(widths::where_it_gains(conditions::with_equals_replaced(rule), &admitted, tools));
    }
    Ok(None)
}

fn counterexample(rule: &Rule, choices: &[Widths], tools: &Tools, solver: &mut Solver) -> Result<Option<Point>> {
    let name = |symbol: usize| format!("c{symbol}");
    for widths in choices {
        let symbols = Vec::from_iter(rule.symbols.iter().enumerate().map(|(index, symbol)| {
            Term::var(&name(index), 64).low(symbol.mask(widths).count_ones()).zext(widths[symbol.ty.0])
        }));
        let term = |expr: &Expr| expr.term(widths, &symbols);
        let inputs = rule.pattern.inputs();
        let facts = rule.symbols.iter().zip(&symbols).filter_map(|(symbol, &bits)| {
            let (Origin::Possible(input) | Origin::Ones(input)) = symbol.origin else { return None };
            let input = term(inputs[input]).low(symbol.mask(widths).count_ones()).zext(bits.width());
            Some(if matches!(symbol.origin, Origin::Ones(_)) { bits & !input } else { input & !bits }.is_zero())
        });
        let premises = Term::all(rule.conditions.iter().map(|it| term(it).is_nonzero()).chain(facts));
        match tools.ask(solver, premises & term(&rule.pattern).differs(term(&rule.result)))? {
            Answer::Sat(model) => {
                let value = |(index, symbol): (usize, &Symbol)| value_in(&model, &name(index)) & symbol.mask(widths);
                let symbols = rule.symbols.iter().enumerate().map(value).collect();
                return Ok(Some(Point { widths: *widths, symbols }));
            }
            // The wider ones would take longer still.
            Answer::Unknown(_) => break,
            Answer::Unsat => {}
        }
    }
    Ok(None)
}
