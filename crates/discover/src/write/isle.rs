//! A rule as a file of ISLE.

use std::collections::VecDeque;

use cranelift_codegen::ir::Opcode::*;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};

use super::arithmetic::{condition_code, require};
use super::form::{Form, list};
use crate::expr::{Expr, Kind, Op, Role, Ty};
use crate::rule::{Origin, Rule};

pub(crate) fn file(rule: &Rule, name: &str) -> String {
    let mut writer = Writer {
        rule,
        named: Vec::new(),
        bound_types: Vec::new(),
        seen: Vec::new(),
        guards: Vec::new(),
        swaps: VecDeque::new(),
        swap_count: 0,
        constant_count: 0,
        checked: Vec::new(),
    };
    let pattern = writer.pattern(&rule.pattern, None);
    let mut swaps = Vec::new();
    while let Some((expr, cc, call)) = writer.swaps.pop_front() {
        let (a, b) = (writer.pattern(&expr.args()[0], None), writer.pattern(&expr.args()[1], Some(expr.args()[0].ty)));
        swaps.push(list!["if-let", list!["Comparison.Of", cc, a, b], call]);
    }
    writer.add_conditions();
    let result = list!["subsume", writer.value(&rule.result, None)];
    let privacy = rule.private_parts().into_iter().map(|part| require(list!["is_private", writer.name_of(part)]));
    let privacy = Vec::from_iter(privacy);

    let forms = [list!["simplify", pattern]].into_iter().chain(swaps).chain(writer.guards).chain(privacy);
    let lines = String::from_iter(forms.map(|form| format!("      {}\n", form.lay_out(6, 0))));
    let reach = match (rule.has_fixed_constant(), rule.examples.len() > 1) {
        (true, false) => {
            "\n;; A last resort: it is for these constants at this width, since no more general rule was proved."
        }
        (true, true) => "\n;; It is for these constants, since no more general rule was proved.",
        (false, _) => "",
    };
    let (identity, result) = (rule.identity(), result.lay_out(6, 1));
    format!(
        ";; A fold that `shiftfold discover` found.\n\n;; {identity}{reach}\n(rule {name}\n{lines}      {result})\n"
    )
}

fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.into() } else { format!("{name}{number}") }
}

struct Writer<'a> {
    rule: &'a Rule,
    /// The parts that have a variable.
    named: Vec<&'a Expr>,
    bound_types: Vec<Ty>,
    /// The inputs and parts that the pattern has had.
    seen: Vec<&'a Expr>,
    guards: Vec<Form>,
    /// The comparisons that are matched in both orders, each with its condition and the call that gives the orders.
    swaps: VecDeque<(&'a Expr, Form, Form)>,
    swap_count: usize,
    constant_count: usize,
    /// The conditions that the pattern itself checks.
    checked: Vec<&'a Expr>,
}

impl<'a> Writer<'a> {
    fn name_of(&mut self, part: &'a Expr) -> String {
        if !self.named.contains(&part) {
            self.named.push(part);
        }
        numbered("part", 1 + self.named.iter().take_while(|&&it| it != part).count())
    }

    fn type_pattern(&mut self, ty: Ty) -> Form {
        let is_new = !self.rule.is_fixed(ty) && !self.bound_types.contains(&ty);
        self.bound_types.push(ty);
        if is_new { list!["scalar_int", self.rule.ty(ty)] } else { self.rule.ty(ty) }
    }

