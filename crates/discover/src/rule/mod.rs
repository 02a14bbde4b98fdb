//! A general rule.

mod matching;
pub(crate) mod uses;

use std::ops::RangeInclusive;

use cranelift_codegen::ir::Opcode;

use crate::expr::cost::INSTRUCTION;
use crate::expr::eval::{Point, ones};
use crate::expr::vectors::Facts;
use crate::expr::{Expr, Kind, Op, Role, Ty, Widths};
use crate::harvest::Shape;

#[derive(Clone)]
pub(crate) struct Rule {
    /// Each of its constants is a symbol.
    pub pattern: Expr,
    pub result: Expr,
    pub symbols: Vec<Symbol>,
    /// Comparisons of constants.
    pub conditions: Vec<Expr>,
    /// The widths that each type may have.
    pub widths: [RangeInclusive<u32>; 5],
    /// The parts of the pattern that may have other uses.
    pub kept: Vec<Expr>,
    /// Where it holds and gains, one for each choice of widths. The harvested one is first.
    pub examples: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Symbol {
    pub ty: Ty,
    pub origin: Origin,
    /// It is taken modulo the width of its type.
    pub is_amount: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Constant,
    /// The bits that this input may have.
    Possible(usize),
    /// Those that it surely has.
    Ones(usize),
}

impl Symbol {
    /// The bits that its value can have.
    pub fn mask(self, widths: &Widths) -> u64 {
        if self.is_amount { u64::from(widths[self.ty.0] - 1) } else { ones(widths[self.ty.0]) }
    }
}

impl Rule {
    /// Whether both sides use that input only as an amount or a condition, so that any type will do for it.
    pub fn is_open(&self, input: &Expr) -> bool {
        let is_typed_by =
            |it: &Symbol| !it.is_amount && self.input_of(*it).is_some_and(|it| input.kind == Kind::Input(it));
        let mut uses = [&self.pattern, &self.result].into_iter().flat_map(Expr::operands).filter(|it| it.0 == input);
        uses.all(|it| matches!(it.1, Role::Amount | Role::Condition))
            && self.result != *input
            && !self.symbols.iter().any(is_typed_by)
    }

    fn input_of(&self, symbol: Symbol) -> Option<usize> {
        if let Origin::Possible(input) | Origin::Ones(input) = symbol.origin { Some(input) } else { None }
    }

    /// The types that matching binds, widest first. That of a comparison is not among them.
    pub fn types(&self) -> Vec<Ty> {
        let typed = self.pattern.inputs().into_iter().filter(|it| !self.is_open(it)).chain(self.pattern.instructions());
        let all = Vec::from_iter(typed.map(|it| it.ty));
        (0..4).rev().map(Ty).filter(|ty| all.contains(ty)).collect()
    }

    /// The parts of the pattern that must have no other use, or the rule could add work.
    pub fn private_parts(&self) -> Vec<&Expr> {
        let (old, operands) = (self.pattern.instructions(), self.pattern.operands());
        let reused = Vec::from_iter(self.result.instructions().into_iter().filter(|it| old.contains(it)));
        let at = &self.examples[0];
        if self.result.instance(at).cost(&Vec::from_iter(reused.iter().map(|it| it.instance(at))))
            <= INSTRUCTION * (1 + u32::from(self.pattern.ty == Ty::FLAG))
        {
            return Vec::new();
        }
        let has_two_uses = |part: &&Expr| operands.iter().filter(|it| it.0 == *part).count() > 1;
        let staying = Vec::from_iter(old.iter().copied().filter(has_two_uses).chain(&self.kept).chain(reused));
        let stays = |part: &Expr| *part == self.pattern || staying.iter().any(|whole| whole.contains(&|it| it == part));
        old.into_iter().filter(|it| !stays(it)).collect()
    }

    /// A rule from `==` to another comparison serves `!=` too.
    pub fn has_complement(&self) -> bool {
        self.pattern.op().is_some_and(Op::is_equality) && matches!(self.result.op(), Some(Op::Compare(_)))
    }

    /// The computed operands that are immediates where the rule was found. Each must be no dearer than the constant of
    /// the pattern that it is made of, if there is one, and otherwise be an immediate.
    pub fn new_immediates(&self) -> Vec<(&Expr, Option<usize>)> {
        let is_new = |it: &Expr| it.is_constant() && it.op().is_some() && operand_cost(it, &self.examples[0]) == 0;
        let operands = self.result.operands().into_iter().filter(|it| it.1 != Role::Amount && is_new(it.0));
        let source = |new: &Expr| {
            let plain = Symbol { ty: new.ty, origin: Origin::Constant, is_amount: false };
            (0..self.symbols.len()).find(|&it| self.symbols[it] == plain && new.has_symbol(it))
        };
        operands.map(|it| (it.0, source(it.0))).collect()
    }

    pub fn is_affordable(&self, at: &Point) -> bool {
        self.new_immediates().into_iter().all(|(new, old)| {
            let old = old.map(|it| Expr { ty: new.ty, kind: Kind::Symbol(it) });
            operand_cost(new, at) <= old.map_or(0, |it| operand_cost(&it, at))
        })
    }

    pub fn admits(&self, at: &Point) -> bool {
        let fits = |ty: &Ty| self.widths[ty.0].contains(&at.widths[ty.0]);
        self.types().iter().all(fits)
            && self.result.is_well_typed(&at.widths)
            && self.is_affordable(at)
            && self.conditions.iter().all(|it| it.value(at) != 0)
    }

    /// What the symbols say of the inputs there.
    pub fn facts(&self, at: &Point) -> Facts {
        let mut facts = Facts::default();
        for (symbol, &value) in self.symbols.iter().zip(&at.symbols) {
            match symbol.origin {
                Origin::Possible(input) => facts[input].zeros = !value & symbol.mask(&at.widths),
                Origin::Ones(input) => facts[input].ones = value,
                Origin::Constant => {}
            }
        }
        facts
    }

    /// The pattern and the result, with numbers for their symbols.
    pub fn instance(&self, at: &Point) -> (Shape, Expr) {
        let kept = Vec::from_iter(self.kept.iter().map(|it| it.instance(at)));
        let mut facts = self.facts(at);
        for input in self.pattern.inputs() {
            if let Kind::Input(number) = input.kind {
                facts[number].ones &= ones(at.widths[input.ty.0]);
            }
        }
        (Shape { expr: self.pattern.instance(at), facts, kept }, self.result.instance(at))
    }
}

fn operand_cost(constant: &Expr, at: &Point) -> u32 {
    Op::Plain(Opcode::Iadd).cost(at.widths[constant.ty.0], Some(constant.value(at))) - INSTRUCTION
}
