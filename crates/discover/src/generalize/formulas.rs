//! Small formulas over a rule's symbols, for new constants and for conditions.

use std::collections::HashSet;

use cranelift_codegen::ir::Opcode::{self, *};

use crate::expr::eval::Point;
use crate::expr::{Expr, Kind, Measure, Op, Ty};
use crate::rule::Rule;

/// Those that ISLE can compute.
const UNARY: [Opcode; 4] = [Bnot, Ineg, Ctz, Clz];
const BINARY: [Opcode; 10] = [Iadd, Isub, Band, Bor, Bxor, Ishl, Ushr, Sshr, Imul, Rotl];

pub(super) struct Formula {
    pub expr: Expr,
    /// At each point. The first is the harvested one.
    pub values: Vec<u64>,
}

/// All of one type that have one operation at most, simplest first. No two have the same values.
pub(super) struct Formulas {
    pub ty: Ty,
    pub small: Vec<Formula>,
    /// How many of those have no operation.
    pub leaves: usize,
    /// The type's width at each point.
    widths: Vec<u32>,
}

/// Small is simple. An operation on numbers alone, a product and a count are harder to read than their size says.
pub(super) fn complexity(expr: &Expr) -> usize {
    let own = match &expr.kind {
        Kind::Number(0 | 1 | u64::MAX) => 1,
        Kind::Number(_) => 6,
        Kind::Apply(Op::Plain(Imul | Rotl | Clz | Ctz | Sshr), _) => 4,
        Kind::Apply(..) => 3,
        _ => 1,
    };
    own + expr.args().iter().map(complexity).sum::<usize>()
}

impl Formulas {
    /// For each type that a constant of the rule has.
    pub fn all(rule: &Rule, points: &[&Point]) -> Vec<Self> {
        let constants =
            rule.result.operands().into_iter().map(|it| it.0).chain([&rule.result]).filter(|it| it.is_constant());
        let types =
            Vec::from_iter(constants.map(|it| it.ty).chain(rule.symbols.iter().map(|it| it.ty)).chain(rule.types()));
        (0..5).map(Ty).filter(|ty| types.contains(ty)).map(|ty| Self::new(rule, ty, points)).collect()
    }

    fn new(rule: &Rule, ty: Ty, points: &[&Point]) -> Self {
        let leaf = |kind| Expr { ty, kind };
        let mut leaves = Vec::from([0, 1, u64::MAX].map(|it| Expr::number(ty, it)));
        leaves.extend((0..rule.symbols.len()).map(|it| leaf(Kind::Symbol(it))));
        for other in [ty].into_iter().chain(rule.types()).filter(|_| ty != Ty::FLAG) {
            leaves.extend(
                [Measure::Width, Measure::Top, Measure::Sign, Measure::Ones].map(|it| leaf(Kind::Of(it, other))),
            );
        }
        let mut formulas =
            Formulas { ty, small: Vec::new(), leaves: 0, widths: points.iter().map(|it| it.widths[ty.0]).collect() };
        let mut seen = HashSet::new();
        let measured = |expr: Expr| Formula { values: points.iter().map(|at| expr.value(at)).collect(), expr };
        formulas.small.extend(leaves.into_iter().map(measured).filter(|it| seen.insert(it.values.clone())));
        formulas.leaves = formulas.small.len();

        let narrower = rule.symbols.iter().enumerate().filter(|(_, it)| !it.is_amount && it.ty.bits() < ty.bits());
        let extended = narrower
            .map(|(index, it)| Expr::apply(Op::Plain(Sextend), ty, [Expr { ty: it.ty, kind: Kind::Symbol(index) }]));
        let mut larger = Vec::from_iter(extended.map(measured));
        let leaves = &formulas.small[..];
        formulas.combine(leaves, leaves, &|_| true, &mut |it| larger.push(it));
        larger.sort_by_key(|it| complexity(&it.expr));
        formulas.small.extend(larger.into_iter().filter(|it| seen.insert(it.values.clone())));
        formulas
    }

    /// Shows `take` those of two operations whose harvested value `is_wanted`.
    pub fn larger(&self, is_wanted: &dyn Fn(u64) -> bool, take: &mut dyn FnMut(Formula)) {
        let (leaves, others) = self.small.split_at(self.leaves);
        self.combine(others, leaves, is_wanted, take);
    }

    /// Each unary operation on `firsts`, and each binary one on them and `seconds`, in both orders.
    fn combine(
        &self,
        firsts: &[Formula],
        seconds: &[Formula],
        is_wanted: &dyn Fn(u64) -> bool,
        take: &mut dyn FnMut(Formula),
    ) {
        let mut attempt = |opcode, args: &[&Formula]| {
            let (op, a, b) = (Op::Plain(opcode), &args[0].values, &args[args.len() - 1].values);
            let value = |at: usize| op.eval((self.widths[at], self.widths[at]), a[at], b[at]);
            if is_wanted(value(0)) {
                let expr = Expr::apply(op, self.ty, Vec::from_iter(args.iter().map(|it| it.expr.clone())));
                take(Formula { expr, values: (0..a.len()).map(value).collect() });
            }
        };
        for first in firsts {
            UNARY.into_iter().for_each(|opcode| attempt(opcode, &[first]));
            for (second, opcode) in seconds.iter().rev().flat_map(|second| BINARY.map(|opcode| (second, opcode))) {
                let has_plainer_twin = match opcode {
                    Isub => second.expr.as_number() == Some(u64::MAX),
                    _ => Op::Plain(opcode).commutes() && first.expr.as_number().is_some(),
                };
                if !has_plainer_twin {
                    attempt(opcode, &[first, second]);
                }
                if !Op::Plain(opcode).commutes() && first.expr.size() > 0 {
                    attempt(opcode, &[second, first]);
                }
            }
        }
    }

    /// The simplest `most` that have `value` at the harvested point and that pass `may_serve`.
    pub fn equal_to(&self, value: u64, most: usize, may_serve: &dyn Fn(&Expr) -> bool) -> Vec<Formula> {
        let copy = |it: &Formula| Formula { expr: it.expr.clone(), values: it.values.clone() };
        let mut all = Vec::from_iter(self.small.iter().filter(|it| it.values[0] == value).map(copy));
        self.larger(&|it| it == value, &mut |it| all.push(it));
        all.retain(|it| may_serve(&it.expr));
        all.sort_by_key(|it| complexity(&it.expr));
        let mut seen = HashSet::new();
        all.retain(|it| seen.len() < most && seen.insert(it.values.clone()));
        all
    }
}
