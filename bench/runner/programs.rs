//! The C workloads under Wasmtime, in time and in instructions, checked against their native builds.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wasmtime::Result;

use crate::counts::Count;
use crate::modules::{self, BUILDS};
use crate::race::Race;
use crate::ratio::{Ratio, change, geometric_mean};
use crate::report::{Report, Table, row};
use crate::setup::{Compiler, Setup, in_parallel, make_once, read};
use crate::shared::engine;

/// The most instructions, over stock's, in the mean of the optimized builds that do not multiply widely.
const INSTRUCTIONS_GOAL: f64 = 0.96;
/// The workloads that multiply widely, and the most time that they may take, over stock's.
const MULTIPLYING: ([&str; 2], f64) = (["secp256k1", "xxh3"], 0.85);
/// The most time that any workload may take, over stock's.
const TIME_LIMIT: f64 = 1.02;

/// Where its functions happen to lie moves a program's time by several percent. So each side
/// compiles it once for each of these gaps between functions, in bytes.
const PADDINGS: [[usize; 6]; 3] = [[0, 20, 44, 76, 108, 180], [0, 12, 52, 84, 116, 172], [0, 28, 60, 92, 124, 164]];
/// Each workload gets this many turns, spread over the run so that a busy spell spoils only some.
const TURNS: usize = 6;
/// A workload that is not clearly within the limit gets up to this many more.
const EXTRA_TURNS: usize = 24;

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// In the order of `BUILDS`.
    pub builds: Vec<Vec<Program>>,
}

/// Speeds are stock's time over the other's.
#[derive(Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    stock_seconds: f64,
    pub speed: Ratio,
    tuned: Ratio,
    native_speed: f64,
    /// Stock's, then shiftfold's.
    instructions: [f64; 2],
}

/// One workload of one build.
struct Case {
    build: &'static str,
    program: String,
    export: String,
    /// The precompiled modules of stock, shiftfold and shiftfold tuned.
    modules: [Vec<PathBuf>; 3],
}

fn cases(setup: &Setup) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut jobs: Vec<(PathBuf, &Compiler, PathBuf, Vec<String>)> = Vec::new();
    for build in BUILDS {
        for (program, export) in modules::workloads(setup)? {
            let wasm = modules::path(setup, build, &program);
            let bytes = read(&wasm)?;
            let modules = [0, 1, 2].map(|side| {
                let (compiler, tunings) = (&setup.sides[side.min(1)], if side == 2 { &setup.tunings[..] } else { &[] });
                let paths = PADDINGS[side].map(|padding| {
                    let options = [&[padding.to_string()], tunings].concat();
                    let path = setup.cached((compiler.hash, &bytes, &options), "cwasm");
                    if !path.exists() && jobs.iter().all(|(other, ..)| *other != path) {
                        jobs.push((path.clone(), compiler, wasm.clone(), options));
                    }
                    path
                });
                paths.to_vec()
            });
            cases.push(Case { build, program, export, modules });
        }
    }
    if !jobs.is_empty() {
        eprintln!("precompiling {} modules", jobs.len());
    }
    in_parallel(&jobs, |(path, compiler, wasm, options)| {
        make_once(path, |out| {
            compiler.ask([Path::new("wasm"), wasm, out].into_iter().chain(options.iter().map(Path::new)))
        })
    })?;
    Ok(cases)
}

impl Case {
    fn count(&self, setup: &Setup, side: usize) -> Result<Count> {
        Count::calling(setup, &self.modules[side][0], &self.export)
    }
}

pub fn counts(setup: &Setup) -> Result<Vec<Count>> {
    cases(setup)?.iter().flat_map(|case| [0, 1].map(|side| case.count(setup, side))).collect()
}

/// Whether a speed is three standard errors on the good side of the limit.
fn is_clear(speed: Ratio) -> bool {
    (speed.value * TIME_LIMIT).ln() > 1.5 * speed.noise
}

