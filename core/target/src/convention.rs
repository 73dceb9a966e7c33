//! Which registers a C function must leave alone, and which it must restore.

use crate::features::Features;
use crate::image::{Image, NameTable};
use bytemuck::{Pod, Zeroable};
use mirplug_abi::{Reg, RegClass, Span, TargetView};

/// What LLVM says of a function with the C calling convention and a frame pointer, on the plainest CPU.
///
/// It errs towards reserving: registers that only larger CPUs have, such as `$xmm16`, count as reserved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Convention {
    /// A bit for each register, by number, lowest bit first.
    pub reserved: Vec<u32>,
    /// The registers that the function must restore. Their sub-registers are not listed.
    pub callee_saved: Vec<Reg>,
}

impl Convention {
    /// Whether `reg` is reserved.
    pub fn reserves(&self, reg: Reg) -> bool {
        self.reserved.get(reg.0 as usize / 32).is_some_and(|word| word >> (reg.0 % 32) & 1 != 0)
    }
}

/// How LLVM calls a C function whose arguments and result are 64-bit integers in registers.
#[derive(Clone, Copy, Debug)]
pub struct CallForm {
    /// LLVM's numbers for the opcodes that open the sequence, call, and close it.
    pub opcodes: [u32; 3],
    /// The bytes of stack that the callee may use even so.
    pub stack_bytes: u32,
    /// The callee's target flags.
    pub symbol_flags: &'static str,
    /// The name of the register mask.
    pub mask: &'static str,
    /// The registers for arguments, in order.
    pub arguments: &'static [Reg],
    /// The register for the result.
    pub result: Reg,
    /// The class for such values.
    pub class: RegClass,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Calls {
    opcodes: [u32; 3],
    stack_bytes: u32,
    result: Reg,
    class: u32,
    arguments: Span,
}

/// The kind of file that a compiler writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are proper names")]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
}

impl ObjectFormat {
    pub(crate) fn of(triple: &str) -> Option<Self> {
        Some(match system(triple)? {
            "darwin" => Self::MachO,
            "windows" | "uefi" => Self::Coff,
            _ => Self::Elf,
        })
    }
}

/// What holds on a platform when a feature is on.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Rule {
    feature: u32,
    reserved_set: u32,
    callee_saved: Span,
}

const ALWAYS: u32 = u32::MAX;

/// The tables that `core/bridge/describe/conventions.cpp` writes.
pub(crate) struct Platforms {
    names: NameTable,
    spans: &'static [Span],
    rules: &'static [Rule],
    saved: &'static [Reg],
    calls: &'static [Calls],
    call_flags: NameTable,
    call_masks: NameTable,
}

impl Platforms {
    pub fn new(image: &Image) -> Self {
        Self {
            names: image.names("platform"),
            spans: image.records("platforms"),
            rules: image.records("platform.rules"),
            saved: image.records("platform.saved"),
            calls: image.records("platform.calls"),
            call_flags: image.names("call-flags"),
            call_masks: image.names("call-mask"),
        }
    }

    fn find(&self, view: &TargetView) -> Option<usize> {
        self.names.find(&format!("{}/{}", view.arch.as_str(), system(view.triple.as_str())?))
    }

    pub fn call_form(&self, view: &TargetView) -> Option<CallForm> {
        let platform = self.find(view)?;
        let Calls { opcodes, stack_bytes, result, class, arguments } = *self.calls.get(platform)?;
        let (symbol_flags, mask) = (self.call_flags.name(platform)?, self.call_masks.name(platform)?);
        let (arguments, class) = (run(self.saved, &arguments)?, RegClass(class as u16).get()?);
        Some(CallForm { opcodes, stack_bytes, symbol_flags, mask, arguments, result, class })
    }

    pub fn convention(&self, view: &TargetView, features: &Features) -> Option<Convention> {
        let platform = self.find(view)?;
        let mut found = Convention { reserved: vec![0; view.registers.len().div_ceil(32)], callee_saved: Vec::new() };
        for rule in run(self.rules, self.spans.get(platform)?)? {
            if rule.feature == ALWAYS || features.has(rule.feature as usize) {
                let words = run(view.set_words.as_slice(), view.sets.get(rule.reserved_set as usize)?)?;
                found.reserved.iter_mut().zip(words).for_each(|(word, more)| *word |= more);
                found.callee_saved.extend(run(self.saved, &rule.callee_saved)?);
            }
        }
        Some(found)
    }
}

fn run<'a, T>(all: &'a [T], span: &Span) -> Option<&'a [T]> {
    all.get(span.start as usize..)?.get(..span.len as usize)
}

/// The family of systems that a triple names. Any word that we do not know may change the answer, so it gives none.
fn system(triple: &str) -> Option<&'static str> {
    let mut words = triple.split('-');
    // It shares a back end with arm64, but keeps many registers for x86 code.
    words.next().filter(|&arch| arch != "arm64ec")?;
    let mut system = "elf";
    for word in words {
        system = match word.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
            "" | "unknown" | "none" | "pc" | "w" | "amd" | "nvidia" | "redhat" | "suse" | "alpine" | "conda" => system,
            "linux" | "freebsd" | "netbsd" | "openbsd" | "dragonfly" | "solaris" | "illumos" | "elf" => system,
            "gnu" | "gnux" | "gnueabi" | "gnueabihf" | "eabi" | "eabihf" | "simulator" | "macabi" => system,
            "musl" | "muslx" | "musleabi" | "musleabihf" => system,
            "android" | "androideabi" => "android",
            "fuchsia" => "fuchsia",
            "apple" | "darwin" | "macos" | "macosx" | "ios" | "tvos" | "watchos" | "xros" => "darwin",
            "windows" | "win" | "mingw" | "msvc" | "cygwin" | "cygnus" => "windows",
            "uefi" => "uefi",
            "amdhsa" | "cuda" | "nvcl" => "gpu",
            _ => return None,
        };
    }
    // Without Darwin in its name, an Apple triple is a bare machine, or follows no one convention.
    let is_bare_apple = triple.contains("-apple") && !["darwin", "os"].iter().any(|name| triple.contains(name));
    (!is_bare_apple).then_some(system)
}
