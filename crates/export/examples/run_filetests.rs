//! Runs filetests as strictly as upstream's runner does, on whichever `cranelift-codegen` it is built with.
//!
//! The slow test builds it on the patched source. It shares no code with the harness, which the expectations come from.

use std::{env, fs};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use cranelift_codegen::Context;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData, Signature, types::I64};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_reader::{Comment, IsaSpec, ParseOptions, TestCommand, TestFile, parse_run_command, parse_test};

/// Unoptimized, the function that ISLE generates for the mid-end has a large frame.
const STACK_BYTES: usize = 256 << 20;

fn main() -> Result<()> {
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| {
        let (mut passed, mut skipped, mut failed) = (0, 0, 0);
        for path in env::args().skip(1) {
            for result in run_file(&fs::read_to_string(&path)?).with_context(|| path.clone())? {
                match result {
                    Ok(true) => passed += 1,
                    Ok(false) => skipped += 1,
                    Err(error) => {
                        failed += 1;
                        eprintln!("FAIL {path}: {error:#}");
                    }
                }
            }
        }
        println!("{passed} passed, {skipped} skipped, {failed} failed");
        ensure!(failed == 0 && passed > 0, "the filetests did not pass");
        Ok(())
    })?;
    worker.join().map_err(|_| anyhow!("the compiler panicked"))?
}

/// For each test of each function on each target, whether it ran.
fn run_file(text: &str) -> Result<Vec<Result<bool>>> {
    let mut targets = text.lines().filter_map(|line| line.strip_prefix("target ")?.split(' ').next());
    if targets.all(|name| cranelift_codegen::isa::lookup_by_name(name).is_err()) {
        return Ok(vec![Ok(false)]);
    }
    let file = parse_test(text, ParseOptions { machine_code_cfg_info: true, ..ParseOptions::default() })?;
    let IsaSpec::Some(isas) = &file.isa_spec else { bail!("there is no target") };
    let mut results = Vec::new();
    for (function, details) in &file.functions {
        let comments = Vec::from_iter(file.preamble_comments.iter().chain(&details.comments).cloned());
        for (test, isa) in file.commands.iter().flat_map(|test| isas.iter().map(move |isa| (test, &**isa))) {
            let result = match test.command {
                "optimize" | "compile" => check_listing(test, function, &comments, isa).map(|()| true),
                "run" => run(function, &comments, &file, isa),
                // It uses no compiler, and the exporter has run it.
                "interpret" => continue,
                other => bail!("unknown test `{other}`"),
            };
            results.push(result.with_context(|| format!("{} ({}, {})", function.name, test.command, isa.name())));
        }
    }
    Ok(results)
}

fn check_listing(test: &TestCommand, function: &Function, comments: &[Comment], isa: &dyn TargetIsa) -> Result<()> {
    let is_precise = !test.options.is_empty();
    let mut context = Context::for_function(function.clone());
    context.set_disasm(true);
    let actual = if test.command == "optimize" {
        context.optimize(isa, &mut Default::default())?;
        format!("{:?}", context.func)
    } else {
        let code = context.compile(isa, &mut Default::default()).map_err(|error| error.inner)?;
        let vcode = code.vcode.clone().unwrap_or_default();
        if is_precise {
            let capstone = isa.to_capstone().map_err(|error| anyhow!("{error}"))?;
            format!("VCode:\n{vcode}\nDisassembled:\n{}", code.disassemble(Some(&function.params), &capstone)?)
        } else {
            vcode
        }
    };
    let comments = comments.iter().map(|comment| comment.text);
    let agrees = if is_precise {
        let expected = comments.filter(|text| !text.starts_with(";;"));
        expected.map(|text| text.strip_prefix("; ").unwrap_or(&text[1..])).eq(actual.lines())
    } else {
        let mut builder = filecheck::CheckerBuilder::new();
        comments.into_iter().try_for_each(|text| builder.directive(text).map(drop))?;
        let checker = builder.finish();
        !checker.is_empty() && checker.check(&actual, filecheck::NO_VARIABLES)?
    };
    ensure!(agrees, "the output is not the expected one:\n{actual}");
    Ok(())
}

