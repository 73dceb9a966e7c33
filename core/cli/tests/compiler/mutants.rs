//! Seeded changes to real code, judged by running the whole program. `MIRPLUG_MUTANTS` sets how many are made for each
//! case, `MIRPLUG_MUTANT_SEED` which, and `MIRPLUG_MUTABLE` of what C program.

use crate::{Bench, clang, emulator};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::path::Path;

/// Each is a CPU, and the pass after which its code is changed. After `clang`, that is LLVM IR.
pub const CASES: [&str; 8] = [
    "x86_64 after clang",
    "aarch64 after irtranslator",
    "x86_64 after finalize-isel",
    "aarch64 after finalize-isel",
    "riscv64 after finalize-isel",
    "x86_64 after livedebugvalues",
    "aarch64 after livedebugvalues",
    "riscv64 after livedebugvalues",
];

/// Parts of opcodes' and predicates' names that may stand for each other.
#[rustfmt::skip]
const SIBLINGS: [[&str; 2]; 27] = [
    ["ADD", "SUB"], ["AND", "OR"], ["AND", "ORR"], ["XOR", "AND"], ["EOR", "AND"], ["SHL", "SHR"], ["SHR", "SAR"],
    ["SLL", "SRL"], ["ZX", "SX"], ["UBFM", "SBFM"], ["CBZ", "CBNZ"], ["BEQ", "BNE"], ["BLT", "BGE"], ["MUL", "ADD"],
    ["ZEXT", "SEXT"], ["LSHR", "ASHR"], ["add", "sub"], ["mul", "add"], ["xor", "and"], ["shl", "lshr"],
    ["lshr", "ashr"], ["zext", "sext"], ["urem", "srem"], ["eq", "ne"], ["slt", "sle"], ["sgt", "ugt"], ["ult", "ugt"],
];

/// From so many mutants that show, a share is held to its limit.
const ENOUGH_FOR_A_SHARE: u32 = 100;

fn is_code(line: &str) -> bool {
    let is_other =
        ["successors:", "liveins:", "CFI_", "LIFETIME", "ADJCALL", "  bb."].iter().any(|it| line.contains(it));
    line.starts_with("  ") && !line.trim().is_empty() && !is_other
}

fn split(code: &str) -> Vec<String> {
    code.split_inclusive([' ', ',']).map(str::to_owned).collect()
}

fn bare(word: &str) -> &str {
    word.trim_end_matches([' ', ','])
}

/// Changes one of a line's words, of those after its results that `new` has something for.
fn change_word(line: &mut String, rng: &mut Rng, new: impl Fn(&str, &mut Rng) -> Option<String>) -> Option<()> {
    let (code, memory) = line.split_at(line.find(" :: ").unwrap_or(line.len()));
    let mut words = split(code);
    let inputs = words.iter().position(|word| word == "= ").unwrap_or(0)..words.len();
    let options = Vec::from_iter(inputs.filter_map(|index| Some((index, new(bare(&words[index]), rng)?))));
    let (index, text) = rng.choice(options)?;
    words[index] = words[index].replace(bare(&words[index]), &text);
    *line = words.concat() + memory;
    Some(())
}

/// Swaps the first two blocks that a branch and the line after it name.
fn swap_targets(lines: &mut [String]) -> Option<()> {
    let mut words = Vec::from_iter(lines.iter().map(|line| split(line)));
    let is_block =
        |line: usize, at: usize| words[line][at].starts_with("%bb.") || words[line][..at].ends_with(&["label ".into()]);
    let mut places =
        (0..2).flat_map(|line| (0..words[line].len()).map(move |at| (line, at))).filter(|it| is_block(it.0, it.1));
    let places = [places.next()?, places.next()?];
    let names = places.map(|(line, at)| bare(&words[line][at]).to_owned());
    for (number, (line, at)) in places.into_iter().enumerate() {
        words[line][at] = words[line][at].replace(&names[number], &names[1 - number]);
        lines[line] = words[line].concat();
    }
    Some(())
}

/// Changes a constant, an opcode, an operand, a flag or a branch, drops an instruction, or swaps two.
fn mutate(lines: &mut [String], at: usize, rng: &mut Rng) -> Option<()> {
    let near = split(&lines[at - 3..=at].join(" "));
    match rng.u8(..8) {
        0 => change_word(&mut lines[at], rng, |word, rng| {
            Some((word.parse::<i64>().ok()? ^ 1 << rng.u8(..3)).to_string())
        }),
        1 => change_word(&mut lines[at], rng, |word, rng| {
            let pairs = SIBLINGS.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).filter(|[own, _]| word.contains(own));
            rng.choice(Vec::from_iter(pairs)).map(|[own, other]| word.replace(own, other))
        }),
        2 | 3 => change_word(&mut lines[at], rng, |word, rng| {
            let mark = word.chars().next().filter(|mark| "$%".contains(*mark))?;
            let others = near.iter().filter_map(|it| Some(bare(it).split(':').next()?.to_owned()));
            rng.choice(Vec::from_iter(others.filter(|other| other.starts_with(mark) && other != word)))
        }),
        4 => change_word(&mut lines[at], rng, |word, rng| {
            let flag = rng.choice(["nsw", "nuw", "exact", "disjoint"])?;
            let takes_flags =
                ["add", "sub", "mul", "shl", "lshr", "or"].contains(&&*word.trim_start_matches("G_").to_lowercase());
            takes_flags
                .then(|| if word.starts_with("G_") { format!("{flag} {word}") } else { format!("{word} {flag}") })
        }),
        5 => swap_targets(&mut lines[at..at + 2]),
        6 => {
            lines[at].clear();
            Some(())
        }
        _ => is_code(&lines[at + 1]).then(|| lines.swap(at, at + 1)),
    }
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |number| number.parse().expect("it is a number"))
}

