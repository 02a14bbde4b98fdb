//! The CLIF that a rule has matched or built. A value is an unknown until a pattern opens it.

use std::ops::{Index, IndexMut};

use cranelift_codegen::ir::{Opcode, Type};
use cranelift_isle::sema::Variant;
use shiftfold_semantics::Term;

use super::tree::OnFailure;
use super::typing::opcodes_of_format;
use super::{NodeId, Run, Step, TYPES, Unknown, Val, ValueId};
use crate::isle::{Name, Stage};

pub(crate) struct Value {
    pub(crate) ty: Unknown,
    same_as: Option<ValueId>,
    /// What it has been matched as. An e-class may show another node to each pattern.
    pub(crate) nodes: Vec<NodeId>,
    pub(super) bits: Option<Term>,
    /// Its low byte, if that was asked for before its type was needed.
    pub(super) low_byte: Option<Term>,
    /// Whether it is a block parameter, if that has mattered.
    is_parameter: Option<bool>,
}

pub(crate) struct Node {
    /// Its `InstructionData`, once its format is known.
    pub(crate) data: Val,
    not_formats: Vec<Name>,
    /// Any values, until the opcode is known.
    pub(crate) results: Vec<ValueId>,
    /// The opcode and controlling type, once the operands' types obey them.
    pub(crate) settled: Option<(Opcode, Unknown)>,
    /// The type that a mid-end pattern has seen of it, where that need not be its result's.
    pub(super) seen: Option<Unknown>,
    /// Whether its result is known to mean what it computes.
    pub(super) linked: bool,
    /// A constant that stands for those of several types, so it has not been cut to one.
    pub(super) is_loose: bool,
    /// For a load, the bytes in memory.
    pub(crate) loaded: Option<Term>,
}

#[derive(Default)]
pub(crate) struct Graph {
    values: Vec<Value>,
    nodes: Vec<Node>,
    distinct: Vec<(ValueId, ValueId)>,
    /// A matched opcode that has no meaning, so that its result is taken to be anything.
    pub(crate) meaningless: Option<Opcode>,
}

impl Graph {
    pub(crate) fn find(&self, value: ValueId) -> ValueId {
        self.values[value.0].same_as.map_or(value, |other| self.find(other))
    }

    /// What has been noted of `value` in `notes`.
    pub(crate) fn noted<T: Clone>(&self, notes: &[(ValueId, T)], value: ValueId) -> Option<T> {
        notes.iter().find(|(other, _)| self.find(*other) == self.find(value)).map(|(_, note)| note.clone())
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    pub(crate) fn add_node(&mut self, result: ValueId) -> NodeId {
        let node = NodeId(self.nodes.len());
        self.nodes.push(Node {
            data: Val::Opaque,
            not_formats: Vec::new(),
            results: vec![result],
            settled: None,
            seen: None,
            linked: false,
            is_loose: false,
            loaded: None,
        });
        self[result].nodes.push(node);
        node
    }

    /// `value`, and each that it is known to be computed from.
    pub(crate) fn operands_within(&self, value: ValueId) -> Vec<ValueId> {
        let (mut found, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop().map(|value| self.find(value)) {
            if !found.contains(&value) {
                found.push(value);
                pending.extend(self[value].nodes.iter().flat_map(|&node| self[node].args()));
            }
        }
        found
    }

    /// The first node of `value` whose opcode is known.
    pub(crate) fn definition(&self, value: ValueId) -> Option<(NodeId, Opcode)> {
        self[value].nodes.iter().find_map(|&node| Some((node, self[node].settled?.0)))
    }
}

impl Node {
    pub(crate) fn args(&self) -> Vec<ValueId> {
        match self.data.find_field("arg").or_else(|| self.data.find_field("args")) {
            Some(Val::Value(value)) => vec![*value],
            Some(Val::Tuple(values)) => values.iter().flat_map(Val::value).collect(),
            _ => Vec::new(),
        }
    }
}

impl Index<ValueId> for Graph {
    type Output = Value;

    fn index(&self, value: ValueId) -> &Value {
        &self.values[self.find(value).0]
    }
}

impl IndexMut<ValueId> for Graph {
    fn index_mut(&mut self, value: ValueId) -> &mut Value {
        let value = self.find(value);
        &mut self.values[value.0]
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }
}

impl IndexMut<NodeId> for Graph {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.0]
    }
}

