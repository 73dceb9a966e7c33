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
    /// Whether it has 32-bit pointers, though its back end was described with 64.
    pub is_narrow: bool,
}

impl Architecture {
    pub fn of(triple: &str) -> Option<Self> {
        let own = |name, default_cpu, features| Self { name, back_end: name, default_cpu, features, is_narrow: false };
        let narrow =
            |name, back_end, default_cpu, features| Self { name, back_end, default_cpu, features, is_narrow: true };
        Some(match triple.split('-').next()? {
            "amdgcn" if triple.contains("amdhsa") => own("amdgcn", "generic-hsa", ""),
            "amdgcn" => own("amdgcn", "generic", ""),
            "x86_64" | "amd64" | "x86_64h" if triple.ends_with("x32") => narrow("x86_64", "x86_64", "generic", "+x32"),
            "x86_64" | "amd64" | "x86_64h" => own("x86_64", "generic", ""),
            "i386" | "i486" | "i586" | "i686" | "x86" => narrow("i386", "x86_64", "generic", "-64bit-mode,+32bit-mode"),
            "aarch64" | "aarch64_be" | "arm64" | "arm64e" | "arm64ec" => own("aarch64", "generic", ""),
            "aarch64_32" | "arm64_32" => narrow("aarch64", "aarch64", "generic", ""),
            "riscv64" => own("riscv64", "generic-rv64", "+64bit"),
            "riscv32" => narrow("riscv32", "riscv64", "generic-rv32", "-64bit"),
            "nvptx64" => own("nvptx64", "sm_30", ""),
            "nvptx" => narrow("nvptx", "nvptx64", "sm_30", ""),

            // The rest are not bundled.
            arch if arch.starts_with("arm") => own("arm", "generic", ""),
            arch if arch.starts_with("thumb") => own("arm", "generic", "+thumb-mode"),
            "avr" => own("avr", "avr2", ""),
            "bpf" | "bpfel" | "bpfeb" => own("bpf", "generic", ""),
            "csky" => own("csky", "generic", ""),
            "hexagon" => own("hexagon", "generic", ""),
            "lanai" => own("lanai", "generic", ""),
            "loongarch64" => own("loongarch64", "generic-la64", ""),
            "loongarch32" => narrow("loongarch32", "loongarch64", "generic-la32", ""),
            "m68k" => own("m68k", "M68000", ""),
            arch if arch.starts_with("mips64") || arch.starts_with("mipsisa64") => match triple.ends_with("n32") {
                true => narrow("mips64", "mips64", "mips64", ""),
                false => own("mips64", "mips64", "+ptr64"),
            },
            arch if arch.starts_with("mips") => narrow("mips", "mips64", "mips32", ""),
            "msp430" => own("msp430", "generic", ""),
            "powerpc64" | "ppc64" => own("powerpc64", "ppc64", "+64bit"),
            "powerpc64le" | "ppc64le" => own("powerpc64", "ppc64le", "+64bit"),
            "powerpc" | "powerpcle" | "ppc" | "ppcle" | "ppc32" => narrow("powerpc", "powerpc64", "generic", "-64bit"),
            "r600" => own("r600", "r600", ""),
            "s390x" | "systemz" => own("s390x", "generic", ""),
            "sparcv9" | "sparc64" => own("sparcv9", "v9", "+64bit"),
            "sparc" | "sparcel" => narrow("sparc", "sparcv9", "v8", "-64bit"),
            arch if arch.starts_with("spirv32") => narrow("spirv32", "spirv64", "generic", ""),
            arch if arch.starts_with("spirv") => own("spirv64", "generic", ""),
            "ve" => own("ve", "generic", ""),
            "wasm64" => own("wasm64", "generic", ""),
            "wasm32" => narrow("wasm32", "wasm64", "generic", ""),
            "xcore" => own("xcore", "generic", ""),
            "xtensa" => own("xtensa", "generic", ""),
            _ => return None,
        })
    }
}

impl Architecture {
    /// The size of a pointer in address space 0, which must be right even where there is no description.
    pub fn pointer_bits(self) -> u32 {
        match self.name {
            "avr" | "msp430" => 16,
            "arm" | "csky" | "hexagon" | "lanai" | "m68k" | "r600" | "xcore" | "xtensa" => 32,
            _ if self.is_narrow => 32,
            _ => 64,
        }
    }
}
