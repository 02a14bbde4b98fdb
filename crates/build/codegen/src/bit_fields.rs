//! x86-64 bit fields, and what their rules ask about uses.

use shiftfold_overlay::{Change, EVERY, Edit, Role, until};

pub(super) const WIDE_BZHI_COUNT: Change = Change {
    reason: "the `bzhi` rule panics on an i128 amount, which takes two registers",
    series: until(137),
    role: Role::Alone {
        title: "x64: fix two panics on an i128 shift amount",
        tests: &["low_bits_i128_count", "shared_mask_i128_count"],
        needed_by: &[],
    },
    edits: &[Edit::replace(
        "isa/x64/lower.isle",
        "(x64_and ty index (RegMemImm",
        "(x64_and ty (lo_gpr index) (RegMemImm",
    )],
};

pub(super) const HIGH_BYTES: Change = Change {
    reason: "an instruction that reads a high byte can name only some registers",
    series: EVERY,
    role: Role::Supports(&["limited_read_gpr"]),
    edits: &[
        Edit::before(
            "isa/x64/inst/external.rs",
            "    fn read_xmm(&mut self, reg: &mut Xmm) {",
            "    fn limited_read_gpr(&mut self, reg: &mut Gpr, limit: u8) {
        self.collector.reg_limited_use(reg, limit.into());
    }

    fn limited_write_gpr(&mut self, reg: &mut WritableGpr, limit: u8) {
        self.collector.reg_limited_def(reg, limit.into());
    }\n\n",
        ),
        Edit::after(
            "machinst/reg.rs",
            "pub trait OperandVisitorImpl: OperandVisitor {",
            "
    /// Add a use of a register whose encoding is below `limit`, a power of
    /// two. Only the backtracking allocator supports this.
    fn reg_limited_use(&mut self, reg: &mut impl AsMut<Reg>, limit: usize) {
        let reg = reg.as_mut();
        if let Some(rreg) = reg.to_real_reg() {
            self.reg_fixed_nonallocatable(rreg.into());
        } else {
            let constraint = OperandConstraint::Limit(limit);
            self.add_operand(reg, constraint, OperandKind::Use, OperandPos::Early);
        }
    }

    /// The same as `reg_limited_use`, for a def of a virtual register.
    fn reg_limited_def(&mut self, reg: &mut Writable<impl AsMut<Reg>>, limit: usize) {
        let (reg, constraint) = (reg.reg.as_mut(), OperandConstraint::Limit(limit));
        self.add_operand(reg, constraint, OperandKind::Def, OperandPos::Late);
    }\n",
        ),
    ],
};

pub(super) const SOLE_USERS: Change = Change {
    reason: "lowering calls a value shared when only a later result is, which would stop most folds in real code",
    series: EVERY,
    role: Role::Supports(&["sole_users"]),
    edits: &[
        Edit::replace(
            "machinst/lower.rs",
            "    cur_inst: Option<Inst>,",
            "    pub(crate) cur_inst: Option<Inst>,

    /// The one instruction that uses each value, where there is only one.
    #[cfg(feature = \"x86\")]
    pub(crate) sole_users: crate::analysis::sole_users::SoleUsers,",
        ),
        Edit::after(
            "machinst/lower.rs",
            "cur_inst: None,",
            "\n            #[cfg(feature = \"x86\")]\n            sole_users: Default::default(),",
        ),
    ],
};
