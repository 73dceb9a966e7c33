//! Read, verify, fold and write, in instructions per second.
//!
//! The input is a fixture, or the AMDGPU `.mir` file that `MIRPLUG_BENCH_INPUT` names.

use criterion::{BatchSize, Criterion, Throughput};
use mirplug_host::{Globals, ModuleRun, Pipeline, Registry, Report, Settings, Source, TargetSpec};
use mirplug_ir::{Function, verify};
use mirplug_text::mir;
use std::hint::black_box;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/kernels/gfx1100.mir");

fn read<'a>(source: &'a Source, reader: &'a mut mir::Reader) -> impl Iterator<Item = Function> {
    let file = mir::File::split(source.text(), &TargetSpec::default()).expect("the input is MIR");
    (0..file.function_count()).map(move |index| reader.read(&file, index, &mut Vec::new()).expect("the input is valid"))
}

fn main() {
    let path = std::env::var("MIRPLUG_BENCH_INPUT").unwrap_or(FIXTURE.to_owned());
    let bytes = std::fs::read(&path).expect("the input exists");
    let source = Source::decode(&path, &bytes).expect("the input is text");
    let mut reader = mir::Reader::default();
    let functions: Vec<Function> = read(&source, &mut reader).collect();
    let mut registry = Registry::default();
    registry.add_built_in(&mirplug_si_fold_operands::PLUGIN).expect("the plugin loads");
    let pipeline = Pipeline::parse(&registry, "si-fold-operands").expect("the pass exists");
    let mut unverified = Settings::default();
    unverified.verify = false;
    let passes = ModuleRun::begin(&pipeline, &unverified, &path, &mut Globals::default(), &mut Report::default())
        .expect("the pass starts");

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("phases");
    group.throughput(Throughput::Elements(functions.iter().map(Function::inst_count).sum::<usize>() as u64));
    group
        .bench_function("read", |bencher| bencher.iter(|| read(&source, &mut reader).for_each(|f| drop(black_box(f)))));
    // Fresh copies have no cached dominators, and are not yet folded.
    let mut on_fresh_copies = |name, work: &dyn Fn(&mut Function)| {
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(
                || functions.clone(),
                |copies| copies.iter_mut().for_each(work),
                BatchSize::LargeInput,
            );
        });
    };
    on_fresh_copies("verify", &|f| verify(f, registry.operations()).expect("the input is valid"));
    on_fresh_copies("fold", &|f| {
        passes.function(f, &mut Globals::default(), &mut Report::default()).expect("the pass succeeds")
    });
    let mut out = Vec::new();
    group.bench_function("write", |bencher| {
        bencher.iter(|| {
            for function in &functions {
                out.clear();
                mir::write_function(function, black_box(&mut out), &mut Vec::new());
            }
        });
    });
    group.finish();
    criterion.final_summary();
}
