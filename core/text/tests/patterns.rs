//! A line means the same whether the reader parses it, or knows its pattern from an earlier line.

use mirplug_target::TargetSpec;
use mirplug_text::mir;

const CLASSES: [&str; 4] = ["vgpr_32", "vgpr_32", "sreg_32", "vreg_64"];

/// Lines that are easy to take for each other. Some are mistakes.
const LINES: &[&str] = &[
    "%0:vgpr_32 = COPY %1",
    "%1:vgpr_32 = COPY %0",
    "%2:vgpr_32 = COPY %0",
    "%9:vgpr_32 = COPY %0",
    "%0:vgpr_32 = COPY %1:sreg_32",
    "%0:vgpr_32 = COPY %2:sreg_32",
    "%0:vgpr_32 = COPY %3.sub0",
    "%0:vgpr_32 = COPY %3.sub1:vreg_64",
    "%0:vgpr_32 = COPY %2.sub1:vreg_64",
    "%0:vgpr_32 = COPY killed %subreg.sub0",
    "%0:vgpr_32 = COPY killed %1subreg.sub0",
    "%3:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1",
    "%3:vreg_64 = REG_SEQUENCE %0, %2subreg.sub0, %1, %subreg.sub1",
    "%7:_(s32) = COPY %8(s32)",
    "%8:_(s32) = COPY %7(s64)",
    "S_BRANCH %bb.0",
    "S_BRANCH %bb.1",
    "S_BRANCH %bb.7",
    "S_BRANCH %1",
    "S_NOP 0 /* %1 */",
    "S_NOP 0 ; %2",
    "S_NOP 0 ; :: (load (s32))",
    "S_NOP 0 :: (load (s32))",
    "S_NOP 0 :: (store (s64) into %ir.p)",
    "S_NOP 0 :: (lod (s32))",
    "S_NOP 0, debug-location !1",
    "S_NOP 0, debug-location !22",
    "S_NOP 0, debug-location !22 :: (load (s32))",
    "S_NOP 0, debug-location !22 :: ",
    "S_NOP 0, debug-location !22, implicit $exec",
    "S_NOP 0, debug-location !22, debug-instr-number 4",
    "S_NOP 0, debug-instr-number 4",
    "S_NOP 0, pcsections !1",
    "S_NOP 0, !1",
    "S_ENDPGM implicit %0, %0",
    "S_ENDPGM implicit %0, %1",
    "S_ENDPGM implicit $exec, %0",
    "S_ENDPGM implicit $exec, %1",
    "BUNDLE {\n      %0:vgpr_32 = COPY %1\n    }",
    "%0:vgpr_32 = COPY %1 {\n      S_NOP 0\n    }",
];

/// The function as it is written out, or the place and the text of its mistake.
fn outcome(reader: &mut mir::Reader, line: &str) -> Result<String, (Option<usize>, String)> {
    let registers: String =
        (0..).zip(CLASSES).map(|(id, class)| format!("  - {{ id: {id}, class: {class} }}\n")).collect();
    let text = format!(
        "name: f\nregisters:\n{registers}body: |\n  bb.0:\n    {line}\n  bb.1:\n    S_ENDPGM 0, implicit $exec\n"
    );
    let file = mir::File::split(&text, &TargetSpec::new("amdgcn-amd-amdhsa", "gfx900", "")).unwrap();
    let function = reader.read(&file, 0, &mut Vec::new()).map_err(|mistake| (mistake.at, mistake.message))?;
    let mut out = Vec::new();
    mir::write_function(&function, &mut out, &mut Vec::new());
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn no_line_changes_the_meaning_of_a_later_one() {
    let alone: Vec<_> = LINES.iter().map(|line| outcome(&mut mir::Reader::default(), line)).collect();
    assert_eq!(alone.iter().filter(|outcome| outcome.is_err()).count(), 8);
    for earlier in LINES {
        for (line, expected) in LINES.iter().zip(&alone) {
            let mut reader = mir::Reader::default();
            _ = outcome(&mut reader, earlier);
            assert_eq!(&outcome(&mut reader, line), expected, "`{line}` after `{earlier}`");
        }
    }
}
