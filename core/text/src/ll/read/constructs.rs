//! The instructions, other than calls, that generic MIR has no operation for.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use mirplug_abi::{Inst, Opcode, Ordering, Type};
use mirplug_ir::llvm_ir::{Arguments, Clause, Construct, IrType};

impl FunctionReader<'_> {
    /// Reads the attachments, and appends an instruction whose first input is a construct.
    pub(super) fn complete_construct(&mut self, opcode: Opcode, construct: Construct) -> Result<Inst> {
        let attachments = self.attachments()?;
        let others = attachments.intern_others(&mut self.f);
        self.inputs.insert(0, self.f.new_construct(construct, others));
        Ok(self.emit(opcode, &[], attachments.debug_location))
    }

    pub(super) fn debug_record(&mut self) -> Result {
        if !self.lex.s.rest().starts_with(b"#dbg_") {
            return self.lex.s.expected("an instruction or a debug record");
        }
        self.lex.s.at += 1;
        let (kind, mut arguments) = (self.f.intern(self.lex.word()), Arguments::new());
        self.lex.expect(b'(')?;
        while self.lex.eat(b',') || !self.lex.eat(b')') {
            arguments.push(self.metadata_argument()?);
        }
        self.complete_construct(Opcode::DBG_RECORD, Construct::DebugRecord { kind, arguments }).map(drop)
    }

    pub(super) fn construct(&mut self, keyword: &str) -> Result {
        let (opcode, construct) = match keyword {
            "unreachable" => (Opcode::G_UNREACHABLE, Construct::Unreachable),
            "ret" => {
                let at = self.lex.at();
                let ty = self.any_type().and_then(|ty| self.holdable(ty, at))?;
                if ty != IrType::Void {
                    self.value(ty)?;
                }
                (Opcode::G_RETURN, Construct::Return(ty))
            }
            "resume" => (Opcode::G_RETURN, Construct::Resume(self.typed_value()?)),
            "alloca" => (Opcode::G_ALLOCA, self.alloca()?),
            "landingpad" => (Opcode::G_LANDING_PAD, self.landing_pad()?),
            "fence" => match (self.sync_scope()?, self.ordering()) {
                (_, Ordering::NOT_ATOMIC) => return self.lex.s.expected("an ordering"),
                (scope, ordering) => (Opcode::G_OPAQUE, Construct::Fence { ordering, scope }),
            },
            "va_arg" => {
                let list = self.typed_value()?;
                let ty = self.lex.expect(b',').and_then(|()| self.result_type())?;
                (Opcode::G_OPAQUE, Construct::VaArg { list, ty })
            }
            _ => {
                let pointer = self.typed_value()?;
                let ty = self.lex.expect_word("to").and_then(|()| self.result_type())?;
                (Opcode::G_OPAQUE, Construct::PtrToAddr { pointer, ty })
            }
        };
        self.complete_construct(opcode, construct).map(drop)
    }

    fn result_type(&mut self) -> Result<IrType> {
        let ty = self.value_type()?;
        self.define_value(ty).map(|()| ty)
    }

    /// The rest of a load or a store of an aggregate.
    pub(super) fn aggregate_access(&mut self, opcode: Opcode, ty: IrType, is_volatile: bool) -> Result {
        match opcode {
            Opcode::G_LOAD => {}
            Opcode::G_STORE => self.value(ty)?,
            _ => return fail(self.origin, "an atomic operation takes a pointer, not an aggregate"),
        }
        let pointer = self.lex.expect(b',').and_then(|()| self.typed_value())?;
        let align = self.trailing_alignment()?;
        let construct = match opcode {
            Opcode::G_LOAD => self.define_value(ty).map(|()| Construct::Load { ty, pointer, align, is_volatile })?,
            _ => Construct::Store { ty, pointer, align, is_volatile },
        };
        self.complete_construct(Opcode::G_OPAQUE, construct).map(drop)
    }

    fn alloca(&mut self) -> Result<Construct> {
        let (is_inalloca, is_swifterror) = (self.lex.eat_word("inalloca"), self.lex.eat_word("swifterror"));
        let (ty, mut count, mut align, mut address_space) = (self.any_type()?, None, 0, 0);
        while self.lex.eat_list_comma() {
            if self.lex.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(space) = self.address_space()? {
                address_space = space;
            } else if count.is_none() {
                count = Some(self.typed_value()?);
            } else {
                return self.lex.s.expected("`align` or `addrspace`");
            }
        }
        self.define(&[Type::pointer(address_space)])?;
        Ok(Construct::Alloca { ty, count, align, address_space, is_inalloca, is_swifterror })
    }

    fn landing_pad(&mut self) -> Result<Construct> {
        let (ty, is_cleanup, mut clauses) = (self.value_type()?, self.lex.eat_word("cleanup"), Vec::new());
        loop {
            if self.lex.eat_word("catch") {
                clauses.push(Clause::Catch(self.typed_value()?));
            } else if self.lex.eat_word("filter") {
                clauses.push(Clause::Filter(self.any_type()?, self.f.intern(self.lex.item()?)));
            } else {
                return self.define_value(ty).map(|()| Construct::LandingPad { ty, is_cleanup, clauses });
            }
        }
    }
}
