//! Known bits and sign bits of a value, for the mid-end and for lowering alike.
//!
//! They stand in for LLVM's `nuw`, `nsw` and `exact`. A fact comes from data flow alone, never from a
//! branch, so it holds wherever the value exists, and under speculation too.

mod facts;
mod induction;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use facts::Known;

use crate::FxHashMap;
use crate::analysis::classes::find_member;
use crate::entity::SecondaryMap;
use crate::ir::{DataFlowGraph, Inst, InstructionData, Opcode, Value, ValueDef};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// How many instructions deep a query looks, beyond what earlier queries found.
const MAX_DEPTH: u8 = 6;

/// Remembers what it finds, so it evaluates no value more than `MAX_DEPTH` times in all.
#[derive(Default)]
pub(crate) struct KnownBits {
    /// Each fact with the depth that the search for it had left.
    found: Vec<(Known, u8)>,
    /// For each value, one more than its place in `found`. Most values are never asked about.
    places: SecondaryMap<Value, u32>,
    /// Empty unless an induction has filled it.
    parameters: FxHashMap<Value, induction::Parameter>,
    /// Lowering seldom needs an induction, so it has one of its own, made on demand.
    through_loops: Option<Box<Self>>,
    #[cfg(test)]
    evaluations: usize,
}

impl KnownBits {
    /// What is known of `value`, or of every lane of a vector.
    pub(crate) fn of(&mut self, dfg: &DataFlowGraph, value: Value) -> Known {
        self.within(dfg, value, MAX_DEPTH)
    }

    fn within(&mut self, dfg: &DataFlowGraph, value: Value, depth: u8) -> Known {
        let width = dfg.value_type(value).lane_bits();
        let def = dfg.value_def(value);
        match def {
            ValueDef::Param(..) => {
                let Some(fact) = self.parameters.get_mut(&value) else { return Known::nothing(width) };
                fact.is_read = true;
                return fact.known;
            }
            ValueDef::Result(inst, _) => {
                if let InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } = dfg.insts[inst] {
                    return Known::constant(width, imm.bits() as u128);
                }
            }
            ValueDef::Union(..) => {}
        }
        match self.found.get((self.places[value] as usize).wrapping_sub(1)) {
            Some(&(known, searched)) if searched >= depth => return known,
            _ if depth == 0 => return Known::nothing(width),
            _ => {}
        }
        #[cfg(test)]
        (self.evaluations += 1);
        let known = match def {
            ValueDef::Union(..) => {
                let mut known = Known::nothing(width);
                find_member(dfg, value, &mut |member, _| {
                    known = known.with(self.within(dfg, member, depth));
                    None::<()>
                });
                known
            }
            ValueDef::Result(inst, index) => self.result(dfg, inst, index, width, depth - 1),
            ValueDef::Param(..) => Known::nothing(width),
        };
        self.remember(dfg, value, (known, depth));
        known
    }

    fn remember(&mut self, dfg: &DataFlowGraph, value: Value, fact: (Known, u8)) {
        if self.places.get(value).is_none() {
            self.places.resize(dfg.num_values());
        }
        match self.places[value] {
            0 => {
                self.found.push(fact);
                self.places[value] = self.found.len() as u32;
            }
            place => self.found[place as usize - 1] = fact,
        }
    }

    fn result(&mut self, dfg: &DataFlowGraph, inst: Inst, index: usize, width: u32, depth: u8) -> Known {
        use Opcode::*;
        let (data, args) = (&dfg.insts[inst], dfg.inst_args(inst));
        let ty = dfg.value_type(dfg.inst_results(inst)[index]);
        let mut arg = |n: usize| self.within(dfg, args[n], depth);
        let overflow_flag = index == 1;
        match data.opcode() {
            Vconst => match *data {
                InstructionData::UnaryConst { constant_handle, .. } => {
                    Known::lanes(width, dfg.constants.get(constant_handle).as_slice())
                }
                _ => Known::nothing(width),
            },
            Splat | Extractlane => arg(0),
            Insertlane => arg(0).either(arg(1)),
            Uload8 | Uload8x8 => Known::nothing(8).uextend(width),
            Uload16 | Uload16x4 => Known::nothing(16).uextend(width),
            Uload32 | Uload32x2 => Known::nothing(32).uextend(width),
            Sload8 | Sload8x8 => Known::nothing(8).sextend(width),
            Sload16 | Sload16x4 => Known::nothing(16).sextend(width),
            Sload32 | Sload32x2 => Known::nothing(32).sextend(width),
            Uextend | UwidenLow | UwidenHigh => arg(0).uextend(width),
            Sextend | SwidenLow | SwidenHigh => arg(0).sextend(width),
            Ireduce => arg(0).reduce(width),
            Iconcat => arg(0).concat(arg(1)),
            Isplit => arg(0).ushr_by(index as u32 * width).reduce(width),

            Icmp | Fcmp if ty.is_vector() => Known::all_sign(width),
            Bmask => Known::all_sign(width),
            Icmp | Fcmp | VanyTrue | VallTrue => Known::at_most(width, 1),
            UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow | SmulOverflow
                if overflow_flag =>
            {
                Known::at_most(width, 1)
            }
            // `select_spectre_guard` is left out, so that no rule reasons a guard away.
            Select => arg(1).either(arg(2)),
            Bitselect => arg(0).bitselect(arg(1), arg(2)),

            Iadd if args[0] == args[1] => arg(0).shl_by(1),
            UaddOverflow | SaddOverflow | UaddOverflowTrap => arg(0).add(arg(1)),
            UsubOverflow | SsubOverflow => arg(0).sub(arg(1)),
            UmulOverflow | SmulOverflow => arg(0).mul(arg(1)),
            opcode => match (args.len(), transfer::unary(opcode), transfer::binary(opcode)) {
                (1, Some(transfer), _) => transfer(arg(0)),
                (2, _, Some(transfer)) => transfer(arg(0), arg(1)),
                _ => Known::nothing(width),
            },
        }
    }
}
