//! The subtarget, with every name that the pass needs turned into a number.

use crate::constants::Takes;
use crate::shape::{Shape, Vocabulary};
use mirplug_sdk::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// The register file that a class lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    Scalar,
    Vector,
    Accumulator,
    /// The allocator may choose a vector register or an accumulator.
    EitherVector,
    /// Nothing is known of copies to or from it: `vreg_1`, `$scc`, classes that mix scalars and vectors.
    Special,
}

#[derive(Clone, Copy)]
pub(crate) struct Class {
    pub bank: Bank,
    pub bits: u32,
    /// Whether its tuples start at an even register.
    pub aligned: bool,
}

pub(crate) struct Features {
    pub inverse_two_pi: bool,
    pub vop3_literal: bool,
    pub sixteen_bit: bool,
    pub aligned_tuples: bool,
    /// Loads and stores can use accumulators.
    pub accumulators_in_memory: bool,
    pub mfma_inline_bug: bool,
    pub gfx12: bool,
    pub scalar_sdwa: bool,
    pub accumulators: bool,
    /// The stack is reached by scratch instructions, not by buffer ones.
    pub flat_scratch: bool,
    /// An inline `bf16` constant is the 32-bit float, so it lies in the high half.
    pub bf16_inline_is_high: bool,
}

pub(crate) struct Registers {
    pub exec: Reg,
    pub mode: Reg,
    pub vcc: Reg,
    pub m0: Reg,
    /// Reading one of these implicitly takes the constant bus.
    pub on_bus: [Reg; 5],
    pub null: [Reg; 2],
    pub vgpr_32: RegClass,
    pub sreg_32: RegClass,
    /// Every physical scalar that an ALU operand can be.
    pub scalar_classes: [RegClass; 2],
}

pub(crate) struct Moves {
    pub s_b32: Opcode,
    pub s_b64: Opcode,
    pub s_b64_any: Opcode,
    pub bit_field: Opcode,
    pub v_b16: Opcode,
    pub v_b32: Opcode,
    pub v_b64: Opcode,
    pub accumulator: Opcode,
    pub either_vector: Option<Opcode>,
    pub either_pair: Option<Opcode>,
}

pub(crate) struct Gpu {
    pub target: Target,
    pub features: Features,
    pub registers: Registers,
    pub moves: Moves,
    vocabulary: Vocabulary,
    classes: Vec<Class>,
    /// Sorted by their bits.
    sub_regs: Vec<((u32, u32), SubReg)>,
    /// Worked out on first use, since a file uses a few hundred of the 47,000 opcodes.
    shapes: Vec<OnceLock<Box<[OnceLock<Shape>; SHAPES_PER_PAGE]>>>,
}

const SHAPES_PER_PAGE: usize = 32;

impl Gpu {
    pub fn new(target: &Target) -> Result<Self> {
        let has = |feature| target.has_feature(feature);
        let reg = |name| target.register(name);
        let mut sub_regs: Vec<_> = target
            .sub_regs()
            .filter_map(|index| target.sub_reg_bits(index).map(|bits| ((bits.start, bits.end), index)))
            .collect();
        sub_regs.sort_unstable();
        Ok(Self {
            target: *target,
            features: Features {
                inverse_two_pi: has("inv-2pi-inline-imm"),
                vop3_literal: has("vop3-literal"),
                sixteen_bit: has("16-bit-insts"),
                aligned_tuples: has("gfx90a-insts") || has("gfx1250-insts"),
                accumulators_in_memory: has("gfx90a-insts"),
                mfma_inline_bug: has("mfma-inline-literal-bug"),
                gfx12: has("gfx12-insts"),
                scalar_sdwa: has("sdwa") && has("sdwa-scalar"),
                accumulators: has("mai-insts"),
                flat_scratch: has("architected-flat-scratch") || has("enable-flat-scratch"),
                bf16_inline_is_high: has("gfx1250-insts"),
            },
            registers: Registers {
                exec: reg("exec")?,
                mode: reg("mode")?,
                vcc: reg("vcc")?,
                m0: reg("m0")?,
                on_bus: [reg("vcc")?, reg("vcc_lo")?, reg("vcc_hi")?, reg("m0")?, reg("flat_scr")?],
                null: [reg("sgpr_null")?, reg("sgpr_null64")?],
                vgpr_32: target.class("vgpr_32")?,
                sreg_32: target.class("sreg_32")?,
                scalar_classes: [target.class("sreg_32")?, target.class("sreg_64")?],
            },
            moves: Moves {
                s_b32: target.opcode("S_MOV_B32")?,
                s_b64: target.opcode("S_MOV_B64")?,
                s_b64_any: target.opcode("S_MOV_B64_IMM_PSEUDO")?,
                bit_field: target.opcode("S_BFM_B32")?,
                v_b16: target.opcode("V_MOV_B16_t16_e64")?,
                v_b32: target.opcode("V_MOV_B32_e32")?,
                v_b64: target.opcode("V_MOV_B64_PSEUDO")?,
                accumulator: target.opcode("V_ACCVGPR_WRITE_B32_e64")?,
                either_vector: target.opcode("AV_MOV_B32_IMM_PSEUDO").ok(),
                either_pair: target.opcode("AV_MOV_B64_IMM_PSEUDO").ok(),
            },
            vocabulary: Vocabulary::new(target, Takes::by_operand_type(target))?,
            classes: classify(target)?,
            sub_regs,
            shapes: (0..target.opcode_bound().div_ceil(SHAPES_PER_PAGE)).map(|_| OnceLock::new()).collect(),
        })
    }

