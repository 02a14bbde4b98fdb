//! Changes to cranelift-codegen-meta, which upstream could take, and one that only we need.

use shiftfold_overlay::{Change, Edit, Role};

/// Adds a setting to Barcelona, Bobcat, Bulldozer and Zen, from which the other AMD presets derive.
macro_rules! on_amd {
    ($definition:expr, $in_preset:literal) => {
        &[
            Edit::before("isa/x86.rs", "let sse3 = settings.add_preset(", $definition),
            Edit::after("isa/x86.rs", "preset!(has_popcnt && has_lzcnt && has_cmpxchg16b", $in_preset),
            Edit::after("isa/x86.rs", "preset!(ssse3 && has_lzcnt && has_popcnt && has_cmpxchg16b", $in_preset),
            Edit::after("isa/x86.rs", "preset!(has_lzcnt && has_popcnt && ssse3 && has_cmpxchg16b", $in_preset),
            Edit::after("isa/x86.rs", ZEN, $in_preset),
        ]
    };
}

const ZEN: &str = "sse42 && has_popcnt && has_bmi1 && has_bmi2 && has_lzcnt && has_fma && has_cmpxchg16b";

pub(crate) const ALL: &[Change] = &[
    Change {
        reason: "Wasmtime checks the flags that a target reports, and keys its cache on them",
        role: Role::Plumbing,
        edits: &[Edit::replace(
            "gen_settings.rs",
            r#"fmt.add_block("pub fn iter(&self)"#,
            r#"fmt.line("pub fn iter(&self) -> impl Iterator<Item = Value> + use<> {");
        fmt.line("    crate::reported_flags::of_group(TEMPLATE.name, self.values())");
        fmt.line("}");
        fmt.add_block("fn values(&self)"#,
        )],
    },
    Change {
        reason: "BEXTR pays only where it is one micro-op, and Cranelift has no setting for that",
        role: Role::Supports(&["has_fast_bextr"]),
        edits: &[
            Edit::before(
                "isa/x86.rs",
                "let sse3 = settings.add_preset(",
                r#"let has_fast_bextr = settings.add_bool(
        "has_fast_bextr",
        "BEXTR is as cheap as a shift.",
        "A tuning, true of AMD cores from Jaguar and Zen on. BEXTR also needs `has_bmi1`.",
        false,
    );

    "#,
            ),
            Edit::after("isa/x86.rs", "preset!(btver1 && has_avx && has_bmi1", " && has_fast_bextr"),
            Edit::after("isa/x86.rs", ZEN, " && has_fast_bextr"),
        ],
    },
    Change {
        reason: "Cranelift has no setting for MOVBE",
        role: Role::Supports(&["has_movbe"]),
        edits: &[
            Edit::before(
                "isa/x86.rs",
                "let has_lzcnt = settings.add_bool(",
                r#"let has_movbe = settings.add_bool(
        "has_movbe",
        "Has support for MOVBE.",
        "MOVBE: CPUID.01H:ECX.MOVBE[bit 22]. It is used only together with `has_bmi2`.",
        false,
    );
    "#,
            ),
            Edit::before("isa/x86.rs", "ivy_bridge && has_avx2", "has_movbe && "),
            Edit::before("isa/x86.rs", "tremont && has_bmi1", "has_movbe && "),
            Edit::before("isa/x86.rs", "bdver3 && has_avx2", "has_movbe && "),
            Edit::before("isa/x86.rs", "sse42 && has_popcnt && has_bmi1", "has_movbe && "),
            Edit::before("isa/x86.rs", "x86_64_v2 && has_bmi1", "has_movbe && "),
        ],
    },
    Change {
        reason: "SHLD by a constant loses to plain code on AMD cores, and Cranelift has no setting for that",
        role: Role::Supports(&["has_slow_shld"]),
        edits: on_amd!(
            r#"let has_slow_shld = settings.add_bool(
        "has_slow_shld",
        "SHLD and SHRD by a constant cost more than two shifts and an OR.",
        "A tuning, true of AMD cores from Barcelona to Zen 4.",
        false,
    );

    "#,
            " && has_slow_shld"
        ),
    },
    Change {
        reason: "BTS with a constant loses to plain code on AMD cores, and Cranelift has no setting for that",
        role: Role::Supports(&["has_slow_bts"]),
        edits: on_amd!(
            r#"let has_slow_bts = settings.add_bool(
        "has_slow_bts",
        "BTS, BTR and BTC take longer than an OR with a constant in memory.",
        "A tuning, true of AMD cores from Barcelona on.",
        false,
    );

    "#,
            " && has_slow_bts"
        ),
    },
];
