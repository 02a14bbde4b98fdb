//! A CLIF function as LLVM IR with the same meaning, unless a division or an access traps.

use std::collections::BTreeSet;

use cranelift_codegen::ir::{
    AbiParam, ArgumentExtension, ArgumentPurpose, BlockCall, Endianness, Function, Inst, InstructionData, Opcode, Value,
};
use cranelift_codegen::settings;

use super::body::{Body, Operand, Ty, list};
use super::operations::compute;
use crate::compile::verify;

/// Cranelift keeps a frame pointer, makes no tail call unasked, and allows address 0.
const ATTRIBUTES: &str = r#"nounwind null_pointer_is_valid "frame-pointer"="all" "disable-tail-calls"="true""#;

pub(super) struct Definition {
    pub name: String,
    pub text: String,
    /// Of the functions that it calls.
    pub declarations: BTreeSet<String>,
}

impl Definition {
    pub fn new(function: &Function, name: String) -> Result<Self, String> {
        verify(function, &settings::Flags::new(settings::builder())).map_err(|error| error.to_string())?;
        let (dfg, signature) = (&function.dfg, &function.signature);
        let entry = function.layout.entry_block().ok_or("the function has no block")?;
        let dynamic = dfg.values().map(|value| dfg.value_type(value)).find(|ty| ty.is_dynamic_vector());
        if let Some(ty) = dynamic {
            return Err(format!("no translation for the type {ty}"));
        }
        if signature.params.iter().any(|param| matches!(param.purpose, ArgumentPurpose::StructArgument(_))) {
            return Err("no translation for a struct argument".into());
        }

        let mut translator = Translator { function, name: &name, body: Body::default() };
        translator.blocks()?;
        let params = signature.params.iter().zip(dfg.block_params(entry));
        let params = list(params.map(|(param, value)| format!("{} noundef{} %{value}", ty(param), extension(param))));
        let extension = if let [only] = &signature.returns[..] { extension(only) } else { "" };
        let (returns, Body { text, declarations, .. }) = (return_type(&signature.returns), translator.body);
        let text = format!("define{extension} {returns} @{name}({params}) {ATTRIBUTES} {{\n{text}}}\n");
        Ok(Definition { name, text, declarations })
    }
}

fn ty(param: &AbiParam) -> Ty {
    param.value_type.into()
}

fn extension(param: &AbiParam) -> &'static str {
    match param.extension {
        ArgumentExtension::Uext if param.value_type.is_int() => " zeroext",
        ArgumentExtension::Sext if param.value_type.is_int() => " signext",
        _ => "",
    }
}

fn return_type(returns: &[AbiParam]) -> String {
    match returns {
        [] => "void".into(),
        [only] => ty(only).to_string(),
        _ => format!("{{{}}}", list(returns.iter().map(ty))),
    }
}

impl Body {
    /// Calls a function with these results.
    pub(super) fn call_for(&mut self, returns: &[AbiParam], callee: &str, args: &[Operand]) -> Vec<Operand> {
        let whole = return_type(returns);
        let call = format!("call {whole} {callee}({})", list(args));
        match returns {
            [] => {
                self.line(call);
                Vec::new()
            }
            [only] => vec![self.value(ty(only), call)],
            _ => {
                let results = self.assign(call);
                let part = |(index, it)| self.value(ty(it), format!("extractvalue {whole} {results}, {index}"));
                returns.iter().enumerate().map(part).collect()
            }
        }
    }
}

struct Translator<'a> {
    function: &'a Function,
    name: &'a str,
    body: Body,
}

