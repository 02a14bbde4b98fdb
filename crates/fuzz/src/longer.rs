//! Finds code that our rules make clearly longer than stock's, and the rule to blame.

use cranelift_codegen::ir::Function;
use shiftfold_harness::Target;
use shiftfold_harness::internals::{Compiled, Compiler, Length, RULES};

use crate::check::Checker;

#[derive(Clone, Copy)]
pub(crate) struct Longer {
    pub stock: Length,
    pub ours: Length,
    /// An index into [`RULES`].
    blamed: usize,
}

impl Longer {
    pub fn rule(&self) -> &'static str {
        RULES[self.blamed].name
    }
}

impl Checker {
    /// `compiled` is what the compiler under test made of `function`.
    pub(crate) fn longer(&self, function: &Function, target: &Target, compiled: &Compiled) -> Option<Longer> {
        if compiled.rules.is_empty() {
            return None;
        }
        let stock = Compiler::Stock.compile(function, target).ok().filter(|stock| stock.bytes != compiled.bytes)?;
        let (stock, ours) = (stock.length(), compiled.length());
        if !ours.clearly_exceeds(stock) {
            return None;
        }
        // With no rule on, what is left is a fix to stock, such as a store that it should have kept.
        let without = |off: &[usize]| self.compile_without(off, function, target).map(|compiled| compiled.length());
        without(&Vec::from_iter(0..RULES.len())).filter(|&bare| ours.work > bare.work)?;

        let work_without = |off: &[usize]| without(off).map(|length| length.work).filter(|&work| work < ours.work);
        let singly = compiled.rules.iter().filter_map(|&rule| Some((work_without(&[rule])?, rule))).min();
        let blamed = singly.map(|(_, rule)| rule).or_else(|| self.last_of_several(function, target, ours))?;
        Some(Longer { stock, ours, blamed })
    }

    /// Where rules stand in for one another, switches off one match after another until the code is shorter.
    fn last_of_several(&self, function: &Function, target: &Target, ours: Length) -> Option<usize> {
        let mut off = Vec::new();
        loop {
            let compiled = self.compile_without(&off, function, target);
            match compiled.filter(|compiled| compiled.length().work >= ours.work) {
                Some(compiled) => off.push(*compiled.rules.first()?),
                None => return off.pop(),
            }
        }
    }

    /// Compiles with the rules at the indexes `off` switched off too.
    pub(crate) fn compile_without(&self, off: &[usize], function: &Function, target: &Target) -> Option<Compiled> {
        let Compiler::Shiftfold(rules) = &self.compiler else { return None };
        (self.compile_with)(&Compiler::Shiftfold(rules.without(off)), function, target).ok()
    }
}
