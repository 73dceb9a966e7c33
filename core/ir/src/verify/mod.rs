//! The verifier. It stops at the first fault, in layout order.

mod blocks;
mod encodable;
mod families;
mod generic;
mod memo;
mod operands;
mod reaching;
mod sizes;
mod ssa;

use crate::{Checkpoint, Edit, Function, Operations};
use memo::{Form, SoundForms};
use mirplug_abi::{Block, Inst, InstRecord, Namespace, Opcode, OpcodeInfo, Operand, OperandKind, Properties};

/// Something that is wrong with a function.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The block that it is in.
    pub block: Block,
    /// The instruction that it is in, unless it is about the whole block.
    pub inst: Option<Inst>,
    /// What is wrong, in the user's own register names.
    pub message: String,
}

impl Fault {
    /// The byte in the input that it is nearest to.
    pub fn origin(&self, function: &Function) -> usize {
        self.inst.and_then(|inst| function.origin(inst)).unwrap_or(function.block_detail(self.block).origin) as usize
    }
}

type Check = Result<(), String>;

/// Fails the surrounding check, with a formatted message, unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return $crate::verify::fail(format_args!($($message)*));
        }
    };
}
use require;

#[cold]
fn fail<T>(message: std::fmt::Arguments) -> Result<T, String> {
    Err(message.to_string())
}

/// Checks operands against the description, SSA form, generic types and block references.
///
/// A function whose header says that it failed selection or fails verification is taken at its word.
///
/// # Errors
/// The first fault.
pub fn verify(function: &Function, operations: &Operations) -> Result<(), Fault> {
    if function.is_waived { Ok(()) } else { verify_where(function, operations, |_| true) }
}

/// What is wrong with a function that [`verify`] takes at its word, if anything is.
pub fn waived_fault(function: &Function, operations: &Operations) -> Option<Fault> {
    function.is_waived.then(|| verify_where(function, operations, |_| true).err())?
}

/// The same for a function that was sound at `checkpoint`. What an instruction alone decides is checked only for
/// those that have been edited since.
///
/// # Errors
/// The first fault.
pub fn verify_edits(function: &Function, operations: &Operations, checkpoint: Checkpoint) -> Result<(), Fault> {
    if function.is_waived {
        return Ok(());
    }
    let mut edited = vec![false; function.insts.len()];
    let mut is_anything_suspect = false;
    let mut reshaped = Vec::new();
    for edit in function.edits_since(checkpoint) {
        match *edit {
            Edit::Replace { inst, old } if loses_mask(function, inst, &old) => {
                let message = "the call has lost its register mask, and so seems to preserve every register".into();
                return Err(Fault { block: function.inst(inst).block, inst: Some(inst), message });
            }
            Edit::Insert(inst) | Edit::Replace { inst, .. } | Edit::SetOperand { inst, .. } => {
                edited[inst.index()] = true
            }
            Edit::Constrain { .. } => is_anything_suspect = true,
            Edit::Edges(block) => reshaped.push(block),
            Edit::PlaceBlock { block, was_after } => reshaped.extend([block, was_after, function.block(block).prev]),
            Edit::Erase { inst, from } if function.opcode_info(inst).properties.has(Properties::BARRIER) => {
                reshaped.push(from.block);
            }
            _ => {}
        }
    }
    verify_where(function, operations, |inst| is_anything_suspect || edited[inst.index()])?;
    for inst in (0..).map(Inst).zip(&edited).filter_map(|(inst, &is)| (is && function.contains(inst)).then_some(inst)) {
        let fault = |message| Fault { block: function.inst(inst).block, inst: Some(inst), message };
        encodable::check(function, inst).map_err(fault)?;
    }
    reshaped.sort_unstable();
    reshaped.dedup();
    reshaped.into_iter().filter(|&block| function.contains_block(block)).try_for_each(|block| {
        blocks::check_fall_through(function, block).map_err(|message| Fault { block, inst: None, message })
    })
}

