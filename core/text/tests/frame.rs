//! A header's facts follow edits and are rolled back with them, as types and as text.

use mirplug_abi::*;
use mirplug_ir::{Function, NewInst, PoolValue};
use mirplug_target::TargetSpec;
use mirplug_text::mir;

const BODY: &str = "body: |\n  bb.0:\n    JMP_1 %bb.1\n  bb.1:\n    RET 0\n";

fn try_read(text: &str) -> Result<Function, String> {
    let file = mir::File::split(text, &TargetSpec::new("x86_64", "", "")).unwrap();
    let mut warnings = Vec::new();
    let function = mir::Reader::default().read(&file, 0, &mut warnings).map_err(|error| error.message)?;
    assert_eq!(warnings, []);
    Ok(function)
}

fn with_header(keys: &str) -> Function {
    try_read(&format!("name: f\n{keys}\n{BODY}")).unwrap()
}

fn text_of(f: &Function) -> String {
    let mut out = Vec::new();
    mir::write_function(f, &mut out, &mut Vec::new());
    String::from_utf8(out).unwrap()
}

fn opcode(f: &Function, name: &str) -> Opcode {
    Opcode(f.target().find(Namespace::OPCODE, name).unwrap())
}

fn insert(f: &mut Function, name: &str) -> Inst {
    let block = f.blocks().last().unwrap();
    f.insert(Position { block, before: f.block(block).first }, &NewInst::new(opcode(f, name), &[])).unwrap()
}

fn pool_value(text: &str) -> PoolValue {
    with_header(&format!("constants: [ {{ id: 0, value: '{text}' }} ]")).objects().constants[0].value.clone()
}

#[test]
fn each_instruction_that_the_header_must_admit_to_shows_at_once() {
    for (name, path, after) in [
        ("CALL64pcrel32", "frameInfo.hasCalls", "true"),
        ("CALL64pcrel32", "frameInfo.adjustsStack", "true"),
        ("TCRETURNdi64", "frameInfo.hasTailCall", "true"),
        ("STACKMAP", "frameInfo.hasStackMap", "true"),
        ("PATCHPOINT", "frameInfo.hasPatchPoint", "true"),
        ("PHI", "noPhis", "false"),
        ("FAKE_USE", "hasFakeUses", "true"),
    ] {
        let mut f = with_header("noPhis: yes\nhasFakeUses: false\nframeInfo:\n  hasCalls: false");
        let state = |f: &Function| (f.info(), f.frame_info(), f.property(path).map(String::from), text_of(f));
        let (before, start) = (state(&f), f.checkpoint());
        let inst = insert(&mut f, name);
        let edited = state(&f);
        assert_eq!(edited.2.as_deref(), Some(after), "{path}");
        assert_ne!((edited.0, edited.1), (before.0, before.1), "{path}");
        let again = try_read(&edited.3).unwrap();
        assert_eq!((again.info(), again.frame_info(), again.property(path)), (edited.0, edited.1, Some(after)));

        let inserted = f.checkpoint();
        f.replace(inst, &NewInst::new(opcode(&f, "NOOP"), &[])).unwrap();
        assert_eq!((f.info(), f.frame_info()), (before.0, before.1), "{path}");
        f.roll_back(inserted);
        assert_eq!(state(&f), edited);
        f.erase(inst).unwrap();
        assert_eq!(state(&f), before);
        f.roll_back(start);
        assert_eq!(state(&f), before);
    }
}

#[test]
fn new_objects_are_written_and_rolled_back() {
    let mut f = with_header("stack: [ { id: 4, size: 1 } ]");
    let (text, objects, start) = (text_of(&f), f.objects().clone(), f.checkpoint());
    assert_eq!((f.property("frameInfo.maxAlignment"), f.property("jumpTable.kind")), (None, None));
    assert_eq!(f.new_stack_slot(8, 32).unwrap().id, 5);
    let half = Type::float(TypeKind::HALF).unwrap().with_lanes(2);
    f.new_pool_constant(half, vec![0x7d01.into(), PoolLane::UNDEF], 4).unwrap();
    f.new_pool_constant(Type::scalar(7), vec![u128::MAX.into()], 1).unwrap();
    f.new_jump_table(JumpTableKind::LABEL_DIFFERENCE_32, f.blocks().skip(1).collect()).unwrap();
    assert_eq!((f.frame_info().max_align, f.property("frameInfo.maxAlignment")), (32, None));
    let mut stated = with_header("frameInfo: { maxAlignment: 1 }");
    stated.new_stack_slot(8, 32).unwrap();
    assert_eq!(stated.property("frameInfo.maxAlignment"), Some("32"));
    assert_eq!(f.property("jumpTable.kind"), Some("label-difference32"));
    let again = try_read(&text_of(&f)).unwrap();
    assert_eq!((again.objects(), again.frame_info()), (f.objects(), f.frame_info()));
    f.roll_back(start);
    assert_eq!((text_of(&f), f.objects(), f.frame_info().max_align), (text, &objects, 1));
}

