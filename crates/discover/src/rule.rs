//! A general rule, and where in a function it matches.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::Function;
use cranelift_codegen::ir::condcodes::CondCode;

use crate::expr::cost::INSTRUCTION;
use crate::expr::eval::{Point, ones};
use crate::expr::vectors::Facts;
use crate::expr::{Expr, HARVESTED, Kind, MAX_INPUTS, Op, Role, Ty, Widths};
use crate::harvest::Shape;
use crate::harvest::graph::{Graph, Source};

#[derive(Clone)]
pub(crate) struct Rule {
    /// Each of its constants is a symbol.
    pub pattern: Expr,
    pub result: Expr,
    pub symbols: Vec<Symbol>,
    /// Comparisons of constants.
    pub conditions: Vec<Expr>,
    /// The widths that each type may have.
    pub widths: [RangeInclusive<u32>; 5],
    /// The parts of the pattern that may have other uses.
    pub kept: Vec<Expr>,
    /// Where it holds and gains, one for each choice of widths. The harvested one is first.
    pub examples: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Symbol {
    pub ty: Ty,
    pub origin: Origin,
    /// It is taken modulo the width of its type.
    pub is_amount: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Constant,
    /// The bits that this input may have.
    Possible(usize),
    /// Those that it surely has.
    Ones(usize),
}

impl Symbol {
    /// The bits that its value can have.
    pub fn mask(self, widths: &Widths) -> u64 {
        if self.is_amount { u64::from(widths[self.ty.0] - 1) } else { ones(widths[self.ty.0]) }
    }
}

/// One way in which a rule matches.
#[derive(Clone)]
pub(crate) struct Match {
    /// The node of each input and instruction.
    nodes: Vec<(Expr, usize)>,
    widths: [Option<u32>; 5],
    symbols: Vec<u64>,
}

impl Rule {
    /// Whether both sides use that input only as an amount or a condition, so that any type will do for it.
    pub fn is_open(&self, input: &Expr) -> bool {
        let is_typed_by =
            |it: &Symbol| !it.is_amount && self.input_of(*it).is_some_and(|it| input.kind == Kind::Input(it));
        let mut uses = [&self.pattern, &self.result].into_iter().flat_map(Expr::operands).filter(|it| it.0 == input);
        uses.all(|it| matches!(it.1, Role::Amount | Role::Condition))
            && self.result != *input
            && !self.symbols.iter().any(is_typed_by)
    }

    fn input_of(&self, symbol: Symbol) -> Option<usize> {
        if let Origin::Possible(input) | Origin::Ones(input) = symbol.origin { Some(input) } else { None }
    }

    /// The types that matching binds, widest first. That of a comparison is not among them.
    pub fn types(&self) -> Vec<Ty> {
        let typed = self.pattern.inputs().into_iter().filter(|it| !self.is_open(it)).chain(self.pattern.instructions());
        let all = Vec::from_iter(typed.map(|it| it.ty));
        (0..4).rev().map(Ty).filter(|ty| all.contains(ty)).collect()
    }

    /// The parts of the pattern that must have no other use, or the rule could add work.
    pub fn private_parts(&self) -> Vec<&Expr> {
        let (old, operands) = (self.pattern.instructions(), self.pattern.operands());
        let reused = Vec::from_iter(self.result.instructions().into_iter().filter(|it| old.contains(it)));
        let at = &self.examples[0];
        if self.result.instance(at).cost(&Vec::from_iter(reused.iter().map(|it| it.instance(at))))
            <= INSTRUCTION * (1 + u32::from(self.pattern.ty == Ty::FLAG))
        {
            return Vec::new();
        }
        let has_two_uses = |part: &&Expr| operands.iter().filter(|it| it.0 == *part).count() > 1;
        let staying = Vec::from_iter(old.iter().copied().filter(has_two_uses).chain(&self.kept).chain(reused));
        let stays = |part: &Expr| *part == self.pattern || staying.iter().any(|whole| whole.contains(&|it| it == part));
        old.into_iter().filter(|it| !stays(it)).collect()
    }

    /// A rule from `==` to another comparison serves `!=` too.
    pub fn has_complement(&self) -> bool {
        self.pattern.op().is_some_and(Op::is_equality) && matches!(self.result.op(), Some(Op::Compare(_)))
    }

    pub fn admits(&self, at: &Point) -> bool {
        let fits = |ty: &Ty| self.widths[ty.0].contains(&at.widths[ty.0]);
        self.types().iter().all(fits)
            && self.result.is_well_typed(&at.widths)
            && self.conditions.iter().all(|it| it.value(at) != 0)
    }

    /// What the symbols say of the inputs there.
    pub fn facts(&self, at: &Point) -> Facts {
        let mut facts = Facts::default();
        for (symbol, &value) in self.symbols.iter().zip(&at.symbols) {
            match symbol.origin {
                Origin::Possible(input) => facts[input].zeros = !value & symbol.mask(&at.widths),
                Origin::Ones(input) => facts[input].ones = value,
                Origin::Constant => {}
            }
        }
        facts
    }

