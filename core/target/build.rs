//! Unpacks the descriptions at build time, so that the binary reads them in place and pages in only what it uses.

use std::{env, fs::File, io, path::Path};

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for name in ["triples", "generic", "amdgcn", "x86_64", "aarch64", "riscv64", "nvptx64"] {
        let packed = format!("data/{name}.desc.gz");
        println!("cargo::rerun-if-changed={packed}");
        let mut unpacked = File::create(Path::new(&out).join(format!("{name}.desc")))?;
        io::copy(&mut flate2::read::GzDecoder::new(File::open(packed)?), &mut unpacked)?;
    }
    Ok(())
}
