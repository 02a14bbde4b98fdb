//! Expression patterns, and how one becomes nodes.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::instructions::InstructionFormat;
use cranelift_codegen::ir::types::INVALID;
use cranelift_codegen::ir::{Opcode, Type};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::builder::Builder;
use super::{types, weighted};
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

#[rustfmt::skip]
const FLOAT_OPCODES: [(Opcode, u32); 27] = {
    use Opcode::*;
    [
        (Fadd, 8), (Fsub, 6), (Fmul, 8), (Fdiv, 4), (Sqrt, 2), (Fma, 2), (Fmin, 8), (Fmax, 8),
        (Fneg, 10), (Fabs, 8), (Fcopysign, 8), (Ceil, 1), (Floor, 1), (Trunc, 1), (Nearest, 1),
        (Band, 5), (Bor, 5), (Bxor, 8), (Bnot, 4), (Bitselect, 2), (Select, 8), (Fcmp, 6), (Bitcast, 8),
        (FcvtFromSint, 3), (FcvtFromUint, 3), (FcvtToSintSat, 2), (FcvtToUintSat, 2),
    ]
};

/// From this many parameters on, an operand is one of them again.
const MANY_PARAMS: usize = 6;

impl Shape {
    /// A random expression that ends in `leaf`. On integers it is heavy in shifts and masks by constants.
    pub fn random(rng: &mut StdRng, depth: u32, floats: bool, leaf: &Shape) -> Shape {
        let opcode = weighted(rng, if floats { &FLOAT_OPCODES } else { &OPCODES });
        let count = opcode.constraints().num_fixed_value_arguments();
        let operand = |index| match rng.random_range(0..100) {
            _ if opcode == Opcode::Load => Shape::Any,
            0..55 if index == 1 && !floats => Shape::Const(None),
            0..8 => Shape::Const(None),
            0..85 if depth > 1 => Shape::random(rng, depth - 1, floats, leaf),
            _ => leaf.clone(),
        };
        Shape::Inst(opcode, None, (0..count).map(operand).collect())
    }

    /// An operation on `previous` that loses no bits, so that a long chain of them stays long.
    pub fn link(rng: &mut StdRng, previous: &Shape) -> Shape {
        use Opcode::*;
        let opcode = *[Rotl, Rotr, Bswap, Bitrev, Bnot, Ineg, Bxor, Iadd].choose(rng).expect("not empty");
        let mut operands = vec![previous.clone()];
        if opcode.format() == InstructionFormat::Binary {
            let shifted = Shape::Inst(Ushr, None, vec![previous.clone(), Shape::Const(None)]);
            operands.push(
                [Shape::Const(None), Shape::Const(None), Shape::Any, shifted].choose(rng).expect("not empty").clone(),
            );
        }
        Shape::Inst(opcode, None, operands)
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
        wanted.and_then(|types| self.choose_type(|ty| types.contains(&ty))).unwrap_or(preferred)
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
                let value = value.map_or_else(|| self.any_value(ty), |value| value as u128);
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
            _ => Some(ty).filter(|&ty| gives(ty)).or_else(|| self.choose_type(gives)),
        };
        let Some(ctrl) = ctrl.or_else(|| self.choose_type(fits)) else { return self.leaf(ty) };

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
            InstructionFormat::FloatCompare => Detail::FloatCond(self.any_float_cond()),
            InstructionFormat::BinaryImm8 | InstructionFormat::TernaryImm8 => Detail::Lane(self.rng.random()),
            InstructionFormat::Shuffle => Detail::Shuffle(self.rng.random::<u128>() & (u128::MAX / 255 * 31)),
            _ if accesses => self.access(),
            _ if results > 1 => Detail::Result(self.rng.random_range(0..results)),
            _ => Detail::None,
        };
        self.inst(opcode, ctrl, detail, args)
    }

    /// An operand that no pattern constrains: a parameter, a shared value, a load, or a value with known bits.
    pub fn leaf(&mut self, ty: Type) -> Id {
        let shared: Vec<Id> = self.scope.pool.iter().copied().filter(|&id| self.ty(id) == ty).collect();
        let constant = || Shape::Const(None);
        let (opcode, operands) = match (self.rng.random_range(0..100), shared.choose(&mut self.rng)) {
            (0..18, Some(&id)) => return id,
            (0..39, _) if ty.lane_type().is_float() => return self.param(ty),
            (18..25, _) => (Opcode::Band, vec![Shape::Any, constant()]),
            (25..28, _) => (Opcode::Ushr, vec![Shape::Any, constant()]),
            (28..30, _) => (Opcode::Ishl, vec![Shape::Any, constant()]),
            (30..32, _) => (Opcode::Sshr, vec![Shape::Any, constant()]),
            (32..34, _) => (Opcode::Bor, vec![Shape::Any, constant()]),
            (34..37, _) if ty.is_int() => (Opcode::Uextend, vec![Shape::Any]),
            (37..39, _) if ty.is_int() => (Opcode::Sextend, vec![Shape::Any]),
            (39..42, _) if !self.program.dynamic => (Opcode::Load, vec![Shape::Any]),
            _ => return self.param(ty),
        };
        let id = self.grow_inst(opcode, None, &operands, ty, &mut Names::new());
        self.convert(id, ty)
    }

    /// A new parameter or, once there are many, an old one.
    pub fn param(&mut self, ty: Type) -> Id {
        if self.program.dynamic && ty.is_vector() {
            let lane = self.param(ty.lane_type());
            return self.convert(lane, ty);
        }
        let numbers: Vec<Id> = self.program.params().filter(|id| !self.pointer_params.contains(id)).collect();
        let alike: Vec<Id> = numbers.iter().copied().filter(|&id| self.ty(id) == ty).collect();
        if let Some(&old) = alike.choose(&mut self.rng).filter(|_| numbers.len() >= MANY_PARAMS) {
            return old;
        }
        let id = self.push(Op::Param, ty, vec![]);
        self.scope.pool.push(id);
        id
    }
}
