//! Generates the inputs of a function, and asks the interpreter what each should give.

mod pointers;
mod recipe;
mod values;

use cranelift_codegen::ir::{Function, Inst};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};

use self::recipe::{Recipe, Role};
use self::values::{Size, Values};
use crate::execute::JUNK;
use crate::interpret::heap::{Contents, PAGE, pointer_into};
use crate::interpret::{Call, End, Run, interpret};

/// The most instructions that the interpreter spends on one input.
const FUEL: u64 = 30_000;
/// What it may spend on an input on average. A function with long loops gets fewer inputs.
const FUEL_AN_INPUT: u64 = 2_000;
/// How many inputs go to the machine code alone when the interpreter finishes none.
const UNFINISHED_INPUTS: usize = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Input {
    pub args: Vec<u128>,
    /// The bits above narrow arguments.
    pub junk: u64,
    pub contents: Contents,
    /// Which arguments are pointers.
    pub pointers: Vec<usize>,
    loaded_pointers: Vec<(Inst, u64)>,
}

impl Input {
    pub fn given(args: Vec<u128>) -> Self {
        Input { args, junk: JUNK, ..Input::default() }
    }

    pub fn interpret(&self, functions: &[&Function], fuel: u64) -> Run {
        let Input { args, contents, loaded_pointers, .. } = self;
        interpret(&Call { functions, args, contents: *contents, loaded_pointers, fuel })
    }

    /// Moves every pointer and the memory behind it, so that the byte now at `address` starts a page.
    fn with_page_starting_at(&self, address: u64) -> Input {
        let shift = address.next_multiple_of(PAGE) - address;
        let mut moved = self.clone();
        moved.contents.shift += shift;
        self.pointers.iter().for_each(|&param| moved.args[param] += u128::from(shift));
        moved.loaded_pointers.iter_mut().for_each(|(_, pointer)| *pointer += shift);
        moved
    }
}

pub(crate) struct Generated {
    pub inputs: Vec<(Input, Run)>,
    /// A few inputs on which the interpreter ran out of fuel, if it did so on all.
    pub unfinished: Vec<(Input, Run)>,
    /// Why the last input to be dropped was dropped.
    pub dropped: Option<&'static str>,
}

/// Makes up to `count` inputs for `functions[0]` whose outcome CLIF defines.
pub(crate) fn generate(functions: &[&Function], count: usize, seed: u64) -> Generated {
    let values = Values::new(functions[0], StdRng::seed_from_u64(seed));
    let mut generator = Generator { functions, values, steps: 0 };
    let recipe = generator.find_recipe();
    let budget = generator.steps + FUEL * 4 + FUEL_AN_INPUT * count as u64;

    let (mut inputs, mut unfinished, mut dropped) = (Vec::new(), Vec::new(), None);
    let (mut faults, mut endless) = (0, 0);
    for attempt in 0..count.saturating_mul(4) {
        if inputs.len() == count || generator.steps > budget {
            break;
        }
        let input = generator.draw(&recipe, attempt, attempt % 8 == 7);
        let run = generator.interpret(&input);
        match run.end {
            End::Undefined(why) => dropped = Some(why),
            End::OutOfFuel => unfinished.push((input, run)),
            // A wild address shows that the access traps, and a few of them show it well enough.
            _ if run.heap.missed && faults > count / 8 => {}
            // Machine code takes long to show that it does not end.
            End::Endless if endless > count / 8 => {}
            _ => {
                endless += usize::from(run.end == End::Endless);
                faults += usize::from(run.heap.missed);
                inputs.push(generator.move_to_guard(input, run, inputs.len()));
            }
        }
    }
    unfinished.truncate(if inputs.is_empty() && dropped.is_none() { UNFINISHED_INPUTS } else { 0 });
    Generated { inputs, unfinished, dropped }
}

struct Generator<'a> {
    functions: &'a [&'a Function],
    values: Values,
    /// The instructions interpreted so far.
    steps: u64,
}

impl Generator<'_> {
    /// Draws the input numbered `number`. With `stray`, one argument ignores the recipe, which may be wrong.
    fn draw(&mut self, recipe: &Recipe, number: usize, stray: bool) -> Input {
        let params = &self.functions[0].signature.params;
        let rng = &mut self.values.rng;
        let contents = Contents { seed: rng.random(), small: recipe.small_memory, ..Contents::default() };
        let mut input = Input { junk: rng.random(), contents, ..Input::default() };
        let overlap = rng.random_ratio(1, 4);
        let stray = (0..params.len()).choose(rng).filter(|_| stray);
        let pointer = |rng: &mut StdRng, region: usize| {
            let step = *[1, 8, 16, 16].choose(rng).expect("not empty");
            pointer_into(if overlap { 0 } else { region }) + step * rng.random_range(0..4)
        };

        for (index, (param, &role)) in params.iter().zip(&recipe.params).enumerate() {
            let role = if stray == Some(index) { Role::Number(Size::Any) } else { role };
            let arg = match role {
                Role::Number(size) => self.values.argument(param.value_type, size, number),
                Role::ScaledAddress(scale) => ((pointer(&mut self.values.rng, index) - 32) / scale).into(),
                Role::Pointer => {
                    input.pointers.push(index);
                    pointer(&mut self.values.rng, index).into()
                }
            };
            input.args.push(arg);
        }
        for (index, &load) in recipe.pointer_loads.iter().enumerate() {
            input.loaded_pointers.push((load, pointer(&mut self.values.rng, params.len() + index)));
        }
        input
    }

    fn interpret(&mut self, input: &Input) -> Run {
        let run = input.interpret(self.functions, FUEL);
        self.steps += run.steps;
        run
    }

    /// Moves the data to the edge of a page, where an access that is too wide faults, or across the
    /// edge of a missing page, where one that is too narrow fails to.
    fn move_to_guard(&mut self, input: Input, run: Run, number: usize) -> (Input, Run) {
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
            Some((run, moved)) if run.end.is_answer() => (moved, run),
            _ => (input, run),
        }
    }
}
