//! The integer data flow of one optimized function.

use cranelift_codegen::Context;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Function, InstructionData, Opcode, Value};

use crate::expr::Op;
use crate::expr::eval::{BINARY, UNARY, ones};
use crate::expr::vectors::Fact;

/// A loop is taken to run this many times, up to so many loops deep.
const TURNS: u64 = 8;
const MAX_DEPTH: usize = 4;

pub(crate) struct Graph {
    /// Operands come before their users.
    pub nodes: Vec<Node>,
}

pub(crate) struct Node {
    pub value: Value,
    pub bits: u32,
    pub source: Source,
    pub fact: Fact,
    pub uses: usize,
    /// How often it may run, for one call.
    pub weight: u64,
}

pub(crate) enum Source {
    Opaque,
    Number(u64),
    Apply(Op, Vec<usize>),
}

impl Node {
    pub fn operands(&self) -> &[usize] {
        if let Source::Apply(_, operands) = &self.source { operands } else { &[] }
    }

    pub fn is_operation(&self) -> bool {
        !self.operands().is_empty()
    }
}

impl Graph {
    pub fn of(function: &Function) -> Self {
        let known = shiftfold_core::known_bits(function);
        let mut context = Context::for_function(function.clone());
        context.flowgraph();
        context.compute_loop_analysis();
        let (dfg, layout) = (&function.dfg, &function.layout);
        let (mut nodes, mut places) = (Vec::<Node>::new(), SecondaryMap::<Value, Option<usize>>::new());
        for &block in context.domtree.cfg_postorder().iter().rev() {
            let depth = if layout.is_cold(block) { 0 } else { context.loop_analysis.loop_level(block).level() };
            let results = layout.block_insts(block).flat_map(|inst| dfg.inst_results(inst));
            for &value in dfg.block_params(block).iter().chain(results) {
                let (ty, (zeros, ones)) = (dfg.value_type(value), known[value.as_u32() as usize]);
                if ty.is_int() && ty.bits() <= 64 {
                    let source = source_of(function, value, &places, &nodes).unwrap_or(Source::Opaque);
                    let (fact, weight) = (Fact { zeros, ones }, TURNS.pow(depth.min(MAX_DEPTH) as u32));
                    places[value] = Some(nodes.len());
                    nodes.push(Node { value, bits: ty.bits(), source, fact, uses: 0, weight });
                }
            }
            for used in layout.block_insts(block).flat_map(|inst| dfg.inst_values(inst)) {
                places[dfg.resolve_aliases(used)].into_iter().for_each(|node| nodes[node].uses += 1);
            }
        }
        Graph { nodes }
    }
}

fn source_of(
    function: &Function,
    value: Value,
    places: &SecondaryMap<Value, Option<usize>>,
    nodes: &[Node],
) -> Option<Source> {
    let dfg = &function.dfg;
    let inst = dfg.value_def(value).inst()?;
    let op = match (dfg.insts[inst], dfg.insts[inst].opcode()) {
        (InstructionData::UnaryImm { imm, .. }, Opcode::Iconst) => {
            return Some(Source::Number(imm.bits() as u64 & ones(dfg.value_type(value).bits())));
        }
        (InstructionData::IntCompare { cond, .. }, _) => Op::Compare(cond),
        (_, opcode) if opcode == Opcode::Select || UNARY.contains(&opcode) || BINARY.contains(&opcode) => {
            Op::Plain(opcode)
        }
        _ => return None,
    };
    let operands: Vec<usize> =
        dfg.inst_args(inst).iter().map(|&it| places[dfg.resolve_aliases(it)]).collect::<Option<_>>()?;
    let is_number = |&operand: &usize| matches!(nodes[operand].source, Source::Number(_));
    // A constant that the mid-end has not folded is not one for a rule either.
    let is_unfolded = operands.iter().all(is_number) || op.opcode() == Opcode::Select && is_number(&operands[0]);
    (!is_unfolded).then_some(Source::Apply(op, operands))
}
