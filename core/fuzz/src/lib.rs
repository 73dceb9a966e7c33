//! What must hold of any input at all. cargo-fuzz searches for an exception, and `tests/` tries seeded mistakes.

mod mutate;

pub use mutate::mutate;

use mirplug_host::{
    Checker, Error, ErrorKind, Pipeline, Registry, Report, Settings, Source, TargetSpec, Verdict, optimize,
};
use std::sync::LazyLock;

/// A word in a file chooses its target, as flags would.
const TARGETS: [(&str, &str, &str); 7] = [
    ("gfx11", "amdgcn", "gfx1100"),
    ("amdgcn", "amdgcn", "gfx90a"),
    ("aarch64", "aarch64", ""),
    ("riscv", "riscv64", ""),
    ("nvptx", "nvptx64", "sm_90"),
    ("x86_64", "x86_64", ""),
    ("mips", "mips", ""),
];

/// How many inputs the checker tries.
const RUNS: u32 = 3;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    for plugin in [
        &mirplug_si_fold_operands::PLUGIN,
        &mirplug_scalarizer::PLUGIN,
        &mirplug_nvptx_expand::PLUGIN,
        &mirplug_const_fold::PLUGIN,
        &mirplug_expand_compress::PLUGIN,
        &mirplug_expand_vp::PLUGIN,
        &mirplug_dce::PLUGIN,
    ] {
        registry.add_built_in(plugin).expect("stock plugins load");
    }
    registry
});

static NO_PASS: LazyLock<Pipeline> = LazyLock::new(|| Pipeline::parse(&REGISTRY, "").expect("it is empty"));

static EACH_PASS: LazyLock<Vec<Pipeline>> = LazyLock::new(|| {
    REGISTRY.passes().iter().map(|pass| Pipeline::parse(&REGISTRY, pass.name()).expect("it is loaded")).collect()
});

/// Returns whether `bytes` were accepted as the format that `name` has.
///
/// # Panics
/// Unless they are refused with a message, or else:
/// - what is written reads back, and is written the same again;
/// - no stock pass panics on them, or makes something that fails the verifier;
/// - the checker finds no difference in what a pass has made.
pub fn assert_is_handled(name: &str, bytes: &[u8]) -> bool {
    let Ok(source) = Source::decode(name, bytes) else { return false };
    let mut settings = Settings::default();
    if let Some((_, triple, cpu)) = TARGETS.iter().find(|(word, ..)| source.text().contains(word)) {
        settings.target = TargetSpec::new(triple, cpu, "");
    }
    let Ok(written) = run(&source, &NO_PASS, &settings) else {
        settings.verify = false;
        _ = run(&source, &NO_PASS, &settings);
        return false;
    };
    assert_reads_back(name, &written, &settings);
    for pipeline in EACH_PASS.iter() {
        if let Some(changed) = run(&source, pipeline, &settings).ok().filter(|output| *output != written) {
            assert_reads_back(name, &changed, &settings);
            let checker = Checker::new(pipeline, &settings, RUNS);
            let functions = checker.read(&source, &mut Report::default()).expect("it was read before");
            let judge = |name: &str, verdict| assert!(!matches!(verdict, Verdict::Different(_)), "{name}: {verdict:?}");
            checker.compare(&functions, &functions, judge).expect("the pass ran before");
        }
    }
    true
}

fn run(source: &Source, pipeline: &Pipeline, settings: &Settings) -> Result<String, Error> {
    let (mut out, mut report) = (Vec::new(), Report::default());
    let result = optimize(source, pipeline, settings, &mut out, &mut report);
    report.warnings.iter().for_each(|warning| assert!(warning.render(source).starts_with("warning: ")));
    if let Err(error) = &result {
        let message = error.render(source);
        assert!(error.kind() == ErrorKind::Input && message.starts_with("error: "), "{message}");
    }
    result.map(|()| String::from_utf8(out).expect("output is UTF-8"))
}

fn assert_reads_back(name: &str, text: &str, settings: &Settings) {
    let source = Source::decode(name, text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    let again =
        run(&source, &NO_PASS, settings).unwrap_or_else(|error| panic!("our output: {}", error.render(&source)));
    // In LLVM IR, the first trip may still drop what only took an aggregate apart, and adds what builds one.
    if name.ends_with(".mir") {
        let difference = text.lines().zip(again.lines()).find(|(first, second)| first != second);
        assert!(text == again, "our output is written differently the second time: {difference:?}");
    }
}

/// Makes a program a fuzzer of the format that this file name has.
#[macro_export]
macro_rules! fuzz {
    ($name:literal) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $crate::assert_is_handled($name, bytes);
        });

        // Changes of single bytes seldom get past the reader, so half of them are of whole words and lines.
        libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
            let Some(text) = std::str::from_utf8(&bytes[..size]).ok().filter(|_| seed % 2 == 0) else {
                return libfuzzer_sys::fuzzer_mutate(bytes, size, room);
            };
            let changed = $crate::mutate(text, seed.into());
            let size = changed.len().min(room);
            bytes[..size].copy_from_slice(&changed.as_bytes()[..size]);
            size
        });
    };
}
