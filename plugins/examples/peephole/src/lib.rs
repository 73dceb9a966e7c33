//! Rewrite rules for selected code. Run it at `ssa`; `--stats` shows which of them apply.

use mirplug_sdk::{RuleSet, prelude::*, rules};

mirplug_sdk::export!(Peephole);

struct Peephole(RuleSet);

impl Pass for Peephole {
    const INFO: PassInfo =
        PassInfo::new("peephole", "Simplify short runs of instructions").archs("x86_64,aarch64").stage(Stage::SSA);

    fn new(target: &Target, _: &Options) -> Result<Self> {
        if target.arch() == "x86_64" { x86(target) } else { aarch64(target) }.map(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        self.0.apply(f)
    }
}

fn x86(target: &Target) -> Result<RuleSet> {
    rules! { target;
        ADD32ri(ADD32ri(x, #a), #b) => ADD32ri(x, #((a + b) as i32));
        ADD64ri32(ADD64ri32(x, #a), #b) => ADD64ri32(x, #(a + b));
        AND32ri(AND32ri(x, #a), #b) => AND32ri(x, #(a & b));
        SHL64ri(SHL64ri(x, #a), #b) if a >= 0 && b >= 0 && a + b < 64 => SHL64ri(x, #(a + b));
        SHR64ri(SHL64ri(x, #a), #b) if a == b && (33..64).contains(&a) => AND64ri32(x, #(u64::MAX >> a));
        IMUL32rri(x, #n) if n > 1 && n.count_ones() == 1 => SHL32ri(x, #(n.ilog2()));
        XOR32ri(x, -1) => NOT32r(x);
        NOT32r(NOT32r(x)) => x;
        ADD32rr(x, NEG32r(y)) => SUB32rr(x, y);
        NEG32r(SUB32rr(x, y)) => SUB32rr(y, x);
        // These two would keep the carry flag, and so wait for it on some CPUs.
        INC32r(x) => ADD32ri(x, 1);
        DEC32r(x) => ADD32ri(x, -1);
    }
}

fn aarch64(target: &Target) -> Result<RuleSet> {
    const LSR: i64 = 1 << 6;
    rules! { target;
        ADDXri(ADDXri(x, #a, 0), #b, 0) => ADDXri(x, #(a + b), 0);
        ADDWri(ADDWri(x, #a, 0), #b, 0) => ADDWri(x, #(a + b), 0);
        ADDWrr(x, MADDWrrr(a, b, $wzr)) => MADDWrrr(a, b, x);
        // LLVM does not mark these additions as commuting.
        ADDWrr(MADDWrrr(a, b, $wzr), x) => MADDWrrr(a, b, x);
        ADDXrr(x, MADDXrrr(a, b, $xzr)) => MADDXrrr(a, b, x);
        SUBSWrr(x, MADDWrrr(a, b, $wzr)) => MSUBWrrr(a, b, x);
        ADDXrr(x, UBFMXri(y, #n, 63)) => ADDXrs(x, y, #(LSR | n));
        ANDWrr(x, ORNWrr($wzr, y)) => BICWrr(x, y);
        EORWrr(x, ORNWrr($wzr, y)) => EONWrr(x, y);
        ORNWrr($wzr, ORNWrr($wzr, x)) => x;
        REVWr(REVWr(x)) => x;
        RBITXr(RBITXr(x)) => x;
    }
}
