//! `mirplug new`: a project with a working pass and a test.

use crate::args::{Language, New};
use crate::failure::{Failure, print};
use crate::shell::quoted;
use std::path::Path;
use std::{fs, io};

/// A path in the project, and its text.
type File = (&'static str, &'static str);

macro_rules! templates {
    ($($path:literal: $template:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../templates/", $template)))),*] };
}

const TEST: &[File] =
    templates!["tests/increments.mir": "increments.mir", "tests/increments.mir.expected": "increments.mir.expected"];
const RUST: &[File] = templates![
    "Cargo.toml": "rust/manifest.toml",
    ".gitignore": "rust/gitignore",
    "src/lib.rs": "rust/lib.rs",
    "benches/pass.rs": "rust/bench.rs",
    "mirplug/abi/Cargo.toml": "rust/abi.toml",
    "mirplug/sdk/Cargo.toml": "rust/sdk.toml",
];
const NATIVE: &[File] =
    templates!["Makefile": "c/Makefile", "CMakeLists.txt": "c/CMakeLists.txt", ".gitignore": "c/gitignore"];
const C: &[File] = templates!["pass.c": "c/pass.c"];
const CPP: &[File] = templates!["pass.cpp": "c/pass.cpp"];
const HEADER: &[File] = &[("mirplug/mirplug.h", mirplug_abi::C_HEADER)];
/// The SDK's sources. A project has a copy of its own, so it builds whatever becomes of this mirplug.
const SDK: &[File] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// Names that cargo refuses, or that the project's own dependencies have.
const TAKEN: [&str; 16] = [
    "abi_stable",
    "alloc",
    "build",
    "core",
    "criterion",
    "deps",
    "examples",
    "incremental",
    "log",
    "mirplug_abi",
    "mirplug_sdk",
    "none",
    "proc_macro",
    "smallvec",
    "std",
    "test",
];

pub fn run(args: &New) -> Result<(), Failure> {
    let name = args.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let library = name.replace('-', "_");
    let is_word = library.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    if !is_word || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        return Err(Failure::usage(format_args!(
            "`{name}` cannot name a pass: use small letters, digits, `-` and `_`, with a letter first"
        )));
    } else if TAKEN.contains(&library.as_str()) {
        return Err(Failure::usage(format_args!("the name `{name}` is taken; choose another")));
    } else if args.path.exists() && fs::read_dir(&args.path).map_or(true, |mut entries| entries.next().is_some()) {
        return Err(Failure::message(format_args!("{} exists already", args.path.display())));
    }
    let (templates, copied, [language, source, compile], build, built): (&[&[File]], _, _, _, _) = match args.lang {
        Language::Rust => (&[TEST, RUST], SDK, [""; 3], "cargo build", "target/debug"),
        Language::C => (&[TEST, NATIVE, C], HEADER, ["C", "pass.c", "$(CC) -std=c11 $(CFLAGS)"], "make", "build"),
        Language::Cpp => {
            (&[TEST, NATIVE, CPP], HEADER, ["CXX", "pass.cpp", "$(CXX) -std=c++17 $(CXXFLAGS)"], "make", "build")
        }
    };
    let blanks = [
        ("@NAME@", name),
        ("@LIBRARY@", &library),
        ("@LANGUAGE@", language),
        ("@SOURCE@", source),
        ("@COMPILE@", compile),
        ("@VERSION@", env!("CARGO_PKG_VERSION")),
    ];
    let filled = templates.concat().into_iter().map(|(path, text)| {
        (path, blanks.iter().fold(text.to_owned(), |text, (blank, value)| text.replace(blank, value)))
    });
    for (path, text) in filled.chain(copied.iter().map(|&(path, text)| (path, text.to_owned()))) {
        let path = args.path.join(path);
        write(&path, &text).map_err(|error| Failure::io(&format!("write {}", path.display()), &error))?;
    }
    let (folder, library) =
        (quoted(args.path.display().to_string()), format!("{built}/lib{library}{}", std::env::consts::DLL_SUFFIX));
    print(&format!(
        "Made the pass `{name}`. Next:\n\n  cd {folder}\n  {build}\n  mirplug test -l {library} tests\n  \
         mirplug cc -l {library} -p {name} --at pre-emit --check -- clang -O2 -c yours.c\n"
    ))
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
