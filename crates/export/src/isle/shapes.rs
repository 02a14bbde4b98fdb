//! Tells whether two rules are the same fold, whatever their variables, operand orders and helpers.

use std::collections::{BTreeSet, HashMap};

use cranelift_codegen::ir::Opcode;
use cranelift_isle::ast::{Def, Expr, Pattern, SpecExpr};

use super::{Form, Forms, Unit, Use};

const COMMUTATIVE: [&str; 11] =
    ["band", "bor", "bxor", "iadd", "imul", "umulhi", "smulhi", "umin", "umax", "smin", "smax"];

/// These give a constant, which is their last argument.
const CONSTANTS: [&str; 4] = ["iconst", "iconst_u", "iconst_s", "constant"];

/// These do not change which value or number is meant.
const TRANSPARENT: [&str; 3] = ["subsume", "imm64", "u64_from_imm64"];

/// More operand orders than this are not tried.
const MAX_ORDERS: usize = 256;

/// One case of a rule, with each operator fixed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    fold: String,
    conditions: Vec<String>,
    /// The pattern alone, whatever its comparisons ask.
    outline: String,
}

impl Shape {
    /// The instruction that it starts from.
    pub fn root(&self) -> Option<&str> {
        crate::text::words(&self.fold).nth(1)
    }

    /// Whether the two start from the same instructions, and from more than one.
    pub fn resembles(&self, other: &Self) -> bool {
        self.outline == other.outline && self.outline.matches('(').count() > 2
    }

    /// Whether this does all that `other` does, types aside.
    pub fn covers(&self, other: &Self) -> bool {
        self.fold == other.fold && self.conditions.iter().all(|condition| other.conditions.contains(condition))
    }
}

#[derive(Clone)]
enum Node {
    Variable(String),
    Term(String, Vec<Node>),
}

/// The shapes of `form`: one for each operator that it takes. None if it is no rule.
pub(crate) fn shapes(form: &Form, unit: Unit, ours: &Forms, upstream: &Forms) -> BTreeSet<Shape> {
    let Def::Rule(rule) = &form.def else { return BTreeSet::new() };
    let mut reader = Reader { ours, upstream, unit, bound: HashMap::new(), choices: Vec::new(), wildcards: 0 };
    let pattern = reader.pattern(&rule.pattern, &HashMap::new());
    let mut conditions = Vec::new();
    for iflet in &rule.iflets {
        match (&iflet.pattern, reader.expression(&iflet.expr)) {
            (_, Node::Term(name, _)) if promises_nothing(&name, unit, ours) => {}
            (wanted, Node::Term(name, args)) if asks_for_one_amount(wanted, &name) => {
                if let [_, first, Node::Variable(second)] = &args[..] {
                    reader.bound.insert(second.clone(), first.clone());
                }
            }
            (pattern, value) => {
                conditions.push(Node::Term("=".into(), vec![reader.pattern(pattern, &HashMap::new()), value]))
            }
        }
    }
    let result = reader.expression(&rule.expr);

    let mut cases = vec![reader.bound];
    for (variable, variants) in reader.choices {
        let with = |case: &HashMap<_, _>, variant: &String| {
            case.clone().into_iter().chain([(variable.clone(), Node::Term(variant.clone(), Vec::new()))]).collect()
        };
        cases = cases.iter().flat_map(|case| variants.iter().map(move |variant| with(case, variant))).collect();
    }
    let shape = |case: &HashMap<String, Node>| {
        let spelled = orders(&plain(&pattern, case)).into_iter().map(|pattern| {
            let mut names = Vec::new();
            let outline = spell(&without_condition_codes(&pattern), &mut Vec::new(), false);
            let pattern = spell(&pattern, &mut names, false);
            let conditions = conditions.iter().map(|node| spell(&plain(node, case), &mut names, true)).collect();
            Shape { fold: format!("{pattern} {}", spell(&plain(&result, case), &mut names, true)), conditions, outline }
        });
        spelled.min()
    };
    cases.iter().filter_map(shape).collect()
}

/// Whether a helper asks only what a fold would cost: its spec leaves the answer open, or it calls only such helpers.
fn promises_nothing(helper: &str, unit: Unit, ours: &Forms) -> bool {
    let forms = || ours.ours(helper, unit).map(|(_, form)| form);
    if let Some(spec) = forms().find_map(|form| if let Def::Spec(spec) = &form.def { Some(spec) } else { None }) {
        return matches!(spec.provides[..], [SpecExpr::ConstBool { val: true, .. }]);
    }
    let mut called = forms()
        .flat_map(Form::mentions)
        .filter(|(name, usage)| *usage == Use::Constructor && name != helper)
        .peekable();
    called.peek().is_some() && called.all(|(name, _)| promises_nothing(&name, unit, ours))
}

