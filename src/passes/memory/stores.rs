//! Joins neighbouring stores: of the pieces of one value, of constants, or of neighbouring loads.

use super::access::Access;
use super::bits::Bits;
use super::editor::{Editor, Place};
use super::field::Field;
use super::neighbours::Neighbours;
use super::stalls::Flow;
use super::trace::{moved_from, trace};
use crate::analysis::classes::constant;
use crate::analysis::costs::STEP;
use crate::cursor::FuncCursor;
use crate::entity::EntityRef;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{DataFlowGraph, Endianness, Function, Inst, InstBuilder, InstructionData, Type, Value};
use crate::passes::switch::applies;
use alloc::vec::Vec;
use core::iter::successors;
use smallvec::SmallVec;

/// The most stores that are sorted together: a multiple of a word's bytes, so that words in order are not cut.
const MAX_GROUP: usize = 64;
/// The most instructions between a piece and the value that it is a piece of.
const MAX_MOVES: usize = 6;

#[derive(Clone, Copy)]
struct Piece {
    store: Access,
    /// From the group's first store.
    offset: i64,
    /// Its place in the run.
    index: usize,
}

impl Piece {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.store.size)
    }
}

/// The runs of narrow `notrap` stores with no other access and no side effect between them.
pub(super) fn runs(func: &Function) -> Vec<Vec<Inst>> {
    let is_piece = |&inst: &Inst| {
        func.dfg.insts[inst].memflags().is_some_and(|flags| func.dfg.mem_flags[flags].notrap())
            && func.layout.inst_block(inst).is_some()
            && Access::of(&func.dfg, inst).is_some_and(|store| store.size < 8)
    };
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    // Reading the instructions as they are stored is quicker than following the layout.
    let is_store = |&inst: &Inst| matches!(func.dfg.insts[inst], InstructionData::Store { .. });
    let next_access = |inst| {
        successors(Some(inst), |&at| func.layout.next_inst(at)).skip(1).find(|&at| !is_pure_for_egraph(func, at))
    };
    let mut stores = (0..func.dfg.num_insts()).map(Inst::new).filter(is_store);
    if !stores
        .any(|store| is_piece(&store) && next_access(store).is_some_and(|next| is_store(&next) && is_piece(&next)))
    {
        return runs;
    }
    // A terminator ends each block's last run.
    for inst in func.layout.blocks().flat_map(|block| func.layout.block_insts(block)) {
        if is_store(&inst) && is_piece(&inst) {
            run.push(inst);
        } else if !run.is_empty() && !is_pure_for_egraph(func, inst) {
            runs.extend((run.len() > 1).then(|| run.clone()));
            run.clear();
        }
    }
    runs
}

/// Cuts `run` into groups of stores that are known not to overlap, which may happen in any order.
///
/// Copies join only if there is a `flow` in which to look for stalls.
pub(super) fn join(editor: &mut Editor, flow: Option<Flow>, run: &[Inst]) {
    if !editor.unaligned_is_fast {
        return;
    }
    let mut group = SmallVec::<[Piece; 8]>::new();
    for (index, &inst) in run.iter().enumerate() {
        let store = editor.access(inst).expect("a run has only stores");
        let distance = group.first().and_then(|first| store.distance_from(&first.store, editor.dfg()));
        let piece = distance.map(|offset| Piece { store, offset: offset.into(), index });
        let apart =
            |piece: &Piece| group.iter().all(|other| piece.end() <= other.offset || other.end() <= piece.offset);
        match piece.filter(|piece| group.len() < MAX_GROUP && apart(piece)) {
            Some(piece) => group.push(piece),
            None => {
                join_group(editor, flow, &mut group);
                group.clear();
                group.push(Piece { store, offset: 0, index });
            }
        }
    }
    join_group(editor, flow, &mut group);
}

fn join_group(editor: &mut Editor, flow: Option<Flow>, group: &mut [Piece]) {
    group.sort_unstable_by_key(|piece| piece.offset);
    let mut rest = &*group;
    while let [first, _, ..] = rest {
        let adjacent = 1 + rest.windows(2).take(7).take_while(|pair| pair[0].end() == pair[1].offset).count();
        let fills_word = |&count: &usize| matches!(rest[count - 1].end() - first.offset, 2 | 4 | 8);
        let joined = (2..=adjacent).rev().filter(fills_word).find(|&count| {
            let pieces = &rest[..count];
            let joined = join_word(editor, pieces).or_else(|| join_constants(editor, pieces));
            joined.or_else(|| join_copies(editor, flow?, pieces)).is_some()
        });
        rest = &rest[joined.unwrap_or(1)..];
    }
}

