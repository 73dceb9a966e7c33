//! The descriptions inside the binary, and the triples that they serve.

use crate::description::Description;
use crate::image::Image;
use std::sync::OnceLock;

/// The back ends that have a description.
pub const BACK_ENDS: [&str; 5] = ["amdgcn", "x86_64", "aarch64", "riscv64", "nvptx64"];

#[repr(C, align(8))]
struct Aligned<T: ?Sized>(T);

macro_rules! bundled {
    ($name:literal) => {{
        static BYTES: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".desc")));
        static DECODED: OnceLock<Description> = OnceLock::new();
        DECODED.get_or_init(|| Description::new(&Image::parse(&BYTES.0).expect("a bundled description is whole")))
    }};
}

/// The opcodes that all targets share, for a triple with no description.
pub(crate) fn generic() -> &'static Description {
    bundled!("generic")
}

/// How an architecture uses its back end's description.
pub(crate) struct Architecture {
    /// Its usual name, which is what a pass asks for.
    pub name: &'static str,
    pub description: &'static Description,
    pub default_cpu: &'static str,
    /// What the triple itself turns on and off.
    pub features: &'static str,
}

pub(crate) fn architecture(triple: &str) -> Option<Architecture> {
    let x86 = || bundled!("x86_64");
    let riscv = || bundled!("riscv64");
    let nvptx = || bundled!("nvptx64");
    let (name, description, default_cpu, features) = match triple.split('-').next()? {
        "amdgcn" if triple.contains("amdhsa") => ("amdgcn", amdgcn(), "generic-hsa", ""),
        "amdgcn" => ("amdgcn", amdgcn(), "generic", ""),
        "x86_64" | "amd64" | "x86_64h" if triple.ends_with("x32") => ("x86_64", x86(), "generic", "+x32"),
        "x86_64" | "amd64" | "x86_64h" => ("x86_64", x86(), "generic", ""),
        "i386" | "i486" | "i586" | "i686" | "x86" => ("i386", x86(), "generic", "-64bit-mode,+32bit-mode"),
        "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
            ("aarch64", bundled!("aarch64"), "generic", "")
        }
        "riscv64" => ("riscv64", riscv(), "generic-rv64", "+64bit"),
        "riscv32" => ("riscv32", riscv(), "generic-rv32", "-64bit"),
        "nvptx64" => ("nvptx64", nvptx(), "sm_30", ""),
        "nvptx" => ("nvptx", nvptx(), "sm_30", ""),
        _ => return None,
    };
    Some(Architecture { name, description, default_cpu, features })
}

fn amdgcn() -> &'static Description {
    bundled!("amdgcn")
}
