//! Where things are, and how to run them.

use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::iter::{ParallelBridge, ParallelIterator};
use serde::de::DeserializeOwned;
use wasmtime::error::Context;
use wasmtime::{Result, ensure};

pub struct Setup {
    /// The repository.
    pub root: PathBuf,
    /// Where `bench/run` builds.
    pub out: PathBuf,
    /// The Cranelift that `SERIES` names, if it is set.
    pub series: Option<String>,
    /// Stock, then shiftfold.
    pub sides: [Compiler; 2],
    /// What `tune_for_host` turns on here.
    pub tunings: Vec<String>,
}

/// One build of `bench/compiler`.
pub struct Compiler {
    pub path: PathBuf,
    /// Of the executable.
    pub hash: u64,
}

impl Setup {
    pub fn new(control: bool) -> Result<Self> {
        let root = env::current_dir()?;
        ensure!(root.join("bench/run").is_file(), "start the runner with bench/run");
        let out = root.join("target/bench");
        fs::create_dir_all(out.join("cache"))?;
        let compiler = |name| Compiler::at(env::current_exe()?.with_file_name(name));
        let sides = [compiler("stock")?, compiler(if control { "stock" } else { "patched" })?];
        let version: String = sides[1].ask(["version"])?;
        ensure!(control || version.contains("shiftfold"), "Cargo left the patch unused: Cranelift is {version}");
        let series = env::var("SERIES").ok().filter(|series| !series.is_empty());
        Ok(Setup { root, out, series, tunings: sides[1].ask(["tunings"])?, sides })
    }

    /// The place of a file that depends on `key` alone.
    pub fn cached(&self, key: impl Hash, extension: &str) -> PathBuf {
        self.out.join(format!("cache/{:016x}.{extension}", hash(key)))
    }

    /// The hardware and the tools, as a sentence.
    pub fn machine(&self) -> Result<String> {
        let cpuinfo = fs::read_to_string("/proc/cpuinfo")?;
        let field = |name| {
            let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
        };
        let projects = self.series.as_ref().map_or(self.root.join("bench"), |series| self.out.join(series));
        let lock = fs::read_to_string(projects.join("stock/Cargo.lock"))?;
        let wasmtime = lock.split("name = \"wasmtime\"\n").nth(1).and_then(|entry| entry.split('"').nth(1));
        let clang = output(Command::new("clang-22").arg("-dumpversion"))?;
        let rustc = output(Command::new("rustc").arg("--version"))?;
        Ok(format!(
            "{} (family {}, model {}), {} cores, Linux; Wasmtime {}, clang {}, Rust {}. Tuned is `{}`.",
            field("model name"),
            field("cpu family"),
            field("model"),
            rayon::current_num_threads(),
            wasmtime.context("the lock file has no Wasmtime")?,
            clang.trim(),
            rustc.split(' ').nth(1).unwrap_or("unknown"),
            self.tunings.join(" "),
        ))
    }
}

impl Compiler {
    pub fn at(path: PathBuf) -> Result<Self> {
        Ok(Compiler { hash: hash(read(&path)?), path })
    }

    pub fn ask<T: DeserializeOwned>(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<T> {
        Ok(serde_json::from_str(&output(Command::new(&self.path).args(args))?)?)
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Has `make` write the file if it is missing. An interrupted run leaves no half of one.
pub fn make_once(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !path.exists() {
        let partial = path.with_extension(format!("{:x}.partial", fastrand::u64(..)));
        make(&partial)?;
        fs::rename(partial, path)?;
    }
    Ok(())
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(done.status.success(), "{command:?}: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
    Ok(String::from_utf8(done.stdout)?)
}

/// Starts the jobs in order, on all cores, and gives their results in order.
pub fn in_parallel<J: Sync, T: Send>(jobs: &[J], work: impl Fn(&J) -> Result<T> + Sync) -> Result<Vec<T>> {
    let mut results: Vec<_> = jobs.iter().enumerate().par_bridge().map(|(index, job)| (index, work(job))).collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
