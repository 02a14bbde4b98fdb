//! Executed instructions, from Valgrind. A count is slow and does not vary, so each is made once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wasmtime::Result;
use wasmtime::error::Context;

use crate::setup::{Compiler, Setup, in_parallel, make_once, output, read};

pub struct Count {
    /// Valgrind's output.
    file: PathBuf,
    tool: &'static str,
    args: Vec<OsString>,
}

impl Count {
    /// Of a whole process that compiles a `.wasm` or `.clif` file. Cachegrind does that in half of callgrind's time.
    pub fn compiling(setup: &Setup, compiler: &Compiler, input: &Path) -> Result<Self> {
        let command = input.extension().unwrap_or_default();
        Ok(Count {
            file: setup.cached((compiler.hash, read(input)?), "cachegrind"),
            tool: "cachegrind",
            args: vec!["--cache-sim=no".into(), compiler.path.clone().into(), command.into(), input.into()],
        })
    }

    /// The same for shiftfold, by the address of each instruction.
    pub fn profile(setup: &Setup, wasm: &Path) -> Result<Self> {
        let compiler = &setup.sides[1];
        let options = ["--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no"];
        let command = [compiler.path.clone().into(), "wasm".into(), wasm.into()];
        Ok(Count {
            file: setup.cached((compiler.hash, read(wasm)?), "profile"),
            tool: "callgrind",
            args: options.map(OsString::from).into_iter().chain(command).collect(),
        })
    }

    /// Of one call to an export of a precompiled module.
    pub fn calling(setup: &Setup, module: &Path, export: &str) -> Result<Self> {
        let runner = env::current_exe()?;
        Ok(Count {
            file: setup.cached((read(module)?, export), "callgrind"),
            tool: "callgrind",
            args: vec![
                "--toggle-collect=counted_call".into(),
                runner.into(),
                "--call".into(),
                module.into(),
                export.into(),
            ],
        })
    }

    /// What Valgrind writes.
    pub fn text(&self) -> Result<String> {
        make_once(&self.file, |file| {
            let options = [format!("--tool={}", self.tool), format!("--{}-out-file={}", self.tool, file.display())];
            output(Command::new("valgrind").args(options).args(&self.args)).map(drop)
        })?;
        Ok(fs::read_to_string(&self.file)?)
    }

    pub fn get(&self) -> Result<f64> {
        let total = self.text()?.lines().find_map(|line| line.strip_prefix("summary:")?.trim().parse().ok());
        total.filter(|&total| total > 0.0).with_context(|| format!("{} holds no count", self.file.display()))
    }
}

pub fn fill_cache(counts: &[Count]) -> Result<()> {
    let mut missing: Vec<&Count> = Vec::new();
    for count in counts {
        if !count.file.exists() && missing.iter().all(|other| other.file != count.file) {
            missing.push(count);
        }
    }
    if !missing.is_empty() {
        eprintln!("counting instructions in {} runs of Valgrind", missing.len());
    }
    in_parallel(&missing, |count| count.get()).map(drop)
}
