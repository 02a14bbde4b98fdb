//! Whole loops in CLIF, compiled by both sides and by the newest stock Cranelift, beside clang's code for their C.
//!
//! A kernel takes a buffer and its length, calls nothing, uses no global, and returns a checksum.
//! The buffer is refilled with the same random bytes before every call. Its first half is input.
//! The second is scratch, which also serves as any table or key.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, mem, ptr, slice};

use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};
use wasmtime::error::Context;
use wasmtime::{Result, ensure};

use crate::WrongOutput;
use crate::ratio::{Ratio, geometric_mean};
use crate::report::{Report, Table, row};
use crate::setup::{Compiler, Setup, output, read};

/// Each folder of `bench/kernels`, and the least mean speed that it must show.
const SETS: [(&str, f64); 4] = [("first", 1.30), ("second", 1.02), ("front_ends", 1.70), ("guests", 1.70)];
/// The sets from this one on are shaped as emulators and JITs emit loops.
pub const FIRST_OF_GUESTS: usize = 2;
/// The least speed of any kernel.
const FLOOR: f64 = 0.98;

/// Scalar code with nothing unrolled, as Cranelift makes it.
const CLANG_FLAGS: [&str; 5] = ["-O2", "-march=x86-64-v3", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"];
const SIDES: [&str; 5] = ["stock", "shiftfold", "shiftfold tuned", "the newest stock", "clang"];
const BUFFER_SIZE: usize = 256 << 10;
/// A loop's speed depends on its place in a cache line, so each side runs from this many places.
const PLACES: usize = 16;
const TIME_PER_SET: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub sets: Vec<Vec<Kernel>>,
    /// The version of the newest stock Cranelift.
    newest: String,
}

/// Speeds are stock's time over the other's.
#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    stock_seconds: f64,
    pub shiftfold: Ratio,
    tuned: Ratio,
    newest: Ratio,
    pub clang: Ratio,
}

pub fn measure(setup: &Setup) -> Result<Figures> {
    eprintln!("timing the kernels");
    let newest = Compiler::at(env::var_os("NEWEST_STOCK").context("start the runner with bench/run")?.into())?;
    let sets = SETS.iter().map(|(set, _)| measure_set(setup, &newest, &setup.root.join("bench/kernels").join(set)));
    Ok(Figures { sets: sets.collect::<Result<_>>()?, newest: newest.ask(["version"])? })
}

fn measure_set(setup: &Setup, newest: &Compiler, folder: &Path) -> Result<Vec<Kernel>> {
    let clif = folder.join("kernels.clif");
    let compile = |compiler: &Compiler, tunings: &[String]| -> Result<Vec<(String, Vec<u8>)>> {
        compiler.ask([Path::new("clif"), &clif].into_iter().chain(tunings.iter().map(Path::new)))
    };
    let [stock, ours] = &setup.sides;
    let compiled = [compile(stock, &[])?, compile(ours, &[])?, compile(ours, &setup.tunings)?, compile(newest, &[])?];
    let object = setup.out.join("kernels.o");
    let mut clang = Command::new("clang-22");
    output(
        clang.args(CLANG_FLAGS).args(["-ffunction-sections", "-c", "-o"]).arg(&object).arg(folder.join("kernels.c")),
    )?;
    let object = read(&object)?;

    let mut buffer = Buffer::new()?;
    let mut kernels = Vec::new();
    for (index, (name, _)) in compiled[0].iter().enumerate() {
        let mut copies = Vec::new();
        for code in compiled.iter().map(|side| &side[index].1[..]).chain([section(&object, name)?]) {
            for place in 0..PLACES {
                copies.push(Placed::new(code, place * 64 / PLACES)?);
            }
        }
        let results = copies.iter_mut().step_by(PLACES).map(|copy| (copy.call(&mut buffer), buffer.bytes.to_vec()));
        let results = Vec::from_iter(results);
        for (side, result) in SIDES.iter().zip(&results) {
            let agrees = Some(result) == results.last();
            ensure!(agrees, WrongOutput(format!("{name}: {side} and clang differ in checksum or buffer")));
        }
        kernels.push((name.clone(), copies));
    }

    let (start, mut random) = (Instant::now(), fastrand::Rng::with_seed(0));
    let mut order: Vec<usize> = (0..SIDES.len() * PLACES).collect();
    while start.elapsed() < TIME_PER_SET {
        for (_, copies) in &mut kernels {
            random.shuffle(&mut order);
            for &index in &order {
                copies[index].call(&mut buffer);
            }
        }
    }

    let figures = kernels.into_iter().map(|(name, copies)| {
        let best: Vec<f64> = copies.iter().map(|copy| copy.best.as_secs_f64()).collect();
        let stock = &best[..PLACES];
        let [shiftfold, tuned, newest, clang] =
            [1, 2, 3, 4].map(|it| Ratio::between(stock, &best[it * PLACES..][..PLACES]));
        Kernel { name, stock_seconds: geometric_mean(stock.iter().copied()), shiftfold, tuned, newest, clang }
    });
    Ok(figures.collect())
}

