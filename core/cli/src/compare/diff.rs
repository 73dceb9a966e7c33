//! Two listings of a function, side by side.

use super::results::Sides;
use crate::failure::printable;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline, group_diff_ops};
use std::time::{Duration, Instant};

/// After this, the rest of a huge function is lined up roughly.
const PATIENCE: Duration = Duration::from_secs(2);
const WIDEST_COLUMN: usize = 72;

/// Runs of lines, with what lies between them left out.
pub struct Diff(pub Vec<Vec<Sides<String>>>);

impl Diff {
    pub fn whole(listings: Sides<&str>) -> Self {
        Self::of(listings, |edits| vec![edits])
    }

    /// None if there are no changes.
    pub fn of_changes(listings: Sides<&str>) -> Option<Self> {
        (listings.before != listings.after).then(|| Self::of(listings, |edits| group_diff_ops(edits, 3)))
    }

    fn of(listings: Sides<&str>, group: impl Fn(Vec<DiffOp>) -> Vec<Vec<DiffOp>>) -> Self {
        let (before, after) = (lines(listings.before), lines(listings.after));
        let edits = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(Instant::now() + PATIENCE));
        let rows = |edit: DiffOp| {
            let (old, new) = (&before[edit.old_range()], &after[edit.new_range()]);
            let line = |lines: &[String], index: usize| lines.get(index).cloned().unwrap_or_default();
            (0..old.len().max(new.len())).map(move |index| Sides { before: line(old, index), after: line(new, index) })
        };
        Self(group(edits).into_iter().map(|run| run.into_iter().flat_map(rows).collect()).collect())
    }

    /// With the marks of `diff --side-by-side`.
    pub fn plain(&self) -> String {
        let rows = || self.0.iter().flatten();
        let width = rows().map(|row| row.before.chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN);
        let line = |Sides { before, after }: &Sides<String>| {
            let mark = match () {
                () if before == after => ' ',
                () if before.is_empty() => '>',
                () if after.is_empty() => '<',
                () => '|',
            };
            format!("{before:width$} {mark} {after}").trim_end().to_owned() + "\n"
        };
        rows().map(line).collect()
    }
}

fn lines(listing: &str) -> Vec<String> {
    let tidy = |line: &str| {
        let indent = if line.starts_with(char::is_whitespace) { "  " } else { "" };
        indent.to_owned() + &printable(&line.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    listing.lines().filter(|line| !line.trim().is_empty()).map(tidy).collect()
}

#[test]
fn lines_that_stay_are_level() {
    let diff = Diff::whole(Sides { before: "\ta\t1\n\tb\nL:\n\tc\n", after: "\ta\t2\nL:\n\tc\n\td\n" });
    assert_eq!(diff.plain(), "  a 1 |   a 2\n  b   <\nL:      L:\n  c       c\n      >   d\n");
}
