//! Makes a crate's source fit to be `include!`d in a crate of ours. Line numbers stay as they are.

/// The text of the file `name`, without upstream's tests, lints and crate attributes.
pub(crate) fn prepare(name: &str, text: &str) -> String {
    match name {
        "lib.rs" => without_lints(&without_inner_attributes(&without_tests(text))),
        _ if name.ends_with(".rs") => without_tests(text),
        _ => text.to_string(),
    }
}

/// `include!` accepts neither `//!` nor `#![...]`.
fn without_inner_attributes(source: &str) -> String {
    let mut depth = 0;
    let lines = source.lines().map(|line| {
        let attribute = depth > 0 || line.starts_with("#![");
        if attribute {
            depth = depth + line.matches('[').count() - line.matches(']').count();
        }
        if attribute || line.starts_with("//!") { "" } else { line }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Upstream's tests need its dev-dependencies, and would run among ours.
fn without_tests(source: &str) -> String {
    source
        .replace("#[cfg(test)]", "#[cfg(any())]")
        .replace("#[cfg(all(test,", "#[cfg(all(any(),")
        .replace("any(test, ", "any(")
        .replace("#[test]", "#[cfg(any())]")
}

fn without_lints(source: &str) -> String {
    const ALLOW: &str = "#[allow(warnings, clippy::all, clippy::pedantic)]";
    source.replace("\nmod ", &format!("\n{ALLOW} mod ")).replace("\npub mod ", &format!("\n{ALLOW} pub mod "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_crate_root_keeps_its_items_on_their_lines() {
        let root = "//! Docs.\n#![cfg_attr(\n    a,\n)]\n#[cfg(test)]\nfn kept() {}";
        assert_eq!(super::prepare("lib.rs", root), "\n\n\n\n#[cfg(any())]\nfn kept() {}");
    }
}
