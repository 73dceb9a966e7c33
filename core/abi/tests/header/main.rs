//! Generates `include/mirplug.h` from this crate's sources. `BLESS=1` rewrites it.
//!
//! cbindgen cannot see through our macros on stable Rust, nor carry the doc comments that state threads and lifetimes.

mod items;
mod spelling;

use items::Header;
use std::fs;
use std::path::Path;
use std::process::Command;

/// In an order in which each record comes after those that it holds.
const SOURCES: &[&str] = &[
    "handle",
    "opcode",
    "types",
    "operand",
    "memory",
    "operation",
    "target",
    "function",
    "plugin",
    "tables",
    "machine",
    "module",
    "edges",
    "constants",
    "frame",
    "generic",
    "llvm_ir",
    "notes",
    "idioms",
    "unwind",
    "labels",
    "questions",
    "rules",
];

fn crate_file(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn generate() -> Header {
    let mut header = Header::default();
    for name in SOURCES {
        let source = fs::read_to_string(crate_file(&format!("src/{name}.rs"))).unwrap();
        syn::parse_file(&source).unwrap().items.iter().for_each(|item| header.add(item));
    }
    header
}

#[test]
fn the_header_is_up_to_date() {
    let text = include_str!("frame.h").replace("/* CONTRACT */\n", &generate().contract());
    if std::env::var_os("BLESS").is_some() {
        fs::write(crate_file("include/mirplug.h"), text).unwrap();
    } else {
        assert!(text == mirplug_abi::C_HEADER, "run `BLESS=1 cargo test -p mirplug-abi --test header`");
    }
}

/// A C compiler must give each record that the tables reach the size that Rust gives it.
#[test]
fn c_agrees_on_the_size_of_each_record() {
    use abi_stable::type_layout::TypeLayout;
    fn visit(layout: &'static TypeLayout, seen: &mut Vec<&'static TypeLayout>) {
        if !seen.iter().any(|known| known.get_utypeid() == layout.get_utypeid()) {
            seen.push(layout);
            for field in
                layout.get_fields().iter().flat_map(|fields| fields.iter()).chain(layout.phantom_fields().iter())
            {
                visit(field.layout(), seen);
                for function in field.function_range().iter() {
                    function.param_type_layouts.iter().for_each(|layout| visit(layout(), seen));
                    function.return_type_layout().into_iter().for_each(|layout| visit(layout(), seen));
                }
            }
        }
    }
    let mut seen = Vec::new();
    mirplug_abi::layout::LAYOUTS.iter().for_each(|table| visit(table.layout, &mut seen));
    seen.retain(|layout| {
        layout.package().as_str() == "mirplug-abi" && !["AllTables", "Array", "Opaque"].contains(&layout.name())
    });
    assert!(seen.len() > 60, "only {} records were reached", seen.len());
    let claim = |layout: &&TypeLayout| {
        format!("_Static_assert(sizeof(Mp{0}) == {1}, \"{0}\");\n", layout.name(), layout.size())
    };
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("sizes.c");
    // A macro is only compiled where it is used.
    let contract = generate().contract();
    let macros = contract.lines().filter_map(|line| line.strip_prefix("#define ")?.split(' ').next());
    let uses = macros.map(|name| format!("_Static_assert(sizeof({name}), \"{name}\");\n"));
    fs::write(&source, mirplug_abi::C_HEADER.to_owned() + &seen.iter().map(claim).chain(uses).collect::<String>())
        .unwrap();
    let flags = ["-std=c11", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"];
    let output = Command::new("cc").args(flags).arg(source).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
