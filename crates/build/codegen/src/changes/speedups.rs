//! Wins back the compile time that the rules cost. No change here alters the generated code.

use shiftfold_overlay::{Change, Edit, Role};

const DFG: &str = "ir/dfg.rs";
const EGRAPH: &str = "egraph/mod.rs";
const ELABORATE: &str = "egraph/elaborate.rs";
const LOWER: &str = "machinst/lower.rs";
const OPTS: &str = "opts.rs";
const PREDICATES: &str = "inst_predicates.rs";
const VCODE: &str = "machinst/vcode.rs";

pub(super) const MATCHING: Change = Change {
    reason: "mid-end rules spend most of their time making and dropping lists of an e-class's nodes",
    role: Role::Plumbing,
    edits: &[
        Edit::replace(
            OPTS,
            "use smallvec::{SmallVec, smallvec};",
            "use {crate::speedups::ClassStack, smallvec::SmallVec};",
        ),
        Edit::replace(OPTS, "stack: SmallVec<[Value; 8]>,", "stack: ClassStack,"),
        Edit::replace(OPTS, "stack: SmallVec::default(),", "stack: ClassStack::default(),"),
        Edit::replace(OPTS, "stack: smallvec![root],", "stack: ClassStack::of(root),"),
        Edit::replace(OPTS, "SmallVec<[T; MAX_ISLE_RETURNS]>;", "crate::speedups::Matches<T>;"),
        Edit::replace(
            OPTS,
            "fn next(&mut self, ctx: &mut IsleContext<'a, 'b, 'c>) -> Option<Self::Output> {
        while let Some(value) = self.stack.pop() {",
            "#[inline]
    fn next(&mut self, ctx: &mut IsleContext<'a, 'b, 'c>) -> Option<Self::Output> {
        if self.stack.is_empty() { None } else { self.advance(ctx) }
    }
}

impl InstDataEtorIter<'_, '_, '_> {
    /// Most classes are one parameter or one plain instruction.
    #[inline(never)]
    fn advance(&mut self, ctx: &mut IsleContext) -> Option<TypeAndInstructionData> {
        if let Some(value) = self.stack.only()
            && let Some(node) = ctx.ctx.func.dfg.sole_node(value)
            && ctx.ctx.extractor_fuel > 0
        {
            self.stack.clear();
            ctx.ctx.extractor_fuel -= u32::from(node.is_some());
            return node;
        }
        self.search(ctx)
    }

    #[inline(never)]
    fn search(&mut self, ctx: &mut IsleContext) -> Option<TypeAndInstructionData> {
        while let Some(value) = self.stack.pop() {",
        ),
        Edit::append(
            DFG,
            "impl DataFlowGraph {
    /// What a pattern sees of `value`, where that is quick to tell.
    #[inline(always)]
    pub(crate) fn sole_node(&self, value: Value) -> Option<Option<(Type, InstructionData)>> {
        let packed = *self.values.get(value)?;
        let tag = packed.field(ValueDataPacked::TAG_SHIFT, ValueDataPacked::TAG_BITS);
        if tag != ValueDataPacked::TAG_INST {
            return (tag == ValueDataPacked::TAG_PARAM).then_some(None);
        }
        let data = self.insts.0.get(Inst::from_bits(packed.y))?;
        let is_load = matches!(data, InstructionData::Load { .. });
        (is_load || crate::speedups::is_plain_arithmetic(data)).then_some(Some((packed.ty(), *data)))
    }
}",
        ),
    ],
};

pub(super) const DEFINITIONS: Change = Change {
    reason: "every pattern asks for a value's definition, in a function whose recursion stops it from being inlined",
    role: Role::Plumbing,
    edits: &[
        Edit::before(DFG, "pub fn value_def(", "#[inline]\n    "),
        Edit::replace(DFG, "self.value_def(self.resolve_aliases(original))", "self.alias_def(original)"),
        Edit::append(
            DFG,
            "impl DataFlowGraph {
    #[cold]
    #[inline(never)]
    fn alias_def(&self, alias: Value) -> ValueDef {
        self.value_def(self.resolve_aliases(alias))
    }
}",
        ),
    ],
};

