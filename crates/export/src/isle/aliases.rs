//! Spells out our helpers that only abbreviate, since upstream must review each helper that a patch brings.

use std::collections::HashMap;

use cranelift_isle::ast::{Def, Pattern};

use super::forms::form_length;
use super::{Form, Forms, Unit};

/// The most terms that take the place of a helper: if all are upstream's, and if one is ours.
const MOST_TERMS: [usize; 2] = [5, 2];

/// ISLE converts other types implicitly, and would do so elsewhere once a helper is gone.
const PLAIN_TYPES: [&str; 5] = ["Opcode", "Type", "Value", "bool", "u64"];

struct Alias {
    parameters: Vec<String>,
    body: String,
}

/// By name, and the unit of its file.
#[derive(Default)]
struct Aliases(HashMap<(String, Unit), Alias>);

/// `ours` without such helpers. Those that `is_called_from_rust` stay.
pub(crate) fn spelled_out(ours: Forms, is_called_from_rust: impl Fn(&str) -> bool) -> Forms {
    let mut aliases = Aliases::default();
    // A helper may qualify only once those that it calls are gone.
    while let Some((key, alias)) = ours.all.iter().find_map(|form| {
        let key = (form.subject(), Unit::of(&form.file));
        let is_open = matches!(form.def, Def::Decl(_)) && !aliases.0.contains_key(&key) && !is_called_from_rust(&key.0);
        Some((key, is_open.then(|| aliases.read(form, &ours))??))
    }) {
        aliases.0.insert(key, alias);
    }
    let kept = ours.all.into_iter().filter(|form| aliases.get(&form.subject(), form).is_none());
    Forms::new(Vec::from_iter(kept.map(|form| match form.def {
        Def::Rule(_) | Def::Extractor(_) => {
            let text = aliases.expand(&form.text, &form);
            form.with_text(text)
        }
        _ => form,
    })))
}

impl Aliases {
    fn get(&self, name: &str, user: &Form) -> Option<&Alias> {
        [Unit::of(&user.file), Unit::All].into_iter().find_map(|unit| self.0.get(&(name.to_owned(), unit)))
    }

    /// The helper that `declaration` introduces, if it only abbreviates.
    fn read(&self, declaration: &Form, ours: &Forms) -> Option<Alias> {
        let unit = Unit::of(&declaration.file);
        let forms = Vec::from_iter(ours.ours(&declaration.subject(), unit).map(|(_, form)| form));
        let (Def::Decl(decl), &[_, form]) = (&declaration.def, &forms[..]) else { return None };
        let is_variable = |pattern: &Pattern| matches!(pattern, Pattern::Var { .. });
        let is_extractor = match &form.def {
            Def::Extractor(_) => true,
            Def::Rule(rule) if rule.name.is_none() && rule.iflets.is_empty() && !decl.partial && !decl.multi => {
                matches!(&rule.pattern, Pattern::Term { args, .. } if args.iter().all(is_variable)).then_some(false)?
            }
            _ => return None,
        };
        let code = form.code();
        let [_, head, body] = parts(&code)[..] else { return None };
        let (parameters, body) =
            (Vec::from_iter(parts(head)[1..].iter().map(|&name| name.to_owned())), self.expand(body, form));

        let terms = Vec::from_iter(body.split('(').skip(1).filter_map(|rest| rest.split([' ', ')']).next()));
        let has_ours = terms.iter().any(|term| ours.ours(term, unit).any(|(_, form)| form.declares()));
        let is_short = terms.len() <= MOST_TERMS[usize::from(has_ours)] && (is_extractor || !has_ours);
        let is_plain = decl.arg_tys.iter().chain([&decl.ret_ty]).all(|ty| PLAIN_TYPES.contains(&&*ty.0));
        let uses = |name: &String| tokens(&body).filter(|token| token == name).count();
        let repeats_nothing = decl.pure || parameters.iter().all(|name| uses(name) == 1);
        let binds_nothing = !terms.iter().any(|term| *term == "let" || term.contains('.'));
        (is_short && is_plain && repeats_nothing && binds_nothing).then_some(Alias { parameters, body })
    }

