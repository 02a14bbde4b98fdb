//! Holds the spec of each Rust helper of ours against the helper, on the calls that compiling the
//! filetests makes. The values in a call are symbolic, so each is checked on many inputs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cranelift_codegen::ir::{self, DataFlowGraph, InstructionData, ValueDef};
use cranelift_isle::ast::{Spec, SpecExpr};
use cranelift_isle::sema::{ReturnKind, TermId, TypeId};
use shiftfold::tooling::helper_calls::{Call, record};
use shiftfold_core::{Compiler, TargetOptions};
use shiftfold_semantics::clif::{self, Immediate, IntCC};
use shiftfold_semantics::{Solver, SolverConfig, Term, with_fresh_terms};

use super::Scope;
use crate::isle::{Program, built_programs};
use crate::judge::Judge;
use crate::run::{MemFlags, Run, Step, Stop, TYPES, Trail, Val, width_of};

/// One moves an instruction, and the others reason about loops and branches, which have no model here.
const UNCHECKED: [&str; 3] = ["share_at", "stays_within", "outcome_at"];

/// Reads back what `Debug` has printed.
struct Reader<'a> {
    words: std::vec::IntoIter<&'a str>,
    dfg: &'a DataFlowGraph,
    entry: Option<ir::Block>,
    meanings: HashMap<ir::Value, Term>,
}

fn words(text: &str) -> std::vec::IntoIter<&str> {
    let words = text.split(|c: char| c.is_whitespace() || "(){},".contains(c));
    Vec::from_iter(words.filter(|word| !word.is_empty() && !word.ends_with(':'))).into_iter()
}

