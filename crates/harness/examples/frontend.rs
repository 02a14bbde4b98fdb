use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use shiftfold_harness::cranelift_codegen::ir::{AbiParam, Function, InstBuilder, types::I32};
use shiftfold_harness::{Target, compare};

fn main() {
    let target = Target::host(&Default::default());
    let function = sign(&target);

    let comparison = compare::function(&function, &target, &compare::Options::default());
    let (before, after) = (comparison.stock.unwrap(), comparison.shiftfold.unwrap());
    println!("before:\n{}after:\n{}", before.disassembly, after.disassembly);
    println!("{}, with {:?}", comparison.verdict.status, comparison.rules);

    assert!(!comparison.verdict.status.is_failure());
    assert!(before.clif.contains("sshr") && !after.clif.contains("sshr"));
}

/// `(x >>s n) >>u 31`, which is the sign of `x` whatever `n` is.
fn sign(target: &Target) -> Function {
    let mut function = Function::new();
    function.signature.params = vec![AbiParam::new(I32); 2];
    function.signature.returns = vec![AbiParam::new(I32)];
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let block = builder.create_block();
    let [x, n] = [I32; 2].map(|ty| builder.append_block_param(block, ty));
    builder.switch_to_block(block);
    let spread = builder.ins().sshr(x, n);
    let top = builder.ins().iconst(I32, 31);
    let sign = builder.ins().ushr(spread, top);
    builder.ins().return_(&[sign]);
    builder.seal_all_blocks();
    builder.finalize(target.stock_isa().frontend_config());
    function
}
