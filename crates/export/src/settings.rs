//! What a new x86 setting needs outside the compiler. Wasmtime refuses a target with a flag that it does not know.

use anyhow::{Context, Result};

use crate::base::{Base, CODEGEN_META, Files, NATIVE, WASMTIME};
use crate::changes::RealChange;

pub(crate) struct Setting {
    pub name: &'static str,
    /// A CPU feature is detected. Anything else is a tuning, which any host can run.
    pub is_feature: bool,
}

/// The settings that `change` adds.
pub(crate) fn added_by(change: &RealChange) -> Vec<Setting> {
    let edits = change.edits().filter(|_| change.folder == CODEGEN_META);
    let definitions = edits.flat_map(|edit| edit.text.split("settings.add_bool(").skip(1));
    definitions
        .filter_map(|text| Some(Setting { name: text.split('"').nth(1)?, is_feature: text.contains("CPUID") }))
        .collect()
}

impl Setting {
    pub fn apply(&self, base: &Base, files: &mut Files) -> Result<()> {
        let (name, feature) = (self.name, self.name.trim_start_matches("has_"));
        let mut insert = |path: String, anchor: &str, text: String| {
            let old = base.text_in(files, &path);
            // A checkout may be sparse.
            if base.is_checkout() && old.is_empty() {
                return Ok(());
            }
            let at =
                old.find(anchor).with_context(|| format!("{path} has no `{anchor}`, beside which `{name}` belongs"))?;
            let line = old[..at].rfind('\n').map_or(0, |end| end + 1);
            let lines = text.lines().map(|new| format!("{}{new}\n", &old[line..at]));
            let new = [&old[..line], &String::from_iter(lines), &old[line..]].concat();
            files.insert(path, new);
            Ok(())
        };
        let (engine, known) = (format!("{WASMTIME}/src/engine.rs"), "\"has_lzcnt\" => ");
        if !self.is_feature {
            return insert(
                engine,
                known,
                format!("// A tuning: any host can run the code.\n\"{name}\" => return Ok(()),"),
            );
        }
        let detect = format!("std::is_x86_feature_detected!(\"{feature}\")");
        insert(engine, known, format!("\"{name}\" => \"{feature}\","))?;
        insert(format!("{WASMTIME}/src/config.rs"), "\"lzcnt\" => Some(", format!("\"{feature}\" => Some({detect}),"))?;
        insert(
            format!("{NATIVE}/src/lib.rs"),
            "if std::is_x86_feature_detected!(\"lzcnt\")",
            format!("if {detect} {{\n    isa_builder.enable(\"{name}\").unwrap();\n}}"),
        )
    }
}
