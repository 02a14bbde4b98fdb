//! The compilers' input: the modules that `bench/programs` builds, and code made to show growth.

use std::fs;
use std::path::PathBuf;

use wasm_encoder::{CodeSection, Function, FunctionSection, MemArg, MemorySection, MemoryType, Module, RawSection};
use wasm_encoder::{TypeSection, ValType};
use wasmparser::{BinaryReader, Parser, Payload};
use wasmtime::Result;
use wasmtime::error::Context;

use crate::setup::Setup;

/// The ways in which each program is built.
pub const BUILDS: [&str; 2] = ["optimized", "plain"];

/// Each workload's program and export.
pub fn workloads(setup: &Setup) -> Result<Vec<(String, String)>> {
    let list = fs::read_to_string(setup.root.join("bench/programs/workloads.txt"))?;
    let pair = |(index, line): (usize, &str)| {
        let words = line.split_once(' ').with_context(|| format!("workloads.txt:{}: expected two words", index + 1))?;
        Ok((words.0.to_owned(), words.1.to_owned()))
    };
    list.lines().enumerate().map(pair).collect()
}

pub fn path(setup: &Setup, build: &str, program: &str) -> PathBuf {
    setup.out.join(format!("programs/{build}/{program}.wasm"))
}

/// `wasm` with every function `times` over.
pub fn repeated(wasm: &[u8], times: u32) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let mut data = wasm[range].to_vec();
        if matches!(payload, Payload::FunctionSection(_) | Payload::CodeSectionStart { .. }) {
            let mut reader = BinaryReader::new(&data, 0);
            let count = reader.read_var_u32()? * times;
            let entries = data[reader.current_position()..].repeat(times as usize);
            data.clear();
            wasm_encoder::Encode::encode(&count, &mut data);
            data.extend(entries);
        }
        module.section(&RawSection { id, data: &data });
    }
    Ok(module.finish())
}

/// One function that is a chain of `steps` loads, shifts, masks and stores, all in one block.
pub fn long_function(steps: u32) -> Vec<u8> {
    let (address, state) = (0, 1);
    let at = |offset: u32| MemArg { offset: offset.into(), align: 0, memory_index: 0 };
    let mut random = fastrand::Rng::with_seed(0);
    let mut function = Function::new([]);
    let mut code = function.instructions();
    for step in 0..steps {
        code.local_get(state).i32_const(random.i32(1..32)).i32_shr_u().i32_const((1 << random.u32(1..31)) - 1);
        code.i32_and().i32_const(random.i32(1..32)).i32_shl();
        code.local_get(address).i32_load8_u(at(4 * step)).i32_or();
        code.local_get(address).i32_load8_u(at(4 * step + 1)).i32_const(8).i32_shl().i32_or();
        code.local_get(state).i32_const(random.i32(1..32)).i32_rotl().i32_add().local_set(state);
        code.local_get(address).local_get(state).i32_const(24).i32_shr_u().i32_store8(at(4 * step + 2));
    }
    code.end();

    let (mut types, mut module) = (TypeSection::new(), Module::new());
    types.ty().function([ValType::I32; 2], []);
    let memory = MemoryType { minimum: 1, maximum: None, memory64: false, shared: false, page_size_log2: None };
    module.section(&types).section(FunctionSection::new().function(0)).section(MemorySection::new().memory(memory));
    module.section(CodeSection::new().function(&function));
    module.finish()
}

/// One block of CLIF with this many loads and stores: of a guest's state, of stack slots, and through a pointer.
pub fn many_accesses(accesses: u32) -> String {
    let mut random = fastrand::Rng::with_seed(0);
    let slots = String::from_iter((0..16).map(|slot| format!("ss{slot} = explicit_slot 64\n")));
    let addresses = String::from_iter((0..16).map(|slot| format!("v{} = stack_addr.i64 ss{slot}\n", slot + 2)));
    let place = |random: &mut fastrand::Rng| match random.u32(..16) {
        0 => format!("v1+{}", random.u32(..256)),
        1..6 => format!("notrap v{}+{}", random.u32(2..18), 8 * random.u32(..8)),
        _ => format!("notrap v0+{}", 4 * random.u32(..4096)),
    };
    let steps = (1..=accesses / 2).map(|step| {
        let (last, loaded, sum) = (16 + 2 * step, 17 + 2 * step, 18 + 2 * step);
        let load = random.choice(["load", "uload32", "uload8"]).expect("there are three");
        let (from, to) = (place(&mut random), place(&mut random));
        let to = to.replacen('v', &format!("v{sum}, v"), 1);
        format!("v{loaded} = {load}.i64 {from}\nv{sum} = iadd v{last}, v{loaded}\nstore {to}\n")
    });
    let body = String::from_iter(steps);
    let entry = format!("block0(v0: i64, v1: i64):\n{addresses}v18 = iconst.i64 1\n");
    format!("function %long(i64, i64) {{\n{slots}{entry}{body}return\n}}\n")
}
