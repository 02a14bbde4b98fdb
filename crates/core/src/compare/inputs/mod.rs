//! Generates the inputs of a function, and asks the interpreter what each should give.

mod learn;
mod pointers;
mod recipe;
mod values;

use std::sync::Arc;

use cranelift_codegen::ir::Function;
use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use self::recipe::{Recipe, Role};
use self::values::{Size, Values};
use crate::execute::JUNK;
use crate::execute::addresses::PAGE;
use crate::interpret::contents::{Contents, Pointer, Pointers, Source, Style};
use crate::interpret::{Call, End, Run, interpret};
use crate::target::Platform;

/// The most instructions that the interpreter spends on one input.
const FUEL: u64 = 30_000;
/// What it may spend on an input on average. A function with long loops gets fewer inputs.
const FUEL_AN_INPUT: u64 = 2_000;
/// What mapping a page and comparing it costs, in interpreted instructions.
const FUEL_A_PAGE: u64 = 40;
/// How many inputs go to the machine code alone when the interpreter finishes none.
const UNFINISHED_INPUTS: usize = 3;
/// The number of an input that is drawn only to find the recipe.
const PROBE: usize = usize::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Input {
    pub args: Vec<u128>,
    /// The bits above narrow arguments.
    pub junk: u64,
    pub contents: Contents,
    pointers: Arc<Pointers>,
}

impl Input {
    pub fn given(args: Vec<u128>, platform: Platform) -> Self {
        Input { args, junk: JUNK, contents: Contents { platform, ..Contents::default() }, ..Input::default() }
    }

    pub fn call<'a>(&'a self, functions: &'a [&'a Function], fuel: u64) -> Call<'a> {
        Call { functions, args: &self.args, contents: self.contents, pointers: &self.pointers, fuel }
    }

    /// The indexes of the arguments that are pointers.
    pub fn pointer_params(&self) -> impl Iterator<Item = usize> {
        (0..self.args.len()).filter(|&index| self.args[index] != 0 && self.pointers.contains_key(&Source::Param(index)))
    }

    /// Moves every pointer and the memory behind it, so that the byte now at `address` starts a page.
    fn with_page_starting_at(&self, address: u64) -> Input {
        let shift = address.next_multiple_of(PAGE) - address;
        let mut moved = self.clone();
        moved.contents.shift += shift;
        self.pointer_params()
            .for_each(|param| moved.args[param] = (self.args[param] as u64).wrapping_add(shift).into());
        moved
    }
}

pub(crate) struct Generated {
    pub inputs: Vec<(Input, Run)>,
    /// A few inputs on which the interpreter ran out of fuel, if none is known to return.
    pub unfinished: Vec<(Input, Run)>,
    /// Why the last input to be dropped was dropped.
    pub dropped: Option<&'static str>,
}

/// Makes up to `count` inputs for `functions[0]` whose outcome CLIF defines.
pub(crate) fn generate(functions: &[&Function], platform: Platform, count: usize, seed: u64) -> Generated {
    let mut generated = Generated { inputs: Vec::new(), unfinished: Vec::new(), dropped: None };
    if count == 0 {
        return generated;
    }
    let values = Values::new(functions[0], StdRng::seed_from_u64(seed));
    let mut generator = Generator { functions, platform, values, steps: 0 };
    let mut recipe = generator.find_recipe();
    let budget = generator.steps + FUEL * 4 + FUEL_AN_INPUT * count as u64;

    let Generated { inputs, unfinished, dropped } = &mut generated;
    let (mut faults, mut endless, mut traps, mut returns) = (0, 0, 0, 0);
    let mut spare = Vec::new();
    for attempt in 0..count.saturating_mul(4) {
        if inputs.len() == count || generator.steps > budget {
            break;
        }
        let is_stray = attempt % 8 == 7;
        let input = generator.draw(&recipe, attempt, is_stray);
        let run = generator.interpret(&input);
        // A path that no earlier run took may have pointers of its own.
        if !is_stray && (run.heap.missed || run.end == End::OutOfFuel) && generator.learn(&mut recipe, &input) {
            continue;
        }
        match run.end {
            End::Undefined(why) => *dropped = Some(why),
            End::OutOfFuel => unfinished.push((input, run)),
            // A wild address shows that the access traps, and a few of them show it well enough.
            _ if run.heap.missed && faults > count / 8 => {}
            // Machine code takes long to show that it does not end.
            End::Endless if endless > count / 8 => {}
            // Half the room is kept for inputs that get farther, while there is hope of them.
            End::Trapped(_) if traps >= count.div_ceil(2) => spare.extend((!run.heap.missed).then_some((input, run))),
            _ => {
                endless += usize::from(run.end == End::Endless);
                faults += usize::from(run.heap.missed);
                let (input, run) = generator.move_to_guard(input, run, inputs.len(), returns > 0);
                traps += usize::from(matches!(run.end, End::Trapped(_)));
                returns += usize::from(matches!(run.end, End::Returned(_) | End::Unsupported(_)));
                generator.steps += FUEL_A_PAGE * run.heap.pages().len() as u64;
                inputs.push((input, run));
            }
        }
    }
    inputs.extend(spare.into_iter().take(count - inputs.len()));
    unfinished.truncate(if returns == 0 { UNFINISHED_INPUTS } else { 0 });
    generated
}

