//! What a change in an attribute means.

use mirplug_abi::AttributePlace;
use mirplug_ir::llvm_ir::{Attribute, AttributeSyntax};
use mirplug_text::ll::Resolver;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Advice, which may come and go.
    Hint,
    /// A promise about a value. Like any promise, it may be dropped but not added.
    ValuePromise,
    /// A promise about what a callee does.
    EffectPromise,
    /// A promise that the interpreter cannot try.
    OtherPromise,
    /// It says how values are passed.
    Passing,
    /// Anything else, which must stay as it is.
    Unknown,
}

pub(crate) fn role(attribute: &Attribute) -> Role {
    let is_argument = !matches!(attribute.place, AttributePlace::RESULT | AttributePlace::FUNCTION);
    match &*attribute.key {
        _ if attribute.syntax == AttributeSyntax::Quoted => Role::Unknown,
        "cold" | "hot" | "inlinehint" | "minsize" | "optsize" | "ccc" => Role::Hint,
        "noundef" | "nonnull" | "align" | "range" | "nofpclass" | "dereferenceable" | "dereferenceable_or_null" => {
            Role::ValuePromise
        }
        "memory"
        | "readnone"
        | "readonly"
        | "writeonly"
        | "argmemonly"
        | "inaccessiblememonly"
        | "nocapture"
        | "inaccessiblemem_or_argmemonly"
        | "nounwind"
        | "willreturn"
        | "noreturn" => Role::EffectPromise,
        "captures" if attribute.value == "none" => Role::EffectPromise,
        "captures"
        | "noalias"
        | "nofree"
        | "nosync"
        | "nocallback"
        | "norecurse"
        | "mustprogress"
        | "returned"
        | "writable"
        | "initializes"
        | "dead_on_unwind"
        | "dead_on_return"
        | "speculatable"
        | "allocsize"
        | "nocreateundeforpoison" => Role::OtherPromise,
        "zeroext" | "signext" | "inreg" | "byval" | "sret" | "nest" | "inalloca" | "preallocated" | "swiftself"
        | "swiftasync" | "swifterror"
            if is_argument =>
        {
            Role::Passing
        }
        _ => Role::Unknown,
    }
}

/// Equal only for attributes that say the same of the same thing.
pub(crate) fn identity(attribute: &Attribute, resolver: &mut Resolver) -> String {
    let Attribute { place, syntax, key, value } = attribute;
    let own = match syntax {
        AttributeSyntax::Quoted => format!("\"{key}\"=\"{value}\""),
        _ if value.is_empty() => key.to_string(),
        _ => format!("{key}({})", resolver.resolve(value)),
    };
    match *place {
        AttributePlace::FUNCTION | AttributePlace::RESULT => format!("`{own}` on the {place:?}"),
        AttributePlace(number) => format!("`{own}` on argument {number}"),
    }
}
