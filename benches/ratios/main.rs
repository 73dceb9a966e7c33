//! Whole processes of mirplug beside LLVM's, as ratios. It needs LLVM 22, and the input that `make-corpus.sh` makes.
//!
//! `cargo bench --bench ratios -- WORD` takes only the rows with that word in their name.

mod measure;

use measure::{Comparison, compare, run};
use std::path::Path;

/// Relative to the corpus, in which the commands run.
const MIRPLUG: &str = "../release/mirplug";

fn no_op_in_clang(llvm: &str) -> Comparison {
    let plain = format!("{llvm}/clang -O2 -w -c stb.c -o out.o");
    let bridged = format!("{MIRPLUG} cc -l ../release/libprobe.so -p nothing --at pre-emit -- {plain}");
    compare(15, || run(&bridged).seconds, || run(&plain).seconds)
}

type Row = (&'static str, &'static str, fn(&str) -> Comparison);

const ROWS: &[Row] = &[("no-op plugin in clang / plain clang", "s", no_op_in_clang)];

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if !arguments.iter().any(|argument| argument == "--bench")
        || std::env::set_current_dir(root.join("target/corpus")).is_err()
    {
        return println!("ratios: skipped; run benches/make-corpus.sh, and then `cargo bench --bench ratios`");
    }
    run(&format!("{} build --release --workspace --target-dir ..", env!("CARGO")));
    let llvm = std::env::var("MIRPLUG_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    let words: Vec<_> = arguments.iter().filter(|argument| !argument.starts_with('-')).collect();
    for (name, unit, measure) in
        ROWS.iter().filter(|(name, ..)| words.is_empty() || words.iter().any(|word| name.contains(*word)))
    {
        let Comparison { first, second, ratio } = measure(&llvm);
        println!("{ratio:>8.3}  {name}: {first:.4} {unit} / {second:.4} {unit}");
    }
}
