//! Writes a pruned [`Program`] as CLIF.

use std::fmt::Display;

use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64, Ieee128};
use cranelift_codegen::ir::instructions::InstructionFormat;
use cranelift_codegen::ir::{Opcode, Type, types};
use cranelift_codegen::isa::CallConv;

use crate::program::{Detail, Edge, Exit, Id, Label, Op, Program};

/// The name of every generated function. A callee's has a number too.
pub(crate) const NAME: &str = "%f";

impl Program {
    /// The callees, then the function.
    pub fn to_clif(&self) -> String {
        let callees = self.callees.iter().enumerate();
        let callees = callees.map(|(index, it)| it.program.function(&format!("{NAME}{index}"), it.convention) + "\n");
        callees.chain([self.function(NAME, None)]).collect()
    }

    fn function(&self, name: &str, convention: Option<CallConv>) -> String {
        let mut printer = Printer::new(self);
        printer.text = format!("function {name}{} {{\n", self.signature(convention));
        printer.preamble();
        (0..self.blocks.len()).for_each(|label| printer.block(label));
        printer.text + "}\n"
    }

    fn signature(&self, convention: Option<CallConv>) -> String {
        let arrow = if self.returns.is_empty() { "" } else { " -> " };
        let convention = convention.map_or(String::new(), |convention| format!(" {convention}"));
        format!("({}){arrow}{}{convention}", list(self.params().map(|id| self.nodes[id].ty)), list(&self.returns))
    }

    /// Which nodes are written as dynamic vectors: splats, and what is computed from them lane by lane.
    pub fn dynamic_nodes(&self) -> Vec<bool> {
        let mut dynamic = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().filter(|(_, node)| self.dynamic && node.ty.is_vector()) {
            let Op::Inst { opcode, ctrl, .. } = node.op else { continue };
            // A comparison of dynamic vectors gives a scalar, and a cast needs a size.
            if node.ty != ctrl || matches!(opcode, Opcode::Icmp | Opcode::Fcmp | Opcode::Bitcast) {
                continue;
            }
            let typeset = opcode.constraints().ctrl_typeset();
            let allowed = typeset.zip(ctrl.vector_to_dynamic()).is_some_and(|(set, ty)| set.contains(ty));
            let fits = |&arg: &Id| !self.nodes[arg].ty.is_vector() || (dynamic[arg] && self.nodes[arg].ty == ctrl);
            dynamic[id] = allowed && node.args.iter().all(fits);
        }
        dynamic
    }
}

pub(crate) fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter - 1
}

