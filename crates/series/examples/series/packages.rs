//! The packages of one series. They hold no logic: each names its Cranelift, and includes the shared source.

use anyhow::Result;
use shiftfold_overlay::manifest_for;
use shiftfold_series::Served;

use crate::manifests::Published;

const NOTICE: &str = "Written by `scripts/series generate`.";
const STAGED_ROOT: &str =
    "#![allow(warnings, clippy::all)]\n\ninclude!(concat!(env!(\"OUT_DIR\"), \"/upstream/src/lib.rs\"));\n";
const UNTESTED: &str = "test = false\n";

/// Each file's path and text.
type Files = Vec<(String, String)>;

pub fn of(served: &Served) -> Result<Files> {
    let read = |name| Published::read(name, &served.cranelift);
    let codegen = read("cranelift-codegen")?;
    let mut packages = vec![
        staged(served, "assembler-meta", "cranelift-assembler-x64-meta", "assembler_meta::ALL")?,
        assembler(served)?,
        staged(served, "codegen-meta", "cranelift-codegen-meta", "codegen_meta::ALL")?,
        build(served),
        compiler(served, &codegen),
        drop_in(served, "cranelift-codegen", "compiler", Some(&codegen)),
        drop_in(served, "cranelift-assembler-x64", "assembler", None),
    ];
    if served.borrows.is_some() {
        packages.push(staged(served, "reader", "cranelift-reader", "borrowed::READER")?);
        packages.push(staged(served, "interpreter", "cranelift-interpreter", "borrowed::INTERPRETER")?);
    }
    let upstream = format!(
        "# {NOTICE}\n# The published source that shiftfold's build edits, for `cargo fetch` and `cargo vendor --sync`.\n{}",
        manifest_for("cranelift-codegen", &format!("={}", served.cranelift))
    );
    Ok(packages.into_iter().flat_map(Package::files).chain([("upstream/Cargo.toml".into(), upstream)]).collect())
}

#[derive(Default)]
struct Package {
    folder: &'static str,
    name: String,
    version: String,
    description: String,
    /// The manifest from the last line of `[lib]` on.
    tables: String,
    lib: String,
    /// The body of the build script's `main`.
    script: Option<String>,
}

impl Package {
    /// One of ours. Its version names the series, so that one build can have several.
    fn new(served: &Served, folder: &'static str, description: String) -> Self {
        Self { folder, name: name_of(folder), version: format!("{served}.0"), description, ..Self::default() }
    }

    fn files(self) -> Files {
        let Self { folder, name, version, description, tables, lib, script } = self;
        let publish = if name.starts_with("cranelift-") { "publish = false\n" } else { "" };
        let manifest = format!(
            "# {NOTICE}\n[package]\nname = {name:?}\ndescription = {description:?}\nversion = {version:?}\n\
             edition = \"2024\"\nrust-version = {:?}\nlicense = {:?}\n{publish}\n\
             [lib]\npath = \"lib.rs\"\ndoctest = false\n{tables}",
            env!("CARGO_PKG_RUST_VERSION"),
            env!("CARGO_PKG_LICENSE"),
        );
        let script = script.map(|body| format!("// {NOTICE}\n\nfn main() -> std::process::ExitCode {{\n{body}}}\n"));
        let files = [("Cargo.toml", manifest), ("lib.rs", format!("// {NOTICE}\n//! {description}.\n{lib}"))];
        let files = files.into_iter().chain(script.map(|text| ("build.rs", text)));
        files.map(|(name, text)| (format!("{folder}/{name}"), text)).collect()
    }
}

fn name_of(folder: &str) -> String {
    if folder == "compiler" { "shiftfold".into() } else { format!("shiftfold-{folder}") }
}

/// A dependency on a package of the same series.
fn beside(served: &Served, folder: &str) -> String {
    format!("{} = {{ version = \"{served}\", path = \"../{folder}\" }}\n", name_of(folder))
}

/// A dependency on a package that serves every series, by its folder from the repository's root.
fn shared(name: &str, folder: &str) -> String {
    format!("shiftfold-{name} = {{ version = {:?}, path = \"../../..{folder}\" }}\n", shiftfold_source::VERSION)
}

fn stagers() -> String {
    shared("overlay", "/crates/build/overlay") + &shared("sibling-changes", "/crates/build/siblings")
}

fn features(list: impl Iterator<Item = (impl AsRef<str>, Vec<String>)>) -> String {
    let lines = String::from_iter(list.map(|(name, enabled)| format!("{} = {enabled:?}\n", name.as_ref())));
    if lines.is_empty() { lines } else { format!("\n[features]\n{lines}") }
}

