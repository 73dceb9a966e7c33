//! Takes one input to its final code.

use super::cache::Slot;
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
    ptxas: Option<PathBuf>,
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
        let (clang_flags, ptxas) =
            ([args.target.clang_flags(), own].concat(), mirplug_bridge::on_path("ptxas".as_ref()));
        Ok(Self { args, generators, clang_flags, ptxas, wants_listing: args.html.is_some() || !args.show.is_empty() })
    }

    /// The error is what the compiler has said.
    pub fn compile(&self, input: &Input, passes: Option<&Job>) -> Result<Compiled, Failure> {
        let tool = tool_for(input, self.args)?;
        let mut command = self.generators[&tool].command(passes)?;
        match tool {
            Tool::Llc(_) => command.args(input.llc_flags(&self.args.target.llc_flags())).arg("-filetype=null"),
            Tool::Clang(_) => command.args(["-O2", "-S", "-w", "-nogpulib"]).args(&self.clang_flags),
        };
        if input.captured.is_some() {
            command.env(OWN_FEATURES_VARIABLE, "1");
        }
        // A name that starts with a dash stays a name.
        command.args(["-o", "/dev/null"]).arg(Path::new(".").join(&input.path));

        let ptxas_version = self.ptxas.as_ref().and_then(|path| fs::metadata(path).ok()?.modified().ok());
        let slot =
            passes.is_none().then(|| Slot::of(&command, &input.path, (self.wants_listing, ptxas_version))).flatten();
        if let Some(code) = slot.as_ref().filter(|_| !self.args.no_cache).and_then(Slot::recall) {
            return Ok(Compiled { code, is_cached: true, said: String::new() });
        }
        let scratch = tempfile::tempdir().map_err(|error| Failure::io("make a folder", &error))?;
        let headers = scratch.path().join("headers");
        if slot.is_some() && matches!(tool, Tool::Clang(_)) {
            command.args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"]).arg(&headers);
        }
        let compiled = self.measure(&mut command, scratch.path())?;
        let headers = fs::read_to_string(headers).unwrap_or_default();
        slot.and_then(|slot| slot.record(&compiled.code, headers.lines().map(PathBuf::from).collect()));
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
