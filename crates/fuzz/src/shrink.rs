//! Makes a failing function smaller while it still fails.

use cranelift_codegen::ir::Opcode;

use crate::program::{Detail, Id, Node, Op, Program};

/// The most candidates to try, since each is compiled and run.
const MAX_TRIES: usize = 2000;

pub(crate) fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    let mut tries = 0;
    loop {
        let mut candidates: Vec<Program> = candidates(&program).iter().map(Program::pruned).collect();
        candidates.retain(|candidate| size(candidate) < size(&program));
        candidates.sort_by_cached_key(size);
        candidates.dedup();
        let smaller = candidates.into_iter().take(MAX_TRIES - tries).find(|candidate| {
            tries += 1;
            fails(candidate)
        });
        match smaller {
            Some(smaller) => program = smaller,
            None => return program,
        }
    }
}

/// Orders programs: by operations first, then by results, parameters and the digits in constants.
fn size(program: &Program) -> [usize; 4] {
    let total = |weigh: fn(&Node) -> usize| program.nodes.iter().map(weigh).sum();
    let operations = total(|node| match node.op {
        Op::Param => 0,
        Op::Const(_) => 1,
        Op::Inst { .. } => 2,
        Op::Branch | Op::Loop => 4,
    });
    let digits = total(|node| match node.op {
        Op::Const(bits) => 128 - bits.leading_zeros() as usize,
        Op::Inst { detail: Detail::Memory { offset, traps }, .. } => usize::from(offset != 0) + usize::from(traps),
        _ => 0,
    });
    [operations, program.results.len(), program.nodes.len(), digits]
}

fn candidates(program: &Program) -> Vec<Program> {
    let mut candidates = Vec::new();
    let mut add = |change: &dyn Fn(&mut Program)| {
        let mut candidate = program.clone();
        change(&mut candidate);
        candidates.push(candidate);
    };
    for index in 0..program.results.len() {
        add(&|program| _ = program.results.remove(index));
    }
    for (id, node) in program.nodes.iter().enumerate() {
        for op in simpler_ops(node) {
            add(&|program| program.nodes[id].op = op);
        }
        if node.is_effect() {
            // An unused parameter is pruned.
            add(&|program| program.nodes[id] = Node::leaf(Op::Param, program.nodes[node.args[0]].ty));
            continue;
        }
        add(&|program| program.results = vec![id]);
        add(&|program| program.nodes[id] = Node::leaf(Op::Param, node.ty));
        if node.ty.bits() <= 64 {
            add(&|program| program.nodes[id] = Node::leaf(Op::Const(1), node.ty));
        }
        let grandchildren = node.args.iter().flat_map(|&arg| &program.nodes[arg].args).copied();
        let twins = (0..id).filter(|&earlier| program.nodes[earlier] == *node);
        for stand_in in node.args.iter().copied().chain(grandchildren).chain(twins) {
            if program.nodes[stand_in].ty == node.ty {
                add(&|program| replace(program, id, stand_in));
            }
        }
    }
    candidates
}

fn simpler_ops(node: &Node) -> Vec<Op> {
    match node.op {
        Op::Const(bits) => {
            [0, 1, bits & 7, bits & 0x3f, bits & 0xff, bits & 0xffff_ffff, bits >> 1].map(Op::Const).to_vec()
        }
        Op::Branch => vec![Op::Inst { opcode: Opcode::Select, ctrl: node.ty, detail: Detail::None }],
        Op::Inst { opcode, ctrl, detail: Detail::Memory { offset, traps } } => [(0, traps), (offset, false)]
            .map(|(offset, traps)| Op::Inst { opcode, ctrl, detail: Detail::Memory { offset, traps } })
            .to_vec(),
        _ => Vec::new(),
    }
}

fn replace(program: &mut Program, old: Id, new: Id) {
    let operands = program.nodes.iter_mut().flat_map(|node| &mut node.args);
    for id in operands.chain(&mut program.results).chain(&mut program.carried).filter(|id| **id == old) {
        *id = new;
    }
}