pub fn measure(setup: &Setup) -> Result<Figures> {
    let (cases, engine) = (cases(setup)?, engine(0, &[])?);
    eprintln!("timing the programs");
    let race = |case: &Case| {
        let native = setup.out.join(format!("programs/native/{}.so", case.program));
        Race::new(&engine, &case.modules, &native, &case.export, case.build)
    };
    let mut races = cases.iter().map(race).collect::<Result<Vec<_>>>()?;
    let mut random = fastrand::Rng::with_seed(0);
    for turn in 0..TURNS + EXTRA_TURNS {
        for race in races.iter_mut().filter(|race| turn < TURNS || !race.speeds().into_iter().all(is_clear)) {
            race.turn(&mut random)?;
        }
    }

    let programs = |build| {
        let races = cases.iter().zip(&races).filter(|(case, _)| case.build == build);
        let programs = races.map(|(case, race)| {
            let [speed, tuned] = race.speeds();
            Ok(Program {
                name: case.export.clone(),
                stock_seconds: race.stock_seconds(),
                speed,
                tuned,
                native_speed: race.native_speed(),
                instructions: [case.count(setup, 0)?.get()?, case.count(setup, 1)?.get()?],
            })
        });
        programs.collect::<Result<Vec<_>>>()
    };
    Ok(Figures { builds: BUILDS.into_iter().map(programs).collect::<Result<_>>()? })
}

impl Program {
    /// Over stock's.
    fn instruction_ratio(&self) -> f64 {
        self.instructions[1] / self.instructions[0]
    }

    pub fn multiplies(&self) -> bool {
        MULTIPLYING.0.contains(&self.name.as_str())
    }
}

/// The mean speed, and the mean of the instructions over stock's.
pub fn means<'a>(programs: impl Iterator<Item = &'a Program> + Clone) -> (Ratio, f64) {
    (Ratio::mean(programs.clone().map(|it| it.speed)), geometric_mean(programs.map(Program::instruction_ratio)))
}

impl Figures {
    pub fn report(&self, report: &mut Report) {
        for (build, programs) in BUILDS.into_iter().zip(&self.builds) {
            report.tables.push(table(build, programs));
        }
        let instructions = means(self.builds[0].iter().filter(|it| !it.multiplies())).1;
        let wanted = format!("at most {}", change(INSTRUCTIONS_GOAL));
        report.goal(
            "Instructions of the optimized programs that do not multiply widely",
            change(instructions),
            wanted,
            instructions <= INSTRUCTIONS_GOAL,
        );

        let mut time = |figure: String, speed: Ratio, limit: f64| {
            let measured = format!("{} ±{:.1}", change(1.0 / speed.value), 100.0 * speed.noise / speed.value);
            report.goal(figure, measured, format!("at most {}", change(limit)), 1.0 / speed.value <= limit);
        };
        for program in self.builds[0].iter().filter(|it| it.multiplies()) {
            time(format!("Time of {}", program.name), program.speed, MULTIPLYING.1);
        }
        for (build, programs) in BUILDS.into_iter().zip(&self.builds) {
            let speeds = programs.iter().flat_map(|it| [(&it.name, "", it.speed), (&it.name, " tuned", it.tuned)]);
            if let Some((name, tuned, speed)) = speeds.min_by(|a, b| a.2.value.total_cmp(&b.2.value)) {
                time(format!("Time of the slowest {build} program, {name}{tuned}"), speed, TIME_LIMIT);
            }
        }
    }
}

fn table(build: &str, programs: &[Program]) -> Table {
    let mut rows = vec![row![
        "Workload",
        "Stock, M instr.",
        "shiftfold's instr.",
        "Stock, ms",
        "shiftfold's speed",
        "Tuned",
        "Native"
    ]];
    for it in programs {
        let (millions, time) = (format!("{:.1}", it.instructions[0] / 1e6), format!("{:.2}", it.stock_seconds * 1e3));
        rows.push(row![
            it.name,
            millions,
            change(it.instruction_ratio()),
            time,
            it.speed,
            it.tuned,
            format!("{:.2}", it.native_speed)
        ]);
    }
    let without = format!("Without {}", MULTIPLYING.0.join(", "));
    for (name, all) in [("Geometric mean", true), (&without, false)] {
        let programs = programs.iter().filter(|it| all || !it.multiplies());
        let (speed, instructions) = means(programs.clone());
        let tuned = Ratio::mean(programs.clone().map(|it| it.tuned));
        let native = geometric_mean(programs.map(|it| it.native_speed));
        rows.push(row![name, "", change(instructions), "", speed, tuned, format!("{native:.2}")]);
    }
    Table {
        id: format!("programs-{build}"),
        title: format!("Programs, {build}: every output equals the native build's"),
        rows,
    }
}
