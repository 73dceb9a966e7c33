//! Asks an installed LLVM whether it can read a file.

use crate::args::Target;
use crate::cc::find_llc;
use crate::opt::opt_beside;
use mirplug_host::Format;
use mirplug_target::BUNDLED_LLVM;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct LlvmReader {
    program: PathBuf,
    flags: Vec<String>,
}

impl LlvmReader {
    pub fn find(target: &Target, format: Format) -> Option<Self> {
        let llc = find_llc(target.llvm().unwrap_or(BUNDLED_LLVM))?;
        let (program, own): (_, &[&str]) = match format {
            Format::Ll => (opt_beside(&llc), &["-disable-output"]),
            _ => (llc, &["-run-pass=none", "-emit-call-site-info", "-o", "-"]),
        };
        Some(Self { program, flags: own.iter().map(|&flag| flag.into()).chain(target.llc_flags()).collect() })
    }

    /// Reading includes LLVM's verifier.
    pub fn reads(&self, file: &Path) -> bool {
        let mut command = Command::new(&self.program);
        // It aborts on a fault, and would take its time over the backtrace.
        command.args(&self.flags).arg(file).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().is_ok_and(|status| status.success())
    }
}
