//! What a series against the published source holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use shiftfold::tooling::RULES;
use shiftfold_core::{ClifFile, filetest, parallel_map};

use crate::support::{Exported, files_under, published};

/// An export also has ISLE check the result, which catches a helper that is missing.
#[test]
fn everything_exports() {
    let (exported, root) = (Exported::of(&[], None), published());
    let series = &exported.series;
    assert!(series.warnings.is_empty() && series.left_out.is_empty(), "{:#?}", (&series.warnings, &series.left_out));
    assert_eq!(exported.rules().len(), RULES.len());
    assert_eq!(BTreeSet::from_iter(exported.rules()), RULES.iter().map(|rule| rule.name).collect());
    assert!(series.patches.is_sorted_by_key(|patch| &patch.file));
    exported.apply_to(root.path());

    let first = exported.text(&series.patches[0]);
    assert!(first.contains("miscompile") && first.contains("function %negative_amount") && !first.contains("+(rule"));
    for patch in &series.patches {
        let (text, sheet) = (exported.text(patch), exported.sheet(patch));
        assert!(patch.rules.len() <= 14, "{} has {} rules", patch.file, patch.rules.len());
        for word in ["\nFrom:", "Signed-off-by", "shiftfold", "tooling", "use rand::", "matched_in_rust"] {
            assert!(!text.contains(word), "{} has `{word}`", patch.file);
        }
        assert!(patch.rules.iter().all(|rule| sheet.contains(&format!("for `{rule}`"))), "{sheet}");
        assert!(sheet.contains("CRANELIFT_TEST_BLESS=1") && sheet.contains("WASMTIME_TEST_BLESS=1"), "{sheet}");
    }

    for module in ["analysis/sharing.rs", "passes/memory/stores.rs", "speedups/scoped_values.rs"] {
        let code = |path: PathBuf| fs::read_to_string(path).unwrap().replace(|c: char| !c.is_alphanumeric(), "");
        let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../src").join(module);
        let [ours, theirs] = [ours, root.path().join("cranelift/codegen/src").join(module)].map(code);
        assert!(ours == theirs, "{module} has changed by more than its layout");
    }

    // With every patch applied, upstream has what our build has.
    let tests = files_under(&root.path().join("cranelift/filetests"));
    let listings = Vec::from_iter(tests.iter().filter(|path| !path.parent().unwrap().ends_with("runtests")));
    parallel_map(&listings, |path| {
        let report = filetest::run(&ClifFile::read(path).unwrap(), &Default::default()).unwrap();
        assert!(report.failed.is_empty() && report.passed > 0, "{report:#?}");
    });
}

#[test]
fn a_rule_brings_only_what_it_needs() {
    let exported = Exported::of(&["sshr_pair_saturates"], None);
    assert_eq!((exported.series.patches.len(), exported.rules()), (1, vec!["sshr_pair_saturates"]));
    let added = exported.added();
    assert!(added.contains("(decl pure wrap_amount ") && added.contains("opts/shifts.isle"), "{added}");
    assert!(!added.contains("known_zeros") && !added.contains(".rs\n"), "{added}");
}

#[test]
fn a_setting_comes_with_what_wasmtime_needs_and_an_instruction_without_its_kin() {
    let added = Exported::of(&["set_high_bit"], None).added();
    assert!(added.contains(r#"inst("btsq", fmt("MI""#) && !added.contains(r#"inst("btrq""#), "{added}");
    assert!(added.contains(r#""has_slow_bts" => return Ok(()),"#) && !added.contains("has_slow_shld"), "{added}");
}
