//! Calls our passes over control flow and state. Each has an anchor of its own, so they run in one order
//! however their patches are applied.

use shiftfold_overlay::{Change, EVERY, Edit, Role, until};

const CONTEXT: &str = "context.rs";
const ELABORATE: &str = "egraph/elaborate.rs";
const IF_OPTIMIZING: &str = "if opt_level != OptLevel::None {";

pub(super) const THREADING: Change = Change {
    reason: "a rule cannot send an edge past a block",
    series: EVERY,
    role: Role::Supports(&["threading"]),
    edits: &[Edit::after(
        CONTEXT,
        IF_OPTIMIZING,
        "
            if crate::passes::threading::thread_branches(self) {
                self.verify_if(isa)?;
            }",
    )],
};

pub(super) const RANGE_BRANCHES: Change = Change {
    reason: "a rule cannot join two branches",
    series: EVERY,
    role: Role::Supports(&["range_branches"]),
    edits: &[Edit::before(
        CONTEXT,
        "let fisa = fisa.into();\n        self.compute_loop_analysis();",
        "crate::passes::range_branches::join_bounds(self);\n        ",
    )],
};

pub(super) const GUARD_CHAINS: Change = Change {
    reason: "a rule cannot add a block",
    series: EVERY,
    role: Role::Supports(&["guard_chains"]),
    edits: &[Edit::after(
        CONTEXT,
        "self.optimize(isa, ctrl_plane)?;",
        "
            if isa.flags().opt_level() != OptLevel::None && crate::passes::guard_chains::split_branches(self) {
                self.verify_if(isa)?;
            }",
    )],
};

pub(super) const STATE: Change = Change {
    reason: "alias analysis takes any two stores to one region to meet",
    series: EVERY,
    role: Role::Supports(&["state"]),
    edits: &[
        Edit::before(
            CONTEXT,
            IF_OPTIMIZING,
            "let has_state = opt_level != OptLevel::None && crate::passes::state::keep_in_values(self, isa);
        if has_state {
            self.verify_if(isa)?;
        }\n\n        ",
        ),
        Edit::after(
            CONTEXT,
            "self.egraph_pass(isa, ctrl_plane)?;",
            "
            if has_state {
                crate::passes::state::drop_stores(self, isa);
                self.verify_if(isa)?;
            }",
        ),
    ],
};

pub(super) const BRANCH_LOADS: Change = Change {
    reason: "a branch is lowered before the scan that says which load may merge has begun",
    series: EVERY,
    role: Role::Supports(&["branch_loads"]),
    edits: &[
        Edit::before(
            "machinst/lower.rs",
            "fn is_inst_sunk(&self, inst: Inst) -> bool {",
            "/// Lets the load before `branch` merge into it. The scan of its block starts afresh.
    #[cfg(feature = \"x86\")]
    pub(crate) fn open_branch_to_loads(&mut self, branch: Inst) {
        if crate::passes::branch_loads::may_merge(self.f, branch) {
            self.cur_scan_entry_color = Some(self.side_effect_inst_entry_colors[branch]);
        }
    }\n\n    ",
        ),
        Edit::before(
            "isa/x64/lower.rs",
            "isle::lower_branch(ctx, self, ir_inst, targets)",
            "ctx.open_branch_to_loads(ir_inst);\n        ",
        ),
    ],
};

pub(super) const HOISTING: Change = Change {
    reason: "nothing was hoisted out of a loop whose exit is visited before its body, and cold work was",
    series: until(136),
    role: Role::Supports(&["hoisting"]),
    edits: &[
        Edit::after(
            ELABORATE,
            "loop_stack: SmallVec<[LoopStackEntry; 8]>,",
            "\n    entered_loops: crate::passes::hoisting::EnteredLoops<LoopStackEntry>,",
        ),
        Edit::after(
            ELABORATE,
            "loop_stack: smallvec![],",
            "\n            entered_loops: crate::passes::hoisting::EnteredLoops::new(),",
        ),
        Edit::before(
            ELABORATE,
            "self.cur_block = block;",
            "self.entered_loops.restore(&mut self.loop_stack, self.loop_analysis, &self.func.layout, block);\n        ",
        ),
    ],
};

pub(super) const LOOP_TURNS: Change = Change {
    reason: "a rule sees neither the order of instructions nor what an edge passes",
    series: EVERY,
    role: Role::Supports(&["loop_turns"]),
    edits: &[Edit::before(
        CONTEXT,
        "result = isa.compile_function(",
        "if isa.flags().opt_level() != OptLevel::None && crate::passes::loop_turns::shorten(self, isa) {
                self.verify_if(isa)?;
            }\n            ",
    )],
};

pub(super) const LOOP_GROUPS: Change = Change {
    reason: "a loop's exit, and all that follows it, could stand between its test and its body",
    series: until(138),
    role: Role::Supports(&["loop_groups"]),
    edits: &[Edit::before(
        "machinst/blockorder.rs",
        "let lb_to_bindex = FxHashMap::from_iter(",
        "crate::passes::loop_groups::group_loops(&mut lowered_order, f, domtree);
        for (index, node) in lowered_order.iter().enumerate() {
            if let Some(block) = node.orig_block() {
                blockindex_by_block[block] = BlockIndex::new(index);
            }
        }\n\n        ",
    )],
};

pub(super) const LOOP_TAILS: Change = Change {
    reason: "a loop that is tested at the top, or has moves on its way back, takes a jump on each turn",
    series: EVERY,
    role: Role::Supports(&["loop_tails"]),
    edits: &[Edit::before(
        "machinst/vcode.rs",
        "final_order.extend(cold_blocks.clone());",
        "// The ranges of debug values need the code in its own order.
        if flags.opt_level() != settings::OptLevel::None && self.debug_value_labels.is_empty() {
            crate::passes::loop_tails::move_tails_up(&mut final_order, &self, regalloc);
        }\n        ",
    )],
};

pub(super) const SPILL_SLOTS: Change = Change {
    reason: "a spill slot could lie where Zen takes it for a stack argument",
    series: EVERY,
    role: Role::Supports(&["spill_slots"]),
    edits: &[
        Edit::before(
            "machinst/abi.rs",
            "/// Get the spill slot offset relative to the fixed allocation area start.",
            "/// The sizes of the outgoing arguments and of the stack slots.
    #[cfg(feature = \"x86\")]
    pub(crate) fn sizes_below_spills(&self) -> [usize; 2] {
        [self.outgoing_args_size, self.stackslots_size].map(|size| size as usize)
    }\n\n    ",
        ),
        Edit::before(
            "isa/x64/mod.rs",
            "let emit_result = vcode.emit(",
            "if self.flags.opt_level() != shared_settings::OptLevel::None {
            let sizes = vcode.abi.sizes_below_spills();
            crate::passes::spill_slots::leave_gaps(&mut regalloc_ctx.output, &vcode, sizes);
        }\n\n        ",
        ),
    ],
};
