//! Takes one input to its final code.

use super::cache::{HeaderList, Slot};
use super::code::Code;
use crate::args::Compare;
use crate::cc::{Generator, Job};
use crate::corpus::Input;
use crate::failure::Failure;
use mirplug_target::BUNDLED_LLVM;
use mirplug_wire::{FinalCode, LISTING_VARIABLE, MEASURE_VARIABLE, OWN_FEATURES_VARIABLE, Wire};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use wait4::Wait4;

pub const EXTENSIONS: [&str; 7] = ["ll", "bc", "c", "cc", "cpp", "cxx", "cl"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tool {
    Llc(u32),
    Clang(u32),
}

pub struct Compilers<'a> {
    args: &'a Compare,
    generators: HashMap<Tool, Generator>,
    clang_flags: Vec<String>,
    /// Of what the driver makes of those flags, with their response files and the environment.
    clang_job: Option<blake3::Hash>,
    ptxas: Option<PathBuf>,
    ptxas_version: Option<SystemTime>,
    wants_listing: bool,
}

pub struct Compiled {
    pub code: Code,
    pub is_cached: bool,
    /// What the compiler and the passes have printed.
    pub said: String,
}

fn tool_for(input: &Input, args: &Compare) -> Result<Tool, Failure> {
    let major = input.captured.as_ref().map_or(args.target.llvm().unwrap_or(BUNDLED_LLVM), |module| module.llvm);
    match input.path.extension().and_then(|extension| extension.to_str()) {
        Some("ll" | "bc") => Ok(Tool::Llc(major)),
        Some(other) if EXTENSIONS.contains(&other) => Ok(Tool::Clang(major)),
        _ => Err(Failure::message(format_args!(
            "{} is no folder, nor a file in .{}; `mirplug cc --capture` gives the modules of any other build",
            input.path.display(),
            EXTENSIONS.join(", .")
        ))),
    }
}

impl<'a> Compilers<'a> {
    /// Finds and sets up those that `inputs` need.
    pub fn new(args: &'a Compare, job: &Job, inputs: &[Input]) -> Result<Self, Failure> {
        let mut generators = HashMap::new();
        for input in inputs {
            if let Entry::Vacant(place) = generators.entry(tool_for(input, args)?) {
                let generator = match *place.key() {
                    Tool::Llc(major) => Generator::llc(job, major)?,
                    Tool::Clang(major) => Generator::clang(job, major)?,
                };
                place.insert(generator);
            }
        }
        let own = shlex::split(args.cflags.as_deref().unwrap_or_default());
        let own = own.ok_or_else(|| Failure::usage("`--cflags` has a quote that is not closed"))?;
        let usual = ["-O2", "-S", "-w", "-nogpulib"].map(String::from).to_vec();
        // With LTO, clang would generate no code.
        let clang_flags = [usual, args.target.clang_flags(), own, vec!["-fno-lto".into()]].concat();
        let clang = generators.iter().find(|(tool, _)| matches!(tool, Tool::Clang(_)));
        let ask = |clang: &Path| Command::new(clang).args(&clang_flags).args(["-###", "-x", "c", "/dev/null"]).output();
        let clang_job =
            clang.and_then(|(_, clang)| ask(&clang.program).ok()).map(|answer| blake3::hash(&answer.stderr));
        let ptxas = mirplug_bridge::on_path("ptxas".as_ref());
        let ptxas_version = ptxas.as_ref().and_then(|path| fs::metadata(path).ok()?.modified().ok());
        let wants_listing = args.html.is_some() || !args.show.is_empty();
        Ok(Self { args, generators, clang_flags, clang_job, ptxas, ptxas_version, wants_listing })
    }

    fn command(&self, input: &Input, passes: Option<&Job>) -> Result<Command, Failure> {
        let tool = tool_for(input, self.args)?;
        let mut command = self.generators[&tool].command(passes)?;
        match tool {
            Tool::Llc(_) => command.args(input.llc_flags(&self.args.target.llc_flags())).arg("-filetype=null"),
            Tool::Clang(_) => command.args(&self.clang_flags),
        };
        command.envs(input.captured.as_ref().map(|_| (OWN_FEATURES_VARIABLE, "1")));
        // A name that starts with a dash stays a name.
        command.args(["-o", "/dev/null"]).arg(Path::new(".").join(&input.path));
        Ok(command)
    }

