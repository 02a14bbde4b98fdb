//! Advice to go with a parse error, mostly for CLIF written for an older Cranelift.

use super::Line;

/// Advice for the reader's `message` about `line`.
pub(super) fn hint(message: &str, line: &Line) -> Option<String> {
    if matches!(line.keyword(), "test" | "set" | "target") {
        return Some("`test`, `set` and `target` lines go above the first function".into());
    }
    if let Some(c) = line.code.chars().find(|c| !c.is_ascii()) {
        return Some(format!("`{c}` (U+{:04X}) is not ASCII", u32::from(c)));
    }
    if let Some(opcode) = message.strip_prefix("Unknown opcode: ") {
        let opcode = opcode.trim_matches('\'');
        let advice = replacement(opcode)?;
        return Some(format!("`{opcode}` is from an older Cranelift; {advice}"));
    }
    let mut words = line.code.split(super::lines::is_separator);
    let old_type = words.find(|word| matches!(*word, "b1" | "b8" | "b16" | "b32" | "b64"))?;
    Some(format!("`{old_type}` is from an older Cranelift; booleans are now `i8`"))
}

fn replacement(opcode: &str) -> Option<String> {
    let advice = match opcode {
        "irsub_imm" => "make the constant with `iconst` and use `isub` with it first",
        "ifcmp" | "ifcmp_imm" | "br_icmp" => "use `icmp` and `brif`",
        "brz" | "brnz" => "use `brif COND, THEN, ELSE`",
        "band_not" => "use `bnot` and `band`",
        "bor_not" => "use `bnot` and `bor`",
        "bxor_not" => "use `bnot` and `bxor`",
        "stack_load" => "use `stack_addr` and `load`",
        "stack_store" => "use `stack_addr` and `store`",
        "dynamic_stack_load" => "use `dynamic_stack_addr` and `load`",
        "dynamic_stack_store" => "use `dynamic_stack_addr` and `store`",
        "global_value" => "use `symbol_value`, or compute the value with `load` and `iadd`",
        "heap_addr" | "table_addr" => "compute the address with `iadd`",
        "bconst" => "use `iconst.i8`",
        "bint" | "bextend" => "comparisons give an `i8`, so use `uextend`",
        "raw_bitcast" => "use `bitcast`",
        "vselect" => "use `bitselect`",
        "x86_blendv" => "use `blendv`",
        "selectif" => "use `icmp` and `select`",
        "imin" => "use `smin`",
        "imax" => "use `smax`",
        "iadd_cout" => "use `uadd_overflow` or `sadd_overflow`",
        "isub_bout" => "use `usub_overflow` or `ssub_overflow`",
        "copy" => "use the value itself",
        _ => {
            let plain = opcode.strip_suffix("_imm")?;
            plain.parse::<cranelift_codegen::ir::Opcode>().ok()?;
            return Some(format!("make the constant with `iconst` and use `{plain}`"));
        }
    };
    Some(advice.into())
}
