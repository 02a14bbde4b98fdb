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
    /// Stock and shiftfold, for each placement of the code.
    pairs: Vec<[Entrant; 2]>,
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
    /// `modules` are stock's and shiftfold's, precompiled from the same `build`.
    pub fn new(engine: &Engine, modules: &[Vec<PathBuf>; 2], native: &Path, export: &str, build: &str) -> Result<Self> {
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
        let pairs = modules[0]
            .iter()
            .zip(&modules[1])
            .map(|(stock, ours)| Ok([wasm("stock", stock)?, wasm("shiftfold", ours)?]));
        let mut native = entrant(format!("native {export}"), instance::native(native, export))?;
        Ok(Race { checksum: (native.workload)()?, native, pairs: pairs.collect::<Result<_>>()? })
    }

    pub fn turn(&mut self, random: &mut fastrand::Rng) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < TURN {
            self.native.call(self.checksum)?;
            for pair in &mut self.pairs {
                let first = random.usize(..2);
                pair[first].call(self.checksum)?;
                pair[1 - first].call(self.checksum)?;
            }
        }
        Ok(())
    }

    /// Its noise is the spread between placements.
    pub fn speed(&self) -> Ratio {
        Ratio::of_sample(&self.pairs.iter().map(|[stock, ours]| stock.over(ours)).collect::<Vec<_>>())
    }

    pub fn native_speed(&self) -> f64 {
        median(self.pairs.iter().map(|[stock, _]| stock.over(&self.native)))
    }

    pub fn stock_seconds(&self) -> f64 {
        median(self.pairs.iter().flat_map(|[stock, _]| stock.seconds.iter().copied()))
    }
}
