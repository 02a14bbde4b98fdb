//! Reads the shapes that rules match out of their ISLE, so that a new rule is fuzzed with no edit here.

use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Type, types};
use cranelift_isle::ast::{Decl, Def, Expr, Extractor, Pattern, Rule, SpecExpr};
use cranelift_isle::lexer::Lexer;
use shiftfold::tooling::ISLE_UNITS;

use super::builder::is_supported;
use super::shape::{OPCODES, Shape};
use super::types::SCALARS;

/// How many helpers deep a pattern is followed.
const MAX_DEPTH: usize = 3;

/// The operands that one rule matches.
#[derive(Debug)]
pub(super) struct RulePattern {
    pub operands: Vec<Shape>,
    /// The rule's term seems to build an address from them.
    pub is_address: bool,
    /// The rule is on a helper term, so it matches only under some other operation.
    pub is_inner: bool,
}

#[derive(Default)]
pub(super) struct Patterns {
    pub ours: Vec<RulePattern>,
    /// Those of Cranelift's own mid-end, which our rules feed and compete with.
    pub stock: Vec<RulePattern>,
}

pub(super) fn of_all_rules() -> Patterns {
    let mut all = Patterns::default();
    for unit in ISLE_UNITS {
        let patterns = read(unit.compiled.iter().map(|file| (file.name.starts_with("isle/"), file.text)));
        all.ours.extend(patterns.ours);
        all.stock.extend(patterns.stock);
    }
    all
}

/// The patterns of the named rules in those `files` that are marked as ours, and of the mid-end rules in the others.
fn read<'a>(files: impl Iterator<Item = (bool, &'a str)>) -> Patterns {
    let mut terms = Terms::default();
    let (mut named, mut stock) = (Vec::new(), Vec::new());
    for (ours, text) in files {
        let defs = Lexer::new(0, text).and_then(cranelift_isle::parser::parse).expect("the build compiled this ISLE");
        for def in defs {
            match def {
                Def::Decl(decl) => drop(terms.decls.insert(decl.term.0.clone(), decl)),
                Def::Extractor(extractor) => drop(terms.extractors.insert(extractor.term.0.clone(), extractor)),
                Def::Spec(spec) if ours => drop(terms.conditions.insert(spec.term.0, spec.matches)),
                Def::SpecMacro(definition) => drop(terms.conditions.insert(definition.name.0, vec![definition.body])),
                Def::Rule(rule) if ours => {
                    named.extend(rule.name.is_some().then(|| rule.clone()));
                    let term = rule.pattern.root_term().map(|term| term.0.clone()).unwrap_or_default();
                    terms.our_rules.entry(term).or_default().push(rule);
                }
                Def::Rule(rule) if rule.pattern.root_term().is_some_and(|term| term.0 == "simplify") => {
                    stock.push(rule)
                }
                _ => {}
            }
        }
    }
    let patterns = |rules: Vec<Rule>| rules.iter().filter_map(|rule| terms.rule_pattern(rule)).collect();
    Patterns { ours: patterns(named), stock: patterns(stock) }
}

#[derive(Default)]
struct Terms {
    decls: HashMap<String, Decl>,
    extractors: HashMap<String, Extractor>,
    our_rules: HashMap<String, Vec<Rule>>,
    /// When each Rust extractor matches, by its spec, and the bodies of the macros that specs use.
    conditions: HashMap<String, Vec<SpecExpr>>,
}

/// The rule that a pattern is part of.
#[derive(Clone, Copy)]
struct Scope<'a> {
    rule: &'a Rule,
    /// Keeps the variables of a helper apart from its caller's.
    prefix: &'a str,
    depth: usize,
}

impl Terms {
    fn rule_pattern(&self, rule: &Rule) -> Option<RulePattern> {
        let Pattern::Term { sym, args, .. } = &rule.pattern else { return None };
        let scope = Scope { rule, prefix: "", depth: 0 };
        let operands: Vec<Shape> = self.args_of(&sym.0, args, is_value).map(|arg| self.shape(arg, scope)).collect();
        let is_address = ["amode", "addr", "index"].iter().any(|word| sym.0.contains(word));
        let is_inner = !sym.0.starts_with("simplify") && sym.0 != "lower";
        (!operands.is_empty()).then_some(RulePattern { operands, is_address, is_inner })
    }

