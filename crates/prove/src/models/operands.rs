//! x86 operands. Cranelift has some sixty types for them; here each is a `Reg`, a `Mem` or an
//! `Imm`, and one conversion serves for all.

use cranelift_isle::sema;
use shiftfold_semantics::Term;

use crate::run::Address;
use crate::run::{MemFlags, NodeId, Run, Step, Val, ValueId};

/// What the name of an operand type says about it.
#[derive(Clone, Copy)]
struct Kind {
    /// How wide its registers must be.
    class: Option<u32>,
    /// It holds a register or something else.
    is_choice: bool,
    takes_immediates: bool,
    is_aligned: bool,
    /// The width of its memory form.
    width: Option<u32>,
}

impl Kind {
    fn of(ty: &str) -> Option<Self> {
        let ty = ty.strip_prefix("Writable").unwrap_or(ty);
        let class = match ty.get(..3)? {
            "Gpr" => Some(64),
            "Xmm" => Some(128),
            "Reg" if ty != "RegisterClass" => None,
            _ => return None,
        };
        Some(Self {
            class,
            is_choice: ty.contains("Mem"),
            takes_immediates: ty.contains("Imm"),
            is_aligned: ty.contains("Aligned"),
            width: ty.trim_start_matches(char::is_alphabetic).parse().ok(),
        })
    }
}

fn memory(address: Val) -> Val {
    Val::variant("Mem", [("addr", address)])
}

fn immediate(simm32: Term) -> Val {
    Val::variant("Imm", [("simm32", Val::Bits(simm32))])
}