pub(super) const SIMPLE_INSTRUCTIONS: Change = Change {
    reason: "most instructions have one result and no block arguments, and need none of the general machinery",
    role: Role::Plumbing,
    edits: &[
        Edit::before(
            DFG,
            "pub fn inst_values<'dfg>(",
            "#[inline(always)]
    pub fn inst_values<'dfg>(&'dfg self, inst: Inst) -> impl DoubleEndedIterator<Item = Value> + 'dfg {
        use crate::speedups::InstValues::{Arguments, OfBranch};
        match &self.insts[inst] {
            InstructionData::Binary { args, .. } | InstructionData::Store { args, .. } => Arguments(args.iter()),
            InstructionData::Unary { arg, .. } | InstructionData::Load { arg, .. } => {
                Arguments(core::slice::from_ref(arg).iter())
            }
            InstructionData::UnaryImm { .. } => Arguments([].iter()),
            data if data.opcode().is_branch() => OfBranch(self.branch_values(inst)),
            _ => Arguments(self.inst_args(inst).iter()),
        }
    }

    #[inline(never)]\n    ",
        ),
        Edit::replace(DFG, "pub fn inst_values<'dfg>(\n", "fn branch_values<'dfg>(\n"),
        Edit::before(
            "ir/instructions.rs",
            "for arg in self.arguments_mut(pool) {",
            "match self {
            Self::Binary { args, .. } | Self::Store { args, .. } => return *args = args.map(f),
            Self::Unary { arg, .. } | Self::Load { arg, .. } => return *arg = f(*arg),
            Self::UnaryImm { .. } => return,
            _ => {}
        }\n        ",
        ),
        Edit::before(
            DFG,
            "self.make_inst_results_reusing(inst, ctrl_typevar, iter::empty())",
            "let opcode = self.insts[inst].opcode();
        let constraints = opcode.constraints();
        if constraints.num_fixed_results() == 1 && !opcode.is_call() && self.results[inst].is_empty() {
            let ty = constraints.result_type(0, ctrl_typevar);
            let result = self.make_value(ValueData::Inst { ty, num: 0, inst });
            self.results[inst].push(result, &mut self.value_lists);
            return 1;
        }\n        ",
        ),
    ],
};

pub(super) const DENSE_TABLES: Change = Change {
    reason: "tables of values need no hashing, and need not grow one entry at a time",
    role: Role::Plumbing,
    edits: &[
        Edit::replace(ELABORATE, "scoped_hash_map::ScopedHashMap;", "speedups::ScopedValues as ScopedHashMap;"),
        Edit::replace(ELABORATE, "{FxHashMap, FxHashSet};", "{FxHashMap, speedups::ValueSet as FxHashSet};"),
        Edit::replace(EGRAPH, "remat_values: FxHashSet<Value>,", "remat_values: crate::speedups::ValueSet<Value>,"),
        Edit::replace(EGRAPH, "&'opt mut FxHashSet<Value>,", "&'opt mut crate::speedups::ValueSet<Value>,"),
        Edit::replace(
            EGRAPH,
            "remat_values: FxHashSet::default(),",
            "remat_values: crate::speedups::ValueSet::with_capacity(0),",
        ),
        Edit::after(
            EGRAPH,
            "available_block.resize(cursor.func.dfg.num_values());",
            "
        value_to_opt_value.resize(cursor.func.dfg.num_values());
        eclass_size.resize(cursor.func.dfg.num_values());",
        ),
        Edit::after(
            LOWER,
            "let mut value_regs = SecondaryMap::with_default(ValueRegs::invalid());",
            "\n        value_regs.resize(f.dfg.num_values());",
        ),
        Edit::after(
            LOWER,
            "let mut value_ir_uses = SecondaryMap::with_default(ValueUseState::Unused);",
            "\n    value_ir_uses.resize(f.dfg.num_values());",
        ),
        Edit::after(
            LOWER,
            "let mut side_effect_inst_entry_colors = SecondaryMap::with_default(InstColor::new(0));",
            "\n        side_effect_inst_entry_colors.resize(f.dfg.num_insts());",
        ),
        Edit::before(
            "ir/layout.rs",
            "debug_assert!(
            self.is_block_inserted(block),
            \"Cannot append instructions",
            "if self.insts.get(inst).is_none() {
            self.insts.resize((inst.as_u32() as usize + 1).next_multiple_of(32));
        }\n        ",
        ),
        Edit::replace(VCODE, "FxHashMap<regalloc2::VReg, regalloc2::VReg>,", "crate::speedups::RegisterAliases,"),
        Edit::replace(
            VCODE,
            "FxHashMap::with_capacity_and_hasher(capacity, Default::default()),",
            "crate::speedups::RegisterAliases::new(),",
        ),
    ],
};

