//! Works out what each argument is for. CLIF has no pointer type, so this is found by trying.

use std::collections::HashSet;

use cranelift_codegen::ir::{Function, Inst, Opcode, Value, ValueDef, types};
use rand::Rng;

use super::pointers::{block_arguments, evident_pointers};
use super::values::Size;
use super::{Generator, Input};
use crate::compare::instructions;
use crate::interpret::End;

/// Beyond this many, the subsets of the possible pointers are sampled.
const EXHAUSTIVE_SOURCES: usize = 5;
const PROBES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Pointer,
    /// An address with no base: the function multiplies the argument by this.
    ScaledAddress(u64),
    Number(Size),
}

/// How to make inputs on which a function ends and stays inside its memory.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub params: Vec<Role>,
    pub pointer_loads: Vec<Inst>,
    pub small_memory: bool,
}

/// Where an address may come from.
#[derive(Clone, Copy)]
enum Source {
    Param(usize),
    Load(Inst),
}

impl Generator<'_> {
    pub(super) fn find_recipe(&mut self) -> Recipe {
        let function = self.functions[0];
        let count = function.signature.params.len();
        let straight = function.layout.blocks().count() == 1 && self.functions.len() == 1;
        if straight && function.dfg.ext_funcs.is_empty() && !accesses_memory(function) {
            return Recipe { params: vec![Role::Number(Size::Any); count], pointer_loads: vec![], small_memory: false };
        }

        let mut recipe = self.choose_pointers(address_sources(function));
        if self.probe(&recipe, None).0 == 0 {
            recipe = self.choose_scale(&recipe).unwrap_or(recipe);
        }
        let baseline = self.probe(&recipe, None).0.max(1);
        let grow = |&role: &Role| if matches!(role, Role::Number(_)) { Role::Number(Size::Any) } else { role };
        let free = Recipe { params: recipe.params.iter().map(grow).collect(), small_memory: false, ..recipe.clone() };
        if self.probe(&free, None).0 == PROBES {
            return free;
        }
        // Start from small numbers, and let each grow as far as it can without losing runs.
        for param in 0..count {
            if matches!(recipe.params[param], Role::Number(_)) {
                let mut sizes = [Size::Any, Size::Index].into_iter();
                let size = sizes.find(|&size| self.probe(&recipe, Some((param, size))).0 >= baseline);
                recipe.params[param] = Role::Number(size.unwrap_or(Size::Small));
            }
        }
        let any_memory = Recipe { small_memory: false, ..recipe.clone() };
        if self.probe(&any_memory, None).0 >= baseline { any_memory } else { recipe }
    }

    /// The evident pointers, and the fewest other `sources` that, as pointers, let the most runs finish.
    fn choose_pointers(&mut self, mut sources: Vec<Source>) -> Recipe {
        let evident = evident_pointers(self.functions);
        sources.retain(|source| !matches!(source, Source::Param(param) if evident.contains(param)));
        let role = |param| if evident.contains(&param) { Role::Pointer } else { Role::Number(Size::Small) };
        let params: Vec<Role> = (0..self.functions[0].signature.params.len()).map(role).collect();
        let all = u64::MAX.checked_shr(64 - sources.len().min(64) as u32).unwrap_or(0);
        let mut subsets: Vec<u64> = if sources.len() <= EXHAUSTIVE_SOURCES {
            (0..=all).collect()
        } else {
            let singles = (0..all.count_ones()).map(|index| 1 << index);
            singles.chain([all]).chain((0..32).map(|_| self.values.rng.random::<u64>() & all)).collect()
        };
        subsets.sort_by_key(|subset| subset.count_ones());

        let mut best: Option<((usize, usize), Recipe)> = None;
        for subset in subsets {
            let mut recipe = Recipe { params: params.clone(), pointer_loads: vec![], small_memory: true };
            for (_, &source) in sources.iter().enumerate().take(64).filter(|(index, _)| subset >> index & 1 == 1) {
                match source {
                    Source::Param(param) => recipe.params[param] = Role::Pointer,
                    Source::Load(load) => recipe.pointer_loads.push(load),
                }
            }
            let score = self.probe(&recipe, None);
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, recipe));
            }
            if score == (PROBES, PROBES) || (score.0 == PROBES && !evident.is_empty()) {
                break;
            }
        }
        best.expect("there is always a subset").1
    }

    /// `recipe` with the first argument and scale, among those of x86's address modes, that reach memory.
    fn choose_scale(&mut self, recipe: &Recipe) -> Option<Recipe> {
        let params = self.functions[0].signature.params.iter().enumerate();
        let words = params.filter(|(_, param)| param.value_type == types::I64).take(EXHAUSTIVE_SOURCES);
        let mut guesses = words.flat_map(|(param, _)| [2, 3, 4, 5, 8, 9].map(|scale| (param, scale)));
        guesses.find_map(|(param, scale)| {
            let mut guess = recipe.clone();
            guess.params[param] = Role::ScaledAddress(scale);
            (self.probe(&guess, None) == (PROBES, PROBES)).then_some(guess)
        })
    }

    /// How many of a few runs finish, and how many reach memory. `grown` overrides one argument's size.
    fn probe(&mut self, recipe: &Recipe, grown: Option<(usize, Size)>) -> (usize, usize) {
        let (mut finished, mut reached) = (0, 0);
        for _ in 0..PROBES {
            let mut input: Input = self.draw(recipe, usize::MAX, false);
            for (param, abi) in self.functions[0].signature.params.iter().enumerate() {
                let size = match (grown, recipe.params[param]) {
                    (Some((grown, size)), _) if grown == param => size,
                    (_, Role::Number(size)) => size,
                    _ => continue,
                };
                input.args[param] = self.values.large(abi.value_type, size);
            }
            let run = self.interpret(&input);
            // Where the interpreter gives up, more pointers are the safer guess.
            let gave_up = matches!(run.end, End::Unsupported(_));
            reached += usize::from(!run.heap.touched.is_empty() || gave_up && !input.pointers.is_empty());
            if run.end == End::OutOfFuel {
                break;
            }
            finished += usize::from(!run.heap.missed);
        }
        (finished, reached)
    }
}