pub fn none_that_shows_is_approved(bench: &Bench, case: &str) {
    let (cpu, anchor) = case.split_once(" after ").expect("a case has both");
    let program = std::env::var("MIRPLUG_MUTABLE").unwrap_or("$P/mutable.c".into());
    let flags = "-fno-vectorize -fno-slp-vectorize -fno-unroll-loops -mno-relax -fno-asynchronous-unwind-tables";
    let llc = match (cpu, anchor) {
        ("riscv64", _) => "llc -target-abi=lp64d",
        (_, "irtranslator") => "llc -global-isel",
        _ => "llc",
    };
    let (kind, stop, start) = match anchor {
        "clang" => ("ll", "cat x.ll".into(), String::new()),
        _ => ("mir", format!("{llc} -stop-after={anchor} x.ll -o -"), format!("-start-after={anchor}")),
    };
    let (a, b, clang) = (format!("a.{kind}"), format!("b.{kind}"), clang(cpu));
    let build = format!(
        "timeout 60 {llc} -verify-machineinstrs {start} -filetype=obj {b} -o x.o; {clang} -static -fuse-ld=lld x.o -o program"
    );
    let run = format!("ulimit -c 0; ulimit -t 1; timeout 20 {} ./program", emulator(cpu));
    let text =
        bench.sh(&format!("{clang} {flags} -S -emit-llvm {program} -o x.ll; {stop}")).success().replace("killed ", "");
    bench.0.write(&a, &text);
    let expected = bench.sh(&format!("cp {a} {b}; {build}; {run}")).success();

    let original = Vec::from_iter(text.lines().map(str::to_owned));
    let in_body = original.iter().scan(false, |is_in, line| {
        *is_in = line.starts_with("body:") || line.starts_with("define ") || (*is_in && line != "..." && line != "}");
        Some(*is_in && is_code(line))
    });
    let places = Vec::from_iter(in_body.enumerate().filter(|(_, is_code)| *is_code).map(|(at, _)| at));
    let (mut rng, mut counts) = (Rng::with_seed(setting("MIRPLUG_MUTANT_SEED", 1)), BTreeMap::<_, u32>::new());
    let mut seen = std::collections::HashSet::new();
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutants");
    let (wanted, mut attempts) = (setting("MIRPLUG_MUTANTS", 6), 0..1_000_000);
    while u64::from(counts.values().sum::<u32>()) < wanted {
        attempts.next().expect("the program has that many mutants");
        let (mut lines, at) = (original.clone(), places[rng.usize(..places.len())]);
        let is_made = mutate(&mut lines, at, &mut rng).is_some() && lines != original;
        if !is_made || !seen.insert((at, lines[at..at + 2].concat())) {
            continue;
        }
        bench.0.write(&b, &(lines.join("\n") + "\n"));
        // One that LLVM's verifier or ours refuses is no work for the checker.
        let quiet = "export LLVM_DISABLE_SYMBOLIZATION=1; ulimit -c 0";
        if bench.sh(&format!("{quiet}; mirplug opt {b} -o /dev/null; {build}")).status != Some(0) {
            continue;
        }
        let (result, checked) = (bench.sh(&run), bench.sh(&format!("mirplug check {a} {b}")));
        assert!(checked.out.ends_with(" unknown\n"), "{}\n{}", lines[at], checked.err);
        let has = |verdict: &&str| checked.out.lines().any(|line| line.split(": ").nth(1) == Some(verdict));
        let verdict = ["different", "unknown", "tested"].into_iter().find(has).unwrap_or("equivalent");
        let shows = result.status != Some(0) || result.out != expected;
        *counts.entry((shows, verdict)).or_default() += 1;
        if shows && verdict != "different" {
            let name = kept.join(format!("{cpu}-{anchor}-{}", seen.len())).display().to_string();
            bench.sh(&format!("mkdir -p '{}'; cp {a} '{name}.{a}'; cp {b} '{name}.{b}'", kept.display())).success();
            println!("{verdict}: {name}.{b}");
        }
    }
    println!("{case}, by whether the program showed it: {counts:?}");
    let verdicts = ["equivalent", "tested", "different", "unknown"];
    let [equivalent, tested, different, unknown] = verdicts.map(|it| counts.get(&(true, it)).copied().unwrap_or(0));
    let shown = equivalent + tested + different + unknown;
    assert!(equivalent == 0 && tested * 100 <= shown && different > 0, "{counts:?}");
    assert!(shown < ENOUGH_FOR_A_SHARE || different * 5 >= shown * 4, "{counts:?}");
}
