//! What a program that embeds the compiler sees of shiftfold.

pub(crate) mod reported_flags;
pub(crate) mod tuning;
