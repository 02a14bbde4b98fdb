//! Replaces a value that is made of loaded bits with a field of one load: a narrower one, or a wider one.

use super::access::Access;
use super::bits::{Bit, Bits};
use super::editor::{Editor, Place};
use super::field::Field;
use super::stalls::{Flow, Footprint};
use super::survey::{Root, Survey};
use super::trace::{Traced, extended_load, trace};
use crate::cursor::FuncCursor;
use crate::ir::{Endianness, InstBuilder, Opcode, Type, Value};
use crate::passes::switch::applies;
use smallvec::SmallVec;

/// How far from the first load the others may begin, in bytes. Offsets here count from that far below it.
const REACH: i32 = 16;

/// One of the loads that the value is made of.
struct Part {
    load: Access,
    offset: u32,
    /// It has other users, which must take their bits from the new load: memory is never read twice.
    shared: bool,
}

/// The new load, and how the value and the shared parts come out of it.
struct Word {
    offset: u32,
    size: u32,
    order: Endianness,
    field: Field,
    shared: SmallVec<[(Value, Field); 2]>,
    cost: u32,
}

pub(super) fn fold(editor: &mut Editor, survey: &Survey, flow: Flow, root: Root) -> Option<()> {
    let (traced, parts) = take_apart(editor, survey, root)?;
    let word = words(editor, &traced.bits, &parts).min_by_key(|word| word.cost)?;
    let first = &parts[0].load;
    let saved = traced.cost + parts.len() as u32 - 1;
    // A bare narrow load saves nothing here, but its user may take it as a memory operand.
    if word.cost >= saved && (word.cost > 0 || word.size >= first.size) {
        return None;
    }
    let distance = word.offset as i32 - REACH;
    let is_within = |part: &Part| part.offset <= word.offset && word.offset + word.size <= part.offset + part.load.size;
    if !parts.iter().any(is_within)
        && flow.load_may_wait(editor.func(), first.inst, Footprint::beside(first, distance, word.size), &[])
    {
        return None;
    }
    let access_order = editor.order_to_access(word.order);
    let place = editor.place(first, distance, access_order)?;
    let rule = match (parts.len(), word.order) {
        (1, _) => "load_narrows_to_field",
        (_, Endianness::Little) => "loads_join_little_endian",
        (_, Endianness::Big) => "loads_join_big_endian",
    };
    applies!(rule).then_some(())?;

    let loaded = editor.insert(first.inst, |at| word.emit(at, place, access_order, traced.bits.ty()));
    for &(part, field) in &word.shared {
        editor.replace(part, |at| field.emit(at, loaded));
    }
    editor.replace(root.value, |at| word.field.emit(at, loaded));
    parts.iter().for_each(|part| editor.remove_replaced_load(&part.load));
    Some(())
}

/// The root as bits of memory, and its loads with the earliest first. All of them may be moved up to that one.
fn take_apart(editor: &Editor, survey: &Survey, root: Root) -> Option<(Traced, SmallVec<[Part; 8]>)> {
    let dfg = editor.dfg();
    let store = root.store.and_then(|store| editor.access(store)).filter(|_| editor.uses(root.value) == 1);
    if editor.uses(root.value) == 0 || root.store.is_some() && store.is_none() || dfg.value_type(root.value).bits() > 64
    {
        return None;
    }
    let mut shared = SmallVec::<[Value; 4]>::new();
    let Traced { mut bits, cost } = trace(dfg, editor.costs, root.value, |value| {
        value == root.value
            || editor.uses(value) == 1
            || extended_load(dfg, value).inspect(|load| shared.push(load.value)).is_some()
    });
    if let Some(store) = store {
        bits = bits.masked(u64::MAX >> (64 - store.size * 8));
    }

    let mut loads = SmallVec::<[Access; 8]>::new();
    for bit in bits.iter() {
        match bit {
            Bit::Value(value, _) if loads.iter().all(|load| load.value != value) => {
                loads.push(Access::loading(dfg, value)?)
            }
            _ => {}
        }
    }
    loads.sort_unstable_by_key(|load| survey.times[load.inst].now);
    let first = *loads.first()?;
    let start = survey.times[first.inst].now;
    let part = |load: Access| {
        let distance = load.distance_from(&first, dfg).filter(|distance| distance.unsigned_abs() <= REACH as u32)?;
        let movable = start > 0 && survey.times[load.inst].earliest <= start;
        movable.then(|| Part { load, offset: (distance + REACH) as u32, shared: shared.contains(&load.value) })
    };
    let parts: SmallVec<[Part; 8]> = loads.into_iter().map(part).collect::<Option<_>>()?;
    if matches!(parts[..], [Part { shared: true, .. }]) {
        return None;
    }

    let loaded: SmallVec<[Bits; 2]> = parts.iter().map(|part| part.bits(editor)).collect();
    let in_memory = |bit| match bit {
        Bit::Value(value, at) => {
            Some(loaded[parts.iter().position(|part| part.load.value == value)?].get(at.into(), false))
        }
        _ => Some(bit),
    };
    Some((Traced { bits: bits.iter().map(in_memory).collect::<Option<_>>()?, cost }, parts))
}