/// `pieces` are adjacent, lowest first. One store of what `build` emits takes the place of the latest.
fn replace(editor: &mut Editor, pieces: &[Piece], place: Place, build: impl FnOnce(&mut FuncCursor) -> Value) {
    let latest = pieces.iter().max_by_key(|piece| piece.index).expect("there are pieces");
    editor.insert(latest.store.inst, |at| {
        let word = build(at);
        place.store(at, word);
    });
    pieces.iter().for_each(|piece| editor.remove(piece.store.inst));
}

/// The byte order of all of `pieces`.
fn common_order(editor: &Editor, pieces: &[Piece]) -> Option<Endianness> {
    Some(editor.order_of(&pieces[0].store)).filter(|&it| pieces.iter().all(|piece| editor.order_of(&piece.store) == it))
}

/// The word whose neighbouring fields are these, each as its bits and its size in bytes.
pub(super) fn joined_constant(fields: impl Iterator<Item = Option<(u64, u32)>>, order: Endianness) -> Option<u64> {
    let (mut word, mut width) = (0, 0);
    for field in fields {
        let (bits, size) = field?;
        let bits = bits & u64::MAX >> (64 - 8 * size);
        word = if order == Endianness::Big { word << (8 * size) | bits } else { word | bits << width };
        width += 8 * size;
    }
    Some(word)
}

fn join_constants(editor: &mut Editor, pieces: &[Piece]) -> Option<()> {
    let order = common_order(editor, pieces)?;
    let fields = pieces.iter().map(|Piece { store, .. }| Some((constant(editor.dfg(), store.value)?, store.size)));
    let bits = joined_constant(fields, order)?;
    let ty = Type::int_with_byte_size(pieces.iter().map(|piece| piece.store.size as u16).sum())?;
    (editor.costs.constant(ty.bits(), bits) < STEP * (pieces.len() as u32 - 1)).then_some(())?;
    let place = editor.place(&pieces[0].store, 0, order)?;
    applies!("constant_stores_join").then(|| replace(editor, pieces, place, |at| at.ins().iconst(ty, bits as i64)))
}

fn join_copies(editor: &mut Editor, flow: Flow, pieces: &[Piece]) -> Option<()> {
    let source =
        |Piece { store, .. }: &Piece| Access::loading(editor.dfg(), store.value).filter(|it| it.size == store.size);
    let loads: SmallVec<[Access; 8]> = pieces.iter().map(source).collect::<Option<_>>()?;
    let order = common_order(editor, pieces).filter(|&order| order == editor.order_of(&loads[0]))?;
    let stores = SmallVec::<[Inst; 8]>::from_iter(pieces.iter().map(|piece| piece.store.inst));
    let word = Neighbours::find(editor, flow, &loads, &stores)?;
    let place = editor.place(&pieces[0].store, 0, order)?;
    applies!("copies_join").then_some(())?;

    let loaded = word.load(editor);
    replace(editor, pieces, place, |_| loaded);
    loads.iter().for_each(|load| editor.remove_replaced_load(load));
    Some(())
}

fn join_word(editor: &mut Editor, pieces: &[Piece]) -> Option<()> {
    let dfg = editor.dfg();
    let whole = common_source(dfg, pieces)?;
    let source = Bits::of_value(whole, dfg.value_type(whole).bits());
    let in_memory = |Piece { store, .. }: &Piece| {
        let bits = trace(dfg, editor.costs, store.value, |value| value != whole).bits.slice(0, store.size * 8, false);
        if editor.order_of(store) == Endianness::Big { bits.swapped() } else { bits }
    };
    let stored: SmallVec<[Bits; 2]> = pieces.iter().map(in_memory).collect();
    let little: Bits = stored.iter().flat_map(Bits::iter).collect();
    let (order, field, rule) = match Field::find(&little, &source) {
        Some(field) => (Endianness::Little, field, "stores_join_little_endian"),
        None => (Endianness::Big, Field::find(&little.swapped(), &source)?, "stores_join_big_endian"),
    };
    let access_order = editor.order_to_access(order);
    // Each piece that goes saves its store and, as a rule, its shift.
    if field.cost(editor.costs) + u32::from(access_order != order) > 2 * (pieces.len() as u32 - 1) {
        return None;
    }
    let place = editor.place(&pieces[0].store, 0, access_order)?;
    applies!(rule).then_some(())?;

    replace(editor, pieces, place, |at| {
        let word = field.emit(at, whole);
        if access_order == order { word } else { at.ins().bswap(word) }
    });
    Some(())
}

/// The nearest value that all pieces are moved from. All but two may be zero, as the top of an extended value is.
fn common_source(dfg: &DataFlowGraph, pieces: &[Piece]) -> Option<Value> {
    let sources = |value| successors(Some(value), |&value| Some(moved_from(dfg, value)?.0)).take(MAX_MOVES);
    let values = || pieces.iter().map(|piece| piece.store.value).filter(|&value| constant(dfg, value) != Some(0));
    sources(values().nth(1)?).find(|&source| values().all(|value| sources(value).any(|other| other == source)))
}
