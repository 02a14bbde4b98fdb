//! The ways in which the code could differ from the CLIF.

use std::collections::BTreeSet;
use std::num::NonZeroU8;

use cranelift_codegen::ir::TrapCode;
use shiftfold_semantics::{Model, Term};

use crate::behaviour::Behaviour;
use crate::heap::Heap;
use crate::machine::Machine;
use crate::source::Source;

type Explain<'a> = Box<dyn Fn(&Model) -> String + 'a>;

pub struct Obligation<'a> {
    /// What must agree.
    pub subject: String,
    /// When it does not.
    pub broken: Term,
    /// Says what goes wrong on such an input.
    pub explain: Explain<'a>,
}

pub fn list<'a>(source: &'a Source, machine: &'a Machine, heap: &mut Heap) -> Vec<Obligation<'a>> {
    let (clif, code) = (&source.behaviour, &machine.behaviour);
    let mut list = Vec::new();
    let mut add = |subject: String, broken, explain: Explain<'a>| list.push(Obligation { subject, broken, explain });

    for (condition, what) in &machine.faults {
        add(format!("whether {what}"), *condition, Box::new(|_| what.clone()));
    }

    let endings = |model: &Model| format!("the CLIF {}, but the code {}", ending(clif, model), ending(code, model));
    let codes = clif.traps.keys().chain(code.traps.keys());
    let traps_differ = Term::any(codes.map(|&number| clif.trap(number) ^ code.trap(number)));
    // Every path ends in a fault, a trap or a return, so the two also return alike.
    add("the traps".into(), traps_differ, Box::new(endings));
    for (index, (&expected, &actual)) in clif.results.iter().zip(&code.results).enumerate() {
        add(format!("result {index}"), clif.returns & expected.differs(actual), Box::new(endings));
    }

    // Stack slots end with the call.
    let written: BTreeSet<_> = clif.writes.locations().chain(code.writes.locations()).collect();
    let mut bytes = Vec::new();
    for at in written {
        if !heap.is_in_slot(at) {
            let is_torn = Term::any(source.torn.iter().map(|&(faults, torn)| faults & heap.coincide(at, torn)));
            let (expected, actual) = (heap.load(&clif.writes, at, 8), heap.load(&code.writes, at, 8));
            bytes.push((!is_torn & expected.differs(actual), [heap.address(at), expected, actual]));
        }
    }
    let memory_differs = Term::any(bytes.iter().map(|&(differs, _)| differs));
    let explain = move |model: &Model| {
        let (_, terms) = bytes.iter().find(|(differs, _)| holds(*differs, model)).expect("one differs");
        let [address, expected, actual] = terms.map(|term| term.eval(model));
        let ending = ending(clif, model);
        format!("the CLIF {ending} with {expected} in the byte at {address}, but the code leaves {actual}")
    };
    add("the final memory".into(), memory_differs, Box::new(explain));
    list
}

pub fn holds(condition: Term, model: &Model) -> bool {
    !condition.eval(model).is_zero()
}

fn ending(behaviour: &Behaviour, model: &Model) -> String {
    if let Some((&number, _)) = behaviour.traps.iter().find(|(_, condition)| holds(**condition, model)) {
        return format!("traps with {}", TrapCode::from_raw(NonZeroU8::new(number).expect("it is Cranelift's")));
    }
    let results: Vec<_> = behaviour.results.iter().map(|result| result.eval(model).to_string()).collect();
    format!("returns {}", results.join(", ")).trim_end().to_owned()
}
