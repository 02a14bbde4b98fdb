//! The helpers that read the function and emit code in x86-64 lowering.

use cranelift_codegen::ir::types::I128;
use cranelift_isle::sema;
use shiftfold_semantics::Term;

use crate::isle::Name;
use crate::run::Address;
use crate::run::machine::{can_read_high_bytes, feature};
use crate::run::{Run, Step, Val, ValueId, unsupported};

/// x86's conditions, each beside its inverse.
const INVERSES: [(Name, Name); 8] =
    [("O", "NO"), ("B", "NB"), ("Z", "NZ"), ("BE", "NBE"), ("S", "NS"), ("L", "NL"), ("LE", "NLE"), ("P", "NP")];

impl Run<'_> {
    pub(super) fn lowering_constructor(&mut self, term: &sema::Term, args: &[Val]) -> Step<Option<Val>> {
        let name = self.program.name(term.name);
        if let Some(form) = name.strip_prefix("x64_").and_then(|name| name.strip_suffix("_raw")) {
            return self.instruction(form, args).map(Some);
        }
        if let Some(condition) = cpu_test(name).filter(|_| args.is_empty()) {
            return Ok(Some(Val::Bits(condition)));
        }
        let named = |name| Val::variant(name, []);
        Ok(Some(match name {
            "emit" => self.emit(&args[0]).map(|()| Val::Opaque)?,
            "can_read_high_bytes" => Val::Bits(can_read_high_bytes()),
            "mark_value_used" => {
                self.note_use(args[0].value()?);
                Val::Opaque
            }
            "output" | "output_pair" | "output_none" | "value_reg" | "value_regs" => Val::tuple(args.iter().cloned()),
            "value_regs_len" => Val::Bits(Term::constant(64, args[0].parts()?.len() as u128)),
            "value_regs_get" => {
                let (regs, index) = (args[0].parts()?, args[1].bits()?);
                match (0..regs.len()).find(|&i| self.branch(index.equals(index.like(i as u128)))) {
                    Some(index) => regs[index].clone(),
                    None => return self.forbid("the compiler panics: `value_regs_get` asks for a missing register"),
                }
            }
            "put_in_regs" => Val::tuple(self.registers_of(args[0].value()?)?.into_iter().map(Val::Reg)),
            "put_in_reg" => self.only_register(args[0].value()?)?,
            "temp_writable_gpr" => Val::Reg(self.machine.temporary(64)),
            "temp_writable_xmm" => Val::Reg(self.machine.temporary(128)),
            "temp_writable_reg" => match self.concrete(args[0].ty()?)? {
                I128 => return self.forbid("the compiler panics: an i128 needs two registers"),
                ty => Val::Reg(self.machine.temporary(if ty.is_int() { 64 } else { 128 })),
            },
            "x64_mulxl_rvm_hi" | "x64_mulxq_rvm_hi" => {
                let outputs = self.instruction(&name["x64_".len()..name.len() - "_hi".len()], args)?;
                self.emit(outputs.field("inst")?)?;
                outputs.field("regs")?.parts()?[0].clone()
            }

            "is_sinkable_inst" => {
                let value = args[0].value()?;
                let node = if self.is_sinkable(value) { self.defining_node(value) } else { None };
                Val::option(node.map(Val::Node))
            }
            "sink_inst" => self.sink(args[0].node()?).map(|_| Val::Opaque)?,
            "value_is_unused" => {
                let value = args[0].value()?;
                let is_unused = self.graph.noted(&self.machine.unused, value).unwrap_or_else(|| self.trail.flip());
                self.machine.unused.push((value, is_unused));
                Val::Bits(Term::bool(is_unused))
            }
            "invalid_reg" => Val::Reg(self.machine.temporary(64)),
            "emit_u64_le_const" | "emit_u128_le_const" => Val::Address(Address::Pool(args[0].bits()?)),
            "emit_u64_be_const" | "emit_u128_be_const" => Val::Address(Address::Pool(args[0].bits()?.bswap())),
            "const_to_vconst" => Val::Address(Address::Pool(self.constant_bits(&args[0])?)),
            "amode_try_offset" => {
                let ((address, flags), offset) = (self.address(&args[0])?, args[1].bits()?.sext(64));
                Val::Address(Address::At(address + offset, flags)).when(self.path.variable(1))
            }

            "shift_amount_masked" => {
                let lane_bits = self.concrete(args[0].ty()?)?.lane_bits();
                Val::Bits(args[1].bits()?.low(lane_bits.ilog2()).zext(8))
            }
            "operand_size_of_type_32_64" => {
                named(if self.concrete(args[0].ty()?)?.bits() == 64 { "Size64" } else { "Size32" })
            }
            "raw_operand_size_of_type" => match self.concrete(args[0].ty()?)?.lane_bits() {
                8 => named("Size8"),
                16 => named("Size16"),
                32 => named("Size32"),
                64 => named("Size64"),
                _ => return self.forbid("the compiler panics: no operand has 128 bits"),
            },
            "ext_mode" => {
                let (from, to) = (args[0].bits()?, args[1].bits()?);
                let modes =
                    [(8, 16, "BL"), (8, 32, "BL"), (8, 64, "BQ"), (16, 32, "WL"), (16, 64, "WQ"), (32, 64, "LQ")];
                let mut modes = modes.into_iter();
                match modes.find(|&(a, b, _)| self.branch(from.equals(from.like(a)) & to.equals(to.like(b)))) {
                    Some((.., mode)) => named(mode),
                    None => return self.forbid("the compiler panics: `ext_mode` has no such extension"),
                }
            }
            "intcc_to_cc" => named(match self.variant_name(&args[0])? {
                "Equal" => "Z",
                "NotEqual" => "NZ",
                "SignedLessThan" => "L",
                "SignedLessThanOrEqual" => "LE",
                "SignedGreaterThan" => "NLE",
                "SignedGreaterThanOrEqual" => "NL",
                "UnsignedLessThan" => "B",
                "UnsignedLessThanOrEqual" => "BE",
                "UnsignedGreaterThan" => "NBE",
                _ => "NB",
            }),
            "cc_invert" => {
                let cc = self.variant_name(&args[0])?;
                let mut pairs = INVERSES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
                named(pairs.find(|(own, _)| *own == cc).expect("the list is whole").1)
            }
            _ => return self.operand_constructor(term, args),
        }))
    }

    pub(super) fn lowering_extractor(&mut self, name: &str, input: &Val) -> Step<Option<Val>> {
        Ok(Some(match name {
            "def_inst" => Val::option(self.defining_node(input.value()?).map(Val::Node)),
            "inst_data_value" | "first_result" => {
                let node = input.node()?;
                self.settle()?;
                match (name, self.graph[node].results.first()) {
                    ("first_result", result) => Val::option(result.copied().map(Val::Value)),
                    (_, Some(&result)) => Val::tuple([Val::Type(self.graph[result].ty), input.clone()]),
                    (_, None) => Val::tuple([Val::Opaque, input.clone()]),
                }
            }
            "inst_results" => {
                self.settle()?;
                if self.graph[input.node()?].settled.is_none() {
                    return unsupported("it asks for an instruction's results before it has tested the opcode");
                }
                Val::tuple(self.graph[input.node()?].results.iter().copied().map(Val::Value))
            }
            "value_slice_empty" => Val::Opaque.when(Term::bool(input.parts()?.is_empty())),
            "value_slice_unwrap" => {
                let halves = input.parts()?.split_first();
                Val::option(halves.map(|(first, rest)| Val::tuple([first.clone(), Val::Tuple(rest.into())])))
            }
            "i64_from_iconst" => Val::option(self.signed_iconst(input.value()?)?.map(Val::Bits)),
            "maybe_uextend" => {
                let value = input.value()?;
                let extended = match self.defining_node(value) {
                    Some(node) if self.has_opcode(node, "Unary", "Uextend")? => self.graph[node].args()[0],
                    _ => value,
                };
                Val::option(Some(Val::Value(extended)))
            }
            "u128_from_constant" | "u64_from_constant" => {
                let bits = self.constant_bits(input)?;
                let fits = bits.width() == if name == "u64_from_constant" { 64 } else { 128 };
                Val::option(fits.then_some(Val::Bits(bits)))
            }
            "two_targets" => Val::option(Some(input.clone())),
            "type_register_class" => {
                let ty = input.ty()?;
                Val::option(Some(if self.types.split(self.trail, ty, |ty| ty.is_int())? {
                    let is_single = self.types.split(self.trail, ty, |ty| ty != I128)?;
                    Val::variant("Gpr", [("single_register", Val::Bits(Term::bool(is_single)))])
                } else {
                    Val::variant("Xmm", [])
                }))
            }
            "cc_nz_or_z" => input.clone().when(Term::bool(matches!(self.variant_name(input)?, "Z" | "NZ"))),
            _ => return self.operand_extractor(name, input),
        }))
    }

    pub(super) fn signed_iconst(&mut self, value: ValueId) -> Step<Option<Term>> {
        self.defining_node(value).map_or(Ok(None), |node| self.signed_constant(node))
    }
}

/// What a helper such as `has_bmi2` says of the CPU.
fn cpu_test(name: &str) -> Option<Term> {
    let features: &[&str] = match name {
        "use_avx2" => &["avx", "avx2"],
        "use_fma" => &["avx", "fma"],
        "use_popcnt" => &["popcnt", "sse42"],
        "use_sse42" => &["sse41", "sse42"],
        "use_avx_vnni" => &["avx", "avx_vnni"],
        "use_avx512vnni" => &["avx512vl", "avx512vnni"],
        _ => &[name.strip_prefix("has_")?],
    };
    Some(Term::all(features.iter().map(|name| feature(name))))
}
