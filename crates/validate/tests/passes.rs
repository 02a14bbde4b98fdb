//! The folds of accesses and of control flow are matched in Rust, so they rest on proofs of their filetests' machine code.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use shiftfold_core::{Compiler, RULES, Target, load};
use shiftfold_semantics::{Solver, SolverConfig};
use shiftfold_validate::{Verdict, validate};

const FOLDERS: [&str; 2] = ["opt/memory_accesses", "opt/control_flow"];
/// `validate` follows no call. Core's test of memory runs these on random functions.
const NEED_A_CALL: [&str; 2] = ["wide_result_waits_for_its_store", "spill_avoids_argument_offsets"];

#[test]
fn each_fold_has_a_filetest_that_is_proved_and_none_that_is_refuted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests");
    let files = load(&FOLDERS.map(|folder| root.join(folder))).unwrap();
    let is_checked = |&rule: &usize| FOLDERS.iter().any(|folder| RULES[rule].family.starts_with(folder));
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    for cpu in ["x86_64", "x86_64 haswell"] {
        let target = Target::parse(cpu, "opt_level=speed").unwrap();
        let can_be_seen = |&rule: &usize| !RULES[rule].is_upstreams() && !NEED_A_CALL.contains(&RULES[rule].name);
        let mut unseen = BTreeSet::from_iter((0..RULES.len()).filter(is_checked).filter(can_be_seen));
        for function in files.iter().flat_map(|file| &file.functions) {
            let compiled = Compiler::ours().compile(&function.ir, &target).unwrap();
            // A loop is slow to prove, so one serves for each fold.
            let is_new = compiled.rules.iter().any(|rule| unseen.contains(rule));
            if !is_new && (function.ir.layout.blocks().count() > 1 || !compiled.rules.iter().any(is_checked)) {
                continue;
            }
            match validate(&function.ir, &compiled, &target, &mut solver, Duration::from_secs(600)).unwrap() {
                Verdict::Proved | Verdict::Bounded { .. } => unseen.retain(|rule| !compiled.rules.contains(rule)),
                Verdict::Unsupported { .. } => {}
                verdict => panic!("{} on {cpu}: {verdict:?}", function.name()),
            }
        }
        assert!(unseen.is_empty(), "no filetest has {:?}", Vec::from_iter(unseen.iter().map(|&it| RULES[it].name)));
    }
}
