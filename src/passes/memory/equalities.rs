//! Joins comparisons of neighbouring bytes, with constants or with other neighbouring bytes.

use super::access::Access;
use super::editor::Editor;
use super::neighbours::Neighbours;
use super::stalls::Flow;
use super::stores::joined_constant;
use super::trace::extended_load;
use crate::analysis::classes::{constant, definition};
use crate::ir::condcodes::IntCC;
use crate::ir::{DataFlowGraph, InstBuilder, InstructionData, Opcode, Value};
use crate::passes::switch::applies;
use alloc::vec::Vec;
use smallvec::{SmallVec, smallvec};

/// The most operands of one tree of `band` or `bor`.
const MAX_TERMS: usize = 16;

#[derive(Clone, Copy)]
enum Other {
    Constant(u64),
    Load(Access),
}

#[derive(Clone, Copy)]
struct Test {
    value: Value,
    load: Access,
    other: Other,
}

/// The comparison that a tree of `opcode` joins: all equal, or any different.
pub(super) fn joined_by(opcode: Opcode) -> Option<IntCC> {
    match opcode {
        Opcode::Band => Some(IntCC::Equal),
        Opcode::Bor => Some(IntCC::NotEqual),
        _ => None,
    }
}

pub(super) fn join(editor: &mut Editor, flow: Flow, root: Value) -> Option<()> {
    let opcode = definition(editor.dfg(), root).filter(|_| editor.uses(root) > 0)?.opcode();
    let cc = joined_by(opcode)?;
    let mut terms = terms(editor, opcode, root);
    let tests = SmallVec::<[Test; 8]>::from_iter(terms.iter().filter_map(|&term| Test::of(editor, term, cc)));
    let mut runs = Vec::from_iter(tests.iter().map(|&first| run_from(editor.dfg(), first, &tests)));
    runs.sort_by_key(|run| core::cmp::Reverse(run.len()));

    let mut joined = SmallVec::<[Test; 8]>::new();
    for run in runs {
        let is_free = |test: &Test| terms.contains(&test.value);
        let mut lengths = (2..=run.iter().take_while(|test| is_free(test)).count()).rev();
        let Some((run, wide)) =
            lengths.find_map(|n| Some((&run[..n], compare_words(editor, flow, &run[..n], cc, root)?)))
        else {
            continue;
        };
        terms.retain(|term| run.iter().all(|test| test.value != *term));
        terms.push(wide);
        joined.extend_from_slice(run);
    }
    (!joined.is_empty()).then_some(())?;
    editor.replace(root, |at| {
        let join = |x, y| if opcode == Opcode::Band { at.ins().band(x, y) } else { at.ins().bor(x, y) };
        terms.into_iter().reduce(join).expect("a joined test is a term")
    });
    let loads = joined.iter().flat_map(|test| [Some(test.load), test.other_load()]).flatten();
    loads.for_each(|load| editor.remove_replaced_load(&load));
    Some(())
}

fn terms(editor: &Editor, opcode: Opcode, root: Value) -> SmallVec<[Value; 8]> {
    let (mut terms, mut next): (SmallVec<[Value; 8]>, _) = (smallvec![root], 0);
    while next < terms.len() && terms.len() < MAX_TERMS {
        match definition(editor.dfg(), terms[next]) {
            Some(InstructionData::Binary { opcode: inner, args: [x, y] })
                if inner == opcode && (terms[next] == root || editor.uses(terms[next]) == 1) =>
            {
                terms[next] = editor.dfg().resolve_aliases(x);
                terms.push(editor.dfg().resolve_aliases(y));
            }
            _ => next += 1,
        }
    }
    terms
}

/// `first`, and the tests of the bytes that follow its own.
fn run_from(dfg: &DataFlowGraph, first: Test, tests: &[Test]) -> SmallVec<[Test; 8]> {
    let follows = |last: &Test, test: &Test| test.load.distance_from(&last.load, dfg) == Some(last.load.size as i32);
    let next =
        |last: &Test| tests.iter().flat_map(|&it| [it].into_iter().chain(it.swapped())).find(|it| follows(last, it));
    core::iter::successors(Some(first), next).take(8).collect()
}

/// One comparison for all of `run`, put before `root`.
fn compare_words(editor: &mut Editor, flow: Flow, run: &[Test], cc: IntCC, root: Value) -> Option<Value> {
    let loads = SmallVec::<[Access; 8]>::from_iter(run.iter().map(|test| test.load));
    let (word, order) = (Neighbours::find(editor, flow, &loads, &[])?, editor.order_of(&loads[0]));
    let constants = run.iter().map(|test| match test.other {
        Other::Constant(bits) => Some((bits, test.load.size)),
        Other::Load(_) => None,
    });
    let root = editor.dfg().value_def(root).inst()?;
    if let Some(bits) = joined_constant(constants, order) {
        applies!("comparisons_with_constants_join").then_some(())?;
        let loaded = word.load(editor);
        return Some(editor.insert(root, |at| {
            let bits = at.ins().iconst(word.ty, bits as i64);
            at.ins().icmp(cc, loaded, bits)
        }));
    }
    let others: SmallVec<[Access; 8]> = run.iter().map(Test::other_load).collect::<Option<_>>()?;
    let other = Neighbours::find(editor, flow, &others, &[]).filter(|_| editor.order_of(&others[0]) == order)?;
    applies!("comparisons_of_loads_join").then_some(())?;
    let (x, y) = (word.load(editor), other.load(editor));
    Some(editor.insert(root, |at| at.ins().icmp(cc, x, y)))
}

impl Test {
    fn of(editor: &Editor, value: Value, cc: IntCC) -> Option<Self> {
        let dfg = editor.dfg();
        let InstructionData::IntCompare { cond, args, .. } = definition(dfg, value)? else { return None };
        let [x, y] = args.map(|arg| dfg.resolve_aliases(arg));
        // Equality under an extension with zeros is that of the bytes.
        let bytes = |value| {
            let is_signed = definition(dfg, value)?.opcode() == Opcode::Sextend;
            extended_load(dfg, value).filter(|load| !is_signed && !load.signed && editor.uses(value) == 1)
        };
        let load = bytes(x).filter(|load| cond == cc && load.size < 8 && editor.uses(value) == 1)?;
        let other = match constant(dfg, y) {
            Some(bits) => Other::Constant(Some(bits).filter(|bits| bits >> (8 * load.size) == 0)?),
            None => Other::Load(bytes(y).filter(|other| other.size == load.size)?),
        };
        Some(Self { value, load, other })
    }

    fn other_load(&self) -> Option<Access> {
        if let Other::Load(load) = self.other { Some(load) } else { None }
    }

    fn swapped(self) -> Option<Self> {
        Some(Self { load: self.other_load()?, other: Other::Load(self.load), ..self })
    }
}
