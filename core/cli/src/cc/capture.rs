//! Puts the modules that the bridge sends into the folder of `--capture`.

use super::command::CommandLine;
use crate::corpus::capture::{Captured, FORMAT, Folder};
use mirplug_wire::{Capture, GivenOption};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// These say where the code goes, or what else to report, and not what it is.
const NOT_FOR_CODE: [&str; 18] = [
    "as-secure-log-file",
    "debug-pass",
    "filetype",
    "info-output-file",
    "load",
    "load-pass-plugin",
    "march",
    "mtriple",
    "o",
    "pass-remarks",
    "pass-remarks-analysis",
    "pass-remarks-missed",
    "pass-remarks-output",
    "split-dwarf-file",
    "split-dwarf-output",
    "stats",
    "time-passes",
    "x",
];

#[derive(Clone)]
pub struct Keeper {
    folder: Folder,
    llvm: u32,
    /// The same command in the same folder replaces its earlier modules.
    command: String,
    words: Vec<String>,
    /// How many modules have had each name, as all the parts of a link do.
    namesakes: Arc<Mutex<HashMap<String, u32>>>,
}

impl Keeper {
    pub fn new(folder: Folder, llvm: u32, command: &CommandLine, words: Vec<String>) -> Self {
        let command = format!("{:?} {:?}", std::env::current_dir().ok(), command.arguments);
        Self { folder, llvm, command, words, namesakes: Arc::default() }
    }

    pub fn keep(&self, Capture { source, triple, mut llc_flags, options, bitcode }: Capture) -> Result<(), String> {
        let name = format!("{source} {triple} {llc_flags:?}");
        let mut namesakes = self.namesakes.lock().unwrap_or_else(PoisonError::into_inner);
        let serial = *namesakes.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        drop(namesakes);
        let key = blake3::hash(format!("{} {name} {serial}", self.command).as_bytes()).to_hex();
        for flag in as_given(&options, &self.words) {
            if !llc_flags.contains(&flag) {
                llc_flags.push(flag);
            }
        }
        let module = Captured { format: FORMAT, source, llvm: self.llvm, triple, llc_flags };
        self.folder.add(&module, &key[..16], &bitcode).map_err(|error| format!("cannot capture a module: {error}"))
    }
}

/// Each of `options` with its value from `words`, where it may be inside another flag, as in `-plugin-opt=-name=1`.
fn as_given(options: &[GivenOption], words: &[String]) -> Vec<String> {
    let words: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| word.trim_start_matches('-') != "mllvm").collect();
    let given = |(index, word): (usize, &&str)| {
        let starts = [0].into_iter().chain(word.match_indices("=-").map(|(at, _)| at + 1));
        starts.filter_map(|start| word[start..].strip_prefix('-')).find_map(|flag| {
            let flag = flag.trim_start_matches('-');
            let name = flag.split('=').next().filter(|name| !NOT_FOR_CODE.contains(name))?;
            let takes_next = options.iter().find(|option| option.name == name)?.needs_value && flag == name;
            Some(if takes_next { format!("-{flag}={}", words.get(index + 1)?) } else { format!("-{flag}") })
        })
    };
    words.iter().enumerate().filter_map(given).collect()
}

#[test]
fn options_are_found_however_a_tool_takes_them() {
    let options = [("on", false), ("limit", true), ("depth", true), ("o", true)];
    let options = options.map(|(name, needs_value)| GivenOption { name: name.into(), needs_value });
    let words = "-mllvm -limit -mllvm 3 -o x.o -plugin-opt=--on -Cllvm-args=-depth=-1 -unset limit";
    let words: Vec<_> = words.split(' ').map(String::from).collect();
    assert_eq!(as_given(&options, &words), ["-limit=3", "-on", "-depth=-1"]);
}