impl Translator<'_> {
    fn operand(&self, value: Value) -> Operand {
        let value = self.function.dfg.resolve_aliases(value);
        Operand { ty: self.function.dfg.value_type(value).into(), name: format!("%{value}") }
    }

    /// A block's parameters go through variables, which `opt` turns into phis.
    fn blocks(&mut self) -> Result<(), String> {
        let (dfg, layout) = (&self.function.dfg, &self.function.layout);
        self.body.label("entry");
        for (slot, data) in self.function.sized_stack_slots.iter() {
            let alignment = 1u64 << data.align_shift.clamp(3, 32);
            self.body.line(format!("%{slot} = alloca [{} x i8], align {alignment}", data.size));
        }
        for &param in layout.blocks().skip(1).flat_map(|block| dfg.block_params(block)) {
            self.body.line(format!("%{param}.variable = alloca {}", self.operand(param).ty));
        }
        for (index, block) in layout.blocks().enumerate() {
            if index > 0 {
                self.body.label(block);
                for &param in dfg.block_params(block) {
                    self.body.line(format!("%{param} = load {}, ptr %{param}.variable", self.operand(param).ty));
                }
            }
            for inst in layout.block_insts(block) {
                let results =
                    self.instruction(inst).ok_or_else(|| format!("no translation for `{}`", dfg.display_inst(inst)))?;
                // LLVM has no copy, and a use may be written before its definition.
                for (value, result) in dfg.inst_results(inst).iter().zip(results) {
                    self.body.line(format!("%{value} = bitcast {result} to {}", result.ty));
                }
            }
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Option<Vec<Operand>> {
        let dfg = &self.function.dfg;
        let args: Vec<_> = dfg.inst_args(inst).iter().map(|&value| self.operand(value)).collect();
        match dfg.insts[inst] {
            InstructionData::Load { offset, .. } => return Some(vec![self.load(inst, &args[0], offset.into())?]),
            InstructionData::Store { offset, .. } => self.store(inst, &args[0], &args[1], offset.into())?,
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                let ty = self.operand(dfg.first_result(inst)).ty;
                let start = self.body.value(ty, format!("ptrtoint ptr %{stack_slot} to {ty}"));
                return Some(vec![self.body.with_constant("add", &start, i32::from(offset))]);
            }
            InstructionData::Call { opcode: Opcode::Call, func_ref, .. } => {
                // The callee stays unknown, since Cranelift does not inline.
                let signature = &dfg.signatures[dfg.ext_funcs[func_ref].signature];
                let (callee, returns) = (format!("@{}.{func_ref}", self.name), return_type(&signature.returns));
                let params = list(signature.params.iter().map(ty));
                self.body.declarations.insert(format!("declare dso_local {returns} {callee}({params})"));
                return Some(self.body.call_for(&signature.returns, &callee, &args));
            }
            InstructionData::CallIndirect { opcode: Opcode::CallIndirect, sig_ref, .. } => {
                let callee = self.pointer(&args[0], 0);
                return Some(self.body.call_for(&dfg.signatures[sig_ref].returns, &callee, &args[1..]));
            }
            InstructionData::Jump { destination, .. } => self.jump(destination)?,
            InstructionData::Brif { blocks: [then, otherwise], .. } => {
                let taken = self.body.is_nonzero(&args[0]);
                self.switch(&taken, &[then, otherwise])?;
            }
            InstructionData::BranchTable { table, .. } => {
                self.switch(&args[0], dfg.jump_tables[table].all_branches())?
            }
            InstructionData::Trap { .. } => self.trap(),
            InstructionData::CondTrap { opcode, .. } => {
                let test = if opcode == Opcode::Trapz { "icmp eq" } else { "icmp ne" };
                let traps = self.body.compare(test, &args[0], &args[0].ty.constant(0));
                self.trap_if(&traps);
            }
            InstructionData::IntAddTrap { .. } => {
                let sum = self.body.binary("add", &args[0], &args[1]);
                let overflows = self.body.compare("icmp ult", &sum, &args[0]);
                self.trap_if(&overflows);
                return Some(vec![sum]);
            }
            InstructionData::MultiAry { opcode: Opcode::Return, .. } => self.ret(&args),
            InstructionData::NullAry { opcode: Opcode::Nop } => {}
            InstructionData::NullAry { opcode: Opcode::Fence } => self.body.line("fence seq_cst"),
            _ => return compute(&mut self.body, self.function, inst, &args),
        }
        Some(Vec::new())
    }

    fn pointer(&mut self, address: &Operand, offset: i32) -> String {
        let address = self.body.with_constant("add", address, offset);
        self.body.assign(format!("inttoptr {address} to ptr"))
    }

    /// What an access to a `whole` value has in memory, and whether its bytes are reversed.
    fn in_memory(&self, inst: Inst, whole: Ty) -> Option<(Ty, bool)> {
        let data = &self.function.dfg.insts[inst];
        let name = data.opcode().to_string();
        // As in `uload16x4`.
        let bits = name.trim_start_matches(char::is_alphabetic).split('x').next()?.parse();
        let ty = bits.map_or(whole, |bits| whole.with_bits(bits));
        let big = data.memflags_data(&self.function.dfg)?.explicit_endianness() == Some(Endianness::Big);
        (!big || !ty.float).then_some((ty, big && ty.bits > 8))
    }

    fn load(&mut self, inst: Inst, address: &Operand, offset: i32) -> Option<Operand> {
        let whole = self.operand(self.function.dfg.first_result(inst)).ty;
        let ((ty, reversed), pointer) = (self.in_memory(inst, whole)?, self.pointer(address, offset));
        let mut value = self.body.value(ty, format!("load {ty}, ptr {pointer}, align 1"));
        if reversed {
            value = self.body.intrinsic("bswap", &[value]);
        }
        let signed = self.function.dfg.insts[inst].opcode().to_string().starts_with('s');
        Some(self.body.cast(if signed { "sext" } else { "zext" }, &value, whole))
    }

    fn store(&mut self, inst: Inst, value: &Operand, address: &Operand, offset: i32) -> Option<()> {
        let ((ty, reversed), pointer) = (self.in_memory(inst, value.ty)?, self.pointer(address, offset));
        let mut value = self.body.cast("trunc", value, ty);
        if reversed {
            value = self.body.intrinsic("bswap", &[value]);
        }
        self.body.line(format!("store {value}, ptr {pointer}, align 1"));
        Some(())
    }

    fn jump(&mut self, call: BlockCall) -> Option<()> {
        let dfg = &self.function.dfg;
        let block = call.block(&dfg.value_lists);
        for (arg, param) in call.args(&dfg.value_lists).zip(dfg.block_params(block)) {
            self.body.line(format!("store {}, ptr %{param}.variable", self.operand(arg.as_value()?)));
        }
        self.body.line(format!("br label %{block}"));
        Some(())
    }

    /// The first call is the default, and those after it are for 0, 1 and so on.
    fn switch(&mut self, index: &Operand, calls: &[BlockCall]) -> Option<()> {
        let edges: Vec<_> = calls.iter().map(|_| self.body.fresh_name()).collect();
        let cases = (0..).zip(&edges[1..]).map(|(case, edge)| format!(" {}, label %{edge}", index.ty.constant(case)));
        self.body.line(format!("switch {index}, label %{} [{} ]", edges[0], cases.collect::<String>()));
        edges.iter().zip(calls).try_for_each(|(edge, &call)| {
            self.body.label(edge);
            self.jump(call)
        })
    }

    fn trap(&mut self) {
        self.body.declarations.insert("declare void @llvm.trap()".into());
        self.body.line("call void @llvm.trap()");
        self.body.line("unreachable");
    }

    fn trap_if(&mut self, condition: &Operand) {
        let (trap, rest) = (self.body.fresh_name(), self.body.fresh_name());
        self.body.line(format!("br {condition}, label %{trap}, label %{rest}"));
        self.body.label(trap);
        self.trap();
        self.body.label(rest);
    }

    fn ret(&mut self, values: &[Operand]) {
        let whole = return_type(&self.function.signature.returns);
        let result = match values {
            [] => String::new(),
            [only] => only.name.clone(),
            _ => values.iter().enumerate().fold("poison".into(), |so_far, (index, value)| {
                self.body.assign(format!("insertvalue {whole} {so_far}, {value}, {index}"))
            }),
        };
        self.body.line(format!("ret {whole} {result}"));
    }
}
