//! The bridge's mirror: what it costs to hand each function from llc to a pass that does nothing.

use criterion::{Criterion, SamplingMode};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// What LLVM calls the bridge's pass.
const BRIDGE: &str = "mirplug's passes";

pub fn bench(criterion: &mut Criterion, mirplug: &Path, input: &Path) {
    let llc = PathBuf::from(std::env::var_os("MIRPLUG_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into())).join("llc");
    if !llc.exists() {
        return eprintln!("the bridge's mirror is skipped, since there is no {}", llc.display());
    }
    let mut group = criterion.benchmark_group("mirror of the bridge");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function(input.file_name().unwrap_or_default().display().to_string(), |bencher| {
        bencher.iter_custom(|compiles| (0..compiles).map(|_| time_in_bridge(mirplug, &llc, input)).sum());
    });
    group.finish();
}

/// By LLVM's own trace of one compile, which leaves out the start of both programs and all other passes.
fn time_in_bridge(mirplug: &Path, llc: &Path, input: &Path) -> Duration {
    let mut command = Command::new(mirplug);
    command.env("MIRPLUG_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command.args(["cc", "-l", "probe", "-p", "nothing", "--at", "ssa", "--"]).arg(llc).arg(input);
    command.args(["-O2", "-mtriple=x86_64", "-stop-before=phi-node-elimination", "-o", "/dev/null"]);
    command.args(["-time-trace", "-time-trace-granularity=0", "-time-trace-file=-"]);
    let output = command.output().expect("mirplug starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let trace: serde_json::Value = serde_json::from_slice(&output.stdout).expect("the trace is JSON");
    let events = trace["traceEvents"].as_array().into_iter().flatten();
    let runs = events.filter(|event| event["args"]["detail"] == BRIDGE).filter_map(|event| event["dur"].as_u64());
    Duration::from_micros(runs.reduce(|sum, run| sum + run).expect("the trace has the bridge's pass"))
}
