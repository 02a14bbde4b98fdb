//! Finds the last operation of a candidate: the one that makes the wanted values of those at hand.

use std::collections::HashMap;

use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;

use super::bank::{Bank, Entry, Step};
use super::pool::Pool;
use crate::expr::cost::INSTRUCTION;
use crate::expr::eval::{ones, signed};
use crate::expr::vectors::UNIFORM;
use crate::expr::{Expr, Op, Role, Ty};

/// An expression that is built only if it leads somewhere.
pub(super) struct Partial<'a> {
    pub ty: Ty,
    pub cost: u32,
    pub values: &'a [u64],
    pub build: &'a dyn Fn() -> Expr,
}

pub(super) struct Goal<'a> {
    ty: Ty,
    values: Vec<u64>,
    /// The extension that makes the shape's values of these, and its type.
    extension: Option<(Opcode, Ty)>,
    /// A candidate must cost less.
    limit: u32,
    pool: &'a Pool,
    /// For each type, the steps that lead to the goal's, and whose constants are not solved for.
    last_steps: [Vec<&'a Step>; 5],
    /// What an expression must be, on the first vectors, for an operation with an entry to give the goal.
    partners: HashMap<u64, Vec<(Opcode, &'a Entry, bool)>>,
    /// The entries that have every bit of the goal, and those that have no other.
    covers: [(Opcode, Vec<&'a Entry>); 2],
    /// The most that each shift can have moved a value.
    reaches: [(Opcode, u32); 3],
}

fn key(values: impl Iterator<Item = u64>) -> u64 {
    values.take(2 * UNIFORM).fold(0, |key, value| (key ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23))
}

impl<'a> Goal<'a> {
    /// The values themselves, and each narrower form that an extension would make them of.
    pub fn all(ty: Ty, values: &[u64], bank: &'a Bank, pool: &'a Pool, limit: u32) -> Vec<Self> {
        let mut goals = vec![Self::new(ty, values.to_vec(), None, bank, pool, limit)];
        for &narrow in pool.types.iter().filter(|it| it.bits() < ty.bits()) {
            let cut = Vec::from_iter(values.iter().map(|it| it & ones(narrow.bits())));
            let fits = |opcode: &Opcode| {
                let extend = |&it: &u64| Op::Plain(*opcode).eval((narrow.bits(), ty.bits()), it, 0);
                cut.iter().map(extend).eq(values.iter().copied())
            };
            let opcode = [Uextend, Sextend].into_iter().find(fits);
            if let Some(opcode) = opcode.filter(|_| narrow != Ty::FLAG || cut.iter().all(|&it| it < 2)) {
                goals.push(Self::new(narrow, cut, Some((opcode, ty)), bank, pool, limit - 1));
            }
        }
        goals
    }

    fn new(
        ty: Ty,
        values: Vec<u64>,
        extension: Option<(Opcode, Ty)>,
        bank: &'a Bank,
        pool: &'a Pool,
        limit: u32,
    ) -> Self {
        let bits = ty.bits();
        let alike = || bank.entries.iter().filter(|it| it.expr.ty.bits() == bits && it.cost + 1 < limit);
        let mut partners = HashMap::<_, Vec<_>>::new();
        for entry in alike() {
            // The inverse of each operation, and whether the entry is its first operand.
            for (opcode, inverse, is_first) in
                [(Iadd, Isub, false), (Isub, Iadd, false), (Bxor, Bxor, false), (Isub, Isub, true)]
            {
                let needed = values.iter().zip(&entry.values).map(|(&goal, &other)| match is_first {
                    true => Op::Plain(inverse).eval((bits, bits), other, goal),
                    false => Op::Plain(inverse).eval((bits, bits), goal, other),
                });
                partners.entry(key(needed)).or_default().push((opcode, entry, is_first));
            }
        }
        let covers = [Band, Bor].map(|op| (op, Vec::from_iter(alike().filter(|it| covers(op, &it.values, &values)))));
        let least = |count: &dyn Fn(u64) -> u32| values.iter().map(|&it| count(it)).min().unwrap_or(0).min(bits - 1);
        let reaches = [
            (Ishl, least(&u64::trailing_zeros)),
            (Ushr, least(&|it| it.leading_zeros() + bits - 64)),
            (Sshr, least(&|it| (signed(bits, it) ^ signed(bits, it) >> 63).leading_zeros() + bits - 65)),
        ];
        let is_last = |step: &&Step| {
            let is_solved = match step.op.opcode() {
                Iadd | Isub | Bxor | Band | Bor => true,
                Icmp | Ishl | Ushr | Sshr => step.has_constant() && !step.is_swapped,
                _ => false,
            };
            step.ty.bits() == bits && !is_solved
        };
        let last_steps = bank.steps.each_ref().map(|steps| Vec::from_iter(steps.iter().filter(is_last)));
        Goal { ty, values, extension, limit, pool, last_steps, partners, covers, reaches }
    }

    pub fn is_flag(&self) -> bool {
        self.ty == Ty::FLAG
    }

    fn deliver(&self, expr: Expr, found: &mut Vec<Expr>) {
        found.push(match self.extension {
            Some((opcode, ty)) => Expr::apply(Op::Plain(opcode), ty, [expr]),
            None => expr,
        });
    }

    fn is_met_by(&self, value: impl Fn(usize) -> u64) -> bool {
        self.values.iter().enumerate().all(|(vector, &goal)| value(vector) == goal)
    }

    /// Adds each way to the goal from `own` that takes one operation at most.
    pub fn finish(&self, own: &Partial, found: &mut Vec<Expr>) {
        let is_alike = own.ty.bits() == self.ty.bits();
        if is_alike && own.values == self.values {
            return self.deliver((own.build)(), found);
        }
        for step in self.last_steps[own.ty.0].iter().filter(|step| own.cost + step.cost <= self.limit) {
            if self.is_met_by(|vector| step.eval(vector, own.values[vector])) {
                self.deliver(step.on((own.build)()), found);
            }
        }
        if own.cost + INSTRUCTION > self.limit {
            return;
        }
        if is_alike {
            self.with_entry(own, found);
            self.with_constant(own, found);
        }
        if self.is_flag() && own.ty != Ty::FLAG {
            self.with_bound(own, found);
        }
    }

    fn with_entry(&self, own: &Partial, found: &mut Vec<Expr>) {
        let widths = (self.ty.bits(), self.ty.bits());
        let partners = self.partners.get(&key(own.values.iter().copied())).into_iter().flatten().copied();
        let covering = self.covers.iter().filter(|(opcode, _)| covers(*opcode, own.values, &self.values));
        let covering = covering.flat_map(|(opcode, entries)| entries.iter().map(|&entry| (*opcode, entry, false)));
        for (opcode, entry, is_first) in partners.chain(covering) {
            let (a, b) = if is_first { (&entry.values[..], own.values) } else { (own.values, &entry.values[..]) };
            let is_cheap = own.cost + entry.cost + INSTRUCTION <= self.limit;
            if is_cheap && self.is_met_by(|vector| Op::Plain(opcode).eval(widths, a[vector], b[vector])) {
                let mut args = [(own.build)(), entry.expr.clone()];
                args.rotate_left(is_first.into());
                self.deliver(Expr::apply(Op::Plain(opcode), own.ty, args), found);
            }
        }
    }

    /// Solves for the constant.
    fn with_constant(&self, own: &Partial, found: &mut Vec<Expr>) {
        let (bits, first, wanted) = (self.ty.bits(), own.values[0], self.values[0]);
        let mut attempt = |opcode, constant: u64, is_first: bool| {
            let (op, constant) = (Op::Plain(opcode), constant & ones(bits));
            let value = |vector: usize| match is_first {
                true => op.eval((bits, bits), constant, own.values[vector]),
                false => op.eval((bits, bits), own.values[vector], constant),
            };
            let works = self.is_met_by(value);
            if works {
                let mut args = [(own.build)(), Expr::number(own.ty, constant)];
                args.rotate_left(is_first.into());
                self.deliver(Expr::apply(op, own.ty, args), found);
            }
            works
        };
        attempt(Iadd, wanted.wrapping_sub(first), false);
        attempt(Isub, wanted.wrapping_add(first), true);
        attempt(Bxor, wanted ^ first, false);
        for opcode in [Band, Bor].into_iter().filter(|&opcode| covers(opcode, own.values, &self.values)) {
            // Many masks may do. One that is made of the shape's constants is the likeliest to generalize.
            let changed = own.values.iter().zip(&self.values).fold(0, |all, (own, goal)| all | own ^ goal);
            let needed = self.values.iter().fold(0, |all, goal| all | goal);
            let extremes = if opcode == Band { [needed, !changed] } else { [changed; 2] };
            let _ = self.pool.values[own.ty.0].iter().chain(&extremes).any(|&mask| attempt(opcode, mask, false));
        }
        for (opcode, reach) in self.reaches {
            let _ = (1..=reach).any(|amount| attempt(opcode, amount.into(), false));
        }
        if let Some(odd) = own.values.iter().take(2 * UNIFORM).position(|it| it & 1 == 1) {
            // Newton's iteration doubles the right bits of an inverse.
            let refine =
                |inverse: u64, _| inverse.wrapping_mul(2u64.wrapping_sub(inverse.wrapping_mul(own.values[odd])));
            attempt(Imul, (0..5).fold(own.values[odd], refine).wrapping_mul(self.values[odd]), false);
        }
    }

    /// Solves for the constant of a comparison.
    fn with_bound(&self, own: &Partial, found: &mut Vec<Expr>) {
        use IntCC::*;
        let mut deliver = |cc, bound| {
            self.deliver(Expr::apply(Op::Compare(cc), Ty::FLAG, [(own.build)(), Expr::number(own.ty, bound)]), found);
        };
        let side = |outcome| own.values.iter().zip(&self.values).filter(move |it| *it.1 == outcome).map(|it| *it.0);
        for (cc, outcome) in [(Equal, 1), (NotEqual, 0)] {
            let is_only = |&only: &u64| self.is_met_by(|vector| u64::from(own.values[vector] == only) ^ 1 ^ outcome);
            side(outcome).next().filter(is_only).into_iter().for_each(|only| deliver(cc, only));
        }
        let sign = 1 << (own.ty.bits() - 1);
        let orders =
            [(0, [UnsignedGreaterThanOrEqual, UnsignedLessThan]), (sign, [SignedGreaterThanOrEqual, SignedLessThan])];
        for (bias, conditions) in orders {
            // The least and the greatest value under each outcome.
            let mut spans = [(u64::MAX, 0); 2];
            let is_split = own.values.iter().zip(&self.values).all(|(&value, &outcome)| {
                let span = &mut spans[outcome as usize & 1];
                *span = (span.0.min(value ^ bias), span.1.max(value ^ bias));
                spans[0].1 < spans[1].0 || spans[1].1 < spans[0].0
            });
            let low = usize::from(spans[1].0 < spans[0].0);
            if is_split && spans.iter().all(|span| span.0 <= span.1) {
                let (above, up_to) = (spans[low].1, spans[1 - low].0);
                let mut likely = [0].iter().chain(&self.pool.values[own.ty.0]).map(|it| it ^ bias);
                let roundest = up_to & u64::MAX << (above ^ up_to).ilog2();
                deliver(conditions[low], likely.find(|&it| above < it && it <= up_to).unwrap_or(roundest) ^ bias);
            }
        }
    }

    /// Adds the selects between entries and constants.
    pub fn finish_by_select(&self, bank: &Bank, found: &mut Vec<Expr>) {
        let vectors_where = |test: &dyn Fn(usize) -> bool| {
            (0..self.values.len()).fold(0u128, |all, vector| all | u128::from(test(vector)) << vector)
        };
        let constants =
            self.values.iter().map(|&it| (Expr::number(self.ty, it), INSTRUCTION, vec![it; self.values.len()]));
        let alike = bank.entries.iter().filter(|it| it.expr.ty == self.ty).map(|it| (&it.expr, it.cost, &it.values));
        let constants = Vec::from_iter(constants);
        let arms = constants.iter().map(|it| (&it.0, it.1, &it.2)).chain(alike);
        let arms = arms.map(|(expr, cost, values)| (expr, cost, vectors_where(&|it| values[it] == self.values[it])));
        let mut arms = Vec::from_iter(arms.filter(|arm| arm.2.count_ones() > 1));
        arms.sort_by_key(|arm| arm.1);

        let is_condition = |(index, it): &(usize, &Entry)| {
            *index < bank.leaves || it.expr.op().map(|op| op.role(0)) == Some(Role::Compared)
        };
        for (_, condition) in bank.entries.iter().enumerate().filter(is_condition) {
            let sides = [true, false].map(|outcome| vectors_where(&|it| (condition.values[it] != 0) == outcome));
            let arm = |side: u128| arms.iter().find(|arm| side != 0 && side & !arm.2 == 0);
            if let Some((a, b)) = arm(sides[0]).and_then(|a| Some((a, arm(sides[1])?)))
                && a.0 != b.0
                && condition.cost.max(2 * INSTRUCTION) + a.1 + b.1 <= self.limit
            {
                let args = [&condition.expr, a.0, b.0].map(Expr::clone);
                self.deliver(Expr::apply(Op::Plain(Select), self.ty, args), found);
            }
        }
    }
}

/// Whether `band` or `bor` with something else could make `goal` of `values`.
fn covers(opcode: Opcode, values: &[u64], goal: &[u64]) -> bool {
    values.iter().zip(goal).all(|(own, goal)| if opcode == Band { goal & !own == 0 } else { own & !goal == 0 })
}
