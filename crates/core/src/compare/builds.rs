//! One function as each compiler built it.

use cranelift_codegen::ir::Function;

use super::{Options, Status, Verdict};
use crate::{CompileError, Compiled, Compiler, Loadable, Target};

pub(super) struct Builds {
    pub stock: Build,
    pub ours: Build,
    /// The rules that matched, even if compiling then failed.
    pub rules: Vec<usize>,
    /// How the code that runs differs from the code that is shown.
    pub notes: Vec<&'static str>,
}

pub(super) struct Build {
    pub shown: Result<Compiled, CompileError>,
    /// What runs, where that cannot be loaded.
    loadable: Option<Result<Compiled, CompileError>>,
}

impl From<Result<Compiled, CompileError>> for Build {
    fn from(shown: Result<Compiled, CompileError>) -> Self {
        Build { shown, loadable: None }
    }
}

impl Build {
    pub fn to_run(&self) -> Option<&Compiled> {
        self.loadable.as_ref().unwrap_or(&self.shown).as_ref().ok()
    }
}

impl Builds {
    pub fn new(function: &Function, target: &Target, options: &Options) -> Self {
        let compiler = Compiler::Shiftfold(options.rules.clone());
        let shown = Loadable::compilable(function, target);
        let (ours, rules) = compiler.attempt(shown.function(), target);
        let stock = shown.compile(&Compiler::Stock);
        let mut builds = Builds { stock: stock.into(), ours: ours.into(), rules, notes: shown.changes.clone() };

        let loadable = Loadable::new(function, target);
        for (build, compiler) in [(&mut builds.stock, &Compiler::Stock), (&mut builds.ours, &compiler)] {
            if loadable.changes != shown.changes && build.shown.as_ref().is_ok_and(Compiled::needs_linking) {
                build.loadable = Some(loadable.compile(compiler));
                builds.notes.clone_from(&loadable.changes);
            }
        }
        builds
    }

    /// The verdict on a function that is not going to be run.
    pub fn obstacle(&self, function: &Function, target: &Target) -> Option<Verdict> {
        let signature = &function.signature;
        let mut types = signature.params.iter().chain(&signature.returns).map(|param| param.value_type);
        match &self.ours.shown {
            Err(CompileError::Invalid(_)) => Some(Verdict::of(Status::Invalid)),
            Err(_) => Some(Verdict::of(Status::Failed)),
            Ok(_) => (target.runnable().err())
                .or_else(|| types.find(|ty| !(1..=16).contains(&ty.bytes())).map(|ty| format!("no {ty} can be passed")))
                .map(Verdict::not_run),
        }
    }
}
