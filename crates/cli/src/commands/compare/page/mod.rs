//! The report as one HTML page, which needs no other file and no network.

mod chart;
mod code;

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shiftfold::tooling::SERIES;
use shiftfold_core::RULES;
use shiftfold_core::compare::{Comparison, Status};

use self::chart::Chart;
use super::ranking::place;
use super::summary::Summary;

/// Shows as the same text, in an element or a quoted attribute.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

pub struct Page {
    path: PathBuf,
    with_llvm: bool,
    with_places: bool,
    /// Each function's row, with its change in instructions.
    rows: Vec<(i64, String)>,
    chart: Chart,
    /// In how many functions each rule matched.
    rules: BTreeMap<&'static str, usize>,
}

impl Page {
    /// Fails now, and not after the comparison, if `path` is no place for a page.
    pub fn check(path: &Path) -> Result<()> {
        let (name, folder) =
            (path.display(), path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new(".")));
        let is_input =
            path.extension().is_some_and(|it| ["clif", "wasm", "wat"].iter().any(|own| it.eq_ignore_ascii_case(own)));
        ensure!(!is_input, "--html {name}: the page would replace an input; give the page's name first");
        ensure!(!path.is_dir(), "--html {name}: this is a folder");
        ensure!(folder.is_dir(), "--html {name}: there is no folder {}", folder.display());
        Ok(())
    }

    pub fn new(path: PathBuf, with_llvm: bool, with_places: bool) -> Self {
        Page { path, with_llvm, with_places, rows: Vec::new(), chart: Chart::default(), rules: BTreeMap::new() }
    }

    pub fn add(&mut self, comparison: &Comparison) {
        let Comparison { name, file, line, target, rules, verdict, .. } = comparison;
        rules.iter().for_each(|rule| *self.rules.entry(rule).or_default() += 1);
        let [stock, ours] = [&comparison.stock, &comparison.shiftfold].map(|side| side.as_ref());
        let both = stock.zip(ours);
        both.iter().for_each(|(stock, ours)| self.chart.add(stock.instructions, ours.instructions));
        let change = both.map(|(stock, ours)| ours.instructions as i64 - stock.instructions as i64);
        let share = change.zip(stock).map(|(change, stock)| change as f64 * 100.0 / stock.instructions.max(1) as f64);
        let tone = match change.unwrap_or(0) {
            ..0 => "shorter",
            0 => "same",
            1.. => "longer",
        };

        let shown = |number: Option<usize>| number.map(|number| number.to_string());
        let cost = comparison.llvm.as_ref().and_then(|llvm| llvm.cost);
        let mut cells = vec![
            ("", shown(stock.map(|it| it.instructions))),
            ("", shown(ours.map(|it| it.instructions))),
            (tone, change.map(signed)),
            (tone, share.map(|share| if share == 0.0 { "0%".into() } else { format!("{share:+.1}%") })),
            ("", both.map(|(stock, ours)| signed(ours.bytes as i64 - stock.bytes as i64))),
        ];
        cells.extend(self.with_llvm.then(|| ("", cost.map(|cost| signed(cost.shiftfold as i64 - cost.llvm as i64)))));
        let cells =
            cells.into_iter().map(|(class, text)| format!("<td class=\"{class}\">{}", text.unwrap_or_default()));
        let place = if self.with_places { format!("{} ({target})", place(file, *line)) } else { String::new() };
        let row = format!(
            "<tr data-change=\"{tone}\" data-verdict=\"{}\" data-rules=\"{}\" data-code=\"{}\"><th><button>{}</button> \
             <small>{}</small>{}<td class=\"verdict\">{}\n",
            verdict_class(verdict.status),
            rules.join(" "),
            code::packed(comparison),
            Text(name),
            Text(&place),
            String::from_iter(cells),
            verdict.status,
        );
        self.rows.push((change.unwrap_or(0), row));
    }

    /// `inputs` names what was compared, and `notes` are what the reader should know.
    pub fn write(mut self, inputs: &str, summary: &Summary, notes: &[String]) -> Result<()> {
        self.rows.sort_by_key(|row| row.0);
        let parts = [
            ("title", Text(inputs).to_string()),
            ("series", format!("0.{SERIES}")),
            ("style", include_str!("page.css").into()),
            ("totals", totals(summary)),
            ("notes", notes.iter().map(|note| format!("<li>{}", Text(note))).collect()),
            ("chart", self.chart.to_string()),
            ("rules", self.rule_rows()),
            ("llvm", if self.with_llvm { "<th><button>Cost over LLVM</button>".into() } else { String::new() }),
            ("rows", self.rows.iter().map(|row| row.1.as_str()).collect()),
            ("script", include_str!("page.js").into()),
        ];
        // One pass over the template, so that no text from the input is taken for a gap.
        let fill = |(index, piece): (usize, &'static str)| match parts.iter().find(|part| part.0 == piece) {
            Some((_, text)) if index % 2 == 1 => text.as_str(),
            _ => piece,
        };
        let page: String = include_str!("page.html").split('$').enumerate().map(fill).collect();
        std::fs::write(&self.path, page).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn rule_rows(&self) -> String {
        let mut rules = Vec::from_iter(&self.rules);
        rules.sort_by_key(|&(_, &count)| std::cmp::Reverse(count));
        let most = rules.first().map_or(1, |rule| *rule.1);
        let row = |(name, count): (&&str, &usize)| {
            let identity = RULES.iter().find(|rule| rule.name == *name).map_or("", |rule| rule.identity);
            let (identity, bar) =
                (Text(identity), format!("<span class=\"bar\" style=\"width:{}%\"></span>", count * 100 / most));
            format!("<tr><th><button title=\"{identity}\">{name}</button><td>{count}<td>{bar}\n")
        };
        rules.into_iter().map(row).collect()
    }
}

fn signed(number: i64) -> String {
    if number == 0 { "0".into() } else { format!("{number:+}") }
}

fn verdict_class(status: Status) -> &'static str {
    match status {
        Status::Agree => "ok",
        _ if status.is_failure() => "failed",
        _ => "other",
    }
}

fn totals(summary: &Summary) -> String {
    let tile =
        |label: &str, figure: String, detail: String| format!("<div><dt>{label}<dd><b>{figure}</b>{detail}</div>\n");
    let size = |label, before: usize, after: usize| {
        let share = (after as f64 - before as f64) * 100.0 / before.max(1) as f64;
        tile(label, format!("{share:+.1}%"), format!("{before} → {after}"))
    };
    let Summary { functions, changed, longer, stock, shiftfold, statuses, .. } = summary;
    let others = statuses.iter().filter(|it| *it.0 != Status::Agree).map(|(status, count)| format!("{count} {status}"));
    let checked = format!("{} ok", statuses.get(&Status::Agree).unwrap_or(&0));
    let mut tiles = size("Instructions", stock.instructions, shiftfold.instructions)
        + &size("Bytes", stock.bytes, shiftfold.bytes)
        + &tile("Functions", functions.to_string(), format!("{changed} changed, {longer} longer"))
        + &tile("Run and checked", checked, Vec::from_iter(others).join(", "));
    tiles.extend(summary.speed_ratio.map(|ratio| tile("Speed", format!("{ratio:.2}×"), "geometric mean".into())));
    tiles.extend(
        summary
            .llvm
            .as_ref()
            .map(|llvm| tile("Cost", llvm.cost.shiftfold.to_string(), super::llvm::show_costs(llvm.cost))),
    );
    tiles
}