fn accesses_memory(function: &Function) -> bool {
    let mut opcodes = instructions(function).map(|inst| function.dfg.insts[inst].opcode());
    opcodes.any(|opcode| opcode.can_load() || opcode.can_store())
}

/// The parameters and loads from which an address, or an argument of a call, is reached without scaling.
fn address_sources(function: &Function) -> Vec<Source> {
    let dfg = &function.dfg;
    let mut pending: Vec<Value> = Vec::new();
    let incoming = block_arguments(function);
    for inst in instructions(function) {
        let (opcode, args) = (dfg.insts[inst].opcode(), dfg.inst_args(inst));
        if opcode.is_call() {
            pending.extend(args);
        } else if opcode.can_load() {
            pending.extend(args.first());
        } else if opcode.can_store() {
            pending.extend(args.last());
        }
    }

    let (mut seen, mut sources) = (HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        let value = dfg.resolve_aliases(value);
        if dfg.value_type(value) != types::I64 || !seen.insert(value) {
            continue;
        }
        match dfg.value_def(value) {
            ValueDef::Param(block, index) if Some(block) == function.layout.entry_block() => {
                sources.push(Source::Param(index));
            }
            ValueDef::Result(inst, _) => match dfg.insts[inst].opcode() {
                Opcode::Load => sources.push(Source::Load(inst)),
                Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Imul | Opcode::Udiv | Opcode::Sdiv => {}
                _ => pending.extend(dfg.inst_args(inst)),
            },
            _ => pending.extend(incoming.get(&value).into_iter().flatten()),
        }
    }
    sources.sort_by_key(|source| match *source {
        Source::Param(index) => (0, index),
        Source::Load(inst) => (1, inst.as_u32() as usize),
    });
    sources
}
