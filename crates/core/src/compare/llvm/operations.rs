//! The CLIF instructions that only compute, in LLVM IR.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{Endianness, Function, Inst, InstructionData, Opcode};

use super::body::{Body, Operand, Ty};

/// The results of `inst` on `args`, or `None` if it has no translation.
pub(super) fn compute(body: &mut Body, function: &Function, inst: Inst, args: &[Operand]) -> Option<Vec<Operand>> {
    let (dfg, data) = (&function.dfg, function.dfg.insts[inst]);
    let ty = Ty::from(dfg.value_type(*dfg.inst_results(inst).first()?));
    let bits = match data {
        InstructionData::UnaryImm { imm, .. } => return Some(vec![ty.constant(imm.bits().into())]),
        InstructionData::UnaryIeee16 { imm, .. } => Some(imm.bits().into()),
        InstructionData::UnaryIeee32 { imm, .. } => Some(imm.bits().into()),
        InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits().into()),
        InstructionData::UnaryConst { constant_handle, .. } => {
            Some(i128::from_le_bytes(dfg.constants.get(constant_handle).as_slice().try_into().ok()?))
        }
        _ => None,
    };
    let result = match (bits, data, args) {
        (Some(bits), ..) => body.cast("bitcast", &Ty::int(ty.bits * ty.lanes).constant(bits), ty),
        (_, InstructionData::IntCompare { cond, .. }, [x, y]) => comparison(body, &format!("icmp {cond}"), x, y, ty),
        (_, InstructionData::FloatCompare { cond, .. }, [x, y]) => comparison(body, &float_test(cond), x, y, ty),
        (_, InstructionData::BinaryImm8 { imm, .. }, [x]) => body.value(ty, format!("extractelement {x}, i32 {imm}")),
        (_, InstructionData::TernaryImm8 { imm, .. }, [x, y]) => {
            body.value(ty, format!("insertelement {x}, {y}, i32 {imm}"))
        }
        (_, InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, .. }, [x])
            if data.memflags_data(dfg)?.explicit_endianness() != Some(Endianness::Big) =>
        {
            body.cast("bitcast", x, ty)
        }
        _ if dfg.inst_results(inst).len() == 2 => return pair(body, data.opcode(), args),
        _ => one_to_one(body, data.opcode(), args, ty)
            .or_else(|| bitwise(body, data.opcode(), args, ty))
            .or_else(|| composed(body, data.opcode(), args, ty))?,
    };
    Some(vec![result])
}

fn comparison(body: &mut Body, test: &str, x: &Operand, y: &Operand, ty: Ty) -> Operand {
    let holds = body.compare(test, x, y);
    body.resize(&holds, ty.bits, if ty.lanes > 1 { "sext" } else { "zext" })
}

fn float_test(condition: FloatCC) -> String {
    match condition.to_string().as_str() {
        "ne" => "fcmp une".into(),
        ordered if ordered.len() == 2 => format!("fcmp o{ordered}"),
        other => format!("fcmp {other}"),
    }
}

/// The operations that LLVM has too.
fn one_to_one(body: &mut Body, opcode: Opcode, args: &[Operand], ty: Ty) -> Option<Operand> {
    use Opcode::*;
    let (name, first) = (opcode.to_string(), args.first()?);
    // LLVM asks whether zero, or the least value, gives poison.
    let defined_everywhere = [first.clone(), Ty::int(1).constant(0)];
    Some(match opcode {
        Iadd | Isub | Imul => body.binary(&name[1..], first, &args[1]),
        Udiv | Sdiv | Urem | Fadd | Fsub | Fmul | Fdiv => body.binary(&name, first, &args[1]),
        Umin | Umax | Smin | Smax | Bswap | Sqrt | Fma | Fabs | Ceil | Floor | Trunc => body.intrinsic(&name, args),
        UaddSat | SaddSat | UsubSat | SsubSat => body.intrinsic(&name.replace('_', "."), args),
        Popcnt => body.intrinsic("ctpop", args),
        Bitrev => body.intrinsic("bitreverse", args),
        Clz => body.intrinsic("ctlz", &defined_everywhere),
        Ctz => body.intrinsic("cttz", &defined_everywhere),
        Iabs => body.intrinsic("abs", &defined_everywhere),
        Fcopysign => body.intrinsic("copysign", args),
        Nearest => body.intrinsic("roundeven", args),
        Fneg => body.value(ty, format!("fneg {first}")),
        Uextend | Ireduce => body.resize(first, ty.bits, "zext"),
        Sextend => body.resize(first, ty.bits, "sext"),
        Fpromote => body.cast("fpext", first, ty),
        Fdemote => body.cast("fptrunc", first, ty),
        FcvtFromUint => body.cast("uitofp", first, ty),
        FcvtFromSint => body.cast("sitofp", first, ty),
        Splat => body.splat(first, ty.lanes),
        _ => return None,
    })
}

