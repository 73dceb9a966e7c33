//! Cuts of the keys and list items before a machine function's body. Reading a candidate shows whether it needed them.

use super::module::replaced;
use super::{Case, Cut};
use std::ops::Range;

/// The indents of the keys of a function, and of what is directly in them.
pub(super) const TOP_LEVEL: usize = 0;
pub(super) const NESTED: usize = 2;

pub(super) fn entries<'a>(case: &Case, indent: usize) -> Option<Cut<'a>> {
    let documents = case.machine.iter().map(|function| &function.document).enumerate();
    let all = documents.flat_map(|(index, text)| optional(text, indent).into_iter().map(move |place| (index, place)));
    let (all, case) = (Vec::from_iter(all), case.clone());
    Cut::of(all, move |gone| {
        let mut result = case.clone();
        for own in gone.chunk_by(|one, next| one.0 == next.0) {
            let document = &mut result.machine[own[0].0].document;
            let blanks = Vec::from_iter(own.iter().map(|(_, place)| (place.clone(), String::new())));
            *document = replaced(document, &blanks).into();
        }
        Some(result)
    })
}

/// The place of each entry at `indent`, with the deeper lines that follow it.
///
/// A property that holds must stay, since it says what stage the function is at and how strictly it is verified.
fn optional(document: &str, indent: usize) -> Vec<Range<usize>> {
    let (mut places, mut end, mut is_open) = (Vec::<Range<usize>>::new(), 0, false);
    for line in document.split_inclusive('\n').take_while(|line| !line.starts_with("body:")) {
        let (start, depth) = (end, line.len() - line.trim_start_matches(' ').len());
        end += line.len();
        if depth <= indent {
            let (key, value) = line.split_once(':').unwrap_or_default();
            let is_essential = indent == TOP_LEVEL && (matches!(key, "" | "name") || value.trim() == "true");
            is_open = depth == indent && !is_essential;
            places.extend(is_open.then_some(start..end));
        } else if let Some(place) = places.last_mut().filter(|_| is_open) {
            place.end = end;
        }
    }
    places
}