    /// The arguments of `term` whose declared type `wanted` accepts.
    fn args_of<'a, T>(&'a self, term: &str, args: &'a [T], wanted: fn(&str) -> bool) -> impl Iterator<Item = &'a T> {
        let declared = self.decls.get(term).map_or(&[][..], |decl| &decl.arg_tys);
        declared.iter().zip(args).filter(move |(ty, _)| wanted(&ty.0)).map(|(_, arg)| arg)
    }

    fn shape(&self, pattern: &Pattern, scope: Scope) -> Shape {
        let named = |name: &str, shape| Shape::Named(format!("{}{name}", scope.prefix), Box::new(shape));
        match pattern {
            Pattern::Var { var, .. } => named(&var.0, self.matched_later(&var.0, scope)),
            Pattern::BindPattern { var, subpat, .. } => match self.shape(subpat, scope) {
                open if is_open(&open) => named(&var.0, fill(open, self.matched_later(&var.0, scope))),
                shape => named(&var.0, shape),
            },
            Pattern::And { subpats, .. } => {
                let shapes = subpats.iter().map(|pattern| self.shape(pattern, scope));
                shapes.reduce(|a, b| if is_open(&a) { fill(a, b) } else { fill(b, a) }).unwrap_or(Shape::Any)
            }
            Pattern::Term { sym, args, .. } => self.term_shape(&sym.0, args, scope),
            _ => Shape::Any,
        }
    }

    fn term_shape(&self, term: &str, args: &[Pattern], scope: Scope) -> Shape {
        let data = self.args_of(term, args, |ty| ty == "InstructionData").next();
        let mut operands = self.args_of(term, args, is_value).map(|arg| self.shape(arg, scope));
        let number = self.args_of(term, args, is_number).next();
        let shape = match (term.parse::<Opcode>(), self.extractors.get(term), number) {
            (Ok(opcode), ..) if is_supported(opcode) => {
                let operands = operands.chain(std::iter::repeat(Shape::Any));
                let cond = self.args_of(term, args, |ty| ty == "IntCC").find_map(condition);
                Shape::Inst(opcode, cond, operands.take(opcode.constraints().num_fixed_value_arguments()).collect())
            }
            (Ok(Opcode::Iconst), _, Some(number)) => constant(number, scope),
            (Ok(_), ..) => return operands.next().unwrap_or(Shape::Any),
            (_, Some(extractor), _) => match self.shape(&expand(&extractor.template, extractor, args), scope) {
                expanded if !is_open(&expanded) => return expanded,
                expanded => number.map_or(expanded, |number| constant(number, scope)),
            },
            _ if let Some(data) = data => self.instruction_data(data, scope),
            // The extractor is Rust, and only its declaration says what it takes.
            _ => match (operands.next(), number) {
                (Some(inner), _) if term.contains("extend") => {
                    Shape::OneOf(None, vec![Shape::Inst(Opcode::Uextend, None, vec![inner.clone()]), inner])
                }
                (Some(inner), _) => inner,
                (None, Some(number)) => constant(number, scope),
                _ if term.contains("load") => Shape::Inst(Opcode::Load, None, vec![Shape::Any]),
                _ => Shape::Any,
            },
        };
        match self.args_of(term, args, |ty| ty == "Type").find_map(allowed_types) {
            Some(types) => Shape::Typed(types, Box::new(shape)),
            None => shape,
        }
    }

    /// A pattern such as `(InstructionData.Binary op (value_array_2 x y))`, which serves several opcodes.
    fn instruction_data(&self, data: &Pattern, scope: Scope) -> Shape {
        let Pattern::Term { sym, args, .. } = data else { return Shape::Any };
        let (opcode, operands) = match (sym.0.as_str(), &args[..]) {
            ("InstructionData.Unary", [opcode, operand]) => (opcode, std::slice::from_ref(operand)),
            ("InstructionData.Binary", [opcode, Pattern::Term { args, .. }]) => (opcode, &args[..]),
            _ => return Shape::Any,
        };
        let operands: Vec<Shape> = operands.iter().map(|operand| self.shape(operand, scope)).collect();
        let mut opcodes = self.opcodes(opcode);
        if opcodes.is_empty() {
            opcodes = OPCODES.iter().map(|&(opcode, _)| opcode).collect();
        }
        opcodes.retain(|&opcode| sym.0 == format!("InstructionData.{:?}", opcode.format()) && is_supported(opcode));
        Shape::AnyOf(opcodes, operands)
    }

