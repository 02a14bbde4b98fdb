//! A rule's types, constants and conditions in ISLE.

use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::IntCC::{self, *};

use super::form::{Form, list};
use super::identity;
use crate::expr::{Expr, Kind, Measure, Op, Ty};
use crate::rule::{Origin, Rule};

pub(super) fn condition_code(cc: IntCC) -> Form {
    list![format!("IntCC.{cc:?}")]
}

pub(super) fn require(test: Form) -> Form {
    list!["if-let", true, test]
}

impl Rule {
    pub(super) fn is_fixed(&self, ty: Ty) -> bool {
        self.widths[ty.0].start() == self.widths[ty.0].end()
    }

    pub(super) fn ty(&self, ty: Ty) -> Form {
        Form::from(if self.is_fixed(ty) { format!("$I{}", ty.bits()) } else { format!("ty{}", self.type_suffix(ty)) })
    }

    /// A `u64` that fits the constant's type.
    pub(super) fn constant(&self, expr: &Expr) -> Form {
        let ty = self.ty(expr.ty);
        let cut = |fits: bool, form: Form| if fits { form } else { list!["cut_to", ty.clone(), form] };
        let (op, args) = match &expr.kind {
            Kind::Apply(op, args) => (*op, &args[..]),
            Kind::Number(u64::MAX) => return list!["lane_ones", ty],
            Kind::Number(value) => return cut(*value < 256 || self.is_fixed(expr.ty), identity::number(*value).into()),
            Kind::Of(measure, other) => {
                let (term, is_small) = match measure {
                    Measure::Width => ("lane_bits", true),
                    Measure::Top => ("ty_shift_mask", true),
                    Measure::Sign => ("sign_mask", false),
                    Measure::Ones => ("lane_ones", false),
                };
                return cut(is_small || *other == expr.ty, list![term, self.ty(*other)]);
            }
            Kind::Symbol(index) => {
                let symbol = self.symbols[*index];
                let form = match (symbol.origin, symbol.is_amount) {
                    (Origin::Constant, _) => self.symbol_name(*index).into(),
                    (Origin::Possible(input), true) => list!["max_amount", self.ty(symbol.ty), self.input_name(input)],
                    (Origin::Ones(input), true) => list!["min_amount", self.ty(symbol.ty), self.input_name(input)],
                    (Origin::Possible(input), false) => list!["possible_bits", self.input_name(input)],
                    (Origin::Ones(input), false) => list!["known_ones", self.input_name(input)],
                };
                return cut(symbol.is_amount || symbol.ty == expr.ty, form);
            }
            Kind::Input(_) => unreachable!("a constant has no input"),
        };
        let (a, b) = (self.constant(&args[0]), &args[args.len() - 1]);
        let shifted = |term| list![term, ty.clone(), a.clone(), self.amount(b)];
        let joined = |term| list![term, a.clone(), self.constant(b)];
        let zeros = |side: &str| list!["zeros_behind", ty.clone(), list![format!("Opcode.{side}")], a.clone()];
        match op.opcode() {
            Iadd => cut(false, joined("u64_wrapping_add")),
            Isub => cut(false, joined("u64_wrapping_sub")),
            Imul => cut(false, joined("u64_wrapping_mul")),
            Band => joined("u64_and"),
            Bor => joined("u64_or"),
            Bxor => joined("u64_xor"),
            Ishl => shifted("shl_in"),
            Ushr => shifted("ushr_in"),
            Sshr => shifted("sshr_in"),
            Rotl => shifted("rotl_in"),
            Bnot => list!["not_in", ty, a],
            Ineg => list!["neg_in", ty, a],
            Clz => zeros("Ushr"),
            Ctz => list!["lesser", zeros("Ishl"), list!["lane_bits", ty]],
            Sextend => cut(false, list!["sign_extended", self.ty(args[0].ty), a]),
            _ => unreachable!("no formula has {op:?}"),
        }
    }

    /// A constant, as a shift of its type reads it.
    pub(super) fn amount(&self, expr: &Expr) -> Form {
        match (&expr.kind, self.constant(expr)) {
            (&Kind::Symbol(index), form) if self.symbols[index].is_amount && self.symbols[index].ty == expr.ty => form,
            (&Kind::Of(Measure::Top, ty), form) if ty == expr.ty => form,
            (Kind::Number(..8), form) => form,
            (_, Form::List(mut items)) if items[0] == Form::from("cut_to") => {
                list!["wrap_amount", self.ty(expr.ty), items.remove(2)]
            }
            (_, form) => list!["wrap_amount", self.ty(expr.ty), form],
        }
    }

    pub(super) fn condition(&self, condition: &Expr) -> Form {
        let (Some(Op::Compare(cc)), [a, b]) = (condition.op(), condition.args()) else { unreachable!("it compares") };
        if let (Equal, Some(op @ (Band | Bor)), [x, y]) = (cc, a.op().map(Op::opcode), a.args())
            && let Some(other) = [(x, y), (y, x)].into_iter().find_map(|(it, other)| (it == b).then_some(other))
        {
            let (part, whole) = if op == Band { (b, other) } else { (other, b) };
            return require(list!["is_subset", self.constant(part), self.constant(whole)]);
        }
        let term = match cc {
            Equal | NotEqual => "u64_eq",
            UnsignedLessThan => "u64_lt",
            UnsignedLessThanOrEqual => "u64_lt_eq",
            UnsignedGreaterThan => "u64_gt",
            UnsignedGreaterThanOrEqual => "u64_gt_eq",
            _ => return require(list!["holds", self.ty(a.ty), condition_code(cc), self.constant(a), self.constant(b)]),
        };
        list!["if-let", cc != NotEqual, list![term, self.constant(a), self.constant(b)]]
    }
}
