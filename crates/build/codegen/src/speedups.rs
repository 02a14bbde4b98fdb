//! Wins back the compile time that the rules cost. Each change saves 1% of compiling or more, and alters no code.

use shiftfold_overlay::{Change, EVERY, Edit, Role, since, until};

const DFG: &str = "ir/dfg.rs";
const EGRAPH: &str = "egraph/mod.rs";
const ELABORATE: &str = "egraph/elaborate.rs";
const LOWER: &str = "machinst/lower.rs";
const OPTS: &str = "opts.rs";
const VCODE: &str = "machinst/vcode.rs";

pub const ALL: &[Change] = &[MATCHING, DEFINITIONS, SIMPLE_INSTRUCTIONS, DENSE_TABLES, SMALL_FUNCTIONS];

const fn alone(title: &'static str) -> Role {
    Role::Alone { title, tests: &[], needed_by: &[] }
}

/// `$ty` is the type that a pattern sees: that of the result, and from 0.138 on the controlling type.
macro_rules! sole_node {
    ($ty:literal) => {
        Edit::before(
            DFG,
            "/// Get the definition of a value.",
            concat!(
                "/// What a pattern sees of `value`, where that is quick to tell.
    #[inline(always)]
    pub(crate) fn sole_node(&self, value: Value) -> Option<Option<(Type, &InstructionData)>> {
        let packed = *self.values.get(value)?;
        let tag = packed.field(ValueDataPacked::TAG_SHIFT, ValueDataPacked::TAG_BITS);
        if tag != ValueDataPacked::TAG_INST {
            return (tag == ValueDataPacked::TAG_PARAM).then_some(None);
        }
        let data = self.insts.0.get(Inst::from_bits(packed.y))?;
        let ty = ",
                $ty,
                ";
        crate::speedups::one_result::surely_has_one_result(data).then_some(Some((ty, data)))
    }\n\n    "
            ),
        )
    };
}

const MATCHING: Change = Change {
    reason: "mid-end rules spend most of their time making and dropping lists of an e-class's nodes",
    series: EVERY,
    role: alone("cranelift: walk an e-class without allocating"),
    edits: &[
        Edit::replace(OPTS, "use smallvec::{SmallVec, smallvec};", "use smallvec::SmallVec;"),
        Edit::replace(OPTS, "stack: SmallVec<[Value; 8]>,", "stack: crate::speedups::class_stack::ClassStack,"),
        Edit::replace(
            OPTS,
            "stack: SmallVec::default(),",
            "stack: crate::speedups::class_stack::ClassStack::default(),",
        ),
        Edit::replace(OPTS, "stack: smallvec![root],", "stack: crate::speedups::class_stack::ClassStack::of(root),"),
        Edit::replace(OPTS, "SmallVec<[T; MAX_ISLE_RETURNS]>;", "crate::speedups::matches::Matches<T>;"),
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
            let (ty, data) = node?;
            ctx.ctx.extractor_fuel -= 1;
            // Without the second write, rustc copies the pair in pieces that straddle its fields, and those stall.
            let mut node = Some((ty, *data));
            if let Some((_, copy)) = &mut node {
                *copy = *data;
            }
            return node;
        }
        self.search(ctx)
    }

    #[inline(never)]
    fn search(&mut self, ctx: &mut IsleContext) -> Option<TypeAndInstructionData> {
        while let Some(value) = self.stack.pop() {",
        ),
        sole_node!("packed.ty()").only(until(137)),
        sole_node!(
            "match *data {
            InstructionData::IntCompare { args: [x, _], .. } => self.value_type(x),
            InstructionData::Load { opcode, .. } if opcode != ir::Opcode::Load => return None,
            _ => packed.ty(),
        }"
        )
        .only(since(138)),
    ],
};

const DEFINITIONS: Change = Change {
    reason: "every pattern asks for a value's definition, in a function whose recursion stops it from being inlined",
    series: EVERY,
    role: alone("cranelift: let `value_def` be inlined"),
    edits: &[
        Edit::before(DFG, "pub fn value_def(", "#[inline]\n    "),
        Edit::replace(DFG, "self.value_def(self.resolve_aliases(original))", "self.alias_def(original)"),
        Edit::before(
            DFG,
            "/// Determine if `v` is an attached instruction result / block parameter.",
            "#[cold]
    #[inline(never)]
    fn alias_def(&self, alias: Value) -> ValueDef {
        self.value_def(self.resolve_aliases(alias))
    }\n\n    ",
        ),
    ],
};

/// Gives a predicate a short path for the instructions that are surely pure.
macro_rules! unless_pure {
    ($name:literal, $answer:literal) => {
        Edit::after(
            "inst_predicates.rs",
            concat!("pub fn ", $name, "(func: &Function, inst: Inst) -> bool {"),
            concat!(
                "
    if crate::speedups::one_result::is_surely_pure(&func.dfg.insts[inst]) {
        return ",
                $answer,
                ";
    }"
            ),
        )
    };
}

