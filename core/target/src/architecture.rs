//! Which back end serves a triple.

/// How an architecture uses its back end's description.
#[derive(Clone, Copy)]
pub(crate) struct Architecture {
    /// Its usual name, which is what a pass asks for.
    pub name: &'static str,
    /// As `core/bridge/describe/main.cpp` names it.
    pub back_end: &'static str,
    pub default_cpu: &'static str,
    /// What the triple itself turns on and off.
    pub features: &'static str,
}

impl Architecture {
    pub fn of(triple: &str) -> Option<Self> {
        let own = |name, default_cpu, features| Self { name, back_end: name, default_cpu, features };
        let shared = |name, back_end, default_cpu, features| Self { name, back_end, default_cpu, features };
        Some(match architecture_name(triple) {
            "amdgcn" if triple.contains("amdhsa") => own("amdgcn", "generic-hsa", ""),
            "amdgcn" => own("amdgcn", "generic", ""),
            "x86_64" | "amd64" | "x86_64h" if triple.ends_with("x32") => own("x86_64", "generic", "+x32"),
            "x86_64" | "amd64" | "x86_64h" => own("x86_64", "generic", ""),
            "i386" | "i486" | "i586" | "i686" => shared("i386", "x86_64", "generic", "-64bit-mode,+32bit-mode"),
            "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
                own("aarch64", "generic", "")
            }
            "riscv64" => own("riscv64", "generic-rv64", "+64bit"),
            "riscv32" => shared("riscv32", "riscv64", "generic-rv32", "-64bit"),
            "nvptx64" => own("nvptx64", "sm_30", ""),
            "nvptx" => shared("nvptx", "nvptx64", "sm_30", ""),

            // The rest are not bundled.
            arch if arch.starts_with("arm") => own("arm", "generic", ""),
            arch if arch.starts_with("thumb") => own("arm", "generic", "+thumb-mode"),
            "avr" => own("avr", "avr2", ""),
            "bpf" | "bpfel" | "bpfeb" => own("bpf", "generic", ""),
            "csky" => own("csky", "generic", ""),
            "hexagon" => own("hexagon", "generic", ""),
            "lanai" => own("lanai", "generic", ""),
            "loongarch64" => own("loongarch64", "generic-la64", ""),
            "loongarch32" => shared("loongarch32", "loongarch64", "generic-la32", ""),
            "m68k" => own("m68k", "M68000", ""),
            arch if arch.starts_with("mips64") || arch.starts_with("mipsisa64") => match triple.ends_with("n32") {
                true => own("mips64", "mips64", ""),
                false => own("mips64", "mips64", "+ptr64"),
            },
            arch if arch.starts_with("mips") => shared("mips", "mips64", "mips32", ""),
            "msp430" => own("msp430", "generic", ""),
            "powerpc64" | "ppc64" => own("powerpc64", "ppc64", "+64bit"),
            "powerpc64le" | "ppc64le" => own("powerpc64", "ppc64le", "+64bit"),
            "powerpc" | "powerpcle" | "ppc" | "ppcle" | "ppc32" => shared("powerpc", "powerpc64", "generic", "-64bit"),
            "r600" => own("r600", "r600", ""),
            "s390x" | "systemz" => own("s390x", "generic", ""),
            "sparcv9" | "sparc64" => own("sparcv9", "v9", "+64bit"),
            "sparc" | "sparcel" => shared("sparc", "sparcv9", "v8", "-64bit"),
            arch if arch.starts_with("spirv32") => shared("spirv32", "spirv64", "generic", ""),
            arch if arch.starts_with("spirv") => own("spirv64", "generic", ""),
            "ve" => own("ve", "generic", ""),
            "wasm64" => own("wasm64", "generic", ""),
            "wasm32" => shared("wasm32", "wasm64", "generic", ""),
            "xcore" => own("xcore", "generic", ""),
            "xtensa" => own("xtensa", "generic", ""),
            _ => return None,
        })
    }
}

/// The name by which a pass asks for a triple's architecture.
pub fn architecture_of(triple: &str) -> &str {
    Architecture::of(triple).map_or(architecture_name(triple), |known| known.name)
}

/// The first word of a triple, as LLVM 22 spells it.
pub(crate) fn architecture_name(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        // llc's `-march` has this name.
        "x86" => "i386",
        "amdgpu" => "amdgcn",
        _ if gpu_version(triple).is_some() => "amdgcn",
        name => name,
    }
}

/// The CPU that a triple itself names. From LLVM 23 on, `amdgpu9.0a` is a gfx90a, and `amdgpu9.4` is any gfx94x.
pub fn cpu_of_triple(triple: &str) -> Option<String> {
    Some(match gpu_version(triple)? {
        // These families have no generic CPU of their own.
        (major @ (6 | 7), "") => format!("gfx{major}00"),
        (8, "") => "gfx801".to_owned(),
        (10, "") => "gfx10-1-generic".to_owned(),
        (major, "") => format!("gfx{major}-generic"),
        (major, minor) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
        (major, model) => format!("gfx{major}{model}"),
    })
}

/// The parts before and after the point in an architecture such as `amdgpu11.00`.
fn gpu_version(triple: &str) -> Option<(u8, &str)> {
    let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
    let (major, rest) = version.split_once('.').unwrap_or((version, ""));
    Some((major.parse().ok()?, rest))
}
