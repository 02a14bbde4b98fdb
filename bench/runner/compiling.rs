//! What compiling costs each side, and how the cost grows.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wasmtime::Result;
use wasmtime::error::Context;

use crate::analyses;
use crate::counts::Count;
use crate::modules::{self, BUILDS};
use crate::ratio::{Ratio, change, geometric_mean};
use crate::report::{Report, Table, row};
use crate::setup::{Setup, in_parallel, read};
use crate::shared::Cost;

/// The most instructions and memory, over stock's.
const LIMIT: f64 = 1.05;
/// The program with the most code.
const LARGEST: &str = "sqlite";
/// The optimized programs on which the analyses are told apart.
pub const PROFILED: [&str; 2] = ["lua", "zstd"];
/// How much larger the larger module of a pair is.
const SCALE: u32 = 10;
/// Growth counts as linear up to this many times `SCALE`, or stock's growth where that is more.
const GROWTH_LIMIT: f64 = 1.05;
const LONG_FUNCTION_STEPS: u32 = 500;
const ACCESSES: u32 = 5000;
const ROUNDS: usize = 9;
/// A round of the repeated module takes longer than one of all the others.
const REPEATED_ROUNDS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// In the order of `BUILDS`.
    pub builds: Vec<Vec<Module>>,
    /// The largest optimized module, `SCALE` times over.
    repeated: Module,
    long_functions: [Module; 2],
    many_accesses: [Module; 2],
    /// The instructions of each analysis, over all of stock's.
    pub analyses: BTreeMap<String, f64>,
}

/// Each pair is stock's, then shiftfold's.
#[derive(Serialize, Deserialize)]
pub struct Module {
    name: String,
    instructions: [f64; 2],
    heap_bytes: [f64; 2],
    resident_bytes: [f64; 2],
    /// Of each round.
    seconds: Vec<[f64; 2]>,
}

/// A module's name and file.
type Source = (String, PathBuf);

struct Sources {
    builds: Vec<Vec<Source>>,
    repeated: Source,
    long_functions: [Source; 2],
    many_accesses: [Source; 2],
    /// Its count is that of starting and ending the process.
    empty: Source,
}

fn sources(setup: &Setup) -> Result<Sources> {
    let mut programs: Vec<String> = modules::workloads(setup)?.into_iter().map(|(program, _)| program).collect();
    programs.dedup();
    let build = |build| programs.iter().map(|name| (name.clone(), modules::path(setup, build, name))).collect();
    let written = |name: String, bytes: Vec<u8>, extension| -> Result<Source> {
        let path = setup.cached(&bytes, extension);
        fs::write(&path, bytes)?;
        Ok((name, path))
    };
    let generated = |name, wasm| written(name, wasm, "wasm");
    let accesses = |count| written(format!("{count} loads and stores"), modules::many_accesses(count).into(), "clif");
    let long = |steps| generated(format!("one function of {steps} steps"), modules::long_function(steps));
    let largest = read(&modules::path(setup, BUILDS[0], LARGEST))?;
    Ok(Sources {
        builds: BUILDS.into_iter().map(build).collect(),
        repeated: generated(format!("{LARGEST} {SCALE} times"), modules::repeated(&largest, SCALE)?)?,
        long_functions: [long(LONG_FUNCTION_STEPS)?, long(LONG_FUNCTION_STEPS * SCALE)?],
        many_accesses: [accesses(ACCESSES)?, accesses(ACCESSES * SCALE)?],
        empty: generated("empty".into(), wasm_encoder::Module::new().finish())?,
    })
}

/// The longest come first.
pub fn counts(setup: &Setup) -> Result<Vec<Count>> {
    let Sources { builds, repeated, long_functions, many_accesses, empty } = sources(setup)?;
    let all = [repeated].into_iter().chain(builds.into_iter().flatten().rev()).chain(long_functions);
    let all = all.chain(many_accesses).chain([empty]);
    let whole = all.flat_map(|(_, wasm)| setup.sides.each_ref().map(|side| Count::compiling(setup, side, &wasm)));
    whole.chain(profiles(setup)).collect()
}

fn profiles(setup: &Setup) -> impl Iterator<Item = Result<Count>> {
    PROFILED.into_iter().map(|program| Count::profile(setup, &modules::path(setup, BUILDS[0], program)))
}

