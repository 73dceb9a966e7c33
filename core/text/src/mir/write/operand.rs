//! Operands and memory operands.

use super::Writer;
use crate::mir::file::changes::FLOAT_TYPES;
use crate::numbers;
use crate::output::{Output, needs_no_quotes};
use mirplug_abi::{OperandKind as Kind, *};

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn spell(&mut self, space: Namespace, number: impl Into<u32>) {
        self.out.extend_from_slice(self.f.spelling(space, number.into()));
    }

    #[inline]
    pub(super) fn class_or_bank(&self, vreg: &VRegRecord) -> &'a [u8] {
        match vreg.class.get() {
            Some(class) => self.f.spelling(Namespace::CLASS, class.0.into()),
            None => self.f.spelling(Namespace::BANK, vreg.bank.0.into()),
        }
    }

    #[inline(always)]
    pub(super) fn register(&mut self, operand: Operand, is_result: bool, shows_type: bool) {
        let flags = operand.reg_flags().without(if is_result { RegFlags::DEF } else { RegFlags::NONE });
        if flags != RegFlags::NONE {
            self.register_flags(flags);
        }
        let vreg = operand.vreg().map(|vreg| self.f.vreg(vreg));
        self.out.push(if vreg.is_some() { b'%' } else { b'$' });
        match vreg {
            Some(vreg) if vreg.name == Name::NONE => self.out.put_index(vreg.number),
            Some(vreg) if self.f.is_from_ir() && !needs_no_quotes(self.f.text(vreg.name)) => {
                self.out.put_quoted(self.f.text(vreg.name))
            }
            Some(vreg) => self.out.put(self.f.text(vreg.name)),
            None => self.spell(Namespace::REGISTER, operand.id),
        }
        if let Some(index) = operand.sub_reg().get() {
            self.out.push(b'.');
            self.spell(Namespace::SUBREG, index.0);
        }
        // A register's class and type must stand somewhere, even if it is never a result.
        let declares = vreg
            .filter(|vreg| is_result || vreg.first_def == Slot::NONE || self.is_only_def_of_unlisted(operand, vreg));
        if let Some(vreg) = declares {
            self.out.push(b':');
            self.out.extend_from_slice(self.class_or_bank(vreg));
        }
        if operand.tie != 0 {
            self.out.put_display(format_args!("(tied-def {})", operand.tie - 1));
        }
        if let Some(vreg) = vreg.filter(|vreg| (shows_type || declares.is_some()) && !vreg.ty.is_none()) {
            let is_integer = self
                .f
                .dialect()
                .zip(operand.vreg())
                .is_some_and(|(dialect, handle)| dialect.is_integer(handle, vreg.ty.size));
            self.parenthesised(vreg.ty, is_integer);
        }
    }

    #[inline]
    fn is_only_def_of_unlisted(&self, operand: Operand, vreg: &VRegRecord) -> bool {
        operand.is_def() && (vreg.name != Name::NONE || !self.f.lists_registers())
    }

    fn register_flags(&mut self, flags: RegFlags) {
        match (flags.has(RegFlags::IMPLICIT), flags.has(RegFlags::DEF)) {
            (true, true) => self.out.put("implicit-def "),
            (true, false) => self.out.put("implicit "),
            (false, true) => self.out.put("def "),
            (false, false) => {}
        }
        flags.without(RegFlags::IMPLICIT | RegFlags::DEF).names().for_each(|flag| self.out.put_between("", flag, " "));
    }

    /// Before LLVM 23, integers and floats are just so many bits.
    fn parenthesised(&mut self, ty: Type, is_integer: bool) {
        self.out.push(b'(');
        if ty.is_vector() {
            self.numbered(if ty.is_scalable() { "<vscale x " } else { "<" }, ty.lanes);
            self.out.put(" x ");
        }
        match self.f.dialect().and_then(|_| FLOAT_TYPES.iter().find(|(kind, _)| *kind == ty.kind)) {
            Some((_, name)) => self.out.put(name),
            None => {
                self.out.push(if ty.holds_pointers() {
                    b'p'
                } else if is_integer {
                    b'i'
                } else {
                    b's'
                });
                self.out.put_number(ty.size);
            }
        }
        if ty.is_vector() {
            self.out.push(b'>');
        }
        self.out.push(b')');
    }

    /// Any operand but a register.
    #[inline]
    pub(super) fn operand(&mut self, operand: Operand) {
        if let Some(flags) = self.f.target_flags(operand) {
            self.out.put_between("target-flags(", flags, ") ");
        }
        match operand.kind {
            Kind::IMMEDIATE if operand.id == 0 => match u32::try_from(operand.value) {
                Ok(small) => self.out.put_index(small),
                Err(_) => self.out.put_number(operand.value),
            },
            Kind::SUBREG_INDEX => {
                self.out.put("%subreg.");
                self.spell(Namespace::SUBREG, operand.sub_reg().0);
            }
            Kind::BLOCK => self.numbered("%bb.", self.f.block(Block(operand.id)).number),
            _ => self.rare_operand(operand),
        }
    }

    fn rare_operand(&mut self, operand: Operand) {
        let Operand { kind, id, value, .. } = operand;
        let text = self.f.text(operand.name().unwrap_or_default());
        match kind {
            Kind::IMMEDIATE => self.out.put_display(format_args!("{value} {text}")),
            Kind::INTEGER | Kind::WIDE_INTEGER | Kind::FLOAT => {
                match kind {
                    Kind::FLOAT => self.out.put(TypeKind(value as u8).name()),
                    _ => self.numbered("i", if kind == Kind::INTEGER { id } else { value as u32 }),
                }
                self.out.push(b' ');
                numbers::put_value(self.out, self.f, operand);
            }
            Kind::STACK_OBJECT => {
                self.numbered("%stack.", id);
                self.out.put_between(if value == 0 { "" } else { "." }, self.f.text(Name(value as u32)), "");
            }
            Kind::FIXED_STACK_OBJECT => self.numbered("%fixed-stack.", id),
            Kind::JUMP_TABLE => self.numbered("%jump-table.", id),
            Kind::CONSTANT_POOL => {
                self.numbered("%const.", id);
                self.offset(value);
            }
            Kind::GLOBAL => self.symbolic("@", text, "", value),
            Kind::EXTERNAL_SYMBOL => self.symbolic("&", text, "", value),
            Kind::MC_SYMBOL => self.symbolic("<mcsymbol ", text, ">", value),
            Kind::BLOCK_ADDRESS => self.symbolic("blockaddress(", text, ")", value),
            Kind::TARGET_INDEX => self.symbolic("target-index(", text, ")", value),
            Kind::LIVE_OUT => self.out.put_between("liveout(", text, ")"),
            Kind::SHUFFLE_MASK => self.out.put_between("shufflemask(", text, ")"),
            Kind::INTRINSIC => self.out.put_between("intrinsic(@", text, ")"),
            Kind::INT_PREDICATE => self.out.put_between("intpred(", IntPredicate(value as u8).name(), ")"),
            Kind::FLOAT_PREDICATE => self.out.put_between("floatpred(", FloatPredicate(value as u8).name(), ")"),
            Kind::DEBUG_INSTR_REF => self.out.put_display(format_args!("dbg-instr-ref({id}, {value})")),
            Kind::LANE_MASK => self.out.put_display(format_args!("lanemask(0x{value:016X})")),
            Kind::CFI => self.out.put(&Self::without_empty_label(text)),
            Kind::IR_TEXT => self.out.put_between("ir(", &crate::ll::display_operand(self.f, operand), ")"),
            _ => self.out.put(text),
        }
    }

    fn numbered(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.out.put(prefix);
        self.out.put_number(number);
    }

    fn symbolic(&mut self, before: &str, text: &str, after: &str, offset: i64) {
        self.out.put_between(before, text, after);
        self.offset(offset);
    }

    fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.numbered(if offset < 0 { " - " } else { " + " }, offset.unsigned_abs());
        }
    }

    pub(super) fn access(&mut self, access: &MemoryAccess, is_integer: bool) {
        let f = self.f;
        let direction = access.flags & (MemoryFlags::LOAD | MemoryFlags::STORE);
        self.out.push(b'(');
        access.flags.without(direction).names().for_each(|flag| self.out.put_between("", flag, " "));
        if let Some(flags) = access.target_flags.get() {
            self.out.put_between("", f.text(flags), " ");
        }
        direction.names().for_each(|flag| self.out.put_between("", flag, " "));
        if let Some(scope) = access.scope.get() {
            self.out.put_between("syncscope(", f.text(scope), ") ");
        }
        for ordering in
            [access.ordering, access.failure_ordering].into_iter().filter(|&ordering| ordering != Ordering::NOT_ATOMIC)
        {
            self.out.put_between("", ordering.name(), " ");
        }
        if access.ty.is_none() {
            self.out.put("unknown-size")
        } else {
            self.parenthesised(access.ty, is_integer)
        }
        if access.base != Name::NONE || access.offset != 0 {
            let preposition = match direction {
                MemoryFlags::LOAD => " from ",
                MemoryFlags::STORE => " into ",
                _ => " on ",
            };
            self.symbolic(
                preposition,
                access.base.get().map_or("unknown-address", |base| f.text(base)),
                "",
                access.offset,
            );
        }
        for (label, bytes) in [(", align ", access.align), (", basealign ", access.base_align)] {
            if bytes != 0 {
                self.numbered(label, bytes);
            }
        }
        if let Some(metadata) = access.metadata.get() {
            self.out.put_between(", ", f.text(metadata), "");
        }
        if access.address_space != 0 {
            self.numbered(", addrspace ", access.address_space);
        }
        self.out.push(b')');
    }
}
