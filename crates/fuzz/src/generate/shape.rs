//! Expression patterns, and how one becomes nodes.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::instructions::InstructionFormat;
use cranelift_codegen::ir::types::{I32, I64, INVALID};
use cranelift_codegen::ir::{Opcode, Type};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::builder::Builder;
use super::types;
use crate::program::{Detail, Id, Op, is_shift};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Any,
    /// A constant, with its value if the pattern gives one.
    Const(Option<i128>),
    /// Every use of one name is the same value.
    Named(String, Box<Shape>),
    /// The shape with a type among these.
    Typed(Vec<Type>, Box<Shape>),
    Inst(Opcode, Option<IntCC>, Vec<Shape>),
    /// Any of these operations, on the same operands.
    AnyOf(Vec<Opcode>, Vec<Shape>),
    /// Alternatives. Those with the same name choose alike.
    OneOf(Option<String>, Vec<Shape>),
}

/// The opcodes of random shapes, with their weights.
#[rustfmt::skip]
pub(super) const OPCODES: [(Opcode, u32); 39] = {
    use Opcode::*;
    [
        (Ishl, 60), (Ushr, 60), (Sshr, 40), (Rotl, 12), (Rotr, 12),
        (Band, 50), (Bor, 30), (Bxor, 20), (Bnot, 10), (Bitselect, 3),
        (Iadd, 30), (Isub, 20), (Ineg, 10), (Imul, 14), (Iabs, 2), (Umulhi, 3), (Smulhi, 1),
        (Uextend, 20), (Sextend, 14), (Ireduce, 18), (Iconcat, 2), (Isplit, 2), (Load, 8),
        (Icmp, 20), (Select, 12), (Bmask, 3), (Umin, 2), (Umax, 1), (Smin, 1), (Smax, 2),
        (Udiv, 4), (Urem, 2), (Sdiv, 2), (Srem, 2),
        (Bswap, 6), (Bitrev, 2), (Clz, 3), (Ctz, 3), (Popcnt, 3),
    ]
};

impl Shape {
    /// A random expression, heavy in shifts and masks by constants.
    pub fn random(rng: &mut StdRng, depth: u32) -> Shape {
        let &(opcode, _) = OPCODES.choose_weighted(rng, |&(_, weight)| weight).expect("there are opcodes");
        let count = opcode.constraints().num_fixed_value_arguments();
        let operand = |index| match rng.random_range(0..100) {
            _ if opcode == Opcode::Load => Shape::Any,
            0..55 if index == 1 => Shape::Const(None),
            0..8 => Shape::Const(None),
            0..85 if depth > 1 => Shape::random(rng, depth - 1),
            _ => Shape::Any,
        };
        Shape::Inst(opcode, None, (0..count).map(operand).collect())
    }

    /// The types that the shape can have, if it is particular.
    fn types(&self) -> Option<&[Type]> {
        match self {
            Shape::Typed(types, _) => Some(types),
            Shape::Named(_, inner) => inner.types(),
            _ => None,
        }
    }
}

/// What an operand is for, which decides what constants suit it.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Value,
    /// The amount of a shift of this many bits.
    Amount(u32),
    Address,
}

/// The value, or the alternative, that each name has so far.
pub(super) type Names = HashMap<String, Id>;

impl Builder {
    /// A type for `shape`: `preferred`, unless the shape wants another.
    pub fn type_for(&mut self, shape: &Shape, preferred: Type) -> Type {
        let wanted = shape.types().filter(|types| !types.contains(&preferred));
        wanted.and_then(|types| types::choose(&mut self.rng, |ty| types.contains(&ty))).unwrap_or(preferred)
    }

    /// Adds nodes for `shape`. The result has type `ty` if the shape can have it.
    pub fn grow(&mut self, shape: &Shape, ty: Type, role: Use, names: &mut Names) -> Id {
        match (shape, role) {
            (Shape::Any, Use::Address) => self.address(None),
            (Shape::Any, _) => self.leaf(ty),
            (&Shape::Const(value), Use::Amount(width)) => {
                let amount = value.unwrap_or_else(|| self.constants.amount(&mut self.rng, width).into());
                self.amount(ty, amount as u128, width)
            }
            (&Shape::Const(value), _) => {
                let value =
                    value.map_or_else(|| self.constants.value(&mut self.rng, ty.lane_bits()), |value| value as u128);
                self.constant(ty, value)
            }
            (Shape::Named(name, inner), _) => match names.get(name) {
                Some(&id) if !self.rng.random_bool(self.noise) => id,
                _ => {
                    let id = self.grow(inner, ty, role, names);
                    *names.entry(name.clone()).insert_entry(id).get()
                }
            },
            (Shape::Typed(_, inner), _) => {
                let ty = if self.rng.random_bool(self.noise) { ty } else { self.type_for(shape, ty) };
                self.grow(inner, ty, role, names)
            }
            (Shape::OneOf(name, shapes), _) => {
                let fresh = self.rng.random_range(0..shapes.len());
                let choice = name.as_ref().map_or(fresh, |name| *names.entry(name.clone()).or_insert(fresh));
                self.grow(&shapes[choice % shapes.len()], ty, role, names)
            }
            (Shape::AnyOf(opcodes, operands), _) => match opcodes.choose(&mut self.rng) {
                Some(&opcode) => self.grow_inst(opcode, None, operands, ty, names),
                None => self.leaf(ty),
            },
            (Shape::Inst(opcode, cond, operands), _) => self.grow_inst(*opcode, *cond, operands, ty, names),
        }
    }

