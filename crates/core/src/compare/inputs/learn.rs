//! Finds the pointers that are not evident, from where a run went astray.

use std::sync::Arc;

use super::recipe::Recipe;
use super::{FUEL, Generator, Input};
use crate::interpret::contents::{Pointer, Source};
use crate::interpret::provenance::Clues;
use crate::interpret::{End, trace};

/// After this many runs that taught nothing, no more are traced.
const MOST_FRUITLESS: usize = 24;
/// A constant below this may as well be an offset.
const LEAST_EVIDENT_ADDRESS: u64 = 1 << 32;

/// What has been guessed so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Guesses {
    /// The doubtful ones, oldest first.
    doubtful: Vec<Source>,
    withdrawn: Vec<Source>,
    fruitless: usize,
}

impl Generator<'_> {
    /// Runs `input` again, and mends `recipe` by what that shows. Says whether it did.
    pub(super) fn learn(&mut self, recipe: &mut Recipe, input: &Input) -> bool {
        if recipe.guesses.fruitless == MOST_FRUITLESS {
            return false;
        }
        let (run, mut clues) = trace(&input.call(self.functions, FUEL));
        // Pulley takes such a constant for an offset, and traps if the rest of the address is 0.
        clues
            .address
            .retain(|it| self.platform.catches_faults || !matches!(it, Source::Constant(..LEAST_EVIDENT_ADDRESS)));
        self.steps += run.steps;
        for source in &clues.tested {
            if recipe.pointers.get(source) == Some(&Pointer::Valid) && !matches!(source, Source::Constant(_)) {
                recipe.set(*source, Pointer::Optional);
            }
        }
        let went_astray = run.heap.missed || run.end == End::OutOfFuel;
        let learned =
            (run.heap.missed && recipe.mend_address(&clues.address)) || (went_astray && recipe.mend_end(&clues));
        recipe.guesses.fruitless += usize::from(!learned);
        learned
    }
}

impl Recipe {
    fn is_pointer(&self, source: &Source) -> bool {
        *source == Source::Placed || self.pointers.contains_key(source)
    }

    fn set(&mut self, source: Source, kind: Pointer) {
        Arc::make_mut(&mut self.pointers).insert(source, kind);
    }

    /// Of the `origins` of an address, exactly one must be a pointer.
    fn mend_address(&mut self, origins: &[Source]) -> bool {
        let (pointers, mut others): (Vec<Source>, Vec<Source>) = origins.iter().partition(|it| self.is_pointer(it));
        let Guesses { doubtful, withdrawn, .. } = &mut self.guesses;
        let is_low = |source: &Source| matches!(source, Source::Constant(..LEAST_EVIDENT_ADDRESS));
        let is_high = |source: &Source| matches!(source, Source::Constant(LEAST_EVIDENT_ADDRESS..));
        let bases = pointers.iter().filter(|it| !is_low(it)).count() + others.iter().filter(|it| is_high(it)).count();
        if bases > 1 {
            let movable = || pointers.iter().filter(|it| !matches!(it, Source::Placed | Source::Constant(_)));
            let fresh = movable().filter(|it| !withdrawn.contains(it));
            let Some(&wrong) = fresh.max_by_key(|it| doubtful.iter().position(|guess| guess == *it)) else {
                return false;
            };
            withdrawn.push(wrong);
            Arc::make_mut(&mut self.pointers).remove(&wrong);
            return true;
        }
        // One that was withdrawn comes back only where nothing else can be the pointer, and then it stays.
        others.sort_by_key(|it| (!is_high(it), is_low(it), withdrawn.contains(it)));
        let Some(&guess) = others.first().filter(|_| pointers.is_empty()) else { return false };
        if others.len() > 1 {
            doubtful.push(guess);
        }
        self.set(guess, Pointer::Valid);
        true
    }

    /// What a pointer is compared with is the end of its range.
    fn mend_end(&mut self, clues: &Clues) -> bool {
        let Some((walker, limit)) = &clues.compared else { return false };
        let start = walker.iter().find(|it| matches!(self.pointers.get(it), Some(Pointer::Valid | Pointer::Optional)));
        match (start, &limit[..]) {
            (Some(&start), &[end @ (Source::Param(_) | Source::Inst(..))]) if !self.is_pointer(&end) => {
                self.set(end, Pointer::EndOf(start));
                true
            }
            _ => false,
        }
    }
}
