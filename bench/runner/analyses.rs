//! The instructions that each of our analyses and passes executes while compiling.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use wasmtime::{Result, ensure};

use crate::counts::Count;
use crate::setup::{Setup, output};

/// The folders under `src/` whose modules are told apart.
const FOLDERS: [&str; 2] = ["analysis", "passes"];

/// For each module, the instructions of its own code and of what is inlined into that.
pub fn measure(setup: &Setup, profiles: &[Count]) -> Result<BTreeMap<String, f64>> {
    let mut totals = BTreeMap::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(setup.root.join("src").join(folder))? {
            totals.insert(entry?.path().file_stem().unwrap_or_default().to_string_lossy().into_owned(), 0.0);
        }
    }
    totals.retain(|module, _| !["mod", "testing"].contains(&module.as_str()));

    let (compiler, mut executed) = (&setup.sides[1].path, HashMap::<String, f64>::new());
    for profile in profiles {
        add_by_address(&profile.text()?, compiler, &mut executed);
    }
    let addresses = setup.cached(setup.sides[1].hash, "addresses");
    fs::write(&addresses, String::from_iter(executed.keys().map(|address| format!("{address}\n"))))?;
    let mut symbolizer = Command::new("llvm-symbolizer-22");
    symbolizer.args(["--addresses", "--functions=none", "--obj"]).arg(compiler).stdin(File::open(addresses)?);
    // Each address comes with the lines that it was inlined from, innermost first.
    for mut frames in output(&mut symbolizer)?.split("\n\n").map(str::lines) {
        let count = frames.next().and_then(|address| executed.get(address));
        if let Some((count, total)) = count.zip(frames.find_map(module_of).and_then(|module| totals.get_mut(module))) {
            *total += count;
        }
    }
    Ok(totals)
}

/// Reads callgrind's lines of the form `ADDRESS COUNT`, for the code in `program`.
fn add_by_address(profile: &str, program: &Path, executed: &mut HashMap<String, f64>) {
    let (mut lines, mut is_in_program) = (profile.lines(), false);
    while let Some(line) = lines.next() {
        if let Some(object) = line.strip_prefix("ob=") {
            is_in_program = Path::new(object) == program;
        } else if line.starts_with("calls=") {
            // It has the callee's count.
            lines.next();
        } else if let Some((address, count)) = line.split_once(' ').filter(|_| is_in_program && line.starts_with("0x"))
        {
            *executed.entry(address.to_owned()).or_default() += count.parse().unwrap_or(0.0);
        }
    }
}

fn module_of(frame: &str) -> Option<&str> {
    let (_, path) = FOLDERS.iter().find_map(|folder| frame.split_once(&format!("/src/{folder}/")))?;
    path.split(['/', '.']).next()
}

/// The file from which the exporter's fact sheets take the figures. `shares` are of stock's instructions.
pub fn table(shares: &BTreeMap<String, f64>, input: &str) -> Result<String> {
    ensure!(shares.values().any(|&share| share > 0.0), "the compiler has no line tables");
    let rows = String::from_iter(shares.iter().map(|(module, share)| format!("{module} {:.2}\n", 100.0 * share)));
    Ok(format!("{input}\n\n{rows}"))
}
