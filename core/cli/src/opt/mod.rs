//! `mirplug opt`.

mod llvm_passes;

pub use llvm_passes::opt_beside;

use crate::args::{Emit, FileType, Opt, Stage};
use crate::failure::{Failure, say};
use crate::output::Output;
use crate::{cc, faults, input, plugins, reduce, reproducer, summary};
use llvm_passes::{Leg, Route};
use mirplug_host::{ErrorKind, Format, Pipeline, Report, Reproducer, Settings, Source, optimize};
use mirplug_target::BUNDLED_LLVM;
use mirplug_wire::FILE_PASS;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// The file and the passes that are being run, for a reproducer.
static CURRENT: Mutex<Option<(&Source, String)>> = Mutex::new(None);

pub fn run(args: &Opt) -> Result<(), Failure> {
    args.record_fault.as_deref().inspect(|path| reduce::record_in(path));
    let registry = plugins::load_for(&args.passes)?;
    let route = Route::of(args, &registry)?;
    let (mut source, settings, llvm) = (input::open(&args.input)?, settings(args), args.target.llvm());
    let target = settings.target.clone();
    faults::offer_reproducers(&args.passes.plugins, &args.run, move |function| {
        let (source, passes) = CURRENT.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        Some(reproducer::Case { file: Reproducer::of(source, &target, function)?, passes, llvm })
    });
    let path = if args.filetype == Some(FileType::Null) { Path::new("/dev/null") } else { &args.output };
    let destination = if path == Path::new("-") { "the output".into() } else { path.to_string_lossy() };
    let cannot_write = |error| Failure::io(&format!("write {destination}"), &error);
    if args.emit.is_none() && Format::of(source) == Format::Ll && path.extension() == Some("mir".as_ref()) {
        say(&format!("warning: {destination} will hold LLVM IR, as the input does; `--emit mir` shows that as MIR"));
    }
    let mut output = Output::open(path, source.text().len()).map_err(cannot_write)?;

    let (mut report, mut legs) = (Report::default(), route.legs.into_iter().peekable());
    while let Some(leg) = legs.next() {
        let (mut between, is_last) = (Vec::new(), legs.peek().is_none());
        let out = if is_last { output.writer() } else { &mut between };
        match leg {
            Leg::Ours(passes, pipeline) if pipeline.asks_llvm() && Format::of(source) == Format::Mir => {
                out.write_all(&run_in_llc(args, passes, source, &mut report)?).map_err(cannot_write)?;
            }
            Leg::Ours(passes, pipeline) => {
                *CURRENT.lock().unwrap_or_else(PoisonError::into_inner) = Some((source, passes));
                let mut settings = settings.clone();
                settings.emit = settings.emit.filter(|_| is_last);
                // The pipeline ends here, since a pass that crashes as it is freed must not leave output.
                run_ours(source, pipeline, &settings, out, &mut report, &destination)?;
            }
            Leg::Llvm(passes) => out.write_all(&passes.run(source)?).map_err(cannot_write)?,
        }
        if !is_last {
            source = input::between_passes(source, between)?;
        }
    }
    output.commit().map_err(cannot_write)?;
    summary::show(&args.run, &report);
    Ok(())
}

fn run_ours(
    source: &Source,
    pipeline: Pipeline,
    settings: &Settings,
    out: &mut (dyn Write + Send),
    report: &mut Report,
    destination: &str,
) -> Result<(), Failure> {
    let read_first = std::mem::take(&mut report.instructions_in);
    report.instructions_out = 0;
    let result = optimize(source, &pipeline, settings, out, report);
    if read_first != 0 {
        report.instructions_in = read_first;
    }
    report.warnings.drain(..).for_each(|warning| say(&warning.render(source)));
    say(&std::mem::take(&mut report.trace));
    result.map_err(|error| match error.kind() {
        ErrorKind::Output(_) => Failure::message(format_args!("cannot write {destination}: {error}")),
        _ => Failure::in_source(&error, source),
    })
}

fn run_in_llc(args: &Opt, passes: String, source: &Source, report: &mut Report) -> Result<Vec<u8>, Failure> {
    let major = args.target.llvm().unwrap_or(BUNDLED_LLVM);
    let Some(llc) = cc::find_llc(major) else {
        return Err(Failure::message(format_args!(
            "`{passes}` puts questions to LLVM, and so needs llc {major} installed"
        )));
    };
    let stages = vec![Stage { passes, at: format!("after={FILE_PASS}").parse().map_err(Failure::message)? }];
    let job = cc::Job { plugins: args.passes.plugins.clone(), stages, run: args.run.clone(), ..cc::Job::default() };
    let (text, own) = cc::run_in_llc(&job, &llc, &args.target.llc_flags(), source)?;
    own.counters.into_iter().for_each(|(counter, amount)| *report.counters.entry(counter).or_default() += amount);
    report.timings.extend(own.timings);
    report.verdicts += own.verdicts;
    report.faults.extend(own.faults);
    report.functions_run += own.functions_run;
    report.instructions_in = if report.instructions_in == 0 { own.instructions_in } else { report.instructions_in };
    report.instructions_out = own.instructions_out;
    Ok(text)
}

fn settings(args: &Opt) -> Settings {
    let mut settings = args.run.apply_to(args.target.settings(args.jobs));
    settings.emit = args.emit.map(|emit| if matches!(emit, Emit::Mir) { Format::Mir } else { Format::Ll });
    settings
}
