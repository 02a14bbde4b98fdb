//! Rewrites the text of a function in today's spelling.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use cranelift_codegen::ir::immediates::Imm64;
use cranelift_codegen::ir::{Opcode, Value};

use super::super::lines::{Line, is_separator};
use super::finish::Mark;
use super::words::{Instruction, numbered, replace, words};

/// Trap codes had these names until 0.113. Each has the number that Wasmtime gives it now.
const TRAPS: [(&str, u32); 8] = [
    ("heap_misaligned", 5),
    ("table_oob", 6),
    ("icall_null", 7),
    ("bad_sig", 8),
    ("unreachable", 12),
    ("interrupt", 13),
    ("null_reference", 16),
    ("null_i31ref", 17),
];
const USER_TRAPS: std::ops::RangeInclusive<u32> = 1..=250;
/// These were the only alias regions until 0.133.
const REGIONS: [&str; 3] = ["heap", "table", "vmctx"];
/// A symbol prints the index of its name, and not the name. It gets one here, apart from every function's.
const SYMBOL_NAMESPACE: u32 = u32::MAX;

pub(in crate::input) struct Respelled {
    /// As many lines as before, without their comments.
    pub text: String,
    pub(super) marks: Vec<(Value, Mark)>,
    /// Names that the reader would refuse, by what stands for them.
    pub(super) names: HashMap<String, String>,
}

/// How to read one function.
struct Speller<'a> {
    pointer: &'a str,
    names_symbols: bool,
    next_value: u32,
    /// The numbers of `userN` that are taken.
    user_traps: BTreeSet<u32>,
    traps: HashMap<String, u32>,
    /// The old regions that are used, each with its number.
    regions: Vec<(&'static str, u32)>,
    next_region: u32,
    done: Respelled,
}

impl Respelled {
    /// `pointer` is the type of an address. Without `names_symbols`, a symbol's name stays as it is written.
    pub fn new<'a>(lines: impl Iterator<Item = Line<'a>>, pointer: &str, names_symbols: bool) -> Self {
        let lines = Vec::from_iter(lines);
        let done = Respelled { text: String::new(), marks: Vec::new(), names: HashMap::new() };
        let (user_traps, traps, regions) = Default::default();
        let mut speller =
            Speller { pointer, names_symbols, next_value: 0, user_traps, traps, regions, next_region: 0, done };
        for word in lines.iter().flat_map(|line| words(line.code).map(|word| &line.code[word])) {
            let after = |prefix| numbered(word, prefix).map_or(0, |number| number.saturating_add(1));
            speller.next_value = speller.next_value.max(after("v"));
            speller.next_region = speller.next_region.max(after("region"));
            speller.user_traps.extend(numbered(word, "user"));
        }

        let mut respelled = Vec::from_iter(lines.iter().map(|line| speller.line(line)));
        let declarations =
            speller.regions.iter().map(|(name, number)| format!("region{number} = {number} \"{name}\" "));
        if let Some(first_block) = lines.iter().position(|line| numbered(line.keyword(), "block").is_some()) {
            respelled[first_block].insert_str(0, &String::from_iter(declarations));
        }
        Respelled { text: respelled.join("\n"), ..speller.done }
    }
}

