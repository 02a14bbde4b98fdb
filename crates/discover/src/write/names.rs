//! What a rule, and each thing in it, is called.

use cranelift_codegen::ir::Opcode::{self, *};
use cranelift_codegen::ir::condcodes::IntCC;

use crate::expr::{Expr, Kind, Op, Role, Ty};
use crate::rule::{Origin, Rule, Symbol};

fn word(expr: &Expr) -> String {
    let word = match (expr.op(), &expr.kind) {
        (Some(Op::Compare(IntCC::Equal | IntCC::NotEqual)), _) => "equality",
        (Some(Op::Compare(_)), _) => "comparison",
        (Some(Op::Plain(opcode)), _) if !expr.is_constant() => return short_name(opcode),
        (_, Kind::Input(_)) => "input",
        _ => "constant",
    };
    word.into()
}

pub(super) fn short_name(opcode: Opcode) -> String {
    match opcode {
        Iadd | Isub | Imul | Ineg | Iabs | Ishl | Band | Bor | Bxor | Bnot => opcode.to_string()[1..].into(),
        Uextend => "zext".into(),
        Sextend => "sext".into(),
        Ireduce => "trunc".into(),
        _ => opcode.to_string(),
    }
}

impl Rule {
    /// Such as `sub_of_and_or_is_neg`.
    pub fn name(&self) -> String {
        let mut parts = Vec::from_iter(self.pattern.instructions().into_iter().rev().skip(1).take(3).map(word));
        parts.reverse();
        parts.dedup();
        let of = if parts.is_empty() { String::new() } else { format!("_of_{}", parts.join("_")) };
        format!("{}{of}_is_{}", word(&self.pattern), word(&self.result))
    }

    pub(super) fn input_name(&self, input: usize) -> &'static str {
        let operands = self.pattern.operands();
        let is_amount = |input| operands.iter().all(|it| it.0.kind != Kind::Input(input) || it.1 == Role::Amount);
        let names = if is_amount(input) { ["s", "t", "r", "q"] } else { ["x", "y", "z", "u"] };
        names[(0..input).filter(|&earlier| is_amount(earlier) == is_amount(input)).count()]
    }

    /// For the symbol of a constant.
    pub(super) fn symbol_name(&self, index: usize) -> String {
        let alike = |it: &&Symbol| it.origin == Origin::Constant && it.is_amount == self.symbols[index].is_amount;
        let names = if self.symbols[index].is_amount { ["k", "j", "i"] } else { ["c", "d", "e"] };
        let number = self.symbols[..index].iter().filter(alike).count();
        names.get(number).map_or_else(|| format!("{}{}", names[0], number + 1), |name| name.to_string())
    }

    /// Nothing for the widest type, and then `2` and so on.
    pub(super) fn type_suffix(&self, ty: Ty) -> String {
        let place = self.types().iter().position(|&it| it == ty);
        place.filter(|&it| it > 0).map_or(String::new(), |it| (it + 1).to_string())
    }

    /// What a constant of the pattern must equal, and by which condition, if nothing else mentions it.
    pub(super) fn pin(&self, symbol: usize) -> Option<(&Expr, &Expr)> {
        let own = Expr { ty: self.symbols[symbol].ty, kind: Kind::Symbol(symbol) };
        let is_read = |it: &Expr| it.is_constant() && it.has_symbol(symbol);
        let (old, new) = (self.pattern.instructions(), self.result.operands());
        let in_result = is_read(&self.result) || new.iter().any(|it| is_read(it.0) && !old.contains(&it.2));
        let mut mentions = self.conditions.iter().filter(|it| it.has_symbol(symbol));
        let (Some(condition), None, false) = (mentions.next(), mentions.next(), in_result) else { return None };
        // Of two symbols that are equal, the later is the one that is pinned.
        let is_other = |it: &&Expr| !it.has_symbol(symbol) && !matches!(it.kind, Kind::Symbol(other) if other > symbol);
        let is_pin = condition.op() == Some(Op::Compare(IntCC::Equal)) && condition.args().contains(&own);
        let value = condition.args().iter().find(is_other);
        value.filter(|_| is_pin && self.symbols[symbol].origin == Origin::Constant).map(|value| (condition, value))
    }

    /// Whether a number other than 0, 1 and -1 has had to stay as it was harvested.
    pub fn has_fixed_constant(&self) -> bool {
        let is_fixed = |it: &Expr| it.as_number().is_some_and(|number| number > 1 && number != u64::MAX);
        self.conditions.iter().chain([&self.result]).any(|it| it.contains(&is_fixed))
    }
}
