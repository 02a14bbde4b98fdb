//! The rules that are known not to be proved at every width. `docs/proving.md` says why.

/// Each such rule, and the lane widths at which it must be proved.
const EXCEPTIONS: &[(&str, &[u32])] = &[
    ("low_half_from_parts", &[8]),
    ("high_half_from_parts", &[]),
    ("high_half_from_parts_plus_addend", &[]),
    ("high_half_from_carries_first", &[]),
    ("multiply_absorbs_ushr", &[8]),
    ("multiply_absorbs_sshr", &[8]),
    ("narrow_unsigned_division", &[8]),
    ("narrow_signed_division", &[8]),
    ("sign_of_narrow_quotient", &[8]),
    ("sign_of_narrow_negated_quotient", &[8]),
    ("division_without_fixup_i32", &[]),
    ("division_without_fixup_i64", &[]),
];

/// The lane widths at which `rule` must be proved, if it is an exception.
pub fn proved_widths(rule: &str) -> Option<&'static [u32]> {
    EXCEPTIONS.iter().find(|(name, _)| *name == rule).map(|(_, widths)| *widths)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_the_same_rules() {
        let (_, section) = include_str!("../../../docs/proving.md").split_once("## Rules that are not proved").unwrap();
        let listed = section.lines().filter_map(|line| line.strip_prefix("| `")).flat_map(|row| {
            let cells = Vec::from_iter(row.split('|'));
            let widths = Vec::from_iter(cells[1].split(',').filter_map(|width| width.trim().parse::<u32>().ok()));
            cells[0].split(',').map(move |rule| (rule.trim().trim_matches('`'), widths.clone()))
        });
        let known = super::EXCEPTIONS.iter().map(|(rule, widths)| (*rule, widths.to_vec()));
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(known));
    }
}
