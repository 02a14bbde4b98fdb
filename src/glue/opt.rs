//! The `extern` terms of `isle/opt/`.

macro_rules! opt_methods {
    () => {
        type either_order_returns = generated_code::ContextIterWrapper<SmallVec<[(Value, Value); 2]>, Self>;
        fn either_order(&mut self, &[x, y]: &ValueArray2, returns: &mut Self::either_order_returns) {
            returns.extend([(x, y), (y, x)]);
        }
    };
}
pub(crate) use opt_methods;
