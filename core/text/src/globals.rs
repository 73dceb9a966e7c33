//! Writes the globals that passes have added, as LLVM IR.

use crate::diagnostic::fail;
use crate::output::Output;
use crate::scanner::{Scanner, unquote};
use crate::{Result, quote};
use mirplug_abi::{GlobalFlags, Linkage};
use mirplug_ir::{Global, Globals, Piece};

/// A line for each of `globals`, to go at the end of `module`. A declaration of what the module has is left out.
pub(crate) fn lines(module: &str, globals: &Globals) -> Result<Vec<String>> {
    if globals.list().is_empty() {
        return Ok(Vec::new());
    }
    let taken: hashbrown::HashSet<_> = module.lines().filter_map(name_on).map(unquote).collect();
    let mut lines = Vec::new();
    for global in globals.list() {
        if !taken.contains(global.name.as_str()) {
            lines.push(line(global, globals));
        } else if global.linkage != Linkage::DECLARATION {
            return fail(None, format!("a pass added the global `{}`, but the module has that name", global.name));
        }
    }
    Ok(lines)
}

/// The global or function that a line of LLVM IR declares.
fn name_on(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let at = line.find('@').filter(|&at| at == 0 || line.starts_with("define") || line.starts_with("declare"))?;
    Scanner::new(line, at + 1..line.len()).symbol().ok()
}

fn line(global: &Global, all: &Globals) -> String {
    let linkage = match global.linkage {
        Linkage::EXTERNAL => "",
        Linkage::DECLARATION => "external ",
        Linkage::WEAK => "weak ",
        Linkage::INTERNAL => "internal ",
        _ => "private ",
    };
    let hidden = if global.flags.has(GlobalFlags::HIDDEN) { "hidden " } else { "" };
    let space = Some(global.address_space).filter(|&space| space != 0);
    let space = space.map(|space| format!("addrspace({space}) ")).unwrap_or_default();
    let nature = if global.flags.has(GlobalFlags::CONSTANT) { "constant" } else { "global" };
    let (types, values): (Vec<_>, Vec<_>) = global.pieces.iter().map(|piece| typed(piece, all)).unzip();
    let fields: Vec<_> = types.iter().zip(values).map(|(ty, value)| format!("{ty} {value}")).collect();
    let value = match global.linkage {
        Linkage::DECLARATION => "i8".to_owned(),
        _ => format!("<{{ {} }}> <{{ {} }}>", types.join(", "), fields.join(", ")),
    };
    let section = Some(&global.section).filter(|section| !section.is_empty());
    let section = section.map(|section| format!(", section {}", string(section.as_bytes()))).unwrap_or_default();
    format!("@{} = {linkage}{hidden}{space}{nature} {value}{section}, align {}", quote(&global.name), global.align)
}

fn typed(piece: &Piece, all: &Globals) -> (String, String) {
    match piece {
        Piece::Bytes(bytes) => (format!("[{} x i8]", bytes.len()), format!("c{}", string(bytes))),
        Piece::Zeros(count) => (format!("[{count} x i8]"), "zeroinitializer".into()),
        Piece::Integer(size, value) => (format!("i{}", size * 8), value.to_string()),
        Piece::Pointer(name) => {
            let space = all.get(name).map(|target| target.address_space).filter(|&space| space != 0);
            (space.map_or("ptr".into(), |space| format!("ptr addrspace({space})")), format!("@{}", quote(name)))
        }
    }
}

fn string(bytes: &[u8]) -> String {
    let mut out = Vec::new();
    out.put_quoted(bytes);
    String::from_utf8_lossy(&out).into_owned()
}
