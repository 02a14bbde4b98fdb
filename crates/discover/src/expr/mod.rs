//! Small integer expressions: the harvested ones, and the sides, constants and conditions of rules.

pub(crate) mod clif;
pub(crate) mod cost;
pub(crate) mod eval;
pub(crate) mod meaning;
pub(crate) mod vectors;

use std::sync::Arc;

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;

pub(crate) const MAX_INPUTS: usize = 4;

/// A type as it was harvested. Generalizing gives it other [`Widths`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Ty(pub usize);

impl Ty {
    /// The result of a comparison, which is an i8 whatever the other widths are.
    pub const FLAG: Ty = Ty(4);

    pub fn of_width(bits: u32) -> Self {
        Ty(bits.ilog2() as usize - 3)
    }

    pub fn bits(self) -> u32 {
        HARVESTED[self.0]
    }
}

/// The width of each [`Ty`].
pub(crate) type Widths = [u32; 5];
pub(crate) const HARVESTED: Widths = [8, 16, 32, 64, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Plain(Opcode),
    Compare(IntCC),
}

/// What an operation makes of one of its operands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It has the type of the result.
    Alike,
    /// It has the type of the other operand.
    Compared,
    Cast,
    Amount,
    Condition,
}

impl Op {
    pub fn opcode(self) -> Opcode {
        if let Op::Plain(opcode) = self { opcode } else { Opcode::Icmp }
    }

    pub fn role(self, operand: usize) -> Role {
        use Opcode::*;
        match (self.opcode(), operand) {
            (Icmp, _) => Role::Compared,
            (Uextend | Sextend | Ireduce, _) => Role::Cast,
            (Ishl | Ushr | Sshr | Rotl | Rotr, 1) => Role::Amount,
            (Select | Bmask, 0) => Role::Condition,
            _ => Role::Alike,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Op::Compare(IntCC::Equal | IntCC::NotEqual))
    }

    pub fn commutes(self) -> bool {
        use Opcode::*;
        self.is_equality() || matches!(self.opcode(), Iadd | Imul | Band | Bor | Bxor | Umin | Umax | Smin | Smax)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Expr {
    pub ty: Ty,
    pub kind: Kind,
}

/// Each leaf's value is cut to its own type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Input(usize),
    Number(u64),
    /// A number that a rule learns when it matches.
    Symbol(usize),
    /// A number that depends on the width of a type.
    Of(Measure, Ty),
    Apply(Op, Arc<[Expr]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Width,
    /// One less than the width.
    Top,
    Sign,
    Ones,
}

impl Expr {
    pub fn number(ty: Ty, value: u64) -> Self {
        Expr { ty, kind: Kind::Number(value) }
    }

    pub fn apply(op: Op, ty: Ty, args: impl Into<Arc<[Expr]>>) -> Self {
        Expr { ty, kind: Kind::Apply(op, args.into()) }
    }

    pub fn op(&self) -> Option<Op> {
        if let Kind::Apply(op, _) = self.kind { Some(op) } else { None }
    }

    pub fn args(&self) -> &[Expr] {
        if let Kind::Apply(_, args) = &self.kind { args } else { &[] }
    }

    pub fn as_number(&self) -> Option<u64> {
        if let Kind::Number(value) = self.kind { Some(value) } else { None }
    }

    pub fn contains(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.contains(test))
    }

    pub fn is_constant(&self) -> bool {
        !self.contains(&|it| matches!(it.kind, Kind::Input(_)))
    }

    pub fn has_symbol(&self, symbol: usize) -> bool {
        self.contains(&|it| it.kind == Kind::Symbol(symbol))
    }

    pub fn has_opcode(&self, opcode: Opcode) -> bool {
        self.instructions().iter().any(|it| it.op().map(Op::opcode) == Some(opcode))
    }

    pub fn size(&self) -> usize {
        self.args().iter().map(Expr::size).sum::<usize>() + usize::from(self.op().is_some())
    }

    /// The distinct operations that run when the program does, operands first.
    pub fn instructions(&self) -> Vec<&Expr> {
        fn add<'a>(expr: &'a Expr, all: &mut Vec<&'a Expr>) {
            if expr.op().is_some() && !expr.is_constant() && !all.contains(&expr) {
                expr.args().iter().for_each(|arg| add(arg, all));
                all.push(expr);
            }
        }
        let mut all = Vec::new();
        add(self, &mut all);
        all
    }

    /// Each operand of each instruction, with that instruction.
    pub fn operands(&self) -> Vec<(&Expr, Role, &Expr)> {
        let users = self.instructions().into_iter().filter_map(|user| Some((user, user.op()?)));
        users
            .flat_map(|(user, op)| user.args().iter().enumerate().map(move |(at, it)| (it, op.role(at), user)))
            .collect()
    }

    /// In the order of their numbers.
    pub fn inputs(&self) -> Vec<&Expr> {
        let leaves = Vec::from_iter(self.operands().into_iter().map(|(operand, ..)| operand).chain([self]));
        (0..MAX_INPUTS).filter_map(|input| leaves.iter().copied().find(|it| it.kind == Kind::Input(input))).collect()
    }

    /// With each outermost part for which `change` has another replaced.
    pub fn replace(&self, change: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Expr {
        change(self).unwrap_or_else(|| match &self.kind {
            Kind::Apply(op, args) => {
                Expr::apply(*op, self.ty, Vec::from_iter(args.iter().map(|it| it.replace(change))))
            }
            _ => self.clone(),
        })
    }

    /// Whether CLIF has each of its instructions at those widths.
    pub fn is_well_typed(&self, widths: &Widths) -> bool {
        self.operands().into_iter().all(|(operand, role, user)| {
            let (from, to) = (widths[operand.ty.0], widths[user.ty.0]);
            match (role, user.op().map(Op::opcode)) {
                (Role::Cast, Some(Opcode::Ireduce)) => from > to,
                (Role::Cast, _) => from < to,
                (Role::Alike, opcode) => from == to && (to > 8 || opcode != Some(Opcode::Bswap)),
                (Role::Compared, _) => from == widths[user.args()[0].ty.0],
                (Role::Amount | Role::Condition, _) => true,
            }
        })
    }
}
