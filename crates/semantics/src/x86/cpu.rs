//! Runs decoded instructions on symbolic registers.

use iced_x86::{EncodingKind, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::{Flags, Unsupported, execute, write_register};
use crate::Term;

const STACK_POINTER: usize = 4;

/// The registers of a processor.
#[derive(Clone, Debug)]
pub struct Cpu {
    /// The general registers, in the order of their encoding: `rax`, `rcx`, `rdx`, `rbx`, `rsp`...
    pub gpr: [Term; 16],
    /// The low 128 bits of the vector registers.
    pub xmm: [Term; 16],
    /// The status flags.
    pub flags: Flags,
    /// The address of what the decoder calls address zero.
    pub code_base: Term,
}

/// Little-endian memory, as an instruction sees it.
pub trait Memory {
    /// Reads `bits` bits at the 64-bit `address`.
    fn load(&mut self, address: Term, bits: u32) -> Term;
    /// Writes `value` at the 64-bit `address`.
    fn store(&mut self, address: Term, value: Term);
}

/// Where execution goes after an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To this decoder address if the condition holds, else to the next instruction.
    Branch(Term, u64),
    /// To a computed address.
    Jump(Term),
    /// To the address that `ret` popped.
    Return(Term),
    /// Nowhere: the instruction always faults.
    Trap,
}

/// What an instruction does besides changing registers and memory.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Where execution goes.
    pub flow: Flow,
    /// When it raises a divide error instead.
    pub divide_error: Term,
    /// When its memory operand lacks the alignment that it demands.
    pub misaligned: Term,
}

#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Memory(Term, u32),
    Value(Term),
}

impl Cpu {
    /// Executes `inst`.
    pub fn step(&mut self, inst: &Instruction, memory: &mut impl Memory) -> Result<Step, Unsupported> {
        let mnemonic = format!("{:?}", inst.mnemonic()).to_lowercase();
        let unsupported = || Unsupported(mnemonic.clone());
        let never = Term::bool(false);
        let mut step = Step { flow: Flow::Next, divide_error: never, misaligned: never };
        let has_extras =
            inst.has_lock_prefix() || inst.has_segment_prefix() || inst.has_op_mask() || inst.is_broadcast();
        match inst.mnemonic() {
            Mnemonic::Nop => return Ok(step),
            Mnemonic::Ud2 => return Ok(Step { flow: Flow::Trap, ..step }),
            _ if has_extras => return Err(unsupported()),
            _ if inst.is_jmp_short_or_near() || inst.is_jcc_short_or_near() => {
                let taken = self.flags.condition(&mnemonic[1..]).unwrap_or(!never);
                return Ok(Step { flow: Flow::Branch(taken, inst.near_branch_target()), ..step });
            }
            _ => {}
        }
        let places: Vec<Place> =
            (0..inst.op_count()).map(|index| self.place(inst, index)).collect::<Option<_>>().ok_or_else(unsupported)?;
        if let Some(flow) = self.control(inst, &places, memory) {
            return Ok(Step { flow, ..step });
        }
        for place in &places {
            if let (Place::Memory(address, 128), true) = (*place, needs_alignment(inst, &mnemonic)) {
                step.misaligned = address.low(4).is_nonzero();
            }
        }
        let (sources, destinations) = self.roles(inst, &mnemonic, places);
        let name = if inst.mnemonic() == Mnemonic::Imul && inst.op_count() == 1 { "imul_wide" } else { &mnemonic };
        let inputs: Vec<_> = sources.iter().map(|&place| self.read(place, memory)).collect();
        let bits = destinations.first().map_or(0, |place| place.bits());
        let effect = execute(name, bits, &inputs, &self.flags)?;
        // Where `mulx` names one register twice, the first operand wins.
        for (place, value) in destinations.into_iter().zip(effect.outputs).rev() {
            self.write(place, value, memory);
        }
        self.flags = effect.flags;
        Ok(Step { divide_error: effect.fault, ..step })
    }

    /// The stack and indirect jumps.
    fn control(&mut self, inst: &Instruction, places: &[Place], memory: &mut impl Memory) -> Option<Flow> {
        let top = self.gpr[STACK_POINTER];
        let moved = top + Term::signed(64, inst.stack_pointer_increment().into());
        Some(match (inst.mnemonic(), places) {
            (Mnemonic::Push, &[source]) if source.bits() == 64 => {
                let value = self.read(source, memory);
                memory.store(moved, value);
                self.gpr[STACK_POINTER] = moved;
                Flow::Next
            }
            (Mnemonic::Pop, &[destination @ Place::Register(register)]) if register.is_gpr64() => {
                self.gpr[STACK_POINTER] = moved;
                let value = memory.load(top, 64);
                self.write(destination, value, memory);
                Flow::Next
            }
            (Mnemonic::Ret, _) => {
                self.gpr[STACK_POINTER] = moved;
                Flow::Return(memory.load(top, 64))
            }
            (Mnemonic::Jmp, &[target]) if inst.is_jmp_near_indirect() => Flow::Jump(self.read(target, memory)),
            _ => return None,
        })
    }

