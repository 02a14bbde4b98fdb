//! What must change in a function or its target before its code can be loaded.

use std::borrow::Cow;

use cranelift_codegen::ir::{Function, GlobalValueData, InstructionData, Opcode};

use crate::{CompileError, Compiled, Compiler, Target};

/// The settings whose code cranelift-jit does not take.
const SETTINGS: [(&str, &str); 2] = [
    ("is_pic", "run as compiled without `is_pic`, since cranelift-jit refuses GOT and PLT relocations"),
    ("separate_constant_pool", "run as compiled without `separate_constant_pool`, which cranelift-jit refuses"),
];
const THREAD_LOCALS: &str = "run with thread-local symbols as plain ones, since cranelift-jit has none";
const STACK_LIMIT: &str = "compiled without a stack limit, since Pulley checks its own stack";
const SPECTRE_GUARDS: &str = "compiled with `select` for `select_spectre_guard`, which Pulley lacks";
const FAR_CALLS: &str = "run with every callee `colocated`, since on Pulley any other is the embedder's";

/// A function and a target that mean the same as some others, and whose code can be loaded.
pub struct Loadable<'a> {
    function: Cow<'a, Function>,
    target: Target,
    /// Each change, in words. Empty if there was none.
    pub changes: Vec<&'static str>,
}

impl<'a> Loadable<'a> {
    /// Changes only what `target` cannot compile at all.
    pub(crate) fn compilable(function: &'a Function, target: &Target) -> Self {
        let mut loadable = Loadable { function: Cow::Borrowed(function), target: target.clone(), changes: Vec::new() };
        if target.is_pulley() && crate::stack_limit(function).is_some() {
            loadable.function.to_mut().stack_limit = Default::default();
            loadable.changes.push(STACK_LIMIT);
        }
        if target.is_pulley() && loadable.replace(Opcode::SelectSpectreGuard, Opcode::Select) {
            loadable.changes.push(SPECTRE_GUARDS);
        }
        loadable
    }

    /// Changes as little as it can.
    pub fn new(function: &'a Function, target: &Target) -> Self {
        let mut loadable = Self::compilable(function, target);
        for (setting, change) in SETTINGS {
            if let Some(without) = loadable.target.without(setting) {
                loadable.target = without;
                loadable.changes.push(change);
            }
        }
        // Generated code runs on one thread, so this changes nothing that it can see.
        if loadable.replace(Opcode::TlsValue, Opcode::SymbolValue) {
            for value in loadable.function.to_mut().global_values.values_mut() {
                if let GlobalValueData::Symbol { tls, .. } = value {
                    *tls = false;
                }
            }
            loadable.changes.push(THREAD_LOCALS);
        }
        if target.is_pulley() && function.dfg.ext_funcs.values().any(|callee| !callee.colocated) {
            loadable.function.to_mut().dfg.ext_funcs.values_mut().for_each(|callee| callee.colocated = true);
            loadable.changes.push(FAR_CALLS);
        }
        loadable
    }

    /// Compiles it.
    pub fn compile(&self, compiler: &Compiler) -> Result<Compiled, CompileError> {
        compiler.compile(&self.function, &self.target)
    }

    pub(crate) fn function(&self) -> &Function {
        &self.function
    }

    /// Says whether there was any `old` to replace.
    fn replace(&mut self, old: Opcode, new: Opcode) -> bool {
        let Function { stencil, .. } = &*self.function;
        let insts = stencil.layout.blocks().flat_map(|block| stencil.layout.block_insts(block));
        let found = Vec::from_iter(insts.filter(|&inst| stencil.dfg.insts[inst].opcode() == old));
        for &inst in &found {
            match &mut self.function.to_mut().dfg.insts[inst] {
                InstructionData::Ternary { opcode, .. } | InstructionData::UnaryGlobalValue { opcode, .. } => {
                    *opcode = new
                }
                _ => unreachable!("{old} has one of those formats"),
            }
        }
        !found.is_empty()
    }
}
