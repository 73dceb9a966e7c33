//! Passes inside a stable rustc, which has no flag that loads a plugin.

use super::command::CommandLine;
use super::job::Job;
use super::outputs::Outputs;
use super::session::Session;
use super::tool::Tool;
use crate::failure::Failure;
use mirplug_bridge::Llvm;
use mirplug_host::{Fit, Served};
use mirplug_wire::{DIGEST_OPTION, Guard, PRELOAD_VARIABLE};
use std::ffi::OsString;
use std::path::Path;

/// The arguments of a rustc command, with those in its `@files`.
pub struct Arguments(Vec<String>);

impl Arguments {
    pub fn of(command: &CommandLine) -> Self {
        let expand = |word: &OsString| {
            let word = word.to_string_lossy();
            let file = word.strip_prefix('@').and_then(|path| std::fs::read_to_string(path).ok());
            file.map_or_else(|| vec![word.to_string()], |text| text.lines().map(str::to_owned).collect())
        };
        Self(command.arguments.iter().flat_map(expand).collect())
    }

    /// Each value of a flag, however it is joined to that.
    fn values(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(flag)? {
            "" => self.0.get(index + 1).map(String::as_str),
            rest if flag.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        })
    }

    /// The items of a flag such as `--emit=link,asm=x.s`, less their paths.
    fn items(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        self.values(flag).flat_map(|list| list.split(',')).filter_map(|item| item.split('=').next())
    }

    /// The value of a `-C` option; empty if it has none.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        let options = self.values("-C").chain(self.values("--codegen"));
        let settings = options.map(|option| option.split_once('=').unwrap_or((option, "")));
        settings.filter(|(key, _)| key.replace('_', "-") == name).last().map(|(_, value)| value)
    }

    fn is_on(&self, name: &str) -> bool {
        self.codegen(name).is_some_and(|value| !["n", "no", "off", "false"].contains(&value))
    }

    pub fn has(&self, any: &[&str]) -> bool {
        self.0.iter().any(|word| any.contains(&word.as_str()))
    }

    pub fn has_crate_type(&self, wanted: &str) -> bool {
        self.items("--crate-type").any(|kind| kind == wanted)
    }

    fn is_question(&self) -> bool {
        self.has(&["-V", "-vV", "-Vv", "--version", "-h", "--help", "--explain"])
            || self.items("--print").any(|what| what != "link-args" && what != "native-static-libs")
    }

    fn emits(&self, any: &[&str]) -> bool {
        self.items("--emit").any(|kind| any.contains(&kind))
    }

    pub fn generates_code(&self) -> bool {
        !self.is_question() && (self.values("--emit").next().is_none() || self.emits(&["link", "obj", "asm"]))
    }

    /// A library's bitcode gets its code from the rustc that links it with `-C lto`.
    fn leaves_code_to_the_linker(&self) -> bool {
        let is_library = |kind| kind == "lib" || kind == "rlib";
        let is_final = self.items("--crate-type").next().is_none() || !self.items("--crate-type").all(is_library);
        self.is_on("linker-plugin-lto") && is_final
    }
}

pub fn run(job: &Job, command: &CommandLine) -> Result<(), Failure> {
    let arguments = Arguments::of(command);
    if arguments.generates_code() {
        compile(job, command, &arguments)
    } else if !arguments.is_question() && arguments.emits(&["llvm-ir", "llvm-bc"]) {
        Err(Failure::message("this command writes LLVM IR and leaves code generation for later, so no pass would run"))
    } else {
        command.pass_through()
    }
}

pub fn compile(job: &Job, command: &CommandLine, arguments: &Arguments) -> Result<(), Failure> {
    if arguments.leaves_code_to_the_linker() {
        return Err(Failure::message(
            "`-C linker-plugin-lto` leaves code generation to the linker, so no pass would run",
        ));
    }
    let mut command = behind_rustup(command)?;
    let Tool::Rustc { llvm_version: Some(version) } = Tool::of(&command)? else {
        return Err(Failure::message(format_args!("{} is no rustc with LLVM in it", command.program.display())));
    };
    let session =
        Session::new(job, Llvm::of_release(&version).map_err(Failure::message)?, Fit::EachModule, Guard::InModule)?;
    let session = session.capturing(&command, arguments.0.iter().flat_map(|word| word.split_whitespace()));
    if session.bridge.to_string_lossy().contains([' ', ':']) {
        let bridge = session.bridge.display();
        return Err(Failure::message(format_args!(
            "LD_PRELOAD cannot name {bridge}; set MIRPLUG_CACHE to a plainer path"
        )));
    }
    if arguments.codegen("incremental").is_some() {
        // Otherwise rustc would reuse objects that other passes, or none, have made.
        command = command.with([format!("-Cllvm-args=-{DIGEST_OPTION}={}", job.digest()?)]);
    }
    let outer = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    let preload: OsString = [outer.as_os_str(), " ".as_ref(), session.bridge.as_os_str()].into_iter().collect();
    let judge = |served: &Served| if served.is_preloaded { Ok(()) } else { Err(session.passes_did_not_run()) };
    let discard = || outputs(&command, arguments).discard();
    session.run(command.command().env("LD_PRELOAD", preload).env(PRELOAD_VARIABLE, outer), judge, discard)
}

/// The toolchain's own rustc. The bridge needs LLVM in the process that it is preloaded into, which a proxy lacks.
fn behind_rustup(command: &CommandLine) -> Result<CommandLine, Failure> {
    let sysroot = command.file().and_then(|file| Some(file.parent()?.parent()?.to_owned()));
    let toolchain = command.arguments.first().and_then(|word| word.to_str()).filter(|word| word.starts_with('+'));
    if toolchain.is_none() && sysroot.is_some_and(|folder| folder.join("lib/rustlib").is_dir()) {
        return Ok(command.clone());
    }
    let question: Vec<&str> = toolchain.into_iter().chain(["--print", "sysroot"]).collect();
    let sysroot = CommandLine::of(&command.program, &question).answer()?;
    let arguments = command.arguments[toolchain.iter().len()..].to_vec();
    Ok(CommandLine { program: Path::new(sysroot.trim_end()).join("bin/rustc"), arguments })
}

fn outputs(command: &CommandLine, arguments: &Arguments) -> Outputs {
    let folder = Path::new(arguments.values("--out-dir").next().unwrap_or_default());
    let names = command.with(["--print=file-names"]).answer().unwrap_or_default();
    let named = arguments.values("-o").map(Into::into).next();
    Outputs::after_run(named.map_or_else(|| names.lines().map(|name| folder.join(name)).collect(), |path| vec![path]))
}
