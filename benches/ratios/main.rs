//! mirplug beside LLVM, and beside itself, as ratios. It needs LLVM 22, and the input that `make-corpus.sh` makes.
//!
//! `cargo bench --bench ratios -- WORD` takes only the rows with that word in their name.

mod generate;
mod graphs;
mod measure;

use generate::Size;
use measure::{Comparison, Sample, compare, run};
use std::fs;
use std::path::Path;

/// Relative to the corpus, in which the commands run.
const MIRPLUG: &str = "../release/mirplug";
const FOLD: &str = "-l ../release/libsi_fold_operands.so -p si-fold-operands";
const SCALARIZE: &str = "-l ../release/libscalarizer.so -p scalarizer";
const GPU: &str = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a";
const TINY: &str = "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 1\n    \
                    %1:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec\n    S_ENDPGM 0, implicit %1\n";

const GENERATE: &str = "--generate";
const GENERATE_GRAPH: &str = "--generate-graph";

type Measure = (&'static str, fn(Sample) -> f64);
const TIME: Measure = ("ms", |sample| sample.seconds * 1e3);
const MEMORY: Measure = ("MB", |sample| sample.peak_bytes / 1e6);

struct Rows {
    words: Vec<String>,
}

impl Rows {
    fn wants(&self, name: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| name.contains(word))
    }

    fn commands(&self, name: &str, pairs: usize, (unit, measure): Measure, first: &str, second: &str) {
        if self.wants(name) {
            show(name, unit, compare(pairs, || measure(run(first)), || measure(run(second))));
        }
    }

    fn tenfold(&self, what: &str, format: &str, tenfold: &str, usual: &str) {
        self.commands(&format!("growth of time, ten times the {what}, .{format}"), 7, TIME, tenfold, usual);
        self.commands(&format!("growth of memory, ten times the {what}, .{format}"), 1, MEMORY, tenfold, usual);
    }

    /// The pass alone, as `mirplug bench` compares it: the rival's time over ours.
    fn pass_alone(&self, name: &str, flags: &str, row: usize) {
        if self.wants(name) {
            let results: serde_json::Value =
                serde_json::from_str(&run(&format!("{MIRPLUG} bench --json {flags}")).printed).expect("it is JSON");
            let [theirs, ours, ratio] = ["theirs", "ours", "ratio"]
                .map(|key| results["files"][0]["comparisons"][row][key]["median"].as_f64().expect("it has the row"));
            show(name, "ms", Comparison { first: theirs * 1e3, second: ours * 1e3, ratio: 1.0 / ratio });
        }
    }
}

fn show(name: &str, unit: &str, Comparison { first, second, ratio }: Comparison) {
    println!("{ratio:>8.3}  {name}: {first:.1} {unit} / {second:.1} {unit}");
}

fn beside_llvm(rows: &Rows, llvm: &str) {
    let llc = |input| format!("{llvm}/llc {GPU} -run-pass=si-fold-operands {input} -o out.mir");
    let fold = |input, jobs| format!("{MIRPLUG} opt -j{jobs} {GPU} {FOLD} {input} -o out.mir");
    let scalarize = |jobs| format!("{MIRPLUG} opt -j{jobs} {SCALARIZE} vectors.ll -o out.ll");
    fs::write("tiny.mir", TINY).expect("the corpus is writable");
    rows.commands("fold, whole process, llc / mirplug", 21, TIME, &llc("fold.mir"), &fold("fold.mir", 1));
    rows.pass_alone("fold, pass alone, llc / mirplug", &format!("--vs-llvm --llvm-bin {llvm} {FOLD} fold.mir"), 1);
    rows.commands(
        "scalarizer, whole process, opt / mirplug",
        11,
        TIME,
        &format!("{llvm}/opt -passes=scalarizer -S vectors.ll -o out.ll"),
        &scalarize(1),
    );
    rows.pass_alone(
        "scalarizer, pass alone, opt / mirplug",
        &format!("--vs-llvm --llvm-bin {llvm} {SCALARIZE} vectors.ll"),
        1,
    );
    rows.commands("three instructions, llc / mirplug", 41, TIME, &llc("tiny.mir"), &fold("tiny.mir", 1));
    rows.commands("fold, peak memory, llc / mirplug", 3, MEMORY, &llc("fold.mir"), &fold("fold.mir", 1));
    rows.commands("fold, -j1 / -j2", 31, TIME, &fold("fold.mir", 1), &fold("fold.mir", 2));
    rows.commands("scalarizer, -j1 / -j2", 11, TIME, &scalarize(1), &scalarize(2));
    rows.pass_alone("fold, built in / loaded", &format!("--vs built-in --samples 41 {FOLD} fold.mir"), 0);
}

