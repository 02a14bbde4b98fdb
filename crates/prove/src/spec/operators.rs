//! The operators of the spec language.

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_isle::ast::SpecOp;
use shiftfold_semantics::{Bits, Term};

use crate::run::{OnFailure, Run, Step, Val, unsupported};

/// What a spec expression evaluates to.
#[derive(Clone)]
pub(super) enum Item {
    Int(i128),
    /// An unknown integer, as signed bits that are wide enough not to overflow.
    Number(Term),
    /// A bit-vector or a Boolean.
    Bits(Term),
    /// Some bits, as wide as whatever they first meet.
    Some(Rc<OnceCell<Term>>),
    Isle(Val),
}

impl From<&Val> for Item {
    fn from(value: &Val) -> Self {
        match value {
            Val::Bits(bits) => Self::Bits(*bits),
            other => Self::Isle(other.clone()),
        }
    }
}

impl Item {
    fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Number(_))
    }

    fn number(&self) -> Step<Term> {
        match *self {
            Self::Int(value) => Ok(Term::signed(129 - value.max(!value).leading_zeros(), value)),
            Self::Number(term) => Ok(term),
            _ => unsupported("an integer is needed, not bits: use `bv2nat`"),
        }
    }

    fn from_number(term: Term) -> Self {
        term.as_const().filter(|_| term.width() <= 128).map_or(Self::Number(term), |bits| Self::Int(bits.to_i128()))
    }

    /// A width or a bit index.
    fn size(&self) -> Step<u32> {
        match *self {
            Self::Int(size) if (0..=Bits::MAX_WIDTH.into()).contains(&size) => Ok(size as u32),
            _ => unsupported(format!("a width or an index must be a known integer up to {}", Bits::MAX_WIDTH)),
        }
    }
}

fn checked_width(width: u32) -> Step<u32> {
    match width {
        1..=Bits::MAX_WIDTH => Ok(width),
        _ => unsupported(format!("a value cannot have {width} bits")),
    }
}

/// Two integers at one width, with `spare` more bits than either needs.
fn numbers(a: &Item, b: &Item, spare: impl Fn(u32, u32) -> u32) -> Step<(Term, Term)> {
    let (a, b) = (a.number()?, b.number()?);
    let width = checked_width(a.width().max(b.width()) + spare(a.width(), b.width()))?;
    Ok((a.sext(width), b.sext(width)))
}

