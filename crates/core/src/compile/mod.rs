//! Compiles one function, with stock Cranelift or with ours.

mod bridge;
mod instructions;
mod length;
mod rule_set;

use std::fmt;

use cranelift_codegen::ir::Function;
use cranelift_codegen::settings::FlagsOrIsa;
use cranelift_codegen::{CompiledCode, verify_function};
use shiftfold::tooling::{RULES, with_rules};

use crate::panic::catch_panic;
use crate::target::Target;
pub use length::Length;
pub use rule_set::{RuleSet, UnknownRule, path_goes_by};

/// One of the two compilers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    /// `cranelift-codegen` as published.
    Stock,
    /// Ours, with these rules on.
    Shiftfold(RuleSet),
}

/// A function after the mid-end.
#[derive(Clone, Debug)]
pub struct Optimized {
    /// The optimized CLIF.
    pub function: Function,
    /// The rules that matched, as sorted indexes into [`RULES`].
    pub rules: Vec<usize>,
}

/// A function's machine code, and what led to it.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The CLIF that was lowered.
    pub optimized: Function,
    /// The code and its constants, before relocation. These are the bytes that get linked.
    pub bytes: Vec<u8>,
    /// The rules that matched, as sorted indexes into [`RULES`].
    pub rules: Vec<usize>,
    /// Cranelift's own listing, from [`Compiler::compile_with_vcode`] only.
    pub vcode: Option<String>,
    code: CompiledCode,
    pub(crate) target: Target,
    #[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code))]
    pub(crate) by_stock: bool,
}

/// Why a function did not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileError {
    /// The input fails the verifier.
    Invalid(String),
    /// The input is valid, and a pass made it invalid.
    Verifier(String),
    /// The back end declined it.
    Unsupported(String),
    /// The compiler panicked.
    Panic(String),
}

/// Runs the mid-end or the whole pipeline of the crate `$codegen`, and gives the optimized
/// function and any code.
macro_rules! run_passes {
    ($codegen:ident, $function:expr, $isa:expr, $goal:expr) => {{
        let mut context = $codegen::Context::for_function($function);
        context.set_disasm($goal == Goal::CodeAndVCode);
        let control = &mut Default::default();
        let result = match $goal {
            Goal::Clif => context.optimize($isa, control).map(|()| None),
            _ => context.compile_stencil($isa, control).map(Some),
        };
        match result {
            Ok(stencil) => Ok((context.func, stencil)),
            Err($codegen::CodegenError::Verifier(errors)) => Err(CompileError::Verifier(one_line(&errors))),
            Err($codegen::CodegenError::Unsupported(what)) => Err(CompileError::Unsupported(what)),
            Err(other) => Err(CompileError::Unsupported(other.to_string())),
        }
    }};
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Clif,
    Code,
    CodeAndVCode,
}

type Output = (Optimized, Option<CompiledCode>);

impl Compiler {
    /// Ours, with every rule on.
    pub fn ours() -> Self {
        Self::Shiftfold(RuleSet::default())
    }

    /// Runs the mid-end only.
    pub fn optimize(&self, function: &Function, target: &Target) -> Result<Optimized, CompileError> {
        Ok(self.run(function, target, Goal::Clif)?.0)
    }

    /// Compiles to machine code.
    pub fn compile(&self, function: &Function, target: &Target) -> Result<Compiled, CompileError> {
        let output = self.run(function, target, Goal::Code)?;
        Ok(Compiled::new(output, target, self))
    }

    /// Compiles to machine code, and keeps the VCode listing.
    pub fn compile_with_vcode(&self, function: &Function, target: &Target) -> Result<Compiled, CompileError> {
        let output = self.run(function, target, Goal::CodeAndVCode)?;
        Ok(Compiled::new(output, target, self))
    }

    /// Compiles to machine code. Also gives the rules that matched, even if it then fails.
    pub(crate) fn attempt(&self, function: &Function, target: &Target) -> (Result<Compiled, CompileError>, Vec<usize>) {
        let (output, rules) = self.run_and_trace(function, target, Goal::Code);
        (output.map(|output| Compiled::new(output, target, self)), rules)
    }

    fn run(&self, function: &Function, target: &Target, goal: Goal) -> Result<Output, CompileError> {
        self.run_and_trace(function, target, goal).0
    }

