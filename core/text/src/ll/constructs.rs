//! Spells a construct from its fields.

use super::attributes::put_attributes;
use super::flags::put_flags;
use super::template::{Aggregate, Template};
use super::types::{put_type, spell_type};
use crate::output::Output;
use mirplug_abi::{AttributePlace, InstFlags, Name, Operand, TailKind};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Argument, Attachment, Attribute, Call, Clause, Construct, IrType, Label, TypeTable};

/// What LLVM starts the later lines of an instruction with.
const CONTINUATION: &str = "\n          ";

/// The text that an operand names. For a construct, it has ABI 1's marks in place of the values.
pub fn operand_text(f: &Function, operand: Operand) -> &str {
    f.construct_text(Name(operand.id), || template_as_read(f, operand).marked())
}

/// An `IR_TEXT` operand, for people to read.
pub(crate) fn display_operand(f: &Function, operand: Operand) -> String {
    template_as_read(f, operand).display()
}

fn template_as_read(f: &Function, operand: Operand) -> Template {
    let flags = match f.construct(operand) {
        Some((Construct::Call(call), _)) => call.flags_as_read,
        _ => InstFlags::NONE,
    };
    let mut template = Template::default();
    spell(f, operand, flags, &mut template);
    template
}

/// Fills an empty template from an `IR_TEXT` operand. A call gets `flags`.
pub(super) fn spell(f: &Function, operand: Operand, flags: InstFlags, template: &mut Template) {
    let Some((construct, attachments)) = f.construct(operand) else {
        return template.read_marked(f.text(Name(operand.id)));
    };
    Speller { f, template }.construct(construct, flags);
    put_attachments(&mut template.text, f, attachments);
}

/// Each comes after a comma.
pub(super) fn put_attachments(out: &mut Vec<u8>, f: &Function, attachments: &[Attachment]) {
    for attachment in attachments {
        out.put_between(", !", f.text(attachment.kind), " ");
        out.put(f.text(attachment.node));
    }
}

/// `None` for a type that is one register, or none.
pub(super) fn aggregate(types: &TypeTable, ty: IrType) -> Option<Aggregate> {
    let IrType::Compound(_) = ty else { return None };
    let mut paths = Vec::new();
    types.visit_leaves(ty, |_, path| paths.push(path.iter().map(|index| format!(", {index}")).collect()))?;
    Some(Aggregate { ty: spell_type(types, ty), known: Some(ty), paths })
}

struct Speller<'a> {
    f: &'a Function,
    template: &'a mut Template,
}

