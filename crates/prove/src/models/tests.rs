//! Holds the models of Cranelift's helpers against the helpers themselves.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::ir::immediates::{Imm64, Offset32};
use cranelift_codegen::ir::{TrapCode, Type};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use shiftfold_semantics::Term;

use super::{CONDITIONS, Computed, immediates, numerics, types};
use crate::run::TYPES;
use prelude::Prelude;

const ROUNDS: usize = 150;

/// The real helpers, from the macro that Cranelift puts in each of its ISLE contexts.
#[allow(dead_code, reason = "only the helpers that have a model are called")]
mod prelude {
    use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
    use cranelift_codegen::ir::immediates::*;
    use cranelift_codegen::ir::types::*;
    use cranelift_codegen::ir::*;
    use cranelift_codegen::{isle_common_prelude_methods, isle_numerics_methods};

    type Unit = ();
    type ValueArray2 = [Value; 2];
    type ValueArray3 = [Value; 3];
    type BlockArray2 = [BlockCall; 2];

    #[allow(clippy::unused_unit, reason = "in Cranelift's macro")]
    pub(super) trait Prelude {
        isle_common_prelude_methods!();

        fn dfg(&self) -> &DataFlowGraph {
            unreachable!("no helper on integers or types reads the function")
        }
    }

    impl Prelude for () {}

    /// The macro calls this method, which Cranelift does not export.
    trait Narrow {
        fn mask_to_width(&self, width: u32) -> Self;
    }

    impl Narrow for Imm64 {
        fn mask_to_width(&self, width: u32) -> Self {
            self.zero_extend_from_width(width)
        }
    }
}

trait Argument: Copy {
    fn from_bits(bits: u128) -> Self;
    fn term(self) -> Term;
}

