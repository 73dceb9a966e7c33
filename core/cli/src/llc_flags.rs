//! Accepts llc's spellings, so that `mirplug opt` can take its place in a RUN line.

use std::ffi::OsString;

/// Each of llc's flags with ours; none where llc's asks for what we always do.
const SPELLINGS: [(&str, Option<&str>); 14] = [
    ("mtriple", Some("triple")),
    ("march", Some("arch")),
    ("mcpu", Some("cpu")),
    ("mattr", Some("features")),
    ("target-abi", Some("target-abi")),
    ("run-pass", Some("passes")),
    ("passes", Some("passes")),
    ("load", Some("load")),
    ("time-passes", Some("time-passes")),
    ("stats", Some("stats")),
    ("print-after-all", Some("print-after-all")),
    ("verify-machineinstrs", None),
    ("emit-call-site-info", None),
    ("S", None),
];

pub fn translate(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut past_flags = false;
    arguments.filter_map(move |argument| {
        past_flags |= argument == "--";
        let flag =
            argument.to_str().and_then(|text| text.strip_prefix('-')).filter(|_| !past_flags).unwrap_or_default();
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        match SPELLINGS.iter().find(|(theirs, _)| *theirs == name) {
            Some((_, ours)) => ours.map(|ours| format!("--{ours}{value}").into()),
            None => Some(argument),
        }
    })
}
