//! Runs the binary in a scratch folder.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A function that no rule changes, with no header.
pub const ADD: &str = "\
function %add(i32, i32) -> i32 {
block0(v0: i32, v1: i32):
    v2 = iadd v0, v1
    return v2
}
";

/// A function that a rule of ours shortens at `opt_level=speed`, and stock does not.
pub const SIGN: &str = "\
function %sign(i32, i32) -> i32 {
block0(v0: i32, v1: i32):
    v2 = sshr v0, v1
    v3 = iconst.i32 31
    v4 = ushr v2, v3
    return v4
}
";

/// Whether stock has the bug below. Where it has not, no test can show the command a real miscompile.
pub const STOCK_MISCOMPILES: bool = shiftfold::tooling::SERIES <= 136;

/// Stock's rule for this pair of shifts uses the amount without wrapping it.
pub const MISCOMPILED_BY_STOCK: &str = "\
function %pair(i32) -> i32 {
block0(v0: i32):
    v1 = ireduce.i8 v0
    v2 = iconst.i64 -8
    v3 = ishl v1, v2
    v4 = sshr v3, v2
    v5 = sextend.i32 v4
    return v5
}
";

pub struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that holds `a.clif`.
    pub fn with(content: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("a.clif", content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shiftfold"));
        command.args(args.split_whitespace()).current_dir(&self.0).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &str, input: &str) -> Ran {
        Ran::from(&mut self.command(args), input)
    }
}

/// `shiftfold test a.clif`, with `content` in the file.
pub fn test(content: impl AsRef<[u8]>) -> Ran {
    Folder::with(content).run("test a.clif")
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn from(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Checks the exit status, and that each of `phrases` is on one stream or the other.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, Some(status), "{all}");
        assert!(!all.contains("RUST_BACKTRACE"), "a panic got out:\n{all}");
        for phrase in phrases {
            assert!(all.contains(phrase), "no `{phrase}` in:\n{all}");
        }
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
