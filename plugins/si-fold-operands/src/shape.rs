//! What the pass needs to know of one opcode.

use crate::constants::{Format, Takes};
use crate::cost::WITH_LITERAL_FORMS;
use crate::operations::{FloatResult, Rule, loaded_bits};
use arrayvec::ArrayVec;
use mirplug_sdk::prelude::*;
use mirplug_sdk::{OpcodeTrait, OperandName, Relation};

/// The unit that runs an instruction, which decides the rules for its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Scalar,
    Vector,
    Memory,
    /// Left alone: shared opcodes, pseudos of no unit, DPP, and SDWA where that takes only vector registers.
    Other,
}

/// One explicit operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub name: OperandName,
    pub class: RegClass,
    pub takes: Takes,
    pub is_tied: bool,
    /// The index of the operand that negates it or picks its halves.
    pub modifiers: Option<u8>,
}

/// Where an instruction takes a frame index, by operand index.
#[derive(Clone, Copy)]
pub(crate) enum FrameUse {
    /// Either source, if the other is a constant.
    Addend,
    Scratch {
        address: u8,
    },
    Buffer {
        address: u8,
        resource: u8,
        offset: u8,
    },
    /// Nowhere: it reads a register that it writes, such as `$scc`, which frame lowering would take for dead.
    Never,
}

pub(crate) struct Shape {
    pub opcode: Opcode,
    pub kind: Kind,
    pub slots: Vec<Slot>,
    /// The format of all its sources, if they have one and take a constant just as it is.
    sole_format: Option<Format>,
    pub first_input: usize,
    /// The indices of `src0`, `src1` and `src2`.
    pub sources: [Option<u8>; 3],
    /// How many scalar registers and literals it may read in all, if it is a vector instruction.
    pub bus_limit: usize,
    pub is_vop3: bool,
    pub is_matrix: bool,
    pub is_call: bool,
    /// It is SDWA, on a GPU where that reads scalars.
    pub is_scalar_sdwa: bool,
    pub has_literal_form: bool,
    /// The sources whose literal may go to a shared register.
    pub shareable: ArrayVec<(u8, Format), 3>,
    /// The opcodes that do the same with a literal for the addend, and for a factor.
    pub literal_terms: Option<(Opcode, Opcode)>,
    pub is_packed_f32: bool,
    /// Its operands have modifiers that choose a half for each of two lanes.
    pub selects_halves: bool,
    /// It may read lanes other than the one that it computes.
    pub is_cross_lane: bool,
    /// `src0` must be the same register as `src1` or `src2`.
    pub repeats_first_source: bool,
    /// Its 16-bit float operand cannot be an inline constant.
    pub is_scalar_f16_transcendental: bool,
    /// Its data and its result, or its two data operands, must lie in one register file.
    pub pairs_data: bool,
    /// The operand whose value it copies, if it is a plain move.
    pub moved: Option<u8>,
    /// It is a move that is expanded later, so no literal field limits its constant.
    pub moves_any_constant: bool,
    pub rule: Option<Rule>,
    /// The opcode that does the same with `src0` and `src1` swapped.
    pub swapped: Option<Opcode>,
    /// The opcode that does the same with no tie between `src2` and the result.
    pub untied: Option<Opcode>,
    /// Its 32-bit encoding.
    pub shrunk: Option<Opcode>,
    /// The same scratch access with a scalar address.
    pub scalar_scratch: Option<Opcode>,
    /// The long and the short vector form of a scalar operation.
    pub vector_forms: Option<(Opcode, Option<Opcode>)>,
    pub frame_use: Option<FrameUse>,
    pub float_result: Option<FloatResult>,
    /// The bits of its result that may be set, if that is not all.
    pub result_bits: Option<u32>,
}

/// An opcode with more explicit operands would be left alone. None has half as many.
pub(crate) const MAX_SLOTS: usize = 64;

