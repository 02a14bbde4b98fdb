//! The fact sheet that goes beside a patch, for whoever sends it.

use cranelift_isle::ast::Def;
use shiftfold::tooling::{RELEASE, RULES};
use shiftfold_core::{Compiler, parallel_map};

use super::compile_time;
use super::message::Message;
use super::proofs::Proofs;
use crate::base::{ASSEMBLER, FILETESTS};
use crate::evidence::Rules;
use crate::evidence::samples::with;
use crate::isle::Unit;
use crate::library::{Library, Piece};
use crate::plan::selection::FIXES;
use crate::plan::{Planned, Subject};
use crate::presence::Presence;
use crate::settings;

const POLICY: &str = "Only a person may open a pull request on Wasmtime. You are its author: read all of the patch, be \
                      ready to answer for it, and write the description yourself. This sheet is not for sending.";

const FEATURE: &str = "Wasmtime and cranelift-native detect it.";
const TUNING: &str = "Wasmtime accepts it on any host. Presets turn it on and cranelift-native does not, so upstream's \
                      runner skips a run test's target that has it.";

pub(crate) struct Sheet<'a> {
    pub patch: &'a Planned<'a>,
    pub message: &'a Message,
    /// The files that the patch touches.
    pub paths: &'a [String],
    /// The file name of each patch of the series.
    pub series: &'a [String],
    pub library: &'a Library,
    pub presence: &'a Presence,
    pub proofs: &'a Proofs,
}

