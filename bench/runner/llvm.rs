//! The cost of the filetests' code beside LLVM's, from `shiftfold compare --llvm`.

use std::env;
use std::process::Command;

use serde::{Deserialize, Serialize};
use wasmtime::Result;
use wasmtime::error::Context;

use crate::report::{Report, Table, row};
use crate::setup::{Setup, output};
use crate::shared::CPU_FLAGS;

const FOLDERS: [&str; 2] = ["filetests/opt", "filetests/x64"];

#[derive(Serialize, Deserialize)]
pub struct Figures {
    /// In the order of `FOLDERS`.
    folders: Vec<Totals>,
}

/// `summary.llvm` in the command's JSON.
#[derive(Serialize, Deserialize)]
struct Totals {
    functions: usize,
    left_out: usize,
    cost: Cost,
    ahead: usize,
    behind: usize,
    gap_closed: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Cost {
    stock: usize,
    shiftfold: usize,
    llvm: usize,
}

pub fn measure(setup: &Setup) -> Result<Figures> {
    eprintln!("comparing the filetests with LLVM");
    let command = env::var_os("SHIFTFOLD").context("SHIFTFOLD must name the command")?;
    let folder = |folder| {
        let mut compare = Command::new(&command);
        compare.args(["compare", "--llvm", "--json", "--inputs=0", "--opt-level=speed", "--cpu", &CPU_FLAGS.join(",")]);
        let mut json: serde_json::Value = serde_json::from_str(&output(compare.arg(setup.root.join(folder)))?)?;
        Ok(serde_json::from_value(json["summary"]["llvm"].take())?)
    };
    Ok(Figures { folders: FOLDERS.into_iter().map(folder).collect::<Result<_>>()? })
}

impl Figures {
    pub fn report(&self, report: &mut Report) {
        let mut rows =
            vec![row!["Tests", "Functions", "Left out", "Stock", "shiftfold", "LLVM", "Ahead", "Behind", "Gap closed"]];
        for (folder, it) in FOLDERS.into_iter().zip(&self.folders) {
            let Cost { stock, shiftfold, llvm } = it.cost;
            let closed = it.gap_closed.map_or("no gap".into(), |share| format!("{:.0}%", 100.0 * share));
            rows.push(row![folder, it.functions, it.left_out, stock, shiftfold, llvm, it.ahead, it.behind, closed]);
        }
        report.tables.push(Table { id: "llvm".into(), title: "Cost of the filetests' code".into(), rows });
    }
}
