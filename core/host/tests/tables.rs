//! Seeded calls of every function in the C tables, with handles that are often wrong, from a pass that has no SDK to
//! stop it. The host must stay whole. `SEEDS` sets how many series are tried on each file.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks, reason = "it stands for C")]

use fastrand::Rng;
use mirplug_abi::*;
use mirplug_host::{ErrorKind, Pipeline, Registry, Report, Settings, Source, TargetSpec, optimize};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

type View = *mut FunctionView<'static>;

static HOST: OnceLock<&Host> = OnceLock::new();

fn table<T: Table>() -> &'static T {
    unsafe { &*(HOST.get().unwrap().query)(Str::new(T::ID)).cast() }
}

const TEXTS: [&str; 9] = ["", "x", "1, 0", "llvm.fabs", "a b\n\"", "\x01", "\x02\x03\x04", "é", "frameInfo.hasCalls"];

struct Caller {
    view: View,
    rng: Rng,
}

impl Caller {
    fn seen(&self) -> FunctionView<'static> {
        unsafe { *self.view }
    }

    /// Mostly below `bound`, and otherwise just past it or anything at all.
    fn number(&mut self, bound: usize) -> u32 {
        match self.rng.u8(..24) {
            0 => u32::MAX,
            1 => self.rng.u32(..),
            2 => bound as u32,
            _ => self.rng.u32(..bound.max(1) as u32),
        }
    }

    fn inst(&mut self) -> Inst {
        Inst(self.number(self.seen().insts.len()))
    }

    fn block(&mut self) -> Block {
        Block(self.number(self.seen().blocks.len()))
    }

    fn text(&mut self) -> Str<'static> {
        Str::new(TEXTS[self.rng.usize(..TEXTS.len())])
    }

    fn position(&mut self) -> Position {
        let before = self.inst();
        match (self.seen().insts.get(before.index()), self.rng.u8(..4)) {
            (_, 0) => Position { block: self.block(), before: Inst::NONE },
            (Some(record), 1..3) => Position { block: record.block, before },
            _ => Position { block: self.block(), before },
        }
    }

    fn ty(&mut self) -> Type {
        let (kind, scalable) = (TypeKind(self.number(10) as u8), self.number(1) as u8);
        Type { kind, scalable, lanes: self.number(3) as u16, size: self.number(3).wrapping_mul(32) }
    }

    /// One of the function's own, perhaps with a field spoiled.
    fn operand(&mut self) -> Operand {
        let index = self.number(self.seen().operands.len());
        let own = self.seen().operands.get(index as usize).copied().unwrap_or(Operand::imm(0));
        match self.rng.u8(..16) {
            0 => Operand::new(OperandKind(self.number(30) as u8), self.number(4), self.number(4).into()),
            1 => Operand { id: self.number(20), ..own },
            2 => Operand { value: self.rng.i64(..) >> self.rng.u8(..64), ..own },
            3 => Operand { flags: self.number(512) as u16, ..own },
            4 => Operand { tie: self.number(4) as u8, ..own },
            5 => Operand { kind: OperandKind(self.number(30) as u8), ..own },
            _ => own,
        }
    }

    /// Inserts or replaces with a copy of some instruction, changed in one way. Its arrays may be the host's own.
    unsafe fn build(&mut self, view: View) {
        let (model, seen) = (self.inst(), self.seen());
        let Some(&record) = seen.insts.get(model.index()) else { return };
        let mut spec = InstSpec {
            operands: seen.operands.part(record.first_operand as usize, record.operand_count as usize),
            accesses: seen.accesses.part(record.first_access as usize, record.access_count as usize),
            opcode: record.opcode,
            flags: record.flags,
            debug_location: record.debug_location,
        };
        let operands: Vec<Operand> = (0..self.rng.u8(..6)).map(|_| self.operand()).collect();
        let (base, flags) = (Name(self.number(4)), MemoryFlags(self.rng.u16(..)));
        let accesses = [MemoryAccess { ty: self.ty(), base, flags, align: self.rng.u64(..9), ..Default::default() }];
        match self.rng.u8(..8) {
            0 | 1 => spec.opcode = Opcode(self.number(Opcode::SHARED_NAMES.len())),
            2 => spec.opcode = Opcode(self.number(3000)),
            3 => spec.operands = Array::new(&operands),
            4 => spec.operands = spec.operands.part(0, self.rng.usize(..=spec.operands.len())),
            5 => spec.accesses = Array::new(&accesses),
            6 => (spec.flags, spec.debug_location) = (InstFlags(self.rng.u32(..)), Name(self.number(4))),
            _ => {}
        }
        let spec = if self.rng.u8(..50) == 0 { null() } else { &raw const spec };
        match self.rng.u8(..3) {
            0 => _ = (table::<EditTable>().insert)(view, self.position(), spec),
            1 => _ = (table::<EditTable>().replace)(view, self.inst(), spec),
            _ => _ = (table::<EditTable>().replace)(view, model, spec),
        }
    }

    unsafe fn edit(&mut self, view: View) {
        let (edit, blocks, machine) = (table::<EditTable>(), table::<BlockTable>(), table::<MachineTable>());
        let (class, bank) = (RegClass(self.number(3) as u16), Bank(self.number(1) as u16));
        let vreg = VReg(self.number(self.seen().vregs.len()));
        let (from, to) = (self.block(), self.block());
        match self.rng.u8(..31) {
            0 => _ = (edit.intern)(view, self.text()),
            1 => _ = (edit.new_vreg)(view, class, bank, self.ty()),
            2 => _ = (edit.constrain)(view, vreg, class, bank, self.ty()),
            3..6 => _ = (edit.set_operand)(view, self.inst(), self.number(4), self.operand()),
            6 => _ = (edit.relocate)(view, self.inst(), self.position()),
            7 => _ = (edit.erase)(view, self.inst()),
            8 => _ = (blocks.new_block)(view, from),
            9 => _ = (blocks.move_block)(view, from, to),
            10 => _ = (blocks.erase_block)(view, from),
            11 => _ = (blocks.split_block)(view, self.position()),
            12 => _ = (blocks.add_edge)(view, from, to, self.number(CERTAIN as usize)),
            13 => _ = (blocks.remove_edge)(view, from, to),
            14 => _ = (blocks.redirect_edge)(view, from, to, self.block()),
            15 => _ = (blocks.update_live_ins)(view, from),
            16 => {
                let mut slot = Operand::imm(0);
                let place = if self.rng.bool() { &raw mut slot } else { null_mut() };
                (machine.new_stack_slot)(view, self.number(9).into(), self.number(9).into(), place);
            }
            17 => {
                let symbol = (machine.symbol)(view, OperandKind(self.number(30) as u8), self.text(), self.text());
                (edit.set_operand)(view, self.inst(), self.number(3), symbol);
            }
            18 => _ = (machine.set_bundled)(view, self.inst(), self.number(2)),
            19 | 20 => self.edit_values(view),
            21..26 => self.use_idioms(view),
            _ => self.build(view),
        }
    }

    fn reg(&mut self) -> Reg {
        if self.rng.bool() { Reg(self.operand().id) } else { Reg(self.number(300)) }
    }

    fn address(&mut self) -> Address {
        let mut address = Address::new(self.reg(), self.rng.i64(..) >> self.rng.u8(..64));
        match self.rng.u8(..8) {
            0 => address.base = self.operand(),
            1 => address.offset = self.operand(),
            2 => address.segment = self.reg(),
            3 => (address.index, address.scale) = (self.operand(), self.number(9)),
            4 => (address.index, address.extension) = (self.operand(), Extension(self.number(3))),
            _ => {}
        }
        address
    }

    unsafe fn use_idioms(&mut self, view: View) {
        let (idioms, unwind, labels) = (table::<IdiomTable>(), table::<UnwindTable>(), table::<LabelTable>());
        let (mut at, reg, mut made) = (self.position(), self.reg(), self.operand());
        let (taken, mut found) = ([self.reg()], [Reg::NONE; 40]);
        match self.rng.u8(..18) {
            0 => _ = (idioms.set_address)(view, self.inst(), self.address()),
            1 => _ = (idioms.compute_address)(view, at, reg, self.address()),
            2 => _ = (idioms.load)(view, at, reg, self.address()),
            3 => _ = (idioms.store)(view, at, reg, self.address()),
            4 => _ = (idioms.copy)(view, at, reg, self.reg()),
            5 => _ = (idioms.constant)(view, at, reg, self.rng.i64(..) >> self.rng.u8(..64)),
            6 => {
                _ = (idioms.borrow_registers)(view, &mut at, Array::new(&taken), found.as_mut_ptr(), self.rng.u32(..40))
            }
            7 => _ = (idioms.borrow_flags)(view, &mut at, Array::new(&taken)),
            8 => _ = (idioms.call)(view, at, self.text(), Array::new(&[VReg(self.number(9))]), null_mut()),
            9 => {
                let directive =
                    Cfi { offset: self.rng.i32(..).into(), kind: CfiKind(self.number(14)), reg, other: self.reg() };
                (unwind.new_cfi)(view, directive, &mut made);
                (table::<EditTable>().set_operand)(view, self.inst(), 0, made);
            }
            10 | 11 => {
                (labels.label)(view, self.inst(), self.number(2), &mut made);
                let (bytes, kind) = (Array::new(self.text().as_str().as_bytes()), RecordFieldKind(self.number(6)));
                let field = RecordField {
                    bytes,
                    to: made,
                    from: self.operand(),
                    value: self.rng.u64(..),
                    size: self.number(9),
                    kind,
                };
                (labels.add_record)(view, self.text(), self.number(5), Array::new(&[field]));
            }
            12 => _ = (labels.set_block_align)(view, self.block(), self.number(9)),
            13 => _ = (labels.set_jump_target)(view, made, self.number(2), self.block()),
            14 => self.apply_rules(view),
            15 => _ = (table::<QuestionTable>().analyze_branch)(view, self.block(), null_mut()),
            _ => {
                (idioms.address)(view, self.inst(), &mut self.address());
                (idioms.can_call_at)(view, at);
                (idioms.first_point)(view, self.block());
                (idioms.last_point)(view, self.block());
                (idioms.immediate_range)(self.seen().target, Opcode(self.number(9000)), self.number(4), null_mut());
                (unwind.prologue_end)(view);
                std::hint::black_box((unwind.epilogue_starts)(view).as_slice().to_vec());
                (unwind.return_address)(view, at);
                (unwind.saved_register)(view, at, reg);
                (unwind.stack_object)(view, at, made);
                (unwind.cfi)(view, made);
                (labels.block_align)(view, self.block());
                (table::<PressureTable>().occupancy)(view, self.number(300));
                (table::<PressureTable>().pressure)(view, RegClass(self.number(60) as u16));
            }
        }
    }

    unsafe fn apply_rules(&mut self, view: View) {
        const RULES: [&str; 4] = ["G_ADD(x, y) => G_SUB(y, 3)", "COPY(x) => 7", "G_MUL(_, #n) => #(n)", "G_ADD(x"];
        let (table, texts) = (table::<RuleTable>(), [Str::new(RULES[self.rng.usize(..RULES.len())])]);
        let rules = (table.compile)(self.seen().target, Array::new(&texts), null_mut());
        (table.matches)(view, rules, self.number(1), self.inst(), null_mut());
        (table.apply)(view, rules, RuleJudge { decide: None, context: null_mut() });
        (table.release)(rules);
    }

    fn float(&mut self) -> FloatConstant {
        FloatConstant::from_bits(TypeKind(self.number(10) as u8), self.rng.u128(..) >> self.rng.u8(..128))
    }

    unsafe fn edit_values(&mut self, view: View) {
        let (constants, mut made) = (table::<ConstantTable>(), Operand::imm(0));
        let place = if self.rng.u8(..9) == 0 { null_mut() } else { &raw mut made };
        let frame = table::<FrameTable>();
        let (notes, mut noted) = (table::<NoteTable>(), Array::default());
        match self.rng.u8(..10) {
            7 => {
                (notes.note)(view, self.text(), &raw mut noted);
                (notes.set_note)(view, self.text(), noted)
            }
            8 => (notes.set_note)(view, self.text(), Array::new(self.text().as_str().as_bytes())),
            9 => {
                (notes.slot_note)(view, self.text(), place);
                (notes.set_slot_note)(view, self.text(), self.operand())
            }
            5 => {
                let lanes = [PoolLane { state: LaneState(self.number(3)), ..PoolLane::from(self.rng.u128(..)) }];
                (frame.new_pool_entry)(view, self.ty(), Array::new(&lanes), self.number(9).into(), place)
            }
            6 => (frame.new_jump_table)(view, JumpTableKind(self.number(8)), Array::new(&[self.block()]), place),
            0 => (constants.new_float)(view, self.float(), place),
            1 => (constants.new_integer)(view, self.number(200), Array::new(self.text().as_str().as_bytes()), place),
            2 => (constants.new_shuffle_mask)(view, Array::new(&[self.number(4) as i32, self.number(4) as i32]), place),
            3 => (constants.new_shuffle_mask)(view, (constants.shuffle_mask)(view, self.operand()), place),
            _ => {
                let (parts, what) = ([self.inst()], Inheritance(self.number(4)));
                (table::<LlvmIrTable>().inherit)(view, self.inst(), Array::new(&parts), what)
            }
        };
        (table::<EditTable>().set_operand)(view, self.inst(), self.number(4), made);
    }

    unsafe fn ask_values(&mut self, view: View) -> u64 {
        let (constants, layout, ir) = (table::<ConstantTable>(), table::<LayoutTable>(), table::<LlvmIrTable>());
        let (indices, mut offset) = ([self.rng.i64(..), self.number(3).into()], 0);
        let frame = table::<FrameTable>();
        let answers = [
            (frame.function_info)(view).flags.0.into(),
            (frame.frame_info)(view).max_align,
            (frame.register_hint)(view, VReg(self.number(9))).0.into(),
            (frame.call_arguments)(view, self.inst()).len() as u64,
            (frame.stack_objects)(view).iter().fold(0, |all, object| all ^ object.slot.size),
            (frame.pool_entry)(view, self.operand()).lanes.iter().filter_map(|lane| lane.bits()).count() as u64,
            (frame.jump_table)(view, self.operand()).iter().fold(0, |all, block| all ^ u64::from(block.0)),
            (constants.float_value)(view, self.operand()).low,
            (constants.wide_integer)(view, self.operand()).iter().map(|&byte| u64::from(byte)).sum(),
            (constants.shuffle_mask)(view, self.operand()).iter().filter(|&&lane| lane < 0).count() as u64,
            (constants.convert_float)(view, self.float(), TypeKind(self.number(10) as u8)).high,
            (table::<OperationTable>().facts)(view, self.inst()).unpredicated_intrinsic.as_str().len() as u64,
            (layout.is_big_endian)(view).into(),
            (layout.type_layout)(view, self.ty()).align,
            (layout.implied_align)(view, self.ty()),
            (ir.is_llvm_ir)(view).into(),
            (ir.memory_facts)(view, self.inst()).align,
            (ir.element_offset)(view, self.inst(), Array::new(&indices), &raw mut offset).into(),
            (ir.tail_kind)(view, self.inst()).0.into(),
            (ir.call_attribute)(view, self.inst(), AttributePlace(self.number(2)), self.text(), null_mut()).into(),
            (ir.metadata)(view, self.inst(), self.text()).as_str().len() as u64,
            (table::<QueryTable>().text)(view, Name(self.operand().id)).as_str().len() as u64,
        ];
        answers.into_iter().fold(0, |all, answer| all ^ answer)
    }

    /// Whatever is lent is read to its end, so that a memory checker sees it.
    unsafe fn ask(&mut self, view: View) -> usize {
        let (query, blocks, machine) = (table::<QueryTable>(), table::<BlockTable>(), table::<MachineTable>());
        let (names, target) = (table::<TargetTable>(), if self.rng.bool() { self.seen().target } else { null() });
        let (block, reg, space) = (self.block(), Reg(self.number(300)), Namespace(self.number(12)));
        let texts = [
            (query.text)(view, Name(self.number(9))).as_str().len(),
            (query.property)(view, self.text()).as_str().len(),
            (query.print)(view, self.inst()).as_str().len(),
            (machine.symbol_name)(view, self.operand()).as_str().len(),
            (machine.target_flags)(view, self.operand()).as_str().len(),
            (table::<EditTable>().refusal)(view).as_str().len(),
            (names.name)(target, space, self.number(2000)).as_str().len(),
        ];
        let flow = (query.flow)(view);
        let lists = [(query.successors)(view, block), (query.predecessors)(view, block), flow.order];
        let numbers = [
            (query.operation)(view, self.inst()).as_ref().map_or(0, |row| row.result_count.into()),
            self.ask_values(view) as u32,
            (query.pointer_size)(view, self.number(9)).bits,
            (blocks.edge_probability)(view, block, self.block()),
            (blocks.live_ins)(view, block).iter().fold(0, |all, live| all ^ live.reg.0),
            (machine.register_state)(view, self.position(), reg).0,
            (machine.free_register)(view, self.position(), RegClass(self.number(9) as u16), Array::new(&[reg])).0,
            (machine.stack_slot)(view, self.operand()).size as u32,
            (machine.attribute)(view, self.text(), null_mut()),
            (names.find)(target, space, self.text()),
            (names.related)(target, self.number(4), Opcode(self.number(9000))).0,
        ];
        let listed = lists.into_iter().flat_map(Array::iter).map(|block| block.index());
        texts.into_iter().chain(listed).chain(numbers.map(|number| number as usize)).sum()
    }

    unsafe fn add_global(&mut self, view: View) {
        let modules = table::<ModuleTable>();
        let module = if self.rng.u8(..4) == 0 { view.cast() } else { (modules.module_of)(view) };
        let (bytes, size) = (Array::new(self.text().as_str().as_bytes()), self.number(9).into());
        let fields = [Field { bytes, size, value: 7, kind: FieldKind(self.number(4)) }];
        let spec = GlobalSpec {
            name: self.text(),
            section: self.text(),
            fields: Array::new(&fields),
            align: self.number(5),
            address_space: self.number(2),
            linkage: Linkage(self.number(5)),
            flags: GlobalFlags(self.number(4)),
        };
        (modules.add_global)(module, if self.rng.u8(..9) == 0 { null() } else { &raw const spec });
        (modules.refusal)(module).as_str();
    }
}

