//! Expressions as CLIF.

use std::collections::HashMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Signature, Type, UserFuncName, Value};
use cranelift_codegen::isa::CallConv;

use super::vectors::{Fact, Facts};
use super::{Expr, Kind, Op, Ty};

impl Ty {
    fn clif(self) -> Type {
        Type::int(self.bits() as u16).expect("CLIF has each width")
    }
}

impl Expr {
    /// Builds an expression whose constants are numbers. `built` has its inputs, and any parts that exist.
    pub fn build(&self, at: &mut FuncCursor, built: &mut HashMap<Expr, Value>) -> Value {
        if let Some(&value) = built.get(self) {
            return value;
        }
        let (args, ty) = (Vec::from_iter(self.args().iter().map(|arg| arg.build(at, built))), self.ty.clif());
        let (inst, dfg) = match (&self.kind, &args[..]) {
            (&Kind::Number(value), _) => return at.ins().iconst(ty, value as i64),
            (&Kind::Apply(Op::Plain(opcode), _), &[a]) => at.ins().Unary(opcode, ty, a),
            (&Kind::Apply(Op::Plain(opcode), _), &[a, b]) => at.ins().Binary(opcode, ty, a, b),
            (&Kind::Apply(Op::Plain(opcode), _), &[a, b, c]) => at.ins().Ternary(opcode, ty, a, b, c),
            (&Kind::Apply(op @ Op::Compare(cc), _), &[a, b]) => {
                at.ins().IntCompare(op.opcode(), self.args()[0].ty.clif(), cc, a, b)
            }
            _ => unreachable!("{self:?} is not concrete"),
        };
        *built.entry(self.clone()).or_insert(dfg.first_result(inst))
    }
}

/// A function that takes `inputs`, gives them the `facts`, and returns `results`.
pub(crate) fn function(name: &str, inputs: &[&Expr], facts: &Facts, results: &[&Expr]) -> Function {
    let mut signature = Signature::new(CallConv::SystemV);
    signature.params.extend(inputs.iter().map(|it| AbiParam::new(it.ty.clif())));
    signature.returns.extend(results.iter().map(|it| AbiParam::new(it.ty.clif())));
    let mut function = Function::with_name_signature(UserFuncName::testcase(name), signature);
    let entry = function.dfg.make_block();
    let params = Vec::from_iter(inputs.iter().map(|it| function.dfg.append_block_param(entry, it.ty.clif())));
    let (mut at, mut built) = (FuncCursor::new(&mut function), HashMap::new());
    at.insert_block(entry);
    for (&input, param) in inputs.iter().zip(params) {
        let Kind::Input(number) = input.kind else { unreachable!("{input:?} is no input") };
        built.insert(input.clone(), with_fact(&mut at, param, facts[number]));
    }
    let results = Vec::from_iter(results.iter().map(|it| it.build(&mut at, &mut built)));
    at.ins().return_(&results);
    function
}

/// The value passes through a block parameter, so that no rule can merge its masks with the expression.
fn with_fact(at: &mut FuncCursor, value: Value, fact: Fact) -> Value {
    if fact == Fact::default() {
        return value;
    }
    let ty = at.func.dfg.value_type(value);
    let mask = at.ins().iconst(ty, (!fact.zeros & super::eval::ones(ty.bits())) as i64);
    let masked = at.ins().band(value, mask);
    let least = at.ins().iconst(ty, fact.ones as i64);
    let fitted = if fact.ones == 0 { masked } else { at.ins().bor(masked, least) };
    let next = at.func.dfg.make_block();
    at.ins().brif(value, next, &[fitted.into()], next, &[least.into()]);
    at.insert_block(next);
    at.func.dfg.append_block_param(next, ty)
}
