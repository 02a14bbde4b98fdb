//! Expressions as terms for the solver, by the one definition of CLIF.

use cranelift_codegen::ir::Opcode;
use shiftfold_semantics::clif::{self, Immediate, IntCC, Type, Value};
use shiftfold_semantics::{Model, Term};

use super::eval::Inputs;
use super::vectors::Fact;
use super::{Expr, Kind, Op, Role, Widths};

fn input_name(input: usize) -> String {
    format!("x{input}")
}

/// The value of a variable in a counterexample. One that is missing does not matter.
pub(crate) fn value_in(model: &Model, name: &str) -> u64 {
    model.get(name).map_or(0, |bits| bits.to_u128() as u64)
}

pub(crate) fn inputs_in(model: &Model) -> Inputs {
    std::array::from_fn(|input| value_in(model, &input_name(input)))
}

impl Expr {
    pub fn term(&self, widths: &Widths, symbols: &[Term]) -> Term {
        let bits = widths[self.ty.0];
        match &self.kind {
            Kind::Input(input) => Term::var(&input_name(*input), 64).low(bits),
            Kind::Number(value) => Term::constant(64, (*value).into()).low(bits),
            Kind::Symbol(symbol) => symbols[*symbol].resize(bits),
            Kind::Of(measure, ty) => Term::constant(64, measure.at(widths[ty.0]).into()).low(bits),
            // A constant may be cast to any width.
            Kind::Apply(op, args) if op.role(0) == Role::Cast && widths[args[0].ty.0] >= bits => {
                args[0].term(widths, symbols).low(bits)
            }
            Kind::Apply(op, args) => {
                let value = |arg: &Expr| Value { ty: Type::int(widths[arg.ty.0]), term: arg.term(widths, symbols) };
                let immediate = match op {
                    Op::Compare(cc) => Immediate::Cond(IntCC::parse(cc.to_static_str()).expect("CLIF has it")),
                    Op::Plain(_) => Immediate::None,
                };
                let (opcode, args): (Opcode, _) = (op.opcode(), Vec::from_iter(args.iter().map(value)));
                let outcome = clif::apply(&opcode.to_string(), Some(Type::int(bits)), &args, immediate);
                outcome.expect("the expression is well typed").results[0].term
            }
        }
    }
}

impl Fact {
    pub fn holds_of(self, input: Term) -> Term {
        let [zeros, ones] = [self.zeros, self.ones].map(|bits| Term::constant(64, bits.into()).low(input.width()));
        (input & (zeros | ones)).equals(ones)
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::condcodes;
    use rand::{SeedableRng, rngs::StdRng};
    use shiftfold_semantics::Bits;

    use super::super::eval::{AS_HARVESTED, BINARY, UNARY};
    use super::super::{HARVESTED, Ty, vectors};
    use super::*;

    #[test]
    fn the_sieve_computes_what_the_solver_is_told() {
        let mut rng = StdRng::seed_from_u64(0);
        let plain = UNARY.map(|it| (it, 1)).into_iter().chain(BINARY.map(|it| (it, 2))).chain([(Opcode::Select, 3)]);
        let compares = condcodes::IntCC::all().iter().map(|&cc| (Op::Compare(cc), 2));
        for (op, arity) in plain.map(|(opcode, arity)| (Op::Plain(opcode), arity)).chain(compares) {
            let mut checked = 0;
            for (from, to) in (0..16).map(|pair| (Ty(pair / 4), Ty(pair % 4))) {
                let args = Vec::from_iter((0..arity).map(|input| Expr { ty: from, kind: Kind::Input(input) }));
                let expr = Expr::apply(op, if op.opcode() == Opcode::Icmp { Ty::FLAG } else { to }, args);
                if !expr.is_well_typed(&HARVESTED) {
                    continue;
                }
                for inputs in vectors::generate(&expr, &AS_HARVESTED, &Default::default(), 40, &mut rng) {
                    let mut model = Model::default();
                    (0..arity).for_each(|at| model.set(input_name(at), Bits::new(64, inputs[at].into())));
                    let meant = expr.term(&HARVESTED, &[]).eval(&model).to_u128();
                    assert_eq!(meant, u128::from(expr.eval(&AS_HARVESTED, &inputs)), "{expr:?} on {inputs:x?}");
                    checked += 1;
                }
            }
            assert!(checked > 0, "{op:?}");
        }
    }
}