/// A published crate with the list `changes`.
fn staged(served: &Served, folder: &'static str, name: &str, changes: &str) -> Result<Package> {
    let version = served.borrows.as_ref().filter(|_| changes.starts_with("borrowed")).unwrap_or(&served.cranelift);
    let mut published = Published::read(name, version)?;
    // The assembler's options serve only upstream's fuzzers.
    if folder == "assembler" {
        published = published.without_options();
    }
    Ok(Package {
        tables: format!(
            "{UNTESTED}{}\n[build-dependencies]\n{}{}{}",
            published.dependencies(served),
            if folder == "assembler" { beside(served, "assembler-meta") } else { String::new() },
            stagers(),
            features(published.features.clone().into_iter()),
        ),
        lib: STAGED_ROOT.into(),
        script: Some(format!(
            "    let changes = shiftfold_sibling_changes::{changes};\n    \
             shiftfold_overlay::run(|| shiftfold_overlay::stage({name:?}, {version:?}, changes, {}))\n",
            served.series
        )),
        ..Package::new(served, folder, format!("{name} {version} with shiftfold's changes"))
    })
}

fn assembler(served: &Served) -> Result<Package> {
    let staged = staged(served, "assembler", "cranelift-assembler-x64", "assembler::ALL")?;
    let generate = "    shiftfold_assembler_meta::generate_rust_assembler(std::env::var(\"OUT_DIR\").unwrap(), \"assembler.rs\");\n";
    let script = staged.script.as_ref().map(|stage| format!("{generate}{stage}"));
    Ok(Package { lib: format!("#![no_std]\n{STAGED_ROOT}"), script, ..staged })
}

fn build(served: &Served) -> Package {
    Package {
        tables: format!(
            "\n[dependencies]\nanyhow = \"1\"\ncranelift-isle = \"{served}\"\n{}{}{}{source}\n\
             [build-dependencies]\n{source}\n[dev-dependencies]\ntempfile = \"3\"\n\n\
             [features]\nisle-errors = [\"cranelift-isle/fancy-errors\"]\npulley = [\"shiftfold-codegen-meta/pulley\"]\n",
            shared("codegen-changes", "/crates/build/codegen"),
            beside(served, "codegen-meta"),
            stagers(),
            source = shared("source", ""),
        ),
        lib: format!(
            "\nconst RELEASE: &str = {:?};\npub const SERIES: u16 = {};\n\n\
             include!(concat!(env!(\"SHIFTFOLD_ROOT\"), \"/build/lib.rs\"));\n",
            served.cranelift, served.series
        ),
        script: Some("    shiftfold_source::announce();\n    std::process::ExitCode::SUCCESS\n".into()),
        ..Package::new(
            served,
            "build",
            format!("Stages cranelift-codegen {served} and compiles shiftfold's rules into it"),
        )
    }
}

fn compiler(served: &Served, codegen: &Published) -> Package {
    let through_build = |feature: &String| {
        let feature = feature.replace("cranelift-codegen-meta/", "shiftfold-build/");
        feature.replace("cranelift-isle/fancy-errors", "shiftfold-build/isle-errors")
    };
    let theirs = codegen.features.iter().map(|(name, enabled)| (name, enabled.iter().map(through_build).collect()));
    Package {
        tables: format!(
            "{}\n[build-dependencies]\n{}{}\
             # Lets shiftfold's tools list, trace and switch rules. Not a stable interface.\ntooling = [\"std\"]\n\
             # Leaves Cranelift's hot paths as they are, for the test that the speed-ups change no code. Not stable either.\n\
             without-speedups = []\n",
            codegen.dependencies(served),
            beside(served, "build"),
            features(theirs),
        ),
        lib:
            "//!\n//! It adds [`tune_for_host`], [`host_tunings`] and [`SHIFTFOLD_VERSION`] to Cranelift's interface.\n\
              #![no_std]\n\ninclude!(concat!(env!(\"SHIFTFOLD_ROOT\"), \"/src/lib.rs\"));\n"
                .into(),
        script: Some("    shiftfold_build::main()\n".into()),
        ..Package::new(
            served,
            "compiler",
            format!("cranelift-codegen {served} with LLVM's shift folds and x86-64 selections"),
        )
    }
}

/// Gives the package in `folder` upstream's `name`, and the features of `published`.
fn drop_in(served: &Served, name: &'static str, folder: &str, published: Option<&Published>) -> Package {
    let ours = name_of(folder);
    let forwarded = published.into_iter().flat_map(|published| &published.features).map(|(feature, enabled)| {
        (feature, if feature == "default" { enabled.clone() } else { vec![format!("{ours}/{feature}")] })
    });
    Package {
        name: name.into(),
        // Above every patch release, or Cargo would prefer the registry's.
        version: format!("{served}.999"),
        tables: format!(
            "{UNTESTED}doc = false\n\n[dependencies]\n{}{}",
            beside(served, folder).replace(" }", ", default-features = false }"),
            features(forwarded)
        ),
        lib: format!("#![no_std]\n\npub use {}::*;\n", ours.replace('-', "_")),
        ..Package::new(served, name, format!("{ours} under the name {name}, for a patch line"))
    }
}
