//! A histogram of functions, by how much their number of instructions changed.

use std::fmt;

/// Each bar's label and class, and the change in percent up to which it goes.
const BARS: [(&str, &str, f64); 10] = [
    ("−20", "shorter", -20.0),
    ("−10", "shorter", -10.0),
    ("−5", "shorter", -5.0),
    ("−2", "shorter", -2.0),
    ("<0", "shorter", -f64::MIN_POSITIVE),
    ("0", "same", 0.0),
    (">0", "longer", 2.0),
    ("+2", "longer", 5.0),
    ("+5", "longer", 10.0),
    ("+10", "longer", f64::INFINITY),
];
const STEP: usize = 50;
const TALLEST: usize = 150;
const FLOOR: usize = TALLEST + 20;

#[derive(Default)]
pub struct Chart([usize; BARS.len()]);

impl Chart {
    pub fn add(&mut self, before: usize, after: usize) {
        let percent = (after as f64 - before as f64) * 100.0 / before.max(1) as f64;
        self.0[BARS.partition_point(|bar| bar.2 < percent)] += 1;
    }
}

impl fmt::Display for Chart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (width, most) = (STEP * BARS.len(), self.0.into_iter().max().unwrap_or(0).max(1));
        write!(f, "<svg viewBox=\"0 0 {width} {}\" role=\"img\" aria-labelledby=\"chart\">", FLOOR + 22)?;
        for (((label, class, _), count), left) in BARS.into_iter().zip(self.0).zip((0..).step_by(STEP)) {
            let (height, middle) = ((count * TALLEST).div_ceil(most), left + STEP / 2);
            let top = FLOOR - height;
            write!(
                f,
                "<rect class=\"{class}\" x=\"{}\" y=\"{top}\" width=\"{}\" height=\"{height}\"/>",
                left + 4,
                STEP - 8
            )?;
            write!(f, "<text x=\"{middle}\" y=\"{}\">{count}</text>", top - 5)?;
            write!(f, "<text class=\"axis\" x=\"{middle}\" y=\"{}\">{}%</text>", FLOOR + 17, super::Text(label))?;
        }
        f.write_str("</svg>")
    }
}

#[test]
fn a_change_falls_in_the_bar_that_its_label_starts() {
    let mut chart = Chart::default();
    [50, 80, 81, 99, 100, 101, 103, 200].into_iter().for_each(|after| chart.add(100, after));
    assert_eq!(chart.0, [2, 1, 0, 0, 1, 1, 1, 1, 0, 1]);
}
