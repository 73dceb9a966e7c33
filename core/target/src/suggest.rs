//! Finds the name that was probably meant.

/// The candidate that is at most a few typing slips away from `name`.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing two names takes the product of their lengths.
    const LONGEST: usize = 256;
    if name.len() > LONGEST {
        return None;
    }
    let allowed = (name.len() / 3).clamp(1, 3);
    let lower = name.to_ascii_lowercase();
    let close = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed);
    let scored = close.map(|candidate| (strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()), candidate));
    // Of equally near names, one with the same letters is the likelier.
    let strangers =
        |candidate: &str| candidate.to_ascii_lowercase().chars().filter(|&letter| !lower.contains(letter)).count();
    let best =
        scored.filter(|(slips, _)| *slips <= allowed).min_by_key(|&(slips, candidate)| (slips, strangers(candidate)));
    best.map(|(_, candidate)| candidate)
}

/// "; did you mean `x`?" for the end of a message, or nothing.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, candidates).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}
