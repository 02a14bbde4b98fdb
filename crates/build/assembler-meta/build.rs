//! Stages cranelift-assembler-x64-meta with our instructions.

use shiftfold_overlay::{Change, Edit, run, stage};
use std::process::ExitCode;

const CHANGES: &[Change] = &[
    Change {
        reason: "the assembler lacks instructions that the rules select",
        edits: &[
            Edit::create("instructions/bit_fields.rs", include_str!("instructions/bit_fields.rs")),
            Edit::before("instructions.rs", "mod bitmanip;", "mod bit_fields;\n"),
            Edit::before("instructions.rs", "all.extend(bitmanip::list());", "all.extend(bit_fields::list());\n    "),
        ],
    },
    Change {
        reason: "the assembler cannot read a high byte",
        edits: &[
            Edit::create("instructions/high_bytes.rs", include_str!("instructions/high_bytes.rs")),
            Edit::before("instructions.rs", "mod jmp;", "mod high_bytes;\n"),
            Edit::before("instructions.rs", "all.extend(jmp::list());", "all.extend(high_bytes::list());\n    "),
        ],
    },
    Change {
        reason: "the assembler lacks MOVBE and its CPU feature",
        edits: &[
            Edit::create("instructions/movbe.rs", include_str!("instructions/movbe.rs")),
            Edit::after("instructions.rs", "mod mov;", "\nmod movbe;"),
            Edit::after("instructions.rs", "all.extend(mov::list());", "\n    all.extend(movbe::list());"),
            Edit::after("dsl/features.rs", "    cmpxchg16b,", "\n    movbe,"),
            Edit::after("dsl/features.rs", "Feature::cmpxchg16b,", "\n    Feature::movbe,"),
        ],
    },
    Change {
        reason: "the assembler lacks BTS, BTR and BTC",
        edits: &[
            Edit::create("instructions/bit_updates.rs", include_str!("instructions/bit_updates.rs")),
            Edit::before("instructions.rs", "mod bitmanip;", "mod bit_updates;\n"),
            Edit::before("instructions.rs", "all.extend(bitmanip::list());", "all.extend(bit_updates::list());\n    "),
        ],
    },
    Change {
        reason: "the assembler has SHLD and lacks SHRD",
        edits: &[
            Edit::create("instructions/double_shifts.rs", include_str!("instructions/double_shifts.rs")),
            Edit::after("instructions.rs", "mod div;", "\nmod double_shifts;"),
            Edit::after("instructions.rs", "all.extend(div::list());", "\n    all.extend(double_shifts::list());"),
        ],
    },
];

fn main() -> ExitCode {
    run(|| stage("cranelift-assembler-x64-meta", CHANGES).map(drop))
}
