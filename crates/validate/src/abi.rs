//! Where arguments and results travel, and what a function must preserve.

use std::ops::Range;

use cranelift_codegen::ir::{self, AbiParam, ArgumentExtension, ArgumentPurpose, Function, TrapCode};
use cranelift_codegen::isa::CallConv;
use iced_x86::Register::{self, *};
use shiftfold_core::{Compiled, Target};
use shiftfold_semantics::Term;
use shiftfold_semantics::clif::{Type, Value};

use crate::{Stop, unsupported};

const VECTORS: [Register; 16] =
    [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15];
/// The size of the return address, and of the saved frame pointer.
pub const WORD: i64 = 8;

/// The place of a value, or of half an `i128`.
#[derive(Clone, Copy)]
pub enum Place {
    Register(Register),
    /// An offset among the stack arguments, or in the area for results.
    Memory(i64),
}

/// An argument: its value, and the wider bits that carry it.
pub struct Input {
    pub value: Value,
    pub carrier: Term,
    pub places: Vec<Place>,
}

pub struct Output {
    pub ty: Type,
    pub extension: ArgumentExtension,
    pub places: Vec<Place>,
}

/// The contract between a function and its caller.
pub struct Abi {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// On entry, when it points at the return address.
    pub stack_pointer: Term,
    pub stack_argument_bytes: i64,
    pub callee_pops: bool,
    /// The register that points at the area for results, and the area's size.
    pub result_area: Option<(Register, i64)>,
    pub preserved: Vec<Register>,
    /// Each stack slot's offsets from `stack_pointer`.
    pub slots: Vec<Range<i64>>,
}

pub fn integer_type(ty: ir::Type) -> Result<Type, Stop> {
    Type::parse(&ty.to_string()).map_or_else(|| unsupported(format!("the type `{ty}` is not modelled")), Ok)
}

impl Abi {
    pub fn new(function: &Function, compiled: &Compiled, target: &Target) -> Result<Self, Stop> {
        let (signature, flags) = (&function.signature, target.stock_isa().flags());
        let convention = signature.call_conv;
        let is_windows = convention == CallConv::WindowsFastcall;
        let (scalars, vectors): (&[Register], usize) = match convention {
            CallConv::SystemV | CallConv::Fast if flags.enable_llvm_abi_extensions() => (&[RAX, RDX, RCX], 2),
            CallConv::SystemV | CallConv::Fast => (&[RAX, RDX], 2),
            CallConv::Tail => (&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10], 8),
            CallConv::WindowsFastcall => (&[RAX, RDX], 1),
            _ => return unsupported(format!("the calling convention `{convention}` is not modelled")),
        };
        // A function with no frame and no call has no check.
        let checks_stack = compiled.code().buffer.traps().iter().any(|trap| trap.code == TrapCode::STACK_OVERFLOW);
        if shiftfold_core::stack_limit(function).is_some() && checks_stack {
            return unsupported("the check of a stack limit is not modelled");
        }
        let mut results = Allocator::new(scalars, vectors);
        let mut outputs = Vec::new();
        for param in &signature.returns {
            let ty = param_type(param)?;
            outputs.push(Output { ty, extension: param.extension, places: results.places(ty) });
        }

        let mut arguments = match is_windows {
            true => Allocator { bytes: 32, by_position: true, ..Allocator::new(&[RCX, RDX, R8, R9], 4) },
            false => Allocator::new(&[RDI, RSI, RDX, RCX, R8, R9], 8),
        };
        let result_area = (results.bytes > 0).then(|| (arguments.register(false).expect("it is first"), results.bytes));
        let mut inputs = Vec::new();
        for (index, param) in signature.params.iter().enumerate() {
            let ty = param_type(param)?;
            if is_windows && ty.is_vector() && ty.bits() == 128 {
                return unsupported("a vector that is passed by reference is not modelled");
            }
            if ty == Type::I128 && convention == CallConv::SystemV {
                arguments.keep_pair_together();
            }
            inputs.push(Input::new(index, ty, param.extension, arguments.places(ty)));
        }

