//! CLIF's typing rules, read from Cranelift's own tables. They narrow what is matched and are
//! checked on what is built.

use std::collections::HashMap;
use std::sync::LazyLock;

use cranelift_codegen::ir::instructions::ResolvedConstraint::{Bound, Free};
use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{Opcode, Type};
use shiftfold_semantics::Term;

use super::{NodeId, Run, Step, Stop, Unknown, Val, ValueId};
use crate::isle::Name;

/// The types that rules are proved at: those that some back end compiles. Integers come first,
/// and small before large, so that the first counterexample is a plain one.
pub(crate) const TYPES: [Type; 23] = [
    I8, I16, I32, I64, I128, I8X16, I16X8, I32X4, I64X2, I8X8, I16X4, I32X2, I8X4, I16X2, I8X2, F32, F64, F16, F128,
    F32X4, F64X2, F16X8, F32X2,
];

/// The type that ISLE spells `$name`.
pub(super) fn type_constant(name: &str) -> Option<Type> {
    static NAMED: LazyLock<HashMap<String, Type>> =
        LazyLock::new(|| TYPES.iter().map(|&ty| (ty.to_string().to_uppercase(), ty)).collect());
    NAMED.get(name).copied()
}

/// By their names in ISLE.
static OPCODES: LazyLock<HashMap<String, Opcode>> =
    LazyLock::new(|| Opcode::all().iter().map(|&op| (format!("{op:?}"), op)).collect());

pub(crate) fn opcode_named(name: &str) -> Opcode {
    OPCODES[name]
}

pub(super) fn opcodes_of_format(format: &str) -> &'static [Name] {
    static FORMATS: LazyLock<HashMap<String, Vec<Name>>> = LazyLock::new(|| {
        let mut formats: HashMap<_, Vec<Name>> = HashMap::new();
        for (name, opcode) in OPCODES.iter() {
            formats.entry(format!("{:?}", opcode.format())).or_default().push(name);
        }
        formats.values_mut().for_each(|names| names.sort_unstable());
        formats
    });
    &FORMATS[format]
}

fn admits(opcode: Opcode, controlling: Type, index: usize, ty: Type) -> bool {
    let is_address =
        (opcode.can_load() || opcode.can_store()) && index + 1 == opcode.constraints().num_fixed_value_arguments();
    match opcode.constraints().value_argument_constraint(index, controlling) {
        _ if is_address => ty == I64,
        _ if opcode == Opcode::Bitcast => ty.bits() == controlling.bits(),
        Bound(bound) => ty == bound,
        Free(set) => set.contains(ty),
    }
}

/// The types that may control `opcode`.
fn controlling_types(opcode: Opcode) -> Vec<Type> {
    match opcode.constraints().ctrl_typeset() {
        Some(set) => TYPES.into_iter().filter(|&ty| set.contains(ty)).collect(),
        None => vec![INVALID],
    }
}

/// Whether a mid-end pattern is given an instruction's controlling type, as `icmp`'s operands have, or its result's.
const SEES_CONTROLLING_TYPE: bool = shiftfold::tooling::SERIES >= 138;

/// The type in a mid-end pattern for `opcode`. A test holds this against the real e-graph.
fn type_in_pattern(opcode: Opcode, controlling: Type) -> Type {
    match opcode.constraints() {
        constraints if SEES_CONTROLLING_TYPE && constraints.requires_typevar_operand() => controlling,
        constraints => constraints.result_type(0, controlling),
    }
}

