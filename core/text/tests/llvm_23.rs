//! A pass sees LLVM 23's MIR in LLVM 22's forms, and what it makes is written in LLVM 23's.

use mirplug_abi::*;
use mirplug_ir::{Function, NewInst};
use mirplug_target::TargetSpec;
use mirplug_text::mir;

const KEYS: &str = "frameInfo:\n  framePointerPolicy: none\n";

fn text(keys: &str, line: &str) -> String {
    format!("name: f\n{keys}body: |\n  bb.0:\n    {line}\n    RET64\n")
}

fn split(text: &str) -> mir::File<'_> {
    mir::File::split(text, &TargetSpec::new("x86_64", "", "")).unwrap()
}

fn read(reader: &mut mir::Reader, keys: &str, line: &str) -> Function {
    reader.read(&split(&text(keys, line)), 0, &mut Vec::new()).unwrap()
}

fn first(f: &Function) -> Inst {
    f.all_insts().next().unwrap()
}

fn add(f: &mut Function, opcode: Opcode, operands: &[Operand]) -> String {
    let at = Position { block: f.inst(first(f)).block, before: first(f) };
    let inst = f.insert(at, &NewInst::new(opcode, operands)).unwrap();
    mir::print_inst(f, inst)
}

#[test]
fn each_form_means_what_llvm_22s_does() {
    let pairs = [
        ("%0:gr64 = SUBREG_TO_REG $eax, %subreg.sub_32bit", "%0:gr64 = SUBREG_TO_REG 0, $eax, %subreg.sub_32bit"),
        ("%0:_(i32) = G_CTTZ_ZERO_POISON %0(i32)", "%0:_(s32) = G_CTTZ_ZERO_UNDEF %0(s32)"),
        (
            "INLINEASM &\"\", sideeffect mayload inteldialect, regdef:GR32, def $eax, reguse tiedto:$0, $eax(tied-def 3), \
             mem:m, $rdi, 1, $noreg, 0, $noreg, imm, 3, reguse, $ecx, $edx, clobber, implicit-def $df, implicit $mxcsr",
            "INLINEASM &\"\", 13, CLASS, def $eax, 2147483657, $eax(tied-def 3), \
             262190, $rdi, 1, $noreg, 0, $noreg, 13, 3, 17, $ecx, $edx, 12, implicit-def $df, implicit $mxcsr",
        ),
    ];
    // One reader and one writer take both dialects in turn.
    let reader = &mut mir::Reader::default();
    let meaning = |f: &Function| {
        let uncommented = |&operand: &Operand| operand.as_imm().map_or(operand, Operand::imm);
        (f.inst(first(f)).opcode, f.operands(first(f)).iter().map(uncommented).collect::<Vec<_>>())
    };
    for (newer, older) in pairs {
        let f = read(reader, KEYS, newer);
        assert_eq!(mir::print_body(&f), format!("  bb.0:\n    {newer}\n    RET64\n"));
        let older =
            older.replace("CLASS", &(f.target().find(Namespace::CLASS, "gr32").unwrap() << 16 | 10).to_string());
        let g = read(reader, "", &older);
        assert_eq!(mir::print_body(&g), format!("  bb.0:\n    {older}\n    RET64\n"));
        assert_eq!(meaning(&f), meaning(&g));
    }
}

#[test]
fn what_a_pass_makes_is_in_the_files_dialect() {
    let mut f = read(&mut mir::Reader::default(), KEYS, "%0:_(f32) = G_IMPLICIT_DEF");
    let find = |space, name| f.target().find(space, name).unwrap();
    let (class, part) = (find(Namespace::CLASS, "gr64"), SubReg(find(Namespace::SUBREG, "sub_32bit") as u16));
    let eax = Operand::read(Reg(find(Namespace::REGISTER, "eax")));
    let wide = f.new_vreg(RegClass(class as u16), Bank::NONE, Type::NONE).unwrap();
    let operands = [Operand::def(wide), Operand::imm(0), eax, Operand::subreg_index(part)];
    assert_eq!(add(&mut f, Opcode::SUBREG_TO_REG, &operands), "%1:gr64 = SUBREG_TO_REG $eax, %subreg.sub_32bit");
    let bits = f.new_vreg(RegClass::NONE, Bank::NONE, Type::scalar(32)).unwrap();
    let operands = [Operand::def(bits), Operand::read(VReg(0))];
    assert_eq!(add(&mut f, Opcode::G_BITCAST, &operands), "%2:_(i32) = G_BITCAST %0(f32)");
    let nop = Operand::new(OperandKind::EXTERNAL_SYMBOL, f.intern("nop").0, 0);
    let operands = [nop, Operand::imm(1), Operand::imm((class << 16 | 9).into()), Operand::read(wide)];
    assert_eq!(add(&mut f, Opcode::INLINEASM, &operands), "INLINEASM &nop, 1, reguse:gr64, %1");
}

#[test]
fn an_opcode_that_has_changed_is_undescribed_and_cannot_be_made() {
    let line = "$xmm0 = VMINMAXSSrrikz_Int $k1, $xmm0, $xmm1, 0, implicit $mxcsr";
    for (keys, has_changed) in [("", false), (KEYS, true)] {
        let (source, reader) = (text(keys, line), &mut mir::Reader::default());
        let mut f = read(reader, keys, line);
        assert_eq!(f.opcode_info(first(&f)).properties.has(Properties::UNDESCRIBED), has_changed);
        let mut make = |name| {
            let opcode = Opcode(f.target().find(Namespace::OPCODE, name).unwrap());
            add(&mut f, opcode, &[]);
            split(&source).outdated(&f)
        };
        // This one has only gained effects.
        assert_eq!(make("MOVSB"), None);
        assert_eq!(make("VMINMAXSSrrikz_Int").is_some(), has_changed);
    }
}
