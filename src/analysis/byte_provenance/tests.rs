//! Holds every plan against a direct evaluation of the tree that it replaces.

use super::*;
use crate::analysis::testing::SliceRandom;
use crate::analysis::testing::StdRng;
use crate::analysis::testing::{cursor, evaluate};
use crate::cursor::{Cursor, FuncCursor};
use crate::ir::{Function, InstBuilder, Type, types::*};
use alloc::vec::Vec;

const TYPES: [Type; 4] = [I8, I16, I32, I64];
const JOINS: [Opcode; 3] = [Opcode::Bor, Opcode::Bxor, Opcode::Iadd];

struct Trees<'a> {
    cursor: FuncCursor<'a>,
    rng: &'a mut StdRng,
}

impl Trees<'_> {
    fn param(&mut self, ty: Type) -> Value {
        let block = self.cursor.current_block().unwrap();
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    fn ty(&self, x: Value) -> Type {
        self.cursor.func.dfg.value_type(x)
    }

    fn binary(&mut self, opcode: Opcode, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let (inst, dfg) = self.cursor.ins().Binary(opcode, ty, x, y);
        dfg.first_result(inst)
    }

    fn with_constant(&mut self, opcode: Opcode, x: Value, c: u64) -> Value {
        let ty = self.ty(x);
        let c = self.cursor.ins().iconst(ty, (c & ones(ty.bits())) as i64);
        self.binary(opcode, x, c)
    }

    fn resize(&mut self, x: Value, ty: Type) -> Value {
        match self.ty(x).bits() {
            from if from == ty.bits() => x,
            from if from > ty.bits() => self.cursor.ins().ireduce(ty, x),
            _ if self.rng.random_ratio(1, 4) => self.cursor.ins().sextend(ty, x),
            _ => self.cursor.ins().uextend(ty, x),
        }
    }

    fn mask(&mut self) -> u64 {
        u64::from_le_bytes([(); 8].map(|()| *[0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0x3c].choose(self.rng).unwrap()))
    }

    /// Mostly moves of whole bytes of `sources[0]`, with some that are not.
    fn random(&mut self, ty: Type, sources: [Value; 2], depth: u32) -> Value {
        use Opcode::*;
        if depth == 0 {
            let source = sources[usize::from(self.rng.random_ratio(1, 20))];
            return self.resize(source, ty);
        }
        let choice = self.rng.random_range(0..8);
        let inner = if choice == 0 { *TYPES.choose(self.rng).unwrap() } else { ty };
        let x = self.random(inner, sources, depth - 1);
        let mask = self.mask();
        match choice {
            1 if ty != I8 => self.cursor.ins().bswap(x),
            0 | 1 => self.resize(x, ty),
            2 => self.with_constant(Band, x, mask),
            3..=5 => {
                let opcode = *[Ishl, Ushr, Sshr, Rotl, Rotr].choose(self.rng).unwrap();
                let amount = 8 * self.rng.random_range(0..20) + u64::from(self.rng.random_ratio(1, 20));
                self.with_constant(opcode, x, amount)
            }
            _ => {
                let y = self.random(ty, sources, depth - 1);
                let other = if self.rng.random_ratio(1, 8) { self.mask() } else { !mask };
                let (x, y) = (self.with_constant(Band, x, mask), self.with_constant(Band, y, other));
                let join = *JOINS.choose(self.rng).unwrap();
                self.binary(join, x, y)
            }
        }
    }

    /// Byte `from` of `x` moved to byte `to`, masked before or after the shift.
    fn term(&mut self, x: Value, from: u32, to: u32) -> Value {
        let opcode = if to > from { Opcode::Ishl } else { Opcode::Ushr };
        let amount = u64::from(8 * from.abs_diff(to));
        if self.rng.random() {
            let byte = self.with_constant(Opcode::Band, x, 0xff << (8 * from));
            self.with_constant(opcode, byte, amount)
        } else {
            let moved = self.with_constant(opcode, x, amount);
            self.with_constant(Opcode::Band, moved, 0xff << (8 * to))
        }
    }
}