/// The lists of blocks, instructions, edges and uses agree with each other.
unsafe fn assert_is_whole(view: View) {
    let (f, query) = (*view, table::<QueryTable>());
    let mut named = Vec::new();
    let (mut block, mut earlier_block) = (f.entry, Block::NONE);
    while let Some(record) = f.blocks.get(block.index()) {
        assert_eq!(record.prev, earlier_block);
        let (mut inst, mut earlier) = (record.first, Inst::NONE);
        while let Some(own) = f.insts.get(inst.index()) {
            assert_eq!((own.block, own.prev), (block, earlier));
            let slots = own.first_operand..own.first_operand + own.operand_count;
            named.extend(slots.filter_map(|slot| Some((f.operands.get(slot as usize).unwrap().vreg()?, slot, inst))));
            (earlier, inst) = (inst, own.next);
        }
        assert_eq!(record.last, earlier);
        for &successor in (query.successors)(view, block).iter() {
            assert!((query.predecessors)(view, successor).as_slice().contains(&block));
        }
        (earlier_block, block) = (block, record.next);
    }
    let mut chained = Vec::new();
    for (vreg, record) in (0..).map(VReg).zip(f.vregs.iter()) {
        for mut slot in [record.first_def, record.first_use, record.first_debug_use] {
            while let Some(link) = f.links.get(slot.index()) {
                chained.push((vreg, slot.0, link.inst));
                slot = link.next;
            }
        }
    }
    named.sort();
    chained.sort();
    assert_eq!(named, chained);
}