        let mut preserved = vec![RBX, RBP, R12, R13, R14, R15];
        if is_windows {
            preserved.extend([RSI, RDI].iter().chain(&VECTORS[6..]));
        }
        Ok(Self {
            inputs,
            outputs,
            // The caller's stack was aligned to 16 bytes before it pushed the return address.
            stack_pointer: Term::var("stack", 60).concat(Term::constant(4, 8)),
            stack_argument_bytes: aligned(arguments.bytes, 16),
            callee_pops: convention == CallConv::Tail,
            result_area,
            preserved,
            slots: stack_slots(function, compiled)?,
        })
    }
}

fn param_type(param: &AbiParam) -> Result<Type, Stop> {
    match param.purpose {
        ArgumentPurpose::Normal | ArgumentPurpose::VMContext => integer_type(param.value_type),
        purpose => unsupported(format!("a `{purpose}` parameter is not modelled")),
    }
}

/// Takes the slots' places from the compiler, and checks that they are apart and in the frame.
fn stack_slots(function: &Function, compiled: &Compiled) -> Result<Vec<Range<i64>>, Stop> {
    let mut slots: Vec<Range<i64>> = Vec::new();
    for (slot, data) in function.sized_stack_slots.iter() {
        let Some(frame) = compiled.code().buffer.frame_layout() else {
            return unsupported("the layout of the stack frame is unknown");
        };
        if data.align_shift > 4 {
            return unsupported(format!("{slot} is aligned at run time, which is not modelled"));
        }
        let start = i64::from(frame.stackslots[slot].offset) - i64::from(frame.frame_to_fp_offset) - WORD;
        let end = start + i64::from(data.size);
        if end > -WORD || slots.iter().any(|other| start.max(other.start) < end.min(other.end)) {
            return unsupported(format!("{slot} overlaps another part of the stack"));
        }
        slots.push(start..end);
    }
    Ok(slots)
}

impl Input {
    fn new(index: usize, ty: Type, extension: ArgumentExtension, places: Vec<Place>) -> Self {
        let term = Term::var(&format!("argument {index}"), ty.bits());
        // C compilers extend an argument to 32 bits only.
        let known = extend(Value { ty, term }, extension, 32);
        let carrier = match carrier_bits(ty, places[0]) - known.width() {
            0 => known,
            junk => Term::fresh("junk", junk).concat(known),
        };
        Self { value: Value { ty, term }, carrier, places }
    }
}

/// Extends a narrow scalar to `bits`, if the signature asks for it.
pub fn extend(Value { ty, term }: Value, extension: ArgumentExtension, bits: u32) -> Term {
    match extension {
        _ if ty.is_vector() || ty.bits() >= bits => term,
        ArgumentExtension::None => term,
        ArgumentExtension::Uext => term.zext(bits),
        ArgumentExtension::Sext => term.sext(bits),
    }
}

/// The width of all the places of a value.
pub fn carrier_bits(ty: Type, first: Place) -> u32 {
    match first {
        Place::Register(register) if register.is_xmm() => 128,
        _ => ty.bits().max(64),
    }
}

fn aligned(offset: i64, alignment: i64) -> i64 {
    (offset + alignment - 1) / alignment * alignment
}

/// Hands out registers, and then memory.
struct Allocator {
    scalars: &'static [Register],
    vectors: &'static [Register],
    /// Whether a value uses up a register of each kind.
    by_position: bool,
    bytes: i64,
}

impl Allocator {
    fn new(scalars: &'static [Register], vectors: usize) -> Self {
        Self { scalars, vectors: &VECTORS[..vectors], by_position: false, bytes: 0 }
    }

    fn register(&mut self, is_vector: bool) -> Option<Register> {
        let (own, other) = match is_vector {
            true => (&mut self.vectors, &mut self.scalars),
            false => (&mut self.scalars, &mut self.vectors),
        };
        if self.by_position {
            other.split_off_first();
        }
        own.split_off_first().copied()
    }

    fn keep_pair_together(&mut self) {
        if self.scalars.len() < 2 {
            self.scalars = &[];
            self.bytes = aligned(self.bytes, 16);
        }
    }

    fn places(&mut self, ty: Type) -> Vec<Place> {
        let parts = if ty == Type::I128 { 2 } else { 1 };
        let size = i64::from(ty.bits() / parts / 8).max(WORD);
        let place = |_| {
            self.register(ty.is_vector()).map(Place::Register).unwrap_or_else(|| {
                self.bytes = aligned(self.bytes, size) + size;
                Place::Memory(self.bytes - size)
            })
        };
        (0..parts).map(place).collect()
    }
}
