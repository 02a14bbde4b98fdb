//! Reads a published crate's manifest, and spells its parts for a package of ours.

use std::collections::BTreeMap;
use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use shiftfold_series::Served;

/// A staged crate, and the folder of the package that takes its place.
const STAND_INS: [(&str, &str); 2] =
    [("cranelift-assembler-x64", "assembler"), ("cranelift-assembler-x64-meta", "assembler-meta")];

#[derive(Deserialize)]
pub struct Published {
    dependencies: Vec<Dependency>,
    pub features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    req: String,
    /// Absent for a normal one.
    kind: Option<String>,
    rename: Option<String>,
    optional: bool,
    uses_default_features: bool,
    features: Vec<String>,
    target: Option<String>,
}

impl Published {
    pub fn read(name: &str, version: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Metadata {
            packages: (Published,),
        }
        let folder = shiftfold_overlay::find(name, version, tempfile::tempdir()?.path())?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        let output = cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(folder).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let Metadata { packages: (mut published,) } = serde_json::from_slice(&output.stdout)?;
        published.dependencies.retain(|dependency| dependency.kind.is_none());
        Ok(published)
    }

    /// The release of Wasmtime that it came with.
    pub fn wasmtime(&self) -> Result<String> {
        let pulley = self.dependencies.iter().find(|dependency| dependency.name == "pulley-interpreter");
        Ok(pulley.context("Cranelift no longer depends on Pulley")?.req.trim_start_matches(['=', '^']).to_owned())
    }

    /// Drops the optional dependencies, and so the features.
    pub fn without_options(mut self) -> Self {
        self.dependencies.retain(|dependency| !dependency.optional);
        self.features.clear();
        self
    }

    /// The table `[dependencies]`, and those for single targets.
    pub fn dependencies(&self, served: &Served) -> String {
        let mut tables = BTreeMap::from([(String::new(), String::new())]);
        for dependency in &self.dependencies {
            let prefix = dependency.target.as_ref().map_or(String::new(), |target| format!("target.{target:?}."));
            *tables.entry(prefix).or_default() += &dependency.line(served);
        }
        tables.iter().map(|(prefix, lines)| format!("\n[{prefix}dependencies]\n{lines}")).collect()
    }
}

impl Dependency {
    fn line(&self, served: &Served) -> String {
        let name = &self.name;
        // An exact version of a sibling would make Cargo drop a user's patch, with only a warning.
        let version = match name.split('-').next() {
            Some("cranelift") => served.to_string(),
            Some("pulley" | "wasmtime") => served.wasmtime_series().to_owned(),
            _ => self.req.trim_start_matches('^').to_owned(),
        };
        let mut fields = vec![format!("version = {version:?}")];
        if let Some((_, folder)) = STAND_INS.iter().find(|(staged, _)| staged == name) {
            fields.push(format!("package = \"shiftfold-{folder}\", path = \"../{folder}\""));
        }
        fields.extend(self.rename.as_ref().map(|_| format!("package = {name:?}")));
        fields.extend((!self.uses_default_features).then(|| "default-features = false".into()));
        fields.extend((!self.features.is_empty()).then(|| format!("features = {:?}", self.features)));
        fields.extend(self.optional.then(|| "optional = true".into()));
        format!("{} = {{ {} }}\n", self.rename.as_ref().unwrap_or(name), fields.join(", "))
    }
}