/// A few calls leave a function that may still pass the verifier, and so reach the writer.
unsafe extern "C" fn run<const CALLS: u32, const GIVES_UP: bool>(_: *const Opaque, view: View) -> Status {
    let mut caller = Caller { view, rng: Rng::with_seed((table::<MachineTable>().random)(view)) };
    for _ in 0..CALLS {
        let wrong = [null_mut(), view.wrapping_add(1), std::ptr::without_provenance_mut(usize::MAX)];
        let given = wrong.get(caller.rng.usize(..60)).copied().unwrap_or(view);
        match caller.rng.u8(..12) {
            0 => _ = std::hint::black_box(caller.ask(given)),
            1 => caller.add_global(given),
            _ => caller.edit(given),
        }
    }
    assert_is_whole(view);
    if GIVES_UP { Status::FAILED } else { Status::OK }
}

unsafe extern "C" fn erase_from_another_thread(_: *const Opaque, view: View) -> Status {
    let address = view.expose_provenance();
    let erase = move || (table::<EditTable>().erase)(std::ptr::with_exposed_provenance_mut(address), Inst(0));
    std::thread::spawn(erase).join().unwrap()
}

const fn pass(name: &'static str, run: unsafe extern "C" fn(*const Opaque, View) -> Status) -> PassDescriptor {
    PassDescriptor {
        name: Str::new(name),
        summary: Str::new(""),
        archs: Str::new(""),
        options: Array::new(&[]),
        operations: Array::new(&[]),
        stages: Stage::ANY,
        flags: PassFlags::ADDS_GLOBALS,
        create: None,
        run: Some(run),
        destroy: None,
        begin_module: None,
        end_module: None,
        free_state: None,
    }
}