const SIMPLE_INSTRUCTIONS: Change = Change {
    reason: "most instructions have one result and no block arguments, and need none of the general machinery",
    series: EVERY,
    role: alone("cranelift: add short paths for simple instructions"),
    edits: &[
        Edit::replace(
            DFG,
            "pub fn inst_values<'dfg>(",
            "#[inline(always)]
    pub fn inst_values<'dfg>(&'dfg self, inst: Inst) -> impl DoubleEndedIterator<Item = Value> + 'dfg {
        use crate::speedups::inst_values::InstValues::{Arguments, OfBranch};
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

    #[inline(never)]
    fn branch_values<'dfg>(",
        ),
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
        unless_pure!("is_pure_for_egraph", "true"),
        unless_pure!("has_lowering_side_effect", "false"),
        Edit::before(
            "alias_analysis.rs",
            "if has_memory_fence_semantics(opcode) {",
            "if crate::speedups::one_result::is_surely_pure(&func.dfg.insts[inst]) {
            return;
        }\n        ",
        )
        .only(until(135)),
    ],
};

const DENSE_TABLES: Change = Change {
    reason: "tables of values need no hashing, and need not grow one entry at a time",
    series: EVERY,
    role: alone("cranelift: use dense tables for values and registers"),
    edits: &[
        Edit::replace(
            ELABORATE,
            "crate::scoped_hash_map::ScopedHashMap;",
            "crate::speedups::scoped_values::ScopedValues;",
        ),
        Edit::replace(ELABORATE, "ScopedHashMap<Value, ElaboratedValue>", "ScopedValues<Value, ElaboratedValue>"),
        Edit::replace(ELABORATE, "ScopedHashMap::with_capacity", "ScopedValues::with_capacity"),
        Edit::before(
            "lib.rs",
            "mod scoped_hash_map;",
            "#[allow(dead_code, reason = \"the test of `ScopedValues` uses the rest\")]\n",
        ),
        Edit::after(
            EGRAPH,
            "available_block.resize(cursor.func.dfg.num_values());",
            "
        // With room for the values that rules build.
        let room = cursor.func.dfg.num_values() * 5 / 4;
        available_block.resize(room);
        value_to_opt_value.resize(room);
        eclass_size.resize(room);",
        ),
        Edit::replace(EGRAPH, "subsume_values: FxHashSet<Value>,", "subsume_values: smallvec::SmallVec<[Value; 8]>,"),
        Edit::replace(EGRAPH, "subsume_values: FxHashSet::default(),", "subsume_values: Default::default(),"),
        Edit::replace(OPTS, "subsume_values.insert(value);", "subsume_values.push(value);"),
        Edit::after(
            "machinst/blockorder.rs",
            "let mut block_succ_range = SecondaryMap::with_default(0..0);",
            "
        block_succ_range.resize(f.dfg.num_blocks());
        block_in_count.resize(f.dfg.num_blocks());
        block_out_count.resize(f.dfg.num_blocks());",
        ),
        Edit::before(
            "ir/function.rs",
            "self.stencil.srclocs[inst] = RelSourceLoc",
            "if self.stencil.srclocs.get(inst).is_none() {
            self.stencil.srclocs.resize((inst.as_u32() as usize + 1).next_multiple_of(32));
        }\n        ",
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
        Edit::replace(
            VCODE,
            "FxHashMap<regalloc2::VReg, regalloc2::VReg>,",
            "crate::speedups::register_aliases::RegisterAliases,",
        ),
        Edit::replace(
            VCODE,
            "FxHashMap::with_capacity_and_hasher(capacity, Default::default()),",
            "crate::speedups::register_aliases::RegisterAliases::new(),",
        ),
    ],
};

const INLINE: &str = "#[inline(always)]\n";

const SMALL_FUNCTIONS: Change = Change {
    reason: "calling these costs about as much as running them",
    series: EVERY,
    role: alone("cranelift: inline small functions on hot paths"),
    edits: &[
        Edit::before(DFG, "pub fn ctrl_typevar(", INLINE),
        Edit::before("inst_predicates.rs", "pub fn is_pure_for_egraph(", INLINE),
        Edit::before("ir/layout.rs", "fn assign_inst_seq(", INLINE),
        Edit::before(ELABORATE, "fn maybe_remat_arg(", INLINE),
        Edit::before(VCODE, "fn block_insns(&self", INLINE),
        Edit::before(VCODE, "fn block_preds(&self", INLINE),
        Edit::before(VCODE, "fn block_succs(&self", INLINE),
        Edit::before(VCODE, "fn inst_operands(&self", INLINE),
        Edit::before(VCODE, "pub fn alloc(&mut self", INLINE),
        Edit::before("ir/instructions.rs", "pub fn map_values(", INLINE),
        Edit::before("ranges.rs", "pub fn get(", INLINE),
    ],
};
