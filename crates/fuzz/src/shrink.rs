//! Makes a failing function smaller while it still fails.

use std::collections::HashSet;

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::types::{I128, INVALID};

use crate::program::{Detail, Edge, Exit, Id, Label, Node, Op, Program, Slot};

/// The most candidates to try, since each is compiled and run.
const MAX_TRIES: usize = 2000;

/// A change to one function.
#[derive(Clone)]
enum Edit {
    Exit(Label, Exit),
    /// Appends a block to the only one that jumps to it.
    Merge(Label),
    Bypass(Label),
    Warm(Label),
    DropResult(usize),
    /// Ends the node's block there by returning it, and traps in place of any other return.
    Return(Id),
    Node(Id, Node),
    /// Uses the second in place of the first.
    Replace(Id, Id),
    Slot(usize, Slot),
    PlainCallee(usize),
    VoidCallee(usize),
    FixedVectors,
}

pub(crate) fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    let mut tried = HashSet::new();
    let mut edits = all_edits(&program);
    // A success does not start the round again: the edits before it have just failed, and most would again.
    let (mut next, mut failures) = (0, 0);
    while failures < edits.len() && tried.len() < MAX_TRIES {
        next %= edits.len();
        let (callee, edit) = edits[next].clone();
        let mut candidate = program.clone();
        edit.apply(if let Some(index) = callee { &mut candidate.callees[index].program } else { &mut candidate });
        let candidate = candidate.pruned();
        if size(&candidate) < size(&program) && tried.insert(candidate.to_clif()) && fails(&candidate) {
            (edits, failures) = (all_edits(&candidate), 0);
            program = candidate;
        } else {
            (next, failures) = (next + 1, failures + 1);
        }
    }
    program
}

/// Orders programs: by operations first, then by results, parameters and small details.
fn size(program: &Program) -> [usize; 4] {
    let sizes = program.functions().map(|function| {
        let total = |weigh: fn(&Node) -> usize| function.nodes.iter().map(weigh).sum::<usize>();
        let operations = total(|node| match node.op {
            Op::Param => 0,
            Op::Const(_) => 1,
            Op::Inst { .. } | Op::BlockParam | Op::Slot { .. } => 2,
            Op::Branch | Op::Call(_) => 4,
        });
        let digits = total(|node| match node.op {
            Op::Const(bits) => 128 - bits.leading_zeros() as usize,
            Op::Inst { detail: Detail::Memory { offset, traps }, .. } => usize::from(offset != 0) + usize::from(traps),
            _ => 0,
        });
        let slots = function.slots.iter().map(|slot| (slot.size + slot.align) as usize);
        let blocks =
            function.blocks.iter().map(|block| usize::from(block.cold) + usize::from(block.exit == Exit::Trap));
        let callees = function.callees.iter().map(|callee| usize::from(callee.convention.is_some()));
        let details = digits + slots.chain(blocks).chain(callees).sum::<usize>() + usize::from(function.dynamic);
        [operations + 2 * function.edges().count(), function.returns.len(), function.nodes.len(), details]
    });
    sizes.fold([0; 4], |sum, size| std::array::from_fn(|index| sum[index] + size[index]))
}

/// Each edit, with the callee that it is for. Those that remove the most come first.
fn all_edits(program: &Program) -> Vec<(Option<usize>, Edit)> {
    let mut edits = Vec::new();
    for stage in [control_edits, removals, node_edits, detail_edits] {
        for (index, function) in program.functions().enumerate() {
            let callee = index.checked_sub(1);
            let allowed =
                stage(function).into_iter().filter(|edit| callee.is_none() || !edit.changes_signature(function));
            edits.extend(allowed.map(|edit| (callee, edit)));
        }
    }
    edits
}

fn control_edits(program: &Program) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (label, block) in program.blocks.iter().enumerate() {
        edits.extend(program.returns.is_empty().then(|| Edit::Exit(label, Exit::Return(Vec::new()))));
        edits.push(Edit::Exit(label, Exit::Trap));
        edits.extend(block.exit.edges().iter().map(|edge| Edit::Exit(label, Exit::Jump(edge.clone()))));
        if let Exit::Table(index, edges) = &block.exit {
            let branch = |other: &Edge| Exit::Branch(*index, [other.clone(), edges[1].clone()]);
            edits.extend(edges.iter().map(|other| Edit::Exit(label, branch(other))));
        }
        edits.extend([Edit::Merge(label), Edit::Bypass(label)]);
    }
    edits
}

fn removals(program: &Program) -> Vec<Edit> {
    let mut edits: Vec<Edit> = (0..program.returns.len()).map(Edit::DropResult).collect();
    for (id, node) in program.nodes.iter().enumerate().rev().filter(|(_, node)| node.ty == INVALID) {
        edits.push(Edit::Node(id, nothing(node.block)));
    }
    edits
}