/// What a helper returns, as a model gives it.
trait Outcome {
    fn bits(self) -> Option<Term>;
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl Argument for $int {
            fn from_bits(bits: u128) -> Self {
                bits as Self
            }
            fn term(self) -> Term {
                Term::constant(Self::BITS, self as u128)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);

macro_rules! wrappers {
    ($($ty:ty, $from:expr, $term:expr;)*) => {$(
        impl Argument for $ty {
            fn from_bits(bits: u128) -> Self {
                $from(bits)
            }
            fn term(self) -> Term {
                $term(self)
            }
        }
    )*};
}
wrappers! {
    bool, |bits: u128| bits & 1 == 1, Term::bool;
    Imm64, |bits| Imm64::new(bits as i64), |imm: Imm64| i64::from(imm).term();
    Offset32, |bits| Offset32::new(bits as i32), |offset| i32::from(offset).term();
    TrapCode, |_| TrapCode::STACK_OVERFLOW, |code: TrapCode| code.as_raw().get().term();
}

impl<T: Argument> Outcome for T {
    fn bits(self) -> Option<Term> {
        Some(self.term())
    }
}

impl<T: Argument> Outcome for Option<T> {
    fn bits(self) -> Option<Term> {
        self.map(T::term)
    }
}

/// Mostly small, near a power of two, or the negation of such a number.
fn draw<T: Argument>(rng: &mut StdRng) -> T {
    let bits = match rng.random_range(0..5) {
        0 => rng.random_range(0..3),
        1 => rng.random_range(0..130),
        2 => (1u128 << [7, 15, 31, 63, 127, rng.random_range(0..64)][rng.random_range(0..6)]) - rng.random_range(0..2),
        3 => u128::from(rng.random::<u8>()) * (u128::MAX / 255),
        _ => rng.random::<u128>() >> rng.random_range(0..128),
    };
    T::from_bits(if rng.random_ratio(1, 4) { bits.wrapping_neg() } else { bits })
}

/// `None` for a panic.
fn real<T>(call: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(call)).ok()
}

fn modelled(computed: Computed) -> Option<Option<Term>> {
    let holds = |condition: Term| condition.as_bool().expect("constants fold");
    holds(computed.is_safe).then(|| computed.succeeds.is_none_or(holds).then_some(computed.value))
}

/// Tries each helper on random arguments. `name = method` is for an extractor whose names differ.
macro_rules! agree {
    ($args:tt: $($name:ident $(= $method:ident)?),* $(,)?) => {$( agree!(@one $args $name $($method)? $name); )*};
    (@one ($($arg:ident),*) $name:ident $method:ident $($_:ident)?) => {
        let rng = &mut StdRng::seed_from_u64(1);
        for _ in 0..ROUNDS {
            $(let $arg = draw(rng);)*
            let (name, expected) = (stringify!($name), real(|| ().$method($($arg),*).bits()));
            let args = [$(Argument::term($arg)),*];
            let model = numerics::model(name, &args).or_else(|| immediates::untyped(name, &args)).expect(name);
            assert_eq!(modelled(model), expected, "{name}{args:?}");
        }
    };
}

#[test]
fn integer_arithmetic() {
    agree!((a, b):
        u64_eq, u64_ne, u64_lt, u64_lt_eq, u64_gt, u64_gt_eq, i64_lt, i64_lt_eq, i64_gt, i64_gt_eq, u8_gt, i32_lt,
        u64_add, u64_checked_add, u64_wrapping_add, i64_add, i32_checked_add, i64_wrapping_add, u8_checked_add,
        u64_sub, u64_checked_sub, u64_wrapping_sub, i64_sub, i8_checked_sub, i64_wrapping_sub, u8_wrapping_sub,
        u64_mul, u64_checked_mul, u64_wrapping_mul, i64_mul, i32_checked_mul, i128_checked_mul, u128_wrapping_mul,
        u64_div, u64_checked_div, u64_wrapping_div, i8_div, i8_checked_div, i8_wrapping_div, i64_checked_div,
        u64_rem, u64_checked_rem, i8_rem, i8_checked_rem, i64_checked_rem, u64_and, u64_or, u64_xor,
        u64_shl, u64_checked_shl, u64_wrapping_shl, u8_wrapping_shl, i32_checked_shl, u128_shl,
        u64_shr, u64_checked_shr, u64_wrapping_shr, i64_shr, i8_checked_shr, i64_wrapping_shr, u128_wrapping_shr,
        u64_rotl, u64_rotr, u8_rotl, i16_rotr,
    );
    agree!((a):
        u64_not, i64_neg, i8_checked_neg, i64_wrapping_neg, u64_ilog2, u64_checked_ilog2, i8_checked_ilog2,
        u64_is_zero, u64_is_non_zero, u64_is_odd, i32_is_even, u64_is_power_of_two,
        u64_matches_zero, u64_matches_non_zero, u8_matches_odd, u64_matches_even, u32_matches_power_of_two,
        u64_trailing_zeros, u64_trailing_ones, u64_leading_zeros, u64_leading_ones, u8_leading_zeros, u128_trailing_zeros,
    );
}

#[test]
fn integer_conversions() {
    agree!((a):
        u8_into_u64, u32_into_i64, i32_into_i64, u64_into_u128, u64_cast_signed, i32_cast_unsigned,
        u64_try_into_u8, u64_try_into_i64, i64_try_into_i32, i64_try_into_u64, i8_try_into_u64, u128_try_into_i8,
        u64_unwrap_into_u32, i64_unwrap_into_u8, u64_truncate_into_u8, i64_truncate_into_i32,
        u8_from_u64 = u64_from_u8, i32_from_i64 = i64_from_i32, u64_from_i8 = i8_from_u64, i64_from_u32 = u32_from_i64,
    );
}

#[test]
fn immediates_without_a_type() {
    agree!((a):
        imm64, u64_from_imm64, u8_from_uimm8, u64_from_bool, nonzero_u64_from_imm64, u32_nonnegative,
        offset32, offset32_to_i32, i32_to_offset32, imm64_power_of_two, u128_low_bits, u128_high_bits,
        u128_replicated_u64, u64_replicated_u32, u32_replicated_u16, u16_replicated_u8,
    );
    let code = |name| modelled(immediates::untyped(name, &[]).unwrap()).unwrap();
    assert_eq!(code("trap_code_division_by_zero"), ().trap_code_division_by_zero().bits());
    assert_eq!(code("trap_code_integer_overflow"), ().trap_code_integer_overflow().bits());
}

/// A model may say that a helper panics where it does not, which only makes a proof harder.
fn assert_is_cautious(model: Computed, expected: Option<Option<Term>>, ty: Type, call: &str) {
    let model = modelled(model);
    let is_cautious = model.is_none() && (ty.bits() > 64 || call.starts_with("imm64_clz"));
    assert!(is_cautious || model == expected, "{call} at {ty}: the model gives {model:?}, Cranelift {expected:?}");
}

#[test]
fn immediates_with_a_type() {
    macro_rules! agree_at_each_type {
        ($args:tt: $($name:ident),* $(,)?) => {$( agree_at_each_type!(@one $args $name); )*};
        (@one ($($arg:ident),*) $name:ident) => {
            let (name, rng) = (stringify!($name), &mut StdRng::seed_from_u64(2));
            for ty in TYPES[..5].iter().copied().cycle().take(4 * ROUNDS) {
                $(let $arg = draw(rng);)*
                let expected = real(|| ().$name(ty, $($arg),*).bits());
                let args = [$(Argument::term($arg)),*];
                let model = immediates::apply(immediates::typed(name).expect(name), ty, &args);
                assert_is_cautious(model, expected, ty, &format!("{name}{args:?}"));
            }
        };
    }
    agree_at_each_type!((x):
        imm64_masked, u64_uextend_imm64, i64_sextend_u64, i64_sextend_imm64,
        imm64_not, imm64_neg, imm64_abs, imm64_ilog2, imm64_clz, imm64_ctz,
    );
    agree_at_each_type!((x, y):
        imm64_add, imm64_sub, imm64_mul, imm64_and, imm64_or, imm64_xor, imm64_umin, imm64_umax, imm64_smin, imm64_smax,
        imm64_shl, imm64_ushr, imm64_sshr, imm64_rotl, imm64_rotr, imm64_udiv, imm64_urem, imm64_sdiv, imm64_srem,
        checked_add_with_type, add_overflows_with_type,
    );
    let rng = &mut StdRng::seed_from_u64(3);
    for (ty, (name, cc)) in TYPES[..4].iter().flat_map(|&ty| CONDITIONS.map(|cc| (ty, cc))).cycle().take(8 * ROUNDS) {
        assert_eq!(format!("{cc:?}"), name);
        let (x, y): (Imm64, Imm64) = (draw(rng), draw(rng));
        let model = immediates::compare(ty, name, &[x.term(), y.term()]);
        assert_is_cautious(model, real(|| ().imm64_icmp(ty, &cc, x, y).bits()), ty, name);
    }
}

#[test]
fn tests_and_measures_of_types() {
    macro_rules! filters {
        ($($name:ident)*) => {$(
            let passes = types::filter(stringify!($name)).expect(stringify!($name));
            TYPES.into_iter().for_each(|ty| assert_eq!(passes(ty), ().$name(ty).is_some(), "{} {ty}", stringify!($name)));
        )*};
    }
    filters!(
        fits_in_16 fits_in_32 fits_in_64 lane_fits_in_32 ty_16 ty_32 ty_64 ty_128 ty_8_or_16 ty_16_or_32 ty_32_or_64
        int_fits_in_32 ty_int_ref_64 ty_addr64 ty_int_ref_16_to_64 ty_int_ref_scalar_64 ty_int_ref_scalar_64_extract
        ty_int ty_scalar ty_scalar_float ty_float_or_vec ty_vector_float ty_vector_not_float ty_vec64 ty_vec128
        ty_vec64_int ty_vec128_int ty_int_vec128 not_vec32x2 not_i64x2 ty_dyn_vec64 ty_dyn_vec128 ty_dyn64_int
        ty_dyn128_int dynamic_lane
    );
    macro_rules! measures {
        ($($name:ident)*) => {$(
            let (measure, width) = types::measure(stringify!($name)).expect(stringify!($name));
            for ty in TYPES {
                let model = measure(ty).map(|value| Term::constant(width, value.into()));
                assert_eq!(model, real(|| ().$name(ty).term()), "{} {ty}", stringify!($name));
            }
        )*};
    }
    measures!(ty_bits ty_bits_u16 ty_bits_u64 ty_bytes ty_lane_count ty_lane_mask ty_mask ty_umax ty_umin ty_smax ty_smin);
}