fn in_a_compiler(rows: &Rows, llvm: &str) {
    fs::write("line.c", "int f(int a) { return a + 1; }").expect("the corpus is writable");
    let under = |passes: &str, command: &str| format!("{MIRPLUG} cc {passes} -- {command}");
    let compiles = [("one line", "-O2 line.c", 101), ("-O0 -g", "-O0 -g stb.c", 31), ("-O2", "-O2 stb.c", 15)];
    let compiles = compiles.map(|(name, flags, pairs)| (name, format!("{llvm}/clang -w -c {flags} -o out.o"), pairs));
    for (name, clang, pairs) in &compiles {
        let idle = under("-l probe -p nothing --at pre-emit", clang);
        rows.commands(&format!("cc, {name}, an idle pass / plain"), *pairs, TIME, &idle, clang);
    }
    let llc = format!("{llvm}/llc -O2 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj amdgcn.ll -o out.o");
    let folded = under("-p si-fold-operands --at replace=si-fold-operands", &llc);
    rows.commands("cc, llc with our fold / plain", 11, TIME, &folded, &llc);

    let flags = run(&format!("{llvm}/llvm-config --cxxflags")).printed;
    for (name, clang, pairs) in
        compiles.map(|(name, clang, pairs)| (format!("cc, {name}, zero-scratch / the same in C++"), clang, pairs))
    {
        if rows.wants(&name) {
            fs::write("peer.cpp", include_str!("zero_scratch.cpp")).expect("the corpus is writable");
            run(&format!("c++ {flags} -O2 -DNDEBUG -fno-rtti -shared -fPIC peer.cpp -o peer.so"));
            let (ours, peer) =
                (under("-l zero_scratch -p zero-scratch --at pre-emit", &clang), format!("{clang} -fplugin=./peer.so"));
            let code = |command: &str| (run(command), run(&format!("{llvm}/llvm-objdump -d ./out.o")).printed).1;
            assert!(code(&ours) == code(&peer), "the two passes must do the same work");
            rows.commands(&name, pairs, TIME, &ours, &peer);
        }
    }
}

fn comparing(rows: &Rows, llvm: &str) {
    let passes = "-p si-fold-operands --at replace=si-fold-operands";
    let llc = format!("{llvm}/llc -O2 {GPU} -filetype=obj $module -o out.o");
    let script = format!("set -e; for module in modules/*/*.bc; do {llc}; {MIRPLUG} cc {passes} -- {llc}; done");
    fs::write("compiles.sh", script).expect("the corpus is writable");
    let compare = |folder| format!("{MIRPLUG} compare -j1 --no-cache {GPU} {passes} {folder}");
    rows.commands("compare of 1,000 modules / their compiles", 3, TIME, &compare("modules"), "sh compiles.sh");
}

/// A child's peak memory counts from its parent's, so this program makes its large files in a child of their own.
fn generate(path: &str, size: &[String]) {
    let [functions, steps, variables] = [0, 1, 2].map(|index| size[index].parse().expect("it is a number"));
    let size = Size { functions, steps, variables };
    let text = if path.ends_with(".mir") { generate::mir(size) } else { generate::ll(size) };
    fs::write(path, text.expect("memory takes any text")).expect("the corpus is writable");
}

fn growth(rows: &Rows) {
    let many = Size { functions: 200, steps: 40, variables: 0 };
    let long = Size { functions: 1, steps: 8000, variables: 0 };
    let described = Size { functions: 1, steps: 500, variables: 40 };
    let cases = [
        ("functions", many, Size { functions: 10 * many.functions, ..many }),
        ("length", long, Size { steps: 10 * long.steps, ..long }),
        ("debug info", described, Size { variables: 10 * described.variables, ..described }),
    ];
    for (what, usual, tenfold) in cases {
        for (format, passes) in [("mir", FOLD), ("ll", SCALARIZE)] {
            let [usual, tenfold] = [("usual", usual), ("tenfold", tenfold)].map(|(name, size)| {
                let Size { functions, steps, variables } = size;
                run(&format!("/proc/self/exe {GENERATE} {name}.{format} {functions} {steps} {variables}"));
                format!("{MIRPLUG} opt -j1 {passes} {name}.{format} -o out.{format}")
            });
            rows.tenfold(what, format, &tenfold, &usual);
        }
    }
}

/// `path` is the graph's name, after a word and a hyphen.
fn generate_graph(path: &str, blocks: &str) {
    let text = path.split_once('-').and_then(|(_, name)| graphs::named(name, blocks.parse().ok()?));
    fs::write(path, text.expect("there is such a graph")).expect("the corpus is writable");
}

fn growth_of_graphs(rows: &Rows) {
    let probe = |pass| format!("-l ../release/libprobe.so -p {pass}");
    let cases = [
        ("exits to one phi", "exits", "ll", probe("reshape")),
        ("exits to one phi", "exits", "mir", format!("{GPU} {}", probe("reshape"))),
        ("cases of a switch", "cases", "ll", probe("split-edges")),
        ("depth of loops", "loops", "mir", format!("{GPU} {FOLD}")),
    ];
    for (what, graph, format, flags) in cases {
        let [usual, tenfold] = [("usual", 8000), ("tenfold", 80_000)].map(|(name, blocks)| {
            run(&format!("/proc/self/exe {GENERATE_GRAPH} {name}-{graph}.{format} {blocks}"));
            format!("{MIRPLUG} opt -j1 {flags} {name}-{graph}.{format} -o out.{format}")
        });
        rows.tenfold(what, format, &tenfold, &usual);
    }
}

fn main() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/corpus");
    let (flags, words): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    if flags == [GENERATE] {
        return generate(&words[0], &words[1..]);
    } else if flags == [GENERATE_GRAPH] {
        return generate_graph(&words[0], &words[1]);
    } else if !flags.iter().any(|flag| flag == "--bench") || std::env::set_current_dir(corpus).is_err() {
        return println!("ratios: skipped; run benches/make-corpus.sh, and then `cargo bench --bench ratios`");
    }
    run(&format!("{} build --release --workspace --target-dir ..", env!("CARGO")));
    let rows = Rows { words };
    let llvm = std::env::var("MIRPLUG_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    beside_llvm(&rows, &llvm);
    in_a_compiler(&rows, &llvm);
    comparing(&rows, &llvm);
    growth(&rows);
    growth_of_graphs(&rows);
}
