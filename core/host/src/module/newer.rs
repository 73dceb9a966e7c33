//! MIR of a newer LLVM than the one that is described.

use super::{File, Module, place_of};
use crate::{Error, ErrorKind, Phase, Pipeline, Report};
use mirplug_abi::{Namespace, Opcode};
use mirplug_ir::{Function, verify};
use mirplug_text::{Diagnostic, mir};

const CURE: &str =
    "a newer LLVM printed this file than the one that is described; run `mirplug setup` on it, and give `--llvm`";

impl Module<'_> {
    /// Refuses a function that passes have changed, if they have made what the file's LLVM would not read as meant.
    pub fn check_dialect(&self, function: &Function) -> Result<(), Error> {
        let File::Mir(file) = &self.file else { return Ok(()) };
        let Some(what) = file.outdated(function) else { return Ok(()) };
        let message = format!("a pass gave function `{}` {what}", function.name());
        Err(Error::new(ErrorKind::Pass, message).with_note(CURE))
    }
}

/// Verifies a function of a newer LLVM than its description. Each opcode that does not fit is read again as undescribed.
pub(super) fn settle(
    file: &mir::File,
    index: usize,
    mut function: Function,
    reader: &mut mir::Reader,
    pipeline: &Pipeline,
    is_verified: bool,
    report: &mut Report,
) -> Result<Function, Error> {
    let (mut misfits, has_passes) = (Vec::new(), !pipeline.steps.is_empty());
    if !is_verified && !has_passes {
        return Ok(function);
    }
    let (verdict, culprit) = loop {
        let verdict = report.timed(Phase::Verify, |report| pipeline.verify_input(&mut function, report));
        let culprit = verdict.is_err().then(|| verify(&function, pipeline.operations()).err()?.inst).flatten();
        let is_new =
            |opcode: &Opcode| opcode.0 < function.target().count(Namespace::OPCODE) && !misfits.contains(opcode);
        let Some(opcode) = culprit.map(|inst| function.inst(inst).opcode).filter(is_new) else {
            break (verdict, culprit);
        };
        misfits.push(opcode);
        reader.set_misfits(&misfits);
        let again = report.timed(Phase::Read, |_| reader.read(file, index, &mut Vec::new()));
        reader.set_misfits(&[]);
        function = again?;
    };
    let unknown_cpu = || {
        let cpu = file.unknown_cpu(&function)?;
        Some(Diagnostic::error(place_of(&function), format!("the CPU `{cpu}` is not described")))
    };
    let obstacle = (has_passes || verdict.is_err()).then(|| reader.obstacle().cloned().or_else(unknown_cpu)).flatten();
    let is_beyond_verifier = obstacle.is_some()
        || reader.met_undescribed_parts()
        || culprit.is_some_and(|inst| file.joins_kinds(&function, inst));
    match (obstacle, verdict) {
        (Some(Diagnostic { at, message, .. }), _) if has_passes => {
            let message = format!("no pass can run on function `{}`: {message}", function.name());
            return Err(Error::from(Box::new(Diagnostic::error(at, message))).with_note(CURE));
        }
        (_, Err(_)) if is_beyond_verifier => function.waive_verification(),
        (_, Err(error)) if is_verified => return Err(error),
        _ => {}
    }
    Ok(function)
}
