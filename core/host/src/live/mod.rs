//! Runs a pipeline on the live functions of a compiler, which the bridge in `core/bridge/plugin` sends over a stream.
//!
//! The compiler asks and we answer. On any error we hang up, and the bridge then stops the compiler.

mod edits;
mod function;
mod header;
mod wire;

use crate::{Error, ErrorKind, Format, ModuleRun, Pipeline, Report, Reproducer, Settings};
use function::ModuleFacts;
use mirplug_ir::{Checkpoint, Function, Globals};
use mirplug_text::{Diagnostic, mir};
use std::io::{Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use wire::{Reader, Request, Writer};

/// The other end of the bridge, for `mirplug cc` alone. It is no part of the API, and changes with the bridge.
#[derive(Default)]
pub struct Server {
    /// The functions that passes are at work on or have failed on, as they came.
    suspects: Mutex<Vec<Suspect>>,
}

struct Suspect {
    name: String,
    request: Vec<u8>,
    module: ModuleFacts,
}

impl Server {
    /// A function that a pass is at work on, or has failed on. LLVM itself cannot read the file, which has no real IR.
    pub fn reproducer(&self, function: &str) -> Option<Reproducer> {
        let suspects = self.suspects();
        let Suspect { request, module, .. } = suspects.iter().rfind(|suspect| suspect.name == function)?;
        let (function, target) = function::read(&mut Reader::new(request), module).ok()?;
        let mut text = mir::stand_in_module(&function).into_bytes();
        mir::write_function(&function, &mut text, &mut Vec::new());
        Some(Reproducer { text: String::from_utf8_lossy(&text).into(), format: Format::Mir, target })
    }

    fn suspects(&self) -> MutexGuard<'_, Vec<Suspect>> {
        self.suspects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Serves one module. `place` is where in LLVM's pipeline the passes were asked to run, for messages.
    ///
    /// # Errors
    /// If a pass fails, the pipeline lacks that place, LLVM cannot take an edit, or the compiler hangs up early, which is
    /// an [`ErrorKind::Compiler`].
    pub fn serve(
        &self,
        stream: &mut (impl Read + Write),
        place: &str,
        pipeline: &Pipeline,
        settings: &Settings,
        report: &mut Report,
    ) -> Result<(), Error> {
        let mut buffer = Vec::new();
        let (Request::BeginModule, mut request) = Reader::receive(stream, &mut buffer)? else {
            return Err(wire::garbled());
        };
        let (places, name) = (request.u32()?, request.text()?.into_owned());
        let facts = ModuleFacts::read(&mut request, &settings.target)?;
        if places == 0 {
            let message =
                format!("LLVM's pipeline for {} never reaches `{place}` with these flags", facts.target.triple);
            return Err(Error::new(ErrorKind::Input, message));
        }
        let (mut added, mut sent) = (Globals::default(), 0);
        let run = ModuleRun::begin(pipeline, settings, &name, &mut added, report)?;
        let mut answer_with_globals = |added: &Globals| {
            let mut answer = Writer::default();
            edits::put_globals(&mut answer, &added.list()[std::mem::replace(&mut sent, added.list().len())..]);
            answer
        };
        answer_with_globals(&added).send(stream)?;

        while let (Request::Function, mut request) = Reader::receive(stream, &mut buffer)? {
            let (bytes, faults_before) = (request.rest().to_vec(), report.faults.len());
            let (mut function, _) = report.timed("read", |_| function::read(&mut request, &facts))?;
            self.suspects().push(Suspect { name: function.name().to_owned(), request: bytes, module: facts.clone() });
            report.instructions_in += function.inst_count();
            if settings.verify {
                report.timed("verify", |report| verify_leniently(pipeline, &mut function, report));
            }
            run.function(&mut function, &mut added, report)?;
            self.suspects().pop_if(|_| report.faults.len() == faults_before);
            report.instructions_out += function.inst_count();
            let mut answer = answer_with_globals(&added);
            let is_changed = !function.edits_since(Checkpoint::START).is_empty();
            answer.u32(is_changed);
            if is_changed {
                report.timed("write", |_| edits::put_edits(&mut answer, &function))?;
            }
            answer.send(stream)?;
        }
        run.end(&mut added, report)?;
        answer_with_globals(&added).send(stream)
    }
}

/// What LLVM itself has made is never refused, though the passes' edits to it then cannot be judged.
fn verify_leniently(pipeline: &Pipeline, function: &mut Function, report: &mut Report) {
    if let Err(fault) = pipeline.verify_input(function, &mut Report::default()) {
        function.waive_verification();
        let message = format!("function `{}` is not verified, since it came with a fault: {fault}", function.name());
        report.warnings.push(Diagnostic::warning(None, message));
    }
}
