//! `--vs-llvm`: the LLVM passes of the same names, on the same file.

use super::results::{Comparison, PASSES, Rival};
use super::summarize::paired;
use crate::args::Bench;
use crate::failure::Failure;
use crate::measure::pairs::{in_turn, progress};
use mirplug_host::{Format, Pipeline, Source};
use mirplug_target::BUNDLED_LLVM;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

/// LLVM takes seconds where we take a tenth of one, so there are fewer pairs than of other samples.
const PAIRS: usize = 7;

/// What `opt` and `llc` run that is no pass under test.
const NOT_PASSES: [&str; 6] = [
    "Total",
    "VerifierPass",
    "PrintModulePass",
    "Verify generated machine code",
    "MIR Printing Pass",
    "Free MachineFunction",
];

#[derive(Clone)]
struct Invocation {
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl Invocation {
    fn with(&self, more: &[&str]) -> Self {
        Self { arguments: self.arguments.iter().cloned().chain(more.iter().map(Into::into)).collect(), ..self.clone() }
    }

    /// Its seconds, and its standard error.
    fn run(&self) -> Result<(f64, String), Failure> {
        let (start, name) = (Instant::now(), self.program.display());
        let output = Command::new(&self.program).args(&self.arguments).stdin(Stdio::null()).output();
        let output = output.map_err(|error| Failure::io(&format!("run {name}"), &error))?;
        let (seconds, said) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr).into_owned());
        if output.status.success() {
            return Ok((seconds, said));
        }
        let reason: Vec<_> = said.lines().take(5).collect();
        Err(Failure::message(format_args!("{name} cannot run this pipeline on this file:\n{}", reason.join("\n"))))
    }
}

pub fn compare(args: &Bench, source: &Source) -> Result<Vec<Comparison>, Failure> {
    let (passes, is_ir) = (args.passes.text(), Format::of(source) == Format::Ll);
    let folder = tempfile::tempdir().map_err(|error| Failure::io("make a folder", &error))?;
    // The input may have been bitcode, or a pipe.
    let input = folder.path().join(if is_ir { "input.ll" } else { "input.mir" });
    std::fs::write(&input, source.text()).map_err(|error| Failure::io("hand the file to LLVM", &error))?;
    let target = args.target.llc_flags().into_iter().map(OsString::from);
    let shared: Vec<OsString> = target.chain([input.into(), "-o".into(), folder.path().join("out").into()]).collect();

    let libraries = args.passes.plugins.libraries.iter().flat_map(|name| ["-l".into(), name.into()]);
    let arguments = ["opt".into()].into_iter().chain(shared.clone()).chain(libraries).collect();
    let program = std::env::current_exe().map_err(|error| Failure::io("find mirplug", &error))?;
    let llvm = args.target.llvm().map(|major| major.to_string()).unwrap_or_default();
    let ours =
        Invocation { program, arguments }.with(&["-j1", "--time-passes", "-p", &passes, &format!("--llvm={llvm}")]);

    let names = Pipeline::names_in(&passes);
    let tool = Invocation { program: find_tool(args, if is_ir { "opt" } else { "llc" })?, arguments: shared };
    let (theirs, timers) = if is_ir {
        (tool.with(&["-S", &format!("-passes={passes}")]), None)
    } else {
        let tool = tool.with(&["-x", "mir"]);
        let timers = names.iter().map(|name| timer_of(&tool, name)).collect::<Result<Vec<_>, _>>()?;
        (tool.with(&[&format!("-run-pass={}", names.join(","))]), Some(timers))
    };

    let pairs = args.samples.unwrap_or(PAIRS);
    let bar = progress(&format!("{} against LLVM", source.name()), pairs);
    let mut columns = [(); 4].map(|()| Vec::new());
    for index in 0..=pairs {
        let ((our_process, said), (their_process, _)) = in_turn(index, || ours.run(), || theirs.run())?;
        // Its timers slow LLVM down, so they get a run of their own.
        let their_passes = llvm_time(&theirs.with(&["-time-passes"]).run()?.1, timers.as_deref());
        let their_passes =
            their_passes.ok_or_else(|| Failure::message("LLVM's `-time-passes` has no line for these passes"))?;
        let times = [our_process, their_process, our_time(&said, &names), their_passes];
        // The first pair warms up.
        columns.iter_mut().zip(times).filter(|_| index > 0).for_each(|(column, seconds)| column.push(seconds));
        bar.set_position(index as u64);
    }
    let against = theirs.program.display().to_string();
    Ok(vec![
        paired(Rival::Llvm, &against, "whole process", &columns[0], &columns[1]),
        paired(Rival::Llvm, &against, PASSES, &columns[2], &columns[3]),
    ])
}

