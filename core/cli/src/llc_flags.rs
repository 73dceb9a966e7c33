//! Accepts llc's spellings, so that `mirplug opt` can take its place in a RUN line.

use std::ffi::OsString;

/// Each of llc's flags with ours; none where llc's asks for what we always do.
const SPELLINGS: [(&str, Option<&str>); 17] = [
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
    ("simplify-mir", Some("simplify-mir")),
    ("filetype", Some("filetype")),
    ("x", Some("language")),
    ("verify-machineinstrs", None),
    ("emit-call-site-info", None),
    ("S", None),
];

/// The letters of our short flags, whose values may follow with no space.
const SHORT_FLAGS: [char; 5] = ['h', 'j', 'l', 'o', 'p'];

/// The first words of those of llc's flags that start with such a letter.
const LOOKALIKES: [&str; 20] = [
    "hexagon",
    "hoist",
    "huge",
    "join",
    "jump",
    "large",
    "live",
    "livedebugvalues",
    "loop",
    "lsr",
    "opt",
    "optimize",
    "pass",
    "peephole",
    "phi",
    "pipeliner",
    "post",
    "ppc",
    "pre",
    "print",
];

pub fn translate(arguments: Vec<OsString>) -> Vec<OsString> {
    let is_opt = arguments.iter().skip(1).take(3).any(|word| word == "opt");
    let (mut past_flags, mut is_value) = (false, false);
    let translate = |argument: OsString| {
        past_flags |= argument == "--";
        let text = argument.to_str().filter(|_| !past_flags && !is_value).unwrap_or_default();
        let (dashes, flag) = text.split_at(text.len() - text.trim_start_matches('-').len());
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        // Only features start with a dash, as in `-mattr -xnack`.
        is_value = !dashes.is_empty() && (flag == "mattr" || flag == "features");
        match SPELLINGS.iter().find(|(theirs, _)| *theirs == name && !dashes.is_empty()) {
            Some((_, ours)) => ours.map(|ours| format!("--{ours}{value}").into()),
            None if is_opt && dashes == "-" && is_long_flag(name) => Some(format!("--llc-flag={text}").into()),
            None => Some(argument),
        }
    };
    arguments.into_iter().filter_map(translate).collect()
}

/// Whether a word after one dash is a long flag, as LLVM's are. clap would take it for a run of short ones.
fn is_long_flag(name: &str) -> bool {
    let is_lookalike =
        || name.split_once('-').is_some_and(|(first, _)| LOOKALIKES.contains(&first)) && !name.contains(['.', '/']);
    name.len() > 1 && (!name.starts_with(SHORT_FLAGS) || is_lookalike())
}
