//! The widths that a rule could have, and those at which it gains.

use std::ops::RangeInclusive;

use crate::expr::eval::Point;
use crate::expr::{HARVESTED, Widths};
use crate::rule::Rule;
use crate::tools::Tools;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
/// How many points are compiled at each choice of widths.
const TRIES: usize = 4;

/// Every choice at which both sides are valid CLIF, narrowest first.
pub(super) fn choices(rule: &Rule) -> Vec<Widths> {
    let mut all = pattern_choices(rule);
    all.retain(|widths| rule.result.is_well_typed(widths) && widths[rule.result.ty.0] == widths[rule.pattern.ty.0]);
    all.sort_by_key(|widths| widths.iter().sum::<u32>());
    all
}

fn pattern_choices(rule: &Rule) -> Vec<Widths> {
    let with = |widths: Widths, ty: usize, bits| std::array::from_fn(|it| if it == ty { bits } else { widths[it] });
    let mut all = rule.types().into_iter().fold(vec![HARVESTED], |all, ty| {
        all.into_iter().flat_map(|widths| WIDTHS.map(|bits| with(widths, ty.0, bits))).collect()
    });
    all.retain(|widths| rule.pattern.is_well_typed(widths));
    all
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Loss,
    None,
    Gain,
}

/// Keeps the rule to the ranges of widths that gain most and never lose. `admitted` are samples that it takes in.
pub(super) fn where_it_gains(mut rule: Rule, admitted: &[&Point], tools: &Tools) -> Option<Rule> {
    let (harvested, valid) = (rule.examples[0].clone(), choices(&rule));
    // The mid-end may already fold a plain point, which then shows nothing.
    let mut points = Vec::from_iter(admitted.iter().copied().filter(|at| rule.is_affordable(at)));
    points.sort_by_key(|at| at.symbols.iter().filter(|&&it| it < 2).count());
    let mut effects = Vec::new();
    for widths in pattern_choices(&rule) {
        let tried = [&harvested].into_iter().chain(points.iter().copied()).filter(|at| at.widths == widths);
        let tried = tried.take(if widths == HARVESTED { 1 } else { TRIES }).map(|at| (effect(&rule, at, tools), at));
        let best = tried.filter(|it| it.0 != Effect::None).max_by_key(|it| it.0);
        // Where no sample holds, the conditions are left to keep the rule out.
        let unseen = if valid.contains(&widths) && !admitted.is_empty() { Effect::None } else { Effect::Loss };
        effects.push((widths, best.map_or(unseen, |it| it.0), best.map(|it| it.1)));
    }

    let ranges = |own: u32| {
        let pairs = WIDTHS.into_iter().flat_map(|low| WIDTHS.map(|high| low..=high));
        Vec::from_iter(pairs.filter(|range| range.contains(&own)))
    };
    let boxes = rule.types().into_iter().fold(vec![rule.widths.clone()], |boxes, ty| {
        let with = |old: &[RangeInclusive<u32>; 5], range: RangeInclusive<u32>| {
            std::array::from_fn(|it| if it == ty.0 { range.clone() } else { old[it].clone() })
        };
        boxes.iter().flat_map(|old| ranges(ty.bits()).into_iter().map(|range| with(old, range))).collect()
    });
    let inside = |ranges: &[RangeInclusive<u32>; 5]| {
        Vec::from_iter(effects.iter().filter(|it| ranges.iter().zip(it.0).all(|(range, bits)| range.contains(&bits))))
    };
    let is_general = admitted.iter().any(|at| at.widths != HARVESTED);
    let worth = |ranges: &[RangeInclusive<u32>; 5]| {
        let gains = inside(ranges).into_iter().filter(|it| it.1 == Effect::Gain).count();
        let size = ranges.iter().map(|it| (it.end() / it.start()).ilog2() as i32).sum::<i32>();
        (gains, if is_general { size } else { -size })
    };
    rule.widths = boxes.into_iter().filter(|it| inside(it).iter().all(|it| it.1 != Effect::Loss)).max_by_key(worth)?;
    let gaining = Vec::from_iter(inside(&rule.widths).into_iter().filter(|it| it.1 == Effect::Gain));
    gaining.iter().find(|it| it.0 == HARVESTED)?;
    rule.examples.extend(gaining.into_iter().rev().filter(|it| it.0 != HARVESTED).filter_map(|it| it.2.cloned()));
    Some(rule)
}

/// Every back end must lower the result. It must be shorter on x86-64, and no more work on AArch64.
fn effect(rule: &Rule, at: &Point, tools: &Tools) -> Effect {
    let (shape, result) = rule.instance(at);
    let functions = [&shape.expr, &result].map(|it| shape.function(it));
    let lengths = |target| functions.each_ref().map(|it| tools.length(it, target));
    let is_lowered = || tools.others.iter().all(|it| tools.compiler.compile(&functions[1], it).is_ok());
    match [&tools.x86_64, &tools.others[0]].map(lengths) {
        [[Some(old), Some(new)], [Some(old_arm), Some(new_arm)]] if new_arm.work <= old_arm.work && is_lowered() => {
            match new.is_shorter_than(old) {
                true => Effect::Gain,
                false if new.instructions <= old.instructions && new.work <= old.work => Effect::None,
                false => Effect::Loss,
            }
        }
        _ => Effect::Loss,
    }
}
