//! The machine that the interpreter's `step` acts on. Calls and symbols never reach `step`.

use std::cell::{Cell, RefCell};

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{Endianness, ExternalName, FuncRef, Function, GlobalValue, MemFlagsData, StackSlot, Type};
use cranelift_interpreter::address::{Address, AddressRegion, AddressSize};
use cranelift_interpreter::frame::Frame;
use cranelift_interpreter::interpreter::LibCallHandler;
use cranelift_interpreter::state::{InterpreterFunctionRef, MemoryError, State};
use cranelift_interpreter::step::CraneliftTrap;

use super::End;
use super::bits::{from_bits, join_lanes, lanes, to_bits};
use super::heap::Heap;
use super::stack::Stack;

/// What `step` does not tell a [`State`], or tells it wrongly, about the current access.
#[derive(Default)]
pub(super) struct Access {
    /// `step` zero-extends a negative offset, so it is shown an offset of 0.
    pub offset: i64,
    /// The stored bits that CLIF leaves open.
    pub open: u128,
    /// The type of a stored vector, whose value does not know its lanes.
    pub lanes: Option<Type>,
    pub atomic: bool,
}

pub(super) struct Machine<'a> {
    frames: Vec<Frame<'a>>,
    pub stack: Stack,
    pub pinned: Option<DataValue>,
    pub heap: RefCell<Heap>,
    pub access: Access,
    native_order: Endianness,
    pub took_address: Cell<bool>,
    /// Why the last step must end the run. `State` has no way to return it.
    pub stop: Cell<Option<End>>,
}

impl Machine<'_> {
    pub fn new(heap: Heap, skew: u64) -> Self {
        Machine {
            frames: Vec::new(),
            stack: Stack::new(skew),
            pinned: None,
            native_order: if heap.contents.platform.big_endian { Endianness::Big } else { Endianness::Little },
            heap: RefCell::new(heap),
            access: Access::default(),
            took_address: Cell::new(false),
            stop: Cell::new(None),
        }
    }

    pub fn load(&self, base: u64, ty: Type, flags: MemFlagsData) -> Result<u128, End> {
        let address = base.wrapping_add_signed(self.access.offset);
        let bits = match Stack::contains(address) {
            true => self.stack.load(address, ty.bytes()),
            false => self.heap.borrow_mut().load(address, ty.bytes(), flags, self.access.atomic),
        };
        Ok(self.in_memory_order(bits?, ty, flags))
    }

    /// Converts between a value and its bytes in memory, either way. The first lane is always first.
    pub fn in_memory_order(&self, bits: u128, ty: Type, flags: MemFlagsData) -> u128 {
        match flags.endianness(self.native_order) {
            Endianness::Little => bits,
            Endianness::Big => join_lanes(lanes(bits, ty).map(|lane| lane.swap_bytes() >> (128 - ty.lane_bits())), ty),
        }
    }

    fn halt(&self, end: End) -> MemoryError {
        self.stop.set(Some(end));
        MemoryError::InvalidAddress(DataValue::I64(0))
    }
}

fn raw(address: Address) -> Result<u64, MemoryError> {
    Ok(to_bits(&DataValue::try_from(address)?) as u64)
}

impl<'a> State<'a> for Machine<'a> {
    fn get_current_function(&self) -> &'a Function {
        self.current_frame().function()
    }

    fn push_frame(&mut self, function: &'a Function) {
        self.stack.push(function);
        self.frames.push(Frame::new(function));
    }

    fn pop_frame(&mut self) {
        self.stack.pop();
        self.frames.pop();
    }

    fn current_frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    fn current_frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    fn stack_address(&self, size: AddressSize, slot: StackSlot, offset: u64) -> Result<Address, MemoryError> {
        self.took_address.set(true);
        let address = self.stack.address(slot).wrapping_add_signed((offset as i32).into());
        Address::from_parts(size, AddressRegion::Stack, 0, address)
            .map_err(|_| self.halt(End::Unsupported("32-bit addresses".into())))
    }

    fn checked_load(&self, address: Address, ty: Type, flags: MemFlagsData) -> Result<DataValue, MemoryError> {
        Ok(from_bits(self.load(raw(address)?, ty, flags).map_err(|end| self.halt(end))?, ty))
    }

    fn checked_store(&mut self, address: Address, value: DataValue, flags: MemFlagsData) -> Result<(), MemoryError> {
        let address = raw(address)?.wrapping_add_signed(self.access.offset);
        let ty = value.ty();
        let data = (self.in_memory_order(to_bits(&value), self.access.lanes.unwrap_or(ty), flags), self.access.open);
        let stored = if Stack::contains(address) {
            self.stack.store(address, ty.bytes(), data)
        } else {
            self.heap.get_mut().store(address, ty.bytes(), data, flags, self.access.atomic)
        };
        stored.map_err(|end| self.halt(end))
    }

    fn get_pinned_reg(&self) -> DataValue {
        self.pinned.clone().unwrap_or_else(|| {
            self.halt(End::Undefined("the pinned register is read before it is written"));
            DataValue::I64(0)
        })
    }

    fn set_pinned_reg(&mut self, value: DataValue) {
        self.pinned = Some(value);
    }

    fn get_function(&self, _: FuncRef) -> Option<&'a Function> {
        None
    }

    fn get_function_from_address(&self, _: Address) -> Option<InterpreterFunctionRef<'a>> {
        None
    }

    fn get_libcall_handler(&self) -> LibCallHandler {
        |_, _| Err(CraneliftTrap::UnreachableCodeReached)
    }

    fn function_address(&self, _: AddressSize, _: &ExternalName) -> Result<Address, MemoryError> {
        Err(self.halt(super::DEPENDS_ON_ADDRESS))
    }

    fn resolve_global_value(&self, _: GlobalValue) -> Result<DataValue, MemoryError> {
        Err(self.halt(super::DEPENDS_ON_ADDRESS))
    }
}
