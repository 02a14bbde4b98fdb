//! Printing: colour only on a terminal and without `NO_COLOR`, and no panic on a closed pipe.

use std::fmt;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();

macro_rules! out {
    ($($arg:tt)*) => { $crate::output::write(format_args!($($arg)*)) };
}

macro_rules! outln {
    () => { $crate::output::out!("\n") };
    ($($arg:tt)*) => { $crate::output::out!("{}\n", format_args!($($arg)*)) };
}

pub(crate) use {out, outln};

static WRITE_ERROR: OnceLock<io::Error> = OnceLock::new();

/// After an error the command goes on in silence, so that its exit status still tells the truth.
pub fn write(text: fmt::Arguments) {
    if WRITE_ERROR.get().is_none()
        && let Err(error) = anstream::stdout().write_all(text.to_string().as_bytes())
    {
        WRITE_ERROR.get_or_init(|| error);
    }
}

/// Fails if output was lost, unless the reader closed the pipe and so did not want it.
pub fn finish() -> anyhow::Result<()> {
    let flushed = io::stdout().flush().err();
    match WRITE_ERROR.get().or(flushed.as_ref()) {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => anyhow::bail!("cannot write the output: {error}"),
        _ => Ok(()),
    }
}

pub fn error(message: impl fmt::Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{BAD}{BOLD}error:{BOLD:#} {message}");
}

pub fn note(message: impl fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{BOLD}note:{BOLD:#} {message}");
}

pub fn json(value: &impl serde::Serialize) {
    outln!("{}", serde_json::to_string_pretty(value).expect("reports are plain data"));
}

/// A bar on standard error, if that is a terminal. Print inside its `suspend`.
pub fn progress(total: u64, unit: &str) -> ProgressBar {
    ticking(total, &format!("[{{bar:30}}] {{pos}}/{{len}} {unit}, {{elapsed}} {{msg}}"))
}

/// Like a bar, for work that has no steps.
pub fn clock(work: &str) -> ProgressBar {
    ticking(1, &format!("{work}, {{elapsed}}"))
}

fn ticking(total: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
    let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        // The clock runs on while one item takes long.
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