/// Every load that `wanted` is a field of, smallest first. It reads only bytes that the parts read, and all of
/// those if they may trap.
fn words<'a>(editor: &'a Editor, wanted: &'a Bits, parts: &'a [Part]) -> impl Iterator<Item = Word> + 'a {
    let read = parts.iter().fold(0, |read, part| read | byte_set(part.offset, part.load.size));
    let needed = wanted.iter().fold(if parts[0].load.flags.notrap() { 0 } else { read }, |needed, bit| match bit {
        Bit::Memory(offset, _) => needed | byte_set(offset.into(), 1),
        _ => needed,
    });
    let sizes = [1, 2, 4, 8].into_iter().filter(|size| size * 8 <= wanted.width());
    let spans =
        sizes.flat_map(move |size| (0..size).map(move |below| (needed.trailing_zeros().saturating_sub(below), size)));
    let allowed = move |&(offset, size): &(u32, u32)| {
        let aligned = matches!(parts, [part] if offset.abs_diff(part.offset) % size == 0);
        let bytes = byte_set(offset, size);
        bytes & !read == 0 && needed & !bytes == 0 && (aligned || editor.unaligned_is_fast)
    };
    let orders = [editor.native_order, Endianness::Little, Endianness::Big];
    spans.filter(allowed).filter_map(move |(offset, size)| {
        let orders = if size == 1 { &orders[..1] } else { &orders[1..] };
        orders
            .iter()
            .filter_map(|&order| Word::new(editor, offset, size, order, wanted, parts))
            .min_by_key(|word| word.cost)
    })
}

fn byte_set(offset: u32, size: u32) -> u64 {
    ((1 << size) - 1) << offset
}

impl Part {
    /// The bits of the load's result.
    fn bits(&self, editor: &Editor) -> Bits {
        let Access { value, size, signed, .. } = self.load;
        let width = editor.dfg().value_type(value).bits();
        Bits::of_memory(self.offset, size, editor.order_of(&self.load)).slice(0, width, signed)
    }
}

impl Word {
    fn new(editor: &Editor, offset: u32, size: u32, order: Endianness, wanted: &Bits, parts: &[Part]) -> Option<Self> {
        let source = Bits::of_memory(offset, size, order);
        let field = Field::find(wanted, &source)?;
        let taken = |part: &Part| {
            let bits = Some(part.bits(editor)).filter(|bits| bits.width() <= 64)?;
            Some((part.load.value, Field::find(&bits, &source)?))
        };
        let shared: SmallVec<_> = parts.iter().filter(|part| part.shared).map(taken).collect::<Option<_>>()?;
        // An extension is free only as part of the load.
        let swap = if order == editor.order_to_access(order) { 0 } else { 1 + u32::from(field.signed) };
        let cost = field.cost(editor.costs) + swap + 2 * shared.len() as u32;
        Some(Self { offset, size, order, field, shared, cost })
    }

    /// Where only the field needs the word, it is loaded extended to `ty`.
    fn emit(&self, at: &mut FuncCursor, place: Place, access_order: Endianness, ty: Type) -> Value {
        let own_type = Type::int_with_byte_size(self.size as u16).expect("a word has an integer's size");
        if access_order != self.order {
            let word = place.load(at, Opcode::Load, own_type);
            return at.ins().bswap(word);
        }
        let opcode = match (self.size, self.field.signed) {
            _ if own_type == ty || !self.shared.is_empty() => return place.load(at, Opcode::Load, own_type),
            (1, false) => Opcode::Uload8,
            (1, true) => Opcode::Sload8,
            (2, false) => Opcode::Uload16,
            (2, true) => Opcode::Sload16,
            (_, false) => Opcode::Uload32,
            (_, true) => Opcode::Sload32,
        };
        place.load(at, opcode, ty)
    }
}