    /// `text`, which is a part of `user`, with each call of an alias replaced.
    fn expand(&self, mut text: &str, user: &Form) -> String {
        let mut out = String::new();
        while let Some(at) = text.find(['(', ';']) {
            out += &text[..at];
            text = &text[at..];
            let (mut length, mut new) = (text.find('\n').filter(|_| text.starts_with(';')).unwrap_or(1), None);
            if let Some((name, arguments)) = text.starts_with('(').then(|| parts(text)).as_deref().and_then(<[_]>::split_first)
                // A `let` may give a variable the same name.
                && let Some(alias) = self.get(name, user).filter(|alias| alias.parameters.len() == arguments.len())
            {
                let argument = |token| alias.parameters.iter().position(|name| name == token).map(|at| arguments[at]);
                let call = String::from_iter(tokens(&alias.body).map(|token| argument(token).unwrap_or(token)));
                (length, new) = (form_length(text), Some(self.expand(&call, user)));
            }
            out += new.as_deref().unwrap_or(&text[..length]);
            text = &text[length..];
        }
        out + text
    }
}

/// Words, and what is between them.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split_inclusive([' ', '(', ')']);
    pieces.flat_map(|piece| <[_; 2]>::from(piece.split_at(piece.trim_end_matches([' ', '(', ')']).len())))
}

/// The members of the list that starts `text`. A pattern with its `name @` is one.
fn parts(text: &str) -> Vec<&str> {
    let inner = &text[1..form_length(text) - 1];
    let (mut spans, mut at) = (Vec::<(usize, usize)>::new(), 0);
    while let Some(start) = inner[at..].find(|c: char| !c.is_whitespace()).map(|gap| at + gap) {
        let rest = &inner[start..];
        at = start
            + if rest.starts_with('(') { form_length(rest) } else { rest.find([' ', '\n']).unwrap_or(rest.len()) };
        match spans.last_mut() {
            Some((_, end)) if rest.starts_with('@') || inner[..*end].ends_with('@') => *end = at,
            _ => spans.push((start, at)),
        }
    }
    spans.into_iter().map(|(start, end)| &inner[start..end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELPERS: &str = "(decl small (Type) Type) (extractor (small ty) (fits_in_64 (ty_int ty)))
        (decl pure wrap (Type u64) u64) (rule (wrap ty k) (u64_and k (ty_shift_mask ty)))
        (decl pure twice (Type u64) u64) (rule (twice t n) (u64_add (wrap t n) n))
        (decl doubled (Value) Value) (rule (doubled x) (iadd $I32 x x))
        (decl in_gpr (Gpr) Gpr) (rule (in_gpr x) (x64_not $I32 x))
        (decl pure least (u64) u64) (rule 1 (least 0) 1) (rule (least n) n)\n";

    fn spelled(rule: &str) -> (Vec<String>, String) {
        let text = format!("{HELPERS}{rule}");
        let forms = spelled_out(Forms::read([("isle/opt/a.isle", &*text)].into_iter()), |_| false);
        let declared = forms.all.iter().filter(|form| form.declares()).map(Form::subject).collect();
        (declared, forms.all.last().unwrap().text.clone())
    }

    #[test]
    fn an_abbreviation_becomes_upstreams_terms() {
        let (declared, rule) = spelled("(rule r (f (small t @ (g _)) ty) ; (wrap a b)\n (twice t (wrap $I8 ty)))");
        assert_eq!(declared, ["doubled", "in_gpr", "least"]);
        let wrapped = "(u64_and ty (ty_shift_mask $I8))";
        let sum = format!("(u64_add (u64_and {wrapped} (ty_shift_mask t)) {wrapped})");
        assert_eq!(rule, format!("(rule r (f (fits_in_64 (ty_int t @ (g _))) ty) ; (wrap a b)\n {sum})"));
    }

    #[test]
    fn a_variable_of_the_same_name_stays() {
        let rule = "(rule r (f x) (let ((small Type x)) small))";
        assert_eq!(spelled(rule).1, rule);
    }
}
