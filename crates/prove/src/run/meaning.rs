//! The bits of values, and what instructions do.

use cranelift_codegen::ir::{Opcode, Type};
use shiftfold_semantics::Term;
use shiftfold_semantics::clif::{self, Immediate, IntCC, TrapCode};

use super::{MemFlags, NodeId, Run, Step, Stop, Val, ValueId, unsupported};
use crate::run::machine::Access;

/// Everything that can be seen of one instruction.
pub(crate) struct Effect {
    pub(crate) results: Vec<Term>,
    /// The trap's code, or zero.
    pub(crate) trap: Term,
    pub(crate) load: Option<Access>,
    pub(crate) store: Option<Access>,
    /// Whether a conditional branch goes to its first target.
    pub(crate) taken: Option<Term>,
}

impl Effect {
    pub(crate) fn none() -> Self {
        Self { results: Vec::new(), trap: Term::zero(8), load: None, store: None, taken: None }
    }
}

/// Floats are only moved and masked, so they pass for integers.
fn plain(ty: Type) -> clif::Type {
    clif::Type::vector(ty.lane_bits(), ty.lane_count())
}

impl Run<'_> {
    pub(crate) fn bits(&mut self, value: ValueId) -> Step<Term> {
        if let Some(bits) = self.graph[value].bits {
            return Ok(bits);
        }
        let ty = self.type_of(value)?;
        let nodes = self.graph[value].nodes.clone();
        if let Some(node) = nodes.into_iter().find(|&node| self.awaits_link(node)) {
            self.link_node(node)?;
        }
        if self.graph[value].bits.is_none() {
            let bits = self.arbitrary(ty);
            self.set_bits(value, bits)?;
        }
        Ok(self.graph[value].bits.expect("they have been set"))
    }

    /// A variable a lane, so that the queries for the lanes of a vector are all alike.
    fn arbitrary(&mut self, ty: Type) -> Term {
        Term::from_lanes(Vec::from_iter((0..ty.lane_count()).map(|_| self.path.variable(ty.lane_bits()))))
    }

    pub(crate) fn set_bits(&mut self, value: ValueId, bits: Term) -> Step<()> {
        if let Some(known) = self.graph[value].bits {
            return self.path.equate(known, bits);
        }
        self.graph[value].bits = Some(bits);
        self.graph[value].low_byte.map_or(Ok(()), |low| self.path.equate(low, bits.low(8)))
    }

    /// The bytes of a `Constant`.
    pub(crate) fn constant_bits(&mut self, constant: &Val) -> Step<Term> {
        match constant {
            Val::Value(value) => self.bits(*value),
            other => other.bits(),
        }
    }

    /// The low byte of `value`, without deciding its type. A shift reads no more of its amount,
    /// so one proof serves for amounts of every type.
    pub(crate) fn low_byte(&mut self, value: ValueId) -> Step<Term> {
        self.settle()?;
        let low = match (self.graph[value].bits, self.graph[value].low_byte, self.graph.definition(value)) {
            (Some(bits), ..) => return Ok(bits.low(8)),
            (_, Some(low), _) => low,
            (.., None) => self.path.variable(8),
            (.., Some((node, Opcode::Iconst))) => self.graph[node].data.field("imm")?.bits()?.low(8),
            _ => return Ok(self.bits(value)?.low(8)),
        };
        self.graph[value].low_byte = Some(low);
        Ok(low)
    }

    fn awaits_link(&self, node: NodeId) -> bool {
        self.graph[node].settled.is_some() && !self.graph[node].linked
    }

    /// Ties each value that is in use to the nodes that it has been matched as since.
    pub(crate) fn link(&mut self) -> Step<()> {
        self.settle()?;
        let mut progress = true;
        while std::mem::take(&mut progress) {
            for node in self.graph.nodes() {
                if !self.awaits_link(node) {
                    continue;
                }
                let results = || self.graph[node].results.iter().map(|&value| &self.graph[value]);
                let is_needed = results().any(|value| {
                    let settled = value.nodes.iter().filter(|&&n| self.graph[n].settled.is_some());
                    value.bits.is_some() || settled.count() > 1
                });
                match (results().find_map(|value| value.low_byte), self.graph[node].settled) {
                    (None, _) if !is_needed => {}
                    (Some(low), Some((Opcode::Iconst, _))) if !is_needed => {
                        self.path.equate(low, self.graph[node].data.field("imm")?.bits()?.low(8))?;
                    }
                    _ => {
                        self.link_node(node)?;
                        progress = true;
                    }
                }
            }
        }
        Ok(())
    }

    fn link_node(&mut self, node: NodeId) -> Step<()> {
        self.graph[node].linked = true;
        match self.effect(node) {
            Ok(effect) => {
                if !self.is_root(node) {
                    // It has run before the root, so it has not trapped.
                    self.path.assume(effect.trap.is_zero())?;
                }
                let results = self.graph[node].results.clone().into_iter().zip(effect.results);
                results.into_iter().try_for_each(|(value, bits)| self.set_bits(value, bits))
            }
            Err(Stop::Unsupported(_)) => {
                self.graph.meaningless = self.graph[node].settled.map(|(opcode, _)| opcode);
                Ok(())
            }
            Err(stop) => Err(stop),
        }
    }

    pub(crate) fn effect(&mut self, node: NodeId) -> Step<Effect> {
        use Opcode::*;
        self.settle()?;
        let Some((opcode, controlling)) = self.graph[node].settled else {
            return unsupported("the rule does not say which opcodes it matches");
        };
        let ty = self.concrete(controlling)?;
        let (data, args) = (self.graph[node].data.clone(), self.graph[node].args());
        let mut effect = Effect::none();
        match opcode {
            Iconst | F16const | F32const | F64const => {
                effect.results = vec![data.field("imm")?.bits()?.low(ty.bits())];
            }
            Vconst | F128const => {
                effect.results = vec![self.constant_bits(data.field("constant_handle")?)?];
            }
            Brif => effect.taken = Some(self.bits(args[0])?.is_nonzero()),
            Trapz | Trapnz => {
                let traps = self.bits(args[0])?.is_zero().equals(Term::bool(opcode == Trapz));
                effect.trap = traps.ite(data.field("code")?.bits()?, effect.trap);
            }
            _ if opcode.can_load() || opcode.can_store() => self.access(node, opcode, ty, &mut effect)?,
            _ => self.compute(node, opcode, ty, &mut effect)?,
        }
        Ok(effect)
    }

    fn access(&mut self, node: NodeId, opcode: Opcode, ty: Type, effect: &mut Effect) -> Step<()> {
        let (data, args) = (self.graph[node].data.clone(), self.graph[node].args());
        let ty = self.graph[node].results.first().copied().map_or(Ok(ty), |v| self.type_of(v))?;
        let Ok(kind) = clif::access(&opcode.to_string(), plain(ty)) else { return no_meaning(opcode) };
        let flags = MemFlags(data.field("flags")?.bits()?);
        let address = self.bits(args[args.len() - 1])? + data.field("offset")?.bits()?.sext(64);
        let big_endian = flags.big_endian();
        let lane_bits = if ty.is_vector() { kind.bits / ty.lane_count() } else { kind.bits };
        let ordered = |bytes: Term| {
            let lanes = bytes.lanes(lane_bits).into_iter();
            Term::from_lanes(lanes.map(|lane| big_endian.ite(lane.bswap(), lane)))
        };
        if kind.is_store {
            let bytes = ordered(kind.stored(self.bits(args[0])?));
            effect.store = Some(Access { address, bytes, flags });
        } else {
            let bytes = self.graph[node].loaded.unwrap_or_else(|| self.path.variable(kind.bits));
            self.graph[node].loaded = Some(bytes);
            effect.results = vec![kind.loaded(ordered(bytes)).term];
            effect.load = Some(Access { address, bytes, flags });
        }
        Ok(())
    }

    fn compute(&mut self, node: NodeId, opcode: Opcode, ty: Type, effect: &mut Effect) -> Step<()> {
        use Opcode::*;
        let data = self.graph[node].data.clone();
        let mut args = Vec::new();
        for (index, arg) in self.graph[node].args().into_iter().enumerate() {
            args.push(if index == 1 && matches!(opcode, Ishl | Ushr | Sshr | Rotl | Rotr) {
                clif::Value { ty: clif::Type::I8, term: self.low_byte(arg)? }
            } else {
                clif::Value { ty: plain(self.type_of(arg)?), term: self.bits(arg)? }
            });
        }
        let immediate = match opcode {
            Icmp => {
                let name = self.variant_name(data.field("cond")?)?;
                Immediate::Cond(IntCC::parse(name).expect("both lists are Cranelift's"))
            }
            Extractlane | Insertlane => {
                let lane = data.field("imm")?.bits()?;
                let index = self.path.resolve(lane).as_u128();
                let index = index.unwrap_or_else(|| self.trail.choose(ty.lane_count() as usize) as u128);
                self.path.equate(lane, lane.like(index))?;
                Immediate::Lane(index as u8)
            }
            Shuffle => Immediate::Bits(data.field("imm")?.bits()?),
            // The real code may be symbolic, and replaces this one below.
            UaddOverflowTrap => Immediate::Trap(TrapCode::INTEGER_OVERFLOW),
            _ => Immediate::None,
        };
        let result = self.graph[node].results.first().copied();
        let result = result.map(|value| self.type_of(value)).transpose()?.map(plain);
        let Ok(outcome) = clif::apply(&opcode.to_string(), result, &args, immediate) else {
            return no_meaning(opcode);
        };
        let own_code = data.find_field("code").map(Val::bits).transpose()?;
        for (traps, code) in outcome.traps {
            let code = own_code.unwrap_or(Term::constant(8, code.0.into()));
            effect.trap = traps.ite(code, effect.trap);
        }
        effect.results = outcome.results.into_iter().map(|value| value.term).collect();
        Ok(())
    }
}

fn no_meaning<T>(opcode: Opcode) -> Step<T> {
    unsupported(format!("the meaning of `{opcode}` is not modelled"))
}
