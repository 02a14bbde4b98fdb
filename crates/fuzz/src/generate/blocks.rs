//! Blocks, their parameters, and the places where ways through a function join.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Type};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::builder::{Builder, Scope};
use crate::program::{Block, Detail, Edge, Exit, Id, Label, Op};

/// Every back end can return this many values.
pub(super) const MAX_RESULTS: usize = 4;

/// The blocks that are to go on at one place, which is not written yet. Each has no exit so far.
#[derive(Default)]
pub(super) struct Arrivals(pub Vec<Scope>);

/// Where `continue` and `break` lead.
#[derive(Default)]
pub(super) struct OpenLoop {
    pub repeats: Arrivals,
    pub leaves: Arrivals,
}

/// How an arm of a branch ends.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Joins,
    Returns,
    Traps,
    LoopsForEver,
    Repeats,
    Leaves,
}

impl Builder {
    pub fn new_block(&mut self) -> Label {
        let cold = self.chance(self.habits.cold);
        self.program.blocks.push(Block { exit: Exit::Trap, cold });
        self.program.blocks.len() - 1
    }

    pub fn end_block(&mut self, exit: Exit) {
        self.program.blocks[self.scope.block].exit = exit;
    }

    /// Goes on in `block`, where all of `outer` is in scope.
    pub fn enter(&mut self, block: Label, outer: &Scope) {
        self.scope = Scope { block, ..outer.clone() };
    }

    pub fn block_params(&mut self, types: &[Type]) -> Vec<Id> {
        let params: Vec<Id> = types.iter().map(|&ty| self.push(Op::BlockParam, ty, vec![])).collect();
        // They are what the block is about, so they are drawn more often.
        self.scope.pool.extend(params.repeat(3));
        params
    }

    /// Values of the given types, to which all of `values` contribute.
    pub fn gather(&mut self, values: &[Id], types: &[Type]) -> Vec<Id> {
        let mut gathered: Vec<Id> = Vec::new();
        for (index, &ty) in types.iter().enumerate() {
            let value = values.get(index).copied().unwrap_or_else(|| self.leaf(ty));
            gathered.push(self.convert(value, ty));
        }
        for (&value, index) in values.iter().skip(types.len()).zip((0..types.len()).cycle()) {
            let merged = self.simple(Opcode::Bxor, &[gathered[index], value]);
            gathered[index] = self.convert(merged, types[index]);
        }
        gathered
    }

    /// The types of the most values that any arrival has kept, after the first `skipped`.
    pub fn kept_types(&self, arrivals: &Arrivals, skipped: usize, most: usize) -> Vec<Type> {
        let longest = arrivals.0.iter().map(|scope| &scope.kept[skipped..]).max_by_key(|kept| kept.len());
        longest.unwrap_or_default().iter().take(most).map(|&id| self.ty(id)).collect()
    }

    /// Goes on in a block that `arrivals` jump to, with what they have kept since `outer`.
    pub fn join(&mut self, arrivals: Arrivals, outer: &Scope) {
        let types = self.kept_types(&arrivals, outer.kept.len(), MAX_RESULTS);
        let block = self.new_block();
        self.enter(block, outer);
        let params = self.block_params(&types);
        self.scope.kept.extend(&params);
        let joined = self.scope.clone();
        for scope in arrivals.0 {
            let values = scope.kept[outer.kept.len()..].to_vec();
            self.scope = scope;
            let args = self.gather(&values, &types);
            self.end_block(Exit::Jump(edge(block, &params, args)));
        }
        self.scope = joined;
    }

    /// A value that is zero on a fair share of inputs.
    pub fn condition(&mut self) -> Id {
        let earlier = self.scope.conditions.choose(&mut self.rng).copied();
        let condition = match (earlier, self.rng.random_range(0..10)) {
            (Some(earlier), 0) => earlier,
            (Some(earlier), 1..3) => self.related_condition(earlier),
            (_, 3) => {
                let [x, y] = [(); 2].map(|()| self.new_condition());
                let join = if self.chance(50) { Opcode::Band } else { Opcode::Bor };
                self.scope.conditions.push(x);
                self.simple(join, &[x, y])
            }
            _ => self.new_condition(),
        };
        self.scope.conditions.push(condition);
        condition
    }

    /// Another test of the value that `condition` compares, against the same operand or one close to it.
    pub fn related_condition(&mut self, condition: Id) -> Id {
        let node = &self.program.nodes[condition];
        let (Some(Opcode::Icmp), &[x, y]) = (node.opcode(), &node.args[..]) else { return condition };
        let y = match self.program.nodes[y].op {
            Op::Const(bits) => {
                let near = bits.wrapping_add_signed(self.rng.random_range(-2..=2) << (self.rng.random_range(0..2) * 4));
                self.constant(self.ty(x), near)
            }
            _ => y,
        };
        let cond = *IntCC::all().choose(&mut self.rng).expect("not empty");
        self.inst(Opcode::Icmp, self.ty(x), Detail::Cond(cond), vec![x, y])
    }

    fn new_condition(&mut self) -> Id {
        let ty = self.any_scalar();
        let value = self.leaf(ty);
        match self.rng.random_range(0..10) {
            0..2 => value,
            2..5 => {
                let bit = 1 << self.rng.random_range(0..4);
                let bit = self.constant(ty, bit);
                self.simple(Opcode::Band, &[value, bit])
            }
            _ => {
                let bits = self.any_value(ty);
                let other = if self.chance(40) { self.constant(ty, bits) } else { self.leaf(ty) };
                let cond = *IntCC::all()[2..].choose(&mut self.rng).expect("not empty");
                self.inst(Opcode::Icmp, ty, Detail::Cond(cond), vec![value, other])
            }
        }
    }

    /// A number below 4.
    pub fn small_number(&mut self, ty: Type) -> Id {
        let (value, mask) = (self.leaf(ty), self.constant(ty, 3));
        self.simple(Opcode::Band, &[value, mask])
    }
}

pub(super) fn edge(to: Label, params: &[Id], args: Vec<Id>) -> Edge {
    Edge { to, args: params.iter().copied().zip(args).collect() }
}