impl Run<'_> {
    /// The type that a mid-end pattern binds for `node`, whose opcode is not known yet.
    pub(crate) fn pattern_type(&mut self, node: NodeId) -> Unknown {
        match SEES_CONTROLLING_TYPE {
            true => *self.graph[node].seen.insert(self.types.among(TYPES)),
            false => self.graph[self.graph[node].results[0]].ty,
        }
    }

    /// Decides a type.
    pub(crate) fn concrete(&mut self, ty: Unknown) -> Step<Type> {
        self.settle()?;
        Ok(self.types.decide(self.trail, ty))
    }

    pub(crate) fn type_of(&mut self, value: ValueId) -> Step<Type> {
        self.concrete(self.graph[value].ty)
    }

    /// Applies the typing rule of each matched node whose opcode has become known.
    pub(crate) fn settle(&mut self) -> Step<()> {
        let mut constants = Vec::new();
        for node in self.graph.nodes() {
            if self.graph[node].settled.is_none()
                && let Some(Val::Member(opcode)) = self.graph[node].data.find_field("opcode")
                && let Some(name) = self.members.known(*opcode)
            {
                match opcode_named(name) {
                    Opcode::Iconst => constants.push(node),
                    opcode => self.settle_node(node, opcode)?,
                }
            }
        }
        constants.into_iter().try_for_each(|node| self.settle_constant(node))
    }

    fn settle_node(&mut self, node: NodeId, opcode: Opcode) -> Step<()> {
        let constraints = opcode.constraints();
        let args = self.graph[node].args();
        let is_root = self.is_root(node);
        let result_count = constraints.num_fixed_results();
        if result_count == 0 && !is_root {
            return Err(Stop::NoMatch);
        }
        // The value that led here may be any result of its instruction.
        let value = self.graph[node].results[0];
        let position = if is_root { 0 } else { self.trail.choose(result_count) };

        let candidates = |value: ValueId| self.types.candidates(self.graph[value].ty);
        let mut options = controlling_types(opcode);
        let seen = self.graph[node].seen.filter(|_| result_count > 0);
        options.retain(|&ty| {
            seen.is_none_or(|seen| self.types.candidates(seen).contains(&type_in_pattern(opcode, ty)))
                && (result_count == 0 || candidates(value).contains(&constraints.result_type(position, ty)))
                && (args.iter().enumerate())
                    .all(|(i, &arg)| candidates(arg).iter().any(|&own| admits(opcode, ty, i, own)))
        });
        if options.is_empty() {
            return Err(Stop::NoMatch);
        }
        let controlling = options[self.trail.choose(options.len())];
        seen.map_or(Ok(()), |seen| self.types.keep(seen, |ty| ty == type_in_pattern(opcode, controlling)))?;
        for (index, &arg) in args.iter().enumerate() {
            self.types.keep(self.graph[arg].ty, |ty| admits(opcode, controlling, index, ty))?;
        }
        self.graph[node].results.clear();
        for index in 0..result_count {
            let ty = constraints.result_type(index, controlling);
            let result = if index == position { value } else { self.new_value(&[ty]) };
            self.types.keep(self.graph[result].ty, |own| own == ty)?;
            if index != position {
                self.graph[result].nodes.push(node);
            }
            self.graph[node].results.push(result);
        }
        self.graph[node].settled = Some((opcode, self.types.among([controlling])));
        Ok(())
    }

    /// A constant's type stays open if nothing has fixed it, as with most shift amounts.
    fn settle_constant(&mut self, node: NodeId) -> Step<()> {
        let ty = self.graph[self.graph[node].results[0]].ty;
        self.graph[node].seen.map_or(Ok(()), |seen| self.types.unify(seen, ty))?;
        self.types.keep(ty, |ty| ty.is_int() && ty.bits() <= 64)?;
        self.graph[node].settled = Some((Opcode::Iconst, ty));
        match self.types.known(ty) {
            Some(I64) => {}
            Some(narrow) => {
                let bits = self.path.variable(narrow.bits()).zext(64);
                self.path.equate(self.graph[node].data.field("imm")?.bits()?, bits)?;
            }
            None => self.graph[node].is_loose = true,
        }
        Ok(())
    }

    /// That each constant whose type stayed open fits the widest type left to it.
    pub(super) fn constant_bounds(&self) -> impl Iterator<Item = Term> {
        self.loose_constants().filter_map(|(imm, ty)| {
            let widest = self.types.candidates(ty).iter().map(|ty| ty.bits()).max()?;
            (widest < 64).then(|| imm.extract(63, widest).is_zero())
        })
    }

    pub(crate) fn loose_constants(&self) -> impl Iterator<Item = (Term, Unknown)> {
        self.graph
            .nodes()
            .map(|node| &self.graph[node])
            .filter(|node| node.is_loose)
            .filter_map(|node| Some((node.data.find_field("imm")?.bits().ok()?, node.settled?.1)))
    }

    /// Builds a node as `make_inst` does, and proves that the verifier would accept it. Without
    /// `given`, the operands decide the type.
    pub(crate) fn build(&mut self, given: Option<Unknown>, data: &Val) -> Step<NodeId> {
        let data = match data {
            Val::Node(node) => self.graph[*node].data.clone(),
            data => data.clone(),
        };
        let name = self.variant_name(data.field("opcode")?)?;
        let opcode = opcode_named(name);
        if !opcodes_of_format(self.variant_name(&data)?).contains(&name) {
            return self.forbid(format!("it builds `{opcode}` in another opcode's format"));
        }
        let constraints = opcode.constraints();
        let result = self.new_value(&TYPES);
        let node = self.graph.add_node(result);
        self.graph[node].data = data;
        // Its types are checked below, and must not be assumed.
        self.graph[node].settled = Some((opcode, self.types.among([INVALID])));
        self.graph[node].linked = true;

        let args = self.graph[node].args();
        let given = given.map(|ty| self.concrete(ty)).transpose()?;
        let controlling = match given {
            _ if !constraints.is_polymorphic() => INVALID,
            Some(ty) if !constraints.requires_typevar_operand() => ty,
            _ => self.type_of(args[0])?,
        };
        let spelled = format!("{opcode}.{}", given.unwrap_or(controlling));
        let mut is_valid = controlling_types(opcode).contains(&controlling);
        for (index, &arg) in args.iter().enumerate() {
            let test = |ty| admits(opcode, controlling, index, ty);
            is_valid = is_valid && self.types.split(self.trail, self.graph[arg].ty, test)?;
        }
        if is_valid && constraints.num_fixed_results() > 0 {
            let ty = constraints.result_type(0, controlling);
            is_valid = given.is_none_or(|given| result_type(opcode, given) == Some(ty));
            self.graph[result].ty = self.types.among([ty]);
        }
        if !is_valid {
            let types = args.iter().map(|&arg| Ok(self.type_of(arg)?.to_string()));
            let types = types.collect::<Step<Vec<_>>>()?.join(", ");
            return self.forbid(format!("it builds the ill-typed node `{spelled}({types})`"));
        }
        if constraints.num_fixed_results() == 0 {
            self.graph[node].results.clear();
        }
        self.graph[node].settled = Some((opcode, self.types.among([controlling])));
        self.check_immediates(node, opcode, controlling)?;
        self.graph[node].linked = false;
        Ok(node)
    }

    fn check_immediates(&mut self, node: NodeId, opcode: Opcode, ty: Type) -> Step<()> {
        let data = self.graph[node].data.clone();
        let fits = match opcode {
            Opcode::Iconst => {
                let imm = data.field("imm")?.bits()?;
                imm.equals(imm.low(ty.bits()).zext(64))
            }
            Opcode::Vconst => Term::bool(self.constant_bits(data.field("constant_handle")?)?.width() == ty.bits()),
            Opcode::Extractlane | Opcode::Insertlane => {
                data.field("imm")?.bits()?.ult(Term::constant(8, ty.lane_count().into()))
            }
            _ => return Ok(()),
        };
        self.require(fits, || format!("it builds `{opcode}.{ty}` with an immediate that does not fit"))
    }
}

