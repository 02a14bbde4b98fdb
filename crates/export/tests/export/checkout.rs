//! A checkout as the base.

use std::fs;
use std::path::Path;

use shiftfold_export::series_for;
use shiftfold_series::Served;

use crate::support::{Exported, files_under, published};

fn edit(root: &Path, file: &str, change: impl Fn(String) -> String) {
    let path = root.join("cranelift/codegen/src").join(file);
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
}

fn left_out<'a>(exported: &'a Exported, name: &str) -> &'a str {
    let found = exported.series.left_out.iter().find(|left| left.name.contains(name));
    &found.unwrap_or_else(|| panic!("{name} is not in {:#?}", exported.series)).reason
}

#[test]
fn what_it_has_or_cannot_take_is_left_out_and_it_is_not_touched() {
    let root = published();
    edit(root.path(), "alias_analysis.rs", |text| text.replace("The last store is only dead", "It is only dead"));
    edit(root.path(), "opts/shifts.isle", |text| {
        text + "(decl pure right_shift_op (u64) u64)
                (rule (right_shift_op k) k)
                (rule (simplify (sshr (ty_int t) (ushr t a k @ (iconst_u _ _)) b)) (ushr t (ushr t a k) b))\n"
    });
    let contents = || Vec::from_iter(files_under(root.path()).into_iter().map(|path| (fs::read(&path).unwrap(), path)));
    let before = contents();
    let exported = Exported::of(&["fixes", "shift_pairs"], Some(root.path()));
    assert!(before == contents());

    assert!(
        left_out(&exported, "sshr_of_ushr_is_logical").contains("has it at cranelift/codegen/src/opts/shifts.isle:")
    );
    assert!(left_out(&exported, "sign_ignores_sshr").contains("another `right_shift_op`"));
    assert!(
        left_out(&exported, "endless path")
            .contains("upstream has rewritten that part of cranelift/codegen/src/alias_")
    );
    assert_eq!((exported.rules(), &exported.series.faults), (vec!["sshr_pair_saturates"], &Vec::new()));
    exported.apply_to(root.path());
}

#[test]
fn rules_that_cannot_be_checked_in_it_are_a_fault() {
    let root = published();
    edit(root.path(), "opts/shifts.isle", |text| text + "(rule (simplify (a_later_instruction _ x)) x)\n");
    let faults = Exported::of(&["sshr_pair_saturates"], Some(root.path())).series.faults;
    assert!(faults.len() == 1 && faults[0].contains("too far from"), "{faults:?}");
}

#[test]
fn it_chooses_the_series() {
    let root = published();
    let manifest = root.path().join("cranelift/codegen/Cargo.toml");
    let of = |version: &str| {
        fs::write(&manifest, format!("[package]\nrust-version = \"1.95\"\nversion = \"{version}\"\n")).unwrap();
        series_for(root.path()).map(|served| served.series).map_err(|error| format!("{error:#}"))
    };
    assert_eq!(["0.135.0", "0.138.0-dev", "0.999.0"].map(of), [Ok(135), Ok(138), Ok(Served::newest().series)]);
    assert!(of("0.134.2").unwrap_err().contains("Cargo.toml: shiftfold serves Cranelift 0.135 to "));
}

#[test]
fn a_later_export_builds_on_the_patches_that_were_taken() {
    let root = published();
    Exported::of(&["fixes", "set_bit"], Some(root.path())).apply_to(root.path());
    let exported = Exported::of(&["fixes", "set_bit", "clear_bit"], Some(root.path()));
    assert_eq!(left_out(&exported, "endless path"), "the checkout has it");
    assert!(left_out(&exported, "set_bit").contains("isa/x64/lower.isle"));
    assert!(exported.series.warnings.is_empty(), "{:#?}", exported.series);
    assert_eq!((exported.series.patches.len(), exported.rules()), (1, vec!["clear_bit"]));
    let added = exported.added();
    assert!(added.contains("inst(\"btrq\"") && !added.contains("inst(\"btsq\"") && !added.contains("fn "), "{added}");
    exported.apply_to(root.path());
}
