//! Control flow: branches, tables, loops, calls and returns.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I8, I32, I64, INVALID};
use cranelift_codegen::ir::{Opcode, Type};
use cranelift_codegen::isa::CallConv;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::blocks::{Arrivals, Ending, MAX_RESULTS, OpenLoop, edge};
use super::body::Body;
use super::builder::{Builder, Scope};
use super::weighted;
use crate::program::{Callee, Detail, Edge, Exit, Id, Label, Op, Program};

const MAX_CALLEES: usize = 2;

impl Body<'_> {
    /// Ends the function: each way out returns what it has kept.
    pub fn finish(mut self, most_results: usize) -> Builder {
        let builder = &mut self.builder;
        self.returns.0.push(builder.scope.clone());
        let types = builder.kept_types(&self.returns, 0, most_results.min(MAX_RESULTS));
        for scope in self.returns.0 {
            let values = scope.kept.clone();
            builder.scope = scope;
            let results = builder.gather(&values, &types);
            builder.end_block(Exit::Return(results));
        }
        builder.program.returns = types;
        if builder.chance(60) {
            (0..builder.program.blocks.len()).for_each(|label| builder.program.bypass(label));
        }
        self.builder
    }

    /// A `brif` with two arms, or a `br_table` with more.
    pub fn fork(&mut self, arms: usize) {
        let condition = (arms == 2).then(|| self.builder.condition());
        self.fork_on(condition, arms);
    }

    /// A branch on `&&` or `||`, whose outcome is a block parameter.
    pub fn short_circuit(&mut self) {
        let builder = &mut self.builder;
        let (first, is_and) = (builder.condition(), builder.chance(50));
        let (early, outer) = (builder.constant(I8, (!is_and).into()), builder.scope.clone());
        let [rest, joined] = [(); 2].map(|()| builder.new_block());
        builder.enter(joined, &outer);
        let outcome = builder.push(Op::BlockParam, I8, vec![]);
        let (on, out) = (Edge::to(rest), edge(joined, &[outcome], vec![early]));
        builder.program.blocks[outer.block].exit = Exit::Branch(first, if is_and { [on, out] } else { [out, on] });

        builder.enter(rest, &outer);
        let second = if builder.chance(60) { builder.related_condition(first) } else { builder.condition() };
        let second = builder.convert(second, I8);
        builder.end_block(Exit::Jump(edge(joined, &[outcome], vec![second])));
        builder.enter(joined, &outer);
        self.fork_on(Some(outcome), 2);
    }

    fn fork_on(&mut self, condition: Option<Id>, arms: usize) {
        let builder = &mut self.builder;
        let blocks: Vec<Label> = (0..arms).map(|_| builder.new_block()).collect();
        let exit = match (condition, &blocks[..]) {
            (Some(condition), &[taken, not_taken]) => Exit::Branch(condition, [Edge::to(taken), Edge::to(not_taken)]),
            _ => {
                let index = if builder.chance(75) { builder.small_number(I32) } else { builder.leaf(I32) };
                let repeated = blocks.choose(&mut builder.rng).filter(|_| builder.rng.random());
                Exit::Table(index, blocks.iter().chain(repeated).map(|&block| Edge::to(block)).collect())
            }
        };
        builder.end_block(exit);

        let (outer, mut arrivals) = (builder.scope.clone(), Arrivals::default());
        let joining = builder.rng.random_range(0..arms);
        for (index, block) in blocks.into_iter().enumerate() {
            self.builder.enter(block, &outer);
            self.nested(0);
            let scope = self.builder.scope.clone();
            match (weighted(&mut self.builder.rng, &self.mix.endings), self.loops.last_mut()) {
                _ if index == joining => arrivals.0.push(scope),
                (Ending::Returns, _) => self.returns.0.push(scope),
                (Ending::Traps, _) => {}
                (Ending::LoopsForEver, _) => self.cycle(false),
                (Ending::Repeats, Some(open)) => open.repeats.0.push(scope),
                (Ending::Leaves, Some(open)) => open.leaves.0.push(scope),
                _ => arrivals.0.push(scope),
            }
        }
        self.builder.join(arrivals, &outer);
    }

    /// A loop of one stage, or of two that can each be entered first. Only if it is `counted` does it have an exit of
    /// its own.
    pub fn cycle(&mut self, counted: bool) {
        let builder = &mut self.builder;
        let carried = weighted(&mut builder.rng, &[(0, if counted { 6 } else { 60 }), (1, 12), (2, 5), (12, 1)]);
        let counter_ty = *[I8, I32, I32, I64].choose(&mut builder.rng).expect("not empty");
        let types: Vec<Type> = [counter_ty].into_iter().chain((0..carried).map(|_| builder.any_type())).collect();
        let trips = match builder.rng.random_range(0..6) {
            0 => builder.small_number(counter_ty),
            trips => builder.constant(counter_ty, trips.min(4) - 1),
        };
        let counts_up = builder.chance(50);
        let start = if counts_up { builder.constant(counter_ty, 0) } else { trips };
        let first = builder.gather(&[start], &types);
        let second_entry = builder.chance(12).then(|| builder.condition());

        let outer = builder.scope.clone();
        let stage = |_| {
            let block = builder.new_block();
            builder.enter(block, &outer);
            let counter = builder.push(Op::BlockParam, counter_ty, vec![]);
            let params: Vec<Id> = [counter].into_iter().chain(builder.block_params(&types[1..])).collect();
            builder.scope.pool.extend(counted.then_some(counter));
            (builder.scope.clone(), params)
        };
        let stages: Vec<(Scope, Vec<Id>)> = (0..1 + usize::from(second_entry.is_some())).map(stage).collect();
        let to_stage = |index: usize, args| {
            let (scope, params) = &stages[index % stages.len()];
            edge(scope.block, params, args)
        };
        builder.program.blocks[outer.block].exit = match second_entry {
            Some(condition) => Exit::Branch(condition, [to_stage(0, first.clone()), to_stage(1, first)]),
            None => Exit::Jump(to_stage(0, first)),
        };

        let (first_node, mut leaves) = (builder.program.nodes.len(), Arrivals::default());
        for (index, (header, params)) in stages.iter().enumerate() {
            self.builder.scope = header.clone();
            leaves = self.loop_body(usize::from(counted), leaves);

            let builder = &mut self.builder;
            let step = builder.constant(counter_ty, 1);
            let counter = builder.simple(if counts_up { Opcode::Iadd } else { Opcode::Isub }, &[params[0], step]);
            let goes_on = match counts_up {
                true => builder.inst(
                    Opcode::Icmp,
                    counter_ty,
                    Detail::Cond(IntCC::UnsignedLessThan),
                    vec![params[0], trips],
                ),
                false => params[0],
            };
            let kept = builder.scope.kept.split_off(outer.kept.len());
            let next = builder.gather(&kept, &types[1..]);
            builder.scope.kept.extend(if next.is_empty() { &kept } else { &next });
            let again = to_stage(index + 1, [counter].into_iter().chain(next).collect());
            if counted {
                let block = builder.new_block();
                builder.end_block(Exit::Branch(goes_on, [again, Edge::to(block)]));
                leaves.0.push(Scope { block, ..builder.scope.clone() });
            } else {
                // The interpreter knows an endless loop by its coming back to a state. One that may not, traps.
                if carried > 0 || feeds_on_memory(&builder.program, first_node) {
                    builder.simple(Opcode::Trapz, &[goes_on]);
                }
                builder.end_block(Exit::Jump(again));
            }
        }
        if counted {
            self.builder.join(leaves, &outer);
        } else {
            self.returns.0.append(&mut leaves.0);
        }
    }

    /// A counted loop that is tested at the top.
    pub fn while_loop(&mut self) {
        let builder = &mut self.builder;
        let counter_ty = *[I8, I32, I64].choose(&mut builder.rng).expect("not empty");
        let types = [counter_ty, builder.any_type()];
        let trips = match builder.rng.random_range(0..8) {
            0..4 => builder.small_number(counter_ty),
            trips => builder.constant(counter_ty, trips - 4),
        };
        let start = builder.constant(counter_ty, 0);
        let first = builder.gather(&[start], &types);

        let outer = builder.scope.clone();
        let [header, body, exit] = [(); 3].map(|()| builder.new_block());
        builder.enter(header, &outer);
        let counter = builder.push(Op::BlockParam, counter_ty, vec![]);
        let params = [counter, builder.block_params(&types[1..])[0]];
        builder.program.blocks[outer.block].exit = Exit::Jump(edge(header, &params, first));
        if builder.chance(50) {
            builder.scope.pool.push(counter);
        }
        if builder.chance(20) {
            builder.update_state();
        }
        let cond = *[IntCC::UnsignedLessThan, IntCC::SignedLessThan, IntCC::NotEqual]
            .choose(&mut builder.rng)
            .expect("not empty");
        let stays = builder.chance(70);
        let cond = Detail::Cond(if stays { cond } else { cond.complement() });
        let test = builder.exact(Opcode::Icmp, counter_ty, cond, vec![counter, trips]);
        builder.scope.conditions.push(test);
        builder.end_block(Exit::Branch(test, if stays { [body, exit] } else { [exit, body] }.map(Edge::to)));

        let tested = builder.scope.clone();
        let mut leaves = Arrivals(vec![Scope { block: exit, ..tested.clone() }]);
        leaves.0[0].kept.push(params[1]);
        builder.enter(body, &tested);
        let leaves = self.loop_body(1, leaves);
        let builder = &mut self.builder;
        let step = builder.constant(counter_ty, 1);
        let counter = builder.simple(Opcode::Iadd, &[counter, step]);
        let kept = builder.scope.kept.split_off(outer.kept.len());
        let mut next = builder.gather(&kept, &types[1..])[0];
        if types[1] == I64 && builder.chance(50) {
            next = builder.hash_step(next);
        }
        builder.end_block(Exit::Jump(edge(header, &params, vec![counter, next])));
        builder.join(leaves, &outer);
    }

    /// Writes at least `least` statements, and returns `leaves` with the ways out of them.
    fn loop_body(&mut self, least: usize, leaves: Arrivals) -> Arrivals {
        let header = self.builder.scope.clone();
        self.loops.push(OpenLoop { repeats: Arrivals::default(), leaves });
        self.nested(least);
        let OpenLoop { mut repeats, leaves } = self.loops.pop().expect("it was pushed");
        if !repeats.0.is_empty() {
            repeats.0.push(self.builder.scope.clone());
            self.builder.join(repeats, &header);
        }
        leaves
    }

    pub fn call(&mut self) {
        let known = self.builder.program.callees.len();
        let index = self.builder.rng.random_range(0..=known.min(MAX_CALLEES - 1));
        if index == known {
            self.add_callee();
        }
        let builder = &mut self.builder;
        let callee = &builder.program.callees[index].program;
        let result = callee.returns.first().copied().unwrap_or(INVALID);
        let params: Vec<(Id, Type)> = callee.params().map(|id| (id, callee.nodes[id].ty)).collect();
        let argument = |(id, ty)| match self.callee_pointers[index].contains(&id) {
            true => builder.pointer(),
            false => builder.leaf(ty),
        };
        let args = params.into_iter().map(argument).collect();
        let call = builder.push(Op::Call(index), result, args);
        builder.scope.pool.extend((result != INVALID).then_some(call));
        builder.keep(call);
    }

    fn add_callee(&mut self) {
        use CallConv::{PreserveAll, SystemV, Tail};
        let rng = &mut self.builder.rng;
        let convention = weighted(rng, &[(None, 14), (Some(SystemV), 1), (Some(Tail), 2), (Some(PreserveAll), 3)]);
        let (colocated, results) = (rng.random_ratio(3, 4), usize::from(convention != Some(PreserveAll)));
        let callee = self.callee_body().finish(results);
        self.callee_pointers.push(callee.pointer_params);
        self.builder.program.callees.push(Callee { program: callee.program, convention, colocated });
    }
}

impl Builder {
    /// Its 64-bit constant is kept in a register, or leaves the loop with its user.
    fn hash_step(&mut self, state: Id) -> Id {
        let (input, bits) = (self.leaf(I64), self.rng.random());
        let key = self.constant(I64, bits);
        let opcode = *[Opcode::Bxor, Opcode::Imul, Opcode::Umulhi].choose(&mut self.rng).expect("not empty");
        let keyed = self.simple(opcode, &[input, key]);
        self.simple(Opcode::Imul, &[state, keyed])
    }
}

/// Whether the nodes from `first` on, with their callees, both read and write memory.
fn feeds_on_memory(program: &Program, first: Id) -> bool {
    let nodes = program.nodes[first..].iter().flat_map(|node| match node.op {
        Op::Call(callee) => &program.callees[callee].program.nodes[..],
        _ => std::slice::from_ref(node),
    });
    let opcodes: Vec<Opcode> = nodes.filter_map(|node| node.opcode()).collect();
    opcodes.iter().any(|opcode| opcode.can_load()) && opcodes.iter().any(|opcode| opcode.can_store())
}
