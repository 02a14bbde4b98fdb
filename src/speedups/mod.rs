//! Quicker containers and tests for the compiler's hottest loops. None changes the generated code.

pub(crate) mod class_stack;
pub(crate) mod inst_values;
pub(crate) mod matches;
pub(crate) mod one_result;
pub(crate) mod register_aliases;
pub(crate) mod scoped_values;
