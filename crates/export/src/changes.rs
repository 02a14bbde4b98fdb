//! Applies our real changes to a base that may have moved on, or have some of them already.

use anyhow::{Context, Result};
use shiftfold::tooling::SERIES;
use shiftfold_overlay::{Change, Edit, Role};

use crate::base::{Base, Files};
use crate::sources;
use crate::text::{squeezed, words};

#[derive(Clone, Copy)]
pub(crate) struct RealChange {
    /// Of its crate, in the repository.
    pub folder: &'static str,
    pub change: &'static Change,
}

pub(crate) fn read() -> Vec<RealChange> {
    let real = sources::changes().filter(|(_, change)| !matches!(change.role, Role::Plumbing));
    real.map(|(folder, change)| RealChange { folder, change }).collect()
}

impl RealChange {
    /// Those for our series.
    pub fn edits(&self) -> impl Iterator<Item = &'static Edit> + use<> {
        self.change.edits_for(SERIES)
    }

    /// Whether our series has mended its bug, or has no other need of it.
    pub fn is_needless(&self) -> bool {
        self.edits().next().is_none()
    }

    /// The names that call for it.
    pub fn triggers(&self) -> &'static [&'static str] {
        match self.change.role {
            Role::Supports(names) | Role::Alone { needed_by: names, .. } => names,
            Role::Plumbing => &[],
        }
    }

    /// Its subject, if it is a patch of its own.
    pub fn title(&self) -> Option<&'static str> {
        match self.change.role {
            Role::Alone { title, .. } => Some(title),
            _ => None,
        }
    }

    /// The lines that it adds, less comments.
    pub fn code(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lines = self.edits().flat_map(|edit| edit.text.lines());
        lines.filter(|line| !["//", ";;"].iter().any(|mark| line.trim_start().starts_with(mark)))
    }

    pub fn words(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.code().flat_map(words)
    }

    /// The fields that it adds to upstream's structures, for glue to reach a module of ours through.
    pub fn fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        let is_hook = self.title().is_none();
        let fields = self.code().filter_map(|line| line.trim_start().strip_prefix("pub(crate) ")?.split_once(": "));
        fields.filter(move |(_, ty)| is_hook && ty.contains("crate::")).map(|(name, _)| name)
    }

    /// Whether `base` has all of it.
    pub fn is_in(&self, base: &Base) -> bool {
        self.edits().all(|edit| self.has(edit, base))
    }

    /// Edits `files`, which holds what differs from `base`. Of a table of instructions it adds those that `is_used`.
    pub fn apply(&self, base: &Base, files: &mut Files, is_used: &dyn Fn(&str) -> bool) -> Result<()> {
        let is_table = |edit: &Edit| edit.text.lines().any(|line| instruction(line).is_some());
        let mut plain = self.edits().filter(|edit| !is_table(edit));
        let has_the_rest = base.is_checkout() && plain.all(|edit| self.has(edit, base));
        for edit in self.edits().filter(|edit| is_table(edit) || !has_the_rest) {
            let path = self.path(edit);
            let old = base.text_in(files, &path);
            let is_new = |row: &str| instruction(row).is_some_and(|term| is_used(&term)) && !old.contains(row);
            if is_table(edit) && !edit.text.lines().any(is_new) {
                continue;
            }
            let mut new = edit.apply(old).with_context(|| format!("upstream has rewritten that part of {path}"))?;
            if is_table(edit) {
                let rows = edit.text.split_inclusive('\n');
                new = new.replacen(
                    edit.text,
                    &String::from_iter(rows.filter(|row| instruction(row).is_none() || is_new(row))),
                    1,
                );
            }
            files.insert(path, new);
        }
        Ok(())
    }

    fn has(&self, edit: &Edit, base: &Base) -> bool {
        let text = squeezed(base.text(&self.path(edit)));
        match edit.text {
            "" => !text.contains(&squeezed(edit.anchor)),
            // A formatter may have changed any line of a new file.
            _ if edit.anchor.is_empty() && edit.file.ends_with(".rs") => {
                text.contains(&squeezed(edit.text.lines().next().unwrap_or_default()))
            }
            new => text.contains(&squeezed(new)),
        }
    }

    fn path(&self, edit: &Edit) -> String {
        format!("{}/src/{}", self.folder, edit.file)
    }
}

/// The ISLE term that a row of the assembler's table gives.
///
/// None for a row with custom code, which names the row's siblings too.
fn instruction(line: &str) -> Option<String> {
    let mut quoted = line.trim_start().strip_prefix("inst(\"").filter(|row| !row.contains(".custom("))?.split('"');
    Some(format!("x64_{}_{}", quoted.next()?, quoted.nth(1)?.to_lowercase()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_row_gives_its_term() {
        assert_eq!(super::instruction(r#"  inst("btsq", fmt("MI", [rw(rm64)]), x),"#).unwrap(), "x64_btsq_mi");
        assert_eq!(super::instruction("// inst"), None);
    }
}
