//! Writes what a rule has matched as a function, with a run line for the failing input.

use std::collections::HashMap;
use std::fmt::Write;

use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Opcode, Type};
use cranelift_isle::sema::TermId;
use shiftfold_semantics::clif::IntCC;

use super::literal;
use crate::isle::Stage;
use crate::run::machine::{can_read_high_bytes, feature};
use crate::run::{MemFlags, NodeId, Run, Step, Val, ValueId, unsupported};

const FEATURES: [&str; 14] = [
    "sse3",
    "ssse3",
    "sse41",
    "sse42",
    "popcnt",
    "lzcnt",
    "bmi1",
    "bmi2",
    "avx",
    "avx2",
    "avx512f",
    "avx512vl",
    "movbe",
    "fast_bextr",
];

/// A value in the function's text, and what it comes to.
#[derive(Clone)]
struct Named {
    name: String,
    ty: Type,
    bits: u128,
}

#[derive(Default)]
struct Function {
    params: Vec<Named>,
    lines: Vec<String>,
    named: HashMap<ValueId, Option<Named>>,
    count: usize,
    /// The address of each stack slot, which stands in for memory.
    slots: Vec<u128>,
    traps: bool,
}

impl Function {
    fn name(&mut self, ty: Type, bits: u128) -> Named {
        self.count += 1;
        Named { name: format!("v{}", self.count - 1), ty, bits }
    }

    fn param(&mut self, ty: Type, bits: u128) -> Named {
        let param = self.name(ty, bits);
        self.params.push(param.clone());
        param
    }

    fn define(&mut self, ty: Type, bits: u128, text: String) -> Named {
        let value = self.name(ty, bits);
        self.lines.push(format!("{} = {text}", value.name));
        value
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Named {
        self.define(ty, bits, format!("iconst.{ty} {}", literal(ty, bits)))
    }

    /// `left op right`, which leaves `left` as it is but tells the analyses something.
    fn reveal(&mut self, left: Named, op: &str, right: u128) -> Named {
        let right = self.constant(if op.starts_with('b') { left.ty } else { I8 }, right);
        self.define(left.ty, left.bits, format!("{op} {}, {}", left.name, right.name))
    }

    fn slot(&mut self, address: u128) -> String {
        let index = self.slots.iter().position(|&other| other == address).unwrap_or_else(|| {
            self.slots.push(address);
            let index = self.slots.len() - 1;
            self.lines.push(format!("v{} = stack_addr.i64 ss{index}", 900 + index));
            index
        });
        format!("v{}", 900 + index)
    }
}

impl Run<'_> {
    pub(super) fn filetest(&mut self, term: TermId, name: &str) -> Step<String> {
        let mut function = Function::default();
        let results = self.write_root(&mut function, term)?;
        let list = |values: &[Named], show: fn(&Named) -> String| Vec::from_iter(values.iter().map(show)).join(", ");
        let (ty, value) = (|v: &Named| v.ty.to_string(), |v: &Named| literal(v.ty, v.bits));

        let opt_level = if self.program.stage == Stage::MidEnd { "speed" } else { "none" };
        let features = FEATURES.iter().filter(|name| self.path.decided(feature(name)) == Some(true));
        let features = String::from_iter(features.map(|name| format!(" has_{name}")));
        let mut text = format!("test interpret\ntest run\nset opt_level={opt_level}\nset enable_llvm_abi_extensions\n");
        if self.machine.ends_with_high_byte() && self.evaluate(can_read_high_bytes()).is_zero() {
            text.push_str("set regalloc_algorithm=single_pass\n");
        }
        if results.len() > 1 {
            text.push_str("set enable_multi_ret_implicit_sret\n");
        }
        let _ = writeln!(text, "target x86_64{features}\n");
        let _ = writeln!(text, "function %{name}({}) -> {} {{", list(&function.params, ty), list(&results, ty));
        for index in 0..function.slots.len() {
            let _ = writeln!(text, "    ss{index} = explicit_slot 32, align = 16");
        }
        let _ = writeln!(text, "block0({}):", list(&function.params, |v| format!("{}: {}", v.name, v.ty)));
        for line in &function.lines {
            let _ = writeln!(text, "{}{line}", if line.starts_with("block") { "" } else { "    " });
        }
        let _ = writeln!(text, "    return {}\n}}", list(&results, |v| v.name.clone()));
        let (call, expected) = (format!("%{name}({})", list(&function.params, value)), list(&results, value));
        let _ = match results.len() {
            _ if function.traps => writeln!(text, "; {call} must trap."),
            1 => writeln!(text, "; run: {call} == {expected}"),
            _ => writeln!(text, "; run: {call} == [{expected}]"),
        };
        Ok(text)
    }

