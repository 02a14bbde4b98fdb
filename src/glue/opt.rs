//! The `extern` terms of `isle/opt/`.

macro_rules! opt_methods {
    () => {
        fn is_private(&mut self, class: Value) -> bool {
            self.ctx.sharing.is_private(class)
        }

        fn is_needed_whole(&mut self, class: Value) -> bool {
            self.ctx.sharing.is_needed_whole(class)
        }

        fn outcome_at(&mut self, guard: Inst, value: Value) -> Option<bool> {
            let ctx = &mut *self.ctx;
            let flow = crate::analysis::guards::Flow { func: ctx.func, cfg: ctx.cfg, domtree: ctx.domtree };
            ctx.guards.outcome(flow, guard, value)
        }

        fn op_cost(&mut self, op: &Opcode, ty: Type) -> u64 {
            self.ctx.costs.instruction(*op, ty).into()
        }
        fn constant_cost(&mut self, ty: Type, c: u64) -> u64 {
            self.ctx.costs.constant(ty.lane_bits(), c).into()
        }
        fn mask_cost(&mut self, ty: Type, mask: u64) -> u64 {
            self.ctx.costs.mask(ty.lane_bits(), mask).into()
        }
        fn tested_mask_cost(&mut self, ty: Type, mask: u64) -> u64 {
            self.ctx.costs.tested_mask(ty.lane_bits(), mask).into()
        }

        fn passing_amounts(&mut self, ty: Type, op: &Opcode, c: u64, _: Value, m: u64, cc: &IntCC, d: u64) -> u64 {
            crate::analysis::shifted_constants::passing_amounts(ty.bits(), *op, c, m, *cc, d)
        }

        fn may_be_field(&mut self, class: Value) -> bool {
            crate::analysis::moves::may_be_field(&self.ctx.func.dfg, class)
        }

        fn right_shift_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Ushr | Opcode::Sshr).then_some(*op)
        }
        fn shift_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr).then_some(*op)
        }
        fn shift_or_rotate_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr).then_some(*op)
        }
        fn logic_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Band | Opcode::Bor | Opcode::Bxor).then_some(*op)
        }
        fn sum_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Iadd | Opcode::Isub).then_some(*op)
        }
        fn extend_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Uextend | Opcode::Sextend).then_some(*op)
        }

        fn join_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Bor | Opcode::Bxor | Opcode::Iadd).then_some(*op)
        }
        fn rotate_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Rotl | Opcode::Rotr).then_some(*op)
        }
        fn reversal_op(&mut self, op: &Opcode) -> Option<Opcode> {
            matches!(op, Opcode::Bswap | Opcode::Bitrev).then_some(*op)
        }

        fn amount_steps(&mut self, ty: Type, x: Value) -> u64 {
            let (dfg, known) = crate::glue::Analyses::parts(self);
            crate::analysis::amount_sums::Amounts::new(dfg, known, ty.lane_bits()).steps(x)
        }

        fn traced_bytes(&mut self, x: Value, _: Value) -> Option<generated_code::ByteMove> {
            crate::analysis::byte_provenance::plan_value(&self.ctx.func.dfg, self.ctx.known_bits, self.ctx.costs, x)
                .map(Into::into)
        }
        fn joined_bytes(&mut self, _: &Opcode, x: Value, y: Value) -> Option<generated_code::ByteMove> {
            crate::analysis::byte_provenance::plan_join(&self.ctx.func.dfg, self.ctx.known_bits, self.ctx.costs, x, y)
                .map(Into::into)
        }

        fn short_reciprocal(&mut self, x: Value, divisor: u64) -> Option<generated_code::Reciprocal> {
            let (width, max) = (self.value_type(x).bits(), generated_code::constructor_possible_bits(self, x));
            crate::analysis::reciprocals::Reciprocal::shorter(width, divisor, max).map(Into::into)
        }
        fn divided(&mut self, class: Value) -> Option<generated_code::Divided> {
            self.ctx.divisions.of(&self.ctx.func.dfg, class).map(Into::into)
        }
        fn congruence(
            &mut self,
            is_signed: bool,
            x: Value,
            divisor: u64,
            c: u64,
        ) -> Option<generated_code::Congruence> {
            crate::analysis::divisions::Congruence::new(self.value_type(x).bits(), is_signed, divisor, c)
                .map(Into::into)
        }
        fn least_dividend(&mut self, is_signed: bool, x: Value, divisor: u64, c: u64, is_strict: bool) -> Option<u64> {
            crate::analysis::divisions::least_dividend(self.value_type(x).bits(), is_signed, divisor, c, is_strict)
        }
        fn bound_on_factor(
            &mut self,
            ty: Type,
            _: Value,
            m: i64,
            copies: i64,
            c: i64,
        ) -> Option<generated_code::Bound> {
            crate::analysis::reciprocals::Bound::of_product(ty.bits(), m, copies, c).map(Into::into)
        }

        type either_order_returns =
            generated_code::ContextIterWrapper<crate::analysis::operand_orders::OperandOrders, Self>;
        fn either_order(&mut self, &[x, y]: &ValueArray2, returns: &mut Self::either_order_returns) {
            **returns = crate::analysis::operand_orders::OperandOrders::of(x, y);
        }
    };
}
pub(crate) use opt_methods;
