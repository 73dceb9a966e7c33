//! The opcodes that the model knows, by their whole names and LLVM's relations. Any other is uninterpreted.

use hashbrown::HashMap;
use mirplug_abi::{Namespace, Opcode};
use mirplug_ir::Function;
use std::sync::LazyLock;

/// An operation with a free addend, and its forms in which that is tied or a literal.
const MULTIPLY_ADDS: [(&str, &[&str]); 9] = [
    ("V_FMA_F32_e64", &["V_FMAC_F32_e32", "V_FMAAK_F32", "V_FMAMK_F32"]),
    ("V_FMA_F64_e64", &["V_FMAC_F64_e32", "V_FMAAK_F64", "V_FMAMK_F64"]),
    ("V_FMA_LEGACY_F32_e64", &["V_FMAC_LEGACY_F32_e32"]),
    ("V_FMA_F16_gfx9_e64", &["V_FMAC_F16_e32", "V_FMAAK_F16", "V_FMAMK_F16"]),
    ("V_FMA_F16_gfx9_t16_e64", &["V_FMAC_F16_t16_e32", "V_FMAAK_F16_t16", "V_FMAMK_F16_t16"]),
    ("V_FMA_F16_gfx9_fake16_e64", &["V_FMAC_F16_fake16_e32", "V_FMAAK_F16_fake16", "V_FMAMK_F16_fake16"]),
    ("V_MAD_F32_e64", &["V_MAC_F32_e32", "V_MADAK_F32", "V_MADMK_F32"]),
    ("V_MAD_F16_e64", &["V_MAC_F16_e32", "V_MADAK_F16", "V_MADMK_F16"]),
    ("S_FMAC_F32", &["S_FMAAK_F32", "S_FMAMK_F32"]),
];

pub(super) fn related(f: &Function, relation: &str, opcode: Opcode) -> Option<Opcode> {
    f.target().related(f.target().find(Namespace::RELATION, relation)?, opcode)
}

/// The one name of all encodings of an operation. That is the short encoding's, where it has one.
pub(super) fn family(f: &Function, opcode: Opcode) -> &'static str {
    let opcode = ["untied-mfma", "e32"].into_iter().fold(opcode, |it, relation| related(f, relation, it).unwrap_or(it));
    let name = f.target().name(Namespace::OPCODE, opcode.0).unwrap_or_default();
    MULTIPLY_ADDS.iter().find(|(_, forms)| forms.contains(&name)).map_or(name, |(free, _)| free)
}

/// Its factors commute, even in the form whose encoding cannot swap them.
pub(super) fn is_multiply_add(family: &str) -> bool {
    MULTIPLY_ADDS.iter().any(|(free, _)| *free == family)
}

/// The bytes that a family moves, if that is all that it does, and whether it takes any constant of that size.
pub(super) fn as_move(family: &str) -> Option<(usize, bool)> {
    Some(match family {
        "V_MOV_B16_e32" | "V_MOV_B16_t16_e32" | "V_MOV_B16_fake16_e32" => (2, true),
        "S_MOV_B32" | "V_MOV_B32_e32" | "AV_MOV_B32_IMM_PSEUDO" => (4, true),
        "V_ACCVGPR_MOV_B32" | "V_ACCVGPR_READ_B32_e64" | "V_ACCVGPR_WRITE_B32_e64" => (4, true),
        "S_MOV_B64" | "V_MOV_B64_e32" => (8, false),
        "S_MOV_B64_IMM_PSEUDO" | "V_MOV_B64_PSEUDO" | "AV_MOV_B64_IMM_PSEUDO" => (8, true),
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    F16,
    F32,
    F64,
    PackedF16,
    PackedF32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Multiply,
    Maximum,
    Other,
}

/// What a family computes, and the format of its result. LLVM's tables state only those of the sources.
pub(super) fn as_float_operation(family: &str) -> Option<(Arithmetic, Format)> {
    static ALL: LazyLock<HashMap<String, (Arithmetic, Format)>> = LazyLock::new(|| {
        #[rustfmt::skip]
        const OTHERS: [&str; 35] = [
            "SUB", "SUBREV", "MUL_LEGACY", "MIN", "MIN_NUM", "MINIMUM", "MAXIMUM", "MIN3", "MAX3", "MED3", "MINMAX", "MAXMIN",
            "FMA", "FMA_LEGACY", "MAD", "MAD_LEGACY", "LDEXP", "DIV_FIXUP", "DIV_FMAS", "RCP", "RCP_IFLAG", "RSQ", "SQRT", "LOG",
            "EXP", "SIN", "COS", "FRACT", "TRUNC", "CEIL", "FLOOR", "RNDNE", "FREXP_MANT", "TRIG_PREOP", "TANH",
        ];
        const CONVERTED: [&str; 11] =
            ["F16", "F32", "F64", "I16", "U16", "I32", "U32", "UBYTE0", "UBYTE1", "UBYTE2", "UBYTE3"];
        let known = [
            ("ADD", Arithmetic::Add),
            ("MUL", Arithmetic::Multiply),
            ("MAX", Arithmetic::Maximum),
            ("MAX_NUM", Arithmetic::Maximum),
        ];
        let operations = known.into_iter().chain(OTHERS.map(|name| (name, Arithmetic::Other)));
        let mut all = HashMap::new();
        for (format, packed) in
            [(Format::F16, Some(Format::PackedF16)), (Format::F32, Some(Format::PackedF32)), (Format::F64, None)]
        {
            let plain = operations.clone().map(|(name, arithmetic)| (format!("V_{name}_{format:?}"), arithmetic));
            for (stem, arithmetic) in
                plain.chain(CONVERTED.map(|from| (format!("V_CVT_{format:?}_{from}"), Arithmetic::Other)))
            {
                for variant in ["", "_t16", "_fake16", "_gfx9", "_gfx9_t16", "_gfx9_fake16", "_pseudo"] {
                    all.extend(
                        ["e32", "e64"].map(|encoding| (format!("{stem}{variant}_{encoding}"), (arithmetic, format))),
                    );
                }
            }
            all.extend(
                operations.clone().filter_map(|(name, it)| Some((format!("V_PK_{name}_{format:?}"), (it, packed?)))),
            );
        }
        all
    });
    ALL.get(family).copied()
}
