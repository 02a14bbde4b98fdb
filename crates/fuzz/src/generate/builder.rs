//! Builds a [`Program`] that is well typed whatever it is asked for: a misfit gets a conversion.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::instructions::{InstructionFormat, ResolvedConstraint};
use cranelift_codegen::ir::types::{I64, I128, INVALID};
use cranelift_codegen::ir::{Opcode, Type};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::constants::{self, Constants};
use super::habits::{Habits, Place};
use super::types::{self, Palette};
use crate::program::{Detail, Id, Label, Node, Op, Program, ones};

/// Operations that a rule might take for one another.
const SIBLINGS: [&[Opcode]; 14] = {
    use Opcode::*;
    [
        &[Ishl, Ushr, Sshr, Rotl, Rotr],
        &[Band, Bor, Bxor, Iadd, Isub, Imul],
        &[Uextend, Sextend],
        &[Bnot, Ineg, Iabs, Bswap, Bitrev],
        &[Clz, Ctz, Popcnt],
        &[Udiv, Sdiv, Urem, Srem],
        &[Umulhi, Smulhi],
        &[Umin, Umax, Smin, Smax],
        &[Load, Uload8, Sload8, Uload16, Sload16, Uload32, Sload32],
        &[Store, Istore8, Istore16, Istore32],
        &[Fadd, Fsub, Fmul, Fdiv, Fmin, Fmax, Fcopysign],
        &[Fneg, Fabs, Sqrt],
        &[Trapz, Trapnz],
        &[Select, Bitselect],
    ]
};

/// What may be used at one point of a function.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub block: Label,
    /// The values that later shapes may share.
    pub pool: Vec<Id>,
    /// The values that are to count towards the function's results.
    pub kept: Vec<Id>,
    /// The pointers that are no parameters.
    pub pointers: Vec<Id>,
    pub places: Vec<Place>,
    /// What has been tested on the way here.
    pub conditions: Vec<Id>,
}

pub(super) struct Builder {
    pub rng: StdRng,
    pub program: Program,
    pub palette: Palette,
    pub habits: Habits,
    pub constants: Constants,
    /// The chance that a node is a near miss of what was asked for.
    pub noise: f64,
    /// An index has at most 32 bits.
    pub tames_indexes: bool,
    pub scope: Scope,
    /// The parameters that addresses start from.
    pub pointer_params: Vec<Id>,
}

impl Builder {
    pub fn new(mut rng: StdRng, palette: Palette) -> Self {
        Builder {
            habits: Habits::random(&mut rng),
            rng,
            program: Program::default(),
            palette,
            constants: Constants::default(),
            noise: 0.0,
            tames_indexes: false,
            scope: Scope::default(),
            pointer_params: Vec::new(),
        }
    }

    pub fn ty(&self, id: Id) -> Type {
        self.program.nodes[id].ty
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_ratio(percent, 100)
    }

    pub fn choose_type(&mut self, allowed: impl Fn(Type) -> bool) -> Option<Type> {
        self.palette.choose(&mut self.rng, allowed)
    }

    pub fn any_type(&mut self) -> Type {
        self.choose_type(|_| true).expect("there are types")
    }

    pub fn any_scalar(&mut self) -> Type {
        self.choose_type(Type::is_int).expect("there are scalars")
    }

    pub fn push(&mut self, op: Op, ty: Type, args: Vec<Id>) -> Id {
        let block = if op == Op::Param { 0 } else { self.scope.block };
        self.program.nodes.push(Node { op, ty, args, block });
        self.program.nodes.len() - 1
    }

    fn slips(&mut self) -> bool {
        self.rng.random_bool(self.noise)
    }