/// The type that `make_inst` gives the result, unless it panics.
fn result_type(opcode: Opcode, given: Type) -> Option<Type> {
    use Opcode::*;
    let changes_width =
        matches!(opcode, Iconcat | Snarrow | Unarrow | Uunarrow | SwidenLow | SwidenHigh | UwidenLow | UwidenHigh);
    (!changes_width || controlling_types(opcode).contains(&given)).then(|| opcode.constraints().result_type(0, given))
}

#[cfg(test)]
mod tests {
    use super::*;
    use shiftfold::cursor::{Cursor, FuncCursor};
    use shiftfold::ir::condcodes::{FloatCC, IntCC};
    use shiftfold::ir::instructions::InstructionFormat as Format;
    use shiftfold::ir::{self, InstBuilder, InstructionData as Data};
    use shiftfold::settings::{self, Configurable};

    /// The type in the real e-graph's pattern for `opcode`. None if this cannot build that instruction.
    fn real_type(opcode: Opcode, controlling: Type) -> Option<String> {
        let ours = |ty: Type| serde_json::from_value::<ir::Type>(serde_json::to_value(ty).unwrap()).unwrap();
        let mut function = ir::Function::new();
        let block = function.dfg.make_block();
        let mut args = Vec::new();
        for index in 0..opcode.constraints().num_fixed_value_arguments() {
            let is_controlling = index == 0 && opcode.constraints().requires_typevar_operand();
            let ty = TYPES.into_iter().find(|&ty| admits(opcode, controlling, index, ty))?;
            args.push(function.dfg.append_block_param(block, ours(if is_controlling { controlling } else { ty })));
        }
        let opcode: ir::Opcode = opcode.to_string().parse().unwrap();
        let flags = function.dfg.mem_flags.insert(ir::MemFlagsData::new()).unwrap();
        let data = match (opcode.format(), &args[..]) {
            (Format::UnaryImm, []) => Data::UnaryImm { opcode, imm: 1.into() },
            (Format::Unary, &[arg]) => Data::Unary { opcode, arg },
            (Format::Binary, &[x, y]) => Data::Binary { opcode, args: [x, y] },
            (Format::Ternary, &[x, y, z]) => Data::Ternary { opcode, args: [x, y, z] },
            (Format::BinaryImm8, &[arg]) => Data::BinaryImm8 { opcode, arg, imm: 0 },
            (Format::TernaryImm8, &[x, y]) => Data::TernaryImm8 { opcode, args: [x, y], imm: 0 },
            (Format::IntCompare, &[x, y]) => Data::IntCompare { opcode, args: [x, y], cond: IntCC::Equal },
            (Format::FloatCompare, &[x, y]) => Data::FloatCompare { opcode, args: [x, y], cond: FloatCC::Equal },
            (Format::Load, &[arg]) => Data::Load { opcode, arg, flags, offset: 0.into() },
            (Format::LoadNoOffset, &[arg]) => Data::LoadNoOffset { opcode, arg, flags },
            _ => return None,
        };
        let inst = function.dfg.make_inst(data);
        function.dfg.make_inst_results(inst, ours(controlling));
        let result = function.dfg.first_result(inst);
        let [condition, other] =
            [ours(I8), function.dfg.value_type(result)].map(|ty| function.dfg.append_block_param(block, ty));
        let mut at = FuncCursor::new(&mut function);
        at.insert_block(block);
        at.insert_inst(inst);
        // An instruction with effects is matched only as an operand.
        let user = at.ins().select(condition, result, other);
        at.ins().return_(&[user]);

        let mut flags = settings::builder();
        flags.set("opt_level", "speed").and_then(|()| flags.set("enable_verifier", "false")).unwrap();
        let isa = shiftfold::isa::lookup_by_name("x86_64").unwrap().finish(settings::Flags::new(flags)).unwrap();
        let optimize = || shiftfold::Context::for_function(function).optimize(&*isa, &mut Default::default()).unwrap();
        let seen = shiftfold::tooling::pattern_types::record(optimize);
        seen.into_iter().find(|(own, _)| *own == data).map(|(_, ty)| ty.to_string())
    }

    #[test]
    fn a_pattern_has_the_type_that_the_real_egraph_gives_it() {
        let mut checked = Vec::new();
        // No rule is proved at a dynamic type, which that one needs.
        let opcodes = Opcode::all().iter().filter(|&&opcode| opcode != Opcode::ExtractVector);
        for &opcode in opcodes.filter(|opcode| opcode.constraints().num_fixed_results() == 1) {
            for controlling in controlling_types(opcode) {
                let Some(real) = real_type(opcode, controlling) else { continue };
                assert_eq!(type_in_pattern(opcode, controlling).to_string(), real, "{opcode}.{controlling}");
                checked.push(opcode);
            }
        }
        use Opcode::*;
        for opcode in [Iconst, Icmp, Fcmp, Iconcat, Extractlane, Uextend, Ishl, Udiv, Uload8, Uload8x8, SwidenLow] {
            assert!(checked.contains(&opcode), "{opcode} was not checked");
        }
    }
}
