//! `shiftfold rules`.

use shiftfold_core::RULES;

use crate::support::Folder;

#[test]
fn every_form_lists_every_rule() {
    let folder = Folder::with("");
    let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
    folder.run("rules").expect(0, &names);
    let markdown = folder.run("rules --markdown").expect(0, &names).stdout;
    for row in markdown.lines().filter(|line| line.starts_with('|')) {
        assert_eq!(row.replace("\\|", "").matches('|').count(), 4, "{row}");
    }
    let json = folder.run("rules --json").json();
    assert_eq!(json.as_array().unwrap().len(), RULES.len());
    assert_eq!(json[0]["identity"], RULES[0].identity);
}

#[test]
fn the_reference_is_current() {
    let markdown = Folder::with("").run("rules --markdown").stdout;
    let is_current = markdown == include_str!("../../../../docs/reference/rules.md");
    assert!(is_current, "run: cargo run -q -- rules --markdown > docs/reference/rules.md");
}

#[test]
fn a_name_narrows_the_list() {
    let listed = |name: &str| Folder::with("").run(&format!("rules --json {name}")).json().as_array().unwrap().len();
    assert_eq!(listed(RULES[0].name), 1);
    assert_eq!(listed(RULES[0].family), RULES.iter().filter(|rule| rule.family == RULES[0].family).count());
}
