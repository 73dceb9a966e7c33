//! A table of results, for the terminal and for a page.

use crate::failure::printable;

pub struct Table {
    pub title: String,
    /// The first is the headings.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<const N: usize>(
        title: impl Into<String>,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        Self {
            title: printable(&title.into()),
            rows: std::iter::once(headings.map(String::from))
                .chain(rows)
                .map(|row| row.iter().map(|text| cell(text)).collect())
                .collect(),
        }
    }

    /// The first column is set left, and the others right.
    pub fn plain(&self) -> String {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let padded = |(column, text): (usize, &String)| match (column, width(column)) {
            (0, width) => format!("  {text:<width$}"),
            (_, width) => format!("  {text:>width$}"),
        };
        let lines = self
            .rows
            .iter()
            .map(|row| row.iter().enumerate().map(padded).collect::<String>().trim_end().to_owned() + "\n");
        format!("{}\n{}", self.title, lines.collect::<String>())
    }
}

/// A function's name may be of any length, and hold anything.
fn cell(text: &str) -> String {
    const LONGEST: usize = 200;
    printable(&text[..text.floor_char_boundary(LONGEST)]) + if text.len() > LONGEST { "..." } else { "" }
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (unit, name) = units.into_iter().find(|(unit, _)| seconds >= *unit).unwrap_or((1e-9, "ns"));
    let decimals = [100.0, 10.0].into_iter().filter(|&bound| seconds / unit < bound).count();
    format!("{:.decimals$} {name}", seconds / unit)
}