    /// The operands that are read and those that are written, implicit ones included.
    fn roles(&self, inst: &Instruction, mnemonic: &str, mut places: Vec<Place>) -> (Vec<Place>, Vec<Place>) {
        use Mnemonic::*;
        let pair = |bits| match bits {
            8 => vec![Place::Register(Register::AX)],
            16 => [Register::AX, Register::DX].map(Place::Register).to_vec(),
            32 => [Register::EAX, Register::EDX].map(Place::Register).to_vec(),
            _ => [Register::RAX, Register::RDX].map(Place::Register).to_vec(),
        };
        let implicit_bits = match inst.mnemonic() {
            Cbw | Cwd => 16,
            Cwde | Cdq => 32,
            _ => places.last().map_or(64, |place| place.bits()),
        };
        let implicit = pair(implicit_bits);
        match (inst.mnemonic(), &*places) {
            (Cbw | Cwde | Cdqe, _) => return (vec![implicit[0]], vec![implicit[0]]),
            (Cwd | Cdq | Cqo, _) => return (vec![implicit[0]], vec![implicit[1]]),
            (Mul | Imul, &[factor]) => return (vec![implicit[0], factor], implicit),
            (Div | Idiv, &[divisor]) => return ([&implicit[..], &[divisor]].concat(), implicit),
            (Mulx, &[high, low, factor]) => return (vec![factor, implicit[1]], vec![high, low]),
            (Xchg, _) => return (places.clone(), places),
            (Pblendvb | Blendvps | Blendvpd, _) => places.push(Place::Register(Register::XMM0)),
            (Lea, &[_, Place::Memory(address, _)]) => places[1] = Place::Value(address),
            // A signed index in a register selects the word, and not only the bit.
            (Bt | Bts | Btr | Btc, &[Place::Memory(address, bits), Place::Register(index)]) => {
                let word = self.register(index).above(bits.ilog2()).sext(64);
                places[0] = Place::Memory(address + word * word.like((bits / 8).into()), bits);
            }
            (_, []) => return (Vec::new(), Vec::new()),
            _ => {}
        }
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(inst);
        // The decoder reports `xor r, r` and its kin as reading nothing.
        let is_idiom = inst.op_count() == 2 && info.op1_access() == OpAccess::None;
        let reads_first = info.op0_access() != OpAccess::Write || is_idiom || mnemonic.starts_with("cmov");
        let writes_first = info.op0_access() != OpAccess::Read;
        (places[usize::from(!reads_first)..].to_vec(), places[..usize::from(writes_first)].to_vec())
    }

    fn place(&self, inst: &Instruction, index: u32) -> Option<Place> {
        let immediate = |bits| Some(Place::Value(Term::constant(bits, inst.immediate(index).into())));
        match inst.op_kind(index) {
            OpKind::Register => {
                let register = inst.op_register(index);
                (register.is_gpr() || (register.is_xmm() && register.number() < 16))
                    .then_some(Place::Register(register))
            }
            OpKind::Memory => Some(Place::Memory(self.address(inst)?, 8 * inst.memory_size().size() as u32))
                .filter(|place| matches!(place.bits(), 8..=128) || inst.mnemonic() == Mnemonic::Lea),
            OpKind::Immediate8 => immediate(8),
            OpKind::Immediate16 | OpKind::Immediate8to16 => immediate(16),
            OpKind::Immediate32 | OpKind::Immediate8to32 => immediate(32),
            OpKind::Immediate64 | OpKind::Immediate8to64 | OpKind::Immediate32to64 => immediate(64),
            _ => None,
        }
    }

    fn address(&self, inst: &Instruction) -> Option<Term> {
        let part = |register: Register| match register {
            Register::None => Some(Term::zero(64)),
            // The decoder has added the instruction's own address to the displacement.
            Register::RIP => Some(self.code_base),
            _ => register.is_gpr64().then(|| self.register(register)),
        };
        let (base, index) = (part(inst.memory_base())?, part(inst.memory_index())?);
        Some(
            base + index * index.like(inst.memory_index_scale().into())
                + base.like(inst.memory_displacement64().into()),
        )
    }

    fn register(&self, register: Register) -> Term {
        match register.full_register().number() {
            number if register.is_xmm() => self.xmm[number],
            number => self.gpr[number].slice(lowest_bit(register), 8 * register.size() as u32),
        }
    }

    fn read(&self, place: Place, memory: &mut impl Memory) -> Term {
        match place {
            Place::Register(register) => self.register(register),
            Place::Memory(address, bits) => memory.load(address, bits),
            Place::Value(value) => value,
        }
    }

    fn write(&mut self, place: Place, value: Term, memory: &mut impl Memory) {
        match place {
            Place::Register(register) if register.is_xmm() => self.xmm[register.number()] = value,
            Place::Register(register) => {
                let whole = &mut self.gpr[register.full_register().number()];
                *whole = match lowest_bit(register) {
                    0 => write_register(*whole, value),
                    low => whole.splice(low, value),
                };
            }
            Place::Memory(address, _) => memory.store(address, value),
            Place::Value(_) => unreachable!("an immediate is not written"),
        }
    }
}

impl Place {
    fn bits(self) -> u32 {
        match self {
            Self::Register(register) => 8 * register.size() as u32,
            Self::Memory(_, bits) => bits,
            Self::Value(value) => value.width(),
        }
    }
}

fn lowest_bit(register: Register) -> u32 {
    if matches!(register, Register::AH | Register::CH | Register::DH | Register::BH) { 8 } else { 0 }
}

/// Whether a 128-bit memory operand must be aligned.
fn needs_alignment(inst: &Instruction, mnemonic: &str) -> bool {
    match mnemonic.trim_start_matches('v') {
        "movdqa" | "movaps" | "movapd" => true,
        "movdqu" | "movups" | "movupd" => false,
        _ => inst.encoding() == EncodingKind::Legacy,
    }
}