unsafe extern "C" fn init(host: *const Host) {
    HOST.get_or_init(|| &*host);
}

static PLUGIN: PluginDescriptor = PluginDescriptor {
    abi_version: ABI_VERSION,
    name: Str::new("wild"),
    version: Str::new("1"),
    passes: Array::new(&[
        pass("many-then-fail", run::<150, true>),
        pass("many", run::<150, false>),
        pass("few", run::<2, false>),
        pass("stray", erase_from_another_thread),
    ]),
    required_tables: Array::new(&[]),
    init: Some(init),
};

const FILES: [(&str, &str); 7] = [
    ("text/typed/06-rv64-implied-successors.mir", "riscv64"),
    ("text/typed/15-x86-calls-masks.mir", "x86_64"),
    ("text/typed/21-a64-memory-operands.mir", "aarch64"),
    ("text/typed/21-a64-memory-operands.mir", "mips"),
    ("text/typed/24-amdgcn-fold-candidates.mir", "amdgcn"),
    ("vector/compare-pair.ll", ""),
    ("ir/everything.ll", ""),
];

fn transformed(
    (name, triple): (&str, &str),
    passes: &str,
    change: impl Fn(&mut Settings),
) -> Result<String, ErrorKind> {
    let mut registry = Registry::default();
    registry.add_built_in(&PLUGIN).unwrap();
    let bytes = std::fs::read(format!("{}/../../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (source, mut settings, mut out) = (Source::decode(name, &bytes).unwrap(), Settings::default(), Vec::new());
    settings.target = TargetSpec::new(triple, if triple == "amdgcn" { "gfx1030" } else { "" }, "");
    change(&mut settings);
    let result =
        optimize(&source, &Pipeline::parse(&registry, passes).unwrap(), &settings, &mut out, &mut Report::default());
    result.map(|()| String::from_utf8(out).unwrap()).map_err(|error| error.kind())
}

fn seeds(usual_count: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(usual_count, |count| count.parse().unwrap())
}

#[test]
fn a_failed_pass_is_taken_back_whole() {
    for file in FILES {
        let untouched = transformed(file, "", |_| ()).unwrap();
        for seed in seeds(30) {
            let restored =
                transformed(file, "many-then-fail", |settings| (settings.seed, settings.keep_going) = (seed, true));
            assert_eq!(restored.as_ref(), Ok(&untouched), "{file:?}, seed {seed}");
        }
    }
}

#[test]
fn whatever_a_pass_leaves_is_written_or_refused() {
    let (mut written, mut refused) = (0, 0);
    for (file, seed) in FILES.into_iter().flat_map(|file| seeds(60).map(move |seed| (file, seed))) {
        for (passes, verify) in [("many", true), ("many", false), ("few", true), ("few,few,few", true)] {
            let apply = |settings: &mut Settings| {
                (settings.seed, settings.verify, settings.keep_going) = (seed, verify, seed % 2 == 0)
            };
            match transformed(file, passes, apply) {
                Ok(_) => written += 1,
                Err(ErrorKind::Pass | ErrorKind::Input) => refused += 1,
                Err(other) => panic!("{other:?} on {file:?}, seed {seed}"),
            }
        }
    }
    assert!(written > 0 && refused > 0, "{written} written, {refused} refused");
}

#[test]
fn a_call_from_another_thread_is_refused() {
    assert_eq!(transformed(FILES[1], "stray", |settings| settings.verify = false), Err(ErrorKind::Pass));
}
