//! The slips that people and broken tools make.

use fastrand::Rng;

#[rustfmt::skip]
const EXTREMES: [&str; 14] = [
    "0", "1", "2", "3", "-1", "33", "64", "65", "128", "256", "65536", "4294967295", "9223372036854775808",
    "340282366920938463463374607431768211456",
];

/// `text` with one mistake.
pub fn mutate(text: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let by_line = rng.u8(..4) == 0;
    let mut parts = if by_line { text.split_inclusive('\n').collect() } else { tokens(text) };
    if parts.is_empty() {
        return String::new();
    }
    let at = rng.usize(..parts.len());
    let (old, other) = (parts[at], rng.usize(..parts.len()));
    let is_alike = |part: &&str| *part != old && kind(part) == kind(old);
    let alike = parts[other..].iter().chain(&parts[..other]).copied().find(is_alike).unwrap_or_default();
    match rng.u8(..16) {
        0 => parts.truncate(at),
        1 | 2 => _ = parts.remove(at),
        3 => parts.insert(other, old),
        4 => parts.swap(at, other),
        5..8 if old.ends_with(|last: char| last.is_ascii_digit()) => {
            parts[at] = old.trim_end_matches(|last: char| last.is_ascii_digit());
            parts.insert(at + 1, EXTREMES[rng.usize(..EXTREMES.len())]);
        }
        // Every mention of a type or a register changes together, so the result may well be sound.
        8..11 => parts.iter_mut().filter(|part| **part == old).for_each(|part| *part = alike),
        _ => parts[at] = alike,
    }
    parts.concat()
}

/// Words, runs of spaces, and single marks.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "%$@_-".contains(letter);
    let mut found = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |letter: char| if first == ' ' { letter == ' ' } else { is_in_word(first) && is_in_word(letter) };
        let length = text.find(|letter| !goes_on(letter)).unwrap_or(text.len()).max(first.len_utf8());
        found.push(&text[..length]);
        text = &text[length..];
    }
    found
}

/// Tokens of one kind can often stand for each other.
fn kind(token: &str) -> (char, bool) {
    let first = match token.chars().next().unwrap_or_default() {
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        '0'..='9' => '0',
        other => other,
    };
    (first, first == 'a' && token.ends_with(|last: char| last.is_ascii_digit()))
}