    /// Writes code that has Cranelift call `term` as the counterexample does, and gives its results.
    fn write_root(&mut self, function: &mut Function, term: TermId) -> Step<Vec<Named>> {
        let args = self.frames[0].args.clone();
        if let Some(Val::Node(root)) = args.first() {
            return self.write_node(function, *root);
        }
        let values = args.iter().flat_map(Val::value).map(|value| self.write_value(function, value));
        let values = values.collect::<Step<Vec<_>>>()?;
        let ones = |value: &Named| u128::MAX >> (128 - value.ty.bits());
        let test = |function: &mut Function, value: &Named| {
            let (yes, no) = (function.param(I8, 1), function.param(I8, 0));
            function.define(I8, (value.bits != 0).into(), format!("select {}, {}, {}", value.name, yes.name, no.name))
        };
        Ok(vec![match (self.program.name(self.program.term(term).name), &values[..]) {
            // A sum is lowered to `lea`, through the rules for addresses.
            ("to_amode_add" | "amode_imm_reg_reg_shift", [x, y]) => {
                function.define(x.ty, x.bits.wrapping_add(y.bits) & ones(x), format!("iadd {}, {}", x.name, y.name))
            }
            ("emit_cmp", [x, y]) => {
                let cc = IntCC::parse(self.variant_name(&args[0])?).expect("both lists are Cranelift's");
                let [a, b] = [x, y].map(|value| shiftfold_semantics::Term::constant(value.ty.bits(), value.bits));
                function.define(
                    I8,
                    self.evaluate(cc.holds(a, b)).to_u128(),
                    format!("icmp {cc} {}, {}", x.name, y.name),
                )
            }
            ("is_nonzero" | "is_nonzero_cmp", [x]) => test(function, x),
            ("is_nonzero_band", [x, y]) => {
                let both = function.define(x.ty, x.bits & y.bits, format!("band {}, {}", x.name, y.name));
                test(function, &both)
            }
            (_, []) => return unsupported("no value is matched"),
            _ => return Ok(values),
        }])
    }

    fn write_value(&mut self, function: &mut Function, value: ValueId) -> Step<Named> {
        let value = self.graph.find(value);
        let (ty, bits) = (self.type_of(value)?, self.bits(value)?);
        let bits = self.evaluate(bits).to_u128();
        match function.named.insert(value, None) {
            Some(Some(named)) => return Ok(function.named.entry(value).or_default().insert(named).clone()),
            // An e-class may contain itself.
            Some(None) => return Ok(function.param(ty, bits)),
            None => {}
        }
        let named = match self.graph.definition(value) {
            Some((node, _)) => {
                let position = self.graph[node].results.iter().position(|&result| self.graph.find(result) == value);
                self.write_node(function, node)?.swap_remove(position.expect("it defines the value"))
            }
            None => {
                let param = function.param(ty, bits);
                self.reveal_facts(function, value, param)?
            }
        };
        function.named.insert(value, Some(named.clone()));
        Ok(named)
    }

    /// Wraps a parameter so that the analyses know of it what they do in the counterexample.
    fn reveal_facts(&mut self, function: &mut Function, value: ValueId, mut named: Named) -> Step<Named> {
        if !named.ty.is_int() || named.ty.bits() > 64 {
            return Ok(named);
        }
        let is_about = |other: ValueId| self.graph.find(other) == value;
        if self.machine.upper_half_is_zero.iter().any(|&(other, is_zero)| is_zero && is_about(other)) {
            named = function.reveal(named, "bor", 0);
        }
        for (term, args, answer) in &self.answers {
            let ([Val::Value(other)], Val::Bits(answer)) = (&args[..], answer) else { continue };
            let (answer, ones) = (self.evaluate(*answer).to_u128(), u128::MAX >> (128 - named.ty.bits()));
            named = match self.program.name(self.program.term(*term).name) {
                _ if !is_about(*other) || answer == 0 => named,
                "known_zeros" => function.reveal(named, "band", !answer & ones),
                "known_ones" => function.reveal(named, "bor", answer),
                "sign_bits" if answer > 1 => {
                    let shifted = function.reveal(named, "ishl", answer - 1);
                    function.reveal(shifted, "sshr", answer - 1)
                }
                _ => named,
            };
        }
        Ok(named)
    }

