//! A `volatile` access is made as it is written: never narrowed, joined, forwarded, dropped or moved past another.
//!
//! The inputs are the filetests, which give every fold a chance, and generated functions, with their accesses marked.

use std::path::Path;

use cranelift_codegen::ir::{Function, Inst, InstructionData, MemFlagsData, Opcode};
use iced_x86::{Decoder, DecoderOptions, InstructionInfoFactory, Mnemonic, OpAccess, Register};
use shiftfold::tooling::SERIES;
use shiftfold_core::{Compiled, Compiler, RULES, Target, load, parallel_map};

const FIRST_SERIES: u16 = 138;
const GENERATED: usize = 1000;
const TARGETS: [&str; 2] = ["x86_64", "x86_64 znver3"];

/// Whether it is a store, and its bytes.
type Access = (bool, usize);

#[test]
fn volatile_accesses_are_kept() {
    assert_eq!(volatile(MemFlagsData::new()).is_some(), SERIES >= FIRST_SERIES);
    if SERIES < FIRST_SERIES {
        return;
    }
    let mut files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    files.extend(shiftfold_fuzz::functions(2).take(GENERATED));
    let functions = Vec::from_iter(files.iter().flat_map(|file| &file.functions).map(|function| &function.ir));
    let targets = TARGETS.map(|words| Target::parse(words, "opt_level=speed").unwrap());

    let folds_held_back = parallel_map(&functions, |&plain| {
        let mut held_back = Vec::new();
        // All of its accesses, and then every other one, so that a fold must ask of each.
        for (step, first) in [(1, 0), (2, 0), (2, 1)] {
            let marked = marked(plain, step, first);
            if accesses(&marked).is_empty() {
                continue;
            }
            for target in &targets {
                let [Ok(stock), Ok(ours)] = [Compiler::Stock, Compiler::ours()].map(|it| it.compile(&marked, target))
                else {
                    continue;
                };
                if is_straight(&marked) {
                    check(&marked, &stock, &ours, step == 1);
                }
                let unmarked = Compiler::ours().compile(plain, target).map(|code| code.rules).unwrap_or_default();
                held_back.extend(unmarked.into_iter().filter(|rule| !ours.rules.contains(rule)));
            }
        }
        held_back
    });
    let folds_held_back = folds_held_back.concat();
    for (index, rule) in RULES.iter().enumerate().filter(|(_, rule)| rule.family.starts_with("opt/memory_accesses")) {
        assert!(folds_held_back.contains(&index), "no input tempts {}", rule.name);
    }
}

fn check(function: &Function, stock: &Compiled, ours: &Compiled, are_all_marked: bool) {
    // Code after a certain trap may go.
    let written = [accesses(function), accesses(&stock.optimized)];
    assert!(written.contains(&accesses(&ours.optimized)), "{function}\nbecame\n{}", ours.optimized);
    // The machine's accesses to a slot look like spills.
    if are_all_marked && function.sized_stack_slots.is_empty() {
        // Stock decides how an i128 is split.
        let expected = [accesses(&ours.optimized), machine_accesses(stock)];
        assert!(expected.contains(&machine_accesses(ours)), "{function}\nbecame\n{}", ours.disassembly().unwrap());
    }
}

/// None where Cranelift has no such flag.
fn volatile(mut flags: MemFlagsData) -> Option<MemFlagsData> {
    flags.set_by_name("volatile").ok()?.then_some(flags)
}

/// `function` with the accesses at `first`, `first + step` and so on volatile. They lose the flags that forbid that.
fn marked(function: &Function, step: usize, first: usize) -> Function {
    let mut marked = function.clone();
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let plain = all.filter(|&inst| flags_of(function, inst).is_some());
    for inst in plain.skip(first).step_by(step) {
        let old = flags_of(function, inst).unwrap();
        let mut new = MemFlagsData::new();
        old.explicit_endianness().into_iter().for_each(|order| new.set_endianness(order));
        let new = volatile(new.with_trap_code(old.trap_code()).with_alias_region(old.alias_region())).unwrap();
        let new = marked.dfg.mem_flags.insert(new).unwrap();
        if let InstructionData::Load { flags, .. } | InstructionData::Store { flags, .. } = &mut marked.dfg.insts[inst]
        {
            *flags = new;
        }
    }
    marked
}

fn flags_of(function: &Function, inst: Inst) -> Option<MemFlagsData> {
    match function.dfg.insts[inst] {
        InstructionData::Load { flags, .. } | InstructionData::Store { flags, .. } => {
            Some(function.dfg.mem_flags[flags])
        }
        _ => None,
    }
}

/// Whether its accesses come in one order, and it has no other way to memory.
fn is_straight(function: &Function) -> bool {
    let mut insts = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    function.layout.blocks().count() == 1
        && insts.all(|inst| {
            let opcode = function.dfg.insts[inst].opcode();
            !opcode.is_call() && (flags_of(function, inst).is_some() || !opcode.can_load() && !opcode.can_store())
        })
}

/// The volatile ones, in order.
fn accesses(function: &Function) -> Vec<Access> {
    let dfg = &function.dfg;
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let marked = all.filter(|&inst| flags_of(function, inst).is_some_and(|flags| volatile(flags) == Some(flags)));
    let access = |inst| {
        use Opcode::*;
        let opcode = dfg.insts[inst].opcode();
        let bytes = match opcode {
            Load => dfg.value_type(dfg.first_result(inst)).bytes() as usize,
            Store => dfg.value_type(dfg.inst_args(inst)[0]).bytes() as usize,
            Uload8 | Sload8 | Istore8 => 1,
            Uload16 | Sload16 | Istore16 => 2,
            Uload32 | Sload32 | Istore32 => 4,
            _ => 8,
        };
        (opcode.can_store(), bytes)
    };
    marked.map(access).collect()
}

/// In order, less those to the stack and to constants.
fn machine_accesses(code: &Compiled) -> Vec<Access> {
    let (mut factory, mut found) = (InstructionInfoFactory::new(), Vec::new());
    for instruction in Decoder::new(64, &code.bytes, DecoderOptions::NONE) {
        if instruction.mnemonic() == Mnemonic::Ret {
            break;
        }
        let is_own = !instruction.is_ip_rel_memory_operand();
        for memory in factory.info(&instruction).used_memory() {
            if is_own && ![Register::RSP, Register::RBP].contains(&memory.base()) {
                let (size, access) = (memory.memory_size().size(), memory.access());
                found.extend((!matches!(access, OpAccess::Write | OpAccess::CondWrite)).then_some((false, size)));
                found.extend((!matches!(access, OpAccess::Read | OpAccess::CondRead)).then_some((true, size)));
            }
        }
    }
    found
}
