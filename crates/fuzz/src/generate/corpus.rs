//! Functions from CLIF files, as templates to vary. A rule's filetest meets its side conditions,
//! so its variations lie on both sides of them.

use std::collections::HashMap;

use cranelift_codegen::ir::types::{I64, INVALID};
use cranelift_codegen::ir::{BlockArg, Function, Inst, InstructionData, Opcode, Type, Value};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::builder::{Builder, is_supported};
use super::constants::{FORMS, rescale};
use super::types::{self, Palette, SCALARS};
use crate::program::{Detail, Exit, Id, Node, Op, Program, is_shift, ones};

/// A longer function costs more to compile than its folds are worth.
const MAX_NODES: usize = 100;

/// The data flow of `function`, as one block. What the fuzzer cannot write becomes a parameter.
pub(super) fn import(function: &Function) -> Option<Program> {
    let mut importer = Importer { function, program: Program::default(), ids: HashMap::new(), results: Vec::new() };
    for block in function.layout.blocks() {
        function.layout.block_insts(block).try_for_each(|inst| importer.inst(inst))?;
    }
    importer.program.blocks[0].exit = Exit::Return(importer.results);
    let program = importer.program.pruned();
    (program.nodes.len() <= MAX_NODES && program.nodes.iter().any(|node| node.opcode().is_some())).then_some(program)
}

struct Importer<'a> {
    function: &'a Function,
    program: Program,
    ids: HashMap<Value, Id>,
    results: Vec<Id>,
}

impl Importer<'_> {
    fn push(&mut self, op: Op, ty: Type, args: Vec<Id>) -> Id {
        self.program.nodes.push(Node { op, ty, args, block: 0 });
        self.program.nodes.len() - 1
    }

    /// `None` if the value has a type that the fuzzer does not use.
    fn id(&mut self, value: Value) -> Option<Id> {
        let value = self.function.dfg.resolve_aliases(value);
        let ty = Some(self.function.dfg.value_type(value)).filter(|&ty| types::is_known(ty))?;
        let id = self.ids.get(&value).copied().unwrap_or_else(|| self.push(Op::Param, ty, vec![]));
        self.ids.insert(value, id);
        Some(id)
    }

    fn inst(&mut self, inst: Inst) -> Option<()> {
        let dfg = &self.function.dfg;
        let (data, results, ctrl) = (dfg.insts[inst], dfg.inst_results(inst), dfg.ctrl_typevar(inst));
        let opcode = data.opcode();
        let args: Vec<Id> = dfg.inst_args(inst).iter().map(|&arg| self.id(arg)).collect::<Option<_>>()?;
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let inst_op = |detail| Op::Inst { opcode, ctrl, detail };
        let op = match data {
            _ if opcode.is_terminator() => return self.terminator(inst, args),
            InstructionData::UnaryImm { imm, .. } => Op::Const(imm.bits() as u128 & ones(ctrl.bits())),
            InstructionData::UnaryConst { constant_handle, .. } => {
                Op::Const(bits(dfg.constants.get(constant_handle).as_slice()))
            }
            _ if !is_supported(opcode) => return Some(()),
            InstructionData::IntCompare { cond, .. } => inst_op(Detail::Cond(cond)),
            InstructionData::FloatCompare { cond, .. } => inst_op(Detail::FloatCond(cond)),
            InstructionData::BinaryImm8 { imm, .. } | InstructionData::TernaryImm8 { imm, .. } => {
                inst_op(Detail::Lane(imm))
            }
            InstructionData::Shuffle { imm, .. } => inst_op(Detail::Shuffle(bits(dfg.immediates[imm].as_slice()))),
            InstructionData::Load { offset, .. } | InstructionData::Store { offset, .. } => {
                inst_op(Detail::Memory { offset: offset.into(), traps: data.memflags_trap_code(dfg).is_some() })
            }
            _ => inst_op(Detail::None),
        };
        if results.is_empty() {
            self.push(op, INVALID, args.clone());
        }
        for (index, &result) in results.iter().enumerate() {
            let ty = Some(dfg.value_type(result)).filter(|&ty| types::is_known(ty))?;
            let id = self.push(if results.len() > 1 { inst_op(Detail::Result(index)) } else { op }, ty, args.clone());
            self.ids.insert(result, id);
        }
        Some(())
    }

    /// What leaves a block becomes a result, and a block parameter is the first value passed to it.
    fn terminator(&mut self, inst: Inst, args: Vec<Id>) -> Option<()> {
        let dfg = &self.function.dfg;
        if dfg.insts[inst].opcode() == Opcode::Brif {
            let [taken, not_taken] = [(); 2].map(|()| self.push(Op::Param, I64, vec![]));
            let branch = self.push(Op::Branch, I64, vec![args[0], taken, not_taken]);
            self.results.push(branch);
        } else {
            self.results.extend(args);
        }
        for call in dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
            let params = dfg.block_params(call.block(&dfg.value_lists));
            for (&param, arg) in params.iter().zip(call.args(&dfg.value_lists)) {
                let BlockArg::Value(arg) = arg else { return None };
                let id = self.id(arg)?;
                if *self.ids.entry(param).or_insert(id) != id {
                    self.results.push(id);
                }
            }
        }
        Some(())
    }
}

/// The nodes that are addresses, or the first term of one.
fn bases(template: &Program) -> Vec<Id> {
    let base = |mut id: Id| {
        while template.nodes[id].opcode() == Some(Opcode::Iadd) {
            id = template.nodes[id].args[0];
        }
        id
    };
    template.nodes.iter().filter_map(Node::address).map(base).collect()
}