fn find_tool(args: &Bench, name: &str) -> Result<PathBuf, Failure> {
    let major = args.target.llvm().unwrap_or(BUNDLED_LLVM);
    let on_path = |file: String| {
        let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        folders.into_iter().map(move |folder| folder.join(&file))
    };
    let mut usual = on_path(format!("{name}-{major}"))
        .chain([format!("/usr/lib/llvm-{major}/bin/{name}").into()])
        .chain(on_path(name.into()));
    let found = args.llvm_bin.as_ref().map(|folder| folder.join(name)).or_else(|| usual.find(|path| path.is_file()));
    found.ok_or_else(|| {
        Failure::message(format_args!(
            "`--vs-llvm` needs LLVM's `{name}`; install it, or name its folder with `--llvm-bin`"
        ))
    })
}

/// llc times a pass under its description, and lists that after the analyses that it needs.
fn timer_of(llc: &Invocation, pass: &str) -> Result<String, Failure> {
    let (_, structure) = llc.with(&[&format!("-run-pass={pass}"), "-debug-pass=Structure"]).run()?;
    let listed = structure.lines().map(str::trim).take_while(|line| *line != "MIR Printing Pass");
    Ok(listed.filter(|line| !NOT_PASSES.contains(line)).last().unwrap_or_default().to_owned())
}

/// The wall time of the lines named `timers` in LLVM's table of passes, or of all its passes.
fn llvm_time(report: &str, timers: Option<&[String]>) -> Option<f64> {
    let table = report
        .split_once("Pass execution timing report")?
        .1
        .lines()
        .skip(2)
        .take_while(|line| !line.starts_with("==="));
    let rows = table.filter_map(|line| {
        let (columns, name) = line.rsplit_once("%)")?;
        let wall: f64 = columns.rsplit_once('(')?.0.split_whitespace().last()?.parse().ok()?;
        Some((name.trim().split(" #").next()?, wall))
    });
    let is_wanted =
        |name: &str| timers.map_or(!NOT_PASSES.contains(&name), |timers| timers.iter().any(|timer| timer == name));
    rows.filter(|(name, _)| is_wanted(name)).map(|(_, wall)| wall).reduce(|sum, wall| sum + wall)
}

fn our_time(report: &str, passes: &[&str]) -> f64 {
    let rows = report
        .lines()
        .filter_map(|line| Some((line.split_once(" ms")?.0.trim().parse::<f64>().ok()?, line.split_once("%  ")?.1)));
    rows.filter(|(_, phase)| passes.contains(phase)).map(|(milliseconds, _)| milliseconds / 1e3).sum()
}

#[test]
fn llvms_table_is_read_by_its_wall_column() {
    let report = "===-----===\n  Pass execution timing report\n===-----===\n  Total Execution Time: 1 seconds\n\n\
        ---User Time---   ---Wall Time---  --- Name ---\n\
        0.5000 ( 50.0%)   0.2500 ( 50.0%)  Fold (fast)\n   0.1000 ( 10.0%)   0.1250 (  9.0%)  Fold (fast) #2\n\
        0.3000 ( 30.0%)   0.5000 ( 30.0%)  Dominators\n   0.1 ( 10.0%)   0.1 ( 10.0%)  VerifierPass\n   1.0 (100.0%)   1.0 (100.0%)  Total\n\n\
        ===-----===\n  Analysis execution timing report\n===-----===\n   9.0 (100.0%)   9.0 (100.0%)  Loops\n";
    assert_eq!(llvm_time(report, Some(&["Fold (fast)".into()])), Some(0.375));
    assert_eq!(llvm_time(report, None), Some(0.875));
    assert_eq!(llvm_time(report, Some(&["Loops".into()])), None);
}
