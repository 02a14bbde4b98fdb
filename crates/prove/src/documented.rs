//! The rules that the docs list as not proved at every width.

const PAGE: &str = include_str!("../../../docs/proving.md");
const HEADING: &str = "## Rules that are not proved";

/// Each listed rule, and the lane widths at which it is proved.
pub(crate) fn exceptions() -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    let section = PAGE.lines().skip_while(|line| *line != HEADING).skip(1).take_while(|line| !line.starts_with("## "));
    section.filter_map(|line| line.strip_prefix("| `")).flat_map(|row| {
        let mut cells = row.split('|');
        let (rules, widths) = (cells.next().unwrap_or_default(), cells.next().unwrap_or_default());
        let widths = Vec::from_iter(widths.split(',').filter_map(|width| width.trim().parse().ok()));
        rules.split(',').map(move |rule| (rule.trim().trim_matches('`'), widths.clone()))
    })
}
