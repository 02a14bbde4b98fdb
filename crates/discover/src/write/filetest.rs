//! A rule's filetest: functions on which it fires, and a near miss.
//!
//! The rule is not compiled in, so no output can be blessed. The checks say which instruction goes or stays.

use anyhow::Result;
use cranelift_codegen::ir::Function;
use cranelift_codegen::ir::Opcode::{self, *};
use shiftfold_semantics::Solver;

use crate::expr::eval::{AS_HARVESTED, Inputs, Point};
use crate::expr::{Expr, Kind, MAX_INPUTS, Op, clif, vectors};
use crate::harvest::graph::Graph;
use crate::harvest::{self, Shape};
use crate::rule::Rule;
use crate::search::{self, Depth};
use crate::tools::Tools;

const HEADER: &str = "test optimize\ntest interpret\ntest run\nset opt_level=speed\ntarget x86_64\n";
/// Stands for the rule's name, which is settled when it is written.
const NAME: &str = "RULE";
const RUN_LINES: usize = 5;
const MAX_EXAMPLES: usize = 2;
const MAX_NEAR_MISSES: usize = 12;

pub(crate) struct Filetest(Vec<Test>);

struct Test {
    body: String,
    checks: String,
    runs: String,
    /// The optimized forms that the checks rest on.
    graphs: Vec<Graph>,
}

impl Filetest {
    pub fn text(&self, name: &str) -> String {
        let tests = self.0.iter().map(|it| format!("\n{}{}{}", it.body, it.checks, it.runs));
        format!("{HEADER}{}", String::from_iter(tests)).replace(NAME, name)
    }

    /// Leaves only its run lines to a function that `other` would change. Returns whether there was one.
    pub fn make_room_for(&mut self, other: &Rule) -> bool {
        let changed =
            self.0.iter_mut().filter(|it| !it.checks.is_empty() && it.graphs.iter().any(|it| other.matches_in(it)));
        changed.map(|it| it.checks.clear()).count() > 0
    }
}

/// None if no function shows the rule fire, or none shows it keep off.
pub(crate) fn file(rule: &Rule, tools: &Tools, solver: &mut Solver) -> Result<Option<Filetest>> {
    let mut functions = Vec::new();
    for at in &rule.examples {
        let suffix = String::from_iter(rule.types().iter().map(|ty| format!("_i{}", at.widths[ty.0])));
        let name = format!("{NAME}{}", if functions.is_empty() { "" } else { &suffix });
        functions.extend((functions.len() < MAX_EXAMPLES).then(|| firing(rule, at, &name, tools)).flatten());
    }
    let Some(miss) = near_miss(rule, tools, solver)?.filter(|_| !functions.is_empty()) else { return Ok(None) };
    functions.push(miss);
    Ok(Some(Filetest(functions)))
}

/// A function for a test, and what the mid-end makes of it as yet.
struct Case {
    function: Function,
    optimized: Function,
    graph: Graph,
}

impl Case {
    fn new(name: &str, shape: &Shape, expr: &Expr, tools: &Tools) -> Option<Self> {
        let function = clif::function(name, &shape.expr.inputs(), &shape.facts, &[expr]);
        let optimized = tools.compiler.optimize(&function, &tools.x86_64).ok()?.function;
        Some(Case { graph: Graph::of(&optimized), function, optimized })
    }

    fn opcodes(&self) -> Vec<Opcode> {
        let layout = &self.optimized.layout;
        let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
        let results = insts.filter(|&inst| self.optimized.dfg.has_results(inst));
        results.map(|inst| self.optimized.dfg.insts[inst].opcode()).filter(|&it| it != Iconst).collect()
    }

    fn test(self, checks: String, shape: &Shape, vectors: impl Iterator<Item = Inputs>) -> Test {
        let shown = self.function.to_string().replace(" system_v", "");
        let body =
            String::from_iter(shown.lines().map(|line| format!("{}\n", line.split("  ;").next().unwrap_or(line))));
        let mut runs = Vec::new();
        for inputs in vectors {
            let args = Vec::from_iter(inputs[..shape.expr.inputs().len()].iter().map(|it| format!("{it:#x}")));
            let result = shape.expr.eval(&AS_HARVESTED, &inputs);
            let line = format!("; run: {}({}) == {result:#x}\n", self.function.name, args.join(", "));
            runs.extend((runs.len() < RUN_LINES && !runs.contains(&line)).then_some(line));
        }
        Test { body, checks, runs: runs.concat(), graphs: vec![self.graph] }
    }
}

fn vectors_of(shape: &Shape, count: usize, tools: &Tools) -> Vec<Inputs> {
    vectors::generate(&shape.expr, &AS_HARVESTED, &shape.facts, count, &mut tools.rng(shape))
}

