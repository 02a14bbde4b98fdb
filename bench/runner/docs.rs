//! Puts the figures into the docs, between `<!-- bench:ID -->` and `<!-- /bench -->`.

use std::fs;
use std::path::Path;

use wasmtime::Result;
use wasmtime::error::Context;

use crate::compiling::{self, Module, PROFILED};
use crate::ratio::change;
use crate::report::{Report, Table, row};
use crate::setup::Setup;
use crate::{Figures, analyses, chart, kernels, programs};

pub fn write(setup: &Setup, figures: &Figures, report: &Report) -> Result<()> {
    let Figures { machine, kernels: Some(kernels), programs: Some(programs), compiling: Some(compiling), .. } = figures
    else {
        unreachable!("the report has every part");
    };
    let tables = report.tables.iter().map(|table| (table.id.as_str(), table.markdown()));
    replace(&setup.root.join("docs/performance.md"), tables.chain([("machine", format!("{machine}\n"))]))?;
    fs::write(setup.root.join("docs/performance.svg"), chart::draw(kernels, programs))?;

    let all = Module::total(String::new(), compiling.builds.iter().flatten());
    let (time, [instructions, heap]) = (all.time(), all.ratios().map(change));
    let cost = format!(
        "Compiling those programs changes by {time} in time, {instructions} in instructions and {heap} in peak heap."
    );
    replace(
        &setup.root.join("README.md"),
        [("headline", format!("{}\n{cost}\n", headline(kernels, programs).markdown()))],
    )
}

/// What compiling costs on the series that patches are exported for.
pub fn write_for_series(setup: &Setup, figures: &compiling::Figures) -> Result<()> {
    let version: String = setup.sides[0].ask(["version"])?;
    let input = format!("{} as optimized WebAssembly, for x86-64-v3 on Cranelift {version}", PROFILED.join(" and "));
    fs::write(setup.root.join("crates/export/compile_time.txt"), analyses::table(&figures.analyses, &input)?)?;
    let totals = compiling::table("", "", figures.totals().iter()).markdown();
    replace(
        &setup.root.join("docs/performance.md"),
        [("compiling-series", format!("On Cranelift {version}:\n\n{totals}"))],
    )
}

fn headline(kernels: &kernels::Figures, programs: &programs::Figures) -> Table {
    let mut rows = vec![row!["Code", "Speed over stock", "Executed instructions"]];
    let (bits, guests) = kernels.sets.split_at(kernels::FIRST_OF_GUESTS);
    for (name, sets) in [("loops as emulators and JITs emit them", guests), ("bit-manipulating loops", bits)] {
        let all = sets.iter().flatten();
        let [ours, clang] = kernels::means(all.clone());
        rows.push(row![
            format!("{} {name} (clang: {:.2}x)", all.count(), clang.value),
            format!("{:.2}x", ours.value),
            ""
        ]);
    }
    let groups = [
        ("C workloads under Wasmtime, from a plain compiler", 1, None),
        ("that clang has optimized and that multiply widely (secp256k1, xxh3)", 0, Some(true)),
        ("others that clang has optimized (compressors, hashes, Lua, SQLite)", 0, Some(false)),
    ];
    for (name, build, multiplies) in groups {
        let group =
            programs.builds[build].iter().filter(|it| multiplies.is_none_or(|wanted| it.multiplies() == wanted));
        let (speed, instructions) = programs::means(group.clone());
        rows.push(row![format!("{} {name}", group.count()), format!("{:.2}x", speed.value), change(instructions)]);
    }
    Table { id: String::new(), title: String::new(), rows }
}

fn replace<'a>(path: &Path, blocks: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
    let mut text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    for (id, block) in blocks {
        let marker = format!("<!-- bench:{id} -->\n");
        let missing = || format!("{} has no block for bench:{id}", path.display());
        let start = text.find(&marker).with_context(missing)? + marker.len();
        let length = text[start..].find("<!-- /bench -->").with_context(missing)?;
        text.replace_range(start..start + length, &format!("\n{block}\n"));
    }
    Ok(fs::write(path, text)?)
}
