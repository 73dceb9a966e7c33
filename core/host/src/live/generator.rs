//! The exchange with one code generator, from the making of its pipeline to the end of its module.

use super::channel::{Channel, garbled};
use super::function::{Context, Live};
use super::suspects::Suspect;
use super::{Server, Visit, edits, locked};
use crate::driver::transform;
use crate::run::{ModuleRun, NoteBook};
use crate::{Error, Phase, Pipeline, Report, Source};
use mirplug_ir::{Checkpoint, Globals};
use mirplug_target::TargetSpec;
use mirplug_wire::{self as wire, Request};
use rustix::thread::{CpuSet, sched_setaffinity};
use std::io::{Read, Write};

/// The globals that passes have added to a module.
#[derive(Default)]
struct Added {
    globals: Globals,
    sent: usize,
}

impl Added {
    fn answer(&mut self, edits: Option<wire::Edits>) -> wire::Changes {
        let all = self.globals.list();
        let new = &all[std::mem::replace(&mut self.sent, all.len())..];
        wire::Changes { globals: new.iter().map(edits::global).collect(), edits, question: None }
    }
}

/// Working where the compiler waits keeps its processor from going to sleep, and the function in that one's cache.
fn move_to(processor: u32) {
    let mut only = CpuSet::new();
    if (processor as usize) < CpuSet::MAX_CPU {
        only.set(processor as usize);
        // We are only slower if this is not allowed.
        _ = sched_setaffinity(None, &only);
    }
}

impl Server<'_> {
    /// `name` gets the module's.
    pub(super) fn serve_generator(
        &self,
        channel: &mut Channel<impl Read + Write>,
        triple: &str,
        name: &mut String,
        report: &mut Report,
    ) -> Result<(), Error> {
        let places = self.schedule.open(triple);
        let anchors = wire::Anchors {
            places: places.iter().map(|&place| self.schedule.anchor(place)).collect(),
            wants_capture: self.keep_capture.is_some(),
        };
        if places.is_empty() {
            locked(&self.served).modules += 1;
            return channel.answer(&anchors);
        }
        channel.answer(&anchors)?;
        let Request::BeginModule(module) = channel.receive()? else { return Err(garbled()) };
        name.clone_from(&module.name);
        let (mut on_functions, mut on_ir) = (Vec::new(), None);
        for (index, (&place, &visits)) in (0..).zip(places.iter().zip(&module.visits)) {
            if module.place_on_ir == Some(index) {
                on_ir = Some(place);
            } else if visits > 0 {
                on_functions.push(place);
            } else {
                self.schedule.miss(triple, place)?;
            }
        }
        let mut target = self.settings.target.clone();
        target.triple = triple.into();
        let pipeline = self.schedule.passes_for(triple, &on_functions);
        let on_ir = on_ir.map(|place| (place, self.schedule.passes_for(triple, &[place])));

        // A pass that is not parallel may keep a module's state in statics, from one hook to the other.
        let is_serial = !pipeline.is_parallel() || on_ir.as_ref().is_some_and(|(_, passes)| !passes.is_parallel());
        let _module_turn = (is_serial && pipeline.has_module_hooks()).then(|| locked(&self.turn));
        let take_turn = || (is_serial && !pipeline.has_module_hooks()).then(|| locked(&self.turn));

        let (mut added, notes) = (Added::default(), NoteBook::default());
        let run = ModuleRun::begin(&pipeline, &self.settings, name, &mut added.globals, report)?.in_compiler(&notes);
        channel.answer(&added.answer(None))?;
        if let Some((place, passes)) = on_ir {
            let Request::ModuleText(ir) = channel.receive()? else { return Err(garbled()) };
            let _turn = take_turn();
            let text = self.serve_text(*ir, &target, (place, passes), &notes, (name, report))?;
            channel.answer(&wire::NewText { text })?;
        }
        let (mut context, mut processor) = (Context::of_module(target, &module.data_layout)?, None);
        let mut visits = 0..;
        while let Request::Function(mut message) = channel.receive()? {
            if std::mem::replace(&mut processor, message.processor) != processor {
                processor.into_iter().for_each(move_to);
            }
            context.update(&mut message)?;
            let place = *places.get(message.place as usize).ok_or_else(garbled)?;
            let live = Live { message, context: context.clone() };
            let _turn = take_turn();
            let turn = (place, visits.next().unwrap_or_default());
            let edits = self.serve_function(live, turn, &run, &mut added.globals, channel, report)?;
            channel.answer(&added.answer(edits))?;
        }
        let _turn = take_turn();
        run.end(&mut added.globals, report)?;
        // A pass that crashes as it is freed must still stop the compiler.
        pipeline.free_instances();
        locked(&self.served).modules += 1;
        channel.answer(&added.answer(None))
    }

    fn serve_function(
        &self,
        live: Live,
        (place, number): (usize, u32),
        run: &ModuleRun,
        added: &mut Globals,
        channel: &mut Channel<impl Read + Write>,
        report: &mut Report,
    ) -> Result<Option<wire::Edits>, Error> {
        let (mut function, serial) = (report.timed(Phase::Read, |_| live.load())?, live.message.serial);
        let exchange = &mut |question| {
            channel.answer(&wire::Changes { question: Some(question), ..wire::Changes::default() })?;
            channel.receive()
        };
        let (known, has_sections) =
            ((function.vregs().len(), function.objects().stack.len()), live.message.header.has_sections);
        let mut visit = Visit { number, steps: Vec::new(), exchange, known, has_sections };
        let (suspect, faults_before) = (self.suspects.add(Suspect::Function(live), place), report.faults.len());
        report.instructions_in += function.inst_count();
        run.function_at(place, serial, Some(&mut visit), &mut function, added, report)?;
        let steps = visit.steps;
        report.instructions_out += function.inst_count();
        if report.faults.len() == faults_before
            && let Some(Suspect::Function(live)) = self.suspects.clear(suspect)
        {
            channel.spare = Some(live.message);
        }
        let is_changed = !function.edits_since(Checkpoint::START).is_empty();
        let edits = is_changed.then(|| report.timed(Phase::Write, |_| edits::of(&function, &steps))).transpose();
        function.recycle();
        edits
    }

    /// The module's new text, if the passes change it.
    fn serve_text(
        &self,
        wire::ModuleText { cpu, features, text }: wire::ModuleText,
        target: &TargetSpec,
        (place, passes): (usize, Pipeline),
        notes: &NoteBook,
        (name, report): (&str, &mut Report),
    ) -> Result<Option<Vec<u8>>, Error> {
        let mut settings = self.settings.clone();
        settings.target = TargetSpec::new(&target.triple, &cpu, &features).described_in(target.descriptions.clone());
        let suspect = self.suspects.add(Suspect::Module(text.clone(), settings.target.clone()), place);
        let source = Source::decode(name, &text).map_err(|_| garbled())?;
        let (mut out, faults_before) = (Vec::new(), report.faults.len());
        let is_changed = transform(&source, &passes, &settings, Some((place, notes)), &mut out, report)?;
        if report.faults.len() == faults_before {
            self.suspects.clear(suspect);
        }
        Ok(is_changed.then_some(out))
    }
}
