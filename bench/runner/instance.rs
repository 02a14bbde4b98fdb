//! A workload that is loaded and ready to call.

use std::hint::black_box;
use std::path::Path;

use libloading::Library;
use wasmtime::{Engine, Linker, Module, Result, Store};

use crate::shared::engine;

/// Gives the checksum of the workload's output.
pub type Workload = Box<dyn FnMut() -> Result<u64>>;

pub fn wasm(engine: &Engine, precompiled: &Path, export: &str) -> Result<Workload> {
    // SAFETY: one of our two compilers wrote the file, and nothing changes it afterwards.
    let module = unsafe { Module::deserialize_file(engine, precompiled)? };
    let (mut store, mut linker) = (Store::new(engine, ()), Linker::new(engine));
    // The C library imports WASI, which no workload reaches.
    linker.define_unknown_imports_as_traps(&module)?;
    let instance = linker.instantiate(&mut store, &module)?;
    for name in ["_initialize", "prepare"] {
        if let Some(function) = instance.get_func(&mut store, name) {
            function.call(&mut store, &[], &mut [])?;
        }
    }
    let function = instance.get_typed_func::<(), u64>(&mut store, export)?;
    Ok(Box::new(move || function.call(&mut store, ())))
}

pub fn native(library: &Path, export: &str) -> Result<Workload> {
    // SAFETY: the library is one of `bench/programs`, whose functions have these types. It is
    // never unloaded.
    unsafe {
        let library = Box::leak(Box::new(Library::new(library)?));
        if let Ok(prepare) = library.get::<extern "C" fn()>(b"prepare") {
            prepare();
        }
        let function = *library.get::<extern "C" fn() -> u64>(export.as_bytes())?;
        Ok(Box::new(move || Ok(function())))
    }
}

pub fn call_once(precompiled: &Path, export: &str) -> Result<()> {
    counted_call(&mut wasm(&engine(0, &[])?, precompiled, export)?).map(drop)
}

/// Callgrind counts while this function runs. `black_box` keeps the call from becoming a jump.
#[unsafe(no_mangle)]
#[inline(never)]
fn counted_call(workload: &mut Workload) -> Result<u64> {
    black_box(workload())
}