    /// The opcodes that a pattern names, itself or in the spec of its extractor.
    fn opcodes(&self, pattern: &Pattern) -> Vec<Opcode> {
        let named = |name: &str| OPCODES.iter().map(|&(opcode, _)| opcode).find(|opcode| format!("{opcode:?}") == name);
        let (term, args) = match pattern {
            Pattern::BindPattern { subpat, .. } => return self.opcodes(subpat),
            Pattern::Term { sym, args, .. } => (&sym.0, args),
            _ => return Vec::new(),
        };
        if let Some(name) = term.strip_prefix("Opcode.") {
            return named(name).into_iter().collect();
        }
        let inner: Vec<Opcode> = args.iter().flat_map(|arg| self.opcodes(arg)).collect();
        let mut pending: Vec<&SpecExpr> = self.conditions.get(term).into_iter().flatten().collect();
        let mut opcodes = Vec::new();
        while let Some(expr) = pending.pop() {
            match expr {
                SpecExpr::Enum { variant, .. } => opcodes.extend(named(&variant.0)),
                SpecExpr::Op { args, .. } => pending.extend(args),
                SpecExpr::Expand { name, .. } => pending.extend(self.conditions.get(&name.0).into_iter().flatten()),
                _ => {}
            }
        }
        if inner.is_empty() { opcodes } else { inner }
    }

    /// What the rest of the rule, and the helpers that it calls, ask of the variable `name`.
    fn matched_later(&self, name: &str, scope: Scope) -> Shape {
        if scope.depth == MAX_DEPTH {
            return Shape::Any;
        }
        let is_name = |expr: &Expr| matches!(expr, Expr::Var { name: var, .. } if var.0 == name);
        let depth = scope.depth + 1;
        let direct = scope.rule.iflets.iter().filter(|iflet| is_name(&iflet.expr));
        let mut shapes: Vec<_> = direct.map(|iflet| self.shape(&iflet.pattern, Scope { depth, ..scope })).collect();

        let mut pending: Vec<&Expr> =
            scope.rule.iflets.iter().map(|iflet| &iflet.expr).chain([&scope.rule.expr]).collect();
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Let { defs, body, .. } => pending.extend(defs.iter().map(|def| &*def.val).chain([&**body])),
                Expr::Term { sym, args, pos } => {
                    pending.extend(args);
                    let Some((position, rules)) = args.iter().position(is_name).zip(self.our_rules.get(&sym.0)) else {
                        continue;
                    };
                    // The arguments of one call follow the same rule of the helper, and share its variables.
                    let prefix = &format!("{}{}/", scope.prefix, pos.offset);
                    let by_rule = rules.iter().map(|rule| match &rule.pattern {
                        Pattern::Term { args, .. } => self.shape(&args[position], Scope { rule, prefix, depth }),
                        _ => Shape::Any,
                    });
                    shapes.push(Shape::OneOf(Some(prefix.clone()), by_rule.collect()));
                }
                _ => {}
            }
        }
        shapes.retain(|shape| !is_open(shape));
        if shapes.len() > 1 { Shape::OneOf(None, shapes) } else { shapes.pop().unwrap_or(Shape::Any) }
    }
}

fn is_value(ty: &str) -> bool {
    ty == "Value" || ty == "Inst"
}

fn is_number(ty: &str) -> bool {
    ty == "Imm64" || ty.strip_prefix(['u', 'i']).is_some_and(|bits| bits.parse::<u8>().is_ok())
}

/// Whether any operation at all fits `shape`.
fn is_open(shape: &Shape) -> bool {
    match shape {
        Shape::Any => true,
        Shape::Named(_, inner) | Shape::Typed(_, inner) => is_open(inner),
        Shape::OneOf(_, shapes) => shapes.iter().all(is_open),
        _ => false,
    }
}

/// Puts `filling` where `shape` is open.
fn fill(shape: Shape, filling: Shape) -> Shape {
    match shape {
        Shape::Named(name, inner) => Shape::Named(name, Box::new(fill(*inner, filling))),
        Shape::Typed(types, inner) => Shape::Typed(types, Box::new(fill(*inner, filling))),
        _ => filling,
    }
}

