//! Changes to cranelift-codegen-meta, which upstream could take, and one that only we need.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

/// A setting that is off by default, and on in the presets whose definitions contain one of the anchors.
macro_rules! setting {
    ($name:literal, $summary:literal, $details:literal, because $reason:literal, on in [$($preset:expr),+]) => {
        Change {
            reason: $reason,
            series: EVERY,
            role: Role::Supports(&[$name]),
            edits: &[
                Edit::before(
                    "isa/x86.rs",
                    "let sse3 = settings.add_preset(",
                    concat!(
                        "let ", $name, " = settings.add_bool(\n",
                        "        \"", $name, "\",\n        \"", $summary, "\",\n        \"", $details, "\",\n",
                        "        false,\n    );\n\n    "
                    ),
                ),
                $(Edit::after("isa/x86.rs", $preset, concat!(" && ", $name))),+
            ],
        }
    };
}

// The other AMD presets derive from these.
const BARCELONA: &str = "preset!(has_popcnt && has_lzcnt && has_cmpxchg16b";
const BOBCAT: &str = "preset!(ssse3 && has_lzcnt && has_popcnt && has_cmpxchg16b";
const JAGUAR: &str = "preset!(btver1 && has_avx && has_bmi1";
const BULLDOZER: &str = "preset!(has_lzcnt && has_popcnt && ssse3 && has_cmpxchg16b";
const ZEN: &str = "sse42 && has_popcnt && has_bmi1 && has_bmi2 && has_lzcnt && has_fma && has_cmpxchg16b";

pub const ALL: &[Change] = &[
    Change {
        reason: "Wasmtime checks the flags that a target reports, and keys its cache on them",
        series: EVERY,
        role: Role::Plumbing,
        edits: &[Edit::replace(
            "gen_settings.rs",
            r#"fmt.add_block("pub fn iter(&self)"#,
            r#"fmt.line("pub fn iter(&self) -> impl Iterator<Item = Value> + use<> {");
        fmt.line("    crate::embedding::reported_flags::of_group(TEMPLATE.name, self.values())");
        fmt.line("}");
        fmt.add_block("fn values(&self)"#,
        )],
    },
    setting!(
        "has_fast_bextr",
        "BEXTR is as cheap as a shift.",
        "A tuning, true of AMD cores from Jaguar and Zen on. BEXTR also needs `has_bmi1`.",
        because "BEXTR pays only where it is one micro-op, and Cranelift has no setting for that",
        on in [JAGUAR, ZEN]
    ),
    setting!(
        "has_movbe",
        "Has support for MOVBE.",
        "MOVBE: CPUID.01H:ECX.MOVBE[bit 22]. It is used only together with `has_bmi2`.",
        because "Cranelift has no setting for MOVBE",
        on in ["ivy_bridge && has_avx2", "tremont && has_bmi1", "bdver3 && has_avx2", ZEN, "x86_64_v2 && has_bmi1"]
    ),
    setting!(
        "has_slow_shld",
        "SHLD and SHRD by a constant cost more than two shifts and an OR.",
        "A tuning, true of AMD cores from Barcelona to Zen 4.",
        because "SHLD by a constant loses to plain code on AMD cores, and Cranelift has no setting for that",
        on in [BARCELONA, BOBCAT, BULLDOZER, ZEN]
    ),
    setting!(
        "has_slow_bts",
        "BTS, BTR and BTC take longer than an OR with a constant in memory.",
        "A tuning, true of AMD cores from Barcelona on.",
        because "BTS with a constant loses to plain code on AMD cores, and Cranelift has no setting for that",
        on in [BARCELONA, BOBCAT, BULLDOZER, ZEN]
    ),
];
