//! A function as a sequence of statements.

use cranelift_codegen::ir::Opcode;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::blocks::{Arrivals, Ending, OpenLoop};
use super::builder::Builder;
use super::{Generator, weighted};
use crate::program::{Detail, Id};

/// How deep branches and loops nest.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Statement {
    Shape,
    Chain,
    Store,
    Load,
    Scatter,
    Gather,
    Copy,
    Match,
    State,
    Atomic,
    Pressure,
    Pointer,
    Slot,
    Trap,
    Call,
    If,
    Switch,
    Loop,
    While,
    ShortCircuit,
}

/// Each statement with its weight, and the percentage of functions that have it at all.
const STATEMENTS: [(Statement, u32, u32); 20] = {
    use Statement::*;
    [
        (Shape, 30, 70),
        (Chain, 3, 15),
        (Store, 30, 80),
        (Load, 14, 55),
        (Scatter, 10, 35),
        (Gather, 8, 25),
        (Copy, 6, 12),
        (Match, 6, 12),
        (State, 40, 30),
        (Atomic, 6, 8),
        (Pressure, 6, 12),
        (Pointer, 6, 35),
        (Slot, 8, 25),
        (Trap, 8, 35),
        (Call, 12, 40),
        (If, 20, 80),
        (Switch, 6, 20),
        (Loop, 10, 50),
        (While, 14, 35),
        (ShortCircuit, 12, 20),
    ]
};

const ENDINGS: [(Ending, u32, u32); 6] = {
    use Ending::*;
    [(Joins, 10, 70), (Returns, 6, 50), (Traps, 3, 30), (LoopsForEver, 8, 35), (Repeats, 4, 40), (Leaves, 4, 40)]
};

/// What one function is made of. Each leaves many kinds out, since a fault needs some things to be absent as much as
/// it needs others: a store is dropped only where nothing reads it.
#[derive(Clone)]
pub(super) struct Mix {
    statements: Vec<(Statement, u32)>,
    pub endings: Vec<(Ending, u32)>,
}

impl Mix {
    fn random(rng: &mut StdRng) -> Self {
        fn subset<T: Copy>(rng: &mut StdRng, all: &[(T, u32, u32)]) -> Vec<(T, u32)> {
            let chosen = all.iter().filter(|&&(_, _, percent)| rng.random_ratio(percent, 100));
            let chosen: Vec<_> = chosen.map(|&(kind, weight, _)| (kind, weight)).collect();
            if chosen.is_empty() { vec![(all[0].0, 1)] } else { chosen }
        }
        Mix { statements: subset(rng, &STATEMENTS), endings: subset(rng, &ENDINGS) }
    }
}

pub(super) struct Body<'a> {
    generator: &'a Generator,
    pub builder: Builder,
    pub mix: Mix,
    /// How many more statements to write.
    budget: usize,
    depth: usize,
    pub returns: Arrivals,
    pub loops: Vec<OpenLoop>,
    /// The parameters of each callee that are pointers.
    pub callee_pointers: Vec<Vec<Id>>,
}

impl<'a> Body<'a> {
    fn new(generator: &'a Generator, mut builder: Builder, budget: usize) -> Self {
        let (mix, returns) = (Mix::random(&mut builder.rng), Arrivals::default());
        Body { generator, builder, mix, budget, depth: 0, returns, loops: vec![], callee_pointers: vec![] }
    }

    /// A few shapes in a row. Nothing else hides what a rule does to their length.
    pub fn straight(generator: &'a Generator, builder: Builder) -> Self {
        let mut body = Body::new(generator, builder, 0);
        for _ in 0..*[1, 1, 1, 2, 2, 3].choose(&mut body.builder.rng).expect("not empty") {
            generator.add_shape(&mut body.builder);
        }
        body
    }

    pub fn whole(generator: &'a Generator, mut builder: Builder) -> Self {
        builder.tames_indexes = true;
        let budget = builder.rng.random_range(3..=12);
        let mut body = Body::new(generator, builder, budget);
        body.statements(budget);
        body
    }

    pub fn callee_body(&mut self) -> Self {
        let mut builder = Builder::new(StdRng::from_rng(&mut self.builder.rng), self.builder.palette);
        builder.become_callee_of(&self.builder);
        let budget = builder.rng.random_range(1..=3);
        let mut body = Body::new(self.generator, builder, budget);
        body.mix.statements.retain(|&(kind, _)| kind != Statement::Call);
        body.mix.statements.push((Statement::Load, 30));
        body.statements(budget);
        // A trap shows what the callee saw, even if its caller never returns.
        if let Some(&seen) = body.builder.scope.kept.last().filter(|_| body.builder.rng.random_ratio(1, 4)) {
            body.builder.trap_on(seen);
        }
        body
    }

    /// The inside of a branch or a loop.
    pub fn nested(&mut self, least: usize) {
        let count = self.builder.rng.random_range(least..=2 + least);
        self.budget = self.budget.max(least);
        self.depth += 1;
        self.statements(count);
        self.depth -= 1;
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let Some(budget) = self.budget.checked_sub(1) else { return };
            self.budget = budget;
            let builder = &mut self.builder;
            match weighted(&mut builder.rng, &self.mix.statements) {
                Statement::Shape => self.generator.add_shape(builder),
                Statement::Chain => builder.chain(),
                Statement::Store => builder.store(),
                Statement::Load => builder.load(),
                Statement::Scatter => builder.scatter(),
                Statement::Gather => builder.gather_pieces(),
                Statement::Copy => builder.copy_pieces(),
                Statement::Match => builder.match_pieces(),
                Statement::State => builder.update_state(),
                Statement::Atomic => builder.atomic(),
                Statement::Pressure => builder.load_many(),
                Statement::Pointer => builder.derive_pointer(),
                Statement::Slot => builder.add_slot(),
                Statement::Trap => {
                    let condition = builder.condition();
                    builder.trap_on(condition);
                }
                Statement::Call => self.call(),
                _ if self.depth >= MAX_DEPTH => {}
                Statement::If => self.fork(2),
                Statement::Switch => self.fork(3),
                Statement::Loop => self.cycle(true),
                Statement::While => self.while_loop(),
                Statement::ShortCircuit => self.short_circuit(),
            }
        }
    }
}

impl Builder {
    pub fn trap_on(&mut self, value: Id) {
        let (opcode, code) =
            (if self.chance(80) { Opcode::Trapz } else { Opcode::Trapnz }, self.rng.random_range(1..9));
        self.inst(opcode, self.ty(value), Detail::Code(code), vec![value]);
    }
}
