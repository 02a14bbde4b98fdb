//! Gives the mid-end and lowering the analyses that the rules ask.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

const EGRAPH: &str = "egraph/mod.rs";
const LOWER: &str = "machinst/lower.rs";

pub(super) const KNOWN_BITS: Change = Change {
    reason: "known bits are cached for the length of a pass",
    series: EVERY,
    role: Role::Supports(&["known_bits"]),
    edits: &[
        Edit::after(
            EGRAPH,
            "pub(crate) extractor_fuel: u32,",
            "\n    pub(crate) known_bits: &'opt mut crate::analysis::known_bits::KnownBits,",
        ),
        Edit::before(
            EGRAPH,
            "let mut cursor = FuncCursor::new(self.func);",
            "let mut known_bits =
            crate::analysis::known_bits::KnownBits::with_parameters(self.func, self.domtree.cfg_postorder());\n        ",
        ),
        Edit::after(EGRAPH, "extractor_fuel: EXTRACTOR_FUEL,", "\n                    known_bits: &mut known_bits,"),
        Edit::after(
            LOWER,
            "pub(crate) f: &'func Function,",
            "\n\n    /// What is known of the bits of its values.\n    pub(crate) known_bits: crate::analysis::known_bits::KnownBits,",
        ),
        Edit::after(LOWER, "Ok(Lower {", "\n            known_bits: Default::default(),"),
    ],
};

pub(super) const SHARING: Change = Change {
    reason: "a fold that rebuilds a shared operand adds instructions",
    series: EVERY,
    role: Role::Supports(&["sharing"]),
    edits: &[
        Edit::after(
            EGRAPH,
            "pub(crate) rewrite_depth: usize,",
            "\n    pub(crate) sharing: &'opt mut crate::analysis::sharing::Sharing,",
        ),
        Edit::before(
            EGRAPH,
            "let mut cursor = FuncCursor::new(self.func);",
            "let mut sharing = crate::analysis::sharing::Sharing::new(self.func, self.domtree.cfg_postorder());\n        ",
        ),
        Edit::after(EGRAPH, "rewrite_depth: 0,", "\n                    sharing: &mut sharing,"),
        Edit::before(
            EGRAPH,
            "let mut ctx = OptimizeCtx {",
            "sharing.go_on_to(cursor.func, inst, &value_to_opt_value);\n                ",
        ),
    ],
};

pub(super) const GUARDS: Change = Change {
    reason: "a branch or a trap may be decided by those that dominate it",
    series: EVERY,
    role: Role::Supports(&["guards"]),
    edits: &[
        Edit::before(EGRAPH, "domtree: &'opt DominatorTree,", "pub(crate) "),
        Edit::before(EGRAPH, "cfg: &'opt ControlFlowGraph,", "pub(crate) "),
        Edit::after(
            EGRAPH,
            "pub(crate) remat_values: &'opt mut FxHashSet<Value>,",
            "\n    pub(crate) guards: &'opt mut crate::analysis::guards::Guards,",
        ),
        Edit::before(
            EGRAPH,
            "let mut cursor = FuncCursor::new(self.func);",
            "let mut guards = crate::analysis::guards::Guards::default();\n        ",
        ),
        Edit::after(EGRAPH, "remat_values: &mut self.remat_values,", "\n                    guards: &mut guards,"),
    ],
};

pub(super) const DIVISIONS: Change = Change {
    reason: "a division by a constant is expanded before any rule sees its user",
    series: EVERY,
    role: Role::Supports(&["divisions"]),
    edits: &[
        Edit::after(
            EGRAPH,
            "pub(crate) subsume_values: FxHashSet<Value>,",
            "\n    pub(crate) divisions: &'opt crate::analysis::divisions::Divisions,",
        ),
        Edit::before(
            EGRAPH,
            "let mut cursor = FuncCursor::new(self.func);",
            "let mut divisions = crate::analysis::divisions::Divisions::default();\n        ",
        ),
        Edit::after(EGRAPH, "subsume_values: FxHashSet::default(),", "\n                    divisions: &divisions,"),
        Edit::before(
            EGRAPH,
            "let mut ctx = OptimizeCtx {",
            "divisions.go_on_to(&cursor.func.dfg, inst);\n                ",
        ),
    ],
};

pub(super) const COSTS: Change = Change {
    reason: "a fold pays only if the target has its instructions and immediates",
    series: EVERY,
    role: Role::Supports(&["costs"]),
    edits: &[
        Edit::after(EGRAPH, "pub struct EgraphPass<'a> {", "\n    pub(crate) costs: crate::analysis::costs::Costs,"),
        Edit::before(EGRAPH, "stats: Stats::default(),", "costs: Default::default(),\n            "),
        Edit::before(
            "context.rs",
            "pass.run();",
            "pass.costs = fisa.isa.map(crate::analysis::costs::Costs::of).unwrap_or_default();\n        ",
        ),
        Edit::after(
            EGRAPH,
            "pub(crate) stats: &'opt mut Stats,",
            "\n    pub(crate) costs: crate::analysis::costs::Costs,",
        ),
        Edit::after(EGRAPH, "stats: &mut self.stats,", "\n                    costs: self.costs,"),
    ],
};
