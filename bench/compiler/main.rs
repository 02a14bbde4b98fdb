//! The compiler under test, built once on stock Cranelift and once with the patch. It prints JSON.

mod heap;
mod shared;

use std::{env, fs};

use cranelift_codegen::isa;
use cranelift_codegen::settings::{self, Configurable};
use shared::{CPU_FLAGS, Cost, TRIPLE, cpu_seconds, engine};
use wasmtime::error::Context;
use wasmtime::{Result, bail, format_err};

const USAGE: &str = "usage: version | tunings | clif FILE [FLAG…] | wasm FILE [OUT PADDING [FLAG…]] | cost FILE";

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let answer = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["version"] => serde_json::to_string(cranelift_codegen::VERSION),
        ["tunings"] => serde_json::to_string(&tunings()),
        ["clif", file, ref flags @ ..] => serde_json::to_string(&compile_clif(file, flags)?),
        ["wasm", file] => serde_json::to_string(&compile_wasm(file, 0, &[])?.len()),
        ["wasm", file, out, padding, ref flags @ ..] => {
            serde_json::to_string(&fs::write(out, compile_wasm(file, padding.parse()?, flags)?)?)
        }
        ["cost", file] => serde_json::to_string(&cost(file)?),
        _ => bail!("{USAGE}"),
    };
    println!("{}", answer?);
    Ok(())
}

/// What `tune_for_host` turns on.
fn tunings() -> Vec<&'static str> {
    #[cfg(feature = "patched")]
    return cranelift_codegen::host_tunings().collect();
    #[cfg(not(feature = "patched"))]
    Vec::new()
}

/// The name and the code of each function.
fn compile_clif(file: &str, tunings: &[&str]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    let mut isa = isa::lookup_by_name(TRIPLE)?;
    CPU_FLAGS.iter().chain(tunings).try_for_each(|flag| isa.enable(flag))?;
    let isa = isa.finish(settings::Flags::new(flags))?;

    let functions = cranelift_reader::parse_functions(&fs::read_to_string(file)?).context(file.to_owned())?;
    let compile = |function: cranelift_codegen::ir::Function| {
        let name = function.name.to_string().trim_start_matches('%').to_owned();
        let mut context = cranelift_codegen::Context::for_function(function);
        let code =
            context.compile(&*isa, &mut Default::default()).map_err(|it| format_err!("%{name}: {:?}", it.inner))?;
        Ok((name, code.code_buffer().to_vec()))
    };
    functions.into_iter().map(compile).collect()
}

fn compile_wasm(file: &str, padding: usize, tunings: &[&str]) -> Result<Vec<u8>> {
    engine(padding, tunings)?.precompile_module(&fs::read(file).context(file.to_owned())?)
}

fn cost(file: &str) -> Result<Cost> {
    let (engine, wasm) = (engine(0, &[])?, fs::read(file).context(file.to_owned())?);
    let start = cpu_seconds();
    let (compiled, heap) = heap::peak(|| match file.ends_with(".clif") {
        true => compile_clif(file, &[]).map(drop),
        false => engine.precompile_module(&wasm).map(drop),
    });
    let seconds = cpu_seconds() - start;
    compiled?;

    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let resident = kibibytes.context("the kernel reports no peak resident size")?.trim().parse::<f64>()? * 1024.0;
    Ok(Cost { seconds, heap: heap as f64, resident })
}
