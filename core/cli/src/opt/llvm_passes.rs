//! LLVM's own passes among ours. llc runs them on MIR, and the `opt` beside it on LLVM IR.

use crate::args::Opt;
use crate::cc::find_llc;
use crate::failure::Failure;
use mirplug_host::{Format, Pipeline, Registry, Source};
use mirplug_target::BUNDLED_LLVM;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// Before a name, it asks for LLVM's pass even if we have one too.
const LLVM_PREFIX: &str = "llvm:";

/// A pipeline, cut wherever the file changes hands. It has at least one leg.
pub struct Route<'a> {
    pub legs: Vec<Leg<'a>>,
}

pub enum Leg<'a> {
    /// With its text.
    Ours(String, Pipeline<'a>),
    Llvm(LlvmPasses<'a>),
}

pub struct LlvmPasses<'a> {
    args: &'a Opt,
    llc: PathBuf,
    /// Each with its options.
    passes: Vec<String>,
}

impl<'a> Route<'a> {
    pub fn of(args: &'a Opt, registry: &'a Registry) -> Result<Self, Failure> {
        let (text, major) = (args.passes.text(), args.target.llvm().unwrap_or(BUNDLED_LLVM));
        let ours = |text: String| Pipeline::parse(registry, &text).map(|pipeline| Leg::Ours(text, pipeline));
        let is_ours = |name: &str| registry.passes().iter().any(|pass| pass.name() == name);
        let passes = Pipeline::split(&text)?;
        let foreign = passes.iter().filter(|(name, _)| !is_ours(name));
        let llc = (foreign.clone().next().is_some() || args.simplify_mir).then(|| find_llc(major)).flatten();
        for pass @ &(name, _) in foreign.clone() {
            let bare = name.strip_prefix(LLVM_PREFIX).unwrap_or(name);
            if !llc.as_deref().is_some_and(|llc| is_machine_pass(llc, bare) || is_ir_pass(llc, &spell(pass))) {
                let unknown = Pipeline::parse(registry, name).err().map(|error| error.to_string()).unwrap_or_default();
                let note = if llc.is_none() {
                    format!("\nnote: LLVM's own passes need llc {major} installed")
                } else {
                    String::new()
                };
                return Err(Failure::usage(unknown + &note));
            }
        }
        if let Some(flag) = args.llc_flags.first().filter(|_| foreign.clone().next().is_none()) {
            return Err(Failure::usage(format_args!(
                "mirplug has no flag `{flag}`, and the pipeline has none of LLVM's passes to take it"
            )));
        }
        let Some(llc) = llc else {
            if args.simplify_mir {
                return Err(Failure::usage(format_args!("`-simplify-mir` needs llc {major}, which is not installed")));
            }
            return Ok(Self { legs: vec![ours(text)?] });
        };

        let theirs = |passes| Leg::Llvm(LlvmPasses { args, llc: llc.clone(), passes });
        let mut legs = Vec::new();
        for run in passes.chunk_by(|one, next| is_ours(one.0) == is_ours(next.0)) {
            let spelled: Vec<_> = run.iter().map(spell).collect();
            legs.push(if is_ours(run[0].0) { ours(spelled.join(","))? } else { theirs(spelled) });
        }
        if args.emit.is_some() && !matches!(legs.last(), Some(Leg::Ours(..))) {
            legs.push(ours(String::new())?);
        }
        if args.simplify_mir && !matches!(legs.last(), Some(Leg::Llvm(_))) {
            legs.push(theirs(vec!["none".into()]));
        }
        Ok(Self { legs })
    }
}

fn spell(&(name, options): &(&str, &str)) -> String {
    let name = name.strip_prefix(LLVM_PREFIX).unwrap_or(name);
    if options.is_empty() { name.to_owned() } else { format!("{name}<{options}>") }
}

fn succeeds(command: &mut Command, input: &str) -> bool {
    run(command, input).is_ok_and(|output| output.status.success())
}

/// Whether llc takes the name, on a file with nothing in it.
fn is_machine_pass(llc: &Path, name: &str) -> bool {
    succeeds(Command::new(llc).args(["-x=mir", &format!("-run-pass={name}")]), "--- |\n...\n")
}

/// The same for opt, which knows the names of machine passes too, and crashes as it runs one.
fn is_ir_pass(llc: &Path, pass: &str) -> bool {
    let mut opt = Command::new(opt_beside(llc));
    opt.args(["-disable-output", &format!("-passes={pass}")]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    succeeds(&mut opt, "define void @f() { ret void }")
}

pub fn opt_beside(llc: &Path) -> PathBuf {
    let llc = mirplug_bridge::on_path(llc).unwrap_or(llc.to_owned());
    llc.canonicalize().unwrap_or(llc).with_file_name("opt")
}

fn run(command: &mut Command, input: &str) -> std::io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("its input is piped");
    std::thread::scope(|scope| {
        // It may fail before it has read everything, and then says why itself.
        scope.spawn(move || _ = stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    })
}

impl LlvmPasses<'_> {
    /// The text that they make of a file.
    pub fn run(&self, source: &Source) -> Result<Vec<u8>, Failure> {
        let (args, passes, is_ir) = (self.args, self.passes.join(","), Format::of(source) == Format::Ll);
        let mut command = Command::new(if is_ir { opt_beside(&self.llc) } else { self.llc.clone() });
        if is_ir && args.simplify_mir {
            return Err(Failure::usage("`-simplify-mir` is for MIR, and this is LLVM IR"));
        } else if let Some(pass) = self.passes.iter().find(|pass| is_ir && !is_ir_pass(&self.llc, pass)) {
            return Err(Failure::usage(format_args!("LLVM's pass `{pass}` is for MIR, and this is LLVM IR")));
        } else if is_ir {
            command.args(["-S", &format!("-passes={passes}")]);
        } else {
            // Only the new pass manager takes options, and it does not yet have every pass.
            let flag = if passes.contains('<') { "-passes" } else { "-run-pass" };
            command.args(["-x=mir", "-emit-call-site-info", &format!("{flag}={passes}")]);
            command.args((!args.run.no_verify).then_some("-verify-machineinstrs"));
            command.args(args.simplify_mir.then_some("-simplify-mir"));
        }
        command.args(args.target.llc_flags()).args(&args.llc_flags).args(["-o", "-"]);
        command.args(args.run.print_after_all.then_some("-print-after-all"));
        let program = command.get_program().display().to_string();
        let output =
            run(&mut command, source.text()).map_err(|error| Failure::io(&format!("run {program}"), &error))?;
        crate::failure::say(&String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            return Err(Failure::message(format_args!("{program} failed to run `{passes}` on {}", source.name())));
        }
        Ok(output.stdout)
    }
}
