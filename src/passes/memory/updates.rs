//! Narrows a store that writes most of a word back as it was loaded.

use super::access::Access;
use super::bits::{Bit, Bits};
use super::editor::{Editor, Place};
use super::field::Field;
use super::stalls::{Flow, Footprint};
use super::survey::Survey;
use super::trace::{merged_from, trace};
use crate::analysis::classes::definition;
use crate::analysis::moves::with_constant;
use crate::ir::{Endianness, Inst, InstBuilder, InstructionData, Opcode, Value, types};
use crate::passes::switch::applies;
use smallvec::{SmallVec, smallvec};

/// The most values that are merged into one word.
const MAX_TERMS: usize = 5;

pub(super) fn narrow(editor: &mut Editor, survey: &Survey, flow: Flow, inst: Inst) -> Option<()> {
    let store = editor.access(inst)?;
    if editor.uses(store.value) != 1 || editor.dfg().value_type(store.value).bits() > 64 {
        return None;
    }
    narrow_insertion(editor, survey, flow, &store).or_else(|| narrow_constant_update(editor, survey, flow, &store))
}

/// `[p] = ([p] & mask) | y`, where `y` fills the bytes that `mask` clears: stores only those.
fn narrow_insertion(editor: &mut Editor, survey: &Survey, flow: Flow, store: &Access) -> Option<()> {
    let (opcode, mut terms) = terms(editor, store.value)?;
    let dfg = editor.dfg();
    let stored =
        |term| trace(dfg, editor.costs, term, |value| editor.uses(value) == 1).bits.slice(0, store.size * 8, false);
    let (index, (word, kept)) = terms
        .iter()
        .enumerate()
        .find_map(|(index, &term)| Some((index, kept(editor, survey, store, &stored(term))?)))?;
    terms.remove(index);

    let cleared = !kept & u64::MAX >> (64 - store.size * 8);
    let (start, width) = (cleared.trailing_zeros(), cleared.count_ones());
    if start % 8 != 0 || !matches!(width, 8 | 16 | 32) || cleared >> start != (1 << width) - 1 {
        return None;
    }
    let ty = types::Type::int(width as u16)?;
    let mut fields = SmallVec::<[(Value, Field); 2]>::new();
    for &term in &terms {
        if trace(dfg, editor.costs, term, |_| true).bits.possible() & kept != 0 {
            return None;
        }
        let as_field = |bits: Bits| {
            let wanted = bits.slice(start as i32, width, false);
            let source =
                wanted.iter().find_map(|bit| if let Bit::Value(source, _) = bit { Some(source) } else { None })?;
            Some((source, Field::find(&wanted, &Bits::of_value(source, dfg.value_type(source).bits()))?))
        };
        let opaque = || Bits::of_value(term, dfg.value_type(term).bits());
        fields.push(as_field(stored(term)).or_else(|| as_field(opaque()))?);
    }
    let place = place_of_bits(editor, flow, store, word, start, width)?;
    applies!("store_narrows_to_inserted_field").then_some(())?;

    editor.insert(store.inst, |at| {
        let pieces: SmallVec<[Value; 2]> = fields.iter().map(|&(source, field)| field.emit(at, source)).collect();
        let merged = pieces.into_iter().reduce(|x, y| {
            let (inst, dfg) = at.ins().Binary(opcode, ty, x, y);
            dfg.first_result(inst)
        });
        place.store(at, merged.expect("a merge has two terms"));
    });
    editor.remove(store.inst);
    Some(())
}

/// `[p] op= k`, where `k` fits no immediate but changes only one half of the word: updates that half.
fn narrow_constant_update(editor: &mut Editor, survey: &Survey, flow: Flow, store: &Access) -> Option<()> {
    let dfg = editor.dfg();
    let InstructionData::Binary { opcode, args } = definition(dfg, store.value)? else { return None };
    let (word, constant) = with_constant(dfg, args)?;
    let word = dfg.resolve_aliases(word);
    let changed = match opcode {
        Opcode::Bor | Opcode::Bxor => constant,
        Opcode::Band => !constant,
        _ => return None,
    };
    if store.size != 8 || editor.costs.constant(64, constant) == 0 || !is_written_back(editor, survey, word, store) {
        return None;
    }
    let start = [0, 32, 8, 16, 24].into_iter().find(|start| changed & !(0xffff_ffff << start) == 0)?;
    (editor.costs.constant(32, constant >> start) == 0).then_some(())?;
    let place = place_of_bits(editor, flow, store, word, start, 32)?;
    applies!("update_narrows_to_changed_half").then_some(())?;

    editor.insert(store.inst, |at| {
        let half = place.load(at, Opcode::Load, types::I32);
        let constant = at.ins().iconst(types::I32, i64::from((constant >> start) as u32));
        let (inst, dfg) = at.ins().Binary(opcode, types::I32, half, constant);
        let half = dfg.first_result(inst);
        place.store(at, half);
    });
    editor.remove(store.inst);
    Some(())
}

/// The operands of a tree of one merging instruction. A sum is left whole, since its terms may carry.
fn terms(editor: &Editor, root: Value) -> Option<(Opcode, SmallVec<[Value; MAX_TERMS]>)> {
    let (opcode, [x, y]) = merged_from(editor.dfg(), root)?;
    let mut terms: SmallVec<[Value; MAX_TERMS]> = smallvec![x, y];
    let mut next = 0;
    while opcode != Opcode::Iadd && next < terms.len() && terms.len() < MAX_TERMS {
        match merged_from(editor.dfg(), terms[next]) {
            Some((inner, [x, y])) if inner == opcode && editor.uses(terms[next]) == 1 => {
                terms[next] = x;
                terms.push(y);
            }
            _ => next += 1,
        }
    }
    Some((opcode, terms))
}

/// If `bits` are the word that `store` overwrites, with some cleared: that word, and a mask of the others.
fn kept(editor: &Editor, survey: &Survey, store: &Access, bits: &Bits) -> Option<(Value, u64)> {
    let Bit::Value(word, _) = bits.iter().find(|&bit| bit != Bit::Zero)? else { return None };
    let mask = bits.possible();
    (is_written_back(editor, survey, word, store) && *bits == Bits::of_value(word, bits.width()).masked(mask))
        .then_some((word, mask))
}

/// Whether `word` is loaded from the bytes that `store` overwrites, is still what they hold, and has one use.
fn is_written_back(editor: &Editor, survey: &Survey, word: Value, store: &Access) -> bool {
    Access::loading(editor.dfg(), word).is_some_and(|load| {
        editor.uses(word) == 1
            && survey.times[load.inst].now > 0
            && survey.times[load.inst].last_effect == survey.times[store.inst].last_effect
            && (load.size, editor.order_of(&load)) == (store.size, editor.order_of(store))
            && load.distance_from(store, editor.dfg()) == Some(0)
    })
}

/// Where `store` puts `width` of its bits from `start` up, unless a store of those alone is slower than loading
/// `word` and writing it back.
fn place_of_bits(
    editor: &mut Editor,
    flow: Flow,
    store: &Access,
    word: Value,
    start: u32,
    width: u32,
) -> Option<Place> {
    let order = editor.order_of(store);
    let below = if order == Endianness::Big { store.size * 8 - start - width } else { start };
    (editor.unaligned_is_fast || below % width == 0).then_some(())?;
    let (distance, load) = (below as i32 / 8, editor.dfg().value_def(word).inst()?);
    if flow.store_may_delay(editor.func(), store.inst, Footprint::beside(store, distance, width / 8), load) {
        return None;
    }
    editor.place(store, distance, order)
}
