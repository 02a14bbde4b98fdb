//! The expressions that candidates are made of, with their values on the test vectors.

use std::collections::HashSet;

use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;

use super::pool::Pool;
use crate::expr::cost::INSTRUCTION;
use crate::expr::eval::{AS_HARVESTED, BINARY, Inputs, UNARY};
use crate::expr::{Expr, HARVESTED, Kind, Op, Role, Ty};
use crate::harvest::Shape;

/// The others are tried only if the shape has them.
const COMMON: [Opcode; 15] =
    [Bnot, Ineg, Uextend, Sextend, Ireduce, Iadd, Isub, Band, Bor, Bxor, Ishl, Ushr, Sshr, Rotl, Rotr];
/// Against a constant, these and the next number say all that the others do.
pub(super) const BOUNDS: [IntCC; 6] = {
    use IntCC::*;
    [Equal, NotEqual, UnsignedLessThan, UnsignedGreaterThanOrEqual, SignedLessThan, SignedGreaterThanOrEqual]
};

pub(super) struct Entry {
    pub expr: Expr,
    pub cost: u32,
    pub values: Vec<u64>,
}

/// One more operation on an expression.
#[derive(Clone)]
pub(super) struct Step {
    pub op: Op,
    pub ty: Ty,
    /// The other operand, and its values.
    pub other: Option<(Expr, Vec<u64>)>,
    /// The other operand comes first.
    pub is_swapped: bool,
    pub cost: u32,
    /// Of the first operand and of the result.
    widths: (u32, u32),
}

impl Step {
    /// For an expression of type `own`.
    fn new(op: Op, own: Ty, ty: Ty, other: Option<(Expr, Vec<u64>)>, is_swapped: bool) -> Self {
        let first = other.as_ref().filter(|_| is_swapped).map_or(own, |it| it.0.ty).bits();
        let constant = other.as_ref().and_then(|it| it.0.as_number());
        let loading = if is_swapped && constant.is_some() { INSTRUCTION } else { 0 };
        let cost = op.cost(first, constant.filter(|_| !is_swapped)) + loading;
        Step { op, ty, other, is_swapped, cost, widths: (first, ty.bits()) }
    }

    #[inline(always)]
    pub fn eval(&self, vector: usize, own: u64) -> u64 {
        let other = self.other.as_ref().map_or(0, |it| it.1[vector]);
        if self.is_swapped { self.op.eval(self.widths, other, own) } else { self.op.eval(self.widths, own, other) }
    }

    pub fn on(&self, own: Expr) -> Expr {
        let mut args = Vec::from_iter([own].into_iter().chain(self.other.iter().map(|it| it.0.clone())));
        if self.is_swapped {
            args.reverse();
        }
        Expr::apply(self.op, self.ty, args)
    }

    pub fn has_constant(&self) -> bool {
        self.other.as_ref().is_some_and(|it| it.0.as_number().is_some())
    }
}

pub(super) struct Bank {
    /// The inputs, the shape's parts, selects on its conditions, and one step from an input. No two have equal values.
    pub entries: Vec<Entry>,
    /// How many of those cost nothing.
    pub leaves: usize,
    /// For each type.
    pub steps: [Vec<Step>; 5],
}

