//! Takes the place of `passes::switch`, so that a pass's folds are traced and switched as rules are.

macro_rules! applies {
    ($name:expr) => {
        crate::tooling::fire($name)
    };
}
pub(crate) use applies;