    /// CLIF sees to it that `expr` has the type `implied`.
    fn pattern(&mut self, expr: &'a Expr, implied: Option<Ty>) -> Form {
        let (rule, is_new) = (self.rule, !self.seen.contains(&expr));
        self.seen.push(expr);
        match &expr.kind {
            &Kind::Input(input) if is_new && implied != Some(expr.ty) && !rule.is_open(expr) => {
                Form::Bound(rule.input_name(input).into(), list!["value_type", self.type_pattern(expr.ty)].into())
            }
            &Kind::Input(input) => rule.input_name(input).into(),
            &Kind::Symbol(symbol) => self.constant_pattern(symbol, implied),
            Kind::Apply(..) if !is_new => self.name_of(expr).into(),
            Kind::Apply(op, _) => {
                let is_repeated = rule.pattern.operands().iter().filter(|it| it.0 == expr).count() > 1;
                let old = rule.pattern.instructions();
                let is_reused = rule.result == *expr
                    || rule.result.operands().iter().any(|it| it.0 == expr && !old.contains(&it.2));
                let name =
                    (is_repeated || is_reused || rule.private_parts().contains(&expr)).then(|| self.name_of(expr));
                let form = self.operation_pattern(*op, expr);
                name.into_iter().fold(form, |form, name| Form::Bound(name, form.into()))
            }
            Kind::Number(_) | Kind::Of(..) => unreachable!("a pattern's constants are symbols"),
        }
    }

    fn constant_pattern(&mut self, symbol: usize, implied: Option<Ty>) -> Form {
        let (rule, own) = (self.rule, self.rule.symbols[symbol]);
        let is_read = |it: &Expr| it.has_symbol(symbol);
        let ty = if own.is_amount || implied == Some(own.ty) { "_".into() } else { self.type_pattern(own.ty) };
        let name = rule.symbol_name(symbol);
        match rule.pin(symbol).and_then(|(condition, value)| Some((condition, value.as_number()?))) {
            Some((condition, number @ (..256 | u64::MAX))) if !own.is_amount => {
                self.checked.push(condition);
                if number == u64::MAX { list!["iconst_s", ty, -1] } else { list!["iconst_u", ty, number] }
            }
            _ if !rule.conditions.iter().chain([&rule.result]).any(is_read) && own.is_amount => {
                list!["iconst_u", ty, "_"]
            }
            _ if own.is_amount => {
                self.guards.push(list!["if-let", &name, list!["wrap_amount", rule.ty(own.ty), format!("raw_{name}")]]);
                list!["iconst_u", ty, format!("raw_{name}")]
            }
            _ => list!["iconst_u", ty, name],
        }
    }

    fn operation_pattern(&mut self, op: Op, expr: &'a Expr) -> Form {
        let args = expr.args();
        let has_orders =
            args.len() == 2 && !args.iter().any(Expr::is_constant) && !(op.commutes() && self.is_symmetric(args));
        let is_any_equality = *expr == self.rule.pattern && self.rule.has_complement();
        if is_any_equality {
            self.guards.push(require(list!["is_equality", "cc"]));
        }
        let mut items = match op {
            Op::Compare(cc) if has_orders => {
                self.swap_count += 1;
                let [own, left, right] = ["order", "left", "right"].map(|it| numbered(it, self.swap_count));
                let cc = if is_any_equality { "cc".into() } else { condition_code(cc) };
                self.swaps.push_back((expr, cc, list!["either_way", &own, &left, &right]));
                return list!["icmp", "_", own, left, right];
            }
            Op::Compare(_) if is_any_equality => vec!["icmp".into(), "_".into(), "cc".into()],
            Op::Compare(cc) => vec![cc.into(), "_".into()],
            Op::Plain(opcode @ (Band | Bor | Bxor | Iadd | Imul)) if has_orders => {
                vec![format!("{opcode}_c").into(), self.type_pattern(expr.ty)]
            }
            Op::Plain(opcode) if has_orders && op.commutes() => {
                vec!["commuted".into(), self.type_pattern(expr.ty), list![format!("Opcode.{opcode:?}")]]
            }
            Op::Plain(opcode) => vec![opcode.into(), self.type_pattern(expr.ty)],
        };
        for (at, arg) in args.iter().enumerate() {
            let implied = match op.role(at) {
                Role::Alike => Some(expr.ty),
                Role::Compared if at == 1 => Some(args[0].ty),
                _ => None,
            };
            items.push(self.pattern(arg, implied));
        }
        Form::List(items)
    }

