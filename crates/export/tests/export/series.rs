//! What a series against the published source holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use shiftfold::tooling::{RULES, SERIES};
use shiftfold_core::{ClifFile, filetest, parallel_map};

use crate::support::{Exported, files_under, published};

/// An export also has ISLE check the result, which catches a helper that is missing.
#[test]
fn everything_exports() {
    let (exported, root) = (Exported::of(&[], None), published());
    let series = &exported.series;
    assert!(series.warnings.is_empty(), "{:#?}", series.warnings);
    let (theirs, ours): (Vec<_>, Vec<_>) = RULES.iter().partition(|rule| rule.is_upstreams());
    assert_eq!(exported.rules().len(), ours.len());
    assert_eq!(BTreeSet::from_iter(exported.rules()), ours.iter().map(|rule| rule.name).collect());
    let left_out = |reason: &str| {
        let reason = format!("Cranelift 0.{SERIES} {reason}");
        Vec::from_iter(series.left_out.iter().filter(|left| left.reason == reason).map(|left| left.name.as_str()))
    };
    assert_eq!(left_out("has it"), Vec::from_iter(theirs.iter().map(|rule| rule.name)));
    let mended = left_out("has mended this");
    assert_eq!(theirs.len() + mended.len(), series.left_out.len(), "{:#?}", series.left_out);
    assert!(series.patches.is_sorted_by_key(|patch| &patch.file));
    exported.apply_to(root.path());

    let first = exported.text(&series.patches[0]);
    let is_first =
        first.contains("miscompile") && first.contains("function %negative_amount") && !first.contains("+(rule");
    assert_ne!(is_first, mended.iter().any(|title| title.contains("miscompile")));
    for patch in &series.patches {
        let (text, sheet) = (exported.text(patch), exported.sheet(patch));
        assert!(patch.rules.len() <= 14, "{} has {} rules", patch.file, patch.rules.len());
        for word in ["\nFrom:", "Signed-off-by", "shiftfold", "tooling", "use rand::", "matched_in_rust"] {
            assert!(!text.contains(word), "{} has `{word}`", patch.file);
        }
        assert!(patch.rules.iter().all(|rule| sheet.contains(&format!("for `{rule}`"))), "{sheet}");
        assert!(sheet.contains("CRANELIFT_TEST_BLESS=1") && sheet.contains("WASMTIME_TEST_BLESS=1"), "{sheet}");
        passes_review(&text, &sheet);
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

/// What a maintainer asks of every patch.
fn passes_review(patch: &str, sheet: &str) {
    let lines =
        |signs: &[char]| String::from_iter(patch.split_inclusive('\n').filter_map(|line| line.strip_prefix(signs)));
    let (added, removed) = (lines(&['+']), lines(&['-']));
    for declaration in added.lines().filter(|line| line.starts_with("(decl ") && !removed.contains(line)) {
        let name = declaration.split(" (").next().and_then(|head| head.rsplit(' ').next()).unwrap();
        let own = ["rule", "spec", "extractor"].map(|form| format!("({form} "));
        let is_head = |before: &str| {
            let line = before.rsplit('\n').next().unwrap();
            own.iter().any(|start| line.strip_prefix(start).is_some_and(|rest| !rest.contains('(')))
        };
        let mut calls =
            [" ", ")", "\n"].into_iter().flat_map(|end| Vec::from_iter(added.match_indices(&format!("({name}{end}"))));
        let is_used = calls.any(|(at, _)| !is_head(&added[..at]));
        let is_implied = added.contains(&format!("constructor_{name}"))
            || added.contains(&format!(" {name})\n")) && added.contains("(convert ");
        assert!(is_used || is_implied, "nothing uses `{name}` in {patch}");
    }
    let priority = |line: &str| line.strip_prefix("(rule ")?.split(' ').nth(1)?.parse::<u32>().ok();
    let has_band =
        added.lines().filter(|line| !removed.contains(line)).filter_map(priority).any(|priority| priority >= 100);
    assert!(!has_band || patch.split("\n---\n").next().unwrap().contains("bands"), "{patch}");
    let mut new_files = patch.split("--- /dev/null\n+++ b/cranelift/codegen/src/analysis/").skip(1);
    let has_analysis = new_files.any(|file| !file.starts_with("mod.rs") && !file.starts_with("testing/"));
    assert!(!has_analysis || sheet.contains("## Compile time") && sheet.contains("% |"), "{sheet}");
    assert!(!sheet.contains("→ fails"), "{sheet}");
}

#[test]
fn a_family_comes_in_upstreams_words_with_plain_examples_first() {
    let exported = Exported::of(&["sshr_pair_saturates", "sshr_of_ushr_is_logical", "sign_ignores_sshr"], None);
    let added = exported.added();
    let declared = Vec::from_iter(added.lines().filter_map(|line| line.strip_prefix("(decl ")?.split(' ').next()));
    assert_eq!(declared, ["binary", "right_shift_op"]);

    let sheet = exported.sheet(&exported.series.patches[0]);
    let examples = Vec::from_iter(sheet.lines().filter(|line| line.starts_with("block0(")));
    assert!(examples.len() == 6 && examples.iter().all(|line| line.starts_with("block0(v0: i32")), "{sheet}");

    let root = published();
    let shifts = || fs::read_to_string(root.path().join("cranelift/codegen/src/opts/shifts.isle")).unwrap();
    let before = shifts();
    exported.apply_to(root.path());
    assert!(shifts().starts_with(&before) && shifts() != before, "upstream's rules were split");
}

#[test]
fn a_hook_with_only_its_default_comes_with_a_rule() {
    assert!(Exported::of(&["constant_mask_test"], None).rules().contains(&"test_before_shift"));
}

#[test]
fn a_rule_brings_only_what_it_needs() {
    let exported = Exported::of(&["sshr_pair_saturates"], None);
    assert_eq!((exported.series.patches.len(), exported.rules()), (1, vec!["sshr_pair_saturates"]));
    let added = exported.added();
    assert!(!added.contains("(decl ") && added.contains("opts/shifts.isle"), "{added}");
    assert!(!added.contains("known_zeros") && !added.contains(".rs\n"), "{added}");
}

#[test]
fn a_setting_comes_with_what_wasmtime_needs_and_an_instruction_without_its_kin() {
    let added = Exported::of(&["set_high_bit"], None).added();
    assert!(added.contains(r#"inst("btsq", fmt("MI""#) && !added.contains(r#"inst("btrq""#), "{added}");
    assert!(added.contains(r#""has_slow_bts" => return Ok(()),"#) && !added.contains("has_slow_shld"), "{added}");
}
