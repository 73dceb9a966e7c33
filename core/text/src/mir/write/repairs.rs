//! Forms that llc prints but cannot read. We read them, and write what it accepts.

use super::Writer;
use super::nodes::with_value;
use crate::Diagnostic;
use mirplug_abi::{FunctionLiveIn, OpcodeInfo, Operand, Properties, Reg, Slot};
use mirplug_ir::{Node, Quoting, Trailer, Value};
use std::borrow::Cow;

const DEBUG_KEYS: [&str; 3] = ["debug-info-variable", "debug-info-expression", "debug-info-location"];

impl Writer<'_> {
    /// In wave32 code, llc prints `implicit $vcc_lo` but insists on the `$vcc` that the opcode declares.
    pub(super) fn declared_register(&self, info: &OpcodeInfo, operands: &[Operand], implicit: Operand) -> Operand {
        let target = self.f.target();
        let declared = if implicit.is_def() { target.implicit_defs(info) } else { target.implicit_uses(info) };
        let own = Reg(implicit.id);
        if !own.is_physical() || info.properties.has(Properties::CALL) {
            return implicit;
        }
        let is_written = |reg: Reg| {
            operands
                .iter()
                .any(|other| other.reg() == Some(reg) && other.is_implicit() && other.is_def() == implicit.is_def())
        };
        let whole = declared.iter().find(|&&reg| !is_written(reg) && target.overlap(reg, own));
        whole.map_or(implicit, |whole| Operand { id: whole.0, ..implicit })
    }

    pub(super) fn keeps_trailer(&mut self, trailer: Trailer) -> bool {
        if trailer == Trailer::MMRA {
            self.warn("`mmra` annotations are left out, because llc cannot read them");
        }
        trailer != Trailer::MMRA
    }

    /// On AArch64, llc prints a nameless label in some directives.
    pub(super) fn without_empty_label(directive: &str) -> Cow<'_, str> {
        if directive.contains('<') { directive.replace("<mcsymbol >", "").into() } else { directive.into() }
    }

    /// When variables share a stack slot, llc runs their metadata together: `'!20!27'`.
    pub(super) fn with_one_variable_per_slot<'n>(&mut self, objects: &'n Node) -> Cow<'n, Node> {
        let first_of_several = |object: &Node, key| {
            let text = object.get(key)?.text()?;
            Some(Value::Scalar(text[..text.match_indices('!').nth(1)?.0].into(), Quoting::Single))
        };
        if objects.items().iter().all(|object| first_of_several(object, DEBUG_KEYS[0]).is_none()) {
            return Cow::Borrowed(objects);
        }
        self.warn("only the first variable in a shared stack slot is kept, because llc cannot read more");
        let items = objects.items().iter().map(|object| {
            let firsts = DEBUG_KEYS.into_iter().filter_map(|key| Some((key, first_of_several(object, key)?)));
            firsts.fold(object.clone(), |object, (key, first)| with_value(&object, key, first))
        });
        Cow::Owned(Node { at: objects.at, value: Value::List { flow: false, items: items.collect() } })
    }

    /// Only an instruction can state a register's type, so a live-in whose copy has been erased cannot keep its
    /// register. llc crashes on one that has no type, and makes a new one if there is none.
    pub(super) fn without_lost_registers<'n>(&self, live_ins: &'n Node) -> Cow<'n, Node> {
        let is_lost = |live: &FunctionLiveIn| {
            let vreg = live.vreg.get().map(|vreg| self.f.vreg(vreg));
            vreg.is_some_and(|vreg| !vreg.ty.is_none() && [vreg.first_def, vreg.first_use] == [Slot::NONE; 2])
        };
        if !self.f.live_ins().iter().any(is_lost) {
            return Cow::Borrowed(live_ins);
        }
        let blanked = |entry| with_value(entry, "virtual-reg", Value::Scalar("".into(), Quoting::Single));
        let pairs = live_ins.items().iter().zip(self.f.live_ins());
        let items = pairs.map(|(entry, live)| if is_lost(live) { blanked(entry) } else { entry.clone() });
        let flow = matches!(live_ins.value, Value::List { flow: true, .. });
        Cow::Owned(Node { at: live_ins.at, value: Value::List { flow, items: items.collect() } })
    }

    fn warn(&mut self, message: &str) {
        if !self.warnings.iter().any(|warning| warning.message == message) {
            self.warnings.push(Diagnostic::warning(None, message));
        }
    }
}
