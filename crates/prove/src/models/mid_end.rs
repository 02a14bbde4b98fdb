//! The helpers that read and build the e-graph.

use cranelift_codegen::ir::Opcode;

use crate::run::{Run, Step, Stop, Val, opcode_named};

/// The format and the opcode of each instruction that makes a constant.
const CONSTANTS: [(&str, &str); 6] = [
    ("UnaryImm", "Iconst"),
    ("UnaryIeee16", "F16const"),
    ("UnaryIeee32", "F32const"),
    ("UnaryIeee64", "F64const"),
    ("UnaryConst", "F128const"),
    ("UnaryConst", "Vconst"),
];

impl Run<'_> {
    pub(super) fn mid_end_constructor(&mut self, name: &str, args: &[Val]) -> Step<Option<Val>> {
        Ok(Some(match name {
            "subsume" | "remat" => args[0].clone(),
            "value_array_2_ctor" | "value_array_3_ctor" => Val::tuple(args.iter().cloned()),
            "make_inst" => {
                let node = self.build(Some(args[0].ty()?), &args[1])?;
                let opcode = opcode_named(self.variant_name(&self.graph[node].data.field("opcode")?.clone())?);
                if !is_pure(opcode) {
                    return self.forbid(format!("it builds `{opcode}`, which is not pure, as an e-node"));
                }
                Val::Value(self.graph[node].results[0])
            }
            "make_skeleton_inst" => Val::Node(self.build(None, &args[0])?),
            _ => return Ok(None),
        }))
    }

    pub(super) fn mid_end_extractor(&mut self, name: &str, input: &Val) -> Step<Option<Val>> {
        Ok(Some(match name {
            "inst_data" => Val::option(Some(input.clone())),
            "inst_data_value" | "inst_data_value_tupled" => {
                let value = input.value()?;
                let node = self.graph.add_node(value);
                if matches!(self.subject, Some(crate::run::Subject::Value(root)) if root == value) {
                    self.subject = Some(crate::run::Subject::Node(node));
                }
                Val::tuple([Val::Type(self.pattern_type(node)), Val::Node(node)])
            }
            "iconst_sextend_etor" => {
                let [ty, Val::Node(node)] = input.parts()? else { return Ok(None) };
                let Some(constant) = self.signed_constant(*node)? else { return Ok(Some(Val::option(None))) };
                Val::option(Some(Val::tuple([ty.clone(), Val::Bits(constant)])))
            }
            "all_zero_etor" => {
                let [ty, Val::Node(node)] = input.parts()? else { return Ok(None) };
                for (format, opcode) in CONSTANTS {
                    if self.has_opcode(*node, format, opcode)? {
                        return Ok(Some(ty.clone().when(self.bits(self.graph[*node].results[0])?.is_zero())));
                    }
                }
                Val::option(None)
            }
            "uextend_maybe_etor" | "sextend_maybe_etor" => {
                let mut inner = input.value()?;
                let ty = Val::Type(self.graph[inner].ty);
                if !self.trail.flip() {
                    let node = self.graph.add_node(inner);
                    if !self.has_opcode(node, "Unary", if name.starts_with('u') { "Uextend" } else { "Sextend" })? {
                        return Err(Stop::NoMatch);
                    }
                    inner = self.graph[node].args()[0];
                }
                Val::tuple([ty, Val::Value(inner)])
            }
            _ => return Ok(None),
        }))
    }

    /// The value of `node`, sign-extended, if it is an `iconst`.
    pub(super) fn signed_constant(&mut self, node: crate::run::NodeId) -> Step<Option<shiftfold_semantics::Term>> {
        if !self.has_opcode(node, "UnaryImm", "Iconst")? {
            return Ok(None);
        }
        let ty = self.type_of(self.graph[node].results[0])?;
        Ok(Some(self.graph[node].data.field("imm")?.bits()?.low(ty.bits()).sext(64)))
    }
}

fn is_pure(opcode: Opcode) -> bool {
    let has_effect = opcode.can_trap() || opcode.can_load() || opcode.can_store() || opcode.other_side_effects();
    !has_effect && opcode.constraints().num_fixed_results() == 1
}
