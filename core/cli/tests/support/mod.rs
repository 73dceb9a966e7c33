//! Runs mirplug and LLVM's tools for the tests.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod programs;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Once;

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Run {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self.out
    }

    /// The message of a run that must have failed with `status`, and written nothing.
    #[track_caller]
    pub fn failure(self, status: i32) -> String {
        assert_eq!((self.status, self.out.as_str()), (Some(status), ""), "{}", self.err);
        self.err
    }
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

/// Runs a program in `fixtures/`.
pub fn run(program: &Path, arguments: &[&str], input: &str) -> Run {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(fixtures())
        .env_remove("MIRPLUG_LOG")
        .env("TMPDIR", env!("CARGO_TARGET_TMPDIR"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it starts");
    let mut stdin = child.stdin.take().expect("its input is piped");
    let output = std::thread::scope(|scope| {
        // It may exit without reading.
        scope.spawn(move || _ = stdin.write_all(input.as_bytes()));
        child.wait_with_output().expect("it ends")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
}

pub fn mirplug(arguments: &[&str], input: &str) -> Run {
    build_libraries();
    run(Path::new(env!("CARGO_BIN_EXE_mirplug")), arguments, input)
}

/// `cargo test` builds no `cdylib`, and a stale stock library beside the binary would win over the built-in pass.
fn build_libraries() {
    static BUILT: Once = Once::new();
    BUILT.call_once(|| {
        let release = if cfg!(debug_assertions) { None } else { Some("--release") };
        let arguments: Vec<_> = ["build", "--workspace", "--lib", "--quiet"].into_iter().chain(release).collect();
        run(Path::new(env!("CARGO")), &arguments, "").success();
    });
}

/// The path of one of the workspace's plugin libraries.
pub fn library(name: &str) -> String {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    build_libraries();
    Path::new(env!("CARGO_BIN_EXE_mirplug"))
        .with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
        .display()
        .to_string()
}

/// The folder of LLVM 22's tools, if they are installed. `MIRPLUG_LLVM_BIN` names it, and makes it mandatory.
pub fn llvm_folder() -> Option<PathBuf> {
    let debian = || Some(PathBuf::from("/usr/lib/llvm-22/bin")).filter(|folder| folder.join("FileCheck").exists());
    std::env::var_os("MIRPLUG_LLVM_BIN").map(PathBuf::from).or_else(debian)
}

/// Runs one of LLVM's tools, with limits, since some of its passes can loop until memory runs out.
pub fn llvm(tool: &str, arguments: &[&str], input: &str) -> Run {
    let tool = llvm_folder().expect("LLVM 22 is installed").join(tool).display().to_string();
    let limited = ["-c", "ulimit -v 8000000 && exec timeout 120 \"$@\"", "sh", &tool];
    run(Path::new("sh"), &[&limited, arguments].concat(), input)
}

/// Runs a program as every machine does. `lli` uses the host's features unless the module itself names a triple, and with
/// AVX-512 it gets some vector compresses wrong.
pub fn lli(program: &str) -> Run {
    let rest: Vec<_> = program.lines().filter(|line| !line.starts_with("target triple")).collect();
    let triple = format!("target triple = \"{}-unknown-linux-gnu\"", std::env::consts::ARCH);
    llvm("lli", &["-O0"], &format!("{triple}\n{}\n", rest.join("\n")))
}

/// A folder to run shell commands in.
pub struct Scratch {
    pub folder: tempfile::TempDir,
    /// A folder of more programs.
    pub tools: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().expect("there is room for a folder"), tools: "/usr/bin".into() }
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).expect("the folder is ours");
    }

    /// `mirplug` is on the path. `$L` is its folder, `$F` the fixtures', and `$BUILD_C` compiles a plugin.
    pub fn sh(&self, commands: &str) -> Run {
        let libraries = Path::new(&library("probe")).with_file_name("");
        let (here, cache) = (self.folder.path().display(), env!("CARGO_TARGET_TMPDIR"));
        let script = format!(
            r#"set -e; ulimit -v 8000000; cd '{here}'; L='{}' F='{}'
            export PATH="$L:{}:$PATH" TMPDIR='{here}' MIRPLUG_CACHE='{cache}/cache'
            BUILD_C="cc -std=c11 -O1 -Wall -Wextra -pedantic -Werror -shared -fPIC -I$F/../core/abi/include"
            {commands}"#,
            libraries.display(),
            fixtures().display(),
            self.tools.display(),
        );
        run(Path::new("sh"), &["-c", &script], "")
    }
}
