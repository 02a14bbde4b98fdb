//! An arbitrary value of an ISLE type.

use cranelift_codegen::ir::Type;
use cranelift_isle::sema::{self, Fields, TypeId};

use super::{MemFlags, Run, Step, Val};
use crate::isle::Name;

/// The width of an ISLE type that is plain bits.
pub(crate) fn width_of(ty: &str) -> Option<u32> {
    Some(match ty {
        "bool" => 1,
        "u8" | "i8" | "Uimm8" | "TrapCode" | "MachLabel" | "BlockCall" => 8,
        "u16" | "i16" | "Ieee16" => 16,
        "u32" | "i32" | "Offset32" | "Ieee32" => 32,
        "u64" | "i64" | "usize" | "isize" | "Imm64" | "Ieee64" => 64,
        "u128" | "i128" | "Immediate" | "Constant" => 128,
        "MemFlags" | "MemFlagsData" => MemFlags::WIDTH,
        _ => return None,
    })
}

impl Run<'_> {
    /// Any value of `ty`. The CLIF types in it are among `types`.
    pub(crate) fn fresh(&mut self, ty: TypeId, types: &[Type]) -> Step<Val> {
        let program = self.program;
        let name = program.type_name(ty);
        if let Some(width) = width_of(name) {
            let bits = self.path.variable(width);
            if name == "TrapCode" {
                self.path.assume(bits.is_nonzero())?;
            }
            return Ok(Val::Bits(bits));
        }
        if let Some(value) = self.fresh_operand(name)? {
            return Ok(value);
        }
        let variants = program.variants(ty);
        Ok(match name {
            "Type" => Val::Type(self.types.among(types)),
            "Value" => Val::Value(self.new_value(types)),
            "ValueArray2" => Val::tuple([(); 2].map(|()| Val::Value(self.new_value(types)))),
            "ValueArray3" => Val::tuple([(); 3].map(|()| Val::Value(self.new_value(types)))),
            "BlockArray2" | "MachLabelSlice" => Val::tuple([(); 2].map(|()| Val::Bits(self.path.variable(8)))),
            "Inst" => {
                let result = self.new_value(types);
                Val::Node(self.graph.add_node(result))
            }
            _ if variants.is_empty() => match &program.types.types[ty.index()] {
                sema::Type::Struct { fields, .. } => self.fresh_variant("", fields, types)?,
                _ => Val::Opaque,
            },
            _ if variants.iter().all(|variant| variant.fields.types().is_empty()) => {
                let names = variants.iter().map(|variant| program.name(variant.name));
                Val::Member(self.members.among(Vec::from_iter(names)))
            }
            _ => {
                let variant = &variants[self.trail.choose(variants.len())];
                self.fresh_variant(program.name(variant.name), &variant.fields, types)?
            }
        })
    }

    pub(crate) fn fresh_variant(&mut self, name: Name, fields: &Fields, types: &[Type]) -> Step<Val> {
        let fields = self.program.fields(fields).into_iter();
        let fields = fields.map(|(field, ty)| Ok((field, self.fresh(ty, types)?)));
        Ok(Val::Variant(name, fields.collect::<Step<_>>()?))
    }
}
