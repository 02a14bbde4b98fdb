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
const FAR_CALLS: &str = "run with every callee `colocated`, since on Pulley any other is the embedder's";

/// A function and a target that mean the same as some others, and whose code can be loaded.
pub struct Loadable<'a> {
    function: Cow<'a, Function>,
    target: Target,
    /// Each change, in words. Empty if there was none.
    pub changes: Vec<&'static str>,
}

impl<'a> Loadable<'a> {
    /// Changes as little as it can.
    pub fn new(function: &'a Function, target: &Target) -> Self {
        let mut loadable = Loadable { function: Cow::Borrowed(function), target: target.clone(), changes: Vec::new() };
        for (setting, change) in SETTINGS {
            if let Some(without) = loadable.target.without(setting) {
                loadable.target = without;
                loadable.changes.push(change);
            }
        }
        if function.global_values.values().any(|it| matches!(it, GlobalValueData::Symbol { tls: true, .. })) {
            share_thread_locals(loadable.function.to_mut());
            loadable.changes.push(THREAD_LOCALS);
        }
        if target.is_pulley() && function.dfg.ext_funcs.values().any(|callee| !callee.colocated) {
            loadable.function.to_mut().dfg.ext_funcs.values_mut().for_each(|callee| callee.colocated = true);
            loadable.changes.push(FAR_CALLS);
        }
        if target.is_pulley() && crate::stack_limit(function).is_some() {
            loadable.function.to_mut().stack_limit = Default::default();
            loadable.changes.push(STACK_LIMIT);
        }
        loadable
    }

    /// Compiles it.
    pub fn compile(&self, compiler: &Compiler) -> Result<Compiled, CompileError> {
        compiler.compile(&self.function, &self.target)
    }
}

/// Generated code runs on one thread, so this changes nothing that it can see.
fn share_thread_locals(function: &mut Function) {
    for value in function.global_values.values_mut() {
        if let GlobalValueData::Symbol { tls, .. } = value {
            *tls = false;
        }
    }
    let function = &mut function.stencil;
    for inst in function.layout.blocks().flat_map(|block| function.layout.block_insts(block)) {
        if let InstructionData::UnaryGlobalValue { opcode: opcode @ Opcode::TlsValue, .. } =
            &mut function.dfg.insts[inst]
        {
            *opcode = Opcode::SymbolValue;
        }
    }
}
