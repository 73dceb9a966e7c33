//! Calls and invokes.

use super::FunctionReader;
use super::types::has_parts;
use crate::Result;
use crate::ll::attributes::read_attribute;
use crate::ll::types::starts_type;
use crate::ll::unsupported;
use crate::numbers::is_hex_literal;
use crate::scanner::Scanner;
use mirplug_abi::{AttributePlace, Inst, Name, Opcode, Operand, OperandKind, TailKind, Type};
use mirplug_ir::llvm_ir::{Argument, Arguments, Attribute, Call, Compound, Construct, IrType};

#[rustfmt::skip]
fn starts_constant(word: &str) -> bool {
    is_hex_literal(word) || matches!(word,
        "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c" | "asm"
        | "getelementptr" | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "trunc" | "add"
        | "sub" | "xor" | "extractelement" | "insertelement" | "shufflevector" | "blockaddress"
        | "dso_local_equivalent" | "no_cfi" | "ptrauth")
}

/// Words that are taken for a call's attributes on a new line too. Any other is more likely a mistyped instruction.
#[rustfmt::skip]
const COMMON_ATTRIBUTES: [&str; 12] = [
    "alwaysinline", "builtin", "cold", "convergent", "memory", "nobuiltin", "noinline", "noreturn", "nounwind",
    "readnone", "readonly", "strictfp",
];

/// The calls that debug records have replaced.
const DEBUG_INTRINSICS: [&str; 5] =
    ["llvm.dbg.value", "llvm.dbg.declare", "llvm.dbg.assign", "llvm.dbg.label", "llvm.dbg.addr"];

impl<'a> FunctionReader<'a> {
    /// Adds the attributes before a type or a value to `list`.
    pub(super) fn leading_attributes(&mut self, place: AttributePlace, list: &mut Vec<Attribute>) -> Result {
        while self.is_at_attribute() {
            list.push(read_attribute(&mut self.lex, place)?);
        }
        Ok(())
    }

    fn is_at_attribute(&self) -> bool {
        let starts_other = |word| starts_type(word) || starts_constant(word) || word == "addrspace";
        matches!(self.lex.peek(), b'a'..=b'z' | b'"') && !starts_other(self.lex.s.peek_word())
    }

    /// `first` is its first word.
    pub(super) fn call(&mut self, first: &str) -> Result {
        let (mut call, callee) = self.call_head(first)?;
        if call.result != IrType::Void {
            self.define_value(call.result)?;
        }
        if call.is_invoke {
            return self.invoke(call);
        } else if self.complete_as_operation(callee, &mut call)? {
            return Ok(());
        }
        let must_return = call.tail == TailKind::MUST_TAIL && has_parts(call.result);
        let is_record = self.results.is_empty() && DEBUG_INTRINSICS.contains(&callee);
        let opcode = if is_record { Opcode::DBG_RECORD } else { Opcode::G_CALL };
        let inst = self.complete_construct(opcode, Construct::Call(call.into()))?;
        if must_return { self.return_of(inst) } else { Ok(()) }
    }

    /// Reads what follows a `musttail` call. Anything but a `ret` of its result would have a pass, or the writer, put
    /// instructions between the two.
    fn return_of(&mut self, call: Inst) -> Result {
        let at = self.lex.at();
        let is_return = self.lex.s.peek_word() == "ret" && self.instruction().map(|()| true)?;
        let (f, last) = (&self.f, self.f.block(self.block).last);
        let results = f.operands(call).iter().filter(|operand| operand.is_def()).map(|result| result.vreg());
        if is_return && results.eq(f.operands(last)[1..].iter().map(|input| input.vreg())) {
            return Ok(());
        }
        unsupported(at, "a `musttail` call of a vector or an aggregate that is not returned at once")
    }

