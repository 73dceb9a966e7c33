//! Reads a rule.

use super::{Rule, Term};
use mirplug_abi::{Namespace, Opcode, Properties, Reg};
use mirplug_target::{Subtarget, did_you_mean};

type Result<T> = std::result::Result<T, String>;

/// Each doubles the ways in which a pattern is tried.
const MOST_SWAPS: u32 = 8;
const MOST_DEPTH: usize = 32;

struct Parser<'t> {
    target: &'static Subtarget,
    rest: &'t str,
    is_result: bool,
    /// Each with whether it is a constant.
    names: Vec<(&'t str, bool)>,
    computed_count: usize,
    swap_count: u32,
}

pub(super) fn parse(target: &'static Subtarget, text: &str) -> Result<Rule> {
    let mut parser =
        Parser { target, rest: text, is_result: false, names: Vec::new(), computed_count: 0, swap_count: 0 };
    let pattern = parser.term(0)?;
    if !matches!(pattern, Term::Inst { .. }) {
        return Err("a pattern starts with an opcode and its inputs in parentheses".into());
    }
    parser.is_result = true;
    let result = parser.eat("=>").then(|| parser.term(0)).transpose()?;
    if !parser.rest.trim().is_empty() {
        return Err(format!("`{}` is left over", parser.rest.trim()));
    }
    let Parser { names, computed_count, swap_count, .. } = parser;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(Rule { text, pattern, result, capture_count: names.len(), computed_count, swap_count })
}

/// Whether an opcode does more than compute its results.
pub(super) fn has_effects(properties: Properties) -> bool {
    use Properties as P;
    properties.has(P::MAY_LOAD | P::MAY_STORE | P::SIDE_EFFECTS | P::CALL | P::TERMINATOR | P::CONVERGENT)
}

impl<'t> Parser<'t> {
    fn eat(&mut self, mark: &str) -> bool {
        self.rest.trim_start().strip_prefix(mark).inspect(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> Result<&'t str> {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) =
            rest.split_at(rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len()));
        if word.is_empty() { Err(format!("a name or a number must come before `{rest}`")) } else { Ok(word) }
    }

    fn find(&self, space: Namespace, name: &str) -> Result<u32> {
        let hint = || did_you_mean(name, self.target.names(space));
        self.target.find(space, name).ok_or_else(|| format!("the target has no {} `{name}`{}", space.name(), hint()))
    }

    fn term(&mut self, depth: usize) -> Result<Term> {
        if self.eat("$") {
            let name = self.word()?;
            return if name == "noreg" { Ok(0) } else { self.find(Namespace::REGISTER, name) }
                .map(|it| Term::Register(Reg(it)));
        } else if self.eat("#") {
            return if self.is_result && self.eat("(") {
                self.computed()
            } else {
                self.word().and_then(|name| self.name(name, true))
            };
        }
        let (is_negative, word) = (self.eat("-"), self.word()?);
        if is_negative || word.starts_with(|first: char| first.is_ascii_digit()) {
            let digits = word.replace('_', "");
            let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
            let size = size.map_err(|_| format!("`{word}` is no number"))? as i64;
            return Ok(Term::Literal(if is_negative { size.wrapping_neg() } else { size }));
        }
        match word {
            _ if self.eat("(") => self.inst(word, depth),
            "_" if !self.is_result => Ok(Term::Anything),
            name => self.name(name, false),
        }
    }

    fn name(&mut self, name: &'t str, is_constant: bool) -> Result<Term> {
        let known = self.names.iter().position(|(known, _)| *known == name);
        if known.is_none() && self.is_result {
            return Err(format!("the pattern has no `{name}`"));
        }
        let index = known.unwrap_or_else(|| {
            self.names.push((name, is_constant));
            self.names.len() - 1
        });
        match (self.names[index].1, is_constant) {
            (true, true) => Ok(Term::Constant(index)),
            (false, false) => Ok(Term::Operand(index)),
            _ => Err(format!("`{name}` has a `#` in one place and not in another")),
        }
    }

    /// What stands in the parentheses is the pass's business.
    fn computed(&mut self) -> Result<Term> {
        let mut depth = 1;
        let end = self.rest.find(|mark| {
            depth += i32::from(mark == '(') - i32::from(mark == ')');
            depth == 0
        });
        self.rest = &self.rest[end.ok_or("a `#(` is not closed")? + 1..];
        self.computed_count += 1;
        Ok(Term::Computed(self.computed_count - 1))
    }

    fn inst(&mut self, name: &str, depth: usize) -> Result<Term> {
        let (opcode, mut inputs) = (Opcode(self.find(Namespace::OPCODE, name)?), Vec::new());
        while !self.eat(")") {
            if depth == MOST_DEPTH || (!inputs.is_empty() && !self.eat(",")) {
                return Err(format!("the inputs of {name} lack a `,` or a `)`, or lie too deep"));
            }
            inputs.push(self.term(depth + 1)?);
        }
        let info = self.target.opcode_info(opcode);
        let (wanted, is_variadic) =
            (usize::from(info.operand_count - info.def_count), info.properties.has(Properties::VARIADIC));
        if inputs.len() != wanted && !is_variadic {
            return Err(format!(
                "{name} has {wanted} inputs, and not {}; `mirplug target {name}` shows them",
                inputs.len()
            ));
        } else if (self.is_result || depth > 0) && info.def_count != 1 {
            return Err(format!("{name} does not have just one result"));
        } else if self.is_result && has_effects(info.properties) {
            return Err(format!("{name} does more than compute a value"));
        }
        let is_generic_pair = info.properties.has(Properties::GENERIC) && info.properties.has(Properties::COMMUTABLE);
        let may_swap =
            !self.is_result && inputs.len() >= 2 && (is_generic_pair || self.target.opcodes_with("swappable")(opcode));
        if may_swap && self.swap_count == MOST_SWAPS {
            return Err(format!("a pattern has at most {MOST_SWAPS} instructions that commute"));
        }
        let swap = u32::from(may_swap) << self.swap_count;
        self.swap_count += u32::from(may_swap);
        Ok(Term::Inst { opcode, inputs, swap })
    }
}
