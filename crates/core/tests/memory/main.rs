//! The folds of loads and stores are matched in Rust, so no rule's proof covers them. This does, on random functions.

mod calls;
mod machine;
mod shapes;
mod spills;
mod wide_results;

use std::collections::BTreeMap;

use cranelift_codegen::ir::{Endianness, Function};
use machine::Machine;
use rand::{Rng, SeedableRng, rngs::StdRng};
use shiftfold_core::{ClifFile, Compiler, RULES, Target, compare};

const FAMILY: &str = "opt/memory_accesses";
/// These need more than one block. `validate` and the fuzzer cover them.
const ACROSS_BLOCKS: [&str; 5] = [
    "load_takes_value_from_earlier_blocks",
    "loop_carries_value",
    "store_moves_to_rare_edge",
    "store_moves_after_loop",
    "loop_gets_guarded_entry",
];

/// Set `MEMORY_CASES` for a longer run.
fn functions(count: u64, mixed_orders: bool) -> impl Iterator<Item = (Function, StdRng)> {
    let count = std::env::var("MEMORY_CASES").map_or(count, |count| count.parse().expect("MEMORY_CASES is a number"));
    (0..count).map(move |seed| {
        let mut rng = StdRng::seed_from_u64(seed);
        let text = shapes::function(&mut rng, mixed_orders);
        let mut file = ClifFile::parse("shape", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        (file.functions.remove(0).ir, rng)
    })
}

/// Compiles for `target`, and runs the CLIF before and after with memory that ends at each place in turn.
fn check_on(target: &str, native_order: Endianness, count: u64) -> BTreeMap<&'static str, u32> {
    let mixed_orders = target == "s390x" || target.starts_with("pulley");
    let target = Target::parse(target, "opt_level=speed").unwrap();
    let mut fired = BTreeMap::new();
    for (function, mut rng) in functions(count, mixed_orders) {
        let compiled =
            Compiler::ours().compile(&function, &target).unwrap_or_else(|error| panic!("{error}\n{function}"));
        let folds = compiled.rules.iter().map(|&rule| &RULES[rule]).filter(|rule| rule.family.starts_with(FAMILY));
        if folds.inspect(|rule| *fired.entry(rule.name).or_default() += 1).count() == 0 {
            continue;
        }
        let edges = (0..shapes::SPAN).flat_map(|edge| [-8..edge, edge..64]);
        for mapped in edges.chain([-8..64, -8..64, -8..64]) {
            let machine = Machine::new(&mut rng, native_order, mapped.clone());
            let args = [rng.random(), if rng.random_ratio(1, 4) { 0 } else { rng.random() }];
            let before = machine.clone().run(&function, args);
            let after = machine.run(&compiled.optimized, args);
            if let Err(fault) = after.refines(&before) {
                panic!("{fault}, with {args:x?} and bytes {mapped:?} mapped\n{function}\n{}", compiled.optimized);
            }
        }
    }
    fired
}

fn assert_all_fired(fired: &BTreeMap<&str, u32>) {
    let can_fire = |name| !ACROSS_BLOCKS.contains(&name) && ![wide_results::RULE, spills::RULE].contains(&name);
    for rule in RULES.iter().filter(|rule| rule.family.starts_with(FAMILY) && can_fire(rule.name)) {
        assert!(fired.contains_key(rule.name), "{} never fired: {fired:?}", rule.name);
    }
}

#[test]
fn little_endian_targets_keep_results_traps_and_bytes() {
    assert_all_fired(&check_on("x86_64 haswell", Endianness::Little, 600));
    check_on("aarch64", Endianness::Little, 100);
    check_on("pulley64", Endianness::Little, 100);
}

#[test]
fn big_endian_targets_keep_results_traps_and_bytes() {
    assert_all_fired(&check_on("s390x", Endianness::Big, 600));
    check_on("pulley64be", Endianness::Big, 100);
}

#[test]
fn risc_v_gets_no_wider_access() {
    let fired = check_on("riscv64", Endianness::Little, 100);
    assert!(!fired.is_empty() && fired.keys().all(|rule| !rule.contains("join")), "{fired:?}");
}

#[test]
fn machine_code_agrees_between_guard_pages() {
    let target = Target::host(&Default::default());
    let mut options = compare::Options::default();
    options.inputs = 24;
    for (function, _) in functions(100, false) {
        let comparison = compare::function(&function, &target, &options);
        assert!(!comparison.verdict.status.is_failure(), "{:?}\n{function}", comparison.verdict);
    }
}