/// Stands for an effect that goes: a constant that nothing uses is pruned.
fn nothing(block: Label) -> Node {
    Node { op: Op::Const(0), ty: I128, args: Vec::new(), block }
}

fn node_edits(program: &Program) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, node) in program.nodes.iter().enumerate().rev().filter(|(_, node)| node.ty != INVALID) {
        edits.extend([Edit::Node(id, Node::param(node.ty)), Edit::Return(id)]);
        if node.ty != I128 {
            edits.push(Edit::Node(id, Node { op: Op::Const(1), args: Vec::new(), ..*node }));
        }
        let grandchildren = node.args.iter().flat_map(|&arg| &program.nodes[arg].args).copied();
        let twins = (0..id).filter(|&earlier| program.nodes[earlier] == *node);
        // What is passed to a block parameter is in scope there only if nothing else is passed.
        let passed = program.edges().flat_map(|edge| &edge.args).filter(|&&(param, arg)| param == id && arg != id);
        let sole = passed.map(|&(_, arg)| Some(arg)).reduce(|a, b| a.filter(|_| a == b)).flatten();
        let stand_ins = node.args.iter().copied().chain(grandchildren).chain(twins).chain(sole);
        edits.extend(stand_ins.filter(|&it| program.nodes[it].ty == node.ty).map(|it| Edit::Replace(id, it)));
    }
    edits
}

fn detail_edits(program: &Program) -> Vec<Edit> {
    let mut edits = vec![Edit::FixedVectors];
    for (id, node) in program.nodes.iter().enumerate() {
        edits.extend(simpler_ops(node).into_iter().map(|op| Edit::Node(id, Node { op, ..node.clone() })));
    }
    for (index, &Slot { size, align }) in program.slots.iter().enumerate() {
        edits.extend([Slot { size: size.min(64), align }, Slot { size, align: 1 }].map(|it| Edit::Slot(index, it)));
    }
    edits.extend((0..program.blocks.len()).map(Edit::Warm));
    edits.extend((0..program.callees.len()).flat_map(|index| [Edit::PlainCallee(index), Edit::VoidCallee(index)]));
    edits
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

impl Edit {
    /// Pruning tells a caller of the parameters that are gone, and of no other change.
    fn changes_signature(&self, function: &Program) -> bool {
        match self {
            Edit::Node(id, node) => node.op == Op::Param || function.nodes[*id].op == Op::Param,
            edit => matches!(edit, Edit::DropResult(_) | Edit::Return(_)),
        }
    }

    fn apply(self, program: &mut Program) {
        match self {
            Edit::Exit(label, exit) => program.blocks[label].exit = exit,
            Edit::Merge(label) => merge(program, label),
            Edit::Bypass(label) => program.bypass(label),
            Edit::Warm(label) => program.blocks[label].cold = false,
            Edit::DropResult(index) => drop_result(program, index),
            Edit::Return(id) => {
                let returns = program.blocks.iter_mut().filter(|block| matches!(block.exit, Exit::Return(_)));
                returns.for_each(|block| block.exit = Exit::Trap);
                let block = program.nodes[id].block;
                let later = program.nodes[id..].iter_mut().filter(|node| node.block == block && node.ty == INVALID);
                later.for_each(|effect| *effect = nothing(block));
                program.blocks[block].exit = Exit::Return(vec![id]);
                program.returns = vec![program.nodes[id].ty];
            }
            Edit::Node(id, node) => program.nodes[id] = node,
            Edit::Replace(old, new) => program.replace_uses(old, new),
            Edit::Slot(index, slot) => program.slots[index] = slot,
            Edit::PlainCallee(index) => program.callees[index].convention = None,
            Edit::VoidCallee(index) => void_callee(program, index),
            Edit::FixedVectors => program.dynamic = false,
        }
    }
}

fn merge(program: &mut Program, label: Label) {
    let Exit::Jump(edge) = program.blocks[label].exit.clone() else { return };
    if program.edges().filter(|other| other.to == edge.to).count() == 1 {
        program.blocks[label].exit = std::mem::take(&mut program.blocks[edge.to].exit);
        program.nodes.iter_mut().filter(|node| node.block == edge.to).for_each(|node| node.block = label);
        edge.args.iter().for_each(|&(param, arg)| program.replace_uses(param, arg));
    }
}

fn drop_result(program: &mut Program, index: usize) {
    program.returns.remove(index);
    for block in &mut program.blocks {
        if let Exit::Return(results) = &mut block.exit {
            results.remove(index);
        }
    }
}

/// Drops a callee's result. What used it gets a parameter.
fn void_callee(program: &mut Program, index: usize) {
    let Some(&ty) = program.callees[index].program.returns.first() else { return };
    drop_result(&mut program.callees[index].program, 0);
    let param = program.nodes.len();
    program.nodes.push(Node::param(ty));
    for id in 0..param {
        if program.nodes[id].op == Op::Call(index) {
            program.nodes[id].ty = INVALID;
            program.replace_uses(id, param);
        }
    }
}
