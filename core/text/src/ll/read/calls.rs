//! Calls, and the other instructions that are kept as text with gaps for their values.

use super::inst::is_keyword;
use super::lexer::Lexer;
use super::types::{Shape, starts_type};
use super::{FunctionReader, unsupported};
use crate::Result;
use crate::ll::NOTE_SEPARATOR;
use crate::ll::template::{AGGREGATE, GAP, RESULT};
use crate::scanner::{Scanner, WORD};
use mirplug_abi::{Form, InstFlags, MemoryAccess, MemoryFlags, Name, Opcode, Operand, OperandKind, Type};
use smallvec::SmallVec;

#[rustfmt::skip]
fn starts_constant(word: &str) -> bool {
    super::values::is_hex_literal(word) || matches!(word,
        "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c" | "asm"
        | "getelementptr" | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "trunc" | "add"
        | "sub" | "xor" | "extractelement" | "insertelement" | "shufflevector" | "blockaddress"
        | "dso_local_equivalent" | "no_cfi" | "ptrauth")
}

const DEOPTIMIZE: &str = "llvm.experimental.deoptimize";

/// Words that are taken for a call's attributes on a new line too. Any other is more likely a mistyped instruction.
#[rustfmt::skip]
const COMMON_ATTRIBUTES: [&str; 12] = [
    "alwaysinline", "builtin", "cold", "convergent", "memory", "nobuiltin", "noinline", "noreturn", "nounwind",
    "readnone", "readonly", "strictfp",
];

const USUAL_TEXT_BYTES: usize = 200;

/// An instruction's text so far, and the offset up to which it has been copied.
struct Template {
    text: String,
    copied: usize,
}

struct Argument<'a> {
    attributes: &'a str,
    /// The text of a `metadata` argument, which has no register.
    metadata: Option<&'a str>,
}

impl<'a> FunctionReader<'a> {
    pub(super) fn push_text(&mut self, text: &str) {
        let name = self.f.intern(text);
        self.inputs.push(Operand::new(OperandKind::IR_TEXT, name.0, 0));
    }

    /// A type, and for an aggregate the start of a template that yields one.
    #[inline(always)]
    pub(super) fn shape_and_layout(&mut self) -> Result<(Shape, String)> {
        let start = self.lex.at();
        let shape = self.shape()?;
        let mut layout = String::new();
        if matches!(shape, Shape::Aggregate(_)) && self.lex.since(start) != "void" {
            layout.push_str(self.lex.since(start));
            shape.put_paths("", &mut layout);
            layout.push(RESULT);
        }
        Ok((shape, layout))
    }

