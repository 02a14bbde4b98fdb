//! The series of Cranelift that shiftfold serves, and its tools built for each. Not a stable interface.

mod served;
mod tools;

pub use served::Served;
pub use tools::Tools;

/// The workspace as it was when this crate was built: each file's path and text.
static TREE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tree.rs"));

fn file(path: &str) -> Option<&'static str> {
    TREE.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
}