    /// Writes an instruction, and gives its results or else something that shows its effect.
    fn write_node(&mut self, function: &mut Function, node: NodeId) -> Step<Vec<Named>> {
        let effect = self.effect(node)?;
        let (opcode, controlling) = self.graph[node].settled.expect("it has an effect");
        let (ty, data) = (self.concrete(controlling)?, self.graph[node].data.clone());
        function.traps |= !self.evaluate(effect.trap).is_zero();
        let access = effect.load.or(effect.store);
        let mut args = self.graph[node].args();
        args.truncate(args.len() - usize::from(access.is_some()));
        let args = args.into_iter().map(|arg| Ok(self.write_value(function, arg)?.name));
        let mut operands = args.collect::<Step<Vec<_>>>()?;
        let results = Vec::from_iter(effect.results.iter().map(|&bits| self.evaluate(bits).to_u128()));

        let mut head = if ty.is_invalid() { opcode.to_string() } else { format!("{opcode}.{ty}") };
        match opcode {
            Opcode::Iconst
            | Opcode::Vconst
            | Opcode::F16const
            | Opcode::F32const
            | Opcode::F64const
            | Opcode::F128const => {
                operands.push(literal(self.type_of(self.graph[node].results[0])?, results[0]));
            }
            Opcode::Icmp => {
                head = format!("icmp {}", IntCC::parse(self.variant_name(data.field("cond")?)?).expect("listed"))
            }
            Opcode::Extractlane | Opcode::Insertlane => {
                operands.push(self.evaluate(data.field("imm")?.bits()?).to_u128().to_string())
            }
            Opcode::Shuffle => operands.push(format!("{:#034x}", self.evaluate(data.field("imm")?.bits()?).to_u128())),
            Opcode::Brif => {
                let (yes, no) = (function.constant(I8, 1), function.constant(I8, 0));
                let taken = function.name(I8, effect.taken.map_or(0, |taken| self.evaluate(taken).to_u128()));
                function.lines.push(format!("brif {}, block1({}), block1({})", operands[0], yes.name, no.name));
                function.lines.push(format!("block1({}: i8):", taken.name));
                return Ok(vec![taken]);
            }
            _ if data.find_field("code").is_some() => operands.push("user1".into()),
            _ => {}
        }
        let mut stored = None;
        if let Some(access) = access {
            let slot = function.slot(self.evaluate(access.address).to_u128());
            let bytes = (Type::int(access.bytes.width() as u16).unwrap_or(I64), self.evaluate(access.bytes).to_u128());
            if effect.load.is_some() {
                let contents = function.param(bytes.0, bytes.1);
                function.lines.push(format!("store notrap {}, {slot}", contents.name));
            } else {
                stored = Some((bytes, format!("load.{} notrap {slot}", bytes.0)));
            }
            head.push_str(&self.spell_flags(access.flags));
            operands.push(slot);
        }

        let types = self.graph[node].results.clone().into_iter().map(|value| self.type_of(value));
        let results = types.zip(results).map(|(ty, bits)| Ok(function.name(ty?, bits))).collect::<Step<Vec<_>>>()?;
        let names = Vec::from_iter(results.iter().map(|result| result.name.as_str())).join(", ");
        function.lines.push(format!(
            "{names}{}{head} {}",
            if names.is_empty() { "" } else { " = " },
            operands.join(", ")
        ));
        Ok(match stored {
            Some(((ty, bits), load)) => vec![function.define(ty, bits, load)],
            None if results.is_empty() => vec![function.constant(I8, 0)],
            None => results,
        })
    }

    fn spell_flags(&self, flags: MemFlags) -> String {
        let words =
            [(flags.trap_code().is_zero(), " notrap"), (flags.aligned(), " aligned"), (flags.big_endian(), " big")];
        words.into_iter().filter(|(is_set, _)| !self.evaluate(*is_set).is_zero()).map(|(_, word)| word).collect()
    }
}
