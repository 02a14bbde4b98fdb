//! The first stage: the small expressions that are left after the mid-end, merged by shape and weighed.

pub(crate) mod graph;

use std::cmp::Reverse;
use std::collections::HashMap;

use cranelift_codegen::ir::Function;
use shiftfold_core::{ClifFile, CompileError, InputError, OptLevel, Target, TargetOptions, parallel_map};

use crate::expr::vectors::Facts;
use crate::expr::{Expr, Kind, MAX_INPUTS, Role, Ty, clif};
use crate::tools::{CPU, Tools};
use graph::{Graph, Source};

/// The most operations in one expression, and the most expressions that end in one value.
const MAX_OPERATIONS: usize = 7;
const MAX_CUTS: usize = 40;
/// A function with more values is not compiled again to see what a rule saves there.
const MAX_RECOMPILED: usize = 300;
/// How many of the places of one shape are remembered.
const MAX_SITES: usize = 8;

/// A function after the mid-end.
pub(crate) struct Subject {
    pub file: String,
    pub line: usize,
    pub name: String,
    pub graph: Graph,
    pub small: Option<(Function, Target)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub expr: Expr,
    pub facts: Facts,
    /// The parts that have other uses.
    pub kept: Vec<Expr>,
}

/// A shape, and where it occurs.
pub(crate) struct Crop {
    pub shape: Shape,
    pub weight: u64,
    /// Each is a subject, and the nodes of its graph that are the shape's operations.
    pub sites: Vec<(usize, Vec<usize>)>,
}

impl Shape {
    /// A function that computes `expr` in this shape's place.
    pub fn function(&self, expr: &Expr) -> Function {
        clif::function("f", &self.expr.inputs(), &self.facts, &Vec::from_iter([expr].into_iter().chain(&self.kept)))
    }

    /// Shapes that differ only in constants, types and facts have one outline.
    pub fn outline(&self) -> Expr {
        fn outline(expr: &Expr) -> Expr {
            match &expr.kind {
                Kind::Apply(op, args) => Expr::apply(*op, Ty::FLAG, Vec::from_iter(args.iter().map(outline))),
                Kind::Input(input) => Expr { ty: Ty::FLAG, kind: Kind::Input(*input) },
                _ => Expr::number(Ty::FLAG, 0),
            }
        }
        outline(&self.expr)
    }
}

/// Optimizes each function. It passes over one that the compiler declines, and reports one that is not valid.
pub(crate) fn subjects(files: &[ClifFile], tools: &Tools) -> (Vec<Subject>, Vec<InputError>) {
    let mut options = TargetOptions::default();
    (options.target, options.cpu, options.opt_level) = ("x86_64".parse().ok(), CPU.parse().ok(), Some(OptLevel::Speed));
    let (mut jobs, mut errors) = (Vec::new(), Vec::new());
    for file in files {
        match file.targets(&options) {
            Ok(targets) => jobs.extend(file.functions.iter().map(|function| (file, function, targets[0].clone()))),
            Err(error) => errors.push(error),
        }
    }
    let results = parallel_map(&jobs, |(file, function, target)| {
        let (name, line) = (function.name(), function.line);
        match (!tools.is_late()).then(|| tools.compiler.optimize(&function.ir, target))? {
            Ok(optimized) => {
                let graph = Graph::of(&optimized.function);
                let small = (graph.nodes.len() <= MAX_RECOMPILED).then(|| (optimized.function, target.clone()));
                Some(Ok(Subject { file: file.name.clone(), line, name, graph, small }))
            }
            Err(error @ CompileError::Invalid(_)) => {
                Some(Err(InputError::new(&file.name, Some(line), format!("{name}: {error}"))))
            }
            Err(_) => None,
        }
    });
    let subjects = results.into_iter().flatten().filter_map(|it| it.map_err(|error| errors.push(error)).ok()).collect();
    (subjects, errors)
}