pub(super) const PLAIN_ARITHMETIC: Change = Change {
    reason: "several passes ask a row of questions of every opcode",
    role: Role::Plumbing,
    edits: &[
        Edit::after(
            PREDICATES,
            "pub fn is_pure_for_egraph(func: &Function, inst: Inst) -> bool {",
            "\n    crate::speedups::is_plain_arithmetic(&func.dfg.insts[inst]) || is_pure(func, inst)\n}\n\n\
             #[inline(never)]\nfn is_pure(func: &Function, inst: Inst) -> bool {",
        ),
        Edit::after(
            PREDICATES,
            "pub fn has_lowering_side_effect(func: &Function, inst: Inst) -> bool {",
            "\n    if crate::speedups::is_plain_arithmetic(&func.dfg.insts[inst]) {\n        return false;\n    }",
        ),
        Edit::before(
            "alias_analysis.rs",
            "state.update(func, inst, &mut self.observed_stores);\n                trace!(",
            "if crate::speedups::is_plain_arithmetic(&func.dfg.insts[inst]) {
                    continue;
                }\n                ",
        ),
    ],
};

pub(super) const UNCHANGED_GRAPH: Change = Change {
    reason: "the control flow graph and the dominators still hold if the mid-end has rewritten no terminator",
    role: Role::Plumbing,
    edits: &[
        Edit::replace(EGRAPH, "pub fn run(&mut self) {", "pub fn run(&mut self) -> bool {"),
        Edit::after(EGRAPH, "log::trace!(\"stats: {:#?}\", self.stats);", "\n        cfg_maybe_changed"),
        Edit::before("context.rs", "pass.run();", "let cfg_maybe_changed = "),
        Edit::replace(
            "context.rs",
            "recompute them.\n        self.compute_cfg();\n        self.compute_domtree();",
            "recompute them.\n        if cfg_maybe_changed {\n            self.flowgraph();\n        }",
        ),
    ],
};

const INLINE: &str = "#[inline(always)]\n";

pub(super) const SMALL_FUNCTIONS: Change = Change {
    reason: "calling these costs about as much as running them",
    role: Role::Plumbing,
    edits: &[
        Edit::before(DFG, "pub fn ctrl_typevar(", INLINE),
        Edit::before(ELABORATE, "fn maybe_remat_arg(", INLINE),
        Edit::before(PREDICATES, "pub fn is_pure_for_egraph(", INLINE),
        Edit::before(VCODE, "fn block_insns(&self", INLINE),
        Edit::before(VCODE, "fn block_preds(&self", INLINE),
        Edit::before(VCODE, "fn block_succs(&self", INLINE),
        Edit::before(VCODE, "fn inst_operands(&self", INLINE),
        Edit::before(VCODE, "pub fn alloc(&mut self", INLINE),
        Edit::before("ir/instructions.rs", "pub fn map_values(", INLINE),
        Edit::before("ranges.rs", "pub fn get(", INLINE),
    ],
};
