//! LLVM IR as it is being written.

use std::collections::BTreeSet;
use std::fmt;

use cranelift_codegen::ir::Type;

/// An LLVM type. Unlike CLIF's, an integer may have any width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ty {
    pub bits: u32,
    pub lanes: u32,
    pub float: bool,
}

impl Ty {
    pub const fn int(bits: u32) -> Self {
        Ty { bits, lanes: 1, float: false }
    }

    /// The same number of lanes, each an integer of `bits`.
    pub fn with_bits(self, bits: u32) -> Self {
        Ty { bits, float: false, ..self }
    }

    /// As in the name of an intrinsic.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes > 1 { format!("v{}", self.lanes) } else { String::new() };
        format!("{lanes}{}{}", if self.float { 'f' } else { 'i' }, self.bits)
    }

    /// `value`, wrapped, in every lane.
    pub fn constant(self, value: i128) -> Operand {
        let spare = 128u32.saturating_sub(self.bits);
        let lane = (value << spare >> spare).to_string();
        let lanes = || vec![format!("i{} {lane}", self.bits); self.lanes as usize].join(", ");
        Operand { ty: self, name: if self.lanes > 1 { format!("<{}>", lanes()) } else { lane } }
    }
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Ty { bits: ty.lane_bits(), lanes: ty.lane_count(), float: ty.lane_type().is_float() }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.float, self.bits) {
            (2.., ..) => write!(formatter, "<{} x {}>", self.lanes, Ty { lanes: 1, ..*self }),
            (_, false, bits) => write!(formatter, "i{bits}"),
            (_, true, 16) => formatter.write_str("half"),
            (_, true, 32) => formatter.write_str("float"),
            (_, true, 64) => formatter.write_str("double"),
            (_, true, _) => formatter.write_str("fp128"),
        }
    }
}

/// A register or a constant. It is displayed with its type.
#[derive(Clone)]
pub(super) struct Operand {
    pub ty: Ty,
    pub name: String,
}

impl fmt::Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.ty, self.name)
    }
}

pub(super) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[derive(Default)]
pub(super) struct Body {
    pub text: String,
    pub declarations: BTreeSet<String>,
    names: usize,
}

impl Body {
    pub fn line(&mut self, line: impl fmt::Display) {
        self.text += &format!("  {line}\n");
    }

    pub fn label(&mut self, label: impl fmt::Display) {
        self.text += &format!("{label}:\n");
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    /// Names the result of an instruction, whatever its type.
    pub fn assign(&mut self, instruction: impl fmt::Display) -> String {
        let name = format!("%{}", self.fresh_name());
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    pub fn value(&mut self, ty: Ty, instruction: impl fmt::Display) -> Operand {
        Operand { ty, name: self.assign(instruction) }
    }

    pub fn binary(&mut self, operator: &str, left: &Operand, right: &Operand) -> Operand {
        self.value(left.ty, format_args!("{operator} {left}, {}", right.name))
    }

    pub fn with_constant(&mut self, operator: &str, left: &Operand, right: impl Into<i128>) -> Operand {
        self.binary(operator, left, &left.ty.constant(right.into()))
    }

    /// `test` is such as `icmp ult`.
    pub fn compare(&mut self, test: &str, left: &Operand, right: &Operand) -> Operand {
        Operand { ty: left.ty.with_bits(1), ..self.binary(test, left, right) }
    }

    pub fn is_nonzero(&mut self, value: &Operand) -> Operand {
        self.compare("icmp ne", value, &value.ty.constant(0))
    }

    pub fn select(&mut self, condition: &Operand, then: &Operand, otherwise: &Operand) -> Operand {
        self.value(then.ty, format_args!("select {condition}, {then}, {otherwise}"))
    }

    pub fn cast(&mut self, operator: &str, value: &Operand, to: Ty) -> Operand {
        if value.ty == to { value.clone() } else { self.value(to, format_args!("{operator} {value} to {to}")) }
    }

    /// Truncates each lane, or grows it by `extension`.
    pub fn resize(&mut self, value: &Operand, bits: u32, extension: &str) -> Operand {
        self.cast(if bits < value.ty.bits { "trunc" } else { extension }, value, value.ty.with_bits(bits))
    }

    /// The lanes of `value` with these indexes.
    pub fn shuffle(&mut self, value: &Operand, indexes: impl ExactSizeIterator<Item = u32>) -> Operand {
        let ty = Ty { lanes: indexes.len() as u32, ..value.ty };
        let indexes = list(indexes.map(|index| format!("i32 {index}")));
        self.value(ty, format_args!("shufflevector {value}, {} poison, {} <{indexes}>", value.ty, ty.with_bits(32)))
    }

    pub fn splat(&mut self, value: &Operand, lanes: u32) -> Operand {
        if lanes == 1 {
            return value.clone();
        }
        let ty = Ty { lanes, ..value.ty };
        let first = self.value(ty, format_args!("insertelement {ty} poison, {value}, i32 0"));
        self.shuffle(&first, (0..lanes).map(|_| 0))
    }

    /// Declares a function and calls it. `name` has no `@`, and `returns` is any type but `void`.
    pub fn call(&mut self, returns: impl fmt::Display, name: &str, args: &[Operand]) -> String {
        self.declarations.insert(format!("declare {returns} @{name}({})", list(args.iter().map(|arg| arg.ty))));
        self.assign(format_args!("call {returns} @{name}({})", list(args)))
    }

    /// Calls an intrinsic that has the type of its first argument.
    pub fn intrinsic(&mut self, name: &str, args: &[Operand]) -> Operand {
        let ty = args[0].ty;
        Operand { ty, name: self.call(ty, &format!("llvm.{name}.{}", ty.suffix()), args) }
    }
}
