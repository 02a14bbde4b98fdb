//! Formulas for the result's constants, in terms of the pattern's.

use super::formulas::{Formula, Formulas, complexity};
use super::samples::Sample;
use crate::expr::eval::Point;
use crate::expr::{Expr, Kind};
use crate::rule::{Origin, Rule};

/// How many formulas are tried for one constant, and how many combinations for all of them at once.
const MAX_FORMULAS: usize = 300;
const MAX_COMBINATIONS: usize = 1200;
/// A formula must hold on this many more samples, as a share, for each point of its complexity.
const PRICE: f64 = 0.02;

pub(super) struct Choice {
    /// The result, with one more symbol for each of its constants.
    frame: Expr,
    first_hole: usize,
    /// For each constant, the formulas that have its value. The last is the number itself.
    options: Vec<Vec<Formula>>,
    chosen: Vec<usize>,
}

impl Choice {
    /// The formulas under which the equality holds on the most samples.
    pub fn best(rule: &Rule, formulas: &[Formulas], samples: &[Sample]) -> Self {
        let first_hole = rule.symbols.len();
        let of_constants =
            |it: &Expr| (0..first_hole).all(|at| rule.symbols[at].origin == Origin::Constant || !it.has_symbol(at));
        let mut options = Vec::new();
        let frame = rule.result.replace(&mut |it| {
            let (value, own) = (it.as_number()?, formulas.iter().find(|own| own.ty == it.ty)?);
            let mut all = own.equal_to(value, MAX_FORMULAS, &of_constants);
            all.push(Formula {
                expr: it.clone(),
                values: samples.iter().map(|sample| it.value(&sample.point)).collect(),
            });
            options.push(all);
            Some(Expr { ty: it.ty, kind: Kind::Symbol(first_hole + options.len() - 1) })
        });
        let mut choice = Choice { frame, first_hole, chosen: vec![0; options.len()], options };

        // The simplest few of each are tried together, on some samples. Then each constant gets its best in turn.
        let each = (MAX_COMBINATIONS as f64).powf(1.0 / choice.options.len().max(1) as f64) as usize;
        let combinations = choice.options.iter().fold(vec![Vec::new()], |starts, options| {
            let indexes = 0..options.len().min(each);
            starts.iter().flat_map(|start| indexes.clone().map(move |it| [start, &[it][..]].concat())).collect()
        });
        choice.take_best(combinations, &samples[..samples.len().div_ceil(3)]);
        for hole in (0..choice.options.len()).cycle().take(2 * choice.options.len() - choice.options.len().min(1)) {
            let with = |option| {
                Vec::from_iter(choice.chosen.iter().enumerate().map(|(at, &it)| if at == hole { option } else { it }))
            };
            choice.take_best((0..choice.options[hole].len()).map(with).collect(), samples);
        }
        choice
    }

    fn take_best(&mut self, combinations: Vec<Vec<usize>>, samples: &[Sample]) {
        let mut points = Vec::from_iter(samples.iter().map(|it| it.point.clone()));
        let mut score = |chosen: &[usize]| {
            let formulas = Vec::from_iter(self.options.iter().zip(chosen).map(|(options, &it)| &options[it]));
            let accepting = samples.iter().zip(&mut points).enumerate().filter_map(|(index, (sample, point))| {
                point.symbols.truncate(self.first_hole);
                point.symbols.extend(formulas.iter().map(|it| it.values[index]));
                sample.accepts_at(&self.frame, point).then_some(())
            });
            accepting.count() as f64 * (1.0 - PRICE).powi(formulas.iter().map(|it| complexity(&it.expr) as i32).sum())
        };
        let scored = combinations.into_iter().rev().map(|it| (score(&it), it));
        self.chosen = scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("each constant has an option").1;
    }

    pub fn result(&self) -> Expr {
        self.filled(&|hole| &self.options[hole][self.chosen[hole]].expr)
    }

    /// Under the conditions, a simpler formula may say the same.
    pub fn simplest_at(&self, points: &[&Point]) -> Expr {
        self.filled(&|hole| {
            let (options, chosen) = (&self.options[hole], &self.options[hole][self.chosen[hole]].expr);
            let agrees = |it: &&Expr| points.iter().all(|at| it.value(at) == chosen.value(at));
            options.iter().map(|it| &it.expr).filter(agrees).min_by_key(|it| complexity(it)).unwrap_or(chosen)
        })
    }

    fn filled<'a>(&self, formula: &dyn Fn(usize) -> &'a Expr) -> Expr {
        self.frame.replace(&mut |it| match it.kind {
            Kind::Symbol(symbol) => Some(formula(symbol.checked_sub(self.first_hole)?).clone()),
            _ => None,
        })
    }
}
