//! Turns WebAssembly into the CLIF that Wasmtime gives Cranelift's mid-end.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use cranelift_codegen::ir::{ExternalName, Function, UserFuncName};
use wasmparser::{ExternalKind, KnownCustom, Name, Parser, Payload, TypeRef};
use wasmtime::{Config, Engine, OptLevel, RegallocAlgorithm};

use super::header::Header;
use super::{ClifFunction, InputError};
use crate::interrupt::Scratch;
use crate::{catch_panic, parallel_map};

/// Debug information is not translated, so a file may be far larger than its code.
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_CODE_BYTES: u32 = 16 << 20;

/// What Wasmtime sets that shapes a function's code.
pub(super) const HEADER: &str = "set preserve_frame_pointers=true";

/// Whether it is a module, binary or as text, by its name or else by how it starts.
pub(super) fn is_module(path: Option<&Path>, bytes: &[u8]) -> bool {
    path.is_some_and(has_extension) || wat::Detect::from_bytes(&bytes[..bytes.len().min(1 << 16)]).is_wasm()
}

pub(super) fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("wasm") || it.eq_ignore_ascii_case("wat"))
}

/// Each function that the module defines, or why it cannot be read.
pub(super) fn translate(
    file: &str,
    bytes: Vec<u8>,
    header: &Header,
) -> Result<Vec<Result<ClifFunction, InputError>>, InputError> {
    let fail = |error: anyhow::Error| InputError::new(file, None, format!("{error:#}"));
    let mut binary = assemble(file, bytes)?;
    let names = take_names(&mut binary).map_err(fail)?;
    let folder = Scratch::new().context("cannot make a temporary folder").map_err(fail)?;
    compile(&binary, folder.path()).map_err(fail)?;

    let dumps = dumps_in(folder.path()).context("cannot read Wasmtime's CLIF").map_err(fail)?;
    Ok(parallel_map(&dumps, |(index, path)| {
        let fail = |cause: String| InputError::new(file, None, format!("%{}: {cause}", names.all[*index]));
        let text = fs::read_to_string(path).map_err(|error| fail(error.to_string()))?;
        let mut function = ClifFunction::parse(&text, 0..text.len(), 1, header).map_err(|(_, cause)| fail(cause))?;
        names.apply(&mut function.ir, *index);
        Ok(ClifFunction { line: 0, bytes: 0..0, ..function })
    }))
}

fn assemble(file: &str, bytes: Vec<u8>) -> Result<Vec<u8>, InputError> {
    if bytes.starts_with(b"\0asm") {
        return Ok(bytes);
    }
    let text = super::file::decode(file, bytes).map_err(|error| match file.to_lowercase().ends_with(".wasm") {
        true => InputError::new(file, None, "this is not WebAssembly, which starts with `\\0asm`"),
        false => error,
    })?;
    wat::parse_bytes(text.trim_start_matches('\u{feff}').as_bytes()).map(Cow::into_owned).map_err(|error| {
        // The place is the end of the first line, or else on the second: `<anon>:LINE:COLUMN`.
        let message = error.to_string();
        let line = message.split_once("<anon>:").and_then(|(_, place)| place.split(':').next()?.parse().ok());
        let cause = message.lines().next().and_then(|first| first.split(" at <anon>").next());
        InputError::new(file, line, cause.unwrap_or_default())
    })
}

struct Names {
    /// By index, imports first. No two are alike.
    all: Vec<String>,
    imports: usize,
}

