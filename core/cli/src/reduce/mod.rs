//! `mirplug reduce`.

mod judge;
mod llvm;
mod trial;

pub use trial::{record, record_in};

use crate::args::Reduce;
use crate::failure::{Failure, say};
use crate::output::Output;
use crate::{input, plugins};
use judge::Judge;
use llvm::LlvmReader;
use mirplug_host::{Format, Pipeline, Reducer};

pub fn run(args: &Reduce) -> Result<(), Failure> {
    let (registry, source) = (plugins::load_for(&args.passes)?, input::open(&args.input)?);
    let cannot_write = |error| Failure::io(&format!("write {}", args.output.display()), &error);
    let mut output = Output::open(&args.output, 0).map_err(cannot_write)?;
    // Passes run in other processes. This one needs only the operations that their plugins add.
    let (no_passes, settings) = (Pipeline::parse(&registry, "")?, args.target.settings(None));
    let mut reducer =
        Reducer::new(source, &no_passes, &settings).map_err(|error| Failure::in_source(&error, source))?;
    let mut judge = Judge::new(args, source)?;
    judge.suspect().inspect(|function| reducer.suspect(function));

    let mut reduced = reducer.run(&mut |text| judge.keeps(text))?;
    // LLVM's verifier has rules that ours lacks. Asking it about each step is slow, and seldom needed.
    if let Some(llvm) = LlvmReader::find(&args.target, Format::of(source))
        && let Some(text) = &reduced
        && !llvm.reads(judge.file_with(text)?)
        && llvm.reads(judge.file_with(source.text())?)
    {
        reduced = reducer.run::<Failure>(&mut |text| Ok(judge.keeps(text)? && llvm.reads(judge.file_with(text)?)))?;
    }
    let text = reduced.as_deref().unwrap_or(source.text());
    let fault = judge.confirm(text)?;
    output.writer().write_all(text.as_bytes()).and_then(|()| output.commit()).map_err(cannot_write)?;
    let (before, after) = (source.text().lines().count(), text.lines().count());
    say(&format!("reduced {before} lines to {after}, with {} candidates tried", judge.candidates()));
    fault.inspect(|message| say(&format!("kept: {message}")));
    Ok(())
}