    /// The pattern and the result, with numbers for their symbols.
    pub fn instance(&self, at: &Point) -> (Shape, Expr) {
        let kept = Vec::from_iter(self.kept.iter().map(|it| it.instance(at)));
        let mut facts = self.facts(at);
        for input in self.pattern.inputs() {
            if let Kind::Input(number) = input.kind {
                facts[number].ones &= ones(at.widths[input.ty.0]);
            }
        }
        (Shape { expr: self.pattern.instance(at), facts, kept }, self.result.instance(at))
    }

    pub fn match_at(&self, graph: &Graph, root: usize) -> Option<Match> {
        let Source::Apply(op, _) = graph.nodes[root].source else { return None };
        if Some(op.opcode()) != self.pattern.op().map(Op::opcode) {
            return None;
        }
        let nothing = Match { nodes: Vec::new(), widths: [None; 5], symbols: vec![0; self.symbols.len()] };
        let mut matches = self.extend(nothing, graph, &self.pattern, root).into_iter();
        matches.find_map(|mut found| {
            let mut inputs = [0; MAX_INPUTS];
            for (expr, node) in &found.nodes {
                if let Kind::Input(input) = expr.kind {
                    inputs[input] = *node;
                }
            }
            let widths = found.point().widths;
            for (symbol, value) in self.symbols.iter().zip(&mut found.symbols) {
                *value = symbol.mask(&widths)
                    & match symbol.origin {
                        Origin::Constant => *value,
                        Origin::Possible(input) => !graph.nodes[inputs[input]].fact.zeros,
                        Origin::Ones(input) => graph.nodes[inputs[input]].fact.ones,
                    };
            }
            let is_private =
                |part: &&Expr| found.nodes.iter().all(|(expr, node)| expr != *part || graph.nodes[*node].uses == 1);
            (self.admits(&found.point()) && self.private_parts().iter().all(is_private)).then_some(found)
        })
    }

    fn extend(&self, mut so_far: Match, graph: &Graph, expr: &Expr, index: usize) -> Vec<Match> {
        let node = &graph.nodes[index];
        if let Some(&(_, earlier)) = so_far.nodes.iter().find(|it| it.0 == *expr) {
            return Vec::from_iter((earlier == index).then_some(so_far));
        }
        let orders = match (&expr.kind, &node.source) {
            (&Kind::Symbol(symbol), &Source::Number(value)) => {
                so_far.symbols[symbol] = value;
                return vec![so_far];
            }
            (Kind::Input(_), _) => vec![Vec::new()],
            (&Kind::Apply(wanted, _), Source::Apply(op, operands)) => {
                let is_free = *expr == self.pattern && self.has_complement() && op.is_equality();
                let swapped = match *op {
                    Op::Compare(cc) => Some(Op::Compare(cc.swap_args())),
                    _ => op.commutes().then_some(*op),
                };
                let orders = [(Some(*op), operands.clone()), (swapped, operands.iter().rev().copied().collect())];
                Vec::from_iter(orders.into_iter().filter(|it| is_free || it.0 == Some(wanted)).map(|it| it.1))
            }
            _ => Vec::new(),
        };
        let is_typed = !orders.is_empty() && (expr.op().is_some() || !self.is_open(expr));
        if is_typed
            && (*so_far.widths[expr.ty.0].get_or_insert(node.bits) != node.bits
                || expr.ty == Ty::FLAG && node.bits != 8)
        {
            return Vec::new();
        }
        so_far.nodes.push((expr.clone(), index));
        let in_order = |operands: Vec<usize>| {
            expr.args().iter().zip(operands).fold(vec![so_far.clone()], |matches, (arg, operand)| {
                matches.into_iter().flat_map(|it| self.extend(it, graph, arg, operand)).collect()
            })
        };
        orders.into_iter().flat_map(in_order).collect()
    }

    /// The function of `graph`, with the result in the place of the match.
    pub fn apply(&self, found: &Match, graph: &Graph, function: &mut Function) {
        let (at, root) = (found.point(), &graph.nodes[found.nodes[0].1]);
        let mut result = self.result.instance(&at);
        if let (Source::Apply(op, _), Kind::Apply(Op::Compare(cc), _)) = (&root.source, &mut result.kind)
            && self.has_complement()
            && Some(*op) != self.pattern.op()
        {
            *cc = cc.complement();
        }
        let mut built =
            HashMap::from_iter(found.nodes.iter().map(|(expr, node)| (expr.instance(&at), graph.nodes[*node].value)));
        let Some(inst) = function.dfg.value_def(root.value).inst() else { return };
        let value = result.build(&mut FuncCursor::new(function).at_inst(inst), &mut built);
        if function.dfg.resolve_aliases(value) != root.value {
            function.dfg.clear_results(inst);
            function.layout.remove_inst(inst);
            function.dfg.change_to_alias(root.value, value);
        }
    }
}

impl Match {
    fn point(&self) -> Point {
        Point {
            widths: std::array::from_fn(|ty| self.widths[ty].unwrap_or(HARVESTED[ty])),
            symbols: self.symbols.clone(),
        }
    }
}