fn firing(rule: &Rule, at: &Point, name: &str, tools: &Tools) -> Option<Test> {
    let (shape, result) = rule.instance(at);
    let before = Case::new(name, &shape, &shape.expr, tools).filter(|it| rule.matches_in(&it.graph))?;
    let after = Case::new(name, &shape, &result, tools)?;
    let (old, new) = (before.opcodes(), after.opcodes());
    let count = |opcodes: &[Opcode], opcode| opcodes.iter().filter(|&&it| it == opcode).count();
    let going =
        old.iter().rev().copied().filter(|&it| count(&new, it) < count(&old, it)).min_by_key(|&it| count(&new, it))?;
    let checks = format!("{}; not: = {going}\n", format!("; check: = {going}\n").repeat(count(&new, going)));
    let mut test = before.test(checks, &shape, vectors_of(&shape, RUN_LINES + 3, tools).into_iter().skip(2));
    test.graphs.push(after.graph);
    Some(test)
}

/// A function that differs in one place, and on which the rule's result would be wrong.
fn near_miss(rule: &Rule, tools: &Tools, solver: &mut Solver) -> Result<Option<Test>> {
    let (name, mut fallback) = (format!("keep_near_{NAME}"), None);
    let cases = misses(rule).into_iter().filter_map(|(shape, wrong)| {
        let vectors = vectors_of(&shape, 200, tools);
        let differs = |inputs: &Inputs| shape.expr.eval(&AS_HARVESTED, inputs) != wrong.eval(&AS_HARVESTED, inputs);
        let telling = vectors.iter().copied().find(differs)?;
        let case = Case::new(&name, &shape, &shape.expr, tools).filter(|it| !rule.matches_in(&it.graph))?;
        Some((case, shape, [telling].into_iter().chain(vectors)))
    });
    for (case, shape, vectors) in cases.take(MAX_NEAR_MISSES) {
        let opcodes = case.opcodes();
        // Its instructions are checked only if no other rule that may be found could change them.
        let mut is_settled = opcodes.len() >= shape.expr.instructions().len();
        for crop in harvest::crops([&case.graph].into_iter()) {
            is_settled = is_settled && search::cheaper(&crop.shape, Depth::Deep, tools, solver)?.is_none();
        }
        if is_settled {
            let checks = String::from_iter(opcodes.iter().map(|it| format!("; check: = {it}\n")));
            return Ok(Some(case.test(checks, &shape, vectors)));
        }
        fallback.get_or_insert_with(|| case.test(String::new(), &shape, vectors));
    }
    Ok(fallback)
}

/// Each has one constant, input or operation changed, and comes with the result that the rule would give.
fn misses(rule: &Rule) -> Vec<(Shape, Expr)> {
    let harvested = &rule.examples[0];
    let mut misses = Vec::new();
    for (index, symbol) in rule.symbols.iter().enumerate() {
        let (value, mask) = (harvested.symbols[index], symbol.mask(&harvested.widths));
        for changed in [value.wrapping_add(1), value.wrapping_sub(1), value << 1 | 1, value >> 1, !value, mask] {
            let mut at = harvested.clone();
            at.symbols[index] = changed & mask;
            let is_possible = rule.facts(&at).iter().all(|fact| fact.ones & fact.zeros == 0);
            misses.extend((is_possible && !rule.admits(&at)).then(|| rule.instance(&at)));
        }
    }
    let (shape, result) = rule.instance(harvested);
    let fresh = shape.expr.inputs().len();
    for part in shape.expr.instructions().into_iter().rev() {
        let Some(op) = part.op() else { continue };
        let mut others = Vec::new();
        for (at, arg) in part.args().iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::Input(_))) {
            let mut args = part.args().to_vec();
            args[at].kind = Kind::Input(fresh);
            let is_repeated = shape.expr.operands().iter().filter(|it| it.0 == arg).count() > 1;
            others.extend((is_repeated && fresh < MAX_INPUTS).then(|| Expr::apply(op, part.ty, args)));
        }
        others.extend(siblings(op).into_iter().map(|op| Expr::apply(op, part.ty, part.args())));
        for other in others {
            let expr = shape.expr.replace(&mut |it| (it == part).then(|| other.clone()));
            misses.push((Shape { expr, ..shape.clone() }, result.clone()));
        }
    }
    misses
}

fn siblings(op: Op) -> Vec<Op> {
    const KINDS: [&[Opcode]; 5] = [
        &[Iadd, Isub, Bor, Band, Bxor, Imul],
        &[Ushr, Sshr, Ishl, Rotl, Rotr],
        &[Umin, Umax, Smin, Smax],
        &[Bnot, Ineg, Clz, Ctz, Popcnt, Iabs, Bitrev, Bswap],
        &[Uextend, Sextend],
    ];
    let all = match op {
        Op::Compare(_) => {
            Vec::from_iter(cranelift_codegen::ir::condcodes::IntCC::all().iter().map(|&cc| Op::Compare(cc)))
        }
        Op::Plain(opcode) => {
            KINDS.iter().filter(|it| it.contains(&opcode)).flat_map(|it| it.iter().map(|&it| Op::Plain(it))).collect()
        }
    };
    all.into_iter().filter(|&it| it != op).take(4).collect()
}
