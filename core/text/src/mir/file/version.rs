//! Tells which LLVM printed a file.

use super::changes::NEWER_LLVM;
use crate::scanner::Scanner;
use memchr::memmem;

/// The LLVM that printed `function`, the text of a file's first one. `None` for LLVM 22, or if nothing tells.
/// Any from LLVM 23 on counts as that one.
pub(super) fn printer_of(function: &str, module: &str) -> Option<u32> {
    let header = memmem::find(function.as_bytes(), b"\nbody:").map_or(function, |body| &function[..body]);
    let value_of =
        |key: &str| Some(header[memmem::find(header.as_bytes(), key.as_bytes())? + key.len()..].trim_start());
    if value_of("\nhasEHCatchret:").is_some() {
        Some(if value_of("\nhasFakeUses:").is_some() { 20 } else { 19 })
    } else if value_of(" savePoint:").is_some_and(|value| value.starts_with('\'')) {
        // LLVM 22 made it a list.
        Some(21)
    } else if value_of(" framePointerPolicy:").is_some() {
        Some(NEWER_LLVM)
    } else {
        // Another llc than the producer of the IR may have printed the file, so that counts only where no key would show.
        let has_every_key = value_of(" cvBytesOfCalleeSavedRegisters:").is_some();
        (!has_every_key && producer(module)? >= NEWER_LLVM).then_some(NEWER_LLVM)
    }
}

/// The major version of the clang that made a module.
fn producer(module: &str) -> Option<u32> {
    const IDENT: &[u8] = b"clang version ";
    let metadata = memmem::find(module.as_bytes(), b"!llvm.ident")?;
    let version = metadata + memmem::find(&module.as_bytes()[metadata..], IDENT)? + IDENT.len();
    Scanner::new(module, version..module.len()).unsigned().ok()
}
