//! `test interpret`: runs the run lines in Cranelift's interpreter, on the CLIF as written.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::LibCall;
use cranelift_interpreter::environment::{FuncIndex, FunctionStore};
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState, LibCallValues};
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap};

use super::Subject;
use super::check::{Check, Fault, Verdict};
use crate::compile::verify;
use crate::{ClifFile, Outcome, catch_panic, sandbox};

pub(super) fn test(subject: &Subject) -> Vec<Check> {
    let Subject { file, targets, options } = subject;
    let mut checks = Vec::new();
    let mut jobs = Vec::new();
    for (index, function) in file.functions.iter().enumerate() {
        // The interpreter has no target: it takes pointers of any width, and has a pinned register.
        let isa = targets[0].stock_isa();
        match verify(&function.ir, isa.flags()).or_else(|_| verify(&function.ir, isa)) {
            Err(error) => checks.push(Check::new(function, None, Verdict::Fail(Fault::Compile(error)))),
            _ if function.runs.is_empty() => {}
            _ => jobs.push(index),
        }
    }

    // The interpreter recurses on calls and has no clock, so it needs the sandbox too.
    let outcomes = sandbox(options.timeout, jobs.len(), |sandbox, job| {
        let runs = file.functions[jobs[job]].runs.iter();
        runs.map(|run| sandbox.with_time_limit(|| interpret(file, jobs[job], &run.args))).collect()
    });
    for (index, outcomes) in jobs.into_iter().zip(outcomes) {
        checks.extend(Check::of_run_lines(&file.functions[index], None, outcomes, options.timeout));
    }
    checks
}

fn interpret(file: &ClifFile, index: usize, args: &[DataValue]) -> Outcome {
    let mut store = FunctionStore::default();
    for function in file.with_callees(index) {
        store.add(function.name(), &function.ir);
    }
    let state = InterpreterState::default().with_function_store(store).with_libcall_handler(libcall);
    match catch_panic(|| Interpreter::new(state).call_by_index(FuncIndex::from_u32(0), args)) {
        Ok(Ok(ControlFlow::Return(results))) => Outcome::Returned(results.into_vec()),
        Ok(Ok(ControlFlow::Trap(CraneliftTrap::User(code)))) => Outcome::Trap(code),
        Ok(Ok(ControlFlow::Trap(trap))) => Outcome::Crash(trap.to_string()),
        Ok(Ok(other)) => Outcome::NotRun(format!("the interpreter stopped at {other:?}")),
        Ok(Err(error)) => Outcome::NotRun(format!("{:#}", anyhow::Error::new(error))),
        Err(panic) => Outcome::NotRun(format!("the interpreter panicked: {panic}")),
    }
}

fn libcall(libcall: LibCall, args: LibCallValues) -> Result<LibCallValues, CraneliftTrap> {
    use DataValue::{F32, F64};
    let result = match (libcall, &args[..]) {
        (LibCall::CeilF32, [F32(x)]) => F32(x.ceil()),
        (LibCall::CeilF64, [F64(x)]) => F64(x.ceil()),
        (LibCall::FloorF32, [F32(x)]) => F32(x.floor()),
        (LibCall::FloorF64, [F64(x)]) => F64(x.floor()),
        (LibCall::TruncF32, [F32(x)]) => F32(x.trunc()),
        (LibCall::TruncF64, [F64(x)]) => F64(x.trunc()),
        (LibCall::NearestF32, [F32(x)]) => F32(x.round_ties_even()),
        (LibCall::NearestF64, [F64(x)]) => F64(x.round_ties_even()),
        _ => unimplemented!("the libcall {libcall}"),
    };
    Ok([result].into_iter().collect())
}