impl Speller<'_> {
    fn line(&mut self, line: &Line) -> String {
        let keyword = line.keyword();
        let declares = |prefix| numbered(keyword, prefix).is_some();
        // Proof-carrying code went in 0.131. Its facts and memory types changed no code.
        if declares("mt") {
            return String::new();
        }
        let code = without_facts(line.code);
        let code = self.with_plain_name(&code);
        let has_signature = keyword == "function" || declares("sig") || declares("fn");
        let is_context = declares("gv") && code.ends_with("vmctx");
        let code = replace(&code, |word| match word {
            "r32" => Some("i32".into()),
            "r64" => Some("i64".into()),
            "cold" if has_signature => Some("fast".into()),
            "wasmtime_system_v" => Some("system_v".into()),
            "patchable" if has_signature && code.trim_end_matches([' ', '{']).ends_with(word) => {
                Some("preserve_all".into())
            }
            _ if has_signature || is_context => None,
            "checked" => Some(String::new()),
            _ => self.region(word).or_else(|| self.trap(word)).or_else(|| self.symbol(word)),
        });
        let code = with_tags_first(&code);
        self.instruction(&Instruction::split(&code)).unwrap_or_else(|| code.into_owned())
    }

    /// A front end may name a function anything, and the reader takes only letters, digits and `_`.
    fn with_plain_name<'c>(&mut self, code: &'c str) -> Cow<'c, str> {
        let Some(start) = code.find('%').filter(|&at| !code[..at].contains('"')) else { return code.into() };
        let is_symbol = code[..start].contains("symbol");
        let ends = |c: char| c.is_whitespace() || c == '(' || (is_symbol && matches!(c, '+' | '-'));
        let name = code[start + 1..].split(ends).next().unwrap_or("");
        if !name.contains(is_separator) || name.contains(char::is_control) {
            return code.into();
        }
        let plain = String::from_iter(name.bytes().map(|byte| format!("_{byte:02x}")));
        let code = format!("{}%{plain}{}", &code[..start], &code[start + 1 + name.len()..]);
        self.done.names.insert(format!("%{plain}"), name.to_owned());
        code.into()
    }

    fn region(&mut self, word: &str) -> Option<String> {
        let name = REGIONS.into_iter().find(|&name| name == word)?;
        let known = self.regions.iter().find(|region| region.0 == name).map(|region| region.1);
        let number = known.unwrap_or_else(|| {
            self.regions.push((name, self.next_region + self.regions.len() as u32));
            self.regions[self.regions.len() - 1].1
        });
        Some(format!("region{number}"))
    }

    /// Codes that differed still do.
    fn trap(&mut self, word: &str) -> Option<String> {
        let named = TRAPS.iter().find(|trap| trap.0 == word).map(|trap| trap.1);
        named.or_else(|| numbered(word, "user").filter(|number| !USER_TRAPS.contains(number)))?;
        if !self.traps.contains_key(word) {
            let free = named.into_iter().chain(USER_TRAPS.rev()).find(|number| !self.user_traps.contains(number))?;
            self.user_traps.insert(free);
            self.traps.insert(word.into(), free);
        }
        Some(format!("user{}", self.traps[word]))
    }

    fn symbol(&self, word: &str) -> Option<String> {
        numbered(word, "userextname").filter(|_| self.names_symbols).map(|index| format!("u{SYMBOL_NAMESPACE}:{index}"))
    }

    /// `None` if the instruction is still there, or is too malformed to rewrite.
    fn instruction(&mut self, inst: &Instruction) -> Option<String> {
        let &Instruction { place, results, opcode, ty, operands } = inst;
        let (pointer, fresh) = (self.pointer, format!("v{}", self.next_value));
        let last = || operands.rsplit_once(',').map(|(first, last)| (first, last.trim()));
        let (before, inst) = match opcode {
            "band_not" | "bor_not" | "bxor_not" => {
                let (first, second) = last()?;
                let plain = opcode.trim_end_matches("_not");
                // Only the first operand is sure to be defined above, so the type comes from it.
                self.mark(results, Mark::Not)?;
                (None, format!("{plain}{ty} {first}, {second}"))
            }
            "stack_load" => (Some(format!("stack_addr.{pointer} {operands}")), format!("load{ty} notrap {fresh}")),
            "stack_store" => {
                let (value, slot) = last()?;
                (Some(format!("stack_addr.{pointer} {slot}")), format!("store{ty} notrap {value}, {fresh}"))
            }
            "dynamic_stack_load" => {
                (Some(format!("dynamic_stack_addr.{pointer} {operands}")), format!("load{ty} notrap aligned {fresh}"))
            }
            "dynamic_stack_store" => {
                let (value, slot) = last()?;
                (
                    Some(format!("dynamic_stack_addr.{pointer} {slot}")),
                    format!("store{ty} notrap aligned {value}, {fresh}"),
                )
            }
            "global_value" => {
                self.mark(results, Mark::Global).map(|()| (None, format!("symbol_value{ty} {operands}")))?
            }
            "null" => (None, format!("iconst{ty} 0")),
            "is_null" | "is_invalid" => {
                self.mark(results, Mark::Immediate { bits: -i64::from(opcode == "is_invalid"), is_first: false })?;
                (None, format!("icmp{ty} eq {operands}, {operands}"))
            }
            "x86_blendv" => (None, format!("blendv{ty} {operands}")),
            "patchable_call" => (None, format!("call {operands}")),
            _ => {
                let plain = opcode.strip_suffix("_imm").filter(|_| !results.is_empty())?;
                let (plain, is_first) = if plain == "irsub" { ("isub", true) } else { (plain, false) };
                plain.parse::<Opcode>().ok()?;
                let (first, immediate) = last()?;
                self.mark(results, Mark::Immediate { bits: immediate.parse::<Imm64>().ok()?.bits(), is_first })?;
                (None, format!("{plain}{ty} {first}, {}", first.split_whitespace().last()?))
            }
        };
        let before = before.map(|before| format!("{place} {fresh} = {before} "));
        self.next_value += u32::from(before.is_some());
        Some(format!("{}{place} {results} {inst}", before.unwrap_or_default()))
    }

    fn mark(&mut self, results: &str, mark: Mark) -> Option<()> {
        let result = Value::with_number(numbered(results.trim_end_matches('=').trim(), "v")?)?;
        self.done.marks.push((result, mark));
        Some(())
    }
}

/// Drops each `! fact(…)`.
fn without_facts(code: &str) -> Cow<'_, str> {
    let Some((before, fact)) = code.split_once(" ! ").filter(|(before, _)| !before.contains('"')) else {
        return code.into();
    };
    let mut depth = 0;
    let ends = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && matches!(c, ':' | '=' | ',')
    };
    fact.find(ends).map_or(code.into(), |end| format!("{before} {}", without_facts(&fact[end..])).into())
}

/// Cranelift prints debug tags after the source location, and reads them before it.
fn with_tags_first(code: &str) -> Cow<'_, str> {
    let parts = code.strip_prefix('@').and_then(|rest| rest.split_once(' '));
    match parts.and_then(|(place, rest)| Some((place, rest.trim_start().strip_prefix('<')?.split_once('>')?))) {
        Some((place, (tags, rest))) => format!("<{tags}> @{place} {rest}").into(),
        None => code.into(),
    }
}