impl Bank {
    pub fn new(shape: &Shape, pool: &Pool, vectors: &[Inputs], limit: u32) -> Self {
        let values = |expr: &Expr| Vec::from_iter(vectors.iter().map(|inputs| expr.eval(&AS_HARVESTED, inputs)));
        let entry = |expr: &Expr| Entry { expr: expr.clone(), cost: expr.cost(&shape.kept), values: values(expr) };
        let is_leaf = |it: &&Expr| matches!(it.kind, Kind::Input(_)) || shape.kept.contains(it);
        let parts = shape.expr.inputs().into_iter().chain(shape.expr.instructions()).filter(|&it| *it != shape.expr);
        let (leaves, parts): (Vec<&Expr>, Vec<&Expr>) = parts.partition(is_leaf);
        let mut entries = Vec::from_iter(leaves.iter().map(|it| entry(it)));
        let steps = std::array::from_fn(|ty| steps(shape, pool, &entries, Ty(ty)));

        let mut larger = Vec::from_iter(parts.into_iter().map(entry));
        for (condition, ..) in shape.expr.operands().into_iter().filter(|it| it.1 == Role::Condition) {
            for (a, b) in
                leaves.iter().flat_map(|&a| leaves.iter().map(move |&b| (a, b))).filter(|(a, b)| a != b && a.ty == b.ty)
            {
                larger.push(entry(&Expr::apply(Op::Plain(Select), a.ty, [condition, a, b].map(Expr::clone))));
            }
        }
        for leaf in &entries {
            for step in steps[leaf.expr.ty.0].iter().filter(|step| step.cost < limit) {
                let values = Vec::from_iter(leaf.values.iter().enumerate().map(|(at, &own)| step.eval(at, own)));
                if values.iter().any(|&it| it != values[0]) {
                    larger.push(Entry { expr: step.on(leaf.expr.clone()), cost: step.cost, values });
                }
            }
        }
        larger.sort_by_key(|it| it.cost);
        let mut seen = HashSet::<_>::from_iter(entries.iter().map(|it| (it.expr.ty.bits(), it.values.clone())));
        entries.extend(larger.into_iter().filter(|it| seen.insert((it.expr.ty.bits(), it.values.clone()))));
        Bank { entries, leaves: leaves.len(), steps }
    }
}

fn steps(shape: &Shape, pool: &Pool, leaves: &[Entry], own: Ty) -> Vec<Step> {
    if !pool.types.contains(&own) {
        return Vec::new();
    }
    let is_tried = |opcode: &Opcode| COMMON.contains(opcode) || shape.expr.has_opcode(*opcode);
    let number = |ty, value| Some((Expr::number(ty, value), vec![value; leaves[0].values.len()]));
    let mut steps = Vec::new();
    let mut add = |op, ty, other, is_swapped| steps.push(Step::new(op, own, ty, other, is_swapped));

    for op in UNARY.into_iter().filter(|it| is_tried(it) || *it == Iabs && shape.expr.has_opcode(Select)).map(Op::Plain)
    {
        for &ty in pool.types.iter().filter(|&&ty| if op.role(0) == Role::Alike { ty == own } else { ty != Ty::FLAG }) {
            if Expr::apply(op, ty, [Expr { ty: own, kind: Kind::Input(0) }]).is_well_typed(&HARVESTED) {
                add(op, ty, None, false);
            }
        }
    }
    for op in BINARY.into_iter().filter(is_tried).map(Op::Plain) {
        let shifts = op.role(1) == Role::Amount;
        for leaf in leaves.iter().filter(|it| shifts || it.expr.ty.bits() == own.bits()) {
            let other = Some((leaf.expr.clone(), leaf.values.clone()));
            add(op, own, other.clone(), false);
            if !op.commutes() {
                add(op, if shifts { leaf.expr.ty } else { own }, other, true);
            }
        }
        if !shifts {
            pool.values[own.0].iter().for_each(|&it| add(op, own, number(own, it), op.opcode() == Isub));
        } else if own != Ty::FLAG {
            if op.opcode() != Rotr {
                pool.amounts[own.0].iter().for_each(|&it| add(op, own, number(own, it), false));
            }
            let ty = shape.expr.ty;
            pool.shifted[ty.0].iter().for_each(|&it| add(op, ty, number(ty, it), true));
        }
    }
    for &cc in IntCC::all().iter().filter(|_| own != Ty::FLAG && pool.compares) {
        for leaf in leaves.iter().filter(|it| it.expr.ty == own) {
            add(Op::Compare(cc), Ty::FLAG, Some((leaf.expr.clone(), leaf.values.clone())), false);
        }
        for &bound in [0].iter().chain(&pool.values[own.0]).filter(|_| BOUNDS.contains(&cc)) {
            add(Op::Compare(cc), Ty::FLAG, number(own, bound), false);
        }
    }
    steps
}