    fn grow_inst(
        &mut self,
        opcode: Opcode,
        cond: Option<IntCC>,
        operands: &[Shape],
        ty: Type,
        names: &mut Names,
    ) -> Id {
        let constraints = opcode.constraints();
        let results = constraints.num_fixed_results();
        let fits = |ctrl| types::controls(opcode, ctrl);
        let gives = |ctrl| fits(ctrl) && results > 0 && constraints.result_type(0, ctrl) == ty;
        // A scalar comparison gives an i8 whatever it compares, so its first operand decides.
        let ctrl = match operands.first() {
            _ if !constraints.is_polymorphic() => Some(INVALID),
            Some(first) if (opcode == Opcode::Icmp && ty.is_int()) || results == 0 => {
                let scalar = self.any_scalar();
                Some(self.type_for(first, scalar)).filter(|&ctrl| fits(ctrl))
            }
            _ => Some(ty).filter(|&ty| gives(ty)).or_else(|| types::choose(&mut self.rng, gives)),
        };
        let Some(ctrl) = ctrl.or_else(|| types::choose(&mut self.rng, fits)) else { return self.leaf(ty) };

        let accesses = opcode.can_load() || opcode.can_store();
        let mut args = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let preferred = if self.chance(60) && ctrl != INVALID { ctrl.lane_type() } else { self.any_scalar() };
            let preferred = self.type_for(operand, preferred);
            let Some(operand_ty) = self.operand_type(opcode, ctrl, index, preferred) else { return self.leaf(ty) };
            let role = match index {
                1 if is_shift(opcode) => Use::Amount(ctrl.lane_bits()),
                _ if accesses && index + 1 == operands.len() => Use::Address,
                _ => Use::Value,
            };
            let arg = self.grow(operand, operand_ty, role, names);
            args.push(if self.ty(arg) == INVALID { self.leaf(operand_ty) } else { arg });
        }
        let detail = match opcode.format() {
            InstructionFormat::IntCompare => Detail::Cond(cond.unwrap_or_else(|| self.any_cond())),
            InstructionFormat::BinaryImm8 | InstructionFormat::TernaryImm8 => Detail::Lane(self.rng.random()),
            InstructionFormat::Shuffle => Detail::Shuffle(self.rng.random::<u128>() & (u128::MAX / 255 * 31)),
            _ if accesses => self.access(),
            _ if results > 1 => Detail::Result(self.rng.random_range(0..results)),
            _ => Detail::None,
        };
        self.inst(opcode, ctrl, detail, args)
    }

    pub fn access(&mut self) -> Detail {
        Detail::Memory { offset: self.any_offset(), traps: self.chance(40) }
    }

    /// An operand that no pattern constrains: a parameter, a shared value, a load, or a value with known bits.
    pub fn leaf(&mut self, ty: Type) -> Id {
        let shared: Vec<Id> = self.pool.iter().copied().filter(|&id| self.ty(id) == ty).collect();
        let constant = || Shape::Const(None);
        let (opcode, operands) = match (self.rng.random_range(0..100), shared.choose(&mut self.rng)) {
            (0..18, Some(&id)) => return id,
            (18..25, _) => (Opcode::Band, vec![Shape::Any, constant()]),
            (25..28, _) => (Opcode::Ushr, vec![Shape::Any, constant()]),
            (28..30, _) => (Opcode::Ishl, vec![Shape::Any, constant()]),
            (30..32, _) => (Opcode::Sshr, vec![Shape::Any, constant()]),
            (32..34, _) => (Opcode::Bor, vec![Shape::Any, constant()]),
            (34..37, _) if ty.is_int() => (Opcode::Uextend, vec![Shape::Any]),
            (37..39, _) if ty.is_int() => (Opcode::Sextend, vec![Shape::Any]),
            (39..42, _) => (Opcode::Load, vec![Shape::Any]),
            _ => return self.param(ty),
        };
        let id = self.grow_inst(opcode, None, &operands, ty, &mut Names::new());
        self.convert(id, ty)
    }

    pub fn param(&mut self, ty: Type) -> Id {
        let id = self.push(Op::Param, ty, vec![]);
        self.pool.push(id);
        id
    }

    /// The function's pointer, plus `index` if there is one.
    pub fn address(&mut self, index: Option<Id>) -> Id {
        let pointer = self.pointer.unwrap_or_else(|| self.push(Op::Param, I64, vec![]));
        self.pointer = Some(pointer);
        let Some(mut index) = index.or_else(|| self.chance(25).then(|| self.param(I32))) else { return pointer };
        index = self.convert(index, I64);
        if self.chance(30) {
            let scale = self.rng.random_range(1..=4);
            let scale = self.constant(I64, scale);
            index = self.simple(Opcode::Ishl, &[index, scale]);
        }
        self.simple(Opcode::Iadd, &[pointer, index])
    }
}
