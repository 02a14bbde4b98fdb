//! Our specs, for upstream's verifier.
//!
//! It models a `Type` as its width and a `Value` as its bits, and proves scalars only.

use cranelift_isle::ast::Def;

use super::forms::form_length;
use super::{Form, Forms, Unit};
use crate::text::words;

/// Whether `form`, which is a spec, goes upstream. The verifier can run a helper written in ISLE unless it recurses.
pub(crate) fn is_exported(ours: &Forms, form: &Form) -> bool {
    let mut others = ours.ours(&form.subject(), Unit::of(&form.file));
    others.any(|(_, other)| is_recursive(other) || matches!(other.def, Def::Extern(_)))
}

pub(super) fn is_recursive(form: &Form) -> bool {
    matches!(&form.def, Def::Decl(decl) if decl.rec)
}

/// The text of a spec or of a spec's macro, with our prover's fields spelled in upstream's terms.
pub(crate) fn translated(ours: &Forms, form: &Form) -> String {
    let (mut types, mut text) = (vec!["ty".to_owned()], form.text.clone());
    for (_, other) in ours.ours(&form.subject(), Unit::of(&form.file)) {
        if let (Def::Spec(spec), Def::Decl(decl)) = (&form.def, &other.def) {
            let typed = spec.args.iter().zip(&decl.arg_tys).filter(|(_, ty)| ty.0 == "Type");
            types.extend(typed.map(|(name, _)| name.0.clone()));
            // The verifier takes no precondition of a term that may fail.
            if decl.partial {
                text = text.replace("(require ", "(match ");
            }
        }
    }
    let is_type = |operand: &str| match operand.strip_prefix("(:").and_then(|rest| rest.split(' ').next()) {
        Some(field) => ours.all.iter().any(|form| form.declares() && form.text.contains(&format!("({field} Type)"))),
        None => types.iter().any(|name| name == operand),
    };
    without_our_fields(&text, &is_type)
}

fn without_our_fields(text: &str, is_type: &dyn Fn(&str) -> bool) -> String {
    let mut text = text.to_owned();
    let mut end = text.len();
    while let Some(start) = text[..end].rfind("(:") {
        let access = start..start + form_length(&text[start..]);
        let (field, operand) = text[start + 2..access.end - 1].split_once(' ').unwrap_or_default();
        let new = match field {
            "bits" | "lane_bits" if is_type(operand) => format!("(:bits {operand})"),
            "lane_bits" => format!("(widthof {operand})"),
            "lanes" => "1".to_owned(),
            "is_float" => "false".to_owned(),
            "type" => format!("(struct (bits (widthof {operand})))"),
            _ => text[access.clone()].to_owned(),
        };
        text.replace_range(access, &new);
        end = start;
    }
    // What asked whether a value is a scalar integer now always holds.
    let scalars = Vec::from_iter(words(&text).map(|name| format!(" (= (widthof {name}) (widthof {name}))")));
    scalars.iter().fold(text.replace(" (not false)", ""), |text, test| text.replace(test, ""))
}

#[cfg(test)]
mod tests {
    #[test]
    fn fields_become_widths() {
        let spec = "(and (not (:is_float x)) (= (:lane_bits ty) (:lane_bits (:source move))))";
        let translated = super::without_our_fields(spec, &|operand| operand == "ty");
        assert_eq!(translated, "(and (= (:bits ty) (widthof (:source move))))");
    }
}
