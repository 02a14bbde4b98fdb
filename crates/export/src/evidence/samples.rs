//! The functions of our filetests, each on each of its file's targets.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use cranelift_codegen::ir::{Function, ValueDef, types};
use shiftfold::tooling::RULES;
use shiftfold_core::{
    ClifFile, ClifFunction, CompileError, Compiler, OptLevel, RuleSet, Target, TargetOptions, parallel_map,
};

use super::Rules;
use super::output::Output;
use crate::isle::Unit;
use crate::sources;
use crate::text::words;

pub(crate) struct Sample {
    pub file: &'static str,
    /// Without the `%`.
    pub name: String,
    /// The function's text, without comments.
    pub text: String,
    /// What runs it: its own run lines, or a function that calls it with that one's. Empty if nothing does.
    pub run_text: String,
    pub caller: Option<ClifFunction>,
    pub function: ClifFunction,
    pub target: Target,
    /// The `set` and `target` lines.
    pub header: String,
    /// The unit whose output its file tests.
    pub unit: Unit,
    /// Whether this is the one target on which to look at the function's mid-end.
    pub shows_mid_end: bool,
    /// For the mid-end and for x86-64, the rules that match when all are on.
    matches: [OnceLock<Vec<usize>>; 2],
    reliances: [OnceLock<Option<Reliance>>; 2],
    outputs: Mutex<HashMap<(Compiler, Unit), Result<Output, CompileError>>>,
}

/// How a function's output depends on our changes to Cranelift, which no switch turns off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reliance {
    pub unit: Unit,
    /// Whether stock Cranelift gives no output at all.
    pub on_fix: bool,
}

/// Leaves out the targets that spell out one of `our_settings`.
pub(crate) fn read(our_settings: &[&str]) -> Result<Vec<Sample>> {
    let files = parallel_map(&Vec::from_iter(sources::files("filetests/")), |&(path, text)| read_file(path, text));
    let mut samples = Vec::from_iter(files.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
    samples.retain(|sample| !words(&sample.header).any(|word| our_settings.contains(&word)));
    Ok(samples)
}

fn read_file(path: &'static str, text: &str) -> Result<Vec<Sample>> {
    // `test run` would give the functions another calling convention than a listing's test does.
    let lines = Vec::from_iter(text.lines().map(|line| if line.starts_with("test ") { "" } else { line }));
    let file = ClifFile::parse(path, &lines.join("\n"))?;
    let targets = file.test_targets(&TargetOptions::default())?;
    let optimizing = targets.iter().position(|target| target.opt_level() != OptLevel::None);
    let source = |function: &ClifFunction| {
        let rest = lines[function.line - 1..].iter().filter(|line| !line.trim_start().starts_with(';'));
        let code = rest.map(|line| line.split(';').next().unwrap_or(line).trim_end());
        let mut is_closed = false;
        let body = code.take_while(|line| !std::mem::replace(&mut is_closed, line.ends_with('}')));
        String::from_iter(body.map(|line| format!("{line}\n")))
    };
    let run_lines = |function: &ClifFunction| {
        String::from_iter(function.runs.iter().map(|run| format!("{}\n", lines[run.line - 1].trim())))
    };
    let calls = Vec::from_iter((0..file.functions.len()).map(|index| file.with_callees(index)));

    let mut samples = Vec::new();
    for (index, target) in targets.into_iter().enumerate() {
        for function in &file.functions {
            let caller = calls.iter().find_map(|chain| match chain[..] {
                [caller, callee] if callee.line == function.line && !caller.runs.is_empty() => Some(caller),
                _ => None,
            });
            let caller = caller.filter(|_| function.runs.is_empty());
            samples.push(Sample {
                file: path,
                name: function.name().trim_start_matches('%').to_owned(),
                text: source(function),
                run_text: caller
                    .map_or_else(|| run_lines(function), |caller| format!("\n{}{}", source(caller), run_lines(caller))),
                caller: caller.cloned(),
                function: function.clone(),
                header: header(&target),
                target: target.clone(),
                unit: if text.contains("\ntest optimize") { Unit::Opt } else { Unit::X64 },
                shows_mid_end: optimizing == Some(index),
                matches: Default::default(),
                reliances: Default::default(),
                outputs: Default::default(),
            });
        }
    }
    Ok(samples)
}

/// One line for each setting, with the last value that it was given.
fn header(target: &Target) -> String {
    let all = target.header();
    let settings = all.lines().filter(|line| line.starts_with("set ")).map(|line| (line.split('=').next(), line));
    let settings = BTreeMap::from_iter(settings).into_values().filter(|line| *line != "set opt_level=none");
    settings
        .map(|line| line.trim_end_matches("=true").to_owned() + "\n")
        .chain([format!("target {target}\n")])
        .collect()
}

/// Ours, with only these rules on.
pub(crate) fn with(rules: &Rules) -> Compiler {
    Compiler::Shiftfold(RuleSet::those(|rule| rules.contains(&rule)))
}

/// The unit whose output shows the rule. Most passes on branches, loops and spills run after the mid-end.
pub(crate) fn unit_of(rule: usize) -> Unit {
    let late = ["opt/control_flow/branches", "opt/control_flow/loops", "opt/memory_accesses/spills"];
    if late.contains(&RULES[rule].family) { Unit::X64 } else { Unit::of(RULES[rule].file) }
}

/// The samples that `rule` matches when all rules are on. Each is compiled only if the caller gets that far.
pub(crate) fn matched_by<'a>(
    rule: usize,
    samples: impl IntoIterator<Item = &'a Sample>,
) -> impl Iterator<Item = &'a Sample> {
    let unit = unit_of(rule);
    let is_usable = move |sample: &Sample| sample.target.is_x86_64() && (unit == Unit::X64 || sample.shows_mid_end);
    samples.into_iter().filter(move |sample| is_usable(sample) && sample.matches(unit).contains(&rule))
}

