//! Carries values between stock Cranelift and ours, whose types are alike but distinct.

use cranelift_codegen as stock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stock::control::ControlPlane;

// Under the `[patch]` line "stock" would be shiftfold too, and every comparison would find no change.
const _: () = {
    let mut version = stock::VERSION.as_bytes();
    while let [first, rest @ ..] = version {
        assert!(
            *first != b'+',
            "shiftfold-harness needs stock cranelift-codegen: use it in a workspace with no [patch]"
        );
        version = rest;
    }
};

const ALIKE: &str = "both compilers serialize their types alike";

pub(super) fn to_ours(function: &stock::ir::Function) -> shiftfold::ir::Function {
    let parts = (&function.stencil, &function.params, &function.name);
    let (stencil, params, name) = convert_versioned(&parts, shiftfold::VERSION);
    shiftfold::ir::Function { name, stencil, params }
}

pub(super) fn to_stock(function: &shiftfold::ir::Function) -> stock::ir::Function {
    let parts = (&function.stencil, &function.params, &function.name);
    let (stencil, params, name) = convert_versioned(&parts, stock::VERSION);
    stock::ir::Function { name, stencil, params }
}

/// `stencil` is what our `Context::compile_stencil` made of `function`.
pub(super) fn code_to_stock(stencil: &impl Serialize, function: &stock::ir::Function) -> stock::CompiledCode {
    /// Cranelift does not export the stencil's type, so a function that returns one names it.
    fn read_result_of<T: DeserializeOwned>(
        _: impl Fn(&mut stock::Context, &dyn stock::isa::TargetIsa, &mut ControlPlane) -> stock::CodegenResult<T>,
        bytes: &[u8],
    ) -> T {
        postcard::from_bytes(bytes).expect(ALIKE)
    }
    let bytes = postcard::to_stdvec(stencil).expect(ALIKE);
    read_result_of(|context, isa, control| context.compile_stencil(isa, control), &bytes).apply_params(&function.params)
}

/// A stencil starts with its compiler's version, and the reader refuses any but its own.
fn convert_versioned<T: DeserializeOwned>(value: &impl Serialize, version: &str) -> T {
    let written = postcard::to_stdvec(value).expect(ALIKE);
    let (_, rest) = postcard::take_from_bytes::<&str>(&written).expect(ALIKE);
    let mut bytes = postcard::to_stdvec(version).expect(ALIKE);
    bytes.extend_from_slice(rest);
    postcard::from_bytes(&bytes).expect(ALIKE)
}
