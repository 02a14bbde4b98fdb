//! The functions that the fuzzer makes: nodes and blocks that are easy to splice and to shrink.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{AtomicRmwOp, Opcode, Type, types};
use cranelift_codegen::isa::CallConv;

/// The index of a node. Within a block, nodes run in this order.
pub(crate) type Id = usize;
/// The index of a block. The entry is 0.
pub(crate) type Label = usize;

/// What an instruction holds besides its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    None,
    Cond(IntCC),
    FloatCond(FloatCC),
    Lane(u8),
    Memory {
        offset: i32,
        traps: bool,
    },
    Atomic(Option<AtomicRmwOp>),
    Shuffle(u128),
    /// The user's code of a trap.
    Code(u8),
    /// Which result of several the node stands for.
    Result(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    /// A parameter of the function. It belongs to the entry block.
    Param,
    BlockParam,
    /// A constant of any type but `i128`.
    Const(u128),
    /// `ctrl` is the controlling type, or invalid if the opcode has none.
    Inst {
        opcode: Opcode,
        ctrl: Type,
        detail: Detail,
    },
    /// A `select` spelled with `brif` and a block parameter.
    Branch,
    /// The address of this offset into a stack slot.
    Slot {
        slot: usize,
        offset: u32,
    },
    /// A call of one of [`Program::callees`], with an operand for each of its parameters.
    Call(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub op: Op,
    /// Invalid if there is no result.
    pub ty: Type,
    pub args: Vec<Id>,
    pub block: Label,
}

impl Node {
    pub fn param(ty: Type) -> Self {
        Node { op: Op::Param, ty, args: Vec::new(), block: 0 }
    }

    /// Whether the node matters even if nothing uses it.
    pub fn is_effect(&self) -> bool {
        self.ty == types::INVALID || matches!(self.op, Op::Call(_)) || self.opcode().is_some_and(Opcode::can_store)
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Inst { opcode, .. } => Some(opcode),
            _ => None,
        }
    }

    /// The operand that is an address, if the node is a plain load or store.
    pub fn address(&self) -> Option<Id> {
        matches!(self.op, Op::Inst { detail: Detail::Memory { .. }, .. }).then(|| self.args[self.args.len() - 1])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Block {
    pub exit: Exit,
    pub cold: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Exit {
    #[default]
    Trap,
    Return(Vec<Id>),
    Jump(Edge),
    Branch(Id, [Edge; 2]),
    /// The first edge is the default.
    Table(Id, Vec<Edge>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub to: Label,
    /// Each parameter of that block, in order, with the value that it gets.
    pub args: Vec<(Id, Id)>,
}

impl Edge {
    pub fn to(to: Label) -> Self {
        Edge { to, args: Vec::new() }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Trap | Exit::Return(_) => &[],
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Table(_, edges) => edges,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Trap | Exit::Return(_) => &mut [],
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Table(_, edges) => edges,
        }
    }

    /// The values that it uses, other than those on its edges.
    pub fn operands(&self) -> &[Id] {
        match self {
            Exit::Trap | Exit::Jump(_) => &[],
            Exit::Return(results) => results,
            Exit::Branch(operand, _) | Exit::Table(operand, _) => std::slice::from_ref(operand),
        }
    }

    /// Replaces every value that it uses.
    pub fn rename(&mut self, new: impl Fn(Id) -> Id) {
        match self {
            Exit::Trap | Exit::Jump(_) => {}
            Exit::Return(results) => results.iter_mut().for_each(|result| *result = new(*result)),
            Exit::Branch(operand, _) | Exit::Table(operand, _) => *operand = new(*operand),
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|(_, arg)| *arg = new(*arg));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    pub size: u32,
    pub align: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Callee {
    /// It calls nothing.
    pub program: Program,
    /// `None` for the default.
    pub convention: Option<CallConv>,
    pub colocated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Program {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub returns: Vec<Type>,
    pub slots: Vec<Slot>,
    pub callees: Vec<Callee>,
    /// Vectors that grow from splats are written as dynamic ones.
    pub dynamic: bool,
}

impl Default for Program {
    fn default() -> Self {
        let blocks = vec![Block::default()];
        Program { nodes: vec![], blocks, returns: vec![], slots: vec![], callees: vec![], dynamic: false }
    }
}

impl Program {
    pub fn params(&self) -> impl Iterator<Item = Id> {
        (0..self.nodes.len()).filter(|&id| self.nodes[id].op == Op::Param)
    }

    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.blocks.iter().flat_map(|block| block.exit.edges())
    }

    /// This function, then its callees.
    pub fn functions(&self) -> impl Iterator<Item = &Program> {
        [self].into_iter().chain(self.callees.iter().map(|callee| &callee.program))
    }

    pub fn replace_uses(&mut self, old: Id, new: Id) {
        let renamed = |id| if id == old { new } else { id };
        self.nodes.iter_mut().flat_map(|node| &mut node.args).for_each(|arg| *arg = renamed(*arg));
        self.blocks.iter_mut().for_each(|block| block.exit.rename(renamed));
    }

    /// Sends the edges into `label` on to its successor, if the block is nothing but a jump.
    pub fn bypass(&mut self, label: Label) {
        let Exit::Jump(onward) = self.blocks[label].exit.clone() else { return };
        if self.nodes.iter().all(|node| node.block != label) {
            let edges = self.blocks.iter_mut().flat_map(|block| block.exit.edges_mut());
            edges.filter(|edge| edge.to == label).for_each(|edge| *edge = onward.clone());
        }
    }
}

pub(crate) fn is_shift(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr)
}

/// A mask of the low `count` bits, for a count of 0 to 128.
pub(crate) fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}
