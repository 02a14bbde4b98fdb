//! Splits ISLE into its top-level forms, each with its text and the comments that belong to it.

use std::ops::Range;
use std::rc::Rc;

use cranelift_isle::ast::{AttrTarget, Def, Expr, Extern, Pattern};
use cranelift_isle::{lexer::Lexer, parser};

use crate::text::words;

const ORIGIN: &str = "LLVM:";

pub(crate) struct Form {
    /// The path of its file.
    pub file: Rc<str>,
    pub bytes: Range<usize>,
    pub text: String,
    pub def: Def,
    /// The last comment above it in its paragraph, with the offset at which that starts.
    pub comment: Option<(usize, Vec<String>)>,
    /// Tells runs of forms apart that have a blank line between them.
    pub paragraph: usize,
    pub section: Rc<Section>,
    /// The comment that opens its file.
    pub header: Rc<Vec<String>>,
}

/// A `;;;; Title ;;;;` line, and the comment right below it.
#[derive(Default, PartialEq)]
pub(crate) struct Section {
    pub title: String,
    pub note: Vec<String>,
}

/// The forms of `text`, less any in a syntax that our parser lacks.
pub(crate) fn split(file: &str, text: &str) -> Vec<Form> {
    let (file, mut forms) = (Rc::<str>::from(file), Vec::<Form>::new());
    let (mut header, mut section) = (Rc::default(), Rc::default());
    let (mut paragraph, mut comment, mut at) = (0, None, 0);
    while at < text.len() {
        let line = text[at..].split_inclusive('\n').next().unwrap_or_default();
        let start = at + line.len() - line.trim_start().len();
        if line.trim().is_empty() {
            (paragraph, comment, at) = (paragraph + 1, None, at + line.len());
        } else if text[start..].starts_with(';') {
            let lines = Vec::from_iter(text[at..].split_inclusive('\n').take_while(|line| is_comment(line)));
            let end = at + lines.iter().map(|line| line.len()).sum::<usize>();
            let mut content = Vec::from_iter(lines.iter().map(|line| content(line)));
            content.retain(|line| !line.starts_with(ORIGIN));
            if line.starts_with(";;;;") {
                let title = content.remove(0).trim_end_matches([';', ' ']).to_owned();
                section = Rc::new(Section { title, note: content });
            } else if at == 0 && text[end..].starts_with('\n') {
                header = Rc::new(content);
            } else {
                comment = Some((at, content));
            }
            at = end;
        } else {
            let bytes = start..start + form_length(&text[start..]);
            let source = &text[bytes.clone()];
            let rest = text[bytes.end..].split_inclusive('\n').next().unwrap_or_default();
            at = bytes.end + if rest.trim_start().starts_with('(') { 0 } else { rest.len() };
            if let Some(def) = parse(source) {
                let (file, comment, section, header) = (file.clone(), comment.clone(), section.clone(), header.clone());
                forms.push(Form { file, bytes, text: source.to_owned(), def, comment, paragraph, section, header });
            }
        }
    }
    forms
}

fn parse(form: &str) -> Option<Def> {
    Lexer::new(0, form).and_then(parser::parse).ok()?.pop()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(';')
}

fn content(line: &str) -> String {
    let text = line.trim().trim_start_matches(';');
    text.strip_prefix(' ').unwrap_or(text).to_owned()
}

/// The length of the parenthesized form, or block comment, that starts `text`.
pub(crate) fn form_length(text: &str) -> usize {
    if text.starts_with("(;") {
        return text.find(";)").map_or(text.len(), |at| at + 2);
    }
    let (mut depth, mut in_comment) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b';' => in_comment = byte == b';',
            _ if in_comment => {}
            b'(' => depth += 1,
            b')' if depth <= 1 => return at + 1,
            b')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// How a form uses a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Constructor,
    Extractor,
    /// Needs only the declaration of a term, or the definition of a type or of a spec's macro.
    Declaration,
}

impl Form {
    /// The same form in other words. It keeps its place.
    pub(super) fn with_text(self, text: String) -> Self {
        Self { def: parse(&text).expect("a term took the place of a term"), text, ..self }
    }

    /// The term, type or macro that it is a part of. A macro's name ends in `!`.
    pub fn subject(&self) -> String {
        match &self.def {
            Def::Type(ty) => ty.name.0.clone(),
            Def::Model(model) => model.name.0.clone(),
            Def::Rule(rule) => rule.pattern.root_term().map(|term| term.0.clone()).unwrap_or_default(),
            Def::Extractor(extractor) => extractor.term.0.clone(),
            Def::Decl(decl) => decl.term.0.clone(),
            Def::Spec(spec) => spec.term.0.clone(),
            Def::Instantiation(instantiation) => instantiation.term.0.clone(),
            Def::SpecMacro(definition) => format!("{}!", definition.name.0),
            Def::Extern(Extern::Constructor { term, .. } | Extern::Extractor { term, .. }) => term.0.clone(),
            Def::Extern(Extern::Const { name, .. }) => name.0.clone(),
            Def::Attr(attr) => match &attr.target {
                AttrTarget::Term(name) | AttrTarget::Rule(name) => name.0.clone(),
            },
            Def::Converter(converter) => converter.term.0.clone(),
            Def::Pragma(_) | Def::State(_) | Def::Form(_) => String::new(),
        }
    }

