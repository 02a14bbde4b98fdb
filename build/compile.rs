//! Compiles an ISLE unit to Rust, with a switch on each of our rules.

use crate::catalogue::Rule;
use crate::has_feature;
use crate::units::{File, Unit, parse};
use anyhow::{Result, anyhow};
use cranelift_isle::ast::{Def, Expr, Ident, IfLet, Pattern};
use cranelift_isle::codegen::CodegenOptions;
use cranelift_isle::compile::compile;
use shiftfold_overlay as overlay;
use std::collections::HashMap;

const SWITCH: &str = "(decl pure rule_enabled (usize) bool) (extern constructor rule_enabled rule_enabled)";

pub(crate) fn to_file(unit: &Unit, rules: &[Rule], traced: bool) -> Result<()> {
    overlay::write(&unit.output, &to_rust(&unit.files, rules, traced)?)
}

/// The switch is there in every build, where it is the constant `true` without `tooling`.
/// So ISLE orders the rules alike for the tools and for users.
fn to_rust(files: &[File], rules: &[Rule], traced: bool) -> Result<String> {
    let mut files = files.to_vec();
    if files.iter().any(|file| file.name.starts_with("isle/")) {
        files.push(File { name: "switch.isle".into(), text: SWITCH.into() });
    }
    let (files, mut defs) = parse(&files)?;
    let index_of = |def: &Def| {
        let Def::Rule(rule) = def else { return None };
        let (name, file) = (rule.name.as_ref()?, &files.file_names[rule.pos.file]);
        rules.iter().position(|ours| ours.name == name.0 && ours.file == *file)
    };
    defs.retain(|def| index_of(def).is_none_or(|index| !rules[index].is_upstreams()));
    let mut index_at = HashMap::new();
    for def in &mut defs {
        let (Some(index), Def::Rule(rule)) = (index_of(def), def) else { continue };
        let pos = rule.pos;
        index_at.insert(format!("// Rule at {}.", pos.pretty_print_line(&files)), index);
        let args = vec![Expr::ConstInt { val: index as i128, pos }];
        rule.iflets.push(IfLet {
            pattern: Pattern::ConstBool { val: true, pos },
            expr: Expr::Term { sym: Ident("rule_enabled".into(), pos), args, pos },
            pos,
        });
    }
    let code = compile(files, &defs, &options()).map_err(|errors| anyhow!("{errors}"))?;
    Ok(if traced { with_tracing(&code, &index_at) } else { code })
}

fn options() -> CodegenOptions {
    // One function for all of `simplify` takes rustc half a minute more, and unoptimized its frame overflows the stack.
    let in_pieces = has_feature("tooling") || std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0");
    CodegenOptions {
        exclude_global_allow_pragmas: true,
        emit_logging: has_feature("trace-log"),
        split_match_arms: in_pieces || has_feature("isle-split-match"),
        match_arm_split_threshold: in_pieces.then_some(4),
        ..CodegenOptions::default()
    }
}

/// ISLE marks the place where each rule returns with a comment. Ours report from there.
fn with_tracing(code: &str, index_at: &HashMap<String, usize>) -> String {
    let mut traced = String::with_capacity(code.len());
    for line in code.lines() {
        if let Some(index) = index_at.get(line.trim_start()) {
            traced += &format!("crate::tooling::note_match({index});");
        }
        traced += line;
        traced.push('\n');
    }
    traced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compile_text(text: &str, traced: bool) -> Result<String> {
        let name = "isle/opt/a.isle".to_string();
        let ours = |rule: &str| Rule { name: rule.into(), file: name.clone(), ..Rule::default() };
        let rules = [ours("same"), Rule { upstream_from: Some(crate::SERIES), ..ours("theirs") }];
        to_rust(&[File { name, text: text.into() }], &rules, traced)
    }

    #[test]
    fn a_rule_that_upstream_has_is_not_compiled() {
        let text = "(decl partial f (u8) u8)\n(rule same (f 1) 2)\n(rule theirs (f 3) 4)";
        let code = compile_text(text, true).unwrap();
        assert!(code.contains("note_match(0)") && !code.contains("note_match(1)"), "{code}");
    }

    #[test]
    fn only_a_traced_build_reports_matches() {
        let text = "(decl partial f (u8) u8)\n(rule same (f x) x)";
        assert!(compile_text(text, true).unwrap().contains("note_match(0)"));
        let plain = compile_text(text, false).unwrap();
        assert!(plain.contains("C::rule_enabled(ctx") && !plain.contains("note_match"));
    }

    #[test]
    fn a_mistake_names_its_file_line_and_cause() {
        let error = compile_text("(decl partial f (u8) u8)\n(rule same (f x) (g x))", false).unwrap_err().to_string();
        assert!(error.contains("isle/opt/a.isle:2") && error.contains("'g'"), "{error}");
    }
}