    /// Whether the pattern that has those two inputs swapped matches the same code.
    fn is_symmetric(&self, args: &[Expr]) -> bool {
        fn is_same(a: &Expr, b: &Expr) -> bool {
            let all = |others: &mut dyn Iterator<Item = &Expr>| a.args().iter().zip(others).all(|(a, b)| is_same(a, b));
            let commutes = a.op().is_some_and(Op::commutes);
            a == b
                || a.op().is_some()
                    && a.op() == b.op()
                    && (all(&mut b.args().iter()) || commutes && all(&mut b.args().iter().rev()))
        }
        let swapped =
            || self.rule.pattern.replace(&mut |it| Some(args[1 - args.iter().position(|arg| arg == it)?].clone()));
        let are_new = args.iter().all(|it| it.op().is_none() && !self.seen.contains(&it));
        let has_facts = self.rule.symbols.iter().any(|it| it.origin != Origin::Constant);
        args[0] == args[1] || are_new && !has_facts && is_same(&self.rule.pattern, &swapped())
    }

    fn add_conditions(&mut self) {
        let rule = self.rule;
        let bits = |ty| list!["lane_bits", rule.ty(ty)];
        for ty in rule.types().into_iter().filter(|&ty| !rule.is_fixed(ty)) {
            let (low, high) = (*rule.widths[ty.0].start(), *rule.widths[ty.0].end());
            self.guards.extend((low > 8).then(|| require(list!["u64_gt_eq", bits(ty), low])));
            self.guards.extend((high < 64).then(|| require(list!["u64_lt_eq", bits(ty), high])));
        }
        // Some targets have no instruction for these.
        for new in rule.result.instructions() {
            let opcode = new.op().map(Op::opcode).filter(|&it| matches!(it, Rotl | Rotr | Iabs));
            if let Some(opcode) =
                opcode.filter(|_| ![Rotl, Rotr, Iabs].into_iter().any(|it| rule.pattern.has_opcode(it)))
            {
                self.guards.push(require(list![
                    "has_instruction",
                    list![format!("Opcode.{opcode:?}")],
                    rule.ty(new.ty)
                ]));
            }
        }
        let unchecked = rule.conditions.iter().filter(|it| !self.checked.contains(it));
        self.guards.extend(unchecked.map(|it| rule.condition(it)));
    }

    fn value(&mut self, expr: &'a Expr, role: Option<Role>) -> Form {
        let rule = self.rule;
        let op = match &expr.kind {
            _ if expr.is_constant() && role == Some(Role::Amount) => return list!["amount", rule.amount(expr)],
            _ if expr.is_constant() => return list!["constant", rule.ty(expr.ty), self.operand(expr)],
            Kind::Input(input) => return rule.input_name(*input).into(),
            Kind::Apply(op, _) if !self.named.contains(&expr) => *op,
            _ => return self.name_of(expr).into(),
        };
        let mut items = match op {
            Op::Compare(cc) if *expr == rule.result && rule.has_complement() => {
                let if_equal = if rule.pattern.op() == Some(Op::Compare(IntCC::Equal)) { cc } else { cc.complement() };
                let cc = if if_equal == IntCC::Equal {
                    "cc".into()
                } else {
                    list!["when_equal", "cc", condition_code(if_equal)]
                };
                vec!["icmp".into(), rule.ty(expr.args()[0].ty), cc]
            }
            Op::Compare(cc) => vec![cc.into(), rule.ty(expr.args()[0].ty)],
            Op::Plain(opcode) => vec![opcode.into(), rule.ty(expr.ty)],
        };
        items.extend(expr.args().iter().enumerate().map(|(at, arg)| self.value(arg, Some(op.role(at)))));
        Form::List(items)
    }

    /// A constant that is computed gets a variable.
    fn operand(&mut self, expr: &Expr) -> Form {
        let rule = self.rule;
        if expr.op().is_none() {
            return rule.constant(expr);
        }
        self.constant_count += 1;
        let name = numbered("new", self.constant_count);
        self.guards.push(list!["if-let", &name, rule.constant(expr)]);
        let bound = rule.new_immediates().into_iter().find(|it| it.0 == expr);
        self.guards.extend(bound.map(|(_, old)| match old {
            Some(old) => require(list!["no_dearer", rule.ty(expr.ty), &name, rule.symbol_name(old)]),
            None => require(list!["is_immediate", rule.ty(expr.ty), &name]),
        }));
        name.into()
    }
}
