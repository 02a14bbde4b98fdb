//! Quicker containers and tests for Cranelift's hottest loops, which win back the compile time that the rules cost.
//!
//! A container has the methods of the type that it replaces, and none changes the generated code.

mod arithmetic;
mod class_stack;
mod inst_values;
mod matches;
mod register_aliases;
mod scoped_values;
mod value_set;

pub(crate) use arithmetic::is_plain_arithmetic;
pub(crate) use class_stack::ClassStack;
pub(crate) use inst_values::InstValues;
pub(crate) use matches::Matches;
pub(crate) use register_aliases::RegisterAliases;
pub(crate) use scoped_values::ScopedValues;
pub(crate) use value_set::ValueSet;
