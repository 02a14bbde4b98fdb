//! Makes functions from three sources: the rules' own patterns, a corpus, and chance.

mod builder;
mod constants;
mod corpus;
mod patterns;
mod shape;
mod types;

use cranelift_codegen::ir::types::{I8, I64, INVALID};
use cranelift_codegen::ir::{Function, Opcode};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use self::builder::Builder;
use self::patterns::RulePattern;
use self::shape::{Names, Shape, Use};
use crate::program::{Detail, Id, Op, Program};

/// Every back end can return this many values.
const MAX_RESULTS: usize = 4;

pub(crate) struct Generator {
    patterns: Vec<RulePattern>,
    templates: Vec<Program>,
}

impl Generator {
    pub fn new<'a>(corpus: impl IntoIterator<Item = &'a Function>) -> Self {
        Generator {
            patterns: patterns::of_our_rules(),
            templates: corpus.into_iter().filter_map(corpus::import).collect(),
        }
    }

    pub fn templates(&self) -> usize {
        self.templates.len()
    }

    /// Function `number` of the sequence that `seed` names.
    pub fn function(&self, seed: u64, number: u64) -> Program {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&number.to_le_bytes());
        let mut builder = Builder::new(StdRng::from_seed(key));

        let carried = builder.chance(5).then(|| builder.open_loop());
        for _ in 0..*[1, 1, 2, 2, 3].choose(&mut builder.rng).expect("not empty") {
            builder.noise = *[0.0, 0.005, 0.005, 0.04, 0.12].choose(&mut builder.rng).expect("not empty");
            let roots = self.add_shape(&mut builder);
            for root in roots {
                let result =
                    if builder.ty(root) != INVALID && builder.chance(25) { builder.consume(root) } else { root };
                builder.keep(result);
            }
        }
        builder.noise = 0.0;
        // A second use of an inner value is what stops, or should stop, many a lowering.
        if let Some(&shared) = builder.pool.choose(&mut builder.rng).filter(|_| builder.rng.random_ratio(1, 4)) {
            builder.keep(shared);
        }
        if let Some(carried) = carried {
            let last = builder.program.results.last().copied().unwrap_or(carried);
            builder.program.carried = Some(builder.convert(last, builder.ty(carried)));
            builder.keep(carried);
        }
        builder.program.pruned()
    }

    fn add_shape(&self, builder: &mut Builder) -> Vec<Id> {
        let source = builder.rng.random_range(0..10);
        let (template, pattern) = (self.templates.choose(&mut builder.rng), self.patterns.choose(&mut builder.rng));
        match (source, template, pattern) {
            (0..5, Some(template), _) => builder.splice(template),
            (0..8, _, Some(pattern)) => vec![builder.match_rule(pattern)],
            _ => {
                let depth = builder.rng.random_range(2..=4);
                let (shape, ty) = (Shape::random(&mut builder.rng, depth), builder.any_type());
                vec![builder.grow(&shape, ty, Use::Value, &mut Names::new())]
            }
        }
    }
}

impl Builder {
    fn match_rule(&mut self, pattern: &RulePattern) -> Id {
        let ty = if pattern.is_address && self.chance(80) { I64 } else { self.any_type() };
        let mut names = Names::new();
        let operands: Vec<Id> =
            pattern.operands.iter().map(|shape| self.grow(shape, ty, Use::Value, &mut names)).collect();
        if let Some(&effect) = operands.iter().find(|&&id| self.ty(id) == INVALID) {
            return effect;
        }
        let join = |a, b| match pattern.is_address || self.chance(30) {
            true => self.simple(Opcode::Iadd, &[a, b]),
            false => self.compare(a, b),
        };
        let root = operands.into_iter().reduce(join).expect("a pattern has an operand");
        match self.rng.random_range(0..10) {
            0..7 if pattern.is_address => self.load_at(root),
            0..6 if pattern.is_inner => self.consume(root),
            _ => root,
        }
    }

    fn compare(&mut self, a: Id, b: Id) -> Id {
        let cond = self.any_cond();
        self.inst(Opcode::Icmp, self.ty(a), Detail::Cond(cond), vec![a, b])
    }

    fn load_at(&mut self, index: Id) -> Id {
        let (address, ty, detail) = (self.address(Some(index)), self.any_type(), self.access());
        self.inst(Opcode::Load, ty, detail, vec![address])
    }

    /// Puts `value` to one of the uses that change how it is lowered.
    fn consume(&mut self, value: Id) -> Id {
        let (ty, other) = (self.ty(value), self.any_type());
        match self.rng.random_range(0..12) {
            0..5 => {
                let against = if self.chance(70) { 0 } else { self.constants.value(&mut self.rng, ty.lane_bits()) };
                let against = self.constant(ty, against);
                let condition = if ty == I8 || self.chance(25) { value } else { self.compare(value, against) };
                let (a, b) = (self.leaf(other), self.leaf(other));
                match self.rng.random_range(0..8) {
                    0..2 => condition,
                    2..5 => self.inst(Opcode::Select, other, Detail::None, vec![condition, a, b]),
                    5..7 => self.branch(condition, a, b),
                    _ => self.simple(Opcode::Trapnz, &[condition]),
                }
            }
            5 => self.load_at(value),
            6 | 7 => {
                let (address, detail) = (self.address(None), self.access());
                self.inst(Opcode::Store, ty, detail, vec![value, address])
            }
            8 => {
                let (shifted, shift) =
                    (self.leaf(other), [Opcode::Ishl, Opcode::Ushr, Opcode::Sshr][self.rng.random_range(0..3)]);
                self.simple(shift, &[shifted, value])
            }
            // An extension may be left out where the register's upper bits are thought to be clear.
            9 | 10 if ty.is_int() && ty.bits() < 64 => self.inst(Opcode::Uextend, I64, Detail::None, vec![value]),
            _ => self.convert(value, other),
        }
    }

    /// Makes `value` count towards the function's results.
    fn keep(&mut self, value: Id) {
        if self.ty(value) == INVALID {
            return;
        }
        let results = &mut self.program.results;
        let merged = if results.len() == MAX_RESULTS { results.pop() } else { None };
        let result = merged.map_or(value, |earlier| self.simple(Opcode::Bxor, &[earlier, value]));
        self.program.results.push(result);
    }

    fn open_loop(&mut self) -> Id {
        let ty = self.any_type();
        let first = self.leaf(ty);
        let carried = self.push(Op::Loop, ty, vec![first]);
        self.pool = vec![carried; 4];
        carried
    }
}
