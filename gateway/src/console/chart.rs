//! The geometry of a bar chart. Widths are in percent, so that the chart fills any screen while its text keeps its size.

use super::words;

/// The y of the highest gridline and of the axis, in pixels.
const TOP: f64 = 10.0;
const BASE: f64 = 210.0;
const GRIDLINES: i64 = 4;
/// As many as fit side by side on a phone.
const MOST_LABELS: usize = 7;
/// The part of a column's width that its bars fill.
const FILL: f64 = 0.76;

pub struct Chart {
    pub gridlines: Vec<Gridline>,
    pub columns: Vec<Column>,
}

pub struct Gridline {
    pub y: f64,
    pub label: String,
}

pub struct Column {
    pub middle: f64,
    pub label: String,
    pub labelled: bool,
    /// One for each series.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub amount: String,
}

impl Chart {
    /// Takes each column's label and amounts.
    pub fn new<const SERIES: usize>(columns: Vec<(String, [i64; SERIES])>) -> Self {
        let step = step(columns.iter().flat_map(|(_, amounts)| *amounts).max().unwrap_or_default());
        let y = |amount: i64| BASE - (BASE - TOP) * amount.max(0) as f64 / (step as f64 * GRIDLINES as f64);
        let (room, every) = (100.0 / columns.len() as f64, columns.len().div_ceil(MOST_LABELS));
        let width = room * FILL / SERIES as f64;
        let column = |(index, (label, amounts)): (usize, (String, [i64; SERIES]))| {
            let middle = room * (index as f64 + 0.5);
            let bar = |(series, amount): (usize, i64)| Bar {
                x: middle - room * FILL / 2.0 + width * series as f64,
                y: y(amount),
                width: width * 0.9,
                height: BASE - y(amount),
                amount: words::count(&amount),
            };
            Column {
                middle,
                label,
                labelled: index % every == every / 2,
                bars: amounts.into_iter().enumerate().map(bar).collect(),
            }
        };
        let gridline =
            |line: i64| Gridline { y: y(step.saturating_mul(line)), label: short(step.saturating_mul(line)) };
        Self {
            gridlines: (0..=GRIDLINES).map(gridline).collect(),
            columns: columns.into_iter().enumerate().map(column).collect(),
        }
    }
}

/// The round distance between gridlines that takes them past the largest amount.
fn step(largest: i64) -> i64 {
    let mut steps = (0..18).flat_map(|power| [1, 2, 3, 5].map(|digit| digit * 10_i64.pow(power)));
    steps.find(|step| step * GRIDLINES >= largest).unwrap_or(i64::MAX / GRIDLINES)
}

/// In thousands, lakhs or crores.
fn short(amount: i64) -> String {
    let units = [(10_000_000, "Cr"), (100_000, "L"), (1000, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| amount >= *size).unwrap_or((1, ""));
    vera_domain::numbers::grouped(amount as f64 / size as f64) + unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_drawn_to_the_scale_of_round_gridlines() {
        let chart = Chart::new(vec![("Mon".into(), [150_000, 0]), ("Tue".into(), [50_000, 100_000])]);
        let labels: Vec<_> = chart.gridlines.iter().map(|line| line.label.as_str()).collect();
        assert_eq!(labels, ["0", "50k", "1L", "1.5L", "2L"]);
        let heights: Vec<_> = chart.columns.iter().flat_map(|column| &column.bars).map(|bar| bar.height).collect();
        assert_eq!(heights, [150.0, 0.0, 50.0, 100.0]);
    }
}
