//! What an expression costs on x86-64, by the rules' own table, in halves of an instruction.

use std::collections::HashMap;
use std::sync::LazyLock;

use cranelift_codegen::ir::Opcode;
use shiftfold::tooling::analyses;

use super::{Expr, Op, Role};

pub(crate) const INSTRUCTION: u32 = 2;

impl Op {
    /// `bits` is the width of the first operand, and `constant` the second if it is one.
    pub fn cost(self, bits: u32, constant: Option<u64>) -> u32 {
        static OURS: LazyLock<HashMap<Opcode, shiftfold::ir::Opcode>> =
            LazyLock::new(|| Opcode::all().iter().copied().zip(shiftfold::ir::Opcode::all().iter().copied()).collect());
        let opcode = OURS[&self.opcode()];
        match self.opcode() {
            Opcode::Ireduce => 0,
            // One instruction sets the flags, and one reads them.
            Opcode::Icmp | Opcode::Select => INSTRUCTION + analyses::cost(opcode, bits, constant),
            _ => analyses::cost(opcode, bits, constant),
        }
    }
}

impl Expr {
    /// Without the parts that are `kept` for other uses.
    pub fn cost(&self, kept: &[Expr]) -> u32 {
        let is_free = |part: &Expr| kept.iter().any(|whole| whole.contains(&|it| it == part));
        self.instructions().into_iter().filter(|it| !is_free(it)).map(Expr::own_cost).sum()
    }

    fn own_cost(&self) -> u32 {
        let (Some(op), args) = (self.op(), self.args()) else { return 0 };
        let immediate = args.get(1).filter(|_| args.len() == 2).and_then(Expr::as_number);
        let in_registers = args.iter().filter(|it| it.is_constant()).count() as u32 - u32::from(immediate.is_some());
        let own = match args[0].op() {
            Some(Op::Compare(_)) if op.role(0) == Role::Condition => 0,
            _ => op.cost(args[0].ty.bits(), immediate),
        };
        own + in_registers * INSTRUCTION - u32::from(self.may_fuse())
    }

    /// Whether it and an operand may be one `andn`, `test` or `lea`. That breaks a tie, and compiling then decides.
    fn may_fuse(&self) -> bool {
        use Opcode::*;
        let small = |it: &Expr, most| it.args().get(1).and_then(Expr::as_number).is_some_and(|number| number <= most);
        self.args().iter().any(|arg| match (self.op().map(Op::opcode), arg.op().map(Op::opcode)) {
            (Some(Band), Some(Bnot)) => true,
            (Some(Icmp), Some(Band)) => small(self, 0),
            (Some(Iadd), Some(Ishl)) => small(arg, 3),
            (Some(Iadd), Some(Iadd)) => small(self, u64::MAX),
            _ => false,
        })
    }
}