pub fn measure(setup: &Setup) -> Result<Figures> {
    eprintln!("timing the compilers");
    let sources = sources(setup)?;
    let timed = |(name, wasm): &Source, rounds: usize| -> Result<Module> {
        let count = |side: usize| -> Result<f64> {
            let [whole, empty] =
                [wasm, &sources.empty.1].map(|it| Count::compiling(setup, &setup.sides[side], it)?.get());
            Ok(whole? - empty?)
        };
        // The sides run at the same moment, so that both meet the same disturbances.
        let round = |_| in_parallel(&setup.sides, |side| side.ask::<Cost>([Path::new("cost"), wasm]));
        let rounds = (0..rounds).map(round).collect::<Result<Vec<_>>>().context(name.clone())?;
        let mean = |part: fn(Cost) -> f64| [0, 1].map(|side| geometric_mean(rounds.iter().map(|it| part(it[side]))));
        Ok(Module {
            name: name.clone(),
            instructions: [count(0)?, count(1)?],
            heap_bytes: mean(|cost| cost.heap),
            resident_bytes: mean(|cost| cost.resident),
            seconds: rounds.iter().map(|round| [round[0].seconds, round[1].seconds]).collect(),
        })
    };
    let module = |source: &Source| timed(source, ROUNDS);
    let builds: Vec<Vec<Module>> =
        sources.builds.iter().map(|build| build.iter().map(module).collect()).collect::<Result<_>>()?;
    let stock: f64 = builds[0].iter().filter(|it| PROFILED.contains(&&*it.name)).map(|it| it.instructions[0]).sum();
    let mut analyses = analyses::measure(setup, &profiles(setup).collect::<Result<Vec<_>>>()?)?;
    analyses.values_mut().for_each(|instructions| *instructions /= stock);
    Ok(Figures {
        builds,
        analyses,
        repeated: timed(&sources.repeated, REPEATED_ROUNDS)?,
        long_functions: [module(&sources.long_functions[0])?, module(&sources.long_functions[1])?],
        many_accesses: [module(&sources.many_accesses[0])?, module(&sources.many_accesses[1])?],
    })
}

/// shiftfold's over stock's.
fn over([stock, ours]: [f64; 2]) -> f64 {
    ours / stock
}

impl Module {
    pub fn total<'a>(name: String, modules: impl Iterator<Item = &'a Module> + Clone) -> Module {
        let sum =
            |part: &dyn Fn(&Module) -> [f64; 2]| [0, 1].map(|side| modules.clone().map(|it| part(it)[side]).sum());
        Module {
            name,
            instructions: sum(&|it| it.instructions),
            heap_bytes: sum(&|it| it.heap_bytes),
            resident_bytes: sum(&|it| it.resident_bytes),
            seconds: (0..ROUNDS).map(|round| sum(&|it| it.seconds[round])).collect(),
        }
    }

    /// Instructions and heap, over stock's.
    pub fn ratios(&self) -> [f64; 2] {
        [over(self.instructions), over(self.heap_bytes)]
    }

    /// The change from stock's, and its noise.
    pub fn time(&self) -> String {
        let time = Ratio::of_sample(&self.seconds.iter().copied().map(over).collect::<Vec<_>>());
        format!("{} ±{:.1}", change(time.value), 100.0 * time.value * time.noise)
    }

    fn row(&self) -> Vec<String> {
        let both = |pair: [f64; 2], unit: f64| format!("{:.1} {}", pair[0] / unit, change(over(pair)));
        let stock_ms = 1e3 * geometric_mean(self.seconds.iter().map(|round| round[0]));
        row![
            self.name,
            format!("{:.0} {}", self.instructions[0] / 1e6, change(over(self.instructions))),
            format!("{stock_ms:.0} {}", self.time()),
            both(self.heap_bytes, 1e6),
            both(self.resident_bytes, 1e6),
        ]
    }
}

pub fn table<'a>(id: &str, title: &str, modules: impl Iterator<Item = &'a Module>) -> Table {
    let headings = row!["Module", "M instructions", "Time, ms", "Peak heap, MB", "Peak resident, MB"];
    let rows = [headings].into_iter().chain(modules.map(Module::row)).collect();
    let title = format!("Compiling, {title}: stock's figure, then shiftfold's change");
    Table { id: format!("compiling-{id}"), title, rows }
}

impl Figures {
    /// One for each build.
    pub fn totals(&self) -> Vec<Module> {
        let builds = BUILDS.into_iter().zip(&self.builds);
        builds.map(|(build, modules)| Module::total(format!("all {build} modules"), modules.iter())).collect()
    }

    pub fn report(&self, report: &mut Report) {
        let totals = self.totals();
        for ((build, modules), total) in BUILDS.into_iter().zip(&self.builds).zip(&totals) {
            report.tables.push(table(build, build, modules.iter().chain([total])));
        }
        let large = [&self.repeated].into_iter().chain(&self.long_functions).chain(&self.many_accesses);
        report.tables.push(table("growth", "large inputs", large));

        for module in totals.iter().chain([&self.repeated]) {
            for (what, ratio) in ["Instructions", "Heap"].into_iter().zip(module.ratios()) {
                let wanted = format!("at most {}", change(LIMIT));
                report.goal(format!("{what} to compile {}", module.name), change(ratio), wanted, ratio <= LIMIT);
            }
        }
        let largest = self.builds[0].iter().find(|it| it.name == LARGEST).expect("it was repeated");
        let pairs = [
            ("the functions", [largest, &self.repeated]),
            ("a function's length", self.long_functions.each_ref()),
            ("a block's loads and stores", self.many_accesses.each_ref()),
        ];
        for (input, [small, large]) in pairs {
            let parts = [
                ("Instructions", small.instructions, large.instructions),
                ("Heap", small.heap_bytes, large.heap_bytes),
            ];
            for (what, small, large) in parts {
                let [stock, ours] = [0, 1].map(|side| large[side] / small[side]);
                let limit = stock.max(SCALE.into()) * GROWTH_LIMIT;
                let (figure, wanted) =
                    (format!("{what} for {SCALE} times {input}"), format!("at most {limit:.2} times"));
                report.goal(figure, format!("{ours:.2} times"), wanted, ours <= limit);
            }
        }
    }
}