struct Generator<'a> {
    functions: &'a [&'a Function],
    platform: Platform,
    values: Values,
    /// The instructions interpreted so far.
    steps: u64,
}

impl Generator<'_> {
    /// Draws the input numbered `number`. With `stray`, one argument ignores the recipe, which may be wrong.
    fn draw(&mut self, recipe: &Recipe, number: usize, stray: bool) -> Input {
        let params = &self.functions[0].signature.params;
        // Branches on state are taken only where that looks like a program's.
        let is_tame = recipe.has_branches && number % 3 == 2;
        let style = if is_tame && !number.is_multiple_of(4) {
            Style::Sparse(self.values.some_constants())
        } else {
            recipe.memory
        };
        let rng = &mut self.values.rng;
        let contents = Contents {
            seed: rng.random(),
            style,
            platform: self.platform,
            overlap: rng.random_ratio(1, 4) && number != PROBE,
            misaligned: rng.random_ratio(1, 3) && number != PROBE,
            ..Contents::default()
        };
        let mut input = Input { args: Vec::new(), junk: rng.random(), contents, pointers: recipe.pointers.clone() };
        let stray = (0..params.len()).choose(rng).filter(|_| stray);

        for (index, (param, &role)) in params.iter().zip(&recipe.params).enumerate() {
            let (source, ty) = (Source::Param(index), param.value_type);
            input.args.push(match (recipe.pointers.get(&source), role) {
                _ if stray == Some(index) => self.values.argument(ty, Size::Any, number),
                (Some(&kind), _) => contents.pointer(source, kind, 0).into(),
                (_, Role::ScaledAddress(scale)) => ((contents.pointer(source, Pointer::Valid, 0) - 32) / scale).into(),
                (_, Role::Number(_)) if is_tame && self.values.rng.random() => {
                    self.values.argument(ty, Size::Tiny, number)
                }
                (_, Role::Number(size)) => self.values.argument(ty, size, number),
            });
        }
        if let Some(index) = stray.filter(|&index| recipe.pointers.contains_key(&Source::Param(index))) {
            Arc::make_mut(&mut input.pointers).remove(&Source::Param(index));
        }
        input
    }

    fn interpret(&mut self, input: &Input) -> Run {
        let run = interpret(&input.call(self.functions, FUEL));
        self.steps += run.steps;
        run
    }

    /// Moves the data to the edge of a page, where an access that is too wide faults, or, if it `may_trap`, across
    /// the edge of a missing page, where one that is too narrow fails to.
    fn move_to_guard(&mut self, input: Input, run: Run, number: usize, may_trap: bool) -> (Input, Run) {
        let touched = &run.heap.touched;
        let alone = |from: u64| touched.range(from..from + PAGE).next().is_none();
        let addresses = touched.keys().copied();
        let rng = &mut self.values.rng;
        let moved = match number % 4 {
            0 | 1 => addresses.filter(|&at| alone(at + 1)).choose(rng).map(|at| input.with_page_starting_at(at + 1)),
            2 => addresses.filter(|&at| alone(at - PAGE)).choose(rng).map(|at| input.with_page_starting_at(at)),
            _ => addresses.choose(rng).map(|at| {
                let mut moved = input.with_page_starting_at(at);
                moved.contents.hole = Some(at.next_multiple_of(PAGE) - if rng.random() { PAGE } else { 0 });
                moved
            }),
        };
        match moved.map(|moved| (self.interpret(&moved), moved)) {
            Some((run, moved)) if matches!(run.end, End::Returned(_)) || (may_trap && run.end.is_answer()) => {
                (moved, run)
            }
            _ => (input, run),
        }
    }
}
