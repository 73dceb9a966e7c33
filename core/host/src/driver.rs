//! Takes a whole file through a pipeline.

use crate::{Error, Pipeline, Report, Trace, pool};
use mirplug_target::TargetSpec;
use mirplug_text::{Source, mir};
use std::io::Write;

/// How to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The target. The file supplies what this leaves out.
    pub target: TargetSpec,
    /// How many functions to work on at once. The output does not depend on it.
    pub jobs: usize,
    /// Whether to verify the input, and each function that a pass changed.
    pub verify: bool,
    /// What to show of a function after each pass.
    pub trace: Trace,
}

impl Default for Settings {
    fn default() -> Self {
        Self { target: TargetSpec::default(), jobs: 1, verify: true, trace: Trace::Off }
    }
}

/// What a thread keeps from one function to the next.
#[derive(Default)]
struct Worker {
    reader: mir::Reader,
    spare_buffer: Vec<u8>,
}

/// Reads, verifies, transforms and writes each function of `source`, keeping only a few in memory at once.
///
/// # Errors
/// The first error in the file's order. `out` then holds a part of the result, and should be thrown away.
pub fn optimize(
    source: &Source,
    pipeline: &Pipeline,
    settings: &Settings,
    out: &mut (dyn Write + Send),
    report: &mut Report,
) -> Result<(), Error> {
    let file = report.timed("read", |_| mir::File::split(source.text(), &settings.target))?;
    file.write_module(out)?;
    let work = |worker: &mut Worker, index| {
        let mut report = Report::default();
        (transform(&file, index, pipeline, settings, worker, &mut report), report)
    };
    let jobs = if pipeline.is_parallel() { settings.jobs } else { 1 };
    pool::in_order(file.function_count(), jobs, work, |worker, (text, own_report)| {
        report.absorb(own_report);
        worker.spare_buffer = text?;
        Ok(out.write_all(&worker.spare_buffer)?)
    })
}

fn transform(
    file: &mir::File,
    index: usize,
    pipeline: &Pipeline,
    settings: &Settings,
    worker: &mut Worker,
    report: &mut Report,
) -> Result<Vec<u8>, Error> {
    let mut function = report.timed("read", |report| worker.reader.read(file, index, &mut report.warnings))?;
    report.instructions_in = function.inst_count();
    if settings.verify {
        report.timed("verify", |report| pipeline.verify_input(&mut function, report))?;
    }
    pipeline.run(&mut function, settings, report)?;
    report.instructions_out = function.inst_count();
    let mut text = std::mem::take(&mut worker.spare_buffer);
    text.clear();
    report.timed("write", |report| mir::write_function(&function, &mut text, &mut report.warnings));
    Ok(text)
}
