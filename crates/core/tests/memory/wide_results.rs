//! Callers that load what a callee has stored in a sandbox's memory, at addresses that are spelled in many ways.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng, rngs::StdRng};
use shiftfold_core::Target;

use crate::calls;

pub const RULE: &str = "wide_result_waits_for_its_store";

/// There are two memories, whose bases are at `v0` and `v0+8`. The callee writes to both.
const CALLEE: &str = "
    function %callee(i64, i32, i64) {
    block0(v0: i64, v1: i32, v2: i64):
        v3 = uextend.i64 v1
        v4 = load.i64 notrap readonly can_move v0
        v5 = iadd v4, v3
        store v2, v5
        v6 = imul v2, v2
        store v6, v5+8
        v7 = load.i64 notrap readonly can_move v0+8
        v8 = iadd v7, v3
        v9 = bnot v2
        store v9, v8
        v10 = bswap v2
        store v10, v8+8
        return
    }";

const ENTRY: &str = "
    function %entry(i64) -> i64 {
        ss0 = explicit_slot 16, align = 8
        ss1 = explicit_slot 256, align = 8
        ss2 = explicit_slot 256, align = 8
        fn0 = colocated %caller(i64, i32, i64) -> i64
    block0(v0: i64):
        v1 = stack_addr.i64 ss0
        v2 = stack_addr.i64 ss1
        v3 = stack_addr.i64 ss2
        store notrap v2, v1
        store notrap v3, v1+8
        v4 = iconst.i32 128
        v5 = call fn0(v1, v4, v0)
        return v5
    }";

fn caller(rng: &mut StdRng) -> String {
    let mut text = format!(
        "function %caller(i64, i32, i64) -> i64 {{
            fn0 = colocated %callee(i64, i32, i64)
        block0(v0: i64, v1: i32, v2: i64):
            v3 = iconst.i32 {}
            v4 = isub v1, v3
            v5 = uextend.i64 v4
            v6 = load.i64 notrap readonly can_move v0
            v7 = load.i64 notrap readonly can_move v0+8\n",
        rng.random_range(0..64)
    );
    let (mut count, mut sum) = (7, 2);
    let mut define = |text: &mut String, inst: String| {
        count += 1;
        *text += &format!("v{count} = {inst}\n");
        count
    };
    for _ in 0..rng.random_range(1..4) {
        let place = rng.random_range(0..64);
        let distance = define(&mut text, format!("iconst.i32 {place}"));
        let pointer = define(&mut text, format!("iadd v4, v{distance}"));
        text += &format!("call fn0(v0, v{pointer}, v{sum})\n");
        for _ in 0..rng.random_range(1..4) {
            let (base, offset) = (rng.random_range(6..8), *[0, 0, -16, 24].choose(rng).unwrap());
            let rest =
                define(&mut text, format!("iconst.i64 {}", place + [0, 0, 8, 8, 4].choose(rng).unwrap() - offset));
            let frame = define(&mut text, format!("iadd v{base}, v5"));
            let address = define(&mut text, format!("iadd v{frame}, v{rest}"));
            let flags = ["", "notrap", "little"].choose(rng).unwrap();
            let word = define(&mut text, format!("load.i64 {flags} v{address}{offset:+}"));
            let turned = define(&mut text, format!("rotl v{sum}, v3"));
            sum = define(&mut text, format!("iadd v{turned}, v{word}"));
        }
    }
    text + &format!("return v{sum}\n}}")
}

#[test]
fn a_base_that_is_loaded_again_gives_the_same_words() {
    let target = Target::parse("x86_64", "opt_level=speed").unwrap();
    let mut fired = 0;
    for seed in 0..40 {
        let text = [ENTRY, &caller(&mut StdRng::seed_from_u64(seed)), CALLEE].join("\n");
        fired += usize::from(calls::run(&text, &target, 4).contains(&RULE));
    }
    assert!(fired > 30, "{fired}");
}