impl Reader<'_> {
    fn read(&mut self, run: &mut Run, ty: TypeId) -> Step<Val> {
        let (program, word) = (run.program, self.words.next().expect("a value"));
        Ok(match program.type_name(ty) {
            "bool" => Val::Bits(Term::bool(word == "true")),
            "Type" => {
                Val::Type(run.types.among([*TYPES.iter().find(|ty| format!("{ty:?}") == word).ok_or(Stop::NoMatch)?]))
            }
            "Value" => {
                let value = ir::Value::from_u32(word[1..].parse().expect("a value's number"));
                let (bits, id) = (self.meaning(run, value)?, run.new_value(&[self.dfg.value_type(value)]));
                run.set_bits(id, bits)?;
                Val::Value(id)
            }
            "MemFlagsData" => Val::Bits(self.flags()),
            name if let Some(width) = width_of(name) => {
                let number = word.parse::<u128>().or_else(|_| word.parse().map(i128::cast_unsigned));
                Val::Bits(Term::constant(width, number.expect("an integer")))
            }
            name => {
                let variant = program.variants(ty).iter().find(|variant| program.name(variant.name) == word);
                let variant = variant.unwrap_or_else(|| panic!("teach this test to read a `{name}`"));
                let fields =
                    program.fields(&variant.fields).into_iter().map(|(name, ty)| Ok((name, self.read(run, ty)?)));
                Val::Variant(program.name(variant.name), fields.collect::<Step<_>>()?)
            }
        })
    }

    /// The function's flags that print as the next words do.
    fn flags(&mut self) -> Term {
        let printed = |flags: &ir::MemFlagsData| Vec::from_iter(words(&format!("{flags:?}")).skip(1).map(String::from));
        let insts = (0..self.dfg.num_insts() as u32).map(|inst| self.dfg.insts[ir::Inst::from_u32(inst)]);
        let mut known = insts.filter_map(|inst| Some(self.dfg.mem_flags[inst.memflags()?]));
        let is_next = |flags: &ir::MemFlagsData| printed(flags).iter().zip(self.words.as_slice()).all(|(a, b)| a == b);
        let flags = known.find(is_next).expect("the flags are the function's");
        self.words.nth(printed(&flags).len() - 1);
        let code = flags.trap_code().map_or(0, |code| code.as_raw().get());
        let is_big = flags.explicit_endianness() == Some(ir::Endianness::Big);
        Term::constant(MemFlags::WIDTH, u128::from(code) | u128::from(flags.aligned()) << 8 | u128::from(is_big) << 9)
    }

    /// `value` in terms of parameters, memory and whatever has no model.
    fn meaning(&mut self, run: &mut Run, value: ir::Value) -> Step<Term> {
        let dfg = self.dfg;
        if !dfg.value_is_real(value) {
            // It was replaced after the call, and its definition is lost.
            return Err(Stop::NoMatch);
        }
        let plain = |value| clif::Type::vector(dfg.value_type(value).lane_bits(), dfg.value_type(value).lane_count());
        if let Some(&bits) = self.meanings.get(&value) {
            return Ok(bits);
        }
        let unknown = run.path.variable(plain(value).bits());
        let bits = match dfg.value_def(value) {
            // What is known of it comes from the edges into its block, which the tests of that induction cover.
            ValueDef::Param(block, _) if Some(block) != self.entry => return Err(Stop::NoMatch),
            ValueDef::Param(..) => unknown,
            ValueDef::Union(first, _) => self.meaning(run, first)?,
            ValueDef::Result(inst, index) => {
                let (data, opcode) = (dfg.insts[inst], dfg.insts[inst].opcode().to_string());
                let bytes =
                    |data: &ir::ConstantData| Term::from_lanes(data.iter().map(|&byte| Term::constant(8, byte.into())));
                let immediate = match data {
                    InstructionData::UnaryImm { imm, .. } => Immediate::Bits(Term::signed(64, imm.bits().into())),
                    InstructionData::UnaryConst { constant_handle, .. } => {
                        Immediate::Bits(bytes(dfg.constants.get(constant_handle)).zext(128))
                    }
                    InstructionData::Shuffle { imm, .. } => Immediate::Bits(bytes(&dfg.immediates[imm])),
                    InstructionData::IntCompare { cond, .. } => {
                        Immediate::Cond(IntCC::parse(&cond.to_string()).expect("listed"))
                    }
                    InstructionData::BinaryImm8 { imm, .. } | InstructionData::TernaryImm8 { imm, .. } => {
                        Immediate::Lane(imm)
                    }
                    _ => Immediate::None,
                };
                let args = dfg
                    .inst_args(inst)
                    .iter()
                    .map(|&arg| Ok(clif::Value { ty: plain(arg), term: self.meaning(run, arg)? }));
                let args = args.collect::<Step<Vec<_>>>()?;
                match (
                    clif::access(&opcode, plain(value)),
                    clif::apply(&opcode, Some(plain(dfg.first_result(inst))), &args, immediate),
                ) {
                    (Ok(access), _) => access.loaded(unknown.low(access.bits)).term,
                    (_, Ok(outcome)) => {
                        run.path.assume(!Term::any(outcome.traps.iter().map(|(traps, _)| *traps)))?;
                        outcome.results[index].term
                    }
                    _ => unknown,
                }
            }
        };
        self.meanings.insert(value, bits);
        Ok(bits)
    }
}

/// Checks one call, and says whether it gave a result.
fn check<'a>(run: &mut Run<'a>, term: TermId, spec: &'a Spec, call: &Call, function: &ir::Function) -> Step<bool> {
    let (dfg, entry) = (&function.dfg, function.layout.entry_block());
    let (term, types) = (run.program.term(term), &run.program.types);
    let signature = term.constructor_sig(types).or_else(|| term.extractor_sig(types)).expect("it is extern");
    let mut reader = Reader { words: words(&call.args), dfg, entry, meanings: HashMap::new() };
    let inputs = signature.param_tys.iter().map(|&ty| reader.read(run, ty)).collect::<Step<Vec<_>>>()?;
    let scope = |outputs: &[Val]| match term.has_external_constructor() {
        true => Scope::new(spec, &inputs, outputs.first()),
        false => Scope::new(spec, outputs, inputs.first()),
    };
    reader.words = words(&call.result);
    if signature.ret_kind == ReturnKind::Option && reader.words.next() == Some("None") {
        // A `match` on the inputs alone is exact.
        if let (false, Ok(matches)) = (spec.matches.is_empty(), run.all_hold(&spec.matches, &scope(&[]))) {
            run.require(!matches, || "it fails though its `match` holds".into())?;
        }
        return Ok(false);
    }
    let outputs = signature.ret_tys.iter().map(|&ty| reader.read(run, ty)).collect::<Step<Vec<_>>>()?;
    for clauses in [&spec.requires, &spec.matches, &spec.provides] {
        let holds = run.all_hold(clauses, &scope(&outputs))?;
        run.require(holds, || "its spec does not hold".into())?;
    }
    Ok(true)
}