    /// A constant with `bits` in every lane, in one of the ways that CLIF can spell it.
    pub fn constant(&mut self, ty: Type, mut bits: u128) -> Id {
        let width = ty.lane_bits();
        if self.slips() {
            bits = match self.rng.random_range(0..5) {
                0 => bits.wrapping_add(1),
                1 => bits.wrapping_sub(1),
                2 => bits ^ 1 << self.rng.random_range(0..width),
                _ => self.constants.value(&mut self.rng, width),
            };
        }
        bits &= ones(width);
        if ty.is_vector() && (self.program.dynamic || self.chance(70)) {
            let lane = self.push(Op::Const(bits), ty.lane_type(), vec![]);
            self.exact(Opcode::Splat, ty, Detail::None, vec![lane])
        } else if ty.is_vector() {
            let odd_lane = if self.slips() { 1 << self.rng.random_range(0..ty.bits()) } else { 0 };
            self.push(Op::Const((bits * (ones(ty.bits()) / ones(width))) ^ odd_lane), ty, vec![])
        } else if ty == I128 {
            let low = self.push(Op::Const(bits & ones(64)), I64, vec![]);
            if bits == bits & ones(64) && self.chance(70) {
                self.exact(Opcode::Uextend, I128, Detail::None, vec![low])
            } else if bits == bits as i64 as u128 && self.chance(70) {
                self.exact(Opcode::Sextend, I128, Detail::None, vec![low])
            } else {
                let high = self.push(Op::Const(bits >> 64), I64, vec![]);
                self.exact(Opcode::Iconcat, I64, Detail::None, vec![low, high])
            }
        } else {
            self.push(Op::Const(bits), ty, vec![])
        }
    }

    /// The constant `amount` for a shift of `width` bits. Now and then it needs wrapping.
    pub fn amount(&mut self, ty: Type, amount: u128, width: u32) -> Id {
        let turns = match self.rng.random_range(0..40) {
            0 => 1,
            1 => u128::MAX,
            2 => self.rng.random(),
            _ => 0,
        };
        self.constant(ty, amount.wrapping_add(turns.wrapping_mul(width.into())))
    }

    /// `id` as a value of type `ty`.
    pub fn convert(&mut self, id: Id, ty: Type) -> Id {
        let from = self.ty(id);
        match (from.is_vector(), ty.is_vector()) {
            _ if from == ty => id,
            (true, true) if from.bits() == ty.bits() => self.exact(Opcode::Bitcast, ty, Detail::None, vec![id]),
            (true, _) => {
                let lane = self.rng.random_range(0..from.lane_count()) as u8;
                let scalar = self.exact(Opcode::Extractlane, from, Detail::Lane(lane), vec![id]);
                self.convert(scalar, ty)
            }
            (false, true) => {
                let lane = self.convert(id, ty.lane_type());
                self.exact(Opcode::Splat, ty, Detail::None, vec![lane])
            }
            _ if from.is_float() || ty.is_float() => {
                let (from_int, to_int) = (from.as_int(), ty.as_int());
                let bits =
                    if from == from_int { id } else { self.exact(Opcode::Bitcast, from_int, Detail::None, vec![id]) };
                let bits = self.convert(bits, to_int);
                if ty == to_int { bits } else { self.exact(Opcode::Bitcast, ty, Detail::None, vec![bits]) }
            }
            _ if from.bits() > ty.bits() => self.exact(Opcode::Ireduce, ty, Detail::None, vec![id]),
            _ => {
                let extend = if self.chance(70) { Opcode::Uextend } else { Opcode::Sextend };
                self.exact(extend, ty, Detail::None, vec![id])
            }
        }
    }

    /// Adds an instruction, or one close to it. If none fits `ctrl`, the result is the first operand.
    pub fn inst(&mut self, mut opcode: Opcode, mut ctrl: Type, mut detail: Detail, mut args: Vec<Id>) -> Id {
        if self.slips() {
            let siblings = SIBLINGS.iter().find(|siblings| siblings.contains(&opcode));
            opcode = *siblings.and_then(|siblings| siblings.choose(&mut self.rng)).unwrap_or(&opcode);
            match &mut detail {
                Detail::Cond(cond) => *cond = self.any_cond(),
                Detail::Memory { offset, .. } if self.rng.random() => *offset = self.any_offset(),
                Detail::Memory { traps, .. } => *traps = !*traps,
                _ => {}
            }
        }
        let commutes = matches!(opcode, Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Iadd | Opcode::Imul);
        let has_two_sides = matches!(opcode.format(), InstructionFormat::Binary | InstructionFormat::IntCompare);
        if has_two_sides && (self.slips() || commutes && self.noise > 0.0 && self.chance(30)) {
            args.swap(0, 1);
        }

        if !opcode.constraints().is_polymorphic() {
            ctrl = INVALID;
        } else if !types::controls(opcode, ctrl) {
            match self.choose_type(|ty| types::controls(opcode, ty)) {
                Some(fitting) => ctrl = fitting,
                None => return args[0],
            }
        }
        for index in 0..args.len() {
            match self.operand_type(opcode, ctrl, index, self.ty(args[index])) {
                Some(ty) => args[index] = self.convert(args[index], ty),
                None => return args[0],
            }
        }
        if let Detail::Lane(lane) = &mut detail {
            *lane %= ctrl.lane_count() as u8;
        }
        if let Detail::Memory { offset, .. } = &mut detail {
            *offset = self.offset_from(args[args.len() - 1], *offset);
        }
        let id = self.exact(opcode, ctrl, detail, args);
        if self.ty(id) != INVALID {
            self.scope.pool.push(id);
        }
        id
    }