impl Run<'_> {
    /// `item` as bits, which must be `width` wide if that is given.
    pub(super) fn term_of(&mut self, item: &Item, width: Option<u32>) -> Step<Term> {
        let term = match (item, width) {
            (Item::Bits(bits), _) => *bits,
            (Item::Isle(value), _) => self.view_bits(value)?,
            (Item::Some(cell), Some(width)) => *cell.get_or_init(|| self.path.variable(width)),
            (Item::Some(cell), None) if cell.get().is_some() => *cell.get().expect("it is set"),
            (Item::Int(value), Some(width)) if width > 1 => Term::signed(width, *value),
            _ => return unsupported("bits of a known width are needed: use `int2bv`"),
        };
        match width {
            Some(width) if width != term.width() => unsupported(format!("{width} bits meet {}", term.width())),
            _ => Ok(term),
        }
    }

    pub(super) fn same_width(&mut self, a: &Item, b: &Item) -> Step<(Term, Term)> {
        if matches!(a, Item::Int(_) | Item::Some(_)) && !matches!(b, Item::Int(_) | Item::Some(_)) {
            return self.same_width(b, a).map(|(b, a)| (a, b));
        }
        let a = self.term_of(a, None)?;
        Ok((a, self.term_of(b, Some(a.width()))?))
    }

    pub(super) fn are_bits(&self, a: &Item, b: &Item) -> bool {
        let is_structured = |item: &Item| matches!(item, Item::Isle(Val::Type(_) | Val::Member(_) | Val::Variant(..)));
        let are_numbers = a.is_number() && b.is_number();
        !(are_numbers || is_structured(a) && is_structured(b))
    }

    pub(super) fn items_equal(&mut self, a: &Item, b: &Item) -> Step<Term> {
        match (a, b) {
            _ if self.are_bits(a, b) => self.same_width(a, b).map(|(a, b)| a.equals(b)),
            (Item::Isle(Val::Variant(name, a)), Item::Isle(Val::Variant(other, b))) if name == other => {
                let fields = a.iter().zip(b.iter());
                let equal = fields.map(|((_, a), (_, b))| self.items_equal(&a.into(), &b.into()));
                Ok(Term::all(equal.collect::<Step<Vec<_>>>()?))
            }
            (Item::Isle(a), Item::Isle(b)) => self.are_equal(a, b, OnFailure::Continue).map(Term::bool),
            _ => numbers(a, b, |_, _| 0).map(|(a, b)| a.equals(b)),
        }
    }

    pub(super) fn select(&mut self, condition: Term, a: &Item, b: &Item) -> Step<Item> {
        if self.are_bits(a, b) {
            return self.same_width(a, b).map(|(a, b)| Item::Bits(condition.ite(a, b)));
        }
        if a.is_number() {
            return numbers(a, b, |_, _| 0).map(|(a, b)| Item::Number(condition.ite(a, b)));
        }
        let holds = self.trail.flip();
        self.path.assume(if holds { condition } else { !condition })?;
        Ok(if holds { a.clone() } else { b.clone() })
    }

    pub(super) fn operator(&mut self, op: &SpecOp, args: &[Item]) -> Step<Item> {
        use SpecOp::*;
        if let Some(apply) = binary(op)
            && let [first, rest @ ..] = args
            && !rest.is_empty()
        {
            return rest
                .iter()
                .try_fold(first.clone(), |a, b| self.same_width(&a, b).map(|(a, b)| Item::Bits(apply(a, b))));
        }
        if let (Some(apply), [a]) = (unary(op), args) {
            return Ok(Item::Bits(apply(self.term_of(a, None)?)));
        }
        Ok(match (op, args) {
            (Eq, [a, b]) => Item::Bits(self.items_equal(a, b)?),
            (Not, [a]) => Item::Bits(!self.term_of(a, Some(1))?),
            (Add, [a, b]) => numbers(a, b, |_, _| 1).map(|(a, b)| Item::from_number(a + b))?,
            (Sub, [a, b]) => numbers(a, b, |_, _| 1).map(|(a, b)| Item::from_number(a - b))?,
            (Mul, [a, b]) => numbers(a, b, u32::min).map(|(a, b)| Item::from_number(a * b))?,
            (Lt, [a, b]) | (Gt, [b, a]) => numbers(a, b, |_, _| 0).map(|(a, b)| Item::Bits(a.slt(b)))?,
            (Lte, [a, b]) | (Gte, [b, a]) => numbers(a, b, |_, _| 0).map(|(a, b)| Item::Bits(a.sle(b)))?,
            (WidthOf, [Item::Isle(Val::Value(value))]) => Item::Int(self.type_of(*value)?.bits().into()),
            (WidthOf, [a]) => Item::Int(self.term_of(a, None)?.width().into()),
            (BV2Nat, [a]) => {
                let bits = self.term_of(a, None)?;
                Item::from_number(bits.zext(checked_width(bits.width() + 1)?))
            }
            (Int2BV, [width, a]) => {
                let (width, number) = (checked_width(width.size()?)?, a.number()?);
                Item::Bits(number.sext(width.max(number.width())).low(width))
            }
            (Extract, [high, low, a]) => {
                let (high, low, bits) = (high.size()?, low.size()?, self.term_of(a, None)?);
                if low > high || high >= bits.width() {
                    return unsupported(format!("{} bits have no bits {low} to {high}", bits.width()));
                }
                Item::Bits(bits.extract(high, low))
            }
            (ConvTo, [Item::Int(width @ 1..=8), Item::Isle(Val::Value(value))]) => {
                Item::Bits(self.low_byte(*value)?.low(*width as u32))
            }
            (ZeroExt | SignExt | ConvTo, [width, a]) => {
                let (width, bits) = (checked_width(width.size()?)?, self.term_of(a, None)?);
                Item::Bits(match op {
                    ConvTo if width <= bits.width() => bits.low(width),
                    ConvTo => self.path.variable(width - bits.width()).concat(bits),
                    _ if width < bits.width() => {
                        return unsupported(format!("{} bits cannot extend to {width}", bits.width()));
                    }
                    ZeroExt => bits.zext(width),
                    _ => bits.sext(width),
                })
            }
            (Concat, [_, ..]) => {
                let parts = args.iter().rev().map(|part| self.term_of(part, None)).collect::<Step<Vec<_>>>()?;
                checked_width(parts.iter().map(|part| part.width()).sum())?;
                Item::Bits(Term::from_lanes(parts))
            }
            (Replicate, [a, count]) => {
                let (bits, count) = (self.term_of(a, None)?, count.size()?);
                checked_width(bits.width() * count)?;
                Item::Bits(Term::from_lanes(vec![bits; count as usize]))
            }
            _ => return unsupported(format!("the operator `{op:?}` of {} operands is not supported", args.len())),
        })
    }
}

fn binary(op: &SpecOp) -> Option<fn(Term, Term) -> Term> {
    use SpecOp::*;
    Some(match op {
        BVAnd => |a, b| a & b,
        BVOr => |a, b| a | b,
        BVXor => |a, b| a ^ b,
        BVAdd => |a, b| a + b,
        BVSub => |a, b| a - b,
        BVMul => |a, b| a * b,
        BVUdiv => Term::udiv,
        BVUrem => Term::urem,
        BVSdiv => Term::sdiv,
        BVSrem => Term::srem,
        BVShl => Term::shl,
        BVLshr => Term::lshr,
        BVAshr => Term::ashr,
        Rotl => Term::rotl,
        Rotr => Term::rotr,
        BVUle => Term::ule,
        BVUlt => Term::ult,
        BVUgt => Term::ugt,
        BVUge => Term::uge,
        BVSle => Term::sle,
        BVSlt => Term::slt,
        BVSgt => Term::sgt,
        BVSge => Term::sge,
        BVSaddo => |a, b| (((a + b) ^ a) & ((a + b) ^ b)).sign(),
        _ => return None,
    })
}

fn unary(op: &SpecOp) -> Option<fn(Term) -> Term> {
    Some(match op {
        SpecOp::BVNot => |a| !a,
        SpecOp::BVNeg => |a| -a,
        SpecOp::Popcnt => Term::popcnt,
        SpecOp::Clz => Term::clz,
        SpecOp::Cls => Term::cls,
        SpecOp::Rev => Term::bitrev,
        _ => return None,
    })
}