    /// The error is what the compiler has said.
    pub fn compile(&self, input: &Input, passes: Option<&Job>) -> Result<Compiled, Failure> {
        let (mut command, is_c) = (self.command(input, passes)?, matches!(tool_for(input, self.args)?, Tool::Clang(_)));
        let scratch = tempfile::tempdir().map_err(|error| Failure::io("make a folder", &error))?;
        let more = (self.wants_listing, self.ptxas_version, is_c.then_some(&self.clang_job));
        let Some(slot) = passes.is_none().then(|| Slot::of(&command, &input.path, more)).flatten() else {
            return self.measure(&mut command, scratch.path());
        };
        // Only the preprocessor knows whether a new header now comes before an old one.
        let find_headers = || {
            let (list, mut command) = (HeaderList(scratch.path().join("now")), self.command(input, None).ok()?);
            (!is_c || run(list.ask(command.arg("-E")), scratch.path()).is_ok()).then(|| list.read())
        };
        if let Some(code) = (!self.args.no_cache).then(|| slot.recall(find_headers)).flatten() {
            return Ok(Compiled { code, is_cached: true, said: String::new() });
        }
        let list = HeaderList(scratch.path().join("headers"));
        let compiled = self.measure(if is_c { list.ask(&mut command) } else { &mut command }, scratch.path())?;
        slot.record(&compiled.code, list.read());
        Ok(compiled)
    }

    fn measure(&self, command: &mut Command, scratch: &Path) -> Result<Compiled, Failure> {
        let figures = scratch.join("figures");
        command.env(MEASURE_VARIABLE, &figures).envs(self.wants_listing.then_some((LISTING_VARIABLE, "1")));
        let (seconds, mut said) = run(command, scratch)?;
        let mut measured = FinalCode::default();
        let read = fs::read(figures).ok().and_then(|bytes| measured.take(&mut bytes.as_slice()));
        read.ok_or_else(|| {
            Failure::message(format_args!("the compiler generated no code that could be measured\n{said}"))
        })?;
        let mut object = std::mem::take(&mut measured.output);
        if let Some(ptxas) = self.ptxas.as_ref().filter(|_| measured.is_ptx) {
            match assemble(ptxas, &object, &measured.cpu, scratch) {
                Ok(cubin) => object = cubin,
                Err(failure) => said += &format!("warning: ptxas gives no registers or bytes: {}", failure.text()),
            }
        }
        Ok(Compiled { code: Code::of(&measured, &object, seconds), is_cached: false, said })
    }
}

fn assemble(ptxas: &Path, ptx: &[u8], cpu: &str, scratch: &Path) -> Result<Vec<u8>, Failure> {
    let (source, cubin) = (scratch.join("code.ptx"), scratch.join("code.cubin"));
    fs::write(&source, ptx).map_err(|error| Failure::io("write the PTX", &error))?;
    // Without `-c`, it drops each function that no kernel calls.
    run(Command::new(ptxas).arg(format!("-arch={cpu}")).arg("-c").arg(source).arg("-o").arg(&cubin), scratch)?;
    fs::read(cubin).map_err(|error| Failure::io("read what ptxas made", &error))
}

/// Its CPU seconds, with those of its children, and what it has printed.
fn run(command: &mut Command, scratch: &Path) -> Result<(f64, String), Failure> {
    let (log, program) = (scratch.join("said"), command.get_program().display().to_string());
    let mut wait = || {
        let file = File::create(&log)?;
        let ended = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn()?.wait4()?;
        Ok((ended, String::from_utf8_lossy(&fs::read(&log)?).into_owned()))
    };
    let (ended, said) = wait().map_err(|error| Failure::io(&format!("run {program}"), &error))?;
    match ended.status.success() {
        true => Ok(((ended.rusage.utime + ended.rusage.stime).as_secs_f64(), said)),
        false if said.is_empty() => Err(Failure::message(format_args!("{program} ended with {}", ended.status))),
        false => Err(Failure::rendered(said)),
    }
}