/// Reads the functions' names, and hides them from Wasmtime, which would make paths of them.
fn take_names(binary: &mut [u8]) -> Result<Names> {
    let (mut given, mut exported) = (HashMap::new(), HashMap::new());
    let (mut imports, mut defined, mut sections) = (0, 0, Vec::new());
    let broken = |error: wasmparser::BinaryReaderError| anyhow!("this WebAssembly is broken: {error}");
    ensure!(
        !Parser::is_component(binary),
        "this is a component; give the modules in it, as `wasm-tools component unbundle` writes them"
    );
    for payload in Parser::new(0).parse_all(binary) {
        match payload.map_err(broken)? {
            Payload::ImportSection(section) => {
                let functions = section.into_imports().flatten();
                imports += functions.filter(|it| matches!(it.ty, TypeRef::Func(_) | TypeRef::FuncExact(_))).count();
            }
            Payload::ExportSection(section) => {
                for export in section.into_iter().flatten().filter(|export| export.kind == ExternalKind::Func) {
                    exported.entry(export.index as usize).or_insert(export.name);
                }
            }
            Payload::CodeSectionStart { count, size, .. } => {
                ensure!(size <= MAX_CODE_BYTES, "its code is larger than the limit of {} MiB", MAX_CODE_BYTES >> 20);
                defined = count.min(size) as usize;
            }
            Payload::CustomSection(section) if let KnownCustom::Name(names) = section.as_known() => {
                sections.push(section.data_offset());
                // Names are a courtesy, so a fault among them spoils nothing else.
                for names in names.into_iter().map_while(Result::ok) {
                    let Name::Function(map) = names else { continue };
                    given.extend(map.into_iter().map_while(Result::ok).map(|it| (it.index as usize, it.name)));
                }
            }
            _ => {}
        }
    }
    let mut taken = HashSet::new();
    let name = |index: usize| {
        let own = given.get(&index).or(exported.get(&index)).filter(|name| !name.is_empty());
        let mut name = own.map_or_else(|| format!("function[{index}]"), |name| printable(name));
        while !taken.insert(name.clone()) {
            name += &format!("[{index}]");
        }
        name
    };
    let all = (0..imports + defined).map(name).collect();
    sections.into_iter().for_each(|data| binary[data - 1] = b'_');
    Ok(Names { all, imports })
}

/// No name may move a terminal's cursor, or start a line.
fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Wasmtime writes a function's CLIF after it has compiled it, so it is asked to optimize nothing.
fn compile(binary: &[u8], folder: &Path) -> Result<()> {
    let mut config = Config::new();
    config
        .cranelift_opt_level(OptLevel::None)
        .cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass)
        .emit_clif(folder);
    // With these, the CLIF has nothing that is x86-64's own, and is the same on every host.
    config.relaxed_simd_deterministic(true).target("x86_64-unknown-linux-gnu").map_err(|error| anyhow!("{error:#}"))?;
    for flag in ["has_sse3", "has_ssse3", "has_sse41", "has_sse42"] {
        // SAFETY: the code is never run.
        unsafe { config.cranelift_flag_enable(flag) };
    }
    let compiled = catch_panic(|| Engine::new(&config)?.precompile_module(binary));
    let compiled = compiled.map_err(|panic| anyhow!("Wasmtime panicked: {panic}"))?;
    compiled.map(drop).map_err(|error| anyhow!("Wasmtime refuses this module: {}", error.root_cause()))
}

/// The file of each of the module's own functions, by its index. The rest are trampolines.
fn dumps_in(folder: &Path) -> Result<Vec<(usize, std::path::PathBuf)>> {
    let mut dumps = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let index = name.split_once("--function[").and_then(|(_, rest)| rest.split_once(']')?.0.parse().ok());
        dumps.extend(index.map(|index: usize| (index, entry.path())));
    }
    Ok(dumps.into_iter().collect())
}

impl Names {
    /// Names the function at `index`, and its callees. Wasmtime numbers those that are defined from 0.
    fn apply(&self, function: &mut Function, index: usize) {
        let UserFuncName::User(own) = std::mem::replace(&mut function.name, UserFuncName::testcase(&self.all[index]))
        else {
            return;
        };
        for callee in function.stencil.dfg.ext_funcs.values_mut() {
            let ExternalName::User(reference) = callee.name else { continue };
            let number = &function.params.user_named_funcs()[reference];
            if let Some(name) =
                self.all.get(self.imports + number.index as usize).filter(|_| number.namespace == own.namespace)
            {
                callee.name = ExternalName::testcase(name);
            }
        }
    }
}
