//! What a compiler makes of a function, as upstream's tests would spell it.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{Function, Value, ValueDef};
use shiftfold_core::{CompileError, Compiler, Target};

use crate::isle::Unit;

/// What the variables of [`Output::checks`] match.
pub(crate) const VALUE_PATTERN: &str = r"; regex: V=\bv\d+\b";

#[derive(Clone)]
pub(crate) struct Output {
    /// The text that `precise-output` compares.
    pub precise: String,
    /// Filecheck lines for the same code, which hold however its values are numbered.
    pub checks: String,
    /// Whether a build with fewer rules is sure to print `precise` too.
    pub is_exact: bool,
    pub matched: Vec<usize>,
}

impl Output {
    /// The optimized CLIF for [`Unit::Opt`], and otherwise the machine code.
    pub fn of(compiler: &Compiler, function: &Function, target: &Target, unit: Unit) -> Result<Self, CompileError> {
        if unit == Unit::Opt {
            let optimized = compiler.optimize(function, target)?;
            let precise = optimized.function.to_string();
            // `git apply` objects to a line that ends in a space, as a `fence` does.
            let is_exact =
                has_one_numbering(&optimized.function, function.dfg.num_values()) && !precise.contains(" \n");
            return Ok(Self { checks: value_checks(&precise), precise, is_exact, matched: optimized.rules });
        }
        let compiled = compiler.compile_with_vcode(function, target)?;
        let vcode = compiled.vcode.clone().unwrap_or_default();
        let (precise, checks) = match compiled.disassembly() {
            Ok(disassembly) if target.is_x86_64() => {
                let precise = format!("VCode:\n{vcode}\nDisassembled:\n{disassembly}");
                (precise.clone(), precise)
            }
            _ => {
                let mnemonics = vcode.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
                (vcode.clone(), mnemonics.map(|mnemonic| format!("check: {mnemonic}\n")).collect())
            }
        };
        Ok(Self { precise, checks, is_exact: target.is_x86_64(), matched: compiled.rules })
    }

    /// The instructions, for a reader.
    pub fn listing(&self) -> String {
        let body = self.precise.split("\nDisassembled:").next().unwrap_or_default().lines();
        let lines = body.skip_while(|line| !line.starts_with("block")).take_while(|line| *line != "}");
        lines.map(|line| format!("{line}\n")).collect()
    }
}

fn value_checks(clif: &str) -> String {
    let mut names = HashMap::new();
    let (mut checks, mut directive) = (String::new(), "check");
    for line in clif.lines().skip_while(|line| !line.starts_with("block")).take_while(|line| *line != "}") {
        let code = line.split(';').next().unwrap_or_default().trim();
        if code.is_empty() || code.contains(" -> ") {
            directive = "check";
            continue;
        }
        checks += &format!("{directive}: ");
        for part in code.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = part.trim_end_matches(|c: char| !c.is_alphanumeric());
            let is_value = word.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
            let next = names.len();
            checks += &match names.get(word) {
                _ if !is_value => part.replace('$', "$$"),
                Some(name) => format!("$x{name}{}", &part[word.len()..]),
                None => format!("$(x{}=$V){}", names.entry(word).or_insert(next), &part[word.len()..]),
            };
        }
        checks.push('\n');
        directive = "nextln";
    }
    checks
}

/// Whether at most one rule built anything for each instruction. The first `inputs` values were there before.
///
/// Values are numbered as they are built, and the order in which ISLE tries rules depends on all the rules that it has.
/// A second rule leaves its result behind: unused, or as the third node of a class.
fn has_one_numbering(function: &Function, inputs: usize) -> bool {
    let dfg = &function.dfg;
    let values = Vec::from_iter(dfg.values().filter(|&value| dfg.value_is_real(value)));
    let is_union = |value| matches!(dfg.value_def(value), ValueDef::Union(..));
    let mut classes = HashMap::<Value, Vec<Value>>::new();
    for &value in &values {
        if let ValueDef::Union(a, b) = dfg.value_def(value) {
            if is_union(a) || is_union(b) {
                return false;
            }
            [a, b].into_iter().for_each(|node| classes.entry(node).or_default().extend([value, a, b]));
            classes.insert(value, vec![a, b]);
        }
    }
    let placed = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let mut pending = Vec::from_iter(placed.flat_map(|inst| dfg.inst_results(inst)).copied());
    pending.extend(values.iter().filter(|value| (value.as_u32() as usize) < inputs));
    let mut used = HashSet::new();
    while let Some(value) = pending.pop().map(|value| dfg.resolve_aliases(value)) {
        if used.insert(value) {
            pending.extend(classes.get(&value).into_iter().flatten());
            pending.extend(dfg.value_def(value).inst().into_iter().flat_map(|inst| dfg.inst_args(inst)));
        }
    }
    values.iter().all(|value| used.contains(value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn checks_name_values_as_they_come() {
        let clif = "function %f(i8) -> i8 {\nblock0(v0: i8):\n    v12 = ishl v0, v0  ; v0 = 1\n    return v12\n}\n";
        let expected = "check: block0($(x0=$V): i8):\nnextln: $(x1=$V) = ishl $x0, $x0\nnextln: return $x1\n";
        assert_eq!(super::value_checks(clif), expected);
    }
}
