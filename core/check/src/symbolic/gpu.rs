//! What holds of a whole function on AMDGPU.

use mirplug_abi::*;
use mirplug_ir::Function;

pub(super) struct Amdgpu {
    pub exec: Reg,
    pub mode: Reg,
    /// `$vcc`, if all of it holds the carry.
    pub wide_carry: Option<Reg>,
    /// For each cycle, whether it changes the active lanes.
    pub divergent: Vec<bool>,
    /// For each block, whether the mode may have been written before it starts.
    pub follows_mode_write: Vec<bool>,
    scalar_classes: SetId,
    vector_classes: [SetId; 2],
}

impl Amdgpu {
    pub fn new(f: &Function) -> Option<Self> {
        let (target, flow) = (f.target(), f.flow());
        let classes = |name| target.find(Namespace::CLASS_TRAIT, name).map(|set| SetId(set as u16));
        let register = |name| target.find(Namespace::REGISTER, name).map(Reg);
        let mut gpu = Self {
            exec: register("exec")?,
            mode: register("mode")?,
            wide_carry: register("vcc").filter(|_| !target.has_feature("wavefrontsize32")),
            divergent: vec![false; flow.cycles.len()],
            follows_mode_write: vec![false; f.block_count()],
            scalar_classes: classes("SGPR")?,
            vector_classes: [classes("VGPR")?, classes("AGPR")?],
        };
        for inst in f.all_insts().filter(|&inst| writes(f, inst, gpu.exec)) {
            if let Some(cycle) = flow.blocks[f.inst(inst).block.index()].cycle.get() {
                gpu.divergent[cycle.index()] = true;
            }
        }
        for (index, record) in flow.cycles.iter().enumerate().rev() {
            if let Some(parent) = record.parent.get() {
                gpu.divergent[parent.index()] |= gpu.divergent[index];
            }
        }
        let mut sources: Vec<Block> =
            f.blocks().filter(|&block| f.insts(block).any(|inst| gpu.may_write_mode(f, inst))).collect();
        while let Some(block) = sources.pop() {
            let is_new = |next: &&Block| !std::mem::replace(&mut gpu.follows_mode_write[next.index()], true);
            sources.extend(f.block_detail(block).successors.iter().filter(is_new));
        }
        Some(gpu)
    }

    /// A callee or inline assembly may do so without saying.
    pub fn may_write_mode(&self, f: &Function, inst: Inst) -> bool {
        writes(f, inst, self.mode) || f.opcode_info(inst).properties.has(Properties::CALL) || is_assembly(f, inst)
    }

    /// A terminator only takes lanes away from those of its own block.
    pub fn may_add_lanes(&self, f: &Function, inst: Inst) -> bool {
        writes(f, inst, self.exec) && !f.opcode_info(inst).properties.has(Properties::TERMINATOR)
    }

    pub fn is_vector(&self, f: &Function, operand: Operand) -> bool {
        self.vector_classes.iter().any(|&classes| is_in(f, operand, classes))
    }

    pub fn is_scalar(&self, f: &Function, operand: Operand) -> bool {
        is_in(f, operand, self.scalar_classes) && !self.is_vector(f, operand)
    }
}

pub(super) fn has_trait(f: &Function, inst: Inst, name: &str) -> bool {
    f.target().opcodes_with(name)(f.inst(inst).opcode)
}

pub(super) fn is_assembly(f: &Function, inst: Inst) -> bool {
    matches!(f.inst(inst).opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR)
}

fn writes(f: &Function, inst: Inst, reg: Reg) -> bool {
    let is_it = |written: Reg| written.is_physical() && f.target().overlap(written, reg);
    f.operands(inst).iter().any(|operand| operand.is_def() && operand.reg().is_some_and(is_it))
}

fn is_in(f: &Function, operand: Operand, classes: SetId) -> bool {
    operand.vreg().is_some_and(|vreg| f.target().set_contains(classes, f.vreg(vreg).class.index()))
}
