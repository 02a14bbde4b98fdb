//! Callers that spill words and vectors around calls with stack arguments, above stack slots of many sizes.

use rand::{Rng, SeedableRng, rngs::StdRng};
use shiftfold_core::Target;

use crate::calls;

pub const RULE: &str = "spill_avoids_argument_offsets";

fn program(rng: &mut StdRng) -> String {
    let count = rng.random_range(7..=14);
    let signature = format!("({}) -> i64", vec!["i64"; count].join(", "));
    let params = Vec::from_iter((0..count).map(|index| format!("v{index}: i64"))).join(", ");
    let callee = format!("function %callee{signature} {{\nblock0({params}):\nv20 = isub v6, v0\nreturn v20\n}}");

    // Each value comes from a call, so it stays where it is, and lives until the last one has returned.
    let (slot, values) = (8 * rng.random_range(2..260), rng.random_range(20..200));
    let mut text = format!(
        "function %caller(i64, i64) -> i64 {{
            ss0 = explicit_slot {slot}
            fn0 = colocated %callee{signature}
        block0(v0: i64, v1: i64):
            v2 = stack_addr.i64 ss0\n"
    );
    let (mut sums, mut last, mut sum) = (String::new(), 0, 1);
    for value in (1..=values).map(|index| 10 * index) {
        let [a, b, c, d, e] = [1, 2, 3, 4, 5].map(|index| value + index);
        let arguments = Vec::from_iter((0..count).map(|index| format!("v{}", if index == 6 { last } else { 1 })));
        text += &format!("v{value} = call fn0({})\n", arguments.join(", "));
        if rng.random_ratio(1, 4) {
            let [f, g, h] = [6, 7, 8].map(|index| value + index);
            text += &format!("store notrap v{value}, v2\nstore notrap v{last}, v2+8\nv{a} = load.i64x2 notrap v2\n");
            sums += &format!("v{b} = splat.i64x2 v{sum}\nv{c} = bxor v{a}, v{b}\nv{f} = extractlane v{c}, 0\n");
            sums += &format!("v{g} = extractlane v{c}, 1\nv{h} = bswap v{g}\nv{d} = iadd v{f}, v{h}\n");
        } else {
            sums += &format!("v{d} = rotl v{value}, v{sum}\n");
        }
        sums += &format!("v{e} = iadd v{sum}, v{d}\n");
        (last, sum) = (value, e);
    }
    format!("{text}{sums}return v{sum}\n}}\n{callee}")
}

#[test]
fn spills_that_leave_gaps_keep_their_values() {
    let mut fired = 0;
    for seed in 0..16 {
        let algorithm = ["backtracking", "single_pass"][seed as usize % 2];
        let target = Target::parse("x86_64", &format!("opt_level=speed regalloc_algorithm={algorithm}")).unwrap();
        let text = program(&mut StdRng::seed_from_u64(seed));
        fired += usize::from(calls::run(&text, &target, 2).contains(&RULE));
    }
    assert!(fired > 10, "{fired}");
}