/// A change to a whole template, which keeps the relations between its parts.
#[derive(Default)]
struct Variation {
    /// How many widths up or down each scalar moves.
    widen: isize,
    /// The size of the vectors that scalars become.
    vector_bits: Option<u32>,
    /// An amount, and the one that replaces it in every constant that depends on it.
    amount: Option<(u32, u32)>,
    keeps_addresses: bool,
}

impl Variation {
    fn ty(&self, ty: Type) -> Type {
        let Some(index) = SCALARS.iter().position(|&scalar| scalar == ty.lane_type()) else { return ty };
        if self.keeps_addresses && ty == I64 {
            return ty;
        }
        let vector = ty.is_vector() || self.vector_bits.is_some();
        let lane = SCALARS[index.saturating_add_signed(self.widen).min(if vector { 3 } else { 4 })];
        let bits = self.vector_bits.unwrap_or(128).max(2 * lane.bits());
        if vector { lane.by(bits / lane.bits()).expect("a vector of up to 128 bits") } else { lane }
    }

    /// `value`, which went with `from` bits and now goes with `to`.
    fn constant(&self, value: u128, from: u32, to: u32) -> u128 {
        if let Some((old, new)) = self.amount.filter(|&(old, _)| old < from)
            && let Some(form) = FORMS.iter().find(|form| form(old, from) & ones(from) == value)
        {
            return form(new % to, to);
        }
        if from == to { value } else { rescale(value & ones(from), from, to) }
    }
}

impl Builder {
    /// Adds `template` to the function, as it is if there is no noise, and returns its results.
    pub fn splice(&mut self, template: &Program) -> Vec<Id> {
        let varies = self.noise > 0.0 || self.palette.is_rare();
        let variation = if varies { self.variation(template) } else { Variation::default() };
        let mut ids: Vec<Id> = Vec::new();
        let pointers = bases(template);
        for (index, node) in template.nodes.iter().enumerate() {
            let ty = if varies { variation.ty(node.ty) } else { node.ty };
            let mut args: Vec<Id> = node.args.iter().map(|&arg| ids[arg]).collect();
            if args.iter().any(|&arg| self.ty(arg) == INVALID) {
                return Vec::new();
            }
            let id = match node.op {
                Op::Param if pointers.contains(&index) && (self.is_callee() || self.chance(75)) => self.pointer(),
                Op::Param if varies && !(variation.keeps_addresses && ty == I64) && self.chance(40) => self.leaf(ty),
                Op::Param if self.program.dynamic && ty.is_vector() => self.param(ty),
                Op::Param | Op::BlockParam | Op::Slot { .. } | Op::Call(_) => self.push(Op::Param, ty, vec![]),
                Op::Const(bits)
                    if ty == node.ty && (ty.is_vector() || !varies) && !self.rng.random_bool(self.noise) =>
                {
                    self.push(Op::Const(bits), ty, vec![])
                }
                Op::Const(bits) => {
                    let (from, to) = (node.ty.lane_bits(), ty.lane_bits());
                    self.constant(ty, variation.constant(bits & ones(from), from, to))
                }
                Op::Branch if varies && self.chance(30) => self.inst(Opcode::Select, ty, Detail::None, args),
                Op::Branch => self.branch(args[0], args[1], args[2]),
                Op::Inst { opcode: Opcode::Select, .. } if varies && self.chance(20) => {
                    self.branch(args[0], args[1], args[2])
                }
                Op::Inst { opcode, ctrl, detail } => {
                    let new_ctrl = if varies { variation.ty(ctrl) } else { ctrl };
                    if varies && is_shift(opcode) {
                        let widths = (ctrl.lane_bits(), new_ctrl.lane_bits());
                        args[1] = self.vary_amount(&template.nodes[node.args[1]], args[1], &variation, widths);
                    }
                    self.inst(opcode, new_ctrl, detail, args)
                }
            };
            ids.push(id);
        }
        template.blocks[0].exit.operands().iter().map(|&result| ids[result]).collect()
    }

    fn variation(&mut self, template: &Program) -> Variation {
        let amounts: Vec<(u32, u32)> = (template.nodes.iter())
            .filter(|node| node.opcode().is_some_and(is_shift))
            .filter_map(|node| match template.nodes[node.args[1]].op {
                Op::Const(amount) => Some((amount as u32 % node.ty.lane_bits(), node.ty.lane_bits())),
                _ => None,
            })
            .collect();
        let amount = amounts.choose(&mut self.rng).filter(|_| self.rng.random());
        let small = self.palette == Palette::SmallVectors;
        Variation {
            widen: *[0, 0, 0, 0, 0, 0, -1, -1, -2, -3, 1, 1, 2].choose(&mut self.rng).expect("not empty"),
            vector_bits: self.chance(self.palette.vector_share()).then_some(if small { 64 } else { 128 }),
            amount: amount.map(|&(old, width)| (old, self.constants.amount(&mut self.rng, width))),
            keeps_addresses: template.nodes.iter().any(|node| node.address().is_some()),
        }
    }

    /// An amount follows the width of what is shifted, and may have any type.
    fn vary_amount(&mut self, original: &Node, copy: Id, variation: &Variation, (from, to): (u32, u32)) -> Id {
        let ty = if self.chance(25) { self.any_scalar() } else { self.ty(copy).lane_type() };
        match original.op {
            Op::Const(amount) => self.amount(ty, variation.constant(amount, from, to), to),
            _ if self.chance(40) => self.convert(copy, ty),
            _ => copy,
        }
    }
}