/// [`verify_edits`] for a function whose input was not verified, which is done only now if a fault shows. If the input
/// has one too, that is returned, and the function is taken as it is from then on.
///
/// # Errors
/// The first fault of a function that came sound.
pub fn verify_edits_of_unverified(
    function: &mut Function,
    operations: &Operations,
    checkpoint: Checkpoint,
) -> Result<Option<Fault>, Fault> {
    if verify_edits(function, operations, checkpoint).is_ok() {
        return Ok(None);
    }
    let mut input = function.clone();
    input.roll_back(Checkpoint::START);
    if let Err(inherited) = verify_input(&mut input, operations) {
        function.is_waived = true;
        return Ok(Some(inherited));
    }
    function.has_sound_values = input.has_sound_values;
    verify_edits(function, operations, checkpoint).map(|()| None)
}

fn loses_mask(function: &Function, inst: Inst, old: &InstRecord) -> bool {
    let has_mask = |operands: &[Operand]| operands.iter().any(|operand| operand.kind == OperandKind::REGISTER_MASK);
    function.opcode_info(inst).properties.has(Properties::CALL)
        && function.contains(inst)
        && has_mask(function.operands_of(old))
        && !has_mask(function.operands(inst))
}

fn verify_where(function: &Function, operations: &Operations, is_suspect: impl Fn(Inst) -> bool) -> Result<(), Fault> {
    let mut sound = SoundForms::borrow();
    let mut values = ssa::Values::new(function);
    let mut shape = blocks::Shape::new(function);
    for block in function.blocks() {
        shape.enter(block).map_err(|message| Fault { block, inst: None, message })?;
        for inst in function.insts(block) {
            let info = function.opcode_info(inst);
            let fault = |message| Fault { block, inst: Some(inst), message };
            if is_suspect(inst) && info.properties.has(Properties::GENERIC) {
                check_generic(function, operations, inst, info, &mut sound).map_err(fault)?;
            } else if is_suspect(inst) {
                check_alone(function, operations, inst, info).map_err(fault)?;
            }
            shape.check(inst, info).map_err(fault)?;
            if function.has_sound_values {
                values.check(inst).map_err(fault)?;
            }
        }
    }
    if function.header.has_live_intervals && !function.is_ssa() { reaching::check(function) } else { Ok(()) }
}

fn check_generic(
    function: &Function,
    operations: &Operations,
    inst: Inst,
    info: &'static OpcodeInfo,
    sound: &mut SoundForms,
) -> Check {
    let check = || check_alone(function, operations, inst, info);
    let Some(form) = Form::of(function, operations, inst, info) else { return check() };
    if sound.contains(&form) {
        debug_assert_eq!(check(), Ok(()));
        return Ok(());
    }
    check().map(|()| sound.insert(form))
}

fn check_alone(function: &Function, operations: &Operations, inst: Inst, info: &OpcodeInfo) -> Check {
    operands::check(function, inst, info)?;
    if function.inst(inst).opcode.0 < Opcode::FIRST_TARGET {
        // A target's own generic opcodes have no row, and LLVM does not hold them to their declared types either.
        if let Some(row) = operations.of(function, inst) {
            generic::check(function, inst, row)?;
            if function.is_from_ir() {
                families::check(function, inst, row)?;
            }
        }
        sizes::check(function, inst)?;
    }
    Ok(())
}

/// Verifies a function that was just read.
///
/// Without `tracksRegLiveness`, llc lets a function read registers that nothing has defined, and it always
/// lets an instruction of MIR read its own result. Tests rely on both. Such a fault is returned as a warning, and the
/// function is not checked for its like again.
///
/// # Errors
/// The first fault that is not tolerated.
pub fn verify_input(function: &mut Function, operations: &Operations) -> Result<Option<Fault>, Fault> {
    let Err(fault) = verify(function, operations) else { return Ok(None) };
    let reads_itself = fault.inst.is_some_and(|inst| {
        function
            .operands(inst)
            .iter()
            .any(|operand| operand.is_use() && operand.vreg().is_some_and(|vreg| function.def(vreg) == Some(inst)))
    });
    let is_strict = function.tracks_liveness() && (!reads_itself || function.is_from_ir());
    if is_strict || !ssa::defines_each_once(function) {
        return Err(fault);
    }
    function.has_sound_values = false;
    verify(function, operations).map(|()| Some(fault))
}

fn opcode_name(function: &Function, inst: Inst) -> &str {
    function.name_of(Namespace::OPCODE, function.inst(inst).opcode.0)
}

fn block_name(function: &Function, block: Block) -> String {
    format!("bb.{}", function.block(block).number)
}
