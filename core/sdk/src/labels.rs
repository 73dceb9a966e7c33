//! Labels, and the tables beside the code that hold them.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, Result};
use mirplug_abi::*;

/// One entry of a side table, for [`Function::add_record`]. Its fields follow each other with no padding.
///
/// ```
/// # use mirplug_sdk::{Record, prelude::*};
/// /// Notes where an instruction is, and how long.
/// fn note(f: &mut Function, inst: Inst) -> Result {
///     let (start, end) = (f.label_before(inst)?, f.label_after(inst)?);
///     f.add_record("notes", &Record::new(4).relative(start).difference(4, end, start))
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Record {
    align: u32,
    fields: Vec<OwnedField>,
}

/// As [`RecordField`].
#[derive(Clone, Debug)]
struct OwnedField {
    kind: RecordFieldKind,
    bytes: Vec<u8>,
    places: [Operand; 2],
    size: u32,
    value: u64,
}

const NO_PLACE: Operand = Operand::imm(0);

impl Record {
    /// One with no fields yet, which starts at a multiple of `align`.
    pub fn new(align: u32) -> Self {
        Self { align, fields: Vec::new() }
    }

    /// Adds bytes.
    pub fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        self.field(RecordFieldKind::BYTES, bytes.as_ref(), [NO_PLACE; 2], 0, 0)
    }

    /// Adds an integer of 1, 2, 4 or 8 bytes, in the target's order.
    pub fn integer(self, size: u32, value: u64) -> Self {
        self.field(RecordFieldKind::INTEGER, &[], [NO_PLACE; 2], size, value)
    }

    /// Adds the address of a label or a global. The section is then writable, for the dynamic linker.
    pub fn address(self, of: Operand) -> Self {
        self.field(RecordFieldKind::ADDRESS, &[], [of, NO_PLACE], 0, 0)
    }

    /// Adds the distance from this field to a label or a global, in 4 bytes.
    pub fn relative(self, to: Operand) -> Self {
        self.field(RecordFieldKind::RELATIVE, &[], [to, NO_PLACE], 0, 0)
    }

    /// Adds `end - start`, of two labels in one section, in 1, 2, 4 or 8 bytes.
    pub fn difference(self, size: u32, end: Operand, start: Operand) -> Self {
        self.field(RecordFieldKind::DIFFERENCE, &[], [end, start], size, 0)
    }

    /// Adds the distance from this field to a C string, in 4 bytes. The linker keeps one copy of each.
    pub fn string(self, text: &str) -> Self {
        self.field(RecordFieldKind::STRING, text.as_bytes(), [NO_PLACE; 2], 0, 0)
    }

    fn field(mut self, kind: RecordFieldKind, bytes: &[u8], places: [Operand; 2], size: u32, value: u64) -> Self {
        self.fields.push(OwnedField { kind, bytes: bytes.to_vec(), places, size, value });
        self
    }
}

impl Function {
    /// The label at an instruction's address. It follows the instruction through moves and replacements.
    ///
    /// Before `pre-emit`, LLVM may still expand or erase the instruction, and the assembler then stops at the label.
    #[doc(alias = "setPreInstrSymbol")]
    pub fn label_before(&mut self, inst: Inst) -> Result<Operand> {
        // SAFETY: see `made`.
        self.made(|view, made| unsafe { (tables().labels.label)(view, inst, 0, made) })
    }

    /// The same at its end. That of a call is the return address.
    #[doc(alias = "setPostInstrSymbol")]
    pub fn label_after(&mut self, inst: Inst) -> Result<Operand> {
        // SAFETY: see `made`.
        self.made(|view, made| unsafe { (tables().labels.label)(view, inst, 1, made) })
    }

    /// Adds a record to an ELF section, whose name has only letters, digits, `_` and `.`. The linker keeps or drops it
    /// with the function's code, through comdat and `--gc-sections`. With no `.` in the name, a program finds the table
    /// between `__start_NAME` and `__stop_NAME`.
    #[doc(alias = "AsmPrinterHandler")]
    pub fn add_record(&mut self, section: &str, record: &Record) -> Result {
        let fields = record.fields.iter().map(|&OwnedField { kind, ref bytes, places: [to, from], size, value }| {
            RecordField { bytes: Array::new(bytes), to, from, value, size, kind }
        });
        let fields = Vec::from_iter(fields);
        // SAFETY: the view is the running pass's, `&mut self` shows that nothing borrows it, and the rest lives for the call.
        self.outcome(unsafe {
            (tables().labels.add_record)(self.view, Str::new(section), record.align, Array::new(&fields))
        })
    }

    /// A block's alignment in bytes.
    pub fn block_align(&self, block: Block) -> u32 {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().labels.block_align)(self.view, block) }
    }

    /// Aligns a block to a power of two. Before `pre-emit`, LLVM may still merge or align it.
    #[doc(alias = "setAlignment")]
    pub fn set_block_align(&mut self, block: Block, align: u32) -> Result {
        // SAFETY: as in `add_record`.
        self.outcome(unsafe { (tables().labels.set_block_align)(self.view, block, align) })
    }

    /// Makes one entry of a jump table lead to another block. The edges are yours to keep in step.
    #[doc(alias = "ReplaceMBBInJumpTable")]
    pub fn set_jump_target(&mut self, table: Operand, entry: usize, block: Block) -> Result {
        let entry = entry.try_into().unwrap_or(u32::MAX);
        // SAFETY: as in `add_record`.
        self.outcome(unsafe { (tables().labels.set_jump_target)(self.view, table, entry, block) })
    }
}
