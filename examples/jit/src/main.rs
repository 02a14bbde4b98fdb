//! An ordinary `cranelift-jit` program, switched to shiftfold by the `[patch]` in its manifest.
//!
//! Its arguments name more CPU settings to turn on, such as `has_fast_bextr`.

use cranelift_codegen::ir::{AbiParam, InstBuilder, Value, types::I32};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

// Cargo only warns about an unused patch. Stock Cranelift lacks this constant, so here it is an error.
const _: &str = cranelift_codegen::SHIFTFOLD_VERSION;

fn host() -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    // `JITBuilder::new` leaves this at `none`, where no mid-end rule runs.
    flags.set("opt_level", "speed")?;
    let mut isa = cranelift_native::builder()?;
    cranelift_codegen::tune_for_host(&mut isa);
    std::env::args().skip(1).try_for_each(|setting| isa.enable(&setting))?;
    Ok(isa.finish(settings::Flags::new(flags))?)
}

/// `(x >>s n) >>u 31`, which is the sign of `x` whatever `n` is. The mid-end drops the first shift.
fn sign(builder: &mut FunctionBuilder, x: Value, n: Value) -> Value {
    let spread = builder.ins().sshr(x, n);
    let top = builder.ins().iconst(I32, 31);
    builder.ins().ushr(spread, top)
}

/// `(x >> 8 & 0xfff) + y`. Where `bextr` is fast, it takes the field.
fn field(builder: &mut FunctionBuilder, x: Value, y: Value) -> Value {
    let [start, mask] = [8, 0xfff].map(|constant| builder.ins().iconst(I32, constant));
    let shifted = builder.ins().ushr(x, start);
    let field = builder.ins().band(shifted, mask);
    builder.ins().iadd(field, y)
}

/// Compiles a function of two i32s, and prints its code.
fn compile(
    module: &mut JITModule,
    body: fn(&mut FunctionBuilder, Value, Value) -> Value,
) -> Result<extern "C" fn(i32, i32) -> i32> {
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    context.func.signature.params = vec![AbiParam::new(I32); 2];
    context.func.signature.returns = vec![AbiParam::new(I32)];
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let block = builder.create_block();
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    builder.seal_block(block);
    let (first, second) = (builder.block_params(block)[0], builder.block_params(block)[1]);
    let result = body(&mut builder, first, second);
    builder.ins().return_(&[result]);
    builder.finalize(module.target_config());

    context.set_disasm(true);
    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;
    println!("{}", context.compiled_code().and_then(|code| code.vcode.as_deref()).unwrap_or_default());
    // SAFETY: the function was built with this signature and the host's calling convention.
    Ok(unsafe { std::mem::transmute::<*const u8, extern "C" fn(i32, i32) -> i32>(module.get_finalized_function(id)) })
}

fn main() -> Result<()> {
    println!("Cranelift {}", cranelift_codegen::VERSION);
    let mut module = JITModule::new(JITBuilder::with_isa(host()?, default_libcall_names()));
    let sign = compile(&mut module, sign)?;
    println!("sign(-8, 2) = {}, sign(8, 2) = {}", sign(-8, 2), sign(8, 2));
    let field = compile(&mut module, field)?;
    println!("field(0x12345678, 1) = {:#x}", field(0x12345678, 1));
    Ok(())
}
