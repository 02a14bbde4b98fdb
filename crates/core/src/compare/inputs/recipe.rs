//! Works out what each argument is for. CLIF has no pointer type, so this is found by trying.

use std::sync::Arc;

use cranelift_codegen::ir::{Function, types};

use super::learn::Guesses;
use super::pointers::evident_pointers;
use super::values::Size;
use super::{Generator, Input, PROBE};
use crate::compare::instructions;
use crate::interpret::End;
use crate::interpret::contents::{Pointers, Source, Style};

const PROBES: usize = 3;
/// The most runs that look for pointers before the inputs are drawn.
const MOST_LESSONS: usize = 64;
/// Of a function with many parameters, only the first are tried one by one.
const PARAMS_TRIED: usize = 16;

/// What a parameter is for, unless it is a pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// An address with no base: the function multiplies the argument by this.
    ScaledAddress(u64),
    Number(Size),
}

/// How to make inputs on which a function ends and stays inside its memory.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub params: Vec<Role>,
    pub pointers: Arc<Pointers>,
    pub guesses: Guesses,
    pub memory: Style,
    pub has_branches: bool,
}

impl Generator<'_> {
    pub(super) fn find_recipe(&mut self) -> Recipe {
        let function = self.functions[0];
        let count = function.signature.params.len();
        let mut recipe = Recipe {
            params: vec![Role::Number(Size::Small); count],
            pointers: Arc::new(evident_pointers(self.functions)),
            guesses: Guesses::default(),
            memory: Style::Small,
            has_branches: self.functions.iter().any(|function| has_branches(function)),
        };
        if function.layout.blocks().count() == 1 && !looks_outside(function) {
            return recipe.freed();
        }

        let mut quiet = 0;
        for _ in 0..MOST_LESSONS {
            let input = self.probe_input(&recipe, None);
            quiet = if self.learn(&mut recipe, &input) { 0 } else { quiet + 1 };
            if quiet == PROBES {
                break;
            }
        }
        let mut baseline = self.probe(&recipe, None);
        if baseline == 0 {
            recipe = self.choose_scale(&recipe).unwrap_or(recipe);
            baseline = self.probe(&recipe, None).max(1);
        }
        let free = recipe.freed();
        if self.probe(&free, None) == PROBES {
            return free;
        }
        // Start from small numbers, and let each grow as far as it can without losing runs.
        for param in 0..count.min(PARAMS_TRIED) {
            if matches!(recipe.params[param], Role::Number(_)) && !recipe.pointers.contains_key(&Source::Param(param)) {
                let mut sizes = [Size::Any, Size::Index].into_iter();
                let size = sizes.find(|&size| self.probe(&recipe, Some((param, size))) >= baseline);
                recipe.params[param] = Role::Number(size.unwrap_or(Size::Small));
            }
        }
        let any_memory = Recipe { memory: Style::Random, ..recipe.clone() };
        if self.probe(&any_memory, None) >= baseline { any_memory } else { recipe }
    }

    /// `recipe` with the first argument and scale, among those of x86's address modes, that reach memory.
    fn choose_scale(&mut self, recipe: &Recipe) -> Option<Recipe> {
        let input = self.probe_input(recipe, None);
        self.interpret(&input).heap.missed.then_some(())?;
        let params = self.functions[0].signature.params.iter().enumerate().take(PARAMS_TRIED);
        let words = params.filter(|(_, param)| param.value_type == types::I64);
        let mut guesses = words.flat_map(|(param, _)| [2, 3, 4, 5, 8, 9].map(|scale| (param, scale)));
        guesses.find_map(|(param, scale)| {
            let mut guess = recipe.clone();
            guess.params[param] = Role::ScaledAddress(scale);
            Arc::make_mut(&mut guess.pointers).remove(&Source::Param(param));
            let mut returns = || {
                let input = self.probe_input(&guess, None);
                matches!(self.interpret(&input).end, End::Returned(_) | End::Unsupported(_))
            };
            (0..PROBES).all(|_| returns()).then_some(guess)
        })
    }

    /// An input whose numbers are as large as `recipe` allows. `grown` overrides one argument's size.
    fn probe_input(&mut self, recipe: &Recipe, grown: Option<(usize, Size)>) -> Input {
        let mut input = self.draw(recipe, PROBE, false);
        for (param, abi) in self.functions[0].signature.params.iter().enumerate() {
            let size = match (grown, recipe.params[param]) {
                _ if recipe.pointers.contains_key(&Source::Param(param)) => continue,
                (Some((grown, size)), _) if grown == param => size,
                (_, Role::Number(size)) => size,
                _ => continue,
            };
            input.args[param] = self.values.large(abi.value_type, size);
        }
        input
    }

    /// How many of a few runs finish inside their memory.
    fn probe(&mut self, recipe: &Recipe, grown: Option<(usize, Size)>) -> usize {
        let mut finished = 0;
        for _ in 0..PROBES {
            let input = self.probe_input(recipe, grown);
            let run = self.interpret(&input);
            if run.end == End::OutOfFuel {
                break;
            }
            finished += usize::from(!run.heap.missed);
        }
        finished
    }
}

impl Recipe {
    /// With numbers of any size, in arguments and in memory.
    fn freed(&self) -> Recipe {
        let grow = |&role: &Role| if matches!(role, Role::Number(_)) { Role::Number(Size::Any) } else { role };
        Recipe { params: self.params.iter().map(grow).collect(), memory: Style::Random, ..self.clone() }
    }
}

fn has_branches(function: &Function) -> bool {
    let may_trap = |inst| function.dfg.insts[inst].trap_code().is_some();
    looks_outside(function) && (function.layout.blocks().count() > 1 || instructions(function).any(may_trap))
}

/// Whether it does more than compute on its arguments.
fn looks_outside(function: &Function) -> bool {
    let mut opcodes = instructions(function).map(|inst| function.dfg.insts[inst].opcode());
    crate::stack_limit(function).is_some() || opcodes.any(|it| it.can_load() || it.can_store() || it.is_call())
}