    #[inline]
    pub fn shape(&self, opcode: Opcode) -> &Shape {
        let index = opcode.0 as usize;
        let page = self.shapes[index / SHAPES_PER_PAGE].get_or_init(Box::default);
        page[index % SHAPES_PER_PAGE].get_or_init(|| Shape::new(&self.target, &self.vocabulary, opcode))
    }

    #[inline]
    pub fn class(&self, class: RegClass) -> Class {
        self.classes[class.index()]
    }

    /// The bits of its register that an operand reads.
    #[inline]
    pub fn bits_read(&self, class: RegClass, index: SubReg) -> Option<Range<u32>> {
        if index == SubReg::NONE { Some(0..self.class(class).bits) } else { self.target.sub_reg_bits(index) }
    }

    /// The sub-register index that selects `bits` of a register in `class`.
    #[inline]
    pub fn index_of(&self, class: RegClass, bits: &Range<u32>) -> Option<SubReg> {
        if *bits == (0..self.class(class).bits) {
            return Some(SubReg::NONE);
        }
        let position = self.sub_regs.binary_search_by_key(&(bits.start, bits.end), |(bits, _)| *bits).ok()?;
        Some(self.sub_regs[position].1).filter(|&index| self.target.fits(class, index, RegClass::NONE))
    }

    pub fn writes_exec(&self, inst: InstRef) -> bool {
        let is_exec = |reg: Reg| reg.is_physical() && self.target.overlap(reg, self.registers.exec);
        inst.operands().iter().any(|operand| operand.is_def() && operand.reg().is_some_and(is_exec))
    }

    /// Neither a callee nor inline assembly has to declare such a write.
    pub fn may_write_mode(&self, inst: InstRef) -> bool {
        inst.has(Properties::CALL)
            || matches!(inst.opcode(), Opcode::INLINEASM | Opcode::INLINEASM_BR)
            || inst.operands().iter().any(|operand| operand.is_def() && operand.reg() == Some(self.registers.mode))
    }
}

fn classify(target: &Target) -> Result<Vec<Class>> {
    let files = [target.class_trait("SGPR")?, target.class_trait("VGPR")?, target.class_trait("AGPR")?];
    let describe = |class| {
        let bits = target.class_bits(class);
        let bank = match files.map(|file| target.class_has(class, file)) {
            _ if bits < 16 => Bank::Special,
            [true, false, false] => Bank::Scalar,
            [false, true, false] => Bank::Vector,
            [false, false, true] => Bank::Accumulator,
            [false, true, true] => Bank::EitherVector,
            _ => Bank::Special,
        };
        Class { bank, bits, aligned: target.class_name(class).contains("_align2") }
    };
    Ok(std::iter::once(RegClass::NONE).chain(target.classes()).map(describe).collect())
}