/// The heaviest come first. A part weighs at least as much as the whole, and so comes before it.
pub(crate) fn crops<'a>(graphs: impl Iterator<Item = &'a Graph>) -> Vec<Crop> {
    let (mut crops, mut places) = (Vec::<Crop>::new(), HashMap::new());
    for (subject, graph) in graphs.enumerate() {
        for cut in (0..graph.nodes.len()).filter(|&it| graph.nodes[it].is_operation()).flat_map(|it| cuts(graph, it)) {
            let Some(shape) = Cutter::shape(graph, &cut) else { continue };
            let place = *places.entry(shape.clone()).or_insert_with(|| {
                crops.push(Crop { shape, weight: 0, sites: Vec::new() });
                crops.len() - 1
            });
            crops[place].weight += graph.nodes[cut[0]].weight;
            if crops[place].sites.len() < MAX_SITES {
                crops[place].sites.push((subject, cut));
            }
        }
    }
    crops.sort_by_key(|crop| (Reverse(crop.weight), crop.sites[0].1.len()));
    crops
}

/// Connected sets of operations, each with `root` first. The smallest are taken, and the largest on the way down.
fn cuts(graph: &Graph, root: usize) -> Vec<Vec<usize>> {
    let grown = |cut: &[usize]| {
        let below = cut.iter().flat_map(|&node| graph.nodes[node].operands());
        let new =
            below.filter(|&it| graph.nodes[*it].is_operation() && !cut.contains(it) && cut.len() < MAX_OPERATIONS);
        Vec::from_iter(new.map(|&node| {
            let mut larger = [cut, &[node]].concat();
            larger.sort_unstable_by_key(|&it| Reverse(it));
            larger
        }))
    };
    let (mut all, mut next) = (vec![vec![root]], 0);
    while next < all.len() && all.len() < MAX_CUTS {
        for larger in grown(&all[next]) {
            if !all.contains(&larger) {
                all.push(larger);
            }
        }
        next += 1;
    }
    if next < all.len() {
        while let Some(larger) = grown(&all[all.len() - 1]).into_iter().next().filter(|it| !all.contains(it)) {
            all.push(larger);
        }
    }
    all
}

struct Cutter<'a> {
    graph: &'a Graph,
    cut: &'a [usize],
    inputs: Vec<usize>,
    kept: Vec<Expr>,
}

impl Cutter<'_> {
    /// None if it has too many inputs.
    fn shape(graph: &Graph, cut: &[usize]) -> Option<Shape> {
        let mut cutter = Cutter { graph, cut, inputs: Vec::new(), kept: Vec::new() };
        let expr = cutter.expr(cut[0]);
        let facts = std::array::from_fn(|at| cutter.inputs.get(at).map(|&it| graph.nodes[it].fact).unwrap_or_default());
        (cutter.inputs.len() <= MAX_INPUTS).then_some(Shape { expr, facts, kept: cutter.kept })
    }

    fn expr(&mut self, index: usize) -> Expr {
        let node = &self.graph.nodes[index];
        let own = Ty::of_width(node.bits);
        let (op, operands) = match &node.source {
            Source::Number(value) => return Expr::number(own, *value),
            Source::Apply(op, operands) if self.cut.contains(&index) => (*op, operands),
            _ => {
                let known = self.inputs.iter().position(|&it| it == index);
                self.inputs.extend(known.is_none().then_some(index));
                return Expr { ty: own, kind: Kind::Input(known.unwrap_or(self.inputs.len() - 1)) };
            }
        };
        let mut args = Vec::from_iter(operands.iter().map(|&operand| self.expr(operand)));
        let has_flag = |role| args.iter().enumerate().any(|(at, it)| op.role(at) == role && it.ty == Ty::FLAG);
        let ty = if op.role(0) == Role::Compared || has_flag(Role::Alike) { Ty::FLAG } else { own };
        let compares_flag = has_flag(Role::Compared);
        for (at, arg) in args.iter_mut().enumerate() {
            match (arg.as_number(), op.role(at)) {
                (Some(amount), Role::Amount) => *arg = Expr::number(ty, amount & u64::from(node.bits - 1)),
                (Some(_), Role::Alike) => arg.ty = ty,
                (Some(_), Role::Compared) if compares_flag => arg.ty = Ty::FLAG,
                _ => {}
            }
        }
        let expr = Expr::apply(op, ty, args);
        let uses_inside = self.cut.iter().flat_map(|&it| self.graph.nodes[it].operands()).filter(|&&it| it == index);
        if index != self.cut[0] && node.uses > uses_inside.count() && !self.kept.contains(&expr) {
            self.kept.push(expr.clone());
        }
        expr
    }
}