    fn run_and_trace(
        &self,
        function: &Function,
        target: &Target,
        goal: Goal,
    ) -> (Result<Output, CompileError>, Vec<usize>) {
        let (result, rules) = match self {
            Self::Stock => (catch_panic(|| run_stock(function, target, goal)), Vec::new()),
            Self::Shiftfold(set) => with_rules(&set.disabled, || catch_panic(|| run_ours(function, target, goal))),
        };
        let result = result
            .unwrap_or_else(|message| Err(CompileError::Panic(message)))
            .map(|(function, code)| (Optimized { function, rules: rules.clone() }, code))
            // Blame the input before the compiler.
            .map_err(|error| verify(function, target.stock_isa()).err().unwrap_or(error));
        (result, rules)
    }
}

type Passed = Result<(Function, Option<CompiledCode>), CompileError>;

fn run_stock(function: &Function, target: &Target, goal: Goal) -> Passed {
    let (function, stencil) = run_passes!(cranelift_codegen, function.clone(), target.stock_isa(), goal)?;
    let code = stencil.map(|stencil| stencil.apply_params(&function.params));
    Ok((function, code))
}

fn run_ours(function: &Function, target: &Target, goal: Goal) -> Passed {
    let (function, stencil) = run_passes!(shiftfold, bridge::to_ours(function), target.our_isa(), goal)?;
    let function = bridge::to_stock(&function);
    let code = stencil.map(|stencil| bridge::code_to_stock(&stencil, &function));
    Ok((function, code))
}

/// The zeros and the ones that our rules would know each scalar value to have, by its number.
pub fn known_bits(function: &Function) -> Vec<(u64, u64)> {
    shiftfold::tooling::analyses::known_bits(&bridge::to_ours(function))
}

/// Checks that `function` is valid CLIF.
pub(crate) fn verify<'a>(function: &Function, context: impl Into<FlagsOrIsa<'a>>) -> Result<(), CompileError> {
    catch_panic(|| verify_function(function, context).map_err(|e| one_line(&e)))
        .unwrap_or_else(|panic| Err(format!("the verifier panicked: {panic}")))
        .map_err(CompileError::Invalid)
}

fn one_line(errors: &impl fmt::Display) -> String {
    let text = errors.to_string();
    // The verifier appends a dump of the type set, a thousand characters long.
    let shorten = |line| str::split(line, " ValueTypeSet {").next().unwrap_or(line).trim_start_matches("- ");
    let lines: Vec<_> = text.lines().map(shorten).collect();
    lines.join("; ")
}

impl Compiled {
    fn new((optimized, code): Output, target: &Target, compiler: &Compiler) -> Self {
        let mut code = code.expect("the goal was machine code");
        Self {
            optimized: optimized.function,
            bytes: code.code_buffer().to_vec(),
            rules: optimized.rules,
            vcode: code.vcode.take(),
            code,
            target: target.clone(),
            by_stock: *compiler == Compiler::Stock,
        }
    }

    /// Relocations, traps and block offsets, in stock's types whichever compiler made them.
    pub fn code(&self) -> &CompiledCode {
        &self.code
    }

    /// Whether it refers to anything by name.
    pub(crate) fn needs_linking(&self) -> bool {
        !self.code.buffer.relocs().is_empty()
    }

    /// Capstone's listing, as Cranelift's filetests show it.
    pub fn disassembly(&self) -> Result<String, String> {
        let capstone = self.target.stock_isa().to_capstone();
        let capstone = capstone.map_err(|_| format!("no disassembler for {}", self.target))?;
        self.code.disassemble(Some(&self.optimized.params), &capstone).map_err(|error| error.to_string())
    }

    /// The names of the rules that matched.
    pub fn rule_names(&self) -> Vec<&'static str> {
        self.rules.iter().map(|&index| RULES[index].name).collect()
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Stock => "stock",
            Self::Shiftfold(_) => "shiftfold",
        })
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid(cause) => write!(f, "invalid CLIF: {cause}"),
            Self::Verifier(cause) => write!(f, "the compiler made invalid CLIF: {cause}"),
            Self::Unsupported(cause) => write!(f, "unsupported: {cause}"),
            Self::Panic(cause) => write!(f, "the compiler panicked: {cause}"),
        }
    }
}

impl std::error::Error for CompileError {}
