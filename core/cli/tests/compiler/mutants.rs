//! Seeded changes to real CPU code, judged by running the whole program. `MIRPLUG_MUTANTS` sets how many are made for
//! each CPU and stage.

use crate::{Bench, clang, emulator};
use fastrand::Rng;
use std::collections::BTreeMap;

/// Parts of opcodes' names that may stand for each other.
const SIBLINGS: [[&str; 2]; 14] = [
    ["ADD", "SUB"],
    ["AND", "OR"],
    ["AND", "ORR"],
    ["XOR", "AND"],
    ["EOR", "AND"],
    ["SHL", "SHR"],
    ["SHR", "SAR"],
    ["SLL", "SRL"],
    ["ZX", "SX"],
    ["UBFM", "SBFM"],
    ["CBZ", "CBNZ"],
    ["BEQ", "BNE"],
    ["BLT", "BGE"],
    ["MUL", "ADD"],
];

fn is_code(line: &str) -> bool {
    let is_other =
        ["successors:", "liveins:", "CFI_", "LIFETIME", "ADJCALL", "PHI "].iter().any(|it| line.contains(it));
    line.starts_with("    ") && !line.trim().is_empty() && !is_other
}

/// Changes an operand, a constant, an opcode or a branch, drops an instruction, or swaps two.
fn mutate(lines: &mut [String], at: usize, rng: &mut Rng) -> Option<()> {
    let line = lines[at].clone();
    let (code, memory) = line.split_at(line.find(" :: ").unwrap_or(line.len()));
    let split = |code: &str| Vec::from_iter(code.split_inclusive([' ', ',']).map(str::to_owned));
    let (mut words, bare) = (split(code), |word: &str| word.trim_end_matches([' ', ',']).to_owned());
    let inputs = words.iter().position(|word| word == "= ").unwrap_or(0)..words.len();
    let near = split(&lines[at - 3..=at].join(" "));
    let mut change = |rng: &mut Rng, new: &dyn Fn(&str, &mut Rng) -> Option<String>| {
        let options = inputs.clone().filter_map(|index| Some((index, new(&bare(&words[index]), rng)?)));
        let options = Vec::from_iter(options);
        let (index, text) = rng.choice(options)?;
        words[index] = words[index].replace(&bare(&words[index]), &text);
        lines[at] = words.concat() + memory;
        Some(())
    };
    match rng.u8(..6) {
        0 => change(rng, &|word, rng| Some((word.parse::<i64>().ok()? ^ 1 << rng.u8(..3)).to_string())),
        1 => change(rng, &|word, rng| {
            let pairs = SIBLINGS.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).filter(|[own, _]| word.contains(own));
            rng.choice(Vec::from_iter(pairs)).map(|[own, other]| word.replace(own, other))
        }),
        2 | 3 => change(rng, &|word, rng| {
            let mark = word.chars().next().filter(|mark| "$%".contains(*mark))?;
            let others = near.iter().filter_map(|it| Some(bare(it).split(':').next()?.to_owned()));
            rng.choice(Vec::from_iter(others.filter(|other| other.starts_with(mark) && other != word)))
        }),
        4 => {
            lines[at].clear();
            Some(())
        }
        _ => is_code(&lines[at + 1]).then(|| lines.swap(at, at + 1)),
    }
}

pub fn none_that_shows_is_approved(bench: &Bench, case: &str) {
    let (cpu, anchor) = case.split_once(" after ").expect("a case has both");
    let wanted = std::env::var("MIRPLUG_MUTANTS").map_or(6, |count| count.parse().expect("it is a number"));
    let flags = "-fno-vectorize -fno-slp-vectorize -fno-unroll-loops -mno-relax -fno-asynchronous-unwind-tables";
    let abi = if cpu == "riscv64" { "-target-abi=lp64d" } else { "" };
    let build = format!(
        "llc {abi} -verify-machineinstrs -start-after={anchor} -filetype=obj b.mir -o x.o 2>&1; {} -static -fuse-ld=lld x.o -o program",
        clang(cpu)
    );
    let run = format!("ulimit -c 0; timeout 2 {} ./program", emulator(cpu));
    let source = format!(
        "{} {flags} -S -emit-llvm $P/mutable.c -o x.ll; llc {abi} -stop-after={anchor} x.ll -o a.mir",
        clang(cpu)
    );
    let text = bench.sh(&format!("{source}; cat a.mir")).success().replace("killed ", "");
    bench.0.write("a.mir", &text);
    let expected = bench.sh(&format!("cp a.mir b.mir; {build}; {run}")).success();

    let original = Vec::from_iter(text.lines().map(str::to_owned));
    let in_body = original.iter().scan(false, |is_in, line| {
        *is_in = line.starts_with("body:") || (*is_in && line != "...");
        Some(*is_in && is_code(line))
    });
    let places = Vec::from_iter(in_body.enumerate().filter(|(_, is_code)| *is_code).map(|(at, _)| at));
    let (mut rng, mut counts, mut made) = (Rng::with_seed(1), BTreeMap::<_, u32>::new(), 0);
    while made < wanted {
        let (mut lines, at) = (original.clone(), places[rng.usize(..places.len())]);
        let Some(()) = mutate(&mut lines, at, &mut rng) else { continue };
        bench.0.write("b.mir", &(lines.join("\n") + "\n"));
        // One that LLVM's verifier or ours refuses is no work for the checker.
        if bench.sh(&format!("mirplug opt b.mir -o /dev/null; {build}")).status != Some(0) {
            continue;
        }
        made += 1;
        let (result, said) = (bench.sh(&run), bench.sh("mirplug check a.mir b.mir").out);
        let has = |verdict: &&str| said.lines().any(|line| line.split(": ").nth(1) == Some(verdict));
        let verdict = ["different", "unknown", "tested"].into_iter().find(has).unwrap_or("equivalent");
        let shows = result.status != Some(0) || result.out != expected;
        *counts.entry((shows, verdict)).or_default() += 1;
        if shows && verdict != "different" {
            println!(
                "{cpu} {anchor}: {verdict}\n{}\n{}",
                original[at..at + 2].join("\n"),
                lines[at..at + 2].join("\n")
            );
        }
    }
    println!("{cpu} {anchor}, by whether the program showed it: {counts:?}");
    let count = |verdict| counts.get(&(true, verdict)).copied().unwrap_or(0);
    let shown = ["different", "unknown", "tested", "equivalent"].map(count).into_iter().sum::<u32>();
    assert!(count("equivalent") == 0 && count("tested") * 100 <= shown && count("different") > 0, "{counts:?}");
}