struct Printer<'a> {
    program: &'a Program,
    text: String,
    /// The number of each node's value.
    names: Vec<usize>,
    /// The same in its dynamic form, if it has one.
    dynamic_names: Vec<usize>,
    is_dynamic: Vec<bool>,
    /// The vector type that each `dt` scales.
    dynamic_types: Vec<Type>,
    values: usize,
    blocks: usize,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Self {
        let is_dynamic = program.dynamic_nodes();
        let dynamic_nodes = program.nodes.iter().zip(&is_dynamic).filter(|(_, dynamic)| **dynamic);
        let mut dynamic_types: Vec<Type> = dynamic_nodes.map(|(node, _)| node.ty).collect();
        dynamic_types.sort_by_key(|ty| ty.index());
        dynamic_types.dedup();
        Printer {
            program,
            text: String::new(),
            names: vec![0; program.nodes.len()],
            dynamic_names: vec![0; program.nodes.len()],
            is_dynamic,
            dynamic_types,
            values: 0,
            blocks: program.blocks.len(),
        }
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("    {}\n", line.trim_end());
    }

    fn operands(&self, ids: &[Id]) -> String {
        list(ids.iter().map(|&id| format!("v{}", self.names[id])))
    }

    /// Writes an instruction with `count` results, and returns the first.
    fn define(&mut self, count: usize, definition: &str) -> usize {
        let first = self.values;
        self.values += count;
        let equals = if count == 0 { "" } else { " = " };
        self.line(&format!("{}{equals}{definition}", list((first..self.values).map(|value| format!("v{value}")))));
        first
    }

    fn preamble(&mut self) {
        for (index, ty) in self.dynamic_types.clone().into_iter().enumerate() {
            self.line(&format!("gv{index} = dyn_scale_target_const.{ty}"));
            self.line(&format!("dt{index} = {ty}*gv{index}"));
        }
        for (index, slot) in self.program.slots.iter().enumerate() {
            self.line(&format!("ss{index} = explicit_slot {}, align = {}", slot.size, slot.align));
        }
        for (index, callee) in self.program.callees.iter().enumerate() {
            let colocated = if callee.colocated { "colocated " } else { "" };
            self.line(&format!("fn{index} = {colocated}{NAME}{index}{}", callee.program.signature(callee.convention)));
        }
    }

    fn block(&mut self, label: Label) {
        let Program { nodes, blocks, .. } = self.program;
        let own = (0..nodes.len()).filter(|&id| nodes[id].block == label);
        let (params, body): (Vec<Id>, Vec<Id>) =
            own.partition(|&id| matches!(nodes[id].op, Op::Param | Op::BlockParam));
        params.iter().for_each(|&id| self.names[id] = next(&mut self.values));
        let params = parenthesized(list(params.iter().map(|&id| format!("v{}: {}", self.names[id], nodes[id].ty))));
        self.text += &format!("block{label}{params}{}:\n", if blocks[label].cold { " cold" } else { "" });
        body.into_iter().for_each(|id| self.names[id] = self.node(id));

        let exit = &blocks[label].exit;
        let (operands, edges) = (self.operands(exit.operands()), exit.edges().iter().map(|edge| self.edge(edge)));
        let edges: Vec<String> = edges.collect();
        self.line(&match exit {
            Exit::Trap => "trap user9".into(),
            Exit::Return(_) => format!("return {operands}"),
            Exit::Jump(_) => format!("jump {}", edges[0]),
            Exit::Branch(..) => format!("brif {operands}, {}", list(edges)),
            Exit::Table(..) => format!("br_table {operands}, {}, [{}]", edges[0], list(&edges[1..])),
        });
    }

    fn edge(&self, edge: &Edge) -> String {
        let args: Vec<Id> = edge.args.iter().map(|&(_, arg)| arg).collect();
        format!("block{}{}", edge.to, parenthesized(self.operands(&args)))
    }

    /// Returns the number of its value.
    fn node(&mut self, id: Id) -> usize {
        let node = &self.program.nodes[id];
        let (ty, arg) = (node.ty, |index: usize| self.names[node.args[index]]);
        match node.op {
            Op::Param | Op::BlockParam => self.names[id],
            Op::Const(bits) => self.define(1, &constant(bits, ty)),
            Op::Slot { slot, offset } => self.define(1, &format!("stack_addr.i64 ss{slot}+{offset}")),
            Op::Call(callee) => {
                let call = format!("call fn{callee}({})", self.operands(&node.args));
                self.define(self.program.callees[callee].program.returns.len(), &call)
            }
            Op::Inst { opcode, detail, .. } if self.is_dynamic[id] => {
                let index = self.dynamic_types.iter().position(|&known| known == ty).expect("it is declared");
                let name = |&arg: &Id| if self.is_dynamic[arg] { self.dynamic_names[arg] } else { self.names[arg] };
                let operands = list(node.args.iter().map(|arg| format!("v{}", name(arg))));
                let value = self.define(1, &instruction(opcode, format_args!("dt{index}"), detail, &operands));
                self.dynamic_names[id] = value;
                self.define(1, &format!("extract_vector v{value}, 0"))
            }
            Op::Inst { opcode, ctrl, detail } => {
                let text = instruction(opcode, ctrl, detail, &self.operands(&node.args));
                let first = self.define(opcode.constraints().num_fixed_results(), &text);
                first + if let Detail::Result(index) = detail { index } else { 0 }
            }
            Op::Branch => {
                let (condition, taken, not_taken) = (arg(0), arg(1), arg(2));
                let (side, join, value) = (next(&mut self.blocks), next(&mut self.blocks), next(&mut self.values));
                self.line(&format!("brif v{condition}, block{side}, block{join}(v{not_taken})"));
                self.text += &format!("block{side}:\n    jump block{join}(v{taken})\nblock{join}(v{value}: {ty}):\n");
                value
            }
        }
    }
}

fn parenthesized(text: String) -> String {
    if text.is_empty() { text } else { format!("({text})") }
}

fn instruction(opcode: Opcode, ctrl: impl Display, detail: Detail, operands: &str) -> String {
    let constraints = opcode.constraints();
    let inferred = !constraints.is_polymorphic() || constraints.use_typevar_operand();
    let head = if inferred { opcode.to_string() } else { format!("{opcode}.{ctrl}") };
    match detail {
        Detail::Cond(cond) => format!("{head} {cond} {operands}"),
        Detail::FloatCond(cond) => format!("{head} {cond} {operands}"),
        Detail::Atomic(Some(operation)) => format!("{head} {operation} {operands}"),
        Detail::Lane(lane) => format!("{head} {operands}, {lane}"),
        Detail::Shuffle(mask) => format!("{head} {operands}, {mask:#034x}"),
        Detail::Code(code) => format!("{head} {operands}, user{code}"),
        Detail::Memory { offset, traps } => {
            let flags = if traps { "" } else { " notrap" };
            let offset = if offset == 0 { String::new() } else { format!("{offset:+}") };
            format!("{head}{flags} {operands}{offset}")
        }
        _ if opcode == Opcode::Bitcast => format!("{head} little {operands}"),
        _ if opcode.format() == InstructionFormat::CondTrap => format!("{head} {operands}, user1"),
        _ => format!("{head} {operands}"),
    }
}

fn constant(bits: u128, ty: Type) -> String {
    match (ty, bits) {
        (types::F16, _) => format!("f16const {}", Ieee16::with_bits(bits as u16)),
        (types::F32, _) => format!("f32const {}", Ieee32::with_bits(bits as u32)),
        (types::F64, _) => format!("f64const {}", Ieee64::with_bits(bits as u64)),
        (types::F128, _) => format!("f128const {}", Ieee128::with_bits(bits)),
        _ if ty.is_vector() => format!("vconst.{ty} 0x{bits:0digits$x}", digits = ty.bytes() as usize * 2),
        (_, 0..=128) if bits < 1 << (ty.bits() - 1) => format!("iconst.{ty} {bits}"),
        _ => format!("iconst.{ty} {bits:#x}"),
    }
}