    /// Skips the attributes before a type or a value, and returns them.
    #[inline(always)]
    pub(super) fn skip_attributes(&mut self) -> Result<&'a str> {
        if matches!(self.lex.peek(), b'a'..=b'z' | b'"') { self.skip_any_attributes() } else { Ok("") }
    }

    fn skip_any_attributes(&mut self) -> Result<&'a str> {
        let start = self.lex.at();
        while self.lex.peek().is_ascii_lowercase() || self.lex.peek() == b'"' {
            let word = self.lex.s.peek_word();
            if starts_type(word) || starts_constant(word) {
                break;
            }
            if word.is_empty() {
                self.lex.skip_item()?
            } else {
                self.lex.token(|s| s.at += word.len())
            }
            if self.lex.eat(b'=') || self.lex.peek() == b'(' || word == "align" || word == "cc" {
                self.lex.skip_item()?;
            }
        }
        Ok(self.lex.since(start))
    }

    fn template(&mut self, start: usize) -> Template {
        let mut text = std::mem::take(&mut self.spare_text);
        text.clear();
        text.reserve(USUAL_TEXT_BYTES);
        Template { text, copied: start }
    }

    fn copy_text(&self, template: &mut Template, up_to: usize) {
        template.text.push_str(&self.file.text[template.copied..up_to]);
    }

    /// Copies the text up to a value. `float%x` needs a space once the value is `1.0`.
    fn open_gap(&self, template: &mut Template) {
        self.copy_text(template, self.lex.at());
        if template.text.bytes().next_back().is_some_and(|last| WORD.has(last)) {
            template.text.push(' ');
        }
    }

    /// Leaves out the value that was just read. `@"a"catch` needs a space too.
    fn close_gap(&self, template: &mut Template) {
        template.copied = self.lex.end;
        if self.lex.end == self.lex.at() && WORD.has(self.lex.peek()) {
            template.text.push(' ');
        }
    }

    /// Reads a type, attributes and a value, and leaves a gap for the value. Returns the attributes.
    fn gap(&mut self, template: &mut Template) -> Result<&'a str> {
        let (shape, layout) = self.shape_and_layout()?;
        let attributes = self.skip_attributes()?;
        self.open_gap(template);
        self.value(&shape)?;
        match layout.strip_suffix(RESULT) {
            Some(layout) => template.text.extend([AGGREGATE].into_iter().chain(layout.chars()).chain([AGGREGATE])),
            None => template.text.push(GAP),
        }
        self.close_gap(template);
        Ok(attributes)
    }

    /// Skips metadata, but leaves gaps for the values in it.
    fn metadata_with_gaps(&mut self, template: &mut Template) -> Result {
        if self.lex.s.eat_str("!DIArgList") {
            self.lex.expect(b'(')?;
            while self.lex.eat(b',') || !self.lex.eat(b')') {
                self.gap(template)?;
            }
            Ok(())
        } else if self.lex.eat_word("distinct") || self.lex.peek() == b'!' {
            self.lex.skip_metadata()
        } else {
            self.gap(template).map(drop)
        }
    }

    /// Appends an instruction whose first input is its text.
    fn complete_text(&mut self, opcode: Opcode, layout: &str, mut template: Template) -> Result {
        self.copy_text(&mut template, self.lex.end);
        let attachments = self.attachments()?;
        if !layout.is_empty() {
            template.text.insert_str(0, layout);
        }
        template.text.push_str(&attachments.others);
        self.push_text(&template.text);
        self.spare_text = template.text;
        self.inputs.rotate_right(1);
        self.emit(opcode, &[], attachments.debug_location);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn debug_record(&mut self) -> Result {
        let mut template = self.template(self.lex.at());
        if !self.lex.s.eat_str("#dbg_") {
            return self.lex.s.expected("an instruction or a debug record");
        }
        self.lex.word();
        self.lex.expect(b'(')?;
        while self.lex.eat(b',') || !self.lex.eat(b')') {
            self.metadata_with_gaps(&mut template)?;
        }
        self.complete_text(Opcode::DBG_RECORD, "", template)
    }

    #[inline(never)]
    pub(super) fn kept_as_text(&mut self, keyword: &str, start: usize) -> Result {
        let mut template = self.template(start);
        let mut result = None;
        self.lex.eat_word("volatile");
        let opcode = match keyword {
            "unreachable" => Opcode::G_UNREACHABLE,
            "ret" if self.lex.eat_word("void") => Opcode::G_RETURN,
            "ret" | "resume" => self.gap(&mut template).map(|_| Opcode::G_RETURN)?,
            "alloca" => return self.alloca(template),
            "fence" => {
                if self.lex.eat_word("syncscope") {
                    self.lex.skip_item()?;
                }
                self.lex.skip_item().map(|()| Opcode::G_OPAQUE)?
            }
            "landingpad" => {
                result = Some(self.shape_and_layout()?);
                self.lex.eat_word("cleanup");
                while self.lex.eat_word("catch") || self.lex.eat_word("filter") {
                    // A filter's array must stay a constant, and may be of any length.
                    if self.lex.peek() == b'[' {
                        self.skip_type().and_then(|()| self.lex.skip_item())?;
                    } else {
                        self.gap(&mut template)?;
                    }
                }
                Opcode::G_LANDING_PAD
            }
            "va_arg" | "ptrtoaddr" => {
                self.gap(&mut template)?;
                _ = self.lex.eat(b',') || self.lex.eat_word("to");
                result = Some(self.shape_and_layout()?);
                Opcode::G_OPAQUE
            }
            // A load or a store of an aggregate, whose leaves' offsets only the data layout knows.
            _ => {
                if keyword == "load" {
                    result = Some(self.shape_and_layout()?)
                } else {
                    _ = self.gap(&mut template)?
                }
                self.lex.expect(b',').and_then(|()| self.gap(&mut template))?;
                if self.lex.eat_list_comma() {
                    self.lex.expect_word("align").and_then(|()| self.alignment())?;
                }
                Opcode::G_OPAQUE
            }
        };
        result.iter().try_for_each(|(shape, _)| self.define_shape(shape))?;
        self.complete_text(opcode, &result.map(|(_, layout)| layout).unwrap_or_default(), template)
    }

    fn alloca(&mut self, mut template: Template) -> Result {
        while self.lex.eat_word("inalloca") || self.lex.eat_word("swifterror") {}
        self.skip_type()?;
        let mut space = 0;
        while self.lex.eat_list_comma() {
            match self.lex.s.peek_word() {
                "align" => _ = self.lex.expect_word("align").and_then(|()| self.alignment())?,
                "addrspace" => space = self.address_space()?,
                _ => _ = self.gap(&mut template)?,
            }
        }
        self.define(&[Type::pointer(space)])?;
        self.complete_text(Opcode::G_ALLOCA, "", template)
    }

    #[inline(never)]
    pub(super) fn call(&mut self, first: &str, start: usize) -> Result {
        let mut template = self.template(start);
        let tail = if first.ends_with("tail") { self.lex.expect_word("call").map(|()| first)? } else { "" };
        self.read_flags();
        let result_attributes = self.skip_attributes()?;
        let (shape, layout) = self.shape_and_layout()?;
        let is_void = matches!(shape, Shape::Aggregate(_)) && layout.is_empty();
        if self.lex.peek() == b'(' {
            self.lex.skip_item()?;
        }
        let callee = self.callee(&mut template)?;
        let arguments = self.arguments(&mut template)?;
        let suffix_start = self.lex.end;
        let has_bundles = self.call_suffix(&mut template)?;
        let suffix = self.lex.since(suffix_start);
        if !is_void {
            self.define_shape(&shape)?;
        }

        let is_vector = matches!(shape, Shape::Leaf(ty) if ty.is_vector());
        // Nothing may follow these calls in their block but a `ret`, so the result cannot be taken apart.
        let closing = [first, callee]
            .into_iter()
            .find(|word| matches!(*word, "invoke" | "musttail") || word.starts_with(DEOPTIMIZE));
        if let Some(word) = closing.filter(|_| is_vector || !layout.is_empty()) {
            return unsupported(start, &format!("a call by `{word}` whose result is a vector or an aggregate"));
        } else if first == "invoke" {
            self.copy_text(&mut template, self.lex.end);
            for keyword in ["to", "unwind"] {
                let destination = self.lex.expect_word(keyword).and_then(|()| self.destination())?;
                self.inputs.push(destination);
                template.text.extend([" ", keyword, " label ", GAP.encode_utf8(&mut [0; 4])]);
            }
            template.copied = self.lex.end;
            return self.complete_text(Opcode::G_INVOKE, &layout, template);
        }
        let name = base_name(callee);
        let Some((opcode, access)) =
            self.as_operation(name, &arguments).filter(|_| !has_bundles && first != "musttail")
        else {
            let is_record = callee.starts_with("llvm.dbg.") && self.results.is_empty();
            return self.complete_text(if is_record { Opcode::DBG_RECORD } else { Opcode::G_CALL }, &layout, template);
        };
        let (opcode, accesses) = (self.reshape_for(opcode, name, &arguments), access.as_slice());
        let attachments = self.attachments()?;
        let inst = self.emit(opcode, accesses, attachments.debug_location);
        let parts =
            [tail, result_attributes, callee].into_iter().chain(arguments.iter().map(|argument| argument.attributes));
        template.text.clear();
        parts.for_each(|part| {
            if !part.is_empty() {
                template.text.push_str(part);
            }
            template.text.push(NOTE_SEPARATOR);
        });
        template.text.extend([suffix, &attachments.others]);
        self.f.set_ir_note(inst, &template.text);
        self.spare_text = template.text;
        Ok(())
    }

    /// Returns a direct callee's name. It is the first input, as a global or a register, unless it is assembly.
    fn callee(&mut self, template: &mut Template) -> Result<&'a str> {
        if self.lex.eat_word("asm") {
            while self.lex.peek() != b'(' {
                self.lex.skip_item()?;
            }
            return Ok("");
        }
        self.open_gap(template);
        let mut name = "";
        if self.lex.s.eat(b'@') {
            name = self.lex.token(|s| s.symbol())?;
            self.inputs.push(Operand::new(OperandKind::GLOBAL, self.f.intern(name).0, 0));
        } else {
            let stated = template.text.split_once("addrspace(").filter(|(before, _)| !before.ends_with("ptr "));
            let stated = stated.and_then(|(_, rest)| rest.split(')').next()?.trim().parse().ok());
            self.leaf(Type::pointer(stated.unwrap_or_else(|| self.file.targets.program_address_space())))?;
        }
        template.text.push(GAP);
        self.close_gap(template);
        Ok(name)
    }

    fn arguments(&mut self, template: &mut Template) -> Result<SmallVec<[Argument<'a>; 4]>> {
        let mut arguments = SmallVec::new();
        self.lex.expect(b'(')?;
        while self.lex.peek() != b')' && (arguments.is_empty() || self.lex.eat(b',')) && !self.lex.eat_word("...") {
            arguments.push(if self.lex.eat_word("metadata") {
                let start = self.lex.at();
                self.metadata_with_gaps(template)?;
                Argument { attributes: "", metadata: Some(self.lex.since(start)) }
            } else {
                Argument { attributes: self.gap(template)?, metadata: None }
            });
        }
        self.lex.expect(b')').map(|()| arguments)
    }

    /// Skips function attributes, and returns whether there are operand bundles.
    fn call_suffix(&mut self, template: &mut Template) -> Result<bool> {
        loop {
            let word = self.lex.s.peek_word();
            let is_attribute = match self.lex.peek() {
                b'#' => self.lex.s.peek_at(1).is_ascii_digit(),
                b'a'..=b'z' if self.lex.is_on_new_line() => COMMON_ATTRIBUTES.contains(&word),
                b'a'..=b'z' => word != "to" && !is_keyword(self.operations, word),
                other => other == b'"',
            };
            if !is_attribute {
                break;
            }
            self.lex.eat(b'#');
            self.lex.skip_item()?;
            if self.lex.eat(b'=') || self.lex.peek() == b'(' {
                self.lex.skip_item()?;
            }
        }
        let has_bundles = self.lex.eat(b'[');
        while has_bundles && (self.lex.eat(b',') || !self.lex.eat(b']')) {
            self.lex.token(|s| s.quoted(b'"'))?;
            self.arguments(template)?;
        }
        Ok(has_bundles)
    }

    /// The opcode for a call of an intrinsic that has a row, if the call has that row's shape.
    fn as_operation(&self, name: &str, arguments: &[Argument]) -> Option<(Opcode, Option<MemoryAccess>)> {
        let registers = arguments.iter().filter(|argument| argument.metadata.is_none()).count();
        (self.inputs.len() == 1 + registers).then_some(())?;
        if let Some(row) = self.operations.of_callee(name) {
            let (opcode, extra) = (row.opcode, usize::from(row.poisoning != Opcode::NONE));
            let described = usize::from(self.f.target().opcode_info(opcode).operand_count);
            let ends_in_immediate =
                extra == 1 || self.operations.of_opcode(opcode)?.signature.places.last()?.form == Form::IMMEDIATE;
            let fits = registers == arguments.len() && self.results.len() + registers == described + extra;
            return (fits && (!ends_in_immediate || self.integer_in(*self.inputs.last()?).is_some()))
                .then_some((opcode, None));
        }
        let row = self
            .operations
            .of_intrinsic(name)
            .filter(|row| row.signature.places.len() == self.results.len() + arguments.len())?;
        let mut inputs = self.inputs[1..].iter();
        let mut access = None;
        for (place, argument) in row.signature.places[self.results.len()..].iter().zip(arguments) {
            let input = if argument.metadata.is_some() { Operand::imm(0) } else { *inputs.next()? };
            if place.form == Form::IMMEDIATE {
                self.integer_in(input)?;
            } else if place.form == Form::POINTER && row.lanes != mirplug_abi::Lanes::LANE_WISE {
                let flags = if self.results.is_empty() { MemoryFlags::STORE } else { MemoryFlags::LOAD };
                let stated = stated_alignment(argument.attributes);
                // A call with a wrong alignment stays as it is written, for LLVM to judge.
                stated.is_none_or(u64::is_power_of_two).then_some(())?;
                let address_space = self.f.type_of(input).size;
                access =
                    Some(MemoryAccess { flags, align: stated.unwrap_or(0), address_space, ..MemoryAccess::default() });
            }
        }
        Some((if access.is_some() { Opcode::G_INTRINSIC_W_SIDE_EFFECTS } else { Opcode::G_INTRINSIC }, access))
    }

    fn integer_in(&self, input: Operand) -> Option<Operand> {
        let def = self.f.def(input.vreg()?).filter(|&def| self.f.inst(def).opcode == Opcode::G_CONSTANT)?;
        Some(self.f.operands(def)[1]).filter(|constant| constant.kind == OperandKind::INTEGER)
    }

    /// Turns a call's inputs into those of the operation that [`Self::as_operation`] found.
    fn reshape_for(&mut self, opcode: Opcode, name: &str, arguments: &[Argument]) -> Opcode {
        if self.operations.of_opcode(opcode).is_none()
            && let Some(row) = self.operations.of_intrinsic(name)
        {
            self.inputs[0] = Operand::new(OperandKind::INTRINSIC, self.f.intern(name).0, 0);
            for (index, (place, argument)) in
                (1..).zip(row.signature.places[self.results.len()..].iter().zip(arguments))
            {
                if let Some(text) = argument.metadata {
                    let Name(text) = self.f.intern(text);
                    self.inputs.insert(index, Operand::new(OperandKind::METADATA, text, 0));
                } else if let Some(integer) =
                    self.integer_in(self.inputs[index]).filter(|_| place.form == Form::IMMEDIATE)
                {
                    self.inputs[index] = integer;
                }
            }
            return opcode;
        }
        self.inputs.remove(0);
        let last = self.inputs.last().and_then(|&last| self.integer_in(last)).map(|integer| integer.value);
        if let Some(poisoning) =
            self.operations.of_opcode(opcode).map(|row| row.poisoning).filter(|&it| it != Opcode::NONE)
        {
            self.inputs.pop();
            if last != Some(0) && opcode == Opcode::G_ABS {
                self.flags |= InstFlags::NO_SIGNED_WRAP;
            }
            return if last == Some(0) { opcode } else { poisoning };
        } else if self
            .operations
            .of_opcode(opcode)
            .and_then(|row| row.signature.places.last())
            .is_some_and(|place| place.form == Form::IMMEDIATE)
        {
            self.inputs.pop();
            self.inputs.extend(last.map(Operand::imm));
        }
        opcode
    }
}

/// The number in an `align 4` or `align(4)` among an argument's attributes.
fn stated_alignment(attributes: &str) -> Option<u64> {
    let mut lex = Lexer::new(Scanner::new(attributes, 0..attributes.len()));
    while !lex.eat_word("align") {
        lex.skip_item().ok()?;
    }
    lex.eat(b'(');
    lex.s.unsigned().ok()
}

/// An intrinsic's name without the types at its end.
fn base_name(mut name: &str) -> &str {
    let is_type = |part: &[u8]| {
        let mut lane = part.strip_prefix(b"nx").unwrap_or(part);
        if let [b'v', rest @ ..] = lane {
            lane = &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        }
        matches!(
            lane,
            [b'i' | b'f' | b'p', b'0'..=b'9', ..]
                | [b'b', b'f', b'0'..=b'9', ..]
                | [b'p', b'p', b'c', b'f', b'0'..=b'9', ..]
        )
    };
    while let Some(dot) = name.bytes().rposition(|byte| byte == b'.')
        && is_type(&name.as_bytes()[dot + 1..])
    {
        name = &name[..dot];
    }
    name
}
