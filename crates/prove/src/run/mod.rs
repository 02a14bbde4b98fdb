//! Symbolic execution of ISLE.
//!
//! Types, opcodes and other small choices are concrete, and constants and values are symbolic. A
//! [`Run`] follows one way through the choices, and the next run takes another, until the
//! [`Trail`] has none left.

mod call;
mod fresh;
mod graph;
pub(crate) mod machine;
mod meaning;
mod path;
mod shapes;
mod tree;
mod typing;
mod unknowns;
mod val;

use std::collections::HashMap;

use cranelift_codegen::ir::{Opcode, Type};
use cranelift_isle::sema::{RuleId, TermId};
use shiftfold_semantics::{Model, SolverError, Term};

use crate::isle::{Name, Program};
use crate::judge::Judge;
pub(crate) use fresh::width_of;
pub(crate) use graph::Graph;
use machine::Machine;
pub(crate) use meaning::Effect;
pub(crate) use path::{Path, Trail};
pub(crate) use shapes::is_power_of_two;
pub(crate) use tree::{Frame, OnFailure};
pub(crate) use typing::{TYPES, opcode_named};
pub(crate) use unknowns::{Unknown, Unknowns};
pub(crate) use val::{Address, Instruction, MemFlags, NodeId, RegId, Val, ValueId};

/// How far below the root a comparison is looked for. An e-class may contain itself.
const COMPARISON_DEPTH: u32 = 3;

/// Why a run ends early.
pub(crate) enum Stop {
    /// The rule does not match, or the choices so far describe no program.
    NoMatch,
    /// The conditions taken inside a helper contradict each other.
    Unreachable,
    /// A partial term failed on a right-hand side, so the term being run gives nothing.
    NoResult,
    /// It takes a `CondResult` apart, so it must start again with `tries_every_condition`.
    InspectsCondition,
    /// A contract hides too much, so it must start again with that term among the `opened`.
    Opens(TermId),
    Unsupported(String),
    Refuted(Box<Fault>),
    Solver(SolverError),
}

pub(crate) type Step<T> = Result<T, Stop>;

/// Something that a rule does wrong, and when.
pub(crate) struct Fault {
    pub(crate) problem: String,
    pub(crate) model: Model,
    /// What the rule gives, and what it should.
    pub(crate) mismatch: Option<(Term, Term)>,
}

pub(crate) struct Run<'a> {
    pub(crate) program: &'a Program,
    pub(crate) judge: &'a mut Judge,
    pub(crate) trail: &'a mut Trail,
    pub(crate) path: Path,
    pub(crate) types: Unknowns<Type>,
    /// Members of enums that have no fields.
    pub(crate) members: Unknowns<Name>,
    pub(crate) graph: Graph,
    pub(crate) machine: Machine,
    /// The terms being run, outermost first.
    pub(crate) frames: Vec<Frame>,
    /// Pure calls that only a spec describes. Asked again, they give the same answer.
    pub(crate) answers: Vec<(TermId, Vec<Val>, Val)>,
    /// The named rules met in helpers, and whether each is switched on.
    pub(crate) switches: HashMap<RuleId, bool>,
    /// Cranelift's own users of a `CondResult` treat all alike, so for them one stands for all.
    pub(crate) tries_every_condition: bool,
    /// The terms whose rules are run in place of their contracts, and those of them that are running.
    pub(crate) opened: Vec<TermId>,
    pub(crate) inside: Vec<TermId>,
    /// The term whose rule is being proved.
    pub(crate) proving: Option<TermId>,
    /// The arguments break a `require` that callers are not held to.
    pub(crate) is_beyond_spec: bool,
    /// The type that results are filed under.
    pub(crate) subject: Option<Subject>,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Type(Unknown),
    Value(ValueId),
    Node(NodeId),
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: &'a Program, judge: &'a mut Judge, trail: &'a mut Trail) -> Self {
        Self {
            program,
            judge,
            trail,
            path: Path::default(),
            types: Unknowns::default(),
            members: Unknowns::default(),
            graph: Graph::default(),
            machine: Machine::default(),
            frames: Vec::new(),
            answers: Vec::new(),
            switches: HashMap::new(),
            tries_every_condition: false,
            opened: Vec::new(),
            inside: Vec::new(),
            proving: None,
            is_beyond_spec: false,
            subject: None,
        }
    }

    pub(crate) fn is_root(&self, node: NodeId) -> bool {
        matches!(self.subject, Some(Subject::Node(root)) if root == node)
    }

    /// The type of this case, once it is known.
    pub(crate) fn subject_type(&self) -> Option<Type> {
        let (ty, node) = match self.subject? {
            Subject::Type(ty) => (ty, None),
            Subject::Value(value) => (self.graph[value].ty, self.graph.definition(value).map(|(node, _)| node)),
            Subject::Node(node) => (self.graph[node].settled?.1, Some(node)),
        };
        node.and_then(|node| self.compared_type(node, COMPARISON_DEPTH)).or(self.types.known(ty))
    }

    /// The type of the operands, if `node` is a comparison or only combines or tests one: that is always an i8.
    fn compared_type(&self, node: NodeId, depth: u32) -> Option<Type> {
        use Opcode::*;
        let (opcode, ty) = self.graph[node].settled?;
        if !matches!(opcode, Icmp | Band | Bor | Bxor | Bnot | Brif | Trapz | Trapnz) {
            return None;
        }
        let mut operands = self.graph[node].args().into_iter().filter_map(|arg| self.graph.definition(arg));
        let inner = operands.find_map(|(operand, _)| self.compared_type(operand, depth.checked_sub(1)?));
        inner.or(self.types.known(ty).filter(|_| opcode == Icmp))
    }
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Step<T> {
    Err(Stop::Unsupported(what.into()))
}
