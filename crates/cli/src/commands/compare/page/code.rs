//! A function's two sides, lined up and compressed. The page unpacks one when it is opened.

use std::time::{Duration, Instant};

use base64::Engine;
use serde::Serialize;
use shiftfold_core::compare::{Comparison, Listing};
use similar::Algorithm;

use super::super::text::{clif_lines, findings};

/// Lining up two huge functions is quadratic. Past this it settles for less.
const PATIENCE: Duration = Duration::from_millis(200);
/// Higher levels take much longer, and gain little.
const LEVEL: u8 = 3;

/// `page.js` has the same type.
#[derive(Serialize)]
struct Code {
    facts: Vec<(String, String)>,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    title: &'static str,
    rows: Vec<Row>,
    llvm: Option<String>,
}

/// One line if both sides have it. Otherwise stock's and ours, and whether more than names differ.
#[derive(Serialize)]
#[serde(untagged)]
enum Row {
    Same(String),
    Different(String, String, bool),
}

pub fn packed(comparison: &Comparison) -> String {
    let llvm = comparison.llvm.clone().unwrap_or_default();
    let part = |title, lines: fn(&Listing) -> Vec<String>, llvm| {
        let [stock, ours] =
            [&comparison.stock, &comparison.shiftfold].map(|it| it.as_ref().map(lines).unwrap_or_default());
        Part { title, rows: line_up(&stock, &ours), llvm }
    };
    let machine_code = |listing: &Listing| listing.disassembly.lines().map(str::to_owned).collect();
    let parts =
        vec![part("Machine code", machine_code, llvm.disassembly), part("CLIF after the mid-end", clif_lines, llvm.ir)];
    let json = serde_json::to_vec(&Code { facts: findings(comparison), parts }).expect("it is plain data");
    base64::prelude::BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, LEVEL))
}

fn line_up(stock: &[String], ours: &[String]) -> Vec<Row> {
    let [left, right] = [stock, ours].map(|lines| Vec::from_iter(lines.iter().map(|line| shape(line))));
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &left, &right, Some(Instant::now() + PATIENCE));
    let mut rows = Vec::new();
    for (tag, old, new) in changes.iter().map(|change| change.as_tag_tuple()) {
        let (old, new) = (&stock[old], &ours[new]);
        rows.extend((0..old.len().max(new.len())).map(|index| {
            match [old, new].map(|lines| lines.get(index).cloned().unwrap_or_default()) {
                [old, new] if old == new => Row::Same(old),
                [old, new] => Row::Different(old, new, tag != similar::DiffTag::Equal),
            }
        }));
    }
    rows
}

/// A line without the registers, values and labels in it, which one fold renames all over a function.
fn shape(line: &str) -> String {
    let is_name =
        |word: &str| word.strip_prefix(['v', 'x', 'w', 'L']).is_some_and(|number| number.parse::<u32>().is_ok());
    let words = line.split([' ', ',', '(', ')', '[', ']', ':', '+']);
    words.filter(|word| !word.starts_with('%') && !is_name(word)).collect()
}
