//! A checkout as the base.

use std::fs;
use std::path::Path;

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
    edit(root.path(), "opts/shifts.isle", |text| {
        text.replace("(u64_wrapping_sub (ty_bits ty) shift_u64)", "(narrow_width ty shift_u64)")
            + "(decl pure narrow_width (Type u64) u64)
               (rule (narrow_width _ k) k)
               (decl pure amount_sum (u64) u64)
               (rule (simplify (sshr (ty_int t) (ushr t a k @ (iconst_u _ _)) b)) (ushr t (ushr t a k) b))\n"
    });
    let contents = || Vec::from_iter(files_under(root.path()).into_iter().map(|path| (fs::read(&path).unwrap(), path)));
    let before = contents();
    let exported = Exported::of(&["shift_pairs"], Some(root.path()));
    assert!(before == contents());

    assert!(
        left_out(&exported, "sshr_of_ushr_is_logical").contains("has it at cranelift/codegen/src/opts/shifts.isle:")
    );
    assert!(left_out(&exported, "sshr_pair_saturates").contains("another `amount_sum`"));
    assert!(left_out(&exported, "miscompile").contains("opts/shifts.isle, which has changed"));
    assert!(exported.rules().contains(&"sign_ignores_sshr") && !exported.rules().contains(&"sshr_of_ushr_is_logical"));
    exported.apply_to(root.path());
}

#[test]
fn a_later_export_builds_on_the_patches_that_were_taken() {
    let root = published();
    Exported::of(&["fixes", "set_bit"], Some(root.path())).apply_to(root.path());
    let exported = Exported::of(&["fixes", "set_bit", "clear_bit"], Some(root.path()));
    assert_eq!(left_out(&exported, "miscompile"), "the checkout has it");
    assert!(left_out(&exported, "set_bit").contains("isa/x64/lower.isle"));
    assert!(exported.series.warnings.is_empty(), "{:#?}", exported.series);
    assert_eq!((exported.series.patches.len(), exported.rules()), (1, vec!["clear_bit"]));
    let added = exported.added();
    assert!(added.contains("inst(\"btrq\"") && !added.contains("inst(\"btsq\"") && !added.contains("fn "), "{added}");
    exported.apply_to(root.path());
}
