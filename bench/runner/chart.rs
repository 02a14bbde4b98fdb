//! The docs' chart: speed over stock, with the kernels on the left and the programs on the right.

use crate::ratio::Ratio;
use crate::{kernels, programs};

const PANEL_WIDTH: f64 = 450.0;
const LABEL_WIDTH: f64 = 150.0;
const BARS_WIDTH: f64 = 255.0;
const TOP: f64 = 70.0;
const ROWS_HEIGHT: f64 = 850.0;
const BAR_HEIGHT: f64 = 9.0;
const BLUE: &str = "#1f6fd0";
const ORANGE: &str = "#e08a1e";
const GREY: &str = "#a9b1ba";

struct Panel<'a> {
    title: &'a str,
    /// The name and colour of each row's two bars.
    series: [(&'a str, &'a str); 2],
    rows: Vec<(&'a str, [Ratio; 2])>,
    mean: [Ratio; 2],
}

pub fn draw(kernels: &kernels::Figures, programs: &programs::Figures) -> String {
    let kernels = kernels.sets.iter().flatten();
    let [optimized, plain] = [&programs.builds[0], &programs.builds[1]];
    let panels = [
        Panel {
            title: "Kernels: speed over stock Cranelift",
            series: [("shiftfold", BLUE), ("clang", GREY)],
            rows: kernels.clone().map(|it| (it.name.as_str(), [it.shiftfold, it.clang])).collect(),
            mean: kernels::means(kernels),
        },
        Panel {
            title: "Programs: speed over stock Wasmtime",
            series: [("shiftfold, optimized", BLUE), ("shiftfold, plain", ORANGE)],
            rows: optimized.iter().zip(plain).map(|(a, b)| (a.name.as_str(), [a.speed, b.speed])).collect(),
            mean: [optimized, plain].map(|build| programs::means(build.iter()).0),
        },
    ];
    let (width, height) = (2.0 * PANEL_WIDTH, TOP + ROWS_HEIGHT + 30.0);
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif">"#),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
    ];
    lines.extend(panels[0].draw(0.0));
    lines.extend(panels[1].draw(PANEL_WIDTH));
    lines.join("\n") + "\n</svg>\n"
}

impl Panel<'_> {
    fn draw(&self, left: f64) -> Vec<String> {
        let values = self.rows.iter().flat_map(|(_, bars)| bars).map(|bar| bar.value);
        let [low, high] = values.fold([0.9, 1.25], |[low, high]: [f64; 2], value| [low.min(value), high.max(value)]);
        let grid_step = if high > 2.0 { 1.0 } else { 0.25 };
        let x = |value: f64| left + LABEL_WIDTH + (value - low) / (high - low) * BARS_WIDTH;
        let mut shapes = vec![text(left + 20.0, 26.0, 15, r#" font-weight="bold""#, self.title)];
        for (index, (name, colour)) in self.series.into_iter().enumerate() {
            let at = left + 20.0 + 160.0 * index as f64;
            shapes.extend([rectangle(at, 41.0, 14.0, BAR_HEIGHT, colour), text(at + 20.0, 50.0, 12, "", name)]);
        }
        for value in
            (0..).map(|step| f64::from(step) * grid_step).skip_while(|&it| it < low).take_while(|&it| it <= high)
        {
            shapes.push(rectangle(
                x(value) - 0.5,
                TOP,
                1.0,
                ROWS_HEIGHT,
                if value == 1.0 { "#555" } else { "#e4e7ea" },
            ));
            shapes.push(text(x(value), TOP + ROWS_HEIGHT + 16.0, 11, r#" text-anchor="middle""#, &format!("{value}x")));
        }

        let pitch = ROWS_HEIGHT / (self.rows.len() + 1) as f64;
        for (index, (name, bars)) in self.rows.iter().chain([&("Geometric mean", self.mean)]).enumerate() {
            let middle = TOP + pitch * (index as f64 + 0.5);
            let weight = if index == self.rows.len() { r#" font-weight="bold""# } else { "" };
            shapes.push(text(
                left + LABEL_WIDTH - 6.0,
                middle + 4.0,
                12,
                &format!(r#" text-anchor="end"{weight}"#),
                name,
            ));
            for ((bar, (_, colour)), top) in bars.iter().zip(self.series).zip([middle - BAR_HEIGHT - 0.5, middle + 0.5])
            {
                let (start, end) = (x(bar.value.min(1.0)), x(bar.value.max(1.0)));
                let [least, most] = [-bar.noise, bar.noise].map(|noise| x(bar.value * (1.0 + noise)));
                shapes.push(rectangle(start, top, end - start, BAR_HEIGHT, colour));
                shapes.push(rectangle(least, top + BAR_HEIGHT / 2.0 - 0.5, most - least, 1.0, "#222"));
                shapes.push(text(end.max(most) + 4.0, top + 8.0, 9, weight, &format!("{:.2}", bar.value)));
            }
        }
        shapes
    }
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#)
}

fn text(x: f64, y: f64, size: u32, attributes: &str, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}"{attributes}>{text}</text>"#)
}