#[test]
fn objects_that_llvm_cannot_hold_are_refused() {
    let mut f = with_header("jumpTable: { kind: inline, entries: [ { id: 0, blocks: [ '%bb.1' ] } ] }");
    let (zero, float) = (PoolLane::from(0), Type::float(TypeKind::FLOAT).unwrap());
    for (ty, lanes, align) in [
        (float, vec![zero], 3),
        (float, vec![zero; 2], 4),
        (float, vec![(1 << 32).into()], 4),
        (float, vec![PoolLane { state: LaneState(9), ..zero }], 4),
        (Type { size: 64, ..float }, vec![zero], 4),
        (Type { scalable: 1, lanes: 1, ..float }, vec![zero], 4),
        (Type::pointer(0), vec![zero], 8),
        (Type::scalar(0), vec![zero], 1),
        (Type::scalar(129), vec![zero], 16),
    ] {
        assert!(f.new_pool_constant(ty, lanes, align).is_err(), "{ty:?}");
    }
    let [entry, other] = f.blocks().collect::<Vec<_>>()[..] else { panic!("there are two blocks") };
    for blocks in [vec![], vec![entry], vec![Block(9)]] {
        assert!(f.new_jump_table(JumpTableKind::INLINE, blocks).is_err());
    }
    assert!(f.new_jump_table(JumpTableKind::BLOCK_ADDRESS, vec![other]).is_err());
    assert!(f.edits_since(mirplug_ir::Checkpoint::START).is_empty());
}

#[test]
fn constants_are_equal_when_their_values_are() {
    for (a, b) in [
        ("double 1.0", "double 0x3FF0000000000000"),
        ("float 1.0", "float f0x3F800000"),
        ("i8 -1", "i8 255"),
        ("<2 x i32> splat (i32 0)", "<2 x i32> zeroinitializer"),
        ("<2 x i32> undef", "< 2 x i32 > < i32 undef,i32 undef >"),
    ] {
        assert!(matches!(pool_value(a), PoolValue::Lanes(..)), "{a}");
        assert_eq!(pool_value(a), pool_value(b));
    }
    for (a, b) in [
        ("double 1.0", "double 2.0"),
        ("double 0.0", "double -0.0"),
        ("half 0xH3C00", "bfloat 0xR3C00"),
        ("i32 undef", "i32 poison"),
        ("i32 undef", "i32 0"),
        ("ptr @a", "ptr @b"),
    ] {
        assert_ne!(pool_value(a), pool_value(b));
    }
    for text in ["i256 1", "i64 ptrtoint (ptr @a to i64)", "<2 x i8> <i8 1>", "<1 x i8> <i16 1>", "i8 1 2", "i8", ""] {
        assert_eq!(pool_value(text), PoolValue::Opaque(text.into()));
    }
}

#[test]
fn a_call_that_is_replaced_by_something_else_loses_its_entry() {
    let sites = "callSites: [ { bb: 0, offset: 0, fwdArgRegs: [ { arg: 1, reg: '$esi' } ] } ]";
    let mut f = try_read(&format!("name: f\n{sites}\nbody: |\n  bb.0:\n    CALL64r $rax\n")).unwrap();
    let call = f.all_insts().next().unwrap();
    let [CallArgument { index, reg }] = f.annotations(call).unwrap().call_arguments[..] else { panic!("one is noted") };
    assert_eq!((index, f.reg_name(reg).as_str()), (1, "$esi"));
    f.replace(call, &NewInst::new(opcode(&f, "NOOP"), &[])).unwrap();
    assert!(text_of(&f).contains("callSites:       []"));
}

#[test]
fn the_keys_of_llvm_23_come_back() {
    let text = "---
name:            f
registers:
  - { id: 0, class: gr64, preferred-register: '', flags: [  ], assigned-phys: '$rax' }
  - { id: 1, class: gr64, preferred-register: '', flags: [  ], split-from: '%0' }
frameInfo:
  framePointerPolicy: non-leaf
prefetch-targets: []
...
";
    assert_eq!(text_of(&try_read(text).unwrap()), text);
}

#[test]
fn a_fact_that_cannot_be_held_is_an_error() {
    for (keys, message) in [
        ("stack: [ { id: 0, size: -4 } ]", "expected a number"),
        ("frameInfo: { stackSize: 8bytes }", "expected a number"),
        ("stack: [ { id: 0, size: 8, callee-saved-register: '$rbxx' } ]", "has no register `rbxx`"),
        ("liveins: [ { reg: rdi } ]", "`rdi` is no register"),
    ] {
        let said = try_read(&format!("name: f\n{keys}\n{BODY}")).err().unwrap();
        assert!(said.contains(message), "{said}");
    }
}
