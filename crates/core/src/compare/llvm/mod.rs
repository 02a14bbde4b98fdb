//! What LLVM makes of the same functions, and the cost of all three sides' code.

mod body;
mod cost;
mod operations;
#[cfg(test)]
mod tests;
mod tools;
mod translate;

use cranelift_codegen::ir::Function;
use serde::Serialize;

pub use self::cost::Costs;
pub use self::tools::Llvm;
use self::translate::Definition;
use super::Comparison;
use crate::Target;

/// LLVM's side of one comparison.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LlvmSide {
    /// The LLVM IR after `opt`.
    pub ir: Option<String>,
    /// The machine code, one instruction or block label a line.
    pub disassembly: Option<String>,
    /// Why there is none.
    pub error: Option<String>,
    /// If all three sides have code.
    pub cost: Option<Costs>,
}

impl Llvm {
    /// Gives each comparison LLVM's side of the function beside it.
    pub(super) fn complete(&self, comparisons: &mut [Comparison], functions: &[&Function], target: &Target) {
        let translate = |(index, function): (usize, &&Function)| match target.is_x86_64() {
            true => Definition::new(function, format!("f{index}")),
            false => Err("only x86-64 code is compared".into()),
        };
        let definitions: Vec<_> = functions.iter().enumerate().map(translate).collect();
        // Starting LLVM takes longer than most functions do, so they go together unless one fails.
        let together = self.compile(definitions.iter().flatten(), target);
        for (comparison, definition) in comparisons.iter_mut().zip(definitions) {
            let code = definition.and_then(|definition| match &together {
                Ok(output) => output.function(&definition.name),
                Err(_) => self.compile([&definition], target)?.function(&definition.name),
            });
            comparison.llvm = Some(match code {
                Ok((ir, disassembly)) => {
                    let cost = Costs::new(comparison, &disassembly);
                    LlvmSide { ir: Some(ir), disassembly: Some(disassembly), error: None, cost }
                }
                Err(error) => LlvmSide { error: Some(error), ..LlvmSide::default() },
            });
        }
    }
}
