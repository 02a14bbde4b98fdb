//! The `test`, `set` and `target` lines before the first function.
//!
//! `cranelift-reader` can read these too, but it knows only stock's settings and forgets what was
//! written, which the defaults depend on.

use super::{Line, LineError, is_run_line};
use crate::target::{TargetSpec, check_setting};

/// A `test KIND OPTION…` line.
#[derive(Clone, Debug)]
pub(crate) struct TestLine {
    pub line: usize,
    pub kind: String,
    pub options: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    pub tests: Vec<TestLine>,
    /// Each `target` line's number and meaning. With no such line, a bare `x86_64`.
    pub targets: Vec<(Option<usize>, TargetSpec)>,
    /// The `set` and `target` lines, as written.
    written: Vec<String>,
}

impl Header {
    pub fn has_test(&self, kind: &str) -> bool {
        self.tests.iter().any(|test| test.kind == kind)
    }

    /// Whether `line` is one of its `set` and `target` lines again.
    pub fn repeats(&self, line: &Line) -> bool {
        self.written.iter().any(|own| own == line.code)
    }

    /// The type of an address, as CLIF spells it.
    pub fn pointer_type(&self) -> &'static str {
        if self.targets.iter().all(|(_, spec)| spec.has_32_bit_pointers()) { "i32" } else { "i64" }
    }

    pub fn parse<'a>(lines: impl Iterator<Item = Line<'a>>) -> Result<Self, LineError> {
        let mut header = Self::default();
        let mut settings = Vec::new();
        let mut unused_set = None;
        for line in lines {
            let fail = |message: String| (line.number, message);
            header.written.extend(matches!(line.keyword(), "set" | "target").then(|| line.code.to_owned()));
            let mut words = line.code.split_whitespace().map(str::to_owned);
            match words.next().as_deref() {
                None if is_run_line(line.comment) && line.comment.contains('%') => {
                    return Err(fail("a run line goes below its function".into()));
                }
                None | Some("feature") => {}
                Some("test") => header.tests.push(TestLine {
                    line: line.number,
                    kind: words.next().ok_or_else(|| fail("expected a kind of test after `test`".into()))?,
                    options: words.collect(),
                }),
                Some("set") => {
                    unused_set = Some(line.number);
                    for word in words {
                        check_setting(&word).map_err(fail)?;
                        settings.push(word);
                    }
                }
                Some("target") => {
                    unused_set = None;
                    let spec = TargetSpec::new(words, settings.clone()).map_err(fail)?;
                    spec.check().map_err(fail)?;
                    header.targets.push((Some(line.number), spec));
                }
                Some(other) => {
                    let found: String = other.chars().take(40).collect();
                    return Err(fail(format!(
                        "expected `function`, `test`, `set` or `target`, found `{}`",
                        found.escape_debug()
                    )));
                }
            }
        }
        if header.targets.is_empty() {
            header.targets.push((None, TargetSpec::x86_64(settings)));
        } else if let Some(line) = unused_set {
            let message = "this `set` has no effect\nhint: it applies to the `target` lines below it";
            return Err((line, message.into()));
        }
        Ok(header)
    }
}
