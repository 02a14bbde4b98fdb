//! Makes whole functions round shapes from three sources: the rules' own patterns, a corpus, and chance.

mod blocks;
mod body;
mod builder;
mod constants;
mod control;
mod corpus;
mod habits;
mod memory;
mod patterns;
mod shape;
mod types;

use cranelift_codegen::ir::types::{I8, I64, INVALID};
use cranelift_codegen::ir::{Function, Opcode};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use self::body::Body;
use self::builder::Builder;
use self::patterns::{Patterns, RulePattern};
use self::shape::{Names, Shape, Use};
use self::types::Palette;
use crate::program::{Detail, Id, Program};

pub(crate) struct Generator {
    patterns: Patterns,
    templates: Vec<Program>,
}

impl Generator {
    pub fn new<'a>(corpus: impl IntoIterator<Item = &'a Function>) -> Self {
        Generator {
            patterns: patterns::of_all_rules(),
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
        let mut rng = StdRng::from_seed(key);
        let palette = Palette::random(&mut rng);
        // Few operations on the rare types are lowered, so a long function would seldom compile.
        let straight = rng.random_ratio(if palette.is_rare() { 75 } else { 30 }, 100);
        let mut builder = Builder::new(rng, palette);
        builder.program.dynamic = palette == Palette::DynamicVectors;
        let body = if straight { Body::straight(self, builder) } else { Body::whole(self, builder) };
        body.finish(usize::MAX).program.pruned()
    }

    fn add_shape(&self, builder: &mut Builder) {
        builder.noise = *[0.0, 0.005, 0.005, 0.04, 0.12].choose(&mut builder.rng).expect("not empty");
        let earlier = builder.scope.pool.len();
        for root in self.roots(builder) {
            let used = builder.ty(root) != INVALID && builder.chance(25);
            let result = if used { builder.consume(root) } else { root };
            builder.keep(result);
        }
        // More uses of an inner value are what stops, or should stop, many a fold.
        if let Some(&shared) = builder.scope.pool[earlier..].choose(&mut builder.rng) {
            for _ in 0..weighted(&mut builder.rng, &[(0, 14), (1, 4), (2, 1), (3, 1)]) {
                let result = if builder.chance(50) { builder.consume(shared) } else { shared };
                builder.keep(result);
            }
        }
        builder.noise = 0.0;
    }

    fn roots(&self, builder: &mut Builder) -> Vec<Id> {
        let rng = &mut builder.rng;
        // The corpus and our rules are about integers.
        let source = rng.random_range(if builder.palette.has_floats() { 12..20 } else { 0..20 });
        let pattern = if source < 14 { &self.patterns.ours } else { &self.patterns.stock }.choose(rng);
        match (source, self.templates.choose(rng), pattern) {
            (0..9, Some(template), _) => builder.splice(template),
            (0..16, _, Some(pattern)) => vec![builder.match_rule(pattern)],
            _ => vec![builder.random_expression()],
        }
    }
}

fn weighted<T: Copy>(rng: &mut StdRng, choices: &[(T, u32)]) -> T {
    choices.choose_weighted(rng, |&(_, weight)| weight).expect("there is a choice").0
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

    fn random_expression(&mut self) -> Id {
        let ty = self.any_type();
        let floats = ty.lane_type().is_float();
        let depth = self.rng.random_range(if floats { 1..=3 } else { 2..=4 });
        // Identities need one operand many times, and constant folding needs constants alone.
        let leaf = match self.rng.random_range(0..10) {
            0 => Shape::Named("x".into(), Box::new(Shape::Any)),
            1 => Shape::Const(None),
            _ => Shape::Any,
        };
        let shape = Shape::random(&mut self.rng, depth, floats, &leaf);
        self.grow(&shape, ty, Use::Value, &mut Names::new())
    }

    /// One or two operations applied over and over, which takes an analysis to the end of its reach.
    fn chain(&mut self) {
        let ty = self.any_scalar();
        let start = if self.chance(50) { Shape::Inst(Opcode::Load, None, vec![Shape::Any]) } else { Shape::Any };
        let first = self.grow(&start, ty, Use::Value, &mut Names::new());
        let previous = Shape::Named("previous".into(), Box::new(Shape::Any));
        let links = [(); 2].map(|()| Shape::link(&mut self.rng, &previous));
        let (mut value, mut names) = (first, Names::new());
        for link in links.iter().cycle().take(self.rng.random_range(6..=40)) {
            names.insert("previous".into(), value);
            value = self.grow(link, ty, Use::Value, &mut names);
        }
        let (mask, bits) = (self.chance(50), self.any_value(ty));
        if mask {
            let bits = self.constant(ty, bits);
            value = self.simple(Opcode::Band, &[value, bits]);
        }
        self.keep(value);
        if self.chance(50) {
            self.keep(first);
        }
    }

    fn compare(&mut self, a: Id, b: Id) -> Id {
        let (opcode, cond) = match self.ty(a).lane_type().is_float() {
            true => (Opcode::Fcmp, Detail::FloatCond(self.any_float_cond())),
            false => (Opcode::Icmp, Detail::Cond(self.any_cond())),
        };
        self.inst(opcode, self.ty(a), cond, vec![a, b])
    }

    /// Puts `value` to one of the uses that change how it is lowered.
    fn consume(&mut self, value: Id) -> Id {
        let (ty, other) = (self.ty(value), self.any_type());
        match self.rng.random_range(0..12) {
            0..5 => {
                let against = if self.chance(70) { 0 } else { self.any_value(ty) };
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
}
