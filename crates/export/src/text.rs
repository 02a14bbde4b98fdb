//! Words and comments.

/// Upstream wraps its comments here.
const COMMENT_WIDTH: usize = 80;

/// A sentence with one of these is about our repository or our build.
const OURS_ALONE: [&str; 5] = ["isle/opt", "isle/x64", "isle/prelude", "shiftfold", "stock"];

/// The identifiers in `text`, and its numbers.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// `text` without the white space, commas and braces that a formatter adds.
pub(crate) fn squeezed(text: &str) -> String {
    text.split([' ', '\n', ',', '{', '}']).collect()
}

/// Whether `word` is `name`, or starts as a `name` that ends in `*` does.
pub(crate) fn goes_by(word: &str, name: &str) -> bool {
    name.strip_suffix('*').map_or(word == name, |prefix| word.starts_with(prefix))
}

/// Lower-case words joined by hyphens.
pub(crate) fn slug(text: &str) -> String {
    Vec::from_iter(words(&text.to_lowercase())).join("-").replace('_', "-")
}

/// `text` as a sentence.
pub(crate) fn sentence(text: &str) -> String {
    format!("{}.", capitalized(text.trim_end_matches('.')))
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// One of our comments as upstream would have it, with `marker` before each line.
pub(crate) fn comment(marker: &str, lines: &[impl AsRef<str>]) -> String {
    let mut paragraphs: Vec<String> = Vec::new();
    let mut runs_on = false;
    for line in lines.iter().map(AsRef::as_ref) {
        match paragraphs.last_mut() {
            Some(paragraph) if runs_on && !line.is_empty() => *paragraph += &format!(" {line}"),
            _ => paragraphs.push(line.to_owned()),
        }
        runs_on = line.len() > COMMENT_WIDTH && !line.ends_with('.');
    }
    let mut kept = Vec::from_iter(paragraphs.iter().filter_map(|paragraph| {
        let is_general = |sentence: &&str| !OURS_ALONE.iter().any(|word| sentence.to_lowercase().contains(word));
        let rest: String = paragraph.split_inclusive(". ").filter(is_general).collect();
        (paragraph.is_empty() || !rest.is_empty()).then_some(rest)
    }));
    while kept.last().is_some_and(String::is_empty) {
        kept.pop();
    }
    kept.iter().skip_while(|paragraph| paragraph.is_empty()).map(|paragraph| wrapped(marker, paragraph)).collect()
}

/// `text` in lines that start with `marker`, which may be empty.
pub(crate) fn wrapped(marker: &str, text: &str) -> String {
    let mut lines = vec![marker.to_owned()];
    for word in text.trim_end().split(' ') {
        let line = lines.last_mut().expect("there is a first line");
        if line.len() > marker.len() && line.len() + 1 + word.len() > COMMENT_WIDTH {
            lines.push(format!("{marker} {word}"));
        } else {
            *line += &format!(" {word}");
        }
    }
    let lines = lines.iter().map(|line| if marker.is_empty() { line.trim() } else { line.trim_end() });
    lines.map(|line| format!("{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_wrapped_anew() {
        let long = "word ".repeat(20) + "runs";
        let expected = format!(";; {}\n;; word word word word word runs on.\n;; Apart.\n", "word ".repeat(15).trim());
        assert_eq!(comment(";;", &[&long, "on.", "Apart."]), expected);
    }

    #[test]
    fn sentences_about_our_repository_go() {
        assert_eq!(comment("//", &["Kept. See `isle/opt/a.isle`. Also kept."]), "// Kept. Also kept.\n");
        assert_eq!(comment("//", &["Stock Cranelift lacks this.", "", "Kept."]), "// Kept.\n");
    }
}
