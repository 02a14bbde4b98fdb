//! Random functions of a pointer and two numbers, each a foldable shape that is spoilt now and then.

use std::fmt::{Display, Write};

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// Every access begins and ends within this many bytes of the pointer.
pub const SPAN: i64 = 18;

pub fn function(rng: &mut StdRng, mixed_orders: bool) -> String {
    let flags = *["notrap", "notrap", "notrap", "", "user1"].choose(rng).unwrap();
    let mut writer = Writer { rng, mixed_orders, flags, body: String::new(), values: 2, results: Vec::new() };
    match writer.rng.random_range(0..15) {
        0..3 => writer.joined_loads(),
        3..5 => writer.field_of_load(),
        5..7 => writer.split_store(),
        7..9 => writer.update(),
        9..11 => writer.set_or_copy(),
        11..13 => writer.compared_pieces(),
        _ => writer.state(),
    }
    let Writer { body, results, .. } = writer;
    let list = |item: fn(&Value) -> String| results.iter().map(item).collect::<Vec<_>>().join(", ");
    let returns = if results.is_empty() { String::new() } else { format!("-> {}", list(|v| format!("i{}", v.bits))) };
    let results = list(Value::to_string);
    format!(
        "function %f(i64, i64, i64) {returns} tail {{\nblock0(v0: i64, v1: i64, v2: i64):\n{body}return {results}\n}}"
    )
}

#[derive(Clone, Copy)]
struct Value {
    number: u32,
    bits: u32,
}

impl Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "v{}", self.number)
    }
}

const POINTER: Value = Value { number: 0, bits: 64 };
const X: Value = Value { number: 1, bits: 64 };

struct Writer<'a> {
    rng: &'a mut StdRng,
    mixed_orders: bool,
    flags: &'static str,
    body: String,
    values: u32,
    results: Vec<Value>,
}

