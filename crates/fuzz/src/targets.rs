//! The targets, and which of them each function is compiled for.

use shiftfold_core::Target;

use crate::program::Program;

/// No BMI; BMI1 alone; BMI1 and BMI2; both with AMD's tuning. The last two probe large frames.
const X86: [(&str, &str); 4] = [
    ("x86_64 baseline", ""),
    ("x86_64 btver2", ""),
    ("x86_64 haswell", "enable_probestack=true probestack_strategy=inline"),
    ("x86_64 znver3", "enable_probestack=true probestack_strategy=inline"),
];
const OTHERS: [&str; 5] =
    ["aarch64", "riscv64 has_v", "riscv64 has_v has_zba has_zbb has_zbs has_zicond", "s390x", "pulley64"];

/// A function gets as many targets as keep the nodes compiled under this, within these bounds.
const NODES_COMPILED: usize = 120;
const FEWEST: usize = 3;
const MOST: usize = 6;

pub(crate) struct Targets {
    x86_optimized: Vec<Target>,
    x86_plain: Vec<Target>,
    others: Vec<Target>,
    /// The names of those that can be run here.
    runnable: Vec<String>,
}

impl Targets {
    pub fn new() -> Self {
        let target = |words, settings| Target::parse(words, settings).expect("every back end is built");
        let x86_optimized = X86.map(|(words, settings)| target(words, settings)).to_vec();
        let others = OTHERS.map(|words| target(words, "")).to_vec();
        Targets {
            x86_plain: x86_optimized.iter().map(unoptimized).collect(),
            runnable: x86_optimized
                .iter()
                .chain(&others)
                .filter(|it| it.runnable().is_ok())
                .map(Target::to_string)
                .collect(),
            x86_optimized,
            others,
        }
    }

    /// x86-64 with the mid-end, another back end and x86-64 without it, then more of each. They take turns by `number`.
    pub fn of(&self, program: &Program, number: u64) -> Vec<&Target> {
        let aarch64 = &self.others[0];
        if program.dynamic_nodes().contains(&true) {
            return vec![aarch64];
        }
        let nodes = || program.functions().flat_map(|function| &function.nodes);
        let count = (NODES_COMPILED / nodes().count().max(1)).clamp(FEWEST, MOST);
        let lists = [&self.x86_optimized, &self.others, &self.x86_plain];
        let turns = (0..count).map(|turn| {
            // A second CPU is two places on, where BMI2 has come or gone.
            let (list, place) = (lists[turn % lists.len()], turn / lists.len() * 2);
            &list[((number % list.len() as u64) as usize + place) % list.len()]
        });
        let mut targets: Vec<&Target> = turns.collect();
        // It lowers the most of these.
        let has_small_vector = nodes().any(|node| node.ty.is_vector() && node.ty.bits() < 128);
        if has_small_vector && !targets.iter().any(|&target| std::ptr::eq(target, aarch64)) {
            targets.push(aarch64);
        }
        targets
    }

    pub fn can_run(&self, target: &Target) -> bool {
        self.runnable.contains(&target.to_string())
    }

    /// The targets that can only be compiled for here, and why.
    pub fn not_runnable(&self) -> Vec<String> {
        self.x86_optimized
            .iter()
            .chain(&self.others)
            .filter_map(|target| Some(format!("{target}: {}", target.runnable().err()?)))
            .collect()
    }
}

/// The same target without the mid-end.
pub(crate) fn unoptimized(target: &Target) -> Target {
    let header = target.header();
    let settings =
        header.lines().filter_map(|line| line.strip_prefix("set ")).filter(|it| !it.starts_with("opt_level"));
    let settings: Vec<&str> = ["opt_level=none"].into_iter().chain(settings).collect();
    Target::parse(&target.to_string(), &settings.join(" ")).expect("only the level differs")
}
