//! The `shiftfold` command.

fn main() {}
