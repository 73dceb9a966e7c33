//! The descriptions inside the binary.

use crate::description::Description;
use crate::image::Image;
use std::sync::OnceLock;

/// The major version of the LLVM that the bundled descriptions came from.
pub const BUNDLED_LLVM: u32 = 22;

/// The back ends that have a bundled description.
pub const BACK_ENDS: [&str; 5] = ["amdgcn", "x86_64", "aarch64", "riscv64", "nvptx64"];

#[repr(C, align(8))]
struct Aligned<T: ?Sized>(T);

macro_rules! image {
    ($name:literal) => {{
        static BYTES: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".desc")));
        Image::parse(&BYTES.0).expect("a bundled description is whole")
    }};
}

macro_rules! bundled {
    ($name:literal) => {{
        static DECODED: OnceLock<Description> = OnceLock::new();
        DECODED.get_or_init(|| Description::new(&image!($name)))
    }};
}

/// What `core/bridge/describe/triples.cpp` writes.
pub(crate) fn triples() -> Image {
    image!("triples")
}

/// The description of a back end, or of `generic`.
pub(crate) fn description(back_end: &str) -> Option<&'static Description> {
    Some(match back_end {
        "generic" => bundled!("generic"),
        "amdgcn" => bundled!("amdgcn"),
        "x86_64" => bundled!("x86_64"),
        "aarch64" => bundled!("aarch64"),
        "riscv64" => bundled!("riscv64"),
        "nvptx64" => bundled!("nvptx64"),
        _ => return None,
    })
}
