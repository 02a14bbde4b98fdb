//! The text that `git apply` takes.

use similar::{Algorithm, TextDiff};

use super::message::Message;
use crate::base::{Base, Files};

/// The patch from `before` to `after`, which both hold what differs from `base`, and the paths that it touches.
pub(crate) fn text(message: &Message, base: &Base, before: &Files, after: &Files) -> (String, Vec<String>) {
    let mut text = format!("Subject: [PATCH] {}\n\n{}---\n", message.title, message.body);
    let mut paths = Vec::new();
    for (path, new) in after {
        let old = base.text_in(before, path);
        if old == new {
            continue;
        }
        text += &format!("diff --git a/{path} b/{path}\n");
        let from = if old.is_empty() { "/dev/null".to_owned() } else { format!("a/{path}") };
        if old.is_empty() {
            text += "new file mode 100644\n";
        }
        let diff = TextDiff::configure().algorithm(Algorithm::Myers).diff_lines(old, new);
        text += &diff.unified_diff().header(&from, &format!("b/{path}")).to_string();
        paths.push(path.clone());
    }
    (text, paths)
}