fn run(function: &Function, comments: &[Comment], file: &TestFile, isa: &dyn TargetIsa) -> Result<bool> {
    let Some(callee) = load(function, file, isa)? else { return Ok(false) };
    let entry = load(&trampoline(&function.signature), file, isa)?.context("cannot load the trampoline")?;
    // SAFETY: this is the trampoline's signature.
    let entry = unsafe { std::mem::transmute::<*const u8, extern "C" fn(*const u8, *mut u128)>(entry) };

    for comment in comments {
        let Some(command) = parse_run_command(comment.text, &function.signature)? else { continue };
        let call = |_: &str, args: &[DataValue]| {
            let returns = &function.signature.returns;
            let mut slots = vec![[0; 16]; args.len().max(returns.len())];
            args.iter().zip(&mut slots).for_each(|(arg, slot)| arg.write_to_slice_ne(slot));
            let mut slots = Vec::from_iter(slots.into_iter().map(u128::from_ne_bytes));
            entry(callee, slots.as_mut_ptr());
            let read =
                |(slot, ty): (&u128, &AbiParam)| DataValue::read_from_slice_ne(&slot.to_ne_bytes(), ty.value_type);
            Ok(slots.iter().zip(returns).map(read).collect())
        };
        command.run(call).map_err(|error| anyhow!(error))?;
    }
    Ok(true)
}

/// Upstream skips a target for a tuning too. Here that code is run.
fn can_run(isa: &dyn TargetIsa) -> Result<bool> {
    let host = cranelift_native::builder().map_err(|error| anyhow!(error))?.finish(isa.flags().clone())?;
    let features = |isa: &dyn TargetIsa| {
        let on = isa.isa_flags().into_iter().filter(|flag| flag.as_bool() == Some(true)).map(|flag| flag.name);
        Vec::from_iter(on.filter(|name| !name.contains("_fast_") && !name.contains("_slow_")))
    };
    Ok(isa.name() == host.name() && features(isa).iter().all(|name| features(&*host).contains(name)))
}

/// Calls its first argument, with arguments and results in the 16-byte slots at its second.
fn trampoline(callee: &Signature) -> Function {
    let mut function = Function::new();
    function.signature = Signature::new(CallConv::SystemV);
    function.signature.params = vec![AbiParam::new(I64); 2];
    let (block, signature) = (function.dfg.make_block(), function.import_signature(callee.clone()));
    let [address, slots] = [(); 2].map(|()| function.dfg.append_block_param(block, I64));
    let mut at = FuncCursor::new(&mut function);
    at.insert_block(block);
    let params = callee.params.iter().zip(0..);
    let args =
        Vec::from_iter(params.map(|(arg, slot)| at.ins().load(arg.value_type, MemFlagsData::new(), slots, 16 * slot)));
    let call = at.ins().call_indirect(signature, address, &args);
    for (result, slot) in at.func.dfg.inst_results(call).to_vec().into_iter().zip(0..) {
        at.ins().store(MemFlagsData::new(), result, slots, 16 * slot);
    }
    at.ins().return_(&[]);
    function
}

/// Compiles `function` and those of `file` that it calls. None if this host cannot run it, or it calls a library.
fn load(function: &Function, file: &TestFile, isa: &dyn TargetIsa) -> Result<Option<*const u8>> {
    let mut context = Context::for_function(function.clone());
    let code = context.compile(isa, &mut Default::default()).map_err(|error| error.inner)?;
    if !can_run(isa)? {
        return Ok(None);
    }
    let (length, access) = (code.code_buffer().len(), libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC);
    // SAFETY: the mapping is new, has this length, and is never unmapped.
    let memory = unsafe {
        let start = libc::mmap(std::ptr::null_mut(), length, access, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        ensure!(start != libc::MAP_FAILED, "cannot map executable memory");
        std::slice::from_raw_parts_mut(start.cast::<u8>(), length)
    };
    memory.copy_from_slice(code.code_buffer());
    for reloc in code.buffer.relocs() {
        let name = reloc.target.display(Some(&function.params));
        let Some((callee, _)) = file.functions.iter().find(|(other, _)| other.name.to_string() == name) else {
            return Ok(None);
        };
        let Some(target) = load(callee, file, isa)? else { return Ok(None) };
        let (target, place) = (target as i64 + reloc.addend, &mut memory[reloc.offset as usize..]);
        let distance = target - place.as_ptr() as i64;
        match reloc.kind {
            Reloc::Abs8 => place[..8].copy_from_slice(&target.to_le_bytes()),
            Reloc::X86CallPCRel4 => place[..4].copy_from_slice(&i32::try_from(distance)?.to_le_bytes()),
            other => bail!("cannot apply the relocation {other}"),
        }
    }
    Ok(Some(memory.as_ptr()))
}