impl Sheet<'_> {
    pub fn text(&self) -> String {
        let sections = [
            ("Applying it", self.applying()),
            ("Identities, and what is proved", self.identities()),
            ("Measured gain", self.gain()),
            ("Compile time", compile_time::of(self.patch, self.library)),
            ("Code before and after", self.code()),
            ("To know before sending", self.cautions()),
            ("Re-blessing upstream's tests", self.blessing()),
        ];
        let sections = sections.iter().filter(|(_, text)| !text.is_empty());
        let sections =
            String::from_iter(sections.map(|(title, text)| format!("\n## {title}\n\n{}\n", text.trim_end())));
        format!("# {}\n\n{}\n{POLICY}\n{sections}", self.message.title, self.summary())
    }

    fn summary(&self) -> &str {
        self.message.body.split("\n* ").next().filter(|text| !text.starts_with("* ")).unwrap_or_default()
    }

    fn applying(&self) -> String {
        let needs = Vec::from_iter(self.patch.prerequisites.iter().map(|&index| format!("`{}`", self.series[index])));
        let needs = if needs.is_empty() { "none".to_owned() } else { needs.join(", ") };
        let mut text = format!("Prerequisites: {needs}.\n\nThis file applies after every patch with a lower number. ");
        let names = Vec::from_iter(self.patch.rules().iter().map(|&rule| RULES[rule].name)).join(" ");
        text += &match self.patch.subject {
            Subject::Module(_) => "It is exported with any rule that needs it.\n".to_owned(),
            Subject::Fix(_) => format!("To get only the fixes:\n\n    shiftfold export --out DIR {FIXES}\n"),
            Subject::Rules(_) => {
                format!("To get it with only what it needs:\n\n    shiftfold export --out DIR {names}\n")
            }
        };
        text + "\nIt touches:\n\n" + &String::from_iter(self.paths.iter().map(|path| format!("- `{path}`\n")))
    }

    fn identities(&self) -> String {
        let Subject::Rules(rules) = &self.patch.subject else {
            let mended = self.paths.iter().filter(|_| matches!(self.patch.subject, Subject::Fix(_)));
            let commands = mended.filter_map(|path| path.split_once("/src/opts/")).map(|(_, name)| {
                format!(
                    "\n\nThese prove the rules of the file that it mends, before and after our fixes:\n\n    \
                     shiftfold prove --stock {name}\n    shiftfold prove src/opts/{name}"
                )
            });
            return "It adds no fold of ours, and rests on its tests.".to_owned() + &String::from_iter(commands);
        };
        let rows = rules.iter().map(|&rule| {
            let rule = &RULES[rule];
            let (identity, verdict) = (rule.identity.replace('|', "\\|"), self.proofs.verdict(rule.name, self.library));
            format!("| `{}` | `` {identity} `` | {} | {verdict} |\n", rule.name, rule.origin)
        });
        let table = "| Rule | Identity | In LLVM | Proof |\n|---|---|---|---|\n".to_owned() + &String::from_iter(rows);
        format!("{table}\n{} A proof takes the specs of Rust helpers on trust.", self.proofs.source())
    }

    fn compilers(&self) -> [Compiler; 2] {
        let after = with(&(&self.patch.context | &Rules::from_iter(self.patch.rules().iter().copied())));
        [if self.patch.rules().is_empty() { Compiler::Stock } else { with(&self.patch.context) }, after]
    }

    fn gain(&self) -> String {
        let compilers = self.compilers();
        let rows = parallel_map(&self.patch.examples, |example| {
            let sample = example.sample;
            let [before, after] = compilers.each_ref().map(|compiler| {
                let code = compiler.compile_with_vcode(&sample.function.ir, &sample.target).ok()?;
                let listing = code.vcode.as_deref().unwrap_or_default().lines();
                Some([listing.filter(|line| line.starts_with(' ')).count(), code.bytes.len()].map(|n| n.to_string()))
            });
            // A test of the mid-end may be one that its target cannot lower.
            let ([new_insts, new_bytes], [insts, bytes]) = (after?, before.unwrap_or(["fails"; 2].map(String::from)));
            let rule = example.rule.map_or(String::new(), |rule| format!("`{}`", RULES[rule].name));
            let (name, target) = (&sample.name, &sample.target);
            Some(format!("| {rule} | `%{name}` | {target} | {insts} → {new_insts} | {bytes} → {new_bytes} |\n"))
        });
        let rows = String::from_iter(rows.into_iter().flatten());
        if rows.is_empty() {
            return "None is measured: no test function shows a change in the machine code.".to_owned();
        }
        format!(
            "| Rule | Function | Target | Instructions | Bytes |\n|---|---|---|---|---|\n{rows}\n\
             Before is Cranelift {RELEASE} with the prerequisites, and after has this patch too. No other rule is on. \
             Instructions are lines of VCode, the frame's included, and bytes include constants. Run time is not \
             measured: if speed is your claim, reviewers will ask for Sightglass numbers."
        )
    }

    fn code(&self) -> String {
        let compilers = self.compilers();
        let sections = parallel_map(&self.patch.examples, |case| {
            let [before, after] = compilers.each_ref().map(|compiler| match case.sample.output(compiler, case.unit) {
                Ok(output) => output.listing(),
                Err(error) => format!("{error}\n"),
            });
            let rule = case.rule.map_or(String::new(), |rule| format!(", for `{}`", RULES[rule].name));
            format!("### `%{}`{rule}\n\nBefore:\n\n```\n{before}```\n\nAfter:\n\n```\n{after}```\n\n", case.sample.name)
        });
        sections.concat()
    }

    fn cautions(&self) -> String {
        let mut notes = Vec::from_iter(self.presence.overlaps(self.patch.rules()).map(|overlap| overlap.note.clone()));
        let (mut has_specs, mut unspecified) = (false, Vec::new());
        for &piece in &self.patch.pieces {
            match piece {
                Piece::Form(index, unit) if self.library.ours.all[index].method().is_some() => {
                    let term = self.library.ours.all[index].subject();
                    match self.library.ours.ours(&term, unit).any(|(_, form)| matches!(form.def, Def::Spec(_))) {
                        true => has_specs = true,
                        false => unspecified.push(format!("`{term}`")),
                    }
                }
                Piece::Change(change) => {
                    notes.extend(settings::added_by(&self.library.changes[change]).iter().map(|setting| {
                        format!(
                            "It adds the setting `{}`. {}",
                            setting.name,
                            if setting.is_feature { FEATURE } else { TUNING }
                        )
                    }))
                }
                _ => {}
            }
        }
        if matches!(self.patch.subject, Subject::Module(_)) {
            notes.push(
                "Upstream wants an issue first for a feature with several possible designs, such as an analysis."
                    .into(),
            );
        }
        if has_specs {
            notes.push(
                "Its specs were used by shiftfold's prover, and have not been run by upstream's verifier.".into(),
            );
        }
        if !unspecified.is_empty() {
            notes.push(format!("Upstream's verifier will want a spec for {}.", unspecified.join(", ")));
        }
        if let Some(test) = &self.patch.run_test
            && test.header.lines().any(|line| line.starts_with("target ") && !line.contains("x86_64"))
        {
            notes.push("The run test's other targets compile its functions. Only x86-64 has run them.".into());
        }
        notes.iter().map(|note| format!("- {note}\n")).collect()
    }

    fn blessing(&self) -> String {
        let mut text = format!(
            "Expectations of upstream's own tests may move, and belong in the same commit. In a full checkout:\n\n    \
             (cd cranelift && CRANELIFT_TEST_BLESS=1 cargo run -- test {})\n    \
             WASMTIME_TEST_BLESS=1 cargo test --test disas\n",
            FILETESTS.trim_start_matches("cranelift/")
        );
        if self.paths.iter().any(|path| path.starts_with(ASSEMBLER)) {
            text += "    cargo test -p cranelift-assembler-x64\n";
        }
        text += "    cargo test -p cranelift-codegen\n    cargo fmt --all && cargo clippy -p cranelift-codegen --features all-arch\n";
        if self.patch.cases.iter().any(|case| case.rule.is_some() && case.unit == Unit::Opt) {
            text += "    cargo run -p cranelift-isle-veri --bin veri -- --name opt --rule RULE\n";
        }
        text + "\nTests with `check:` lines are not blessed: mend those yourself."
    }
}
