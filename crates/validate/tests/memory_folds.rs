//! The folds of loads and stores are matched in Rust, so they rest on proofs of their filetests' machine code.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use shiftfold_core::{Compiler, RULES, Target, load};
use shiftfold_semantics::{Solver, SolverConfig};
use shiftfold_validate::{Verdict, validate};

const FAMILY: &str = "opt/memory_accesses";

#[test]
fn every_folded_filetest_without_a_loop_is_proved() {
    let files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests").join(FAMILY)]).unwrap();
    let functions =
        files.iter().flat_map(|file| &file.functions).filter(|function| function.ir.layout.blocks().count() == 1);
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    for cpu in ["x86_64", "x86_64 haswell"] {
        let target = Target::parse(cpu, "opt_level=speed").unwrap();
        let mut unseen: BTreeSet<usize> =
            (0..RULES.len()).filter(|&rule| RULES[rule].family.starts_with(FAMILY)).collect();
        for function in functions.clone() {
            let compiled = Compiler::ours().compile(&function.ir, &target).unwrap();
            if compiled.rules.iter().any(|&rule| RULES[rule].family.starts_with(FAMILY)) {
                let verdict =
                    validate(&function.ir, &compiled, &target, &mut solver, Duration::from_secs(600)).unwrap();
                assert!(matches!(verdict, Verdict::Proved), "{} on {cpu}: {verdict:?}", function.name());
                unseen.retain(|rule| !compiled.rules.contains(rule));
            }
        }
        assert!(
            unseen.is_empty(),
            "no filetest has {:?}",
            unseen.iter().map(|&rule| RULES[rule].name).collect::<Vec<_>>()
        );
    }
}