    /// All up to an invoke's blocks, and a direct callee's name.
    fn call_head(&mut self, first: &str) -> Result<(Call, &'a str)> {
        let tail = TailKind::named(first).unwrap_or_default();
        if tail != TailKind::NONE {
            self.lex.expect_word("call")?;
        }
        self.read_flags();
        let mut attributes = Vec::new();
        self.leading_attributes(AttributePlace::RESULT, &mut attributes)?;
        let address_space = if self.lex.peek() == b'a' { self.address_space()? } else { None };
        let (at, stated) = (self.lex.at(), self.any_type()?);
        let (result, function_type) = match self.f.types().resolve(stated) {
            Some(IrType::Compound(id)) if let Compound::Function { result, .. } = *self.f.types().get(id) => {
                (result, Some(stated))
            }
            _ => (stated, None),
        };
        let result = self.holdable(result, at)?;
        let (assembly, callee) = self.callee(address_space)?;
        let (arguments, forwards_varargs) = self.arguments(&mut attributes)?;
        self.trailing_attributes(&mut attributes)?;
        let (bundles, is_invoke, flags_as_read) = (self.bundles()?, first == "invoke", self.flags);
        #[rustfmt::skip]
        let call = Call {
            is_invoke, tail, flags_as_read, result, function_type, address_space, assembly, arguments, forwards_varargs,
            attributes, bundles,
        };
        Ok((call, callee))
    }

    /// Returns its assembly, or else pushes it and returns its name if it is a global.
    fn callee(&mut self, address_space: Option<u32>) -> Result<(Name, &'a str)> {
        let start = self.lex.at();
        if self.lex.s.eat(b'@') {
            let name = self.lex.token(Scanner::ir_symbol)?;
            self.inputs.push(Operand::new(OperandKind::GLOBAL, self.f.intern(name).0, 0));
            Ok((Name::NONE, name))
        } else if self.lex.eat_word("asm") {
            while self.lex.peek() != b'(' {
                self.lex.skip_item()?;
            }
            Ok((self.f.intern(self.lex.since(start)), ""))
        } else {
            self.leaf(Type::pointer(address_space.unwrap_or(self.data_layout.program_address_space)))?;
            Ok((Name::NONE, ""))
        }
    }

    /// Also returns whether they end in `...`.
    fn arguments(&mut self, attributes: &mut Vec<Attribute>) -> Result<(Arguments, bool)> {
        let (mut arguments, mut forwards_varargs) = (Arguments::new(), false);
        self.lex.expect(b'(')?;
        while !forwards_varargs && self.lex.peek() != b')' && (arguments.is_empty() || self.lex.eat(b',')) {
            if self.lex.eat_word("...") {
                forwards_varargs = true;
            } else if self.lex.eat_word("metadata") {
                arguments.push(self.metadata_argument()?);
            } else {
                let ty = self.value_type()?;
                self.leading_attributes(AttributePlace(arguments.len() as u32), attributes)?;
                self.value(ty)?;
                arguments.push(Argument::Value(ty));
            }
        }
        self.lex.expect(b')').map(|()| (arguments, forwards_varargs))
    }

    /// Reads metadata, and pushes the values in it.
    pub(super) fn metadata_argument(&mut self) -> Result<Argument> {
        let start = self.lex.at();
        if self.lex.s.eat_str("!DIArgList") {
            let mut types = Vec::new();
            self.lex.expect(b'(')?;
            while self.lex.eat(b',') || !self.lex.eat(b')') {
                types.push(self.typed_value()?);
            }
            Ok(Argument::ValueList(types.into()))
        } else if self.lex.eat_word("distinct") || self.lex.peek() == b'!' {
            self.lex.skip_metadata()?;
            Ok(Argument::Metadata(self.f.intern(self.lex.since(start))))
        } else {
            self.typed_value().map(Argument::WrappedValue)
        }
    }

    fn trailing_attributes(&mut self, list: &mut Vec<Attribute>) -> Result {
        loop {
            let word = self.lex.s.peek_word();
            let is_attribute = match self.lex.peek() {
                b'#' => self.lex.s.peek_at(1).is_ascii_digit(),
                b'a'..=b'z' if self.lex.is_on_new_line() => COMMON_ATTRIBUTES.contains(&word),
                b'a'..=b'z' => word != "to" && !self.is_keyword(word),
                other => other == b'"',
            };
            if !is_attribute {
                return Ok(());
            }
            list.push(read_attribute(&mut self.lex, AttributePlace::FUNCTION)?);
        }
    }

    fn bundles(&mut self) -> Result<Vec<(Name, Arguments)>> {
        let (mut bundles, has_any) = (Vec::new(), self.lex.eat(b'['));
        while has_any && (self.lex.eat(b',') || !self.lex.eat(b']')) {
            let tag = self.f.intern(self.lex.token(Scanner::string)?);
            bundles.push((tag, self.arguments(&mut Vec::new())?.0));
        }
        Ok(bundles)
    }
}
