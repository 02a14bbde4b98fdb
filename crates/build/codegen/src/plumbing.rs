//! Edits that only join cranelift-codegen to our crate. Upstream would have no use for them.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

pub const ALL: &[Change] = &[
    Change {
        reason: "under `include!`, an exported macro cannot be reached by path from its own crate",
        series: EVERY,
        role: Role::Plumbing,
        edits: &[
            Edit::replace(
                "lib.rs",
                "#[macro_export]\nmacro_rules! trace {",
                "#[allow(unused_macros)]\nmacro_rules! trace {",
            ),
            Edit::replace(
                "lib.rs",
                "#[macro_export]\nmacro_rules! trace_log_enabled {",
                "#[allow(unused_macros)]\nmacro_rules! trace_log_enabled {",
            ),
            Edit::replace("isle_prelude.rs", "#[macro_export]", ""),
            Edit::append("isle_prelude.rs", "pub(crate) use isle_common_prelude_methods;"),
            Edit::replace("machinst/isle.rs", "#[macro_export]", ""),
            Edit::append("machinst/isle.rs", "pub(crate) use isle_lower_prelude_methods;"),
            Edit::append(
                "lib.rs",
                "#[allow(unused_imports)] pub(crate) use {trace, trace_log_enabled, \
                 isle_prelude::isle_common_prelude_methods, machinst::isle::isle_lower_prelude_methods};\n",
            ),
        ],
    },
    Change {
        reason: "ISLE calls our Rust helpers as methods of upstream's contexts",
        series: EVERY,
        role: Role::Plumbing,
        edits: &[
            Edit::after(
                "opts.rs",
                "generated_code::Context for IsleContext<'a, 'b, 'c> {",
                " crate::glue::shared_methods!(); crate::glue::opt_methods!();",
            ),
            Edit::after(
                "isa/x64/lower/isle.rs",
                "impl Context for IsleContext<'_, '_, MInst, X64Backend> {",
                " crate::glue::shared_methods!(); crate::glue::x64_methods!();",
            ),
        ],
    },
    Change {
        reason: "a target's flags are copied to a builder by name, and we report some that are no settings",
        series: EVERY,
        role: Role::Plumbing,
        edits: &[Edit::before(
            "isa/mod.rs",
            "self.setup.set(name, value)",
            "if let Some(result) = crate::embedding::reported_flags::restore(&mut self.setup, name, value) { return result; } ",
        )],
    },
];
