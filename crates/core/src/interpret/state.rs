//! The machine that the interpreter's `step` acts on.

use std::cell::{Cell, RefCell};

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{
    Endianness, ExternalName, FuncRef, Function, GlobalValue, MemFlagsData, StackSlot, Type, UserFuncName,
};
use cranelift_interpreter::address::{Address, AddressRegion, AddressSize};
use cranelift_interpreter::frame::Frame;
use cranelift_interpreter::interpreter::LibCallHandler;
use cranelift_interpreter::state::{InterpreterFunctionRef, MemoryError, State};
use cranelift_interpreter::step::CraneliftTrap;

use super::End;
use super::bits::{from_bits, to_bits};
use super::heap::Heap;
use super::stack::Stack;

/// What `step` does not tell a [`State`], or tells it wrongly, about the current access.
#[derive(Default)]
pub(super) struct Access {
    /// `step` zero-extends a negative offset, so it is shown an offset of 0.
    pub offset: i64,
    /// The stored bits that CLIF leaves open.
    pub open: u128,
    /// What a load finds in memory that nothing has touched.
    pub pointer: Option<u64>,
}

pub(super) struct Machine<'a> {
    functions: &'a [&'a Function],
    frames: Vec<Frame<'a>>,
    pub stack: Stack,
    /// Moves every stack slot and function, to show whether a result depends on where they are.
    skew: u64,
    pub pinned: Option<DataValue>,
    pub heap: RefCell<Heap>,
    pub access: Access,
    pub took_address: Cell<bool>,
    /// Why the last step must end the run. `State` has no way to return it.
    pub stop: Cell<Option<End>>,
}

impl<'a> Machine<'a> {
    pub fn new(functions: &'a [&'a Function], heap: Heap, skew: u64) -> Self {
        Machine {
            functions,
            frames: Vec::new(),
            stack: Stack::new(skew),
            skew,
            pinned: None,
            heap: RefCell::new(heap),
            access: Access::default(),
            took_address: Cell::new(false),
            stop: Cell::new(None),
        }
    }

    pub fn load(&self, base: u64, size: u32, flags: MemFlagsData) -> Result<u128, End> {
        let address = base.wrapping_add_signed(self.access.offset);
        if Stack::contains(address) {
            return self.stack.load(address, size);
        }
        let mut heap = self.heap.borrow_mut();
        if let Some(pointer) = self.access.pointer {
            heap.plant(address, pointer, flags);
        }
        heap.load(address, size, flags)
    }

    fn halt(&self, end: End) -> MemoryError {
        self.stop.set(Some(end));
        MemoryError::InvalidAddress(DataValue::I64(0))
    }

    fn index_of(&self, name: &ExternalName) -> Option<usize> {
        let names = self.get_current_function().params.user_named_funcs();
        self.functions.iter().position(|function| match (name, &function.name) {
            (ExternalName::TestCase(called), UserFuncName::Testcase(name)) => called == name,
            (ExternalName::User(called), UserFuncName::User(name)) => names.get(*called) == Some(name),
            _ => false,
        })
    }

    fn first_function_address(&self) -> u64 {
        self.skew % (1 << 32)
    }

    /// Converts between a value and its bytes in memory, either way.
    fn in_memory_order(&self, bits: u128, ty: Type, flags: MemFlagsData) -> Result<u128, MemoryError> {
        match flags.endianness(Endianness::Little) {
            Endianness::Little => Ok(bits),
            Endianness::Big if ty.is_vector() => Err(self.halt(End::Unsupported("big-endian vectors".into()))),
            Endianness::Big => Ok(bits.swap_bytes() >> (128 - ty.bits())),
        }
    }
}

fn raw(address: Address) -> Result<u64, MemoryError> {
    Ok(to_bits(&DataValue::try_from(address)?) as u64)
}

impl<'a> State<'a> for Machine<'a> {
    fn get_function(&self, func_ref: FuncRef) -> Option<&'a Function> {
        let name = &self.get_current_function().dfg.ext_funcs[func_ref].name;
        Some(self.functions[self.index_of(name)?])
    }

    fn get_current_function(&self) -> &'a Function {
        self.current_frame().function()
    }

    fn get_libcall_handler(&self) -> LibCallHandler {
        |_, _| Err(CraneliftTrap::UnreachableCodeReached)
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
        let bits = self.load(raw(address)?, ty.bytes(), flags).map_err(|end| self.halt(end))?;
        Ok(from_bits(self.in_memory_order(bits, ty, flags)?, ty))
    }

    fn checked_store(&mut self, address: Address, value: DataValue, flags: MemFlagsData) -> Result<(), MemoryError> {
        let address = raw(address)?.wrapping_add_signed(self.access.offset);
        let ty = value.ty();
        let data = (self.in_memory_order(to_bits(&value), ty, flags)?, self.access.open);
        let stored = if Stack::contains(address) {
            self.stack.store(address, ty.bytes(), data)
        } else {
            self.heap.get_mut().store(address, ty.bytes(), data, flags)
        };
        stored.map_err(|end| self.halt(end))
    }

    fn function_address(&self, size: AddressSize, name: &ExternalName) -> Result<Address, MemoryError> {
        self.took_address.set(true);
        let Some(index) = self.index_of(name) else {
            return Err(self.halt(End::Unsupported("the address of an outside function".into())));
        };
        let offset = self.first_function_address() + index as u64;
        Address::from_parts(size, AddressRegion::Function, 0, offset)
    }

    fn get_function_from_address(&self, address: Address) -> Option<InterpreterFunctionRef<'a>> {
        let index = address.offset.wrapping_sub(self.first_function_address());
        let function = self.functions.get(index as usize);
        let function = function.filter(|_| address.region == AddressRegion::Function && address.entry == 0);
        if function.is_none() {
            self.halt(End::Undefined("it calls through a pointer that is no function"));
        }
        function.map(|&function| function.into())
    }

    fn resolve_global_value(&self, _: GlobalValue) -> Result<DataValue, MemoryError> {
        Err(self.halt(super::DEPENDS_ON_ADDRESS))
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
}
