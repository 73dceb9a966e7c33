//! Rewrite rules: their language, their matcher, and the one driver that applies them.

mod driver;
mod matcher;
mod syntax;

pub(crate) use driver::Driver;
pub(crate) use matcher::{Match, Purpose};

use mirplug_abi::{Opcode, Reg};
use mirplug_target::Subtarget;

/// A pattern or a result.
pub(crate) enum Term {
    Inst {
        opcode: Opcode,
        inputs: Vec<Term>,
        /// In a pattern, the bit that says whether to try the first two inputs the other way round; or 0.
        swap: u32,
    },
    /// Any operand, by its number among the captures.
    Operand(usize),
    /// A constant, likewise.
    Constant(usize),
    /// A constant that the pass works out, by its number among those.
    Computed(usize),
    Literal(i64),
    Register(Reg),
    Anything,
}

impl Term {
    /// Itself, and then all that lie within it.
    fn parts(&self) -> Vec<&Self> {
        let inputs = if let Self::Inst { inputs, .. } = self { &inputs[..] } else { &[] };
        [self].into_iter().chain(inputs.iter().flat_map(Self::parts)).collect()
    }
}

pub(crate) struct Rule {
    pub text: String,
    pattern: Term,
    /// None for a pattern alone.
    result: Option<Term>,
    capture_count: usize,
    pub computed_count: usize,
    swap_count: u32,
}

pub(crate) struct Rules {
    pub target: &'static Subtarget,
    pub all: Vec<Rule>,
}

impl Rules {
    pub fn compile<'t>(target: &'static Subtarget, texts: impl Iterator<Item = &'t str>) -> Result<Self, String> {
        let parse = |text| syntax::parse(target, text).map_err(|reason| format!("in the rule `{text}`: {reason}"));
        Ok(Self { target, all: texts.map(parse).collect::<Result<_, _>>()? })
    }
}
