//! SMT-LIB over the pipes of a long-lived child process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use ethnum::U256;

use super::config::Dialect;
use super::{Answer, SolverConfig, SolverError};
use crate::term::Graph;
use crate::{Bits, Model};

/// How long a solver may overrun its own time limit, or take to print a model.
const GRACE: Duration = Duration::from_secs(2);

/// Why a model over the integers is no answer.
pub(crate) const UNSETTLED: &str = "the integers do not settle it";

pub(super) struct Process {
    child: Child,
    dialect: Dialect,
    /// The pipes belong to threads, so that a solver which stops reading cannot block us.
    input: Sender<String>,
    lines: Receiver<String>,
}

/// How a formula is put to the solver. Over the integers it can only be refuted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Theory {
    BitVectors,
    Integers,
}

/// Why a process is of no further use.
pub(super) enum Failure {
    TimedOut,
    Broken(String),
}

/// Has Linux kill the process of `command` when the thread that starts it ends, however that comes about.
pub fn end_with_parent(command: &mut Command) -> &mut Command {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, on plain integers.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    command
}

impl Process {
    pub(super) fn start(config: &SolverConfig) -> Result<Self, SolverError> {
        let mut child = end_with_parent(&mut Command::new(&config.program))
            .args(config.dialect.arguments())
            // z3 frees its memory at each `reset`. Given back to the kernel, it costs more than most queries.
            .env("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=1000000000:glibc.malloc.mmap_threshold=33554432")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|e| SolverError(format!("cannot start {}: {e}", config.describe())))?;
        let mut stdin = child.stdin.take().expect("piped");
        let stdout = BufReader::new(child.stdout.take().expect("piped"));
        let (input, texts) = mpsc::channel::<String>();
        let (output, lines) = mpsc::channel();
        thread::spawn(move || texts.iter().try_for_each(|t| stdin.write_all(t.as_bytes())));
        thread::spawn(move || (stdout.lines().map_while(Result::ok)).try_for_each(|l| output.send(l)));
        Ok(Self { child, dialect: config.dialect, input, lines })
    }

    pub(super) fn check(&mut self, formula: &Graph, theory: Theory, limit: Duration) -> Result<Answer, Failure> {
        // The solver's own limit also ends it if we are killed first.
        let millis = limit.as_millis().clamp(1, u32::MAX.into());
        let own_limit = match self.dialect {
            Dialect::Z3 => format!("(set-option :timeout {millis})\n"),
            Dialect::Cvc5 => format!("(set-option :tlimit-per {millis})\n"),
            Dialect::Bitwuzla => format!("(set-option :time-limit-per {millis})\n"),
            Dialect::Plain => String::new(),
        };
        let (logic, assertions) = match theory {
            Theory::BitVectors => ("QF_BV", formula.to_smtlib()),
            Theory::Integers => ("QF_LIA", formula.to_integer_smtlib()),
        };
        // z3's own tactic for bounded integers would turn them back into bits.
        let is_plain = (theory, self.dialect) == (Theory::Integers, Dialect::Z3);
        let check = if is_plain { "(check-sat-using (then simplify smt))" } else { "(check-sat)" };
        // `push` and `pop` would put z3 in its incremental mode, which does not bit-blast eagerly.
        let query = format!(
            "(reset)\n(set-option :print-success false)\n(set-option :produce-models true)\n\
             {own_limit}(set-logic {logic})\n{assertions}{check}\n"
        );
        match self.ask(query, limit.saturating_add(GRACE))?.as_str() {
            "unsat" => Ok(Answer::Unsat),
            "sat" if theory == Theory::Integers => Ok(Answer::Unknown(UNSETTLED.into())),
            "sat" => self.model(formula).map(Answer::Sat),
            "unknown" | "timeout" => Ok(Answer::Unknown("the solver gave up".into())),
            other => Err(Failure::Broken(format!("answered `{other}`"))),
        }
    }

    fn model(&mut self, formula: &Graph) -> Result<Model, Failure> {
        let mut model = Model::default();
        for (symbol, variable) in formula.symbols() {
            let reply = self.ask(format!("(get-value ({symbol}))\n"), 5 * GRACE)?;
            let value =
                parse_value(&reply, &symbol).ok_or_else(|| Failure::Broken(format!("gave the value `{reply}`")))?;
            let name = variable.name().expect("a variable");
            model.set(name, Bits::wrap(variable.width(), value));
        }
        Ok(model)
    }

    /// Sends `text` and reads one S-expression.
    fn ask(&mut self, text: String, limit: Duration) -> Result<String, Failure> {
        let start = Instant::now();
        // If the solver is gone, reading says so.
        let _ = self.input.send(text);
        let mut reply = String::new();
        while reply.trim().is_empty() || reply.matches('(').count() > reply.matches(')').count() {
            match self.lines.recv_timeout(limit.saturating_sub(start.elapsed())) {
                Ok(line) if line == "success" => {}
                Ok(line) => reply = reply + &line + " ",
                Err(RecvTimeoutError::Timeout) => return Err(Failure::TimedOut),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::Broken("ended without an answer".into()));
                }
            }
        }
        Ok(reply.trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads `((symbol value))`.
fn parse_value(reply: &str, symbol: &str) -> Option<U256> {
    let words: Vec<_> = (reply.split(['(', ')', ' '])).filter(|word| !word.is_empty()).collect();
    let (digits, radix) = match *words.strip_prefix(&[symbol])? {
        ["true"] => ("1", 2),
        ["false"] => ("0", 2),
        ["_", decimal, _] => (decimal.strip_prefix("bv")?, 10),
        [binary] if binary.starts_with("#b") => (&binary[2..], 2),
        [hex] => (hex.strip_prefix("#x")?, 16),
        _ => return None,
    };
    U256::from_str_radix(digits, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_in_every_notation() {
        for reply in ["((t3 #x0a))", "((t3 #b1010))", "( (t3 (_ bv10 8)) )"] {
            assert_eq!(parse_value(reply, "t3"), Some(U256::new(10)), "{reply}");
        }
        assert_eq!(parse_value("((t3 true))", "t3"), Some(U256::ONE));
        assert_eq!(parse_value("((t4 #x0a))", "t3"), None);
        assert_eq!(parse_value("(error \"no model\")", "t3"), None);
    }
}
