//! Medians with confidence intervals, and growth rates. Times have long tails, so nothing here assumes a distribution.

use serde::{Deserialize, Serialize};

/// A median, and an interval that holds the true one with at least 95% confidence, given six values or more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        Self::with_doubt(values, 0.025)
    }

    /// `doubt` is the chance that the true median lies beyond one end. Too few values give their whole range.
    pub fn with_doubt(values: impl IntoIterator<Item = f64>, doubt: f64) -> Self {
        let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        let Some(last) = values.len().checked_sub(1) else { return Self::default() };
        let trimmed = outer_count(values.len(), doubt);
        Self {
            median: values[last / 2].midpoint(values[last.div_ceil(2)]),
            low: values[trimmed],
            high: values[last - trimmed],
        }
    }

    /// Of each value of `first` to the one that was taken beside it.
    pub fn of_ratios(first: &[f64], second: &[f64]) -> Self {
        Self::of(first.iter().zip(second).map(|(first, second)| first / second))
    }

    /// The ratio to an estimate from another run, with the widest interval that the two allow.
    pub fn over(self, other: Self) -> Self {
        Self { median: self.median / other.median, low: self.low / other.high, high: self.high / other.low }
    }
}

/// How many values lie outside each end of the interval: each is below the true median as often as a coin shows heads.
fn outer_count(count: usize, doubt: f64) -> usize {
    let mut log_chance = -(count as f64) * std::f64::consts::LN_2;
    let tails = (0..count).scan(0.0, |tail, heads| {
        *tail += log_chance.exp();
        log_chance += ((count - heads) as f64 / (heads + 1) as f64).ln();
        Some(*tail)
    });
    tails.take_while(|&tail| tail <= doubt).count().saturating_sub(1)
}

/// The `k` for which `y = c * x^k` fits best.
pub fn exponent(points: &[(f64, f64)]) -> f64 {
    let logs: Vec<_> = points.iter().map(|(x, y)| (x.ln(), y.ln())).collect();
    let mean = |of: fn(&(f64, f64)) -> f64| logs.iter().map(of).sum::<f64>() / logs.len() as f64;
    let (mean_x, mean_y) = (mean(|point| point.0), mean(|point| point.1));
    logs.iter().map(|(x, y)| (x - mean_x) * (y - mean_y)).sum::<f64>()
        / logs.iter().map(|(x, _)| (x - mean_x).powi(2)).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_have_the_ranks_of_the_sign_test() {
        let ranks = |count: u32| Estimate::of((1..=count).rev().map(f64::from));
        assert_eq!(ranks(6), Estimate { median: 3.5, low: 1.0, high: 6.0 });
        assert_eq!(ranks(10), Estimate { median: 5.5, low: 2.0, high: 9.0 });
        assert_eq!(ranks(25), Estimate { median: 13.0, low: 8.0, high: 18.0 });
        assert_eq!(ranks(100), Estimate { median: 50.5, low: 40.0, high: 61.0 });
    }

    #[test]
    fn a_square_has_the_exponent_two() {
        assert!((exponent(&[(2.0, 12.0), (10.0, 300.0), (30.0, 2700.0)]) - 2.0).abs() < 1e-9);
    }
}
