//! Plain loads and stores of scalar integers, and the distance between two of them.

use crate::analysis::classes::{constant, definition};
use crate::ir::{DataFlowGraph, Inst, InstructionData, MemFlagsData, Opcode, Value};
use smallvec::{SmallVec, smallvec};

/// The most additions that an address is taken apart into.
const MAX_ADDITIONS: u32 = 4;

/// Never volatile, nor an atomic: those have formats of their own.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub inst: Inst,
    /// What is loaded or stored.
    pub value: Value,
    pub address: Value,
    pub offset: i32,
    /// In bytes of memory.
    pub size: u32,
    pub signed: bool,
    pub flags: MemFlagsData,
}

impl Access {
    pub fn of(dfg: &DataFlowGraph, inst: Inst) -> Option<Self> {
        let (opcode, value, address, offset, flags) = match dfg.insts[inst] {
            InstructionData::Load { opcode, arg, offset, flags } => {
                (opcode, *dfg.inst_results(inst).first()?, arg, offset, flags)
            }
            InstructionData::Store { opcode, args: [value, address], offset, flags } => {
                (opcode, dfg.resolve_aliases(value), address, offset, flags)
            }
            _ => return None,
        };
        let ty = dfg.value_type(value);
        let size = match opcode {
            Opcode::Load | Opcode::Store if ty.is_int() => ty.bytes(),
            Opcode::Uload8 | Opcode::Sload8 | Opcode::Istore8 => 1,
            Opcode::Uload16 | Opcode::Sload16 | Opcode::Istore16 => 2,
            Opcode::Uload32 | Opcode::Sload32 | Opcode::Istore32 => 4,
            _ => return None,
        };
        let signed = matches!(opcode, Opcode::Sload8 | Opcode::Sload16 | Opcode::Sload32);
        let flags = dfg.mem_flags[flags];
        (!flags.volatile()).then_some(Self { inst, value, address, offset: offset.into(), size, signed, flags })
    }

    /// The load that defines `value`.
    pub fn loading(dfg: &DataFlowGraph, value: Value) -> Option<Self> {
        Self::of(dfg, dfg.value_def(value).inst()?)
    }

    /// How many bytes above `other` this begins, if that is a constant and both trap and alias alike.
    pub fn distance_from(&self, other: &Self, dfg: &DataFlowGraph) -> Option<i32> {
        let kind = |access: &Self| (access.flags.trap_code(), access.flags.alias_region());
        (kind(self) == kind(other)).then_some(())?;
        distance(dfg, (self.address, self.offset.into()), (other.address, other.offset.into()))?.try_into().ok()
    }
}

/// How far one address plus offset is above another, if that is a constant.
pub(super) fn distance(dfg: &DataFlowGraph, (x, x_offset): (Value, i64), (y, y_offset): (Value, i64)) -> Option<i64> {
    if x == y {
        return Some(x_offset - y_offset);
    }
    let ((x_terms, x_constant), (y_terms, y_constant)) = (sum(dfg, x), sum(dfg, y));
    // A narrow address may wrap between the two, which an offset is not said to do.
    let comparable = x_terms == y_terms && dfg.value_type(x).bits() == 64 && dfg.value_type(y).bits() == 64;
    comparable.then(|| (x_offset - y_offset).wrapping_add(x_constant.wrapping_sub(y_constant) as i64))
}

/// `address` as sorted terms plus a constant.
pub(super) fn sum(dfg: &DataFlowGraph, address: Value) -> (SmallVec<[Value; 6]>, u64) {
    let mut pending: SmallVec<[Value; 6]> = smallvec![address];
    let (mut terms, mut total, mut additions) = (SmallVec::new(), 0u64, 0);
    while let Some(value) = pending.pop().map(|value| dfg.resolve_aliases(value)) {
        if let Some(constant) = constant(dfg, value) {
            total = total.wrapping_add(constant);
        } else if let Some(addends) = addends(dfg, value).filter(|_| additions < MAX_ADDITIONS) {
            additions += 1;
            pending.extend(addends);
        } else {
            terms.push(value);
        }
    }
    terms.sort_unstable();
    (terms, total)
}

/// Also sees the sum in `(x << k) | c`, which is how compilers write it for `c < 2^k`.
fn addends(dfg: &DataFlowGraph, value: Value) -> Option<[Value; 2]> {
    let InstructionData::Binary { opcode, args } = definition(dfg, value)? else { return None };
    let disjoint = || match definition(dfg, args[0])? {
        InstructionData::Binary { opcode: Opcode::Ishl, args: [_, amount] } => {
            Some(constant(dfg, args[1])? >> (constant(dfg, amount)? % 64) == 0)
        }
        _ => None,
    };
    (opcode == Opcode::Iadd || opcode == Opcode::Bor && disjoint()?).then_some(args)
}
