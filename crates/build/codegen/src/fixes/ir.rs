//! Fixes to inlining, and to reusing a function. No filetest can show them.

use super::fix;
use shiftfold_overlay::{Change, Edit, until};

pub(super) const INLINED_SYMBOLS: Change = Change {
    reason: "an inlined symbol kept its index among the callee's names, and so named another",
    series: until(137),
    role: fix("cranelift: keep the name of an inlined symbol", &[]),
    edits: &[Edit::after(
        "inline.rs",
        "    create_user_external_name_refs(allocs, func, callee);",
        "
    let inlined_globals = func.global_values.values_mut().rev();
    for global in inlined_globals.take(callee.global_values.len()) {
        if let ir::GlobalValueData::Symbol {
            name: ir::ExternalName::User(name),
            ..
        } = global
        {
            *name = allocs.user_external_name_refs[*name].unwrap();
        }
    }",
    )],
};

pub(super) const INLINED_DYNAMIC_TYPES: Change = Change {
    reason: "inlined dynamic types were numbered from the count of dynamic stack slots",
    series: until(137),
    role: fix("cranelift: number inlined dynamic types after the caller's", &[]),
    edits: &[Edit::replace(
        "inline.rs",
        "func.dynamic_stack_slots.len();\n    let offset = u32::try_from(offset).unwrap();\n\n    func.dfg",
        "func.dfg.dynamic_types.len();\n    let offset = u32::try_from(offset).unwrap();\n\n    func.dfg",
    )],
};

pub(super) const STALE_EXCEPTION_TABLES: Change = Change {
    reason: "a cleared function kept its exception tables, which point into lists that are gone",
    series: until(138),
    role: fix("cranelift: clear exception tables with their function", &[]),
    edits: &[Edit::before("ir/dfg.rs", "self.jump_tables.clear();", "self.exception_tables.clear();\n        ")],
};
