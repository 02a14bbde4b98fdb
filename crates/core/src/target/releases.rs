//! Settings that other releases of Cranelift have, from 0.110 on.

use shiftfold::tooling::SERIES;

const RENAMED: [(&str, &str); 10] = [
    ("has_mie2", "has_mie3"),
    ("has_mie2=0", "has_mie3=0"),
    ("has_mie2=1", "has_mie3=1"),
    ("has_mie2=true", "has_mie3=true"),
    ("x86_64", "x86-64"),
    ("x86_64_v2", "x86-64-v2"),
    ("x84_64_v3", "x86-64-v3"),
    ("x86_64_v3", "x86-64-v3"),
    ("x86_64_v4", "x86-64-v4"),
    ("libcall_call_conv=cold", "libcall_call_conv=fast"),
];

/// These asked for a check, or for what is now always so. `enable_licm` is missing from one series only.
const IDLE: [&str; 7] = [
    "enable_atomics",
    "enable_float",
    "enable_jump_tables",
    "enable_licm",
    "enable_pcc",
    "enable_safepoints",
    "has_mie2",
];

/// Each with the first series that has it. All are off unless they are set.
const NEWER: [(&str, u16); 2] = [("has_apx", 137), ("separate_constant_pool", 139)];

/// Today's spelling of a word on a `set` or `target` line.
pub(super) fn respell(word: &str) -> &str {
    RENAMED.iter().find(|(old, _)| *old == word).map_or(word, |(_, new)| new)
}

/// Whether this series can do without `word`, which it lacks. `None` if no release has it.
pub(super) fn do_without(word: &str) -> Option<Result<(), String>> {
    let (name, value) = word.split_once('=').unwrap_or((word, "true"));
    if IDLE.contains(&name) {
        return Some(Ok(()));
    }
    let (_, since) = NEWER.iter().find(|(newer, _)| *newer == name)?;
    Some(match value {
        "0" | "false" | "no" | "off" => Ok(()),
        _ => {
            Err(format!("`{name}` came with Cranelift 0.{since}, and this is 0.{SERIES}\nhint: add --series 0.{since}"))
        }
    })
}
