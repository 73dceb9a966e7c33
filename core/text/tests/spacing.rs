//! Where a body has one space, it may have any number of spaces and tabs.

use mirplug_target::TargetSpec;
use mirplug_text::mir;

fn bodies(text: &str) -> Vec<String> {
    let (file, mut reader) = (mir::File::split(text, &TargetSpec::default()).unwrap(), mir::Reader::default());
    let body = |index| mir::print_body(&reader.read(&file, index, &mut Vec::new()).unwrap());
    (0..file.function_count()).map(body).collect()
}

#[test]
fn wider_spaces_change_no_instruction() {
    let text = include_str!("../../../fixtures/kernels/gfx1100.mir");
    // A memory operand's metadata is kept as it is written.
    let widen =
        |line: &str| match line.strip_prefix("    ").filter(|_| line.contains("implicit") && !line.contains("::")) {
            Some(instruction) => format!("    {}\n", instruction.replace(' ', " \t ")),
            None => format!("{line}\n"),
        };
    let wide: String = text.lines().map(widen).collect();
    assert!(wide.contains("implicit \t $exec") && wide.contains("killed \t %"));
    assert_eq!(bodies(&wide), bodies(text));
}
