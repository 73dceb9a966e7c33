//! The messages. A code generator has a connection of its own, and sends `OpenGenerator`, `BeginModule`, perhaps
//! `ModuleText`, any number of `Function`s, and `EndModule`. Each other request comes alone. The answer to a
//! `Function` may be a [`Question`], and so may the answer to the reply.

use crate::encoding::{Wire, taken};
use mirplug_abi::*;

messages! {
    /// How a place is found in LLVM's pipeline.
    enum Relation {
        /// After each run of a pass.
        #[default]
        After,
        /// Just before each run of a pass.
        Before,
        /// In the stead of a pass.
        Instead,
        /// After GlobalISel's translator, or on the LLVM IR where a target has no GlobalISel.
        Generic,
        /// Just before the printer.
        Last,
    }

    /// The names that are a prefix and a number, and cross with no text.
    enum Series {
        /// `!N`.
        #[default]
        Metadata,
        /// `%ir.N`.
        Value,
        /// `%stack.N`.
        StackObject,
    }

    /// How IR that a compiler writes is kept from linking without mirplug.
    enum Guard {
        /// The bridge adds [`GUARD_ASSEMBLY`](crate::GUARD_ASSEMBLY).
        #[default]
        InModule,
        /// mirplug adds that to the file, once it is written.
        InFile,
        /// It is linked under mirplug at once.
        Needless,
    }

    /// What a [`Question`] is about, and so which of its fields count and what its reply is.
    enum Topic {
        /// `code` ends a block whose successors are `blocks`: an [`Analysis`].
        #[default]
        AnalyzeBranch,
        /// `operands` are a condition: an [`Analysis`] with its opposite, or with none.
        ReverseCondition,
        /// Branches to `targets` on the condition in `operands`, from a block whose successors are `blocks`: [`Built`].
        InsertBranch,
        /// The second of `operands` is to be copied to the first: [`Built`].
        Copy,
        /// One instruction: a [`Measure`].
        Measure,
        /// Two instructions: a [`Verdict`].
        Alias,
        /// A block's instructions: a [`Graph`].
        Dependences,
        /// The function: a [`Context`].
        Context,
        /// One instruction: a [`Source`].
        Source,
        /// The register in `operands`: a [`Verdict`].
        Reserve,
        /// `name` and `linkage`: a [`Verdict`].
        AddFunction,
    }

    /// What LLVM can say of a function's final code.
    enum Figure {
        /// As many as a listing has.
        #[default]
        Instructions,
        /// Estimated for one call.
        Cycles,
        /// The bytes of its frame.
        Stack,
        /// Instructions that store to a spill slot.
        Spills,
        /// Instructions that load from one.
        Reloads,
        /// A GPU's vector registers.
        Vgprs,
        /// Its accumulators.
        Agprs,
        /// Its scalar registers.
        Sgprs,
        /// The bytes of scratch memory for each lane.
        Scratch,
        /// The waves of a kernel that one SIMD holds.
        Occupancy,
    }

    ---

    /// A place in LLVM's pipeline.
    struct Anchor { relation: Relation, pass: String }

    /// Texts, numbered from 1. Each ends where the next starts.
    struct Texts { bytes: Vec<u8>, ends: Vec<u32> }

    /// An instruction, which takes so many of its [`Code`]'s operands and accesses. Its opcode is LLVM's number.
    struct InstHead { opcode: u32, flags: InstFlags, debug_location: Name, operand_count: u32, access_count: u32 }

    /// Instructions. A name that is in no [`Series`], and the `flags` of an operand that is no register, are numbers
    /// of the texts, which all differ.
    struct Code {
        insts: Vec<InstHead>,
        operands: Vec<Operand>,
        accesses: Vec<MemoryAccess>,
        names: Texts,
        target_flags: Texts,
    }

    /// An edge to a successor. A probability that is not known has all its bits set.
    struct Edge { to: Block, probability: u32 }

    /// A register that is live into a block.
    struct LiveLanes { reg: Reg, lanes: u64 }

    /// A block, which takes so many of its function's instructions, edges and live-ins.
    struct BlockHead {
        number: u32,
        flags: BlockFlags,
        call_frame_size: u32,
        align: u32,
        inst_count: u32,
        edge_count: u32,
        live_in_count: u32,
    }

    /// What is known of a virtual register.
    struct VirtualRegister { reg_class: RegClass, bank: Bank, ty: Type }

    /// The register that the allocator is asked to give a virtual one.
    struct Hint { vreg: VReg, reg: Reg }

    /// The arguments that a call passes in registers.
    struct CallSite { call: Inst, arguments: Vec<CallArgument> }

    /// One lane of a constant.
    struct Lane { state: LaneState, low: u64, high: u64 }

    /// An entry of the constant pool. With no type, it has only its text.
    struct PoolConstant { id: u32, align: u64, ty: Type, lanes: Vec<Lane>, text: String }

    /// What instructions name by number.
    struct Objects {
        fixed_stack: Vec<StackObject>,
        stack: Vec<StackObject>,
        constants: Vec<PoolConstant>,
        jump_table_kind: JumpTableKind,
        jump_tables: Vec<Vec<Block>>,
    }

    /// One of a target's own notes on a function, which LLVM gives only as keys and texts.
    struct TargetField { key: String, scalar: Option<String>, entries: Vec<TargetField> }

    /// What surrounds a function's body.
    struct Header {
        stage: Stage,
        /// Whether LLVM holds live intervals, which need a definition on each path to a use.
        has_live_intervals: bool,
        /// Whether the printer comes next.
        is_final: bool,
        /// Whether its blocks have been put in sections.
        has_sections: bool,
        align: u64,
        flags: FunctionFlags,
        frame: FrameInfo,
        live_ins: Vec<FunctionLiveIn>,
        hints: Vec<Hint>,
        call_sites: Vec<CallSite>,
        target_info: Vec<TargetField>,
    }

    /// A CPU. The counts show whether LLVM's numbers are those of the description.
    struct Subtarget { cpu: String, features: String, opcode_count: u32, register_count: u32 }

    /// The registers that a function may not use, as bits, and those that it must restore.
    struct Convention { reserved: Vec<u32>, callee_saved: Vec<Reg> }

    /// A live function. Its handles count up in layout order. What it leaves out is as in the function before.
    struct Function {
        /// Which of the [`Anchors`] it is at.
        place: u32,
        /// The processor on which the compiler waits for the answer, if it could stay on one.
        processor: Option<u32>,
        name: String,
        /// Tells it from the module's other functions, if it has no name.
        serial: u32,
        subtarget: Option<Subtarget>,
        attributes: Option<String>,
        convention: Option<Convention>,
        vregs: Vec<VirtualRegister>,
        blocks: Vec<BlockHead>,
        edges: Vec<Edge>,
        live_ins: Vec<LiveLanes>,
        /// How many names each [`Series`] has.
        series_lengths: Vec<u32>,
        code: Code,
        objects: Objects,
        header: Header,
    }

    /// A virtual register that is new or has changed.
    struct ChangedRegister { vreg: VReg, now: VirtualRegister }

    /// An instruction's turn in its block.
    struct Placed { inst: Inst, is_bundled: bool }

    /// All the instructions of a block, in order.
    struct Order { block: Block, insts: Vec<Placed> }

    /// All the edges from a block.
    struct Successors { block: Block, edges: Vec<Edge> }

    /// All the live-ins of a block.
    struct LiveIns { block: Block, regs: Vec<LiveLanes> }

    /// A label on one side of an instruction.
    struct Label { inst: Inst, is_after: bool, name: String }

    /// A block's new alignment.
    struct Alignment { block: Block, bytes: u32 }

    /// All the entries of a jump table.
    struct JumpTargets { table: u32, blocks: Vec<Block> }

    /// A pass that has changed the function, as messages name it, and the opcodes of what it has made.
    struct Author { pass: String, opcodes: Vec<u32> }

    /// The final state of whatever the passes touched.
    struct Edits {
        has_new_calls: bool,
        flags: FunctionFlags,
        frame_flags: FrameFlags,
        vregs: Vec<ChangedRegister>,
        block_count: u32,
        /// Empty if it has not changed.
        layout: Vec<Block>,
        /// Only the new ones.
        objects: Objects,
        /// The handle of each instruction in `code`, which was made or rewritten.
        built: Vec<Inst>,
        code: Code,
        erased: Vec<Inst>,
        orders: Vec<Order>,
        successors: Vec<Successors>,
        live_ins: Vec<LiveIns>,
        labels: Vec<Label>,
        alignments: Vec<Alignment>,
        jump_targets: Vec<JumpTargets>,
        authors: Vec<Author>,
    }

    /// Something that a pass wants to know. `vregs` and `stack` are those that are new since the last.
    struct Question {
        topic: Topic,
        vregs: Vec<ChangedRegister>,
        stack: Vec<StackObject>,
        code: Code,
        operands: Vec<Operand>,
        blocks: Vec<Block>,
        targets: Vec<Block>,
        name: String,
        linkage: Linkage,
    }

    /// What `analyzeBranch` gives.
    struct Analysis { is_known: bool, condition: Vec<Operand>, taken: Block, otherwise: Block }

    /// An instruction whose operands are registers, immediates and blocks.
    struct BuiltInst { opcode: u32, operands: Vec<Operand> }

    /// Instructions that LLVM has made.
    struct Built { insts: Vec<BuiltInst> }

    /// An instruction's size and latency.
    struct Measure { least_bytes: u32, most_bytes: u32, latency: u32 }

    /// Yes or no.
    struct Verdict { holds: bool }

    /// Dependences, with each instruction's place in the question for its handle.
    struct Graph { edges: Vec<Dependence> }

    /// What LLVM IR says of a function.
    struct Context { section: String, linkage: Linkage, annotations: Vec<String> }

    /// A place in the source.
    struct Source { file: String, line: u32, column: u32 }

    /// Why a question has no answer.
    struct Refusal { reason: String }

    /// A piece of a global's first value. A pointer's bytes are the name of its target.
    struct Piece { kind: FieldKind, size: u64, value: u64, bytes: Vec<u8> }

    /// A global that a pass has added.
    struct Global {
        name: String,
        section: String,
        align: u32,
        address_space: u32,
        linkage: Linkage,
        flags: GlobalFlags,
        pieces: Vec<Piece>,
    }

    /// A code generator is being put together.
    struct OpenGenerator { triple: String }

    /// Where its passes go. With none, the connection ends.
    struct Anchors { places: Vec<Anchor>, wants_capture: bool }

    /// One of LLVM's options that the compiler was given. LLVM has no way to tell its value.
    struct GivenOption { name: String, needs_value: bool }

    /// A module as its code generator gets it, and the flags that give llc the same target machine.
    struct Capture { source: String, triple: String, llc_flags: Vec<String>, options: Vec<GivenOption>, bitcode: Vec<u8> }

    /// The value of a figure.
    struct Reading { figure: Figure, value: u64 }

    /// A function's final code.
    struct FinalFunction { symbol: String, demangled: String, readings: Vec<Reading>, listing: String }

    /// A module's final code, which the bridge writes to the file that [`MEASURE_VARIABLE`](crate::MEASURE_VARIABLE) names.
    struct FinalCode { functions: Vec<FinalFunction>, cpu: String, is_ptx: bool, output: Vec<u8> }

    /// The code generator is whole.
    struct BeginModule {
        name: String,
        data_layout: String,
        /// How many times the pipeline has each of the [`Anchors`] in it.
        visits: Vec<u32>,
        /// The one that is on the module's LLVM IR, if any is.
        place_on_ir: Option<u32>,
    }

    /// The module's LLVM IR.
    struct ModuleText { cpu: String, features: String, text: Vec<u8> }

    /// What the passes have made of it, if they have changed it.
    struct NewText { text: Option<Vec<u8>> }

    /// The last function has been printed.
    struct EndModule {}

    /// What the passes have done since the last answer.
    struct Changes { globals: Vec<Global>, edits: Option<Edits>, question: Option<Question> }

    /// A module is about to be written as IR, so that its code is generated later.
    struct Deferral {
        triple: String,
        is_for_lto: bool,
        /// Whether [`Guard::InFile`] would work.
        suits_file: bool,
    }

    /// The bridge is in a process that might go on without it.
    struct Loaded {}

    /// The bridge cannot go on.
    struct Failure { reason: String }

    /// An answer that only lets the compiler go on.
    struct Done {}

    ---

    OpenGenerator -> Anchors;
    BeginModule -> Changes;
    ModuleText -> NewText;
    Function -> Changes;
    Analysis -> Changes;
    Built -> Changes;
    Measure -> Changes;
    Verdict -> Changes;
    Graph -> Changes;
    Context -> Changes;
    Source -> Changes;
    Refusal -> Changes;
    EndModule -> Changes;
    Deferral -> Guard;
    Capture -> Done;
    Loaded -> Done;
    Failure -> Done;
}

impl Series {
    /// That of each, in order.
    pub const PREFIXES: [&str; 3] = ["!", "%ir.", "%stack."];
}

impl Texts {
    /// Adds a text, and gives its number.
    pub fn push(&mut self, text: &str) -> u32 {
        self.bytes.extend_from_slice(text.as_bytes());
        self.ends.push(self.bytes.len() as u32);
        self.ends.len() as u32
    }

    /// Each text in turn.
    pub fn iter(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        let starts = [&0].into_iter().chain(&self.ends);
        let bytes = starts.zip(&self.ends).map_while(|(&start, &end)| self.bytes.get(start as usize..end as usize));
        bytes.map(String::from_utf8_lossy)
    }
}
