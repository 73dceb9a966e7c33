//! What an operand that is no virtual register stands for, in terms that hold in any file.

use mirplug_abi::{Namespace, Operand, OperandKind as Kind};
use mirplug_ir::Function;
use mirplug_text::ll::{self, Resolver};

/// Equal only for operands that mean the same. Numbered objects count by their numbers.
pub(crate) fn identity(f: &Function, operand: Operand, resolver: &mut Resolver) -> String {
    let (text, value) = (f.text(operand.name().unwrap_or_default()), operand.value);
    let own = match operand.kind {
        Kind::REGISTER => f.reg_name(mirplug_abi::Reg(operand.id)),
        Kind::IMMEDIATE => value.to_string(),
        Kind::SUBREG_INDEX => f.name_of(Namespace::SUBREG, operand.sub_reg().0).to_owned(),
        Kind::FLOAT => format!("{:?}", f.float(operand).map(|float| (float.format, float.to_bits()))),
        Kind::WIDE_INTEGER => format!("i{value} {:?}", f.wide_integer(operand)),
        Kind::SHUFFLE_MASK => format!("{:?}", f.shuffle_mask(operand)),
        Kind::STACK_OBJECT => format!("%stack.{}", operand.id),
        Kind::BLOCK => format!("%bb.{:?}", f.blocks().position(|block| block.0 == operand.id)),
        Kind::GLOBAL => format!("{} {value:+}", ll::global_key(text)),
        Kind::INTRINSIC => text.to_owned(),
        Kind::IR_TEXT => resolver.resolve(ll::operand_text(f, operand)),
        Kind::METADATA => resolver.resolve(text),
        kind if operand.name().is_some() => format!("{kind:?} {text} {value:+}"),
        kind => format!("{kind:?} {} {value}", operand.id),
    };
    match f.target_flags(operand) {
        Some(flags) => format!("target-flags({flags}) {own}"),
        None => own,
    }
}