/// Upstream would use one variable for both amounts.
fn asks_for_one_amount(wanted: &Pattern, helper: &str) -> bool {
    matches!(
        (wanted, helper),
        (Pattern::ConstBool { val: true, .. }, "same_amount")
            | (Pattern::ConstInt { val: 0, .. }, "difference_of_amounts")
    )
}

struct Reader<'a> {
    ours: &'a Forms,
    upstream: &'a Forms,
    unit: Unit,
    /// What `@` and `let` have named.
    bound: HashMap<String, Node>,
    /// Variables that stand for one of a few variants.
    choices: Vec<(String, Vec<String>)>,
    wildcards: usize,
}

impl<'a> Reader<'a> {
    /// `arguments` are those of the extractor whose template this is.
    fn pattern(&mut self, pattern: &Pattern, arguments: &HashMap<&str, Node>) -> Node {
        match pattern {
            Pattern::Var { var, .. } => {
                arguments.get(&*var.0).cloned().unwrap_or_else(|| Node::Variable(var.0.clone()))
            }
            Pattern::BindPattern { var, subpat, .. } => match self.pattern(subpat, arguments) {
                Node::Term(name, _) if name == "value_type" => Node::Variable(var.0.clone()),
                node => {
                    self.bound.insert(var.0.clone(), node.clone());
                    node
                }
            },
            Pattern::Term { sym, args, .. } => {
                let args = args.iter().map(|arg| self.pattern(arg, arguments)).collect();
                self.term(&sym.0, args)
            }
            Pattern::And { subpats, .. } => {
                Node::Term("and".into(), subpats.iter().map(|part| self.pattern(part, arguments)).collect())
            }
            Pattern::ConstBool { val, .. } => literal(val),
            Pattern::ConstInt { val, .. } => literal(val),
            Pattern::ConstPrim { val, .. } => literal(&val.0),
            Pattern::Wildcard { .. } | Pattern::MacroArg { .. } => {
                self.wildcards += 1;
                Node::Variable(format!("_{}", self.wildcards))
            }
        }
    }

    fn expression(&mut self, expression: &Expr) -> Node {
        match expression {
            Expr::Var { name, .. } => Node::Variable(name.0.clone()),
            Expr::Term { sym, args, .. } => {
                let args = args.iter().map(|arg| self.expression(arg)).collect();
                self.term(&sym.0, args)
            }
            Expr::Let { defs, body, .. } => {
                for def in defs {
                    let value = self.expression(&def.val);
                    self.bound.insert(def.var.0.clone(), value);
                }
                self.expression(body)
            }
            Expr::ConstBool { val, .. } => literal(val),
            Expr::ConstInt { val, .. } => literal(val),
            Expr::ConstPrim { val, .. } => literal(&val.0),
        }
    }

    /// Expands our extractors, and upstream's for comparisons. A constructor of the same name means the same.
    fn term(&mut self, name: &str, args: Vec<Node>) -> Node {
        let (ours, upstream): (&'a Forms, &'a Forms) = (self.ours, self.upstream);
        let comparisons = upstream.upstreams(name, self.unit).filter(|form| form.text.contains("(icmp "));
        for form in ours.ours(name, self.unit).map(|(_, form)| form).chain(comparisons) {
            match (&form.def, &args[..]) {
                (Def::Extractor(extractor), _) => {
                    let arguments = extractor.args.iter().map(|name| name.0.as_str()).zip(args).collect();
                    return self.pattern(&extractor.template, &arguments);
                }
                (Def::Spec(spec), [Node::Variable(variable)]) if !spec.matches.is_empty() => {
                    let variants = self.variants(form);
                    if !variants.is_empty() {
                        self.choices.push((variable.clone(), variants));
                        return args[0].clone();
                    }
                }
                _ => {}
            }
        }
        Node::Term(name.to_owned(), args)
    }

    /// The variants that a spec and its macros name.
    fn variants(&self, form: &Form) -> Vec<String> {
        let code = form.code();
        let mut found = Vec::from_iter(code.split(['(', ')', ' ']).filter(|word| word.contains('.')).map(String::from));
        for (name, usage) in form.mentions() {
            if usage == Use::Declaration && name.ends_with('!') && name != form.subject() {
                found.extend(self.ours.ours(&name, self.unit).flat_map(|(_, definition)| self.variants(definition)));
            }
        }
        found
    }
}

fn literal(value: impl ToString) -> Node {
    Node::Term(value.to_string(), Vec::new())
}

