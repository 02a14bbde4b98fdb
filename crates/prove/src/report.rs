//! What proving a rule comes to.

use serde::Serialize;

/// The outcome for one rule.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// The rule's name, or `FILE:LINE` if it has none.
    pub rule: String,
    /// The file that holds it.
    pub file: String,
    /// Its line there.
    pub line: usize,
    /// Whether it holds.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The types at which it can match and is proved.
    pub proved_types: Vec<String>,
    /// How many combinations of types, opcodes and branches reached its result.
    pub cases: usize,
    /// How many queries were not found in the cache.
    pub queries: usize,
    /// The wall time that it took.
    pub seconds: f64,
}

/// Whether a rule holds.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// For every input, constant and type that it matches.
    Proved,
    /// It is wrong.
    Refuted {
        /// Where.
        counterexample: Box<Counterexample>,
    },
    /// Its conditions contradict each other, or CLIF's typing rules.
    NeverMatches,
    /// The solver gave up, or the rule uses something that has no model.
    NotProved {
        /// Which of those.
        reason: String,
        /// The types that are left.
        open_types: Vec<String>,
        /// Whether it stands for a fold that is matched in Rust, which the docs leave to `shiftfold validate`.
        documented: bool,
    },
}

/// An input on which a rule goes wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// What goes wrong.
    pub problem: String,
    /// The rule's variables that are types, opcodes or conditions.
    pub types: Vec<Binding>,
    /// Those that are constants.
    pub constants: Vec<Binding>,
    /// Those that are CLIF values.
    pub inputs: Vec<Binding>,
    /// The right bits, if the rule gives wrong ones.
    pub expected: Option<String>,
    /// The wrong bits.
    pub actual: Option<String>,
    /// A filetest that the rule matches in this way.
    pub filetest: String,
}

/// A variable of a rule, and what it stands for in a counterexample.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Binding {
    /// As the rule spells it.
    pub name: String,
    /// As CLIF spells it.
    pub value: String,
}

impl Proof {
    /// Whether the rule is proved, or is left open just as the docs say.
    pub fn is_accepted(&self) -> bool {
        matches!(self.verdict, Verdict::Proved | Verdict::NotProved { documented: true, .. })
    }
}