    pub fn rule_name(&self) -> Option<&str> {
        match &self.def {
            Def::Rule(rule) => rule.name.as_ref().map(|name| name.0.as_str()),
            _ => None,
        }
    }

    /// The Rust method behind an `extern` term.
    pub fn method(&self) -> Option<&str> {
        match &self.def {
            Def::Extern(Extern::Constructor { func, .. } | Extern::Extractor { func, .. }) => Some(&func.0),
            _ => None,
        }
    }

    /// Whether it introduces its subject.
    pub fn declares(&self) -> bool {
        matches!(self.def, Def::Decl(_) | Def::Type(_) | Def::SpecMacro(_) | Def::Extern(Extern::Const { .. }))
    }

    /// Whether it is a rule that gives an argument or a constant, whatever the input.
    pub fn is_stub(&self) -> bool {
        let Def::Rule(rule) = &self.def else { return false };
        let is_any = |pattern: &Pattern| matches!(pattern, Pattern::Var { .. } | Pattern::Wildcard { .. });
        matches!(&rule.pattern, Pattern::Term { args, .. } if args.iter().all(is_any))
            && rule.iflets.is_empty()
            && !matches!(rule.expr, Expr::Term { .. } | Expr::Let { .. })
    }

    /// Whether it is what gives its subject a meaning as `usage`.
    pub fn serves(&self, usage: Use) -> bool {
        match &self.def {
            Def::Rule(rule) => usage == Use::Constructor && rule.name.is_none(),
            Def::Extern(Extern::Constructor { .. }) => usage == Use::Constructor,
            Def::Extern(Extern::Extractor { .. }) | Def::Extractor(_) => usage == Use::Extractor,
            _ => true,
        }
    }

    /// The names that it needs. A variant stands for its type too.
    pub fn mentions(&self) -> Vec<(String, Use)> {
        let mut found = Vec::new();
        let mut in_pattern = |pattern: &Pattern| {
            pattern.terms(&mut |_, term| found.push((term.0.clone(), Use::Extractor)));
        };
        let mut expressions: Vec<&Expr> = Vec::new();
        match &self.def {
            Def::Rule(rule) => {
                if let Pattern::Term { args, .. } = &rule.pattern {
                    args.iter().for_each(&mut in_pattern);
                }
                rule.iflets.iter().for_each(|iflet| in_pattern(&iflet.pattern));
                expressions.extend(rule.iflets.iter().map(|iflet| &iflet.expr).chain([&rule.expr]));
            }
            Def::Extractor(extractor) => in_pattern(&extractor.template),
            _ => {}
        }
        for expression in expressions {
            expression.terms(&mut |_, term| found.push((term.0.clone(), Use::Constructor)));
        }
        let is_called = matches!(self.def, Def::Rule(_) | Def::Converter(_));
        found.push((self.subject(), if is_called { Use::Constructor } else { Use::Declaration }));

        let code = self.code();
        let types = words(&code).filter(|word| word.starts_with(char::is_uppercase));
        let macros = code.split(['(', ')', ' ', '\n']).filter(|word| word.ends_with('!'));
        found.extend(types.chain(macros).map(|name| (name.to_owned(), Use::Declaration)));
        found
    }

    /// Its text without comments, and with one space between words.
    pub fn code(&self) -> String {
        let lines = self.text.lines().filter_map(|line| line.split(';').next());
        Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = ";; Header.\n\n;;;; Part ;;;;\n;; Note.\n\n;; LLVM: f\n\n;; Both (.\n(decl a (Pair) u8)\n\
                        (rule (a (b x)) ; remark )\n  (c amount))\n\n(decl d () u8)\n";

    #[test]
    fn comments_go_with_their_paragraph() {
        let forms = split("f", TEXT);
        let comments = Vec::from_iter(forms.iter().map(|form| form.comment.as_ref().map(|(_, lines)| &*lines[0])));
        assert_eq!(comments, [Some("Both (."), Some("Both (."), None]);
        assert_eq!(
            (&*forms[2].header[0], &*forms[2].section.title, &*forms[2].section.note[0]),
            ("Header.", "Part", "Note.")
        );
    }

    #[test]
    fn a_variable_is_no_mention() {
        let names = Vec::from_iter(split("f", TEXT)[1].mentions().into_iter().map(|(name, _)| name));
        assert_eq!(names, ["b", "c", "a"]);
    }
}
