//! Writes a failure as a filetest.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use shiftfold_core::Target;
use shiftfold_core::compare::{Replay, show_bits};

use crate::print::{NAME, list};

/// The most memory that a filetest puts in a stack slot.
const MAX_SLOT_BYTES: u64 = 1 << 16;

pub(crate) fn filetest(kind: &str, target: &Target, functions: &str) -> String {
    format!("test {kind}\n{}\n{functions}", target.header())
}

/// What to put below the function so that a run line makes the call in `replay`.
/// `None` if its memory is too scattered for a stack slot.
pub(crate) fn run_line(signature: &Signature, replay: &Replay) -> Option<String> {
    let (Some((&first, _)), Some((&last, _))) = (replay.words.first_key_value(), replay.words.last_key_value()) else {
        return Some(line(NAME, signature, &replay.args, &replay.results));
    };
    // A word to spare on each side, and the alignment that the addresses had.
    let start = (first - 8) & !15;
    let size = Some(last + 16 - start).filter(|&size| size <= MAX_SLOT_BYTES)?;

    let word = AbiParam::new(I64);
    let (mut wrapper, mut args, mut results) = (signature.clone(), replay.args.clone(), replay.results.clone());
    replay.pointers.iter().for_each(|&param| args[param] = (args[param] as u64).wrapping_sub(start).into());
    for &(before, after) in replay.words.values() {
        wrapper.params.push(word);
        wrapper.returns.push(word);
        args.push(before.into());
        results.push(after.into());
    }
    let offsets: Vec<u64> = replay.words.keys().map(|address| address - start).collect();
    let body = wrapper_body(signature, &replay.pointers, &offsets);
    let params = list(wrapper.params.iter().enumerate().map(|(index, param)| format!("v{index}: {param}")));
    Some(format!(
        "\n; Calls {NAME} on a stack slot. Pointers are given as offsets. Words of memory go in last and come out last.\n\
         function %with_memory{} {{\n    ss0 = explicit_slot {size}, align = 16\n    fn0 = colocated {NAME}{}\n\n\
         block0({params}):\n{body}}}\n{}",
        types(&wrapper),
        types(signature),
        line("%with_memory", &wrapper, &args, &results),
    ))
}

fn wrapper_body(callee: &Signature, pointers: &[usize], offsets: &[u64]) -> String {
    let mut unused = (callee.params.len() + offsets.len()..).map(|number| format!("v{number}"));
    let mut fresh = || unused.next().expect("numbers do not run out");
    let slot = fresh();
    let mut lines = vec![format!("{slot} = stack_addr.i64 ss0")];
    for (param, offset) in (callee.params.len()..).zip(offsets) {
        lines.push(format!("store v{param}, {slot}+{offset}"));
    }
    let mut args: Vec<String> = (0..callee.params.len()).map(|param| format!("v{param}")).collect();
    for &param in pointers {
        args[param] = fresh();
        lines.push(format!("{} = iadd {slot}, v{param}", args[param]));
    }
    let mut results: Vec<String> = callee.returns.iter().map(|_| fresh()).collect();
    let equals = if results.is_empty() { "" } else { " = " };
    lines.push(format!("{}{equals}call fn0({})", list(&results), list(args)));
    for offset in offsets {
        let word = fresh();
        lines.push(format!("{word} = load.i64 {slot}+{offset}"));
        results.push(word);
    }
    lines.push(format!("return {}", list(results)));
    lines.iter().map(|line| format!("    {line}\n")).collect()
}

/// The signature without its calling convention, which the file's header decides.
fn types(signature: &Signature) -> String {
    let arrow = if signature.returns.is_empty() { "" } else { " -> " };
    format!("({}){arrow}{}", list(&signature.params), list(&signature.returns))
}

fn line(name: &str, signature: &Signature, args: &[u128], results: &[u128]) -> String {
    let (args, shown) = (show_bits(args, &signature.params), show_bits(results, &signature.returns));
    match results.len() {
        0 => format!("; print: {name}({args})\n"),
        1 => format!("; run: {name}({args}) == {shown}\n"),
        _ => format!("; run: {name}({args}) == [{shown}]\n"),
    }
}
