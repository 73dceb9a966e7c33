//! Default data layouts, held against `opt`'s. `MIRPLUG_SEEDS` sets how many random triples are tried.

use libtest_mimic::{Arguments, Failed, Trial};
use mirplug_target::{Subtarget, TargetSpec, normalize_triple};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each has a layout that its architecture alone does not give, or is spelled in an unusual way.
const TRIPLES: &str = "x86_64-linux-gnux32 x86_64-pc-linux-muslx32 x86_64-pc-windows-elf i686-w64-mingw32 i686-pc-cygwin \
    i386-apple-darwin10 i586-intel-elfiamcu i686-pc-win32 i686-pc-windows-gnu-elf aarch64-linux-gnu_ilp32 aarch64_be \
    arm64_32-apple-watchos5 thumbv7k-apple-watchos thumbv7em-apple-none-macho armv7-apple-ios9.0 arm-none-eabi \
    armv7hleb-unknown-netbsd mipsn32el mips64-unknown-linux-gnuabin32 powerpc64-unknown-freebsd12.1 \
    powerpc64-unknown-freebsd14 ppu-scei-lv2 powerpc-ibm-aix7.2 s390x-ibm-zos amdgcn--amdhsa spirv64-amd-amdhsa \
    wasm32-unknown-emscripten nvptx-nvidia-cuda";

const ARCHITECTURES: &str = "aarch64 aarch64_32 aarch64_be aarch64_lfi amd64 amdgcn arc arm arm64 arm64e arm64ec armeb armebv7 \
    armv4t armv5tel armv6m armv7 armv7a armv7eb armv7k armv7l armv7m armv7s armv8.2a armv8m.main avr bpf bpfeb csky dxil \
    hexagon i386 i686 i786 kalimba3 lanai loongarch32 loongarch64 m68k mips mips64 mips64el mipsel mipsisa32r6 \
    mipsisa64r6el mipsn32 msp430 nvptx nvptx64 powerpc powerpc64 powerpc64le powerpcle powerpcspe ppc64 r600 riscv32 \
    riscv32be riscv64 s390x sparc sparc64 sparcel spir spir64 spirv spirv1.6 spirv32 spirv64v1.3 tce thumb thumbeb \
    thumbv6m thumbv7em thumbv7k thumbv8.1m.main ve wasm32 wasm64 x86_64 x86_64h xcore xscale xtensa z80";
const VENDORS: &str = " unknown pc apple amd intel ibm w64";
const SYSTEMS: &str = " unknown none linux darwin20 macos14.1 ios tvos watchos xros windows win32 uefi freebsd freebsd9 \
    freebsd13.2 netbsd openbsd haiku fuchsia liteos aix zos lv2 elfiamcu amdhsa cuda wasip1 emscripten ps4";
const ENVIRONMENTS: &str = "gnu gnux32 gnu_ilp32 gnuabin32 gnuabi64 gnueabi gnueabihf eabi eabihf musl muslx32 muslabin32 \
    musleabihf android21 androideabi ohos msvc19.0 itanium cygnus simulator elf macho coff gnu-elf eabi-macho";

/// Each word is in its place, though the last ones may be missing, and so may the vendor.
fn random_triple(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let parts = [ARCHITECTURES, VENDORS, SYSTEMS, ENVIRONMENTS];
    let mut words = parts.map(|words| random.choice(Vec::from_iter(words.split(' '))).unwrap()).to_vec();
    words.truncate(random.usize(1..12));
    if words.len() > 2 && random.u8(..4) == 0 {
        words.remove(1);
    }
    words.join("-")
}

/// `None` if the code generator refuses the triple outright.
fn layout_from_opt(opt: &Path, module: &str, flags: &[&str]) -> Option<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let mut command = Command::new(opt);
    let output =
        command.arg("-S").args(flags).arg(file.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let layout = printed.lines().find_map(|line| line.strip_prefix("target datalayout = "));
    output.status.success().then(|| layout.unwrap_or_default().trim_matches('"').to_owned())
}

fn agree(opt: &Path, triples: &[String]) -> Result<(), Failed> {
    let (mut compared, mut wrong) = (0, String::new());
    for triple in triples {
        let in_file = layout_from_opt(opt, &format!("target triple = \"{triple}\""), &[]);
        let as_flag = layout_from_opt(opt, "", &["-mtriple", triple]);
        for (spelling, theirs) in [(triple.clone(), in_file), (normalize_triple(triple), as_flag)] {
            let Some(theirs) = theirs else { continue };
            let ours = Subtarget::get(&TargetSpec::new(&spelling, "", ""))?.default_data_layout();
            compared += 1;
            if ours != theirs {
                wrong += &format!("{triple} as {spelling} has {theirs}, not {ours}\n");
            }
        }
    }
    assert!(compared > triples.len(), "opt refused most of the triples");
    if wrong.is_empty() { Ok(()) } else { Err(wrong.into()) }
}

fn main() {
    let named = std::env::var_os("MIRPLUG_LLVM_BIN").map(PathBuf::from);
    let opt = named.clone().unwrap_or("/usr/lib/llvm-22/bin".into()).join("opt");
    let seeds = std::env::var("MIRPLUG_SEEDS").map_or(20, |count| count.parse().expect("MIRPLUG_SEEDS is a number"));
    let chosen = TRIPLES.split(' ').map(str::to_owned).collect();
    let trials =
        [("chosen", chosen), ("random", Vec::from_iter((0..seeds).map(random_triple)))].map(|(name, triples)| {
            let (opt, is_missing) = (opt.clone(), named.is_none() && !opt.exists());
            Trial::test(format!("llvm::{name}_triples"), move || agree(&opt, &triples)).with_ignored_flag(is_missing)
        });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
}
