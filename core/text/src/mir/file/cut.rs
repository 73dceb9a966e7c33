//! Finds out whether a file ends inside its LLVM IR. Only a file with no machine functions can, so no other pays for it.

use crate::diagnostic::fail;
use crate::scanner::{Charset, Scanner, unquote};
use crate::{Diagnostic, Result, ll};
use hashbrown::HashSet;
use mirplug_target::TargetSpec;
use std::ops::Range;

const HINT: &str = "is the file cut short?";

/// `module` runs from the `|` of the IR to the end of its document.
pub(super) fn check_is_whole(text: &str, module: Range<usize>) -> Result {
    let mut s = Scanner::new(text, module.clone());
    s.take_line();
    // A comment of YAML may follow the IR.
    let end = text[s.at..module.end].find("\n#").map_or(module.end, |at| s.at + at + 1);
    let ir = &text[s.at..end];
    let checked = ll::File::split(ir, &TargetSpec::default()).and_then(|_| check_last_line(ir));
    checked.and_then(|()| check_references(ir)).map_err(|error| {
        let message = if error.message.ends_with('?') { error.message } else { format!("{}; {HINT}", error.message) };
        Diagnostic::error(s.at + error.at.unwrap_or(ir.len()), message).into()
    })
}

/// Brackets and quotes are known to be closed, which leaves a last line that has no line end, and stops outside any.
fn check_last_line(ir: &str) -> Result {
    let mut s = Scanner::new(ir, ir.rfind('\n').map_or(0, |at| at + 1)..ir.len());
    s.skip_spaces();
    let (at, line) = (s.at, ir[s.at..].trim_end());
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    let value = line.split_once('=').map(|(_, value)| value.trim());
    let has_comment = line.split('"').step_by(2).any(|unquoted| unquoted.contains(';'));
    let is_whole = match (s.peek(), s.peek_word()) {
        _ if line.is_empty() || has_comment => true,
        _ if line.ends_with([',', '=', '#', '!']) => false,
        (_, "declare") => line.contains('@') && line.contains('('),
        (_, "target" | "source_filename" | "module") => line.ends_with('"'),
        (_, "attributes") => line.ends_with('}'),
        (b'!', _) => value.is_some() && line.ends_with(['}', ')']),
        (b'$', _) => value.is_some_and(|value| value.contains(' ')),
        (b'%', _) if !line.ends_with(['}', ')']) => value.is_some_and(|value| value.contains(' ')),
        (b'@', _) => {
            let mut words =
                line.split(' ').skip_while(|&word| !matches!(word, "global" | "constant" | "alias" | "ifunc"));
            let is_property = line.strip_suffix(last_word).is_some_and(|before| before.ends_with(", "));
            words.nth(1).is_some()
                && !(is_property
                    && last_word != "comdat"
                    && ["align", "section", "comdat"].iter().any(|name| name.starts_with(last_word)))
        }
        // No entity is one word, though the end of a function may be one mark.
        (_, word) => word != line,
    };
    if is_whole { Ok(()) } else { fail(at, "this line of LLVM IR is unfinished") }
}

/// LLVM prints metadata and declarations after their uses, so a cut between two lines leaves some undefined.
fn check_references(ir: &str) -> Result {
    static DULL: Charset = Charset::all_but(b"@!\";/");
    let (mut defined, mut used) = (HashSet::new(), Vec::new());
    let (mut s, mut names_function) = (Scanner::new(ir, 0..ir.len()), false);
    while !s.is_done() {
        let skipped = s.take(&DULL);
        names_function |= skipped.split_whitespace().any(|word| matches!(word, "define" | "declare"));
        let (at, mark) = (s.at, s.peek());
        match mark {
            b'"' => s.at += memchr::memchr(b'"', &s.rest()[1..]).map_or(1, |length| length + 2),
            b';' => _ = s.take_line(),
            b'/' if s.block_comment().is_some() => {}
            b'@' | b'!' if mark == b'@' || s.peek_at(1).is_ascii_digit() => {
                s.at += 1;
                let name = (mark, unquote(s.symbol()?));
                if (mark == b'@' && std::mem::take(&mut names_function)) || s.eat_mark(b'=') {
                    defined.insert(name);
                } else {
                    used.push((at, name));
                }
            }
            _ => s.at += 1,
        }
    }
    // LLVM declares an intrinsic itself.
    match used.iter().find(|(_, name)| !defined.contains(name) && !name.1.starts_with("llvm.")) {
        Some((at, (mark, name))) => fail(*at, format!("`{}{name}` is never defined", char::from(*mark))),
        None => Ok(()),
    }
}
