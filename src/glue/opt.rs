//! The `extern` terms of `isle/opt/`.

macro_rules! opt_methods {
    () => {
        fn is_private(&mut self, class: Value) -> bool {
            self.ctx.sharing.is_private(class)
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

        type either_order_returns = generated_code::ContextIterWrapper<SmallVec<[(Value, Value); 2]>, Self>;
        fn either_order(&mut self, &[x, y]: &ValueArray2, returns: &mut Self::either_order_returns) {
            returns.extend([(x, y), (y, x)]);
        }
    };
}
pub(crate) use opt_methods;
