//! Where in a function a rule matches, as Cranelift would find it.

use std::collections::HashMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::Function;
use cranelift_codegen::ir::condcodes::CondCode;

use super::{Origin, Rule};
use crate::expr::eval::Point;
use crate::expr::{Expr, HARVESTED, Kind, MAX_INPUTS, Op, Ty};
use crate::harvest::graph::{Graph, Source};

/// One way in which a rule matches.
#[derive(Clone)]
pub(crate) struct Match {
    /// The node of each input and instruction.
    nodes: Vec<(Expr, usize)>,
    widths: [Option<u32>; 5],
    symbols: Vec<u64>,
}

impl Rule {
    pub fn matches_in(&self, graph: &Graph) -> bool {
        (0..graph.nodes.len()).any(|node| self.match_at(graph, node).is_some())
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