impl Speller<'_> {
    fn put(&mut self, text: &str) -> &mut Self {
        self.template.text.put(text);
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.put(if condition { text } else { "" })
    }

    fn name(&mut self, name: Name) -> &mut Self {
        self.put(self.f.text(name))
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    fn ty(&mut self, ty: IrType) -> &mut Self {
        put_type(&mut self.template.text, self.f.types(), ty);
        self
    }

    fn gives(&mut self, ty: IrType) -> &mut Self {
        self.template.result = aggregate(self.f.types(), ty);
        self
    }

    fn attributes(&mut self, list: &[Attribute], place: AttributePlace) -> &mut Self {
        put_attributes(&mut self.template.text, list, place);
        self
    }

    fn gap(&mut self, ty: IrType) -> &mut Self {
        self.template.text.push(b' ');
        self.template.gap(aggregate(self.f.types(), ty));
        self
    }

    fn value(&mut self, ty: IrType) -> &mut Self {
        self.ty(ty).gap(ty)
    }

    fn align(&mut self, bytes: u64) -> &mut Self {
        if bytes == 0 { self } else { self.put(", align ").number(bytes) }
    }

    fn construct(&mut self, construct: &Construct, flags: InstFlags) -> &mut Self {
        match *construct {
            Construct::Parameter { ty, label: Label::Number(number) } => self.gives(ty).put("%").number(number),
            Construct::Parameter { ty, label: Label::Name(name) } => {
                let name = crate::quote(self.f.text(name));
                self.gives(ty).put("%").put(&name)
            }
            Construct::Element(ty) => self.ty(ty),
            Construct::Alloca { ty, count, align, address_space, is_inalloca, is_swifterror } => {
                self.put("alloca ").put_if(is_inalloca, "inalloca ").put_if(is_swifterror, "swifterror ").ty(ty);
                if let Some(count) = count {
                    self.put(", ").value(count);
                }
                self.align(align);
                if address_space == 0 { self } else { self.put(", addrspace(").number(address_space).put(")") }
            }
            Construct::Call(ref call) => self.call(call, flags),
            Construct::InvokeResult(ty) => self.gives(ty).put("result of invoke"),
            Construct::Return(IrType::Void) => self.put("ret void"),
            Construct::Return(ty) => self.put("ret ").value(ty),
            Construct::Resume(ty) => self.put("resume ").value(ty),
            Construct::Unreachable => self.put("unreachable"),
            Construct::Load { ty, pointer, align, is_volatile } => {
                self.gives(ty).put("load ").put_if(is_volatile, "volatile ").ty(ty);
                self.put(", ").value(pointer).align(align)
            }
            Construct::Store { ty, pointer, align, is_volatile } => {
                self.put("store ").put_if(is_volatile, "volatile ").value(ty).put(", ").value(pointer).align(align)
            }
            Construct::Fence { ordering, scope: Name::NONE } => self.put("fence ").put(ordering.name()),
            Construct::Fence { ordering, scope } => {
                self.put("fence syncscope(").name(scope).put(") ").put(ordering.name())
            }
            Construct::LandingPad { ty, is_cleanup, ref clauses } => {
                self.gives(ty).put("landingpad ").ty(ty).put_if(is_cleanup, CONTINUATION).put_if(is_cleanup, "cleanup");
                clauses.iter().fold(self, |this, clause| match *clause {
                    Clause::Catch(ty) => this.put(CONTINUATION).put("catch ").value(ty),
                    Clause::Filter(ty, array) => this.put(CONTINUATION).put("filter ").ty(ty).put(" ").name(array),
                })
            }
            Construct::VaArg { list, ty } => self.gives(ty).put("va_arg ").value(list).put(", ").ty(ty),
            Construct::PtrToAddr { pointer, ty } => self.put("ptrtoaddr ").value(pointer).put(" to ").ty(ty),
            Construct::DebugRecord { kind, ref arguments } => {
                self.put("#").name(kind).put("(").arguments(arguments, "", &[]).put(")")
            }
        }
    }

    fn call(&mut self, call: &Call, flags: InstFlags) -> &mut Self {
        if call.tail != TailKind::NONE {
            self.put(call.tail.name()).put(" ");
        }
        self.gives(call.result).put(if call.is_invoke { "invoke" } else { "call" });
        put_flags(&mut self.template.text, flags);
        self.attributes(&call.attributes, AttributePlace::RESULT);
        if let Some(space) = call.address_space {
            self.put(" addrspace(").number(space).put(")");
        }
        self.put(" ").ty(call.function_type.unwrap_or(call.result));
        match call.assembly.get() {
            Some(assembly) => self.put(" ").name(assembly),
            None => self.gap(IrType::Void),
        };
        self.put("(").arguments(&call.arguments, "metadata ", &call.attributes);
        self.put_if(call.forwards_varargs && !call.arguments.is_empty(), ", ").put_if(call.forwards_varargs, "...");
        self.put(")").attributes(&call.attributes, AttributePlace::FUNCTION);
        for (index, (tag, values)) in call.bundles.iter().enumerate() {
            self.put(if index == 0 { " [ " } else { ", " }).name(*tag);
            self.put("(").arguments(values, "metadata ", &[]).put(")");
        }
        self.put_if(!call.bundles.is_empty(), " ]");
        if call.is_invoke {
            self.put(" to label").gap(IrType::Void).put(" unwind label").gap(IrType::Void)
        } else {
            self
        }
    }

    fn arguments(&mut self, arguments: &[Argument], before_metadata: &str, attributes: &[Attribute]) -> &mut Self {
        for (index, argument) in (0..).zip(arguments) {
            self.put_if(index > 0, ", ");
            match *argument {
                Argument::Value(ty) => self.ty(ty).attributes(attributes, AttributePlace(index)).gap(ty),
                Argument::WrappedValue(ty) => self.put(before_metadata).value(ty),
                Argument::Metadata(text) => self.put(before_metadata).name(text),
                Argument::ValueList(ref types) => {
                    self.put(before_metadata).put("!DIArgList(");
                    types.iter().enumerate().for_each(|(nth, &ty)| _ = self.put_if(nth > 0, ", ").value(ty));
                    self.put(")")
                }
            };
        }
        self
    }
}
