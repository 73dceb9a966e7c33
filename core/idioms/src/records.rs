//! Labels, and the records that hold them. Records become inline assembly, which a `.mir` file can carry to any llc.

use crate::{Emitter, Result, first_point};
use mirplug_abi::*;
use mirplug_ir::{Function, Trailer, refuse};
use mirplug_target::ObjectFormat;
use std::collections::BTreeMap;

/// Names the labels of one run of a pass.
#[derive(Default)]
pub struct Labels {
    /// Differs for each function and pass of a module.
    stem: u64,
    count: u32,
}

impl Labels {
    /// `stem` must differ for each function and pass of a module.
    pub fn new(stem: u64) -> Self {
        Self { stem, count: 0 }
    }

    /// A function that has been through the same pipeline before has that run's labels, and more instructions.
    fn fresh(&mut self, f: &Function) -> String {
        let local = if f.target().object_format() == Some(ObjectFormat::MachO) { "L" } else { ".L" };
        self.count += 1;
        format!("{local}mirplug.{:x}.{}.{}", self.stem, f.inst_count(), self.count)
    }

    /// The label on one side of an instruction, which gets one if it has none.
    pub fn of(&mut self, f: &mut Function, inst: Inst, side: Trailer) -> Result<Operand> {
        f.check_inst(inst)?;
        let symbol = match f.label(inst, side) {
            Some(symbol) => symbol.to_owned(),
            None => {
                let symbol = self.fresh(f);
                f.set_label(inst, side, &symbol).map(|()| symbol)?
            }
        };
        Ok(Operand::new(OperandKind::MC_SYMBOL, f.intern(&symbol).0, 0))
    }
}

/// The records that a pass has added to a function so far.
#[derive(Default)]
pub struct Records {
    /// By name, and whether the section is writable.
    sections: BTreeMap<(String, bool), String>,
    strings: BTreeMap<Vec<u8>, String>,
    globals: Vec<Operand>,
}

/// Such a name needs no quotes, in assembly or in the template around it.
fn is_plain(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
        && name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
}

fn data(size: u32, value: &str) -> Result<String> {
    match size {
        1 => Ok(format!(".byte {value}\n")),
        2 | 4 | 8 => Ok(format!(".{size}byte {value}\n")),
        _ => refuse(format_args!("a field has 1, 2, 4 or 8 bytes, and not {size}")),
    }
}

fn bytes(bytes: impl Iterator<Item = u8>) -> String {
    let list: Vec<_> = bytes.map(|byte| byte.to_string()).collect();
    if list.is_empty() { String::new() } else { format!(".byte {}\n", list.join(",")) }
}

impl Records {
    /// Adds one.
    pub fn add(
        &mut self,
        f: &Function,
        labels: &mut Labels,
        section: &str,
        align: u32,
        fields: &[RecordField],
    ) -> Result {
        if f.target().object_format() != Some(ObjectFormat::Elf) || f.is_from_ir() || f.blocks().next().is_none() {
            return refuse("only Machine IR for an ELF object can have records");
        } else if !is_plain(section) || !align.is_power_of_two() || align > 1 << 16 {
            return refuse(
                "a section's name has only letters, digits, `_` and `.`, and its alignment is a power of two",
            );
        }
        let mut text = format!(".balign {align}\n");
        for field in fields {
            text += &self.field(f, labels, field)?;
        }
        let is_writable = fields.iter().any(|field| field.kind == RecordFieldKind::ADDRESS);
        self.sections.entry((section.to_owned(), is_writable)).or_default().push_str(&text);
        Ok(())
    }

    fn field(&mut self, f: &Function, labels: &mut Labels, field: &RecordField) -> Result<String> {
        let RecordField { to, from, value, size, kind, .. } = *field;
        match kind {
            RecordFieldKind::BYTES => Ok(bytes(field.bytes.iter().copied())),
            RecordFieldKind::INTEGER
                if size < 8 && value >> (8 * size) != 0 && (value as i64) >> (8 * size).saturating_sub(1) != -1 =>
            {
                refuse(format_args!("{value} does not fit in {size} bytes"))
            }
            RecordFieldKind::INTEGER => data(size, &(value as i64).to_string()),
            RecordFieldKind::ADDRESS => data(f.layout().pointer_size(0).bits / 8, &self.place(f, to)?),
            RecordFieldKind::RELATIVE => data(4, &format!("{}-.", self.place(f, to)?)),
            RecordFieldKind::DIFFERENCE => data(size, &format!("{}-{}", self.place(f, to)?, self.place(f, from)?)),
            RecordFieldKind::STRING if field.bytes.iter().any(|&byte| byte == 0) => {
                refuse("a string cannot hold a zero")
            }
            RecordFieldKind::STRING => {
                let label =
                    self.strings.entry(field.bytes.iter().copied().collect()).or_insert_with(|| labels.fresh(f));
                data(4, &format!("{label}-."))
            }
            _ => refuse(format_args!("there is no kind of field with number {}", kind.0)),
        }
    }

    fn place(&mut self, f: &Function, operand: Operand) -> Result<String> {
        let name = f.text(operand.name().filter(|&name| f.has_name(name)).unwrap_or_default());
        match operand.kind {
            OperandKind::MC_SYMBOL if is_plain(name) => Ok(format!("({name}+{})", operand.value)),
            // Only LLVM knows a global's symbol.
            OperandKind::GLOBAL => {
                self.globals.push(Operand { flags: 0, ..operand });
                Ok(format!("${{{}:c}}", self.globals.len() - 1))
            }
            _ => refuse("a field can point only to a label or a global"),
        }
    }

    /// Puts them all at the start of the function, where they lie between no branch and its target.
    pub fn write(self, f: &mut Function, labels: &mut Labels, stage: Stage, quote: fn(&str) -> String) -> Result {
        let Some(entry) = f.blocks().next().filter(|_| !self.sections.is_empty()) else { return Ok(()) };
        let anchor = labels.fresh(f);
        let mut text = format!("{anchor}:\n");
        for ((name, is_writable), records) in self.sections {
            // `o` ties the section to the code at the anchor, and `?` puts it in that code's group.
            let flags = if is_writable { "awo?" } else { "ao?" };
            text += &format!(".pushsection {name},\"{flags}\",%progbits,{anchor}\n{records}.popsection\n");
        }
        for (string, label) in self.strings {
            let bytes = bytes(string.into_iter().chain([0]));
            text += &format!(".pushsection .rodata.str1.1,\"aMS\",%progbits,1\n{label}:\n{bytes}.popsection\n");
        }
        const HAS_SIDE_EFFECTS: i64 = 1;
        const ONE_IMMEDIATE: i64 = 13;
        let template = Operand::new(OperandKind::EXTERNAL_SYMBOL, f.intern(&quote(text.trim_end())).0, 0);
        let groups = self.globals.into_iter().flat_map(|global| [Operand::imm(ONE_IMMEDIATE), global]);
        let operands: Vec<_> = [template, Operand::imm(HAS_SIDE_EFFECTS)].into_iter().chain(groups).collect();
        let at = first_point(f, entry);
        Emitter::new(f, at, stage)?.insert(Opcode::INLINEASM, &operands, &[]).map(drop)
    }
}