/// What the spec of `ByteMove` says, a byte at a time.
fn carry_out(plan: Plan, source: u64, result: Type) -> u64 {
    let mut bytes = source.to_le_bytes()[..plan.window.bytes() as usize].to_vec();
    let (count, step) = (bytes.len(), plan.amount as usize / 8);
    if plan.reversed {
        bytes.reverse();
    }
    match plan.shift {
        Opcode::Ushr => bytes[..step].fill(0),
        Opcode::Ishl => bytes[count - step..].fill(0),
        opcode => assert_eq!(opcode, Opcode::Rotl),
    }
    bytes.rotate_right(if plan.shift == Opcode::Ushr { count - step } else { step });
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)) & plan.mask & ones(result.bits())
}

#[test]
fn a_plan_computes_what_its_tree_does() {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut plans, mut swaps) = (0, 0);
    for _ in 0..6000 {
        let mut func = Function::new();
        let [from, ty] = [(); 2].map(|()| *TYPES.choose(&mut rng).unwrap());
        let depth = rng.random_range(1..6);
        let mut trees = Trees { cursor: cursor(&mut func), rng: &mut rng };
        let sources = [(); 2].map(|()| trees.param(from));
        let root = trees.random(ty, sources, depth);
        let Some(plan) = plan_value(&func.dfg, &mut KnownBits::default(), Costs::X86, root) else { continue };
        plans += 1;
        swaps += u32::from(plan.reversed);
        assert!(plan.amount < plan.window.bits() && plan.mask <= ones(plan.window.bits()), "{plan:?}");
        for params in [[u64::MAX; 2], rng.random(), rng.random()] {
            let [source, expected] = [plan.source, root].map(|value| evaluate(&func.dfg, value, &params));
            assert_eq!(carry_out(plan, source, ty), expected, "{plan:?} on {params:x?} in {func}");
        }
    }
    assert!(plans > 1000 && swaps > 100, "{plans} plans, {swaps} swaps");
}

#[test]
fn a_swap_is_found_in_any_order_and_grouping() {
    let mut rng = StdRng::seed_from_u64(2);
    for ty in [I16, I32, I64].repeat(100) {
        let mut func = Function::new();
        let mut trees = Trees { cursor: cursor(&mut func), rng: &mut rng };
        let source = trees.param(ty);
        let mut terms: Vec<_> = (0..ty.bytes()).map(|byte| trees.term(source, byte, ty.bytes() - 1 - byte)).collect();
        let (mut known, mut plan) = (KnownBits::default(), None);
        while terms.len() > 1 {
            terms.shuffle(trees.rng);
            let (join, x, y) = (*JOINS.choose(trees.rng).unwrap(), terms.pop().unwrap(), terms.pop().unwrap());
            terms.push(trees.binary(join, x, y));
            // The mid-end asks at every join too, and so carries known bits up a deep tree.
            plan = plan_join(&trees.cursor.func.dfg, &mut known, Costs::X86, x, y);
        }
        let swap = Plan { source, window: ty, reversed: true, shift: Opcode::Ushr, amount: 0, mask: ones(ty.bits()) };
        assert_eq!(plan, Some(swap), "{func}");
    }
}

#[test]
fn terms_that_overlap_are_not_joined() {
    let (mut func, mut rng) = (Function::new(), StdRng::seed_from_u64(3));
    let mut trees = Trees { cursor: cursor(&mut func), rng: &mut rng };
    let source = trees.param(I32);
    let [x, y] = [(); 2].map(|()| trees.term(source, 0, 3));
    assert_eq!(plan_join(&func.dfg, &mut KnownBits::default(), Costs::X86, x, y), None);
}

#[test]
fn a_long_chain_is_traced_only_so_far() {
    let (mut func, mut rng) = (Function::new(), StdRng::seed_from_u64(4));
    let mut trees = Trees { cursor: cursor(&mut func), rng: &mut rng };
    let mut chain = alloc::vec![trees.param(I64)];
    for link in 0..20_000 {
        chain.push(trees.cursor.ins().bswap(chain[link]));
    }
    let plan = plan_value(&func.dfg, &mut KnownBits::default(), Costs::X86, chain[20_000]).unwrap();
    assert_eq!(plan.source, chain[20_000 - MAX_VALUES]);
}