    /// An instruction with nothing but operands, controlled by the type of the first.
    pub fn simple(&mut self, opcode: Opcode, args: &[Id]) -> Id {
        self.inst(opcode, self.ty(args[0]), Detail::None, args.to_vec())
    }

    pub fn branch(&mut self, condition: Id, taken: Id, not_taken: Id) -> Id {
        let ty = self.ty(taken);
        let args =
            vec![self.convert(condition, self.ty(condition).lane_type().as_int()), taken, self.convert(not_taken, ty)];
        self.push(Op::Branch, ty, args)
    }

    /// The type of an operand: `preferred` if the opcode allows it.
    pub fn operand_type(&mut self, opcode: Opcode, ctrl: Type, index: usize, preferred: Type) -> Option<Type> {
        let constraints = opcode.constraints();
        let is_address =
            (opcode.can_load() || opcode.can_store()) && index + 1 == constraints.num_fixed_value_arguments();
        match constraints.value_argument_constraint(index, ctrl) {
            _ if is_address => Some(I64),
            ResolvedConstraint::Bound(ty) => Some(ty).filter(|&ty| types::is_known(ty)),
            ResolvedConstraint::Free(set) => {
                let fits = |ty: Type| match opcode {
                    Opcode::Bitcast => ty.bits() == ctrl.bits(),
                    // No back end converts from the other widths. Stock misreads them, and we refuse them.
                    Opcode::Fpromote | Opcode::Fdemote => set.contains(ty) && matches!(ty.bits(), 32 | 64),
                    _ => set.contains(ty) && (!ty.is_vector() || !set.contains(ty.lane_type())),
                };
                Some(preferred).filter(|&ty| fits(ty)).or_else(|| self.choose_type(fits))
            }
        }
    }

    pub fn any_cond(&mut self) -> IntCC {
        let conds = if self.chance(40) { &[IntCC::Equal, IntCC::NotEqual] } else { IntCC::all() };
        *conds.choose(&mut self.rng).expect("there are conditions")
    }

    pub fn any_float_cond(&mut self) -> FloatCC {
        *FloatCC::all().choose(&mut self.rng).expect("there are conditions")
    }

    /// The bits of a lane of any constant.
    pub fn any_value(&mut self, ty: Type) -> u128 {
        match ty.lane_type().is_float() {
            true => constants::float(&mut self.rng, ty.lane_bits()),
            false => self.constants.value(&mut self.rng, ty.lane_bits()),
        }
    }

    /// Makes `value` count towards the function's results.
    pub fn keep(&mut self, value: Id) {
        if self.ty(value) != INVALID {
            self.scope.kept.push(value);
        }
    }

    /// Adds this very instruction, and lets no shape share it.
    pub fn exact(&mut self, opcode: Opcode, ctrl: Type, detail: Detail, args: Vec<Id>) -> Id {
        let constraints = opcode.constraints();
        let result = if let Detail::Result(index) = detail { index } else { 0 };
        let ty = if result < constraints.num_fixed_results() { constraints.result_type(result, ctrl) } else { INVALID };
        self.push(Op::Inst { opcode, ctrl, detail }, ty, args)
    }
}

/// Whether the fuzzer can write `opcode`: an operation on values, a plain load or store, or a trap.
pub(super) fn is_supported(opcode: Opcode) -> bool {
    use InstructionFormat::*;
    match opcode.format() {
        Unary | Binary | Ternary => !opcode.other_side_effects() && opcode.constraints().num_fixed_results() > 0,
        IntCompare | FloatCompare | BinaryImm8 | TernaryImm8 | Shuffle | Load | Store | CondTrap => true,
        _ => opcode == Opcode::Bitcast,
    }
}
