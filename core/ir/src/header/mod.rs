//! What is known of a function besides its body and its numbered objects.

mod gains;
mod property;
mod spelling;

pub(crate) use gains::Gains;
pub use property::Restated;
pub use spelling::{Entry, Node, Quoting, Repeated, Value};

use crate::Function;
use hashbrown::HashMap;
use mirplug_abi::*;

/// The facts that a reader found. Edits leave them alone, and [`Function`] answers with what those add.
#[derive(Clone, Debug)]
pub struct Header {
    /// The byte offset of the function's name in the input.
    pub name_origin: u32,
    /// Its properties.
    pub info: FunctionInfo,
    /// Those of [`Header::INFERRED`] that the input leaves out.
    pub unstated: FunctionFlags,
    /// Its stage, for a reader that knows it.
    pub stage: Option<Stage>,
    /// Whether a compiler holds live intervals for it, and will compute them again after an edit.
    pub has_live_intervals: bool,
    /// Whether the printer comes next, so that nothing will mend its unwind info.
    pub is_final: bool,
    /// Its frame.
    pub frame: FrameInfo,
    /// What AMDGPU notes of it.
    pub gpu: GpuInfo,
    /// The registers that hold its arguments.
    pub live_ins: Vec<FunctionLiveIn>,
    /// The callee-saved registers that it lists for itself.
    pub callee_saved: Vec<Reg>,
    /// The register that the allocator is asked to give each virtual one, for the few that have a hint.
    pub hints: HashMap<VReg, Reg>,
    /// Whether it is written with a list of `registers`.
    pub lists_registers: bool,
    /// How it was written.
    pub spelling: Node,
    /// False if `spelling` lacks the properties and the frame, which came in another form.
    pub is_spelled: bool,
}

impl Header {
    /// The properties that llc works out from the body where a file leaves them out.
    pub const INFERRED: FunctionFlags = FunctionFlags::NO_PHIS
        .with(FunctionFlags::IS_SSA)
        .with(FunctionFlags::NO_VREGS)
        .with(FunctionFlags::HAS_FAKE_USES);
}

/// That of a file that states nothing.
impl Default for Header {
    fn default() -> Self {
        Self {
            name_origin: 0,
            info: FunctionInfo { align: 1, flags: FunctionFlags::NONE },
            unstated: Self::INFERRED,
            stage: None,
            has_live_intervals: false,
            is_final: false,
            frame: FrameInfo::default(),
            gpu: GpuInfo::default(),
            live_ins: Vec::new(),
            callee_saved: Vec::new(),
            hints: HashMap::new(),
            lists_registers: false,
            spelling: Node::empty_map(),
            is_spelled: true,
        }
    }
}

impl Function {
    /// The byte offset of its name in the input.
    pub fn name_origin(&self) -> u32 {
        self.header.name_origin
    }

    /// Whether its blocks' lists of live-ins can be trusted.
    pub fn tracks_liveness(&self) -> bool {
        self.header.info.flags.has(FunctionFlags::TRACKS_LIVENESS)
    }

    /// See [`Header::is_final`].
    pub fn is_final(&self) -> bool {
        self.header.is_final
    }

    /// What AMDGPU notes of it.
    pub fn gpu_info(&self) -> GpuInfo {
        self.header.gpu
    }

    /// The registers that hold its arguments.
    pub fn live_ins(&self) -> &[FunctionLiveIn] {
        &self.header.live_ins
    }

    /// The register that the allocator is asked to give a virtual one.
    pub fn register_hint(&self, vreg: VReg) -> Option<Reg> {
        if self.header.hints.is_empty() { None } else { self.header.hints.get(&vreg).copied() }
    }

    /// Whether it is written with a list of `registers`.
    pub fn lists_registers(&self) -> bool {
        self.header.lists_registers
    }

    /// How its header was written, for a writer. [`Self::restated`] has what is no longer so.
    pub fn header_spelling(&self) -> &Node {
        &self.header.spelling
    }

    /// Whether LLVM has laid out its frame, and written its prologue.
    pub fn is_frame_laid_out(&self) -> bool {
        self.header.frame.flags.has(FrameFlags::CALLEE_SAVED_INFO_VALID)
    }

    /// The stages of code generation that it could be at. That is a guess from its body unless its reader knew.
    pub fn stage(&self) -> Stage {
        if let Some(stated) = self.header.stage {
            return stated;
        }
        let in_use = |vreg: &VRegRecord| vreg.first_def != Slot::NONE || vreg.first_use != Slot::NONE;
        let is_generic = |record: &InstRecord| {
            record.block != Block::NONE && self.target.opcode_info(record.opcode).properties.has(Properties::GENERIC)
        };
        let Header { info, unstated, .. } = self.header;
        let allocated = (info.flags | unstated).has(FunctionFlags::NO_VREGS) && !self.vregs.iter().any(in_use);
        let stages = [
            (Stage::GENERIC, self.ssa && !info.flags.has(FunctionFlags::SELECTED)),
            (Stage::SSA, self.ssa && !self.insts.iter().any(is_generic)),
            (Stage::PRE_RA, !self.ssa && !allocated),
            (Stage::POST_RA, allocated),
        ];
        stages.into_iter().filter(|(_, holds)| *holds).fold(Stage::NONE, |all, (stage, _)| all | stage)
    }
}