impl Run<'_> {
    pub(super) fn operand_constructor(&mut self, term: &sema::Term, args: &[Val]) -> Step<Option<Val>> {
        let (name, result) = (self.program.name(term.name), self.program.type_name(term.ret_ty));
        let operand = match args {
            _ if self.program.is_own(term.decl_pos) => return Ok(None),
            [Val::Value(load)] if name.starts_with("sink_load") => {
                let node = self.defining_node(*load).expect("it has been matched as a load");
                self.sink_with_address(node)?
            }
            [Val::Value(value)] if name.starts_with("put_in_") => match Kind::of(result) {
                Some(kind) => self.operand_for(*value, kind, name)?,
                None => return Ok(None),
            },
            [Val::Bits(simm32)] if name.ends_with("_imm") && simm32.width() == 32 => immediate(*simm32),
            [Val::Type(ty), operand] if name.ends_with("_for_ty") => {
                let ty = self.concrete(*ty)?;
                if Kind::of(result).and_then(|kind| kind.width) != Some(ty.bits()) {
                    return self.forbid(format!("the compiler panics: `{name}` is given an {ty}"));
                }
                operand.clone()
            }
            [Val::Type(ty), operand] if name == "gpr_mem_as_gpr_mem_32_or_widened_in_reg" => {
                let is_memory = !matches!(operand.find_field("addr"), None | Some(Val::Address(Address::Pool(_))));
                if is_memory && self.concrete(*ty)?.bits() != 32 {
                    return self.forbid("the compiler panics: it widens a narrow load");
                }
                operand.clone()
            }
            [operand] if ["_to_", "_as_", "_new"].iter().any(|part| name.contains(part)) => operand.clone(),
            _ => return Ok(None),
        };
        match Kind::of(result) {
            Some(kind) => self.convert(operand, kind, name).map(Some),
            None => Ok((result == "SyntheticAmode").then_some(operand)),
        }
    }

    fn convert(&mut self, operand: Val, to: Kind, helper: &str) -> Step<Val> {
        let operand = match operand {
            Val::Reg(_) if to.is_choice => Val::variant("Reg", [("reg", operand)]),
            Val::Reg(_) | Val::Variant("Reg" | "Mem" | "Imm", _) => operand,
            address => memory(address),
        };
        if let Val::Reg(reg) = operand.find_field("reg").unwrap_or(&operand)
            && to.class.is_some_and(|class| class != self.machine.width(*reg))
        {
            return self.forbid(format!("the compiler panics: `{helper}` is given a register of the wrong class"));
        }
        match operand.find_field("addr") {
            // Cranelift keeps memory that it knows to be aligned. Loading it means the same.
            Some(address) if to.is_aligned && !matches!(address, Val::Address(Address::Pool(_))) => {
                self.note_aligned(address, helper, MemFlags::aligned)?;
                let load = self.instruction("movdqu_a", std::slice::from_ref(&operand))?;
                self.emit(load.field("inst")?)?;
                self.convert(load.field("xmm")?.clone(), to, helper)
            }
            _ => Ok(operand),
        }
    }

    /// An immediate if `value` is a small constant, memory if it is another or a load that can be
    /// sunk, and else its register.
    fn operand_for(&mut self, value: ValueId, kind: Kind, helper: &str) -> Step<Val> {
        if let Some(width) = kind.width
            && self.type_of(value)?.bits() != width
        {
            let ty = self.type_of(value)?;
            return self.forbid(format!("the compiler panics: `{helper}` is given an {ty}"));
        }
        if let Some(constant) = self.signed_iconst(value)? {
            if kind.takes_immediates && self.branch(constant.equals(constant.low(32).sext(64))) {
                return Ok(immediate(constant.low(32)));
            }
            let bytes = self.bits(value)?.zext(kind.class.unwrap_or(64));
            return Ok(memory(Val::Address(Address::Pool(bytes))));
        }
        match self.sinkable_load(value, |bits| bits >= 32)? {
            Some(node) => self.sink_with_address(node).map(memory),
            None => self.only_register(value),
        }
    }

    fn sinkable_load(&mut self, value: ValueId, allows: impl Fn(u32) -> bool) -> Step<Option<NodeId>> {
        self.settle()?;
        if !self.types.split(self.trail, self.graph[value].ty, |ty| allows(ty.bits()))? || !self.is_sinkable(value) {
            return Ok(None);
        }
        let Some(node) = self.defining_node(value) else { return Ok(None) };
        if !self.has_opcode(node, "Load", "Load")? {
            return Ok(None);
        }
        let flags = MemFlags(self.graph[node].data.field("flags")?.bits()?);
        Ok((!self.branch(flags.big_endian())).then_some(node))
    }

    pub(super) fn operand_extractor(&mut self, name: &str, input: &Val) -> Step<Option<Val>> {
        if let Some(size) = name.strip_prefix("sinkable_load") {
            let allows = |bits| match size {
                "" => bits >= 32,
                "_exact" => true,
                _ => size[1..].parse() == Ok(bits),
            };
            return Ok(Some(Val::option(self.sinkable_load(input.value()?, allows)?.map(|_| input.clone()))));
        }
        let simm32 = input.find_field("simm32").map(Val::bits).transpose()?;
        let narrowed = |width| match simm32 {
            Some(imm) => Val::Bits(imm.low(width)).when(imm.equals(imm.low(width).sext(32))),
            None => Val::option(None),
        };
        Ok(Some(match name {
            "simm32_from_value" => match self.signed_iconst(input.value()?)? {
                Some(constant) => immediate(constant.low(32)).when(constant.equals(constant.low(32).sext(64))),
                None => Val::option(None),
            },
            "is_imm8" | "is_simm8" | "is_imm8_xmm" => narrowed(8),
            "is_imm16" | "is_simm16" => narrowed(16),
            "is_imm32" | "is_simm32" => narrowed(32),
            "is_gpr_mem" | "is_xmm_mem" => Val::option(simm32.is_none().then(|| input.clone())),
            "is_gpr" | "is_xmm" | "is_xmm_32" | "is_xmm_64" | "is_xmm_128" => {
                Val::option(input.find_field("reg").cloned())
            }
            "is_mem" | "is_mem_32" | "is_mem_64" | "is_mem_128" => Val::option(input.find_field("addr").cloned()),
            _ => return Ok(None),
        }))
    }
}