const MOVES: [&str; 13] = [
    "S_MOV_B32",
    "S_MOV_B64",
    "S_MOV_B64_IMM_PSEUDO",
    "V_MOV_B16_t16_e64",
    "V_MOV_B32_e32",
    "V_MOV_B32_e64",
    "V_MOV_B64_e32",
    "V_MOV_B64_e64",
    "V_MOV_B64_PSEUDO",
    "V_ACCVGPR_READ_B32_e64",
    "V_ACCVGPR_WRITE_B32_e64",
    "AV_MOV_B32_IMM_PSEUDO",
    "AV_MOV_B64_IMM_PSEUDO",
];

const UNTIED: [(&str, &str); 8] = [
    ("V_FMAC_F32_e64", "V_FMA_F32_e64"),
    ("V_FMAC_F64_e64", "V_FMA_F64_e64"),
    ("V_FMAC_LEGACY_F32_e64", "V_FMA_LEGACY_F32_e64"),
    ("V_FMAC_F16_e64", "V_FMA_F16_gfx9_e64"),
    ("V_FMAC_F16_t16_e64", "V_FMA_F16_gfx9_t16_e64"),
    ("V_FMAC_F16_fake16_e64", "V_FMA_F16_gfx9_fake16_e64"),
    ("V_MAC_F32_e64", "V_MAD_F32_e64"),
    ("V_MAC_F16_e64", "V_MAD_F16_e64"),
];

/// Before gfx9, every vector sum has a carry.
const VECTOR_FORMS: [(&str, &str); 5] = [
    ("S_ADD_I32", "V_ADD_U32"),
    ("S_ADD_I32", "V_ADD_CO_U32"),
    ("S_OR_B32", "V_OR_B32"),
    ("S_AND_B32", "V_AND_B32"),
    ("S_MUL_I32", "V_MUL_LO_U32"),
];

const ADDITIONS: [&str; 6] =
    ["S_ADD_I32", "S_ADD_U32", "V_ADD_U32_e32", "V_ADD_U32_e64", "V_ADD_CO_U32_e32", "V_ADD_CO_U32_e64"];

/// The description's names that shapes are made from.
pub(crate) struct Vocabulary {
    takes: Vec<Takes>,
    sources: [(OperandName, OperandName); 3],
    data: [OperandName; 4],
    scalar: OpcodeTrait,
    vector: OpcodeTrait,
    memory: [OpcodeTrait; 5],
    sdwa: OpcodeTrait,
    dpp: OpcodeTrait,
    vop3: OpcodeTrait,
    vop3p: OpcodeTrait,
    packed: OpcodeTrait,
    packed_f32: OpcodeTrait,
    dot: OpcodeTrait,
    matrix: [OpcodeTrait; 3],
    two_reads: OpcodeTrait,
    encodable: OpcodeTrait,
    swappable: OpcodeTrait,
    reversed: Relation,
    untied_mfma: Relation,
}

impl Vocabulary {
    pub fn new(target: &Target, takes: Vec<Takes>) -> Result<Self> {
        let set = |name| target.opcode_trait(name);
        let name = |name: &str| target.operand_name(name);
        let source = |source: &str| Ok::<_, Error>((name(source)?, name(&format!("{source}_modifiers"))?));
        Ok(Self {
            takes,
            sources: [source("src0")?, source("src1")?, source("src2")?],
            data: [name("vdst")?, name("vdata")?, name("data0")?, name("data1")?],
            scalar: set("SALU")?,
            vector: set("VALU")?,
            memory: [set("MUBUF")?, set("MTBUF")?, set("SMRD")?, set("FLAT")?, set("DS")?],
            sdwa: set("SDWA")?,
            dpp: set("DPP")?,
            vop3: set("VOP3")?,
            vop3p: set("VOP3P")?,
            packed: set("IsPacked")?,
            packed_f32: set("PackedFP32")?,
            dot: set("IsDOT")?,
            matrix: [set("IsMAI")?, set("IsWMMA")?, set("IsSWMMAC")?],
            two_reads: set("TwoScalarReads")?,
            encodable: set("Encodable")?,
            swappable: set("Swappable")?,
            reversed: target.relation("reversed")?,
            untied_mfma: target.relation("untied-mfma")?,
        })
    }
}

