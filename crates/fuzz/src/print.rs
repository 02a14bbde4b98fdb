//! Writes a [`Program`] as CLIF.

use cranelift_codegen::ir::instructions::InstructionFormat;
use cranelift_codegen::ir::{Opcode, Type};

use crate::program::{Detail, Id, Op, Program};

/// The name of every generated function.
pub(crate) const NAME: &str = "%f";
const LOOP_TRIPS: u32 = 3;

impl Program {
    pub fn to_clif(&self) -> String {
        let params: Vec<Id> = (0..self.nodes.len()).filter(|&id| self.nodes[id].op == Op::Param).collect();
        let mut printer = Printer::new(self);
        params.iter().for_each(|&id| printer.names[id] = next(&mut printer.values));

        let types = |ids: &[Id]| list(ids.iter().map(|&id| self.nodes[id].ty));
        let arrow = if self.results.is_empty() { "" } else { " -> " };
        printer.text = format!("function {NAME}({}){arrow}{} {{\n", types(&params), types(&self.results));
        printer.text += &match list(params.iter().map(|&id| format!("v{}: {}", printer.names[id], self.nodes[id].ty))) {
            params if params.is_empty() => "block0:\n".to_string(),
            params => format!("block0({params}):\n"),
        };
        (0..self.nodes.len()).for_each(|id| printer.node(id));
        printer.close_loop();
        printer.line(format!("return {}", printer.operands(&self.results)).trim_end());
        printer.text + "}\n"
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
    values: usize,
    blocks: usize,
    /// The header and the counter of the open loop.
    open_loop: Option<(usize, usize)>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Self {
        Printer {
            program,
            text: String::new(),
            names: vec![0; program.nodes.len()],
            values: 0,
            blocks: 1,
            open_loop: None,
        }
    }

    fn line(&mut self, line: &str) {
        self.text += &format!("    {line}\n");
    }

    fn operands(&self, ids: &[Id]) -> String {
        list(ids.iter().map(|&id| format!("v{}", self.names[id])))
    }

    fn define(&mut self, definition: &str) -> usize {
        let value = next(&mut self.values);
        self.line(&format!("v{value} = {definition}"));
        value
    }

    fn node(&mut self, id: Id) {
        let node = &self.program.nodes[id];
        let (ty, arg) = (node.ty, |index: usize| self.names[node.args[index]]);
        self.names[id] = match node.op {
            Op::Param => return,
            Op::Const(bits) => self.define(&constant(bits, ty)),
            Op::Inst { opcode, ctrl, detail } => {
                let text = self.instruction(opcode, ctrl, detail, &node.args);
                let results: Vec<_> =
                    (0..opcode.constraints().num_fixed_results()).map(|_| next(&mut self.values)).collect();
                let equals = if results.is_empty() { "" } else { " = " };
                self.line(&format!("{}{equals}{text}", list(results.iter().map(|value| format!("v{value}")))));
                let index = if let Detail::Result(index) = detail { index } else { 0 };
                results.get(index).copied().unwrap_or(0)
            }
            Op::Branch => {
                let (condition, taken, not_taken) = (arg(0), arg(1), arg(2));
                let (side, join, value) = (next(&mut self.blocks), next(&mut self.blocks), next(&mut self.values));
                self.line(&format!("brif v{condition}, block{side}, block{join}(v{not_taken})"));
                self.text += &format!("block{side}:\n    jump block{join}(v{taken})\nblock{join}(v{value}: {ty}):\n");
                value
            }
            Op::Loop => {
                let first = arg(0);
                let trips = self.define(&format!("iconst.i32 {LOOP_TRIPS}"));
                let (header, value, counter) = (next(&mut self.blocks), next(&mut self.values), next(&mut self.values));
                self.line(&format!("jump block{header}(v{first}, v{trips})"));
                self.text += &format!("block{header}(v{value}: {ty}, v{counter}: i32):\n");
                self.open_loop = Some((header, counter));
                value
            }
        };
    }

    fn close_loop(&mut self) {
        if let Some(((header, counter), carried)) = self.open_loop.zip(self.program.carried) {
            let one = self.define("iconst.i32 1");
            let left = self.define(&format!("isub v{counter}, v{one}"));
            let exit = next(&mut self.blocks);
            self.line(&format!("brif v{left}, block{header}(v{}, v{left}), block{exit}", self.names[carried]));
            self.text += &format!("block{exit}:\n");
        }
    }

    fn instruction(&self, opcode: Opcode, ctrl: Type, detail: Detail, args: &[Id]) -> String {
        let constraints = opcode.constraints();
        let inferred = !constraints.is_polymorphic() || constraints.use_typevar_operand();
        let head = if inferred { opcode.to_string() } else { format!("{opcode}.{ctrl}") };
        let operands = self.operands(args);
        match detail {
            Detail::Cond(cond) => format!("{head} {cond} {operands}"),
            Detail::Lane(lane) => format!("{head} {operands}, {lane}"),
            Detail::Shuffle(mask) => format!("{head} {operands}, {mask:#034x}"),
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
}

fn constant(bits: u128, ty: Type) -> String {
    match bits {
        _ if ty.is_vector() => format!("vconst.{ty} 0x{bits:0digits$x}", digits = ty.bytes() as usize * 2),
        0..=128 if bits < 1 << (ty.bits() - 1) => format!("iconst.{ty} {bits}"),
        _ => format!("iconst.{ty} {bits:#x}"),
    }
}