/// The same within the rule's own family, starting with the plainest types, and among those with its namesakes.
pub(crate) fn matched_at_home(rule: usize, samples: &[Sample]) -> Vec<&Sample> {
    let mut own = Vec::from_iter(matched_by(rule, samples.iter().filter(|sample| sample.is_in_family_of(rule))));
    own.sort_by_key(|sample| (sample.rarity(), !sample.name.starts_with(RULES[rule].name)));
    own
}

impl Sample {
    pub fn output(&self, compiler: &Compiler, unit: Unit) -> Result<Output, CompileError> {
        let key = (compiler.clone(), unit);
        if let Some(known) = self.outputs.lock().expect("no holder panics").get(&key) {
            return known.clone();
        }
        let output = Output::of(compiler, &self.function.ir, &self.target, unit);
        self.outputs.lock().expect("no holder panics").insert(key, output.clone());
        output
    }

    /// 0 for a function of i32s or i64s, 1 for one of narrower integers, and 2 for one with an i128 or a vector.
    pub fn rarity(&self) -> u8 {
        let (dfg, parameters) = (&self.function.ir.dfg, &self.function.ir.signature.params);
        if dfg.values().map(|value| dfg.value_type(value)).any(|ty| ty.is_vector() || ty == types::I128) {
            return 2;
        }
        // A narrow parameter beside a wide one is mostly an amount or a condition.
        u8::from(!parameters.iter().any(|parameter| parameter.value_type.bits() >= 32))
    }

    pub fn is_in_family_of(&self, rule: usize) -> bool {
        let (folder, name) = RULES[rule].family.rsplit_once('/').unwrap_or_default();
        let path = self.file["filetests/".len()..].strip_prefix(folder);
        path.is_some_and(|path| path.starts_with('/') && path.contains(name))
    }

    pub fn matches(&self, unit: Unit) -> &[usize] {
        self.matches[usize::from(unit != Unit::Opt)].get_or_init(|| {
            let (ours, function) = (Compiler::ours(), &self.function.ir);
            match unit {
                Unit::Opt => ours.optimize(function, &self.target).map(|optimized| optimized.rules),
                _ => ours.compile(function, &self.target).map(|compiled| compiled.rules),
            }
            .unwrap_or_default()
        })
    }

    pub fn reliance(&self, unit: Unit) -> Option<Reliance> {
        *self.reliances[usize::from(unit != Unit::Opt)].get_or_init(|| {
            if let Some(reliance) = (unit != Unit::Opt).then(|| self.reliance(Unit::Opt)).flatten() {
                return Some(reliance);
            }
            let on_fix = match [Compiler::Stock, with(&Rules::new())].map(|compiler| self.output(&compiler, unit)) {
                [Err(_), Ok(_)] => true,
                [Ok(stock), Ok(ours)] if stock.checks != ours.checks => false,
                // A rule may merge a load that stock does not, and a change decides the address of a merged load.
                _ if unit != Unit::Opt && computes_an_address(&self.function.ir) => false,
                _ => return None,
            };
            Some(Reliance { unit, on_fix })
        })
    }
}

fn computes_an_address(function: &Function) -> bool {
    let dfg = &function.dfg;
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let mut addresses =
        all.filter(|&inst| dfg.insts[inst].opcode().can_load()).filter_map(|inst| dfg.inst_args(inst).first());
    addresses.any(|&address| !matches!(dfg.value_def(address), ValueDef::Param(..)))
}
