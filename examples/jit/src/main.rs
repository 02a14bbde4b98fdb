//! An ordinary `cranelift-jit` program, switched to shiftfold by the `[patch]` in its manifest.

use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Opcode, types::I32};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetFrontendConfig};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use std::error::Error;

// Cargo only warns about an unused patch. Stock Cranelift lacks this constant, so here it is an error.
const _: &str = cranelift_codegen::SHIFTFOLD_VERSION;

fn host() -> Result<OwnedTargetIsa, Box<dyn Error>> {
    let mut flags = settings::builder();
    // `JITBuilder::new` leaves this at `none`, where no mid-end rule runs.
    flags.set("opt_level", "speed")?;
    let mut isa = cranelift_native::builder()?;
    cranelift_codegen::tune_for_host(&mut isa);
    Ok(isa.finish(settings::Flags::new(flags))?)
}

/// `(x >>s n) >>u 31`, which is the sign of `x` whatever `n` is.
fn build_sign(func: &mut Function, target: TargetFrontendConfig) {
    func.signature.params = vec![AbiParam::new(I32); 2];
    func.signature.returns = vec![AbiParam::new(I32)];
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(func, &mut context);
    let block = builder.create_block();
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    builder.seal_block(block);
    let (x, n) = (builder.block_params(block)[0], builder.block_params(block)[1]);
    let spread = builder.ins().sshr(x, n);
    let top = builder.ins().iconst(I32, 31);
    let sign = builder.ins().ushr(spread, top);
    builder.ins().return_(&[sign]);
    builder.finalize(target);
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = JITModule::new(JITBuilder::with_isa(host()?, default_libcall_names()));
    let mut context = module.make_context();
    build_sign(&mut context.func, module.target_config());
    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;

    let func = &context.func;
    println!("Cranelift {} compiled:\n{func}", cranelift_codegen::VERSION);
    let mut insts = func.layout.blocks().flat_map(|block| func.layout.block_insts(block));
    assert!(insts.all(|inst| func.dfg.insts[inst].opcode() != Opcode::Sshr), "the first shift is still there");

    // SAFETY: the function was built with this signature and the host's calling convention.
    let sign: extern "C" fn(i32, i32) -> i32 = unsafe { std::mem::transmute(module.get_finalized_function(id)) };
    println!("sign(-8, 2) = {}, sign(8, 2) = {}", sign(-8, 2), sign(8, 2));
    Ok(())
}