/// CLIF allows these on floats too.
fn bitwise(body: &mut Body, opcode: Opcode, args: &[Operand], ty: Ty) -> Option<Operand> {
    use Opcode::*;
    if !matches!(opcode, Band | Bor | Bxor | Bnot | Bitselect) {
        return None;
    }
    let args: Vec<_> = args.iter().map(|arg| body.cast("bitcast", arg, ty.with_bits(ty.bits))).collect();
    let result = match &args[..] {
        [x] => body.with_constant("xor", x, -1),
        [x, y] => body.binary(&opcode.to_string()[1..], x, y),
        [mask, x, y] => {
            let inverse = body.with_constant("xor", mask, -1);
            let (kept, rest) = (body.binary("and", mask, x), body.binary("and", &inverse, y));
            body.binary("or", &kept, &rest)
        }
        _ => return None,
    };
    Some(body.cast("bitcast", &result, ty))
}

fn extension(opcode: Opcode) -> &'static str {
    if opcode.to_string().starts_with('s') { "sext" } else { "zext" }
}

/// The operations that take LLVM several.
fn composed(body: &mut Body, opcode: Opcode, args: &[Operand], ty: Ty) -> Option<Operand> {
    use Opcode::*;
    Some(match (opcode, args) {
        // CLIF's amounts wrap. LLVM's give poison.
        (Ishl | Ushr | Sshr | Rotl | Rotr, [x, amount]) => {
            let amount = body.resize(amount, ty.bits, "zext");
            let amount = body.with_constant("and", &amount, ty.bits - 1);
            let amount = body.splat(&amount, ty.lanes);
            match opcode {
                Ishl => body.binary("shl", x, &amount),
                Ushr => body.binary("lshr", x, &amount),
                Sshr => body.binary("ashr", x, &amount),
                _ => body.intrinsic(if opcode == Rotl { "fshl" } else { "fshr" }, &[x.clone(), x.clone(), amount]),
            }
        }
        // LLVM leaves the least value by -1 undefined. In CLIF it is 0, as it is by 1.
        (Srem, [x, y]) => {
            let overflows = body.compare("icmp eq", y, &ty.constant(-1));
            let divisor = body.select(&overflows, &ty.constant(1), y);
            body.binary("srem", x, &divisor)
        }
        (Ineg, [x]) => body.binary("sub", &ty.constant(0), x),
        (Umulhi | Smulhi, [x, y]) => {
            let [x, y] = [x, y].map(|factor| body.resize(factor, 2 * ty.bits, extension(opcode)));
            let product = body.binary("mul", &x, &y);
            high_half(body, &product)
        }
        (Cls, [x]) => {
            let sign = body.with_constant("ashr", x, ty.bits - 1);
            let magnitude = body.binary("xor", x, &sign);
            let zeros = one_to_one(body, Clz, &[magnitude], ty)?;
            body.with_constant("sub", &zeros, 1)
        }
        (Bmask, [x]) => {
            let set = body.is_nonzero(x);
            body.resize(&set, ty.bits, "sext")
        }
        (Select | SelectSpectreGuard, [condition, x, y]) => {
            let condition = body.is_nonzero(condition);
            body.select(&condition, x, y)
        }
        (Iconcat, [low, high]) => {
            let [low, high] = [low, high].map(|half| body.resize(half, ty.bits, "zext"));
            let high = body.with_constant("shl", &high, ty.bits / 2);
            body.binary("or", &high, &low)
        }
        (UwidenLow | SwidenLow | UwidenHigh | SwidenHigh, [x]) => {
            let first = if matches!(opcode, UwidenLow | SwidenLow) { 0 } else { ty.lanes };
            let half = body.shuffle(x, first..first + ty.lanes);
            body.resize(&half, ty.bits, extension(opcode))
        }
        (VhighBits, [x]) if !x.ty.float => {
            let signs = body.compare("icmp slt", x, &x.ty.constant(0));
            let mask = body.cast("bitcast", &signs, Ty::int(x.ty.lanes));
            body.resize(&mask, ty.bits, "zext")
        }
        _ => return None,
    })
}

fn high_half(body: &mut Body, value: &Operand) -> Operand {
    let shifted = body.with_constant("lshr", value, value.ty.bits / 2);
    body.resize(&shifted, value.ty.bits / 2, "zext")
}

/// The operations with two results.
fn pair(body: &mut Body, opcode: Opcode, args: &[Operand]) -> Option<Vec<Operand>> {
    use Opcode::*;
    let ty = args.first()?.ty;
    match opcode {
        Isplit => Some(vec![body.resize(&args[0], ty.bits / 2, "zext"), high_half(body, &args[0])]),
        UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow | SmulOverflow => {
            let (name, both) = (opcode.to_string().replace('_', ".with."), format!("{{{ty}, i1}}"));
            let results = body.call(&both, &format!("llvm.{name}.{}", ty.suffix()), args);
            let value = body.value(ty, format!("extractvalue {both} {results}, 0"));
            let overflow = body.value(Ty::int(1), format!("extractvalue {both} {results}, 1"));
            Some(vec![value, body.resize(&overflow, 8, "zext")])
        }
        _ => None,
    }
}