impl Run<'_> {
    pub(crate) fn new_value(&mut self, types: &[Type]) -> ValueId {
        self.graph.values.push(Value {
            ty: self.types.among(types),
            same_as: None,
            nodes: Vec::new(),
            bits: None,
            low_byte: None,
            is_parameter: None,
        });
        ValueId(self.graph.values.len() - 1)
    }

    /// In lowering, the one instruction that defines `value`, if it has one.
    pub(crate) fn defining_node(&mut self, value: ValueId) -> Option<NodeId> {
        let known = self.graph[value].nodes.first().copied();
        (self.graph[value].is_parameter != Some(true)).then(|| known.unwrap_or_else(|| self.graph.add_node(value)))
    }

    /// Whether `value` has no instruction.
    pub(super) fn is_parameter(&mut self, value: ValueId) -> bool {
        let is_opened = |&node: &NodeId| self.graph[node].data != Val::Opaque || self.is_root(node);
        let may_be = !self.graph[value].nodes.iter().any(is_opened);
        let is_parameter = self.graph[value].is_parameter.unwrap_or_else(|| may_be && self.trail.flip());
        self.graph[value].is_parameter = Some(is_parameter);
        is_parameter
    }

    pub(super) fn has_format(&mut self, node: NodeId, format: &Variant, on_failure: OnFailure) -> Step<bool> {
        let name = self.program.name(format.name);
        if let Val::Variant(known, _) = self.graph[node].data {
            return Ok(known == name);
        }
        if self.graph[node].not_formats.contains(&name) {
            return Ok(false);
        }
        if on_failure == OnFailure::Continue && !self.trail.flip() {
            self.graph[node].not_formats.push(name);
            return Ok(false);
        }
        let mut fields = Vec::new();
        for (field, ty) in self.program.fields(&format.fields) {
            let value = match self.program.type_name(ty) {
                "Opcode" => Val::Member(self.members.among(opcodes_of_format(name))),
                // A pooled constant is as wide as the value that it defines.
                "Constant" => Val::Value(self.graph[node].results[0]),
                _ => self.fresh(ty, &TYPES)?,
            };
            fields.push((field, value));
        }
        self.graph[node].data = Val::Variant(name, fields.into());
        Ok(true)
    }

    /// Whether `node` has `opcode`, which is of the format named `format`.
    pub(crate) fn has_opcode(&mut self, node: NodeId, format: &str, opcode: &str) -> Step<bool> {
        let program = self.program;
        let formats = program.variants(program.type_named("InstructionData").expect("generated"));
        let format = formats.iter().find(|variant| program.name(variant.name) == format);
        if !self.has_format(node, format.expect("CLIF has this format"), OnFailure::Continue)? {
            return Ok(false);
        }
        let actual = self.graph[node].data.field("opcode")?.clone();
        self.is_variant(&actual, opcode)
    }

    /// Whether `a` and `b` are one SSA value or e-class.
    pub(super) fn are_one_value(&mut self, a: ValueId, b: ValueId, on: OnFailure) -> Step<bool> {
        let (a, b) = (self.graph.find(a), self.graph.find(b));
        let mut distinct =
            (self.graph.distinct.iter()).map(|&(left, right)| (self.graph.find(left), self.graph.find(right)));
        if distinct.any(|pair| pair == (a, b) || pair == (b, a)) {
            return Ok(false);
        }
        if on == OnFailure::Continue && !self.trail.flip() {
            self.graph.distinct.push((a, b));
            return Ok(false);
        }
        self.types.unify(self.graph[a].ty, self.graph[b].ty)?;
        if self.program.stage == Stage::Lowering
            && let (Some(&left), Some(&right)) = (self.graph[a].nodes.first(), self.graph[b].nodes.first())
            && let (Val::Variant(left, _), Val::Variant(right, _)) = (&self.graph[left].data, &self.graph[right].data)
            && left != right
        {
            return Err(super::Stop::NoMatch);
        }
        let nodes = std::mem::take(&mut self.graph[b].nodes);
        let Value { bits, low_byte, .. } = self.graph[b];
        self.graph[b].same_as = Some(a);
        let kept = &mut self.graph[a];
        kept.nodes.extend(nodes);
        (kept.bits, kept.low_byte) = (kept.bits.or(bits), kept.low_byte.or(low_byte));
        let low_of_bits = kept.bits.map(|bits| bits.low(8));
        for pair in [kept.bits.zip(bits), kept.low_byte.zip(low_byte), kept.low_byte.zip(low_of_bits)] {
            pair.map_or(Ok(()), |(left, right)| self.path.equate(left, right))?;
        }
        Ok(true)
    }
}
