//! The fourth stage: the proof, by `prove`'s own engine, of the very text that is written.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use shiftfold_prove::{Options, Prover, Rules, Verdict};

use crate::tools::Tools;

/// A rule that takes longer would slow every later run of `prove`.
const QUERY_TIME: Duration = Duration::from_secs(10);
const RULE_TIME: Duration = Duration::from_secs(30);

/// The types at which the one rule in `isle` can match, if it is proved at them all.
pub(crate) fn proved_types(isle: &str, tools: &Tools) -> Result<Option<Vec<String>>> {
    let mut options = Options::default();
    options.rules = Rules::Text { name: "discovered.isle".into(), text: isle.into() };
    options.solver = tools.solver.program().to_str().map(str::to_owned);
    (options.timeout, options.deadline) = (QUERY_TIME, Some(tools.deadline.min(Instant::now() + RULE_TIME)));
    (options.jobs, options.cache) = (NonZeroUsize::MIN, None);
    let prover = Prover::new(&options).with_context(|| format!("this rule is not valid, which is a bug:\n{isle}"))?;
    let proof = prover.run(|_| {})?.pop();
    Ok(proof.filter(|it| matches!(it.verdict, Verdict::Proved)).map(|it| it.proved_types))
}
