//! A ratio of times, with its noise.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Ratio {
    pub value: f64,
    /// Two standard errors, as a share of the value.
    pub noise: f64,
}

impl Ratio {
    /// Of the geometric means of two independent samples.
    pub fn between(above: &[f64], below: &[f64]) -> Self {
        let (above, below) = (Ratio::of_sample(above), Ratio::of_sample(below));
        Ratio { value: above.value / below.value, noise: above.noise.hypot(below.noise) }
    }

    /// The geometric mean of repeated measurements.
    pub fn of_sample(sample: &[f64]) -> Self {
        let (value, size) = (geometric_mean(sample.iter().copied()), sample.len() as f64);
        let squares: f64 = sample.iter().map(|it| (it / value).ln().powi(2)).sum();
        Ratio { value, noise: 2.0 * (squares / (size - 1.0) / size).sqrt() }
    }

    /// The geometric mean of independent ratios.
    pub fn mean(ratios: impl Iterator<Item = Ratio> + Clone) -> Self {
        let noise = ratios.clone().fold(0.0, |sum: f64, it| sum.hypot(it.noise)) / ratios.clone().count() as f64;
        Ratio { value: geometric_mean(ratios.map(|it| it.value)), noise }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.3} ±{:.3}", self.value, self.value * self.noise)
    }
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    f64::exp(sum / count)
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// A ratio as a change, such as `-2.5%`.
pub fn change(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_two_standard_errors() {
        let ratio = Ratio::between(&[2.0 * 1.01, 2.0 / 1.01], &[1.0, 1.0]);
        assert_eq!(ratio.to_string(), "2.000 ±0.040");
        assert_eq!(Ratio::mean([ratio; 4].into_iter()).to_string(), "2.000 ±0.020");
    }
}
