//! An input as text that passes can run on. Bitcode is compiled as far as their stage.

use super::Input;
use crate::args::{Place, Target};
use crate::cc::find_llc;
use crate::failure::Failure;
use crate::input::Text;
use crate::opt::opt_beside;
use mirplug_abi::Stage;
use mirplug_host::Pipeline;
use mirplug_target::{BUNDLED_LLVM, architecture_of};
use mirplug_wire::{Anchor, Relation};
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// What to look for in a folder.
pub const EXTENSIONS: &[&str] = &["mir", "ll", "bc"];

/// The first place at which a function is at each stage.
const PLACES: [(Stage, &str); 4] =
    [(Stage::GENERIC, "generic"), (Stage::SSA, "ssa"), (Stage::PRE_RA, "pre-sched"), (Stage::POST_RA, "post-ra")];

/// Every code generator runs this, after each pass that llc is told to stop before.
const LATE_PASS: &str = "xray-instrumentation";

pub struct Loader<'a> {
    pipeline: &'a Pipeline<'a>,
    target: &'a Target,
    place: Place,
    /// Whether `--at` is given, which then holds for LLVM IR as text too.
    is_asked: bool,
}

impl<'a> Loader<'a> {
    pub fn new(pipeline: &'a Pipeline<'a>, target: &'a Target, at: Option<&Place>) -> Result<Self, Failure> {
        let stages = pipeline.passes().next().map_or(Stage::SSA, |pass| pass.descriptor().stages);
        let earliest = PLACES.iter().find(|(stage, _)| stages.has(*stage)).map_or("ssa", |(_, place)| place);
        let place = at.cloned().map_or_else(|| earliest.parse(), Ok).map_err(Failure::usage)?;
        if place.anchor().relation == Relation::Last {
            return Err(Failure::usage("llc cannot stop at `last`; the nearest stage is `pre-emit`"));
        }
        Ok(Self { pipeline, target, place, is_asked: at.is_some() })
    }

    /// False for a captured module of another target, such as the host's half of a GPU program.
    pub fn suits(&self, input: &Input) -> bool {
        let is_for = |triple| self.pipeline.passes().all(|pass| pass.is_for(architecture_of(triple)));
        input.captured.as_ref().is_none_or(|module| is_for(&module.triple))
    }

    pub fn load(&self, input: &Input) -> Result<Text, Failure> {
        let is = |extension: &str| input.path.extension() == Some(extension.as_ref());
        if !(is("bc") || (is("ll") && self.is_asked)) {
            return Text::read(&input.path);
        }
        let major = input.captured.as_ref().map(|module| module.llvm).or(self.target.llvm()).unwrap_or(BUNDLED_LLVM);
        let llc = find_llc(major).ok_or_else(|| {
            Failure::message(format_args!("compiling {} needs llc {major}; install that", input.name()))
        })?;
        let flags = input.llc_flags(&self.target.llc_flags());
        let text = |format, bytes| Text::made(format!("<{} at {}>.{format}", input.name(), self.place), bytes);
        if self.place.anchor().relation == Relation::Generic
            && let Some(ir) = nvptx_ir(&llc, &flags, input)?
        {
            return Ok(text("ll", ir));
        }
        Ok(text("mir", self.compile(&llc, &flags, input)?))
    }

    fn compile(&self, llc: &Path, flags: &[String], input: &Input) -> Result<Vec<u8>, Failure> {
        let Anchor { relation, pass } = self.place.anchor();
        let is_unoptimized = flags.iter().rfind(|flag| flag.starts_with("-O")).is_some_and(|level| level == "-O0");
        let (is_before, pass) = match relation {
            // Unoptimized code is not scheduled, but has the same form just before its registers are allocated.
            _ if is_unoptimized && pass == "machine-scheduler" => (false, "twoaddressinstruction"),
            Relation::Before | Relation::Instead => (true, &*pass),
            _ => (false, &*pass),
        };
        let mut command = Command::new(llc);
        command.args(flags).args((relation == Relation::Generic).then_some("-global-isel"));
        command.arg(format!("-stop-{}={pass}", if is_before { "before" } else { "after" }));
        let task = format!("compile {} as far as `--at {}`", input.name(), self.place);
        let output = run(command.arg("-debug-pass=Arguments"), input, &task)?;

        // Told to stop at a pass that it does not run, llc goes on to the end and says nothing.
        let listed = String::from_utf8_lossy(&output.stderr);
        let has_run = |pass| listed.split_whitespace().any(|word| word.strip_prefix('-') == Some(pass));
        if if is_before { has_run(LATE_PASS) } else { !has_run(pass) } {
            let name = input.name();
            return Err(Failure::message(format_args!("llc does not run `{pass}` on {name}; give another `--at`")));
        }
        Ok(output.stdout)
    }
}

/// NVPTX has no GlobalISel, so its generic stage is its LLVM IR. None for any other target.
fn nvptx_ir(llc: &Path, flags: &[String], input: &Input) -> Result<Option<Vec<u8>>, Failure> {
    if input.captured.as_ref().is_some_and(|module| !module.triple.starts_with("nvptx")) {
        return Ok(None);
    }
    let names_target = |flag: &&String| ["-mtriple=", "-mcpu=", "-mattr="].iter().any(|name| flag.starts_with(name));
    let mut opt = Command::new(opt_beside(llc));
    opt.arg("-S").args(flags.iter().filter(names_target));
    let ir = run(&mut opt, input, &format!("read {}", input.name()))?.stdout;
    let is_nvptx = ir.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"target triple = \"nvptx"));
    Ok(is_nvptx.then_some(ir))
}

fn run(tool: &mut Command, input: &Input, task: &str) -> Result<Output, Failure> {
    let program = tool.get_program().display().to_string();
    tool.args(["-o", "-", "--"]).arg(&input.path).env("LLVM_DISABLE_SYMBOLIZATION", "1").stdin(Stdio::null());
    let output = tool.output().map_err(|error| Failure::io(&format!("run {program}"), &error))?;
    if output.status.success() {
        return Ok(output);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let reason = said.lines().filter(|line| !line.starts_with("Pass Arguments:"));
    let reason = Vec::from_iter(reason.take_while(|line| !line.starts_with("PLEASE submit")).take(5)).join("\n");
    Err(Failure::message(format_args!("{program} cannot {task} ({}):\n{reason}", output.status)))
}
