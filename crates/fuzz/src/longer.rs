//! Finds code that our rules make clearly longer than stock's, and the rule to blame.

use cranelift_codegen::ir::Function;
use shiftfold_core::{Compiled, Compiler, Length, RULES, Target};

/// Compiles one function with the rules at some indexes off.
type Without<'a> = dyn Fn(&[usize]) -> Option<Compiled> + 'a;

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

    /// `compiled` is what the compiler under test made of `function`, and `without` compiles it with some rules off.
    pub fn find(function: &Function, target: &Target, compiled: &Compiled, without: &Without) -> Option<Longer> {
        if compiled.rules.is_empty() {
            return None;
        }
        let stock = Compiler::Stock.compile(function, target).ok().filter(|stock| stock.bytes != compiled.bytes)?;
        let (stock, ours) = (stock.length(), compiled.length());
        if !ours.clearly_exceeds(stock) {
            return None;
        }
        // With no rule on, what is left is a fix to stock, such as a store that it should have kept.
        let length = |off: &[usize]| without(off).map(|compiled| compiled.length());
        length(&Vec::from_iter(0..RULES.len())).filter(|&bare| ours.work > bare.work)?;

        let work_without = |off: &[usize]| length(off).map(|length| length.work).filter(|&work| work < ours.work);
        let singly = compiled.rules.iter().filter_map(|&rule| Some((work_without(&[rule])?, rule))).min();
        let blamed = singly.map(|(_, rule)| rule).or_else(|| Self::last_of_several(ours, without))?;
        Some(Longer { stock, ours, blamed })
    }

    /// Where rules stand in for one another, switches off one match after another until the code is shorter.
    fn last_of_several(ours: Length, without: &Without) -> Option<usize> {
        let mut off = Vec::new();
        loop {
            match without(&off).filter(|compiled| compiled.length().work >= ours.work) {
                Some(compiled) => off.push(*compiled.rules.first()?),
                None => return off.pop(),
            }
        }
    }
}
