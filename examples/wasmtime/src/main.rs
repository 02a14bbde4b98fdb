//! An ordinary Wasmtime program, switched to shiftfold by the `[patch]` in its manifest.

use wasmtime::{Config, Engine, Instance, Module, Result, Store};

// Cargo only warns about an unused patch. Stock Cranelift lacks this constant, so here it is an error.
const _: &str = cranelift_codegen::SHIFTFOLD_VERSION;

/// `(x >>s n) >>u 31`, which is the sign of `x` whatever `n` is.
const SIGN: &str = "local.get 0  local.get 1  i32.shr_s  i32.const 31  i32.shr_u";
/// What a rule makes of it.
const FOLDED: &str = "local.get 0  i32.const 31  i32.shr_u";

fn module(engine: &Engine, body: &str) -> Result<Module> {
    Module::new(engine, format!(r#"(module (func (export "sign") (param i32 i32) (result i32) {body}))"#))
}

fn run(compiler: &str, engine: &Engine) -> Result<()> {
    let mut store = Store::new(engine, ());
    let instance = Instance::new(&mut store, &module(engine, SIGN)?, &[])?;
    let sign = instance.get_typed_func::<(i32, i32), i32>(&mut store, "sign")?;
    let (negative, positive) = (sign.call(&mut store, (-8, 2))?, sign.call(&mut store, (8, 2))?);
    println!("{compiler}: sign(-8, 2) = {negative}, sign(8, 2) = {positive}");
    Ok(())
}

fn main() -> Result<()> {
    let mut config = Config::new();
    for name in cranelift_codegen::host_tunings() {
        // SAFETY: these settings describe the CPU that the code will run on.
        unsafe { config.cranelift_flag_enable(name) };
    }
    let engine = Engine::new(&config)?;
    assert_eq!(module(&engine, SIGN)?.text(), module(&engine, FOLDED)?.text(), "the first shift is still there");
    run("Cranelift", &engine)?;

    // Winch uses no rule, and refuses the tunings.
    #[cfg(feature = "winch")]
    run("Winch", &Engine::new(Config::new().strategy(wasmtime::Strategy::Winch))?)?;
    Ok(())
}
