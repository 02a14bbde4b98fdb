//! Finds `opt` and `llc`, and runs them.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::translate::Definition;
use crate::Target;

/// The first LLVM that reads `ptr` by default.
const OLDEST: u32 = 15;

/// Loops stay as they are in Cranelift, or their instructions could not be compared.
const OPT_OPTIONS: [&str; 4] = ["-S", "-disable-loop-unrolling", "-force-vector-width=1", "-force-vector-interleave=1"];

/// An installation of LLVM.
#[derive(Clone, Debug)]
pub struct Llvm {
    /// Such as `22.1.8`.
    pub version: String,
    llc: PathBuf,
}

/// Some functions after `opt`, and after `llc`.
pub(super) struct Output {
    ir: String,
    assembly: String,
}

impl Llvm {
    /// The newest `llc` or `llc-N` on the `PATH` that has its `opt` beside it.
    pub fn find() -> Result<Self, String> {
        let folders = env::var_os("PATH").unwrap_or_default();
        let files = env::split_paths(&folders).flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let mut found: Vec<Llvm> = files.filter_map(Llvm::at).collect();
        found.sort_by_key(|llvm| std::cmp::Reverse(llvm.major()));
        let advice = format!("install LLVM {OLDEST} or later (on Debian, `apt install llvm-22`)");
        match found.into_iter().next() {
            Some(llvm) if llvm.major() >= OLDEST => Ok(llvm),
            Some(llvm) => Err(format!("{} is LLVM {}: {advice}", llvm.llc.display(), llvm.version)),
            None => Err(format!("found no `llc` with its `opt` on the PATH: {advice}")),
        }
    }

    fn at(llc: PathBuf) -> Option<Self> {
        let suffix = llc.file_stem()?.to_str()?.strip_prefix("llc")?;
        if !suffix.is_empty() && suffix.strip_prefix('-')?.parse::<u32>().is_err() {
            return None;
        }
        let banner = run(&llc, &["--version".into()], "").ok()?;
        let version = banner.split_once("LLVM version ")?.1.split_whitespace().next()?.to_owned();
        Some(Llvm { version, llc }).filter(|llvm| llvm.tool("opt").is_file())
    }

    fn major(&self) -> u32 {
        self.version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    pub(super) fn tool(&self, name: &str) -> PathBuf {
        self.llc.with_file_name(self.llc.file_name().unwrap_or_default().to_string_lossy().replacen("llc", name, 1))
    }

    pub(super) fn compile<'a>(
        &self,
        definitions: impl IntoIterator<Item = &'a Definition>,
        target: &Target,
    ) -> Result<Output, String> {
        let mut options = vec!["-O2".into(), "-mtriple=x86_64-unknown-linux-gnu".into()];
        options.extend(cpu_options(target));
        let ir =
            run(&self.tool("opt"), &[&options[..], &OPT_OPTIONS.map(String::from)].concat(), &module(definitions))?;
        options.extend(["-asm-verbose=false".into(), "-relocation-model=pic".into()]);
        Ok(Output { assembly: run(&self.llc, &options, &ir)?, ir })
    }
}

pub(super) fn module<'a>(definitions: impl IntoIterator<Item = &'a Definition>) -> String {
    let (mut text, mut declarations) = (String::new(), BTreeSet::new());
    for definition in definitions {
        text += &definition.text;
        declarations.extend(&definition.declarations);
    }
    declarations.into_iter().fold(text, |text, declaration| text + declaration + "\n")
}

/// The target's CPU, with the features that Cranelift may use and without those that it may not.
pub(super) fn cpu_options(target: &Target) -> [String; 2] {
    let spec = target.to_string();
    // Cranelift names its presets as LLVM does, but for these.
    let mut cpus = spec.split(' ').skip(1).filter_map(|word| match word {
        "icelake" => Some("icelake-client"),
        "baseline" | "sse3" | "ssse3" | "sse41" | "sse42" => None,
        _ => Some(word).filter(|word| !word.contains(['_', '='])),
    });
    let cpu = cpus.next().map_or("x86-64", |first| cpus.last().unwrap_or(first));

    let flags = target.stock_isa().isa_flags();
    let flags = flags.iter().filter_map(|flag| Some((flag.name.strip_prefix("has_")?, flag.as_bool()?)));
    let features = flags.chain(spec.split(' ').filter(|&word| word == "has_movbe").map(|_| ("movbe", true)));
    let features = features.map(|(name, on)| {
        let name = match name {
            "avx_vnni" => "avxvnni",
            "bmi1" => "bmi",
            "cmpxchg16b" => "cx16",
            "sse41" => "sse4.1",
            "sse42" => "sse4.2",
            name => name,
        };
        format!("{}{name}", if on { '+' } else { '-' })
    });
    // `-` sorts last, where it also turns off the features that depend on it.
    let features: BTreeSet<String> = features.collect();
    [format!("-mcpu={cpu}"), format!("-mattr={}", Vec::from_iter(features).join(","))]
}

pub(super) fn run(tool: &Path, options: &[String], input: &str) -> Result<String, String> {
    let start = || {
        // A file cannot fill up as a pipe can.
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        Command::new(tool).args(options).stdin(file).output()
    };
    let output = start().map_err(|error| format!("cannot run {}: {error}", tool.display()))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{} failed: {}", tool.display(), message.lines().next().unwrap_or("it gave no reason")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Output {
    /// The body of a function in LLVM IR, and its instructions and labels.
    pub(super) fn function(&self, name: &str) -> Result<(String, String), String> {
        let (signature, label) = (format!(" @{name}("), format!("{name}:"));
        let ir = self.ir.lines().skip_while(|line| !(line.starts_with("define") && line.contains(&signature)));
        let ir =
            ir.skip(1).take_while(|&line| line != "}").map(|line| line.split(';').next().unwrap_or(line).trim_end());
        let ir: String = ir.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();

        let lines = self.assembly.lines().skip_while(|&line| line != label).skip(1);
        let lines = lines.take_while(|line| !line.starts_with(".Lfunc_end"));
        let is_code = |line: &&str| line.starts_with(".LBB") || (line.starts_with('\t') && !line.starts_with("\t."));
        let code: String = lines.filter(is_code).map(|line| tidy(line, name) + "\n").collect();
        if ir.is_empty() { Err("LLVM's output lacks the function".into()) } else { Ok((ir, code)) }
    }
}

/// Spaces a line as our listings are, and takes the function's place in its module out of the labels.
fn tidy(line: &str, name: &str) -> String {
    let mut line = line.replacen('\t', "  ", 1).replace('\t', " ").replace(&format!("{name}."), "");
    for (prefix, short) in [(".LBB", "L"), (".LCPI", "constant"), (".LJTI", "table")] {
        if let Some((before, rest)) = line.split_once(prefix) {
            line = format!("{before}{short}{}", rest.split_once('_').map_or(rest, |(_, rest)| rest));
        }
    }
    line
}