impl Shape {
    pub fn new(target: &Target, words: &Vocabulary, opcode: Opcode) -> Self {
        let (name, info) = (target.opcode_name(opcode), target.info(opcode));
        let is = |set| target.opcode_has(opcode, set);
        // The selectors of SDWA belong to its places, so it keeps its form.
        let is_sdwa = is(words.sdwa);
        let index = |name| target.operand_index(opcode, name).map(|index| index as u8);
        let slot = |operand: &mirplug_sdk::OperandInfo| Slot {
            name: operand.name,
            class: target.operand_class(operand),
            // LLVM's verifier wants registers in SDWA, whatever the operand's type.
            takes: words.takes.get(operand.target_type.index()).copied().filter(|_| !is_sdwa).unwrap_or(Takes::Nothing),
            is_tied: operand.tie != 0,
            modifiers: words
                .sources
                .iter()
                .find(|(source, _)| *source == operand.name)
                .and_then(|&(_, name)| index(name)),
        };
        let touches_memory = info.properties.has(Properties::MAY_LOAD | Properties::MAY_STORE);
        let kind = match () {
            () if usize::from(info.operand_count) > MAX_SLOTS => Kind::Other,
            () if is_sdwa && !target.has_feature("sdwa-scalar") => Kind::Other,
            () if is(words.dpp) || name.starts_with("V_DUAL_") => Kind::Other,
            () if words.memory.into_iter().any(is) => Kind::Memory,
            () if is(words.scalar) => Kind::Scalar,
            () if is(words.vector) && !name.contains("SPILL") => Kind::Vector,
            () if touches_memory && (name.starts_with("IMAGE_") || name.starts_with("EXP")) => Kind::Memory,
            () => Kind::Other,
        };
        let is_matrix = words.matrix.into_iter().any(is) && !name.starts_with("V_ACCVGPR");
        let sources = words.sources.map(|(source, _)| index(source));
        // These are asked for once for each opcode in use, so their names are looked up here.
        let named = |name| index(target.operand_name(name).ok()?);
        let is_a = |name| target.opcode_trait(name).is_ok_and(is);
        let encodable = |opcode: Option<Opcode>| opcode.filter(|&opcode| target.opcode_has(opcode, words.encodable));
        let related = |relation| encodable(target.related(target.relation(relation).ok()?, opcode));
        let vector_form = |ending| {
            let mut forms = VECTOR_FORMS.iter().filter(|(scalar, _)| *scalar == name);
            forms.find_map(|(_, vector)| encodable(target.opcode(&format!("{vector}{ending}")).ok()))
        };
        let frame_use = || match () {
            () if ADDITIONS.contains(&name) => Some(FrameUse::Addend),
            () if is_a("FlatScratch") => Some(FrameUse::Scratch { address: named("saddr")? }),
            () if is_a("MUBUF") => Some(FrameUse::Buffer {
                address: named("vaddr")?,
                resource: named("srsrc")?,
                offset: named("soffset")?,
            }),
            () if target.implicit_defs(opcode).iter().any(|reg| target.implicit_uses(opcode).contains(reg)) => {
                Some(FrameUse::Never)
            }
            () => None,
        };
        let untied = UNTIED.iter().find(|(tied, _)| *tied == name).and_then(|(_, untied)| target.opcode(untied).ok());
        let slots: Vec<Slot> = target.operand_infos(opcode).map(slot).collect();
        let takes_only = |slot: &Slot, format| {
            [Takes::Nothing, Takes::Inline(format), Takes::InlineOrLiteral(format)].contains(&slot.takes)
        };
        // Scalar code is what runs short of scalar registers, once it is scheduled. A vector move can be made again anywhere.
        let shares = name == "S_MOV_B32" || (kind == Kind::Vector && !MOVES.contains(&name));
        let shareable = |index: u8| match slots[usize::from(index)].takes {
            Takes::InlineOrLiteral(format) if shares && format.bits() <= 32 => Some((index, format)),
            _ => None,
        };
        Self {
            opcode,
            kind,
            shareable: sources.into_iter().flatten().filter_map(shareable).collect(),
            sole_format: [Format::B32, Format::F64]
                .into_iter()
                .find(|&format| slots.iter().all(|slot| takes_only(slot, format))),
            slots,
            first_input: info.def_count.into(),
            sources,
            bus_limit: 1 + usize::from(is(words.two_reads)),
            is_vop3: is(words.vop3) || is(words.vop3p),
            is_matrix,
            is_call: info.properties.has(Properties::CALL),
            is_scalar_sdwa: is_sdwa && kind == Kind::Vector,
            has_literal_form: WITH_LITERAL_FORMS.contains(&name),
            literal_terms: (name == "S_FMAC_F32")
                .then(|| target.opcode("S_FMAAK_F32").ok().zip(target.opcode("S_FMAMK_F32").ok()))
                .flatten(),
            is_packed_f32: is(words.packed_f32),
            selects_halves: is(words.vop3p) && is(words.packed) && !is(words.dot) && !is_matrix,
            // A comparison is convergent only because its result has a bit for every lane.
            is_cross_lane: info.properties.has(Properties::CONVERGENT) && !name.starts_with("V_CMP"),
            repeats_first_source: name.starts_with("V_DIV_SCALE"),
            is_scalar_f16_transcendental: name.starts_with("V_S_") && name.contains("_F16"),
            pairs_data: words.data.into_iter().filter_map(index).count() > 1 || (info.def_count > 0 && touches_memory),
            moved: MOVES.contains(&name).then(|| sources[0].unwrap_or(1)),
            moves_any_constant: name.ends_with("PSEUDO"),
            rule: Rule::of(name),
            shrunk: related("e32")
                .filter(|_| !is_sdwa)
                .filter(|&short| target.opcode_trait("VOP2").is_ok_and(|vop2| target.opcode_has(short, vop2))),
            scalar_scratch: related("scalar-scratch"),
            vector_forms: vector_form("_e64").map(|long| (long, vector_form("_e32"))),
            frame_use: frame_use(),
            float_result: named("clamp")
                .filter(|_| is_a("FPClamp") && kind == Kind::Vector && !is_matrix && !is_sdwa)
                .and_then(|clamp| FloatResult::of(name, clamp, named("omod"))),
            result_bits: (is_a("ZeroesHigh16") && !is_sdwa).then_some(0xFFFF).or_else(|| loaded_bits(name)),
            swapped: (is(words.swappable) && !is_sdwa)
                .then(|| target.related(words.reversed, opcode).unwrap_or(opcode)),
            untied: encodable(untied).or_else(|| target.related(words.untied_mfma, opcode)),
        }
    }

    /// False only if no source takes `value` as an inline constant, which spares most literals a try.
    #[inline]
    pub fn may_take_inline(&self, value: i64, has_inverse_two_pi: bool) -> bool {
        self.sole_format.is_none_or(|format| format.is_inline(value, has_inverse_two_pi))
    }

    pub fn has_modifiers(&self, inst: InstRef) -> bool {
        self.slots.iter().filter_map(|slot| slot.modifiers).any(|at| inst.imm(at.into()) != Some(0))
    }

    /// The index of `src0`, `src1` or `src2`.
    pub fn source(&self, number: usize) -> Option<usize> {
        self.sources[number].map(usize::from)
    }
}