impl Writer<'_> {
    fn joined_loads(&mut self) {
        let bits = self.pick(&[16, 32, 32, 64, 64]);
        let mut terms = Vec::new();
        for (offset, size, place) in self.pieces(bits) {
            let piece = self.load(offset, size, bits);
            self.maybe_share(piece);
            terms.push(self.with_constant("ishl", piece, place.into()));
            self.maybe_interrupt();
        }
        let word = self.merge(terms);
        let word = if self.rarely() { self.move_bits(word) } else { word };
        self.results.push(word);
    }

    fn field_of_load(&mut self) {
        let (size, offset) = (self.pick(&[2, 4, 8, 8]), self.pick(&[0, 1, 8]));
        let bits = self.pick(&[size * 8, 64]);
        let mut value = self.load(offset, size, bits);
        self.maybe_interrupt();
        for _ in 0..self.rng.random_range(1..4) {
            self.maybe_share(value);
            value = self.move_bits(value);
        }
        if self.rarely() { self.store(value, 16, 1) } else { self.results.push(value) }
    }

    fn split_store(&mut self) {
        let bits = self.pick(&[16, 32, 64]);
        let mut word = if self.rarely() { self.load(8, bits / 8, bits) } else { self.resize(X, bits) };
        while self.rng.random_ratio(1, 3) {
            word = self.move_bits(word);
        }
        let word = self.resize(word, bits);
        for (offset, size, place) in self.pieces(bits) {
            let shift = self.pick(&["ushr", "ushr", "sshr"]);
            let mut piece = self.with_constant(shift, word, place.into());
            if self.rng.random_ratio(1, 3) {
                piece = self.with_constant("band", piece, (1 << (8 * size)) - 1);
            }
            self.store(piece, offset, size);
            self.maybe_interrupt();
        }
    }

    fn update(&mut self) {
        let (bits, offset) = (self.pick(&[16, 32, 64, 64]), self.pick(&[0, 3, 8]));
        let width = self.pick(&[8, 8, 16, 32]).min(bits / 2);
        let place = 8 * self.rng.random_range(0..=(bits - width) / 8);
        let field = ((1u64 << width) - 1) << place;
        let old = self.load(offset, bits / 8, bits);
        self.maybe_share(old);
        self.maybe_interrupt();
        let new = if self.rng.random_ratio(1, 3) {
            let (op, changed) = (self.pick(&["bor", "bxor", "band"]), self.rng.random::<u64>() & field);
            self.with_constant(op, old, if op == "band" { !changed } else { changed })
        } else {
            let mut terms = vec![self.with_constant("band", old, !field)];
            for number in 1..self.pick(&[2, 2, 3]) {
                let source = if self.rarely() { self.constant(64, 0x1234_5678) } else { Value { number, bits: 64 } };
                let source = self.resize(source, bits);
                let amount = self.pick(&[0, place, place, place + 3]);
                let source = self.with_constant("ishl", source, amount.into());
                let mask = if self.rarely() { field << 1 } else { field & self.pick(&[!0, !0, 0x0f0f_0f0f_0f0f_0f0f]) };
                terms.push(self.with_constant("band", source, mask));
            }
            self.merge(terms)
        };
        let offset = offset + u32::from(self.rarely());
        self.store(new, offset, bits / 8);
    }

    /// The source of a copy may overlap its target.
    fn set_or_copy(&mut self) {
        let (bits, distance, copies) = (self.pick(&[16, 32, 64]), self.pick(&[1, 2, 8]), self.rng.random());
        let (loads_first, mut pending) = (self.rng.random_ratio(3, 4), Vec::new());
        for (offset, size, _) in self.pieces(bits) {
            let constant = self.rng.random();
            let piece = match copies {
                true => self.load((offset + distance) % 14, size, size * 8),
                false => self.constant(size * 8, constant),
            };
            if loads_first {
                pending.push((piece, offset, size))
            } else {
                self.store(piece, offset, size)
            }
            self.maybe_interrupt();
        }
        for (piece, offset, size) in pending {
            self.store(piece, offset, size);
            self.maybe_interrupt();
        }
    }

    fn compared_pieces(&mut self) {
        let (bits, with_loads) = (self.pick(&[16, 16, 32]), self.rng.random());
        let (condition, join) = self.pick(&[("eq", "band"), ("ne", "bor"), ("eq", "band"), ("eq", "bor")]);
        let mut tests = Vec::new();
        for (offset, size, _) in self.pieces(bits) {
            let (own, constant) = (self.load(offset, size, size * 8), self.pick(&[0, 0, 1]));
            let other =
                if with_loads { self.load(offset + 4, size, size * 8) } else { self.constant(size * 8, constant) };
            tests.push(self.define(8, format!("icmp {condition} {own}, {other}")));
            self.maybe_interrupt();
        }
        let all = tests.into_iter().reduce(|x, y| self.define(8, format!("{join} {x}, {y}")));
        self.results.extend(all);
    }

    /// Accesses of every size that meet each other.
    fn state(&mut self) {
        let mut sum = X;
        for _ in 0..self.rng.random_range(3..8) {
            let (offset, size) = (self.pick(&[0, 0, 1, 2, 4, 8]), self.pick(&[1, 2, 4, 8]));
            if self.rng.random() {
                let loaded = self.load(offset, size, 64);
                sum = self.define(64, format!("iadd {sum}, {loaded}"));
            } else {
                self.store(sum, offset, size);
            }
            self.maybe_interrupt();
        }
        self.results.push(sum);
    }

    /// The offset, size and lowest bit of each piece of a word, in any order.
    fn pieces(&mut self, bits: u32) -> Vec<(u32, u32, u32)> {
        let total = self.pick(&[bits / 8, bits / 8, bits / 8, 2, 3]).min(bits / 8);
        let (base, reversed) = (self.pick(&[0, 0, 1, 8]), self.rng.random());
        let (mut pieces, mut low) = (Vec::new(), 0);
        while low < total {
            let size =
                Some(self.pick(&[1, 1, 1, 1, 2, 4])).filter(|&size| size < total && low + size <= total).unwrap_or(1);
            let offset = base + if reversed { total - low - size } else { low };
            pieces.push((offset + u32::from(self.very_rarely()), size, low * 8 + u32::from(self.very_rarely())));
            low += size;
        }
        pieces.shuffle(self.rng);
        pieces
    }

    /// A tree of any shape.
    fn merge(&mut self, mut terms: Vec<Value>) -> Value {
        let op = self.pick(&["bor", "bor", "bxor", "iadd"]);
        while terms.len() > 1 {
            terms.shuffle(self.rng);
            let (x, y) = (terms.remove(0), terms.remove(0));
            terms.push(self.define(x.bits, format!("{op} {x}, {y}")));
        }
        terms[0]
    }

    fn move_bits(&mut self, value: Value) -> Value {
        let amount = 8 * self.rng.random_range(0..8) + if self.rarely() { 3 } else { 0 };
        match self.pick(&["ushr", "ushr", "sshr", "ishl", "rotl", "band", "band", "resize", "resize", "bswap"]) {
            "band" => {
                let mask = self.pick(&[0xff, 0xff, 0xffff, 0xffff_ffff, 0x7f, 0xf0f]) << self.pick(&[0, 0, amount]);
                self.with_constant("band", value, mask)
            }
            "bswap" if value.bits > 8 => self.define(value.bits, format!("bswap {value}")),
            op @ ("ushr" | "sshr" | "ishl") => self.with_constant(op, value, amount),
            "rotl" if value.bits >= 32 => self.with_constant("rotl", value, amount),
            _ => {
                let bits = self.pick(&[8, 16, 32, 64]);
                let extend = self.pick(&["uextend", "sextend"]);
                self.resize_by(extend, value, bits)
            }
        }
    }

    /// Something that no access may cross, or that one may.
    fn maybe_interrupt(&mut self) {
        if !self.very_rarely() {
            return;
        }
        let (offset, flags) = (self.rng.random_range(0..SPAN), self.pick(&["notrap", "", "user1"]));
        match self.rng.random_range(0..3) {
            0 => writeln!(self.body, "istore8 {flags} v2, v0+{offset}").unwrap(),
            1 => writeln!(self.body, "trapz v2, user2").unwrap(),
            _ => {
                let loaded = self.define(8, format!("load.i8 {flags} v0+{offset}"));
                self.results.push(loaded);
            }
        }
    }

    fn maybe_share(&mut self, value: Value) {
        if self.very_rarely() {
            self.results.push(value);
        }
    }

    fn load(&mut self, offset: u32, size: u32, bits: u32) -> Value {
        let (flags, address) = (self.flags(offset, size), self.address(offset));
        let (sign, width) = (if self.very_rarely() { 's' } else { 'u' }, size * 8);
        if width == bits || self.rng.random() {
            let loaded = self.define(width, format!("load.i{width} {flags} {address}"));
            return self.resize_by(&format!("{sign}extend"), loaded, bits);
        }
        let ty = if size == 4 { String::new() } else { format!(".i{bits}") };
        self.define(bits, format!("{sign}load{width}{ty} {flags} {address}"))
    }

    fn store(&mut self, value: Value, offset: u32, size: u32) {
        let (flags, address) = (self.flags(offset, size), self.address(offset));
        if value.bits > size * 8 && self.rng.random() {
            writeln!(self.body, "istore{} {flags} {value}, {address}", size * 8).unwrap();
        } else {
            let value = self.resize(value, size * 8);
            writeln!(self.body, "store {flags} {value}, {address}").unwrap();
        }
    }

    fn flags(&mut self, offset: u32, size: u32) -> String {
        let trap = if self.very_rarely() { self.pick(&["notrap", "", "user1"]) } else { self.flags };
        let order = if self.mixed_orders { self.pick(&["", "", "little", "big"]) } else { self.pick(&["", "little"]) };
        format!("{trap} {order} {}", if offset.is_multiple_of(size) && self.rng.random() { "aligned" } else { "" })
    }

    /// The offset may be part of the address, and may leave no room in the instruction's own.
    fn address(&mut self, offset: u32) -> String {
        let offset = i64::from(offset);
        let own = if self.very_rarely() {
            self.pick(&[i32::MAX, i32::MIN]).into()
        } else {
            self.pick(&[offset, offset, 0, -2])
        };
        let base = if own == offset { POINTER } else { self.with_constant("iadd", POINTER, (offset - own) as u64) };
        format!("{base}{own:+}")
    }

    fn resize(&mut self, value: Value, bits: u32) -> Value {
        self.resize_by("uextend", value, bits)
    }

    fn resize_by(&mut self, extend: &str, value: Value, bits: u32) -> Value {
        let op = if bits < value.bits { "ireduce" } else { extend };
        if bits == value.bits { value } else { self.define(bits, format!("{op}.i{bits} {value}")) }
    }

    fn with_constant(&mut self, op: &str, value: Value, constant: u64) -> Value {
        let constant = self.constant(value.bits, constant);
        self.define(value.bits, format!("{op} {value}, {constant}"))
    }

    fn constant(&mut self, bits: u32, constant: u64) -> Value {
        self.define(bits, format!("iconst.i{bits} {:#x}", constant & u64::MAX >> (64 - bits)))
    }

    fn define(&mut self, bits: u32, instruction: String) -> Value {
        self.values += 1;
        writeln!(self.body, "v{} = {instruction}", self.values).unwrap();
        Value { number: self.values, bits }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(self.rng).unwrap()
    }

    fn rarely(&mut self) -> bool {
        self.rng.random_ratio(1, 8)
    }

    fn very_rarely(&mut self) -> bool {
        self.rng.random_ratio(1, 20)
    }
}