/// `node` with its variables replaced, each instruction as `(opcode operands…)`, and no types.
fn plain(node: &Node, bound: &HashMap<String, Node>) -> Node {
    let (name, args) = match node {
        Node::Variable(name) => {
            let Some(value) = bound.get(name) else { return node.clone() };
            let mut others = bound.clone();
            others.remove(name);
            return plain(value, &others);
        }
        Node::Term(name, args) => (name.as_str(), Vec::from_iter(args.iter().map(|arg| plain(arg, bound)))),
    };
    match (name, &args[..]) {
        ("all_zero", _) => Node::Term("const".into(), vec![literal(0)]),
        (_, [only]) if TRANSPARENT.contains(&name) => only.clone(),
        (_, [.., value]) if CONSTANTS.contains(&name) => Node::Term("const".into(), vec![value.clone()]),
        ("inst_data_value", [_, Node::Term(_, fields)]) => match &fields[..] {
            [Node::Term(opcode, _), operands] => {
                let operands = match operands {
                    Node::Term(pair, both) if ["value_array_2", "either_order"].contains(&&**pair) => both.clone(),
                    operand => vec![operand.clone()],
                };
                Node::Term(opcode.trim_start_matches("Opcode.").to_lowercase(), operands)
            }
            _ => Node::Term(name.into(), fields.clone()),
        },
        (_, [_, operands @ ..]) if takes_type(name, operands.len()) => Node::Term(name.into(), operands.to_vec()),
        _ => Node::Term(name.into(), args),
    }
}

/// Whether an instruction with one more argument than `operands` has a type first. In the skeleton a division has none.
fn takes_type(name: &str, operands: usize) -> bool {
    name.parse::<Opcode>().is_ok_and(|opcode| !opcode.can_trap() || operands > 1)
}

fn without_condition_codes(node: &Node) -> Node {
    let Node::Term(name, args) = node else { return node.clone() };
    Node::Term(name.clone(), args.iter().skip(usize::from(name == "icmp")).map(without_condition_codes).collect())
}

fn orders(node: &Node) -> Vec<Node> {
    let Node::Term(name, args) = node else { return vec![node.clone()] };
    let mut lists = vec![Vec::new()];
    for arg in args {
        let orders = orders(arg);
        let longer =
            lists.iter().flat_map(|list: &Vec<Node>| orders.iter().map(|arg| [list, &[arg.clone()][..]].concat()));
        lists = longer.take(MAX_ORDERS).collect();
    }
    if COMMUTATIVE.contains(&name.as_str()) {
        lists.extend(lists.clone().into_iter().map(|list| list.into_iter().rev().collect()));
    }
    lists.into_iter().map(|args| Node::Term(name.clone(), args)).collect()
}

/// Numbers the variables as they first occur.
fn spell(node: &Node, names: &mut Vec<String>, sorts: bool) -> String {
    match node {
        Node::Variable(name) => {
            if !names.contains(name) {
                names.push(name.clone());
            }
            format!("v{}", names.iter().take_while(|other| *other != name).count())
        }
        Node::Term(name, args) => {
            let mut args = Vec::from_iter(args.iter().map(|arg| spell(arg, names, sorts)));
            if sorts && COMMUTATIVE.contains(&name.as_str()) {
                args.sort();
            }
            format!("({name} {})", args.join(" "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of the shapes of our rule the other covers, and how many it has.
    fn covered(our_rule: &str, their_rule: &str) -> (usize, usize) {
        let ours = Forms::read(crate::sources::isle());
        let rules = Forms::read([("ours", our_rule), ("theirs", their_rule)].into_iter());
        let [mine, theirs] = [0, 1].map(|index| shapes(&rules.all[index], Unit::Opt, &ours, &rules));
        (mine.iter().filter(|shape| theirs.iter().any(|other| other.covers(shape))).count(), mine.len())
    }

    #[test]
    fn spellings_do_not_matter() {
        let ours = "(rule a (simplify (bor_c ty l @ (ishl _ x s) (ishl _ y t)))
                      (if-let true (same_amount ty s t)) (if-let true (is_private l))
                      (subsume (ishl ty (bor ty y x) s)))";
        let theirs = "(rule (simplify (bor (ty_int t) (ishl t a z) (ishl t b z))) (ishl t (bor t a b) z))";
        assert_eq!(covered(ours, theirs), (1, 1));
        assert_eq!(covered(ours, &theirs.replace("(bor t a b)", "(band t a b)")), (0, 1));
        assert_eq!(covered(ours, &theirs.replace("b z)))", "b w)))")), (0, 1));
    }

    #[test]
    fn each_operator_is_a_shape() {
        let ours = "(rule a (simplify (shift ty op (bnot _ x) n)) (bnot ty (shift ty op x n)))";
        assert_eq!(covered(ours, "(rule (simplify (sshr ty (bnot ty a) b)) (bnot ty (sshr ty a b)))"), (1, 3));
    }

    #[test]
    fn a_narrower_rule_does_not_cover() {
        let plain = "(rule (simplify (band ty x (iconst_u _ c))) x)";
        let narrow = "(rule (simplify (band ty x (iconst_u _ c))) (if-let true (u64_is_odd c)) x)";
        assert_eq!([covered(plain, narrow), covered(narrow, plain)], [(0, 1), (1, 1)]);
    }
}
