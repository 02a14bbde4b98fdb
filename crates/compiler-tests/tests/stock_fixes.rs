//! The fixes to stock that no filetest can show.

use shiftfold::cursor::{Cursor, FuncCursor};
use shiftfold::inline::{Inline, InlineCommand};
use shiftfold::ir::{self, ExternalName, Function, GlobalValueData, InstBuilder, UserExternalName, types};
use shiftfold::isa::{self, CallConv};
use shiftfold::settings::{self, Configurable};
use shiftfold::{Context, tooling::SERIES};
use std::borrow::Cow;

struct Always(Function);

impl Inline for Always {
    fn inline(
        &mut self,
        _: &Function,
        _: ir::Inst,
        _: ir::Opcode,
        _: ir::FuncRef,
        _: &[ir::Value],
    ) -> InlineCommand<'_> {
        InlineCommand::Inline { callee: Cow::Borrowed(&self.0), visit_callee: false }
    }
}

fn function(body: impl FnOnce(&mut FuncCursor)) -> Function {
    let mut function = Function::new();
    let block = function.dfg.make_block();
    function.layout.append_block(block);
    let mut cursor = FuncCursor::new(&mut function).at_bottom(block);
    body(&mut cursor);
    cursor.ins().return_(&[]);
    function
}

/// A function with its own `body` and then a call of `callee`, inlined.
fn inlined(callee: Function, body: impl FnOnce(&mut FuncCursor)) -> Function {
    let mut context = Context::for_function(function(|cursor| {
        body(cursor);
        let name = ExternalName::User(cursor.func.declare_imported_user_function(UserExternalName::new(0, 1)));
        let signature = cursor.func.import_signature(callee.signature.clone());
        let callee =
            cursor.func.import_function(ir::ExtFuncData { name, signature, colocated: true, patchable: false });
        cursor.ins().call(callee, &[]);
    }));
    assert!(context.inline(Always(callee)).unwrap());
    context.func
}

#[test]
fn an_inlined_symbol_keeps_its_name() {
    let symbol = |index| {
        move |cursor: &mut FuncCursor| {
            let name = ExternalName::User(cursor.func.declare_imported_user_function(UserExternalName::new(1, index)));
            cursor.func.create_global_value(GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: true,
                tls: false,
            });
        }
    };
    let caller = inlined(function(symbol(8)), symbol(7));
    let indexes = caller.global_values.values().map(|global| match global.symbol_name() {
        ExternalName::User(name) => caller.params.user_named_funcs()[*name].index,
        other => panic!("{other:?} is not a user's name"),
    });
    assert_eq!(Vec::from_iter(indexes), [7, 8]);
}

#[test]
fn an_inlined_dynamic_slot_keeps_its_type() {
    let dynamic_type = |cursor: &mut FuncCursor, vector_type| {
        let scale = cursor.func.create_global_value(GlobalValueData::DynScaleTargetConst { vector_type });
        cursor.func.dfg.make_dynamic_ty(ir::DynamicTypeData::new(vector_type, scale))
    };
    let callee = function(|cursor| {
        let ty = dynamic_type(cursor, types::I32X4);
        cursor
            .func
            .create_dynamic_stack_slot(ir::DynamicStackSlotData::new(ir::StackSlotKind::ExplicitDynamicSlot, ty));
    });
    let caller = inlined(callee, |cursor| _ = dynamic_type(cursor, types::I8X8));
    let slot = caller.dynamic_stack_slots.values().next().unwrap();
    assert_eq!(caller.dfg.dynamic_types[slot.dyn_ty].base_vector_ty, types::I32X4);
}

#[test]
fn a_cleared_function_has_no_exception_table() {
    let mut function = Function::new();
    let (block, signature) = (function.dfg.make_block(), function.import_signature(ir::Signature::new(CallConv::Tail)));
    let on_return = function.dfg.block_call(block, &[]);
    function.dfg.exception_tables.push(ir::ExceptionTableData::new(signature, on_return, []));
    function.clear();
    assert!(function.dfg.exception_tables.is_empty());
}

#[test]
fn a_guard_of_vectors_on_risc_v_needs_no_zvbb() {
    let mut builder = isa::lookup_by_name("riscv64").unwrap();
    builder.enable("has_v").unwrap();
    let isa = builder.finish(settings::Flags::new(settings::builder())).unwrap();
    let mut context = Context::for_function(function(|cursor| {
        let (address, flags) = (cursor.ins().iconst(types::I64, 64), ir::MemFlagsData::new());
        let [x, y] = [0, 16].map(|offset| cursor.ins().load(types::I16X8, flags, address, offset));
        let chosen = cursor.ins().select_spectre_guard(address, x, y);
        cursor.ins().store(flags, chosen, address, 0);
    }));
    context.set_disasm(true);
    let listing = context.compile(&*isa, &mut Default::default()).ok().and_then(|code| code.vcode.clone());
    // Earlier series have no lowering for it.
    assert_eq!(listing.map(|it| it.contains("vandn")), (SERIES >= 137).then_some(false));
}
