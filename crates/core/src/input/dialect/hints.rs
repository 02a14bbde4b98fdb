//! Advice to go with a parse error, mostly for words of another Cranelift whose meaning cannot be kept.

use shiftfold::tooling::SERIES;

use super::super::Line;
use super::words::words;

/// Each with the first series that has it.
const NEWER: [(&str, u16); 2] = [("volatile", 138), ("interrupt_poll", 138)];

/// Advice for the reader's `message` about `line`.
pub(in crate::input) fn hint(message: &str, line: &Line) -> Option<String> {
    if matches!(line.keyword(), "test" | "set" | "target") {
        return Some("`test`, `set` and `target` lines go above the first function".into());
    }
    if let Some(c) = line.code.chars().find(|c| !c.is_ascii()) {
        return Some(format!("`{c}` (U+{:04X}) is not ASCII", u32::from(c)));
    }
    if let Some(opcode) = message.strip_prefix("Unknown opcode: ").map(|opcode| opcode.trim_matches('\''))
        && let Some((when, advice)) = replacement(opcode)
    {
        return Some(format!("`{opcode}` is from an older Cranelift, {when}; {advice}"));
    }
    if message.starts_with("Unknown opcode: ") && message.ends_with("_imm'") {
        return Some("an `_imm` form is read on a line of its own, with a result, a value and a number".into());
    }
    words(line.code).map(|word| &line.code[word]).find_map(|word| match word {
        "b1" | "b8" | "b16" | "b32" | "b64" => {
            Some(format!("`{word}` is from an older Cranelift; booleans are now `i8`"))
        }
        "handler" if line.keyword() == "stack_limit" => Some(
            "`handler` came with Cranelift 0.139, whose reader is not published; without it, the limit traps".into(),
        ),
        _ => {
            let (_, since) = NEWER.iter().find(|(newer, since)| *newer == word && *since > SERIES)?;
            Some(format!("`{word}` came with Cranelift 0.{since}, and this is 0.{SERIES}; add --series 0.{since}"))
        }
    })
}

/// When `opcode` went, and what to write now.
fn replacement(opcode: &str) -> Option<(&'static str, &'static str)> {
    // No back end lowered these, and their documents and the interpreter disagreed on the sign of the carry.
    let with_carry = match opcode {
        "iadd_cin" | "iadd_carry" => Some("use `uadd_overflow_cin` or `sadd_overflow_cin`"),
        "isub_bin" | "isub_borrow" => Some("use `usub_overflow_bin` or `ssub_overflow_bin`"),
        _ => None,
    };
    if let Some(advice) = with_carry {
        return Some(("before 0.113", advice));
    }
    let advice = match opcode {
        "ifcmp" | "ifcmp_imm" | "br_icmp" => "use `icmp` and `brif`",
        "brz" | "brnz" => "use `brif COND, THEN, ELSE`",
        "heap_addr" | "table_addr" => "compute the address with `iadd`",
        "bconst" => "use `iconst.i8`",
        "bint" | "bextend" => "comparisons give an `i8`, so use `uextend`",
        "raw_bitcast" => "use `bitcast`",
        "vselect" => "use `bitselect`",
        "selectif" => "use `icmp` and `select`",
        "imin" => "use `smin`",
        "imax" => "use `smax`",
        "iadd_cout" => "use `uadd_overflow` or `sadd_overflow`",
        "isub_bout" => "use `usub_overflow` or `ssub_overflow`",
        "copy" => "use the value itself",
        _ => return None,
    };
    Some(("before 0.110", advice))
}
