//! Times one workload on both sides, and checks the output of every call.
//!
//! A shared machine's speed drifts by tens of percent within seconds, so the fastest of a few long
//! calls is luck. Two calls made back to back meet nearly the same machine, and their ratio is steady.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wasmtime::error::Context;
use wasmtime::{Engine, Result, ensure};

use crate::WrongOutput;
use crate::instance::{self, Workload};
use crate::ratio::{Ratio, median};
use crate::shared::cpu_seconds;

/// The least length of a turn.
const TURN: Duration = Duration::from_millis(300);

pub struct Race {
    checksum: u64,
    native: Entrant,
    /// Stock, shiftfold and shiftfold tuned, for each placement of the code.
    heats: Vec<[Entrant; 3]>,
}

struct Entrant {
    name: String,
    workload: Workload,
    /// Of each call.
    seconds: Vec<f64>,
}

impl Entrant {
    fn call(&mut self, expected: u64) -> Result<()> {
        let start = cpu_seconds();
        let result = (self.workload)();
        self.seconds.push(cpu_seconds() - start);
        ensure!(
            result.as_ref().is_ok_and(|&checksum| checksum == expected),
            WrongOutput(format!("{} gives {result:x?}, and the native build {expected:x}", self.name))
        );
        Ok(())
    }

    /// The median of this one's time over the other's, round by round.
    fn over(&self, other: &Entrant) -> f64 {
        median(self.seconds.iter().zip(&other.seconds).map(|(own, other)| own / other))
    }
}

impl Race {
    /// `modules` are those of a heat's three sides, precompiled from the same `build`.
    pub fn new(engine: &Engine, modules: &[Vec<PathBuf>; 3], native: &Path, export: &str, build: &str) -> Result<Self> {
        let entrant = |name: String, workload: Result<Workload>| -> Result<Entrant> {
            Ok(Entrant {
                workload: workload.with_context(|| format!("{name} does not start"))?,
                name,
                seconds: Vec::new(),
            })
        };
        let wasm = |side: &str, module: &Path| {
            entrant(format!("{side}'s {build} {export}"), instance::wasm(engine, module, export))
        };
        let heats = (0..modules[0].len()).map(|place| {
            let [stock, ours, tuned] = modules.each_ref().map(|side| &side[place]);
            Ok([wasm("stock", stock)?, wasm("shiftfold", ours)?, wasm("tuned shiftfold", tuned)?])
        });
        let mut native = entrant(format!("native {export}"), instance::native(native, export))?;
        Ok(Race { checksum: (native.workload)()?, native, heats: heats.collect::<Result<_>>()? })
    }

    pub fn turn(&mut self, random: &mut fastrand::Rng) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < TURN {
            self.native.call(self.checksum)?;
            for heat in &mut self.heats {
                // Stock runs next to each of the others.
                let first = random.usize(1..3);
                for side in [first, 0, 3 - first] {
                    heat[side].call(self.checksum)?;
                }
            }
        }
        Ok(())
    }

    /// Shiftfold's, plain and tuned. The noise is the spread between placements.
    pub fn speeds(&self) -> [Ratio; 2] {
        [1, 2].map(|side| Ratio::of_sample(&Vec::from_iter(self.heats.iter().map(|heat| heat[0].over(&heat[side])))))
    }

    pub fn native_speed(&self) -> f64 {
        median(self.heats.iter().map(|[stock, ..]| stock.over(&self.native)))
    }

    pub fn stock_seconds(&self) -> f64 {
        median(self.heats.iter().flat_map(|[stock, ..]| stock.seconds.iter().copied()))
    }
}
