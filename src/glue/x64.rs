//! The `extern` terms of `isle/x64/`.

macro_rules! x64_methods {
    () => {
        fn used_only_here(&mut self, value: Value) -> bool {
            let lower = &self.lower_ctx;
            lower.cur_inst.is_some_and(|root| lower.sole_users.feeds_only(lower.f, value, root))
        }

        fn has_several_users(&mut self, value: Value) -> bool {
            self.lower_ctx.sole_users.has_several(self.lower_ctx.f, value)
        }

        fn is_first_needed_here(&mut self, value: Value) -> bool {
            let lower = &self.lower_ctx;
            lower.cur_inst.is_some_and(|root| {
                let is_absorbed = |value| lower.sole_users.feeds_only(lower.f, value, root);
                is_absorbed(value)
                    || crate::analysis::lowering::late_results::is_first_needed_at(lower.f, value, root, is_absorbed)
            })
        }
        fn offer_result(&mut self, value: Value, reg: Gpr) {
            let lower = &mut *self.lower_ctx;
            let (root, uses) = (lower.cur_inst.expect("a rule lowers an instruction"), lower.value_lowered_uses[value]);
            lower.state.late_results.offer(lower.f, root, value, reg.to_reg(), uses);
        }

        fn stays_within(&mut self, value: Value, mask: u64) -> bool {
            self.lower_ctx.known_bits.stays_within(self.lower_ctx.f, value, mask)
        }

        fn can_read_high_bytes(&mut self) -> bool {
            self.backend.flags.regalloc_algorithm() == crate::settings::RegallocAlgorithm::Backtracking
        }

        fn has_fast_bextr(&mut self) -> bool {
            self.backend.x64_flags.has_fast_bextr()
        }
        fn has_movbe(&mut self) -> bool {
            self.backend.x64_flags.has_movbe()
        }

        fn share_at(&mut self, place: Inst, results: ValueRegs) -> ValueRegs {
            let inst = self.lower_ctx.ir_insts.pop().expect("the rule has just emitted an instruction");
            self.lower_ctx.state.shared_insts.share(place, inst, results)
        }
        fn amount_bits_read(&mut self, amount: Value) -> u64 {
            self.lower_ctx.state.amount_uses.bits_read(self.lower_ctx.f, amount).into()
        }
        fn first_of_twins(&mut self, inst: Inst) -> Option<Inst> {
            self.lower_ctx.state.twin_products.of(self.lower_ctx.f, inst).map(|twins| twins.first)
        }
        fn twins_are_signed(&mut self, inst: Inst) -> bool {
            self.lower_ctx.state.twin_products.of(self.lower_ctx.f, inst).is_some_and(|twins| twins.signed)
        }
        fn may_narrow(&mut self, flags: MemFlagsData) -> bool {
            flags.notrap() && !flags.volatile()
        }

        fn has_slow_bts(&mut self) -> bool {
            self.backend.x64_flags.has_slow_bts()
        }

        fn has_slow_shld(&mut self) -> bool {
            self.backend.x64_flags.has_slow_shld()
        }
    };
}
pub(crate) use x64_methods;
