//! The functions that the fuzzer makes: a list of nodes that is easy to splice and to shrink.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Type, types};

/// The index of a node. A node's operands come before it.
pub(crate) type Id = usize;

/// What an instruction holds besides its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    None,
    Cond(IntCC),
    Lane(u8),
    Memory {
        offset: i32,
        traps: bool,
    },
    Shuffle(u128),
    /// Which result of several the node stands for.
    Result(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Param,
    /// An `iconst` or a `vconst`.
    Const(u128),
    /// `ctrl` is the controlling type, or invalid if the opcode has none.
    Inst {
        opcode: Opcode,
        ctrl: Type,
        detail: Detail,
    },
    /// A `select` spelled with `brif` and a block parameter.
    Branch,
    /// Starts a loop that runs to the function's end. It is its operand at first, then [`Program::carried`].
    Loop,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub op: Op,
    /// Invalid for a store or a trap.
    pub ty: Type,
    pub args: Vec<Id>,
}

impl Node {
    pub fn leaf(op: Op, ty: Type) -> Self {
        Node { op, ty, args: Vec::new() }
    }

    pub fn is_effect(&self) -> bool {
        self.ty == types::INVALID
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Inst { opcode, .. } => Some(opcode),
            _ => None,
        }
    }

    pub fn uses_memory(&self) -> bool {
        matches!(self.op, Op::Inst { detail: Detail::Memory { .. }, .. })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Program {
    pub nodes: Vec<Node>,
    pub results: Vec<Id>,
    /// The value that goes round the loop, if there is one.
    pub carried: Option<Id>,
}

impl Program {
    /// The same program without the nodes that no result or effect needs.
    pub fn pruned(&self) -> Program {
        let mut live = self.live_nodes(None);
        let loops = self.nodes.iter().zip(&live).any(|(node, &live)| live && node.op == Op::Loop);
        let carried = self.carried.filter(|_| loops);
        if carried.is_some() {
            live = self.live_nodes(carried);
        }

        let mut pruned = Program::default();
        let mut renamed = vec![0; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().filter(|&(id, _)| live[id]) {
            renamed[id] = pruned.nodes.len();
            pruned.nodes.push(Node { args: node.args.iter().map(|&arg| renamed[arg]).collect(), ..*node });
        }
        pruned.results = self.results.iter().map(|&id| renamed[id]).collect();
        pruned.carried = carried.map(|id| renamed[id]);
        pruned
    }

    fn live_nodes(&self, extra_root: Option<Id>) -> Vec<bool> {
        let mut live: Vec<bool> = self.nodes.iter().map(Node::is_effect).collect();
        self.results.iter().copied().chain(extra_root).for_each(|root| live[root] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if live[id] {
                node.args.iter().for_each(|&arg| live[arg] = true);
            }
        }
        live
    }
}

pub(crate) fn is_shift(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr)
}

/// A mask of the low `count` bits, for a count of 0 to 128.
pub(crate) fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}
