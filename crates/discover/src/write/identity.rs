//! A rule in one line, in the notation of the rule reference.

use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::IntCC::*;

use crate::expr::{Expr, Kind, Measure, Op};
use crate::rule::{Origin, Rule};

fn operator(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Plain(Iadd) => "+",
        Op::Plain(Isub) => "-",
        Op::Plain(Imul) => "*",
        Op::Plain(Band) => "&",
        Op::Plain(Bor) => "|",
        Op::Plain(Bxor) => "^",
        Op::Plain(Ishl) => "<<",
        Op::Plain(Ushr) => ">>u",
        Op::Plain(Sshr) => ">>s",
        Op::Compare(Equal) => "==",
        Op::Compare(NotEqual) => "!=",
        Op::Compare(UnsignedLessThan) => "<u",
        Op::Compare(UnsignedLessThanOrEqual) => "<=u",
        Op::Compare(UnsignedGreaterThan) => ">u",
        Op::Compare(UnsignedGreaterThanOrEqual) => ">=u",
        Op::Compare(SignedLessThan) => "<s",
        Op::Compare(SignedLessThanOrEqual) => "<=s",
        Op::Compare(SignedGreaterThan) => ">s",
        Op::Compare(SignedGreaterThanOrEqual) => ">=s",
        Op::Plain(_) => return None,
    })
}

pub(super) fn number(value: u64) -> String {
    match value {
        u64::MAX => "-1".into(),
        0..=64 => value.to_string(),
        _ => format!("{value:#x}"),
    }
}

impl Rule {
    pub fn identity(&self) -> String {
        let side = |it: &Expr| self.show(it, matches!(it.op(), Some(Op::Compare(_) | Op::Plain(Select))));
        let pins = Vec::from_iter((0..self.symbols.len()).filter_map(|it| Some(self.pin(it)?.0)));
        let conditions = Vec::from_iter(self.conditions.iter().filter(|it| !pins.contains(it)).map(|it| {
            let operator = it.op().and_then(operator).expect("a condition is a comparison");
            format!("{} {operator} {}", self.show(&it.args()[0], false), self.show(&it.args()[1], false))
        }));
        let widths = self.types().into_iter().filter_map(|ty| {
            let (name, range) = (format!("w{}", self.type_suffix(ty)), &self.widths[ty.0]);
            match (*range.start(), *range.end()) {
                (8, 64) => None,
                (low, high) if low == high => Some(format!("{name} == {low}")),
                (low, 64) => Some(format!("{name} >= {low}")),
                (8, high) => Some(format!("{name} <= {high}")),
                (low, high) => Some(format!("{low} <= {name} <= {high}")),
            }
        });
        let all = Vec::from_iter(conditions.into_iter().chain(widths));
        let when = if all.is_empty() { String::new() } else { format!(", when {}", all.join(" and ")) };
        format!("{} == {}{when}", side(&self.pattern), side(&self.result))
    }

    fn show(&self, expr: &Expr, is_operand: bool) -> String {
        let bracket = |text: String| if is_operand { format!("({text})") } else { text };
        let (op, args) = match &expr.kind {
            Kind::Apply(op, args) => (*op, &args[..]),
            Kind::Input(input) => return self.input_name(*input).into(),
            Kind::Number(value) => return number(*value),
            Kind::Symbol(index)
                if !self.symbols[*index].is_amount && self.symbols[*index].ty.bits() > expr.ty.bits() =>
            {
                return format!("trunc({})", self.show(&Expr { ty: self.symbols[*index].ty, ..expr.clone() }, false));
            }
            Kind::Symbol(index) => {
                return match (self.symbols[*index].origin, self.pin(*index)) {
                    (_, Some((_, value))) => self.show(value, is_operand),
                    (Origin::Constant, _) => self.symbol_name(*index),
                    (Origin::Possible(input), _) => format!("possible({})", self.input_name(input)),
                    (Origin::Ones(input), _) => format!("ones({})", self.input_name(input)),
                };
            }
            Kind::Of(measure, ty) => {
                let suffix = self.type_suffix(*ty);
                return match measure {
                    Measure::Width => format!("w{suffix}"),
                    Measure::Top => bracket(format!("w{suffix} - 1")),
                    Measure::Sign => format!("MIN{suffix}"),
                    Measure::Ones => format!("lo(w{suffix})"),
                };
            }
        };
        let operands = Vec::from_iter(args.iter().map(|it| self.show(it, true)));
        match (operator(op), op.opcode(), &operands[..]) {
            (Some(operator), ..) => bracket(operands.join(&format!(" {operator} "))),
            (_, Select, [condition, a, b]) => bracket(format!("{condition} ? {a} : {b}")),
            (_, Bnot, [x]) => format!("~{x}"),
            (_, Ineg, [x]) => format!("-{x}"),
            _ => {
                let args = Vec::from_iter(args.iter().map(|it| self.show(it, false)));
                format!("{}({})", super::names::short_name(op.opcode()), args.join(", "))
            }
        }
    }
}