/// The code of one function in clang's object file.
fn section<'a>(object: &'a [u8], name: &str) -> Result<&'a [u8]> {
    let file = object::File::parse(object)?;
    let section = file.section_by_name(&format!(".text.{name}")).with_context(|| format!("kernels.c has no {name}"))?;
    ensure!(section.relocations().next().is_none(), "clang's {name} refers to code or data outside itself");
    Ok(section.data()?)
}

/// Whole pages that are never unmapped.
fn pages(size: usize, protection: i32) -> Result<&'static mut [u8]> {
    let (protection, flags) =
        (protection | libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing, and holds zeros.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), size, protection, flags, -1, 0);
        ensure!(start != libc::MAP_FAILED, "cannot map memory: {}", io::Error::last_os_error());
        Ok(slice::from_raw_parts_mut(start.cast(), size))
    }
}

struct Buffer {
    bytes: &'static mut [u8],
    fresh: Vec<u8>,
}

impl Buffer {
    fn new() -> Result<Self> {
        let mut fresh = vec![0; BUFFER_SIZE];
        fastrand::Rng::with_seed(0).fill(&mut fresh);
        Ok(Buffer { bytes: pages(BUFFER_SIZE, 0)?, fresh })
    }
}

type Entry = unsafe extern "sysv64" fn(*mut u8, usize) -> u64;

/// One side's code at one place.
struct Placed {
    entry: Entry,
    best: Duration,
}

impl Placed {
    fn new(code: &[u8], offset: usize) -> Result<Self> {
        let place = &mut pages(offset + code.len(), libc::PROT_EXEC)?[offset..];
        place.copy_from_slice(code);
        // SAFETY: the code is a kernel, and has no relocations.
        Ok(Placed { entry: unsafe { mem::transmute::<*const u8, Entry>(place.as_ptr()) }, best: Duration::MAX })
    }

    fn call(&mut self, buffer: &mut Buffer) -> u64 {
        buffer.bytes.copy_from_slice(&buffer.fresh);
        let start = Instant::now();
        // SAFETY: a kernel stays within its buffer.
        let checksum = unsafe { (self.entry)(buffer.bytes.as_mut_ptr(), BUFFER_SIZE) };
        self.best = self.best.min(start.elapsed());
        checksum
    }
}

/// The mean speeds of shiftfold and clang.
pub fn means<'a>(kernels: impl Iterator<Item = &'a Kernel> + Clone) -> [Ratio; 2] {
    [Ratio::mean(kernels.clone().map(|it| it.shiftfold)), Ratio::mean(kernels.map(|it| it.clang))]
}

impl Figures {
    pub fn report(&self, report: &mut Report) {
        for ((set, goal), kernels) in SETS.into_iter().zip(&self.sets) {
            let [ours, clang] = means(kernels.iter());
            let newest = format!("Stock {}", self.newest);
            let mut rows = vec![row!["Kernel", "Stock, µs", "shiftfold's speed", "Tuned", newest, "clang"]];
            for it in kernels {
                let time = format!("{:.1}", it.stock_seconds * 1e6);
                rows.push(row![it.name, time, it.shiftfold, it.tuned, it.newest, it.clang]);
            }
            let mean = |side: fn(&Kernel) -> Ratio| Ratio::mean(kernels.iter().map(side));
            rows.push(row!["Geometric mean", "", ours, mean(|it| it.tuned), mean(|it| it.newest), clang]);
            report.tables.push(Table { id: format!("kernels-{set}"), title: format!("Kernels, {set} set"), rows });
            report.goal(format!("Speed of the {set} kernels"), ours, format!("at least {goal}"), ours.value >= goal);
        }
        let all = self.sets.iter().flatten();
        let speeds = all.flat_map(|it| [(it.name.clone(), it.shiftfold), (format!("{} tuned", it.name), it.tuned)]);
        if let Some((name, speed)) = speeds.min_by(|a, b| a.1.value.total_cmp(&b.1.value)) {
            let figure = format!("Speed of the slowest kernel, {name}");
            report.goal(figure, speed, format!("at least {FLOOR}"), speed.value >= FLOOR);
        }
    }
}