/// The helpers of ours whose specs promise something.
fn promising(programs: &[Program]) -> HashMap<&str, (&Program, TermId, &Spec)> {
    let terms = programs.iter().flat_map(|program| program.terms.terms.iter().map(move |term| (program, term.id)));
    let specs = terms.filter_map(|(program, term)| Some((program, term, program.spec(term)?)));
    let says_nothing = |clause: &SpecExpr| matches!(clause, SpecExpr::ConstBool { val: true, .. });
    specs
        .filter(|(program, _, spec)| program.traits(spec).is_of_rust && !UNCHECKED.contains(&&*spec.term.0))
        .filter(|(.., spec)| !spec.provides.iter().chain(&spec.matches).all(says_nothing))
        .map(|helper| (&*helper.2.term.0, helper))
        .collect()
}

#[test]
fn each_helper_meets_its_spec() {
    let programs = built_programs().unwrap();
    let helpers = promising(&programs);
    let mut uncalled = BTreeSet::from_iter(helpers.keys().copied());
    let solver = SolverConfig::find(None).unwrap();
    let mut seen = HashSet::new();

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests");
    for file in shiftfold_core::load(&[folder]).unwrap() {
        let target = file.targets(&TargetOptions::default()).unwrap().into_iter().find(|target| target.is_x86_64());
        for (function, target) in file.functions.iter().zip(target.iter().cycle()) {
            let (Ok(compiled), calls) = record(|| Compiler::ours().compile(&function.ir, target)) else { continue };
            for call in HashSet::<Call>::from_iter(calls) {
                let Some(&(program, term, spec)) = helpers.get(call.term) else { continue };
                if !call.args.contains('v') && !seen.insert((call.term, call.args.clone())) {
                    continue;
                }
                with_fresh_terms(|| {
                    // With no time for the solver, a claim is only tried on sample inputs.
                    let mut judge = Judge::new(Solver::new(&solver), Arc::default(), Duration::ZERO, None);
                    let mut trail = Trail::default();
                    let problem = match check(
                        &mut Run::new(program, &mut judge, &mut trail),
                        term,
                        spec,
                        &call,
                        &compiled.optimized,
                    ) {
                        Ok(true) => return uncalled.retain(|&term| term != call.term),
                        Err(Stop::Refuted(fault)) => fault.problem,
                        Err(Stop::Unsupported(what)) => what,
                        _ => return,
                    };
                    panic!("{}: {}: {call:?}: {problem}", file.name, function.name());
                });
            }
        }
    }
    assert!(uncalled.is_empty(), "no filetest gets a result from {uncalled:?}");
}

#[test]
fn a_wrong_answer_is_noticed() {
    let text = "function %f(i8) -> i32 {\nblock0(v0: i8):\nv1 = uextend.i32 v0\nreturn v1\n}";
    let file = shiftfold_core::ClifFile::parse("a.clif", text).unwrap();
    let programs = built_programs().unwrap();
    let (program, term, spec) = promising(&programs)["known_zeros"];
    let is_refuted = |zeros: u32| {
        let call = Call { term: "known_zeros", args: "(v1,)".into(), result: zeros.to_string() };
        let solver = Solver::new(&SolverConfig::find(None).unwrap());
        let (mut judge, mut trail) = (Judge::new(solver, Arc::default(), Duration::ZERO, None), Trail::default());
        let outcome = check(&mut Run::new(program, &mut judge, &mut trail), term, spec, &call, &file.functions[0].ir);
        matches!(outcome, Err(Stop::Refuted(_)))
    };
    assert!(!is_refuted(0xffff_ff00));
    assert!(is_refuted(0xffff_ff80));
}
