//! What Cranelift's own Rust helpers do.

mod immediates;
mod lowering;
mod mid_end;
mod numerics;
mod operands;
#[cfg(test)]
mod tests;
mod types;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_isle::sema::TermId;
use shiftfold_semantics::Term;

use crate::isle::{Name, Stage};
use crate::run::{MemFlags, Run, Step, Val};

/// The outcome of a helper on integers.
pub(super) struct Computed {
    value: Term,
    /// For a partial helper, when it gives a value.
    succeeds: Option<Term>,
    /// When it does not panic.
    is_safe: Term,
    /// Where it succeeds, its value widened to 64 bits, and a plainer term for that.
    widened: Option<(Term, Term)>,
}

impl Computed {
    fn partial(self, succeeds: Term) -> Self {
        Self { succeeds: Some(succeeds), ..self }
    }

    fn panics_unless(self, is_safe: Term) -> Self {
        Self { is_safe: self.is_safe & is_safe, ..self }
    }
}

impl From<Term> for Computed {
    fn from(value: Term) -> Self {
        Self { value, succeeds: None, is_safe: Term::bool(true), widened: None }
    }
}

/// Cranelift's integer conditions, by their names in ISLE.
const CONDITIONS: [(Name, IntCC); 10] = [
    ("Equal", IntCC::Equal),
    ("NotEqual", IntCC::NotEqual),
    ("SignedLessThan", IntCC::SignedLessThan),
    ("SignedLessThanOrEqual", IntCC::SignedLessThanOrEqual),
    ("SignedGreaterThan", IntCC::SignedGreaterThan),
    ("SignedGreaterThanOrEqual", IntCC::SignedGreaterThanOrEqual),
    ("UnsignedLessThan", IntCC::UnsignedLessThan),
    ("UnsignedLessThanOrEqual", IntCC::UnsignedLessThanOrEqual),
    ("UnsignedGreaterThan", IntCC::UnsignedGreaterThan),
    ("UnsignedGreaterThanOrEqual", IntCC::UnsignedGreaterThanOrEqual),
];

impl Run<'_> {
    /// The result of the constructor `term`, if it has a model.
    pub(crate) fn model_constructor(&mut self, term: TermId, args: &[Val]) -> Step<Option<Val>> {
        let declared = self.program.term(term);
        let name = self.program.name(declared.name);
        if name == "value32_zeros_upper32" {
            return self.zeroes_upper_half(args[0].value()?).map(|zeroes| Some(Val::Bits(Term::bool(zeroes))));
        }
        if !declared.has_external_constructor() {
            return Ok(None);
        }
        if let Some(result) = self.shared_model(name, args)? {
            return Ok(Some(result));
        }
        match self.program.stage {
            Stage::MidEnd => self.mid_end_constructor(name, args),
            Stage::Lowering => self.lowering_constructor(declared, args),
        }
    }

    /// The outputs of the extractor `term`, if it has a model.
    pub(crate) fn model_extractor(&mut self, term: TermId, input: &Val) -> Step<Option<Val>> {
        let name = self.program.name(self.program.term(term).name);
        let stage_model = match (name, self.program.stage) {
            ("value_array_2" | "value_array_3" | "block_array_2", _) => Some(input.clone()),
            ("either_order", _) => {
                let (parts, first) = (input.parts()?, self.trail.choose(2));
                Some(Val::tuple([parts[first].clone(), parts[1 - first].clone()]))
            }
            ("value_type", _) => Some(Val::Type(self.graph[input.value()?].ty)),
            (_, Stage::MidEnd) => self.mid_end_extractor(name, input)?,
            (_, Stage::Lowering) => self.lowering_extractor(name, input)?,
        };
        match stage_model {
            None => self.shared_model(name, std::slice::from_ref(input)),
            some => Ok(some),
        }
    }

    /// The helpers of both stages. No name is both a constructor and a different extractor.
    fn shared_model(&mut self, name: Name, args: &[Val]) -> Step<Option<Val>> {
        if let Some(result) = self.type_model(name, args)? {
            return Ok(Some(result));
        }
        let integers = Vec::from_iter(args.iter().filter_map(|arg| arg.bits().ok()));
        if let [word] = integers[..]
            && ["power_of_two", "leading_", "trailing_", "ilog2"].iter().any(|part| name.contains(part))
            && word.as_const().is_none()
            && !self.path.counted.contains(&word)
        {
            self.path.counted.push(word);
        }
        let computed = match args.first() {
            Some(Val::Type(ty)) if name == "imm64_icmp" => {
                let (ty, cc) = (self.concrete(*ty)?, self.variant_name(&args[1])?);
                Some(immediates::compare(ty, cc, &integers))
            }
            Some(Val::Type(ty)) => match immediates::typed(name) {
                Some(model) => Some(immediates::apply(model, self.concrete(*ty)?, &integers)),
                None => None,
            },
            _ if integers.len() < args.len() => None,
            _ => numerics::model(name, &integers).or_else(|| immediates::untyped(name, &integers)),
        };
        if let Some(Computed { value, succeeds, is_safe, widened }) = computed {
            self.path.widened.extend(succeeds.zip(widened));
            self.require(is_safe, || format!("the compiler panics in `{name}`"))?;
            return Ok(Some(succeeds.map_or(Val::Bits(value), |succeeds| Val::Bits(value).when(succeeds))));
        }
        Ok(Some(match name {
            "unit" => Val::Opaque,
            // Switching a rule off is tried where its result is reached.
            "rule_enabled" => Val::Bits(Term::bool(true)),
            "value_array_2" | "value_array_3" | "block_array_2" => Val::tuple(args.iter().cloned()),
            "mem_flags_trusted" | "mem_flags_trusted_data" => Val::Bits(MemFlags::trusted().0),
            "mem_flags_intern" => args[0].clone(),
            "mem_flags_data" => Val::option(Some(args[0].clone())),
            "little_or_native_endian" => args[0].clone().when(!MemFlags(args[0].bits()?).big_endian()),
            "intcc_swap_args" => self.map_condition(&args[0], CondCode::swap_args)?,
            "intcc_complement" => self.map_condition(&args[0], CondCode::complement)?,
            "intcc_unsigned" => self.map_condition(&args[0], IntCC::unsigned)?,
            "intcc_without_eq" => self.map_condition(&args[0], IntCC::without_equal)?,
            "signed_cond_code" | "unsigned_cond_code" => {
                let is_signed = self.variant_name(&args[0])?.starts_with("Signed");
                args[0].clone().when(Term::bool(is_signed == (name == "signed_cond_code")))
            }
            _ => return Ok(None),
        }))
    }

    fn map_condition(&mut self, cc: &Val, map: fn(IntCC) -> IntCC) -> Step<Val> {
        let name = self.variant_name(cc)?;
        let mapped = CONDITIONS.iter().find(|(own, _)| *own == name).map(|&(_, cc)| map(cc));
        let (name, _) = CONDITIONS.iter().find(|(_, cc)| Some(*cc) == mapped).expect("the list is whole");
        Ok(Val::variant(name, []))
    }
}
