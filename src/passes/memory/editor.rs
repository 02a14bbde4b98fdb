//! Changes a function and keeps its use counts. No later pass removes dead loads, so this does.

use super::access::Access;
use crate::analysis::costs::Costs;
use crate::analysis::uses::Uses;
use crate::cursor::{Cursor, FuncCursor};
use crate::entity::EntityRef;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::immediates::Offset32;
use crate::ir::{DataFlowGraph, Endianness, Function, Inst, InstBuilder, MemFlags, MemFlagsData, Opcode, Type, Value};
use crate::isa::TargetIsa;
use smallvec::{SmallVec, smallvec};

pub(super) struct Editor<'a> {
    func: &'a mut Function,
    uses: Uses<()>,
    changed: bool,
    pub costs: Costs,
    pub native_order: Endianness,
    /// RISC-V may emulate an unaligned access in firmware.
    pub unaligned_is_fast: bool,
}

/// Where a new access goes, and its flags.
#[derive(Clone, Copy)]
pub(super) struct Place {
    address: Value,
    offset: Offset32,
    flags: MemFlags,
}

impl Place {
    pub fn with_address(self, address: Value) -> Self {
        Self { address, ..self }
    }

    pub fn load(self, at: &mut FuncCursor, opcode: Opcode, ty: Type) -> Value {
        let (inst, dfg) = at.ins().Load(opcode, ty, self.flags, self.offset, self.address);
        dfg.first_result(inst)
    }

    pub fn store(self, at: &mut FuncCursor, value: Value) {
        let ty = at.func.dfg.value_type(value);
        at.ins().Store(Opcode::Store, ty, self.flags, self.offset, value, self.address);
    }
}

impl<'a> Editor<'a> {
    pub fn new(func: &'a mut Function, isa: &dyn TargetIsa) -> Self {
        let uses = Uses::of(func, |(), _, _| {});
        let costs = Costs::of(isa);
        let unaligned_is_fast = !matches!(costs, Costs::Riscv { .. });
        Self { func, uses, changed: false, costs, native_order: isa.endianness(), unaligned_is_fast }
    }

    /// Returns whether the function changed.
    pub fn finish(self) -> bool {
        if self.changed {
            self.func.dfg.resolve_all_aliases();
        }
        self.changed
    }

    pub fn func(&self) -> &Function {
        self.func
    }

    pub fn dfg(&self) -> &DataFlowGraph {
        &self.func.dfg
    }

    pub fn uses(&self, value: Value) -> u32 {
        self.uses[value].count
    }

    /// The access that `inst` is, unless it has been removed.
    pub fn access(&self, inst: Inst) -> Option<Access> {
        self.func.layout.inst_block(inst).and_then(|_| Access::of(self.dfg(), inst))
    }

    pub fn order_of(&self, access: &Access) -> Endianness {
        access.flags.endianness(self.native_order)
    }

    /// The order to access a word of `order` in. Only big-endian targets can all do both; the others need a `bswap`.
    pub fn order_to_access(&self, order: Endianness) -> Endianness {
        if self.native_order == Endianness::Big { order } else { Endianness::Little }
    }

    /// The place `distance` bytes above `access`. It traps and aliases alike, and makes no other promise:
    /// `aligned`, `readonly` and `can_move` may not hold of the new bytes.
    pub fn place(&mut self, access: &Access, distance: i32, order: Endianness) -> Option<Place> {
        let offset = access.offset.checked_add(distance)?.into();
        let flags = MemFlagsData::new().with_trap_code(access.flags.trap_code());
        let flags = flags.with_alias_region(access.flags.alias_region());
        let flags = if order == self.native_order { flags } else { flags.with_endianness(order) };
        Some(Place { address: access.address, offset, flags: self.func.dfg.mem_flags.insert(flags).ok()? })
    }

    /// Inserts what `build` emits before `inst`, with the source location of `inst`.
    pub fn insert<T>(&mut self, inst: Inst, build: impl FnOnce(&mut FuncCursor) -> T) -> T {
        self.changed = true;
        let first = self.func.dfg.num_insts();
        let mut at = FuncCursor::new(self.func).at_inst(inst);
        at.use_srcloc(inst);
        let built = build(&mut at);
        let dfg = &self.func.dfg;
        for value in (first..dfg.num_insts()).flat_map(|new| dfg.inst_values(Inst::new(new))) {
            self.uses[dfg.resolve_aliases(value)].count += 1;
        }
        built
    }

    /// Replaces the instruction that defines `old` with what `build` emits.
    pub fn replace(&mut self, old: Value, build: impl FnOnce(&mut FuncCursor) -> Value) {
        let inst = self.func.dfg.value_def(old).unwrap_inst();
        let new = self.insert(inst, build);
        self.uses[new].count += core::mem::take(&mut self.uses[old].count);
        self.remove(inst);
        self.func.dfg.clear_results(inst);
        self.func.dfg.change_to_alias(old, new);
    }

    /// Removes a load that has no use left, even if it may trap: a new one traps in its stead.
    pub fn remove_replaced_load(&mut self, load: &Access) {
        if self.uses(load.value) == 0 && self.access(load.inst).is_some() {
            self.remove(load.inst);
        }
    }

    /// Removes `inst`, then each pure instruction and `notrap` load that this leaves unused.
    pub fn remove(&mut self, inst: Inst) {
        let mut dead: SmallVec<[Inst; 16]> = smallvec![inst];
        while let Some(inst) = dead.pop() {
            self.func.layout.remove_inst(inst);
            let dfg = &self.func.dfg;
            let harmless = |&inst: &Inst| {
                is_pure_for_egraph(self.func, inst) || Access::of(dfg, inst).is_some_and(|load| load.flags.notrap())
            };
            for value in dfg.inst_values(inst).map(|value| dfg.resolve_aliases(value)) {
                self.uses[value].count -= 1;
                if self.uses[value].count == 0 {
                    dead.extend(dfg.value_def(value).inst().filter(harmless));
                }
            }
        }
    }
}