fn constant(number: &Pattern, scope: Scope) -> Shape {
    match number {
        Pattern::ConstInt { val, .. } => Shape::Const(Some(*val)),
        Pattern::Var { var, .. } => Shape::Named(format!("{}{}", scope.prefix, var.0), Box::new(Shape::Const(None))),
        Pattern::Term { args, .. } if args.len() == 1 => constant(&args[0], scope),
        _ => Shape::Const(None),
    }
}

fn condition(pattern: &Pattern) -> Option<IntCC> {
    let Pattern::Term { sym, .. } = pattern else { return None };
    IntCC::all().iter().copied().find(|cond| sym.0 == format!("IntCC.{cond:?}"))
}

/// The types that a pattern on a `Type` seems to allow, by the names in it.
fn allowed_types(pattern: &Pattern) -> Option<Vec<Type>> {
    let vectors = [types::I8X16, types::I16X8, types::I32X4, types::I64X2];
    match pattern {
        Pattern::ConstPrim { val, .. } => {
            let mut known = SCALARS.into_iter().chain(vectors);
            known.find(|ty| val.0.trim_start_matches('$').eq_ignore_ascii_case(&ty.to_string())).map(|ty| vec![ty])
        }
        Pattern::BindPattern { subpat, .. } => allowed_types(subpat),
        Pattern::And { subpats, .. } => subpats.iter().find_map(allowed_types),
        Pattern::Term { sym, .. } if sym.0.contains("vec") || sym.0.contains("multi_lane") => Some(vectors.to_vec()),
        Pattern::Term { sym, .. } if sym.0.contains("32_or_64") => Some(vec![types::I32, types::I64]),
        Pattern::Term { args, .. } => args.iter().find_map(allowed_types),
        _ => None,
    }
}

/// The body of an extractor macro with `args` in place of its parameters.
fn expand(template: &Pattern, extractor: &Extractor, args: &[Pattern]) -> Pattern {
    let arg = |name: &str| extractor.args.iter().position(|param| param.0 == name).and_then(|index| args.get(index));
    let all = |patterns: &[Pattern]| patterns.iter().map(|pattern| expand(pattern, extractor, args)).collect();
    match template {
        Pattern::Var { var, .. } => arg(&var.0).unwrap_or(template).clone(),
        Pattern::BindPattern { var, subpat, pos } => Pattern::And {
            subpats: all(&[Pattern::Var { var: var.clone(), pos: *pos }, (**subpat).clone()]),
            pos: *pos,
        },
        Pattern::And { subpats, pos } => Pattern::And { subpats: all(subpats), pos: *pos },
        Pattern::Term { sym, args, pos } => Pattern::Term { sym: sym.clone(), args: all(args), pos: *pos },
        _ => template.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_followed_through_macros_and_helpers() {
        let prelude = "(decl simplify (Value) Value) (decl ishl (Type Value Value) Value)
                       (decl bnot (Type Value) Value) (decl iconst (Type Imm64) Value)";
        let ours = "(decl by_three (Value) Value) (extractor (by_three x) (ishl $I32 x (iconst _ 3)))
                    (decl inverted (Value) Value) (rule (inverted (bnot _ _)) 0)
                    (rule named (simplify (by_three y)) (if-let z (inverted y)) z)";
        let patterns = read([(false, prelude), (true, ours)].into_iter()).ours;
        let call = format!("{}/", ours.rfind("(inverted y)").unwrap());
        let inverted = Shape::OneOf(Some(call), vec![Shape::Inst(Opcode::Bnot, None, vec![Shape::Any])]);
        let y = Shape::Named("y".into(), Box::new(inverted));
        let shift = Shape::Inst(Opcode::Ishl, None, vec![y, Shape::Const(Some(3))]);
        assert_eq!(patterns.len(), 1);
        assert_eq!(patterns[0].operands, [Shape::Typed(vec![types::I32], Box::new(shift))]);
    }

    #[test]
    fn an_opcode_class_is_read_from_its_spec() {
        let ours = "(decl simplify (Value) Value) (decl data (InstructionData) Value)
                    (macro (extends op) (or (= op (Opcode.Uextend)) (= op (Opcode.Sextend))))
                    (spec (extend_op op) (match (extends! result)) (provide (= op result)))
                    (rule named (simplify (data (InstructionData.Unary (extend_op _) _))) 0)";
        let patterns = read([(true, ours)].into_iter()).ours;
        assert_eq!(patterns[0].operands, [Shape::AnyOf(vec![Opcode::Sextend, Opcode::Uextend], vec![Shape::Any])]);
    }
}
