//! Control flow that is hard on a pass or on the host, with about `count` blocks.

const GPU: &str =
    "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %0:vgpr_32 = COPY $vgpr0\n";

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// The graph whose file has this name.
pub fn named(name: &str, count: usize) -> Option<String> {
    Some(match name {
        "exits.ll" => exits_ll(count),
        "exits.mir" => exits_mir(count),
        "cases.ll" => cases(count),
        "loops.mir" => loops(count / 2),
        _ => return None,
    })
}

/// Each block may leave for one phi.
fn exits_ll(count: usize) -> String {
    let blocks = each(count, |at| {
        format!("b{at}:\n  %c{at} = icmp eq i32 %v, {at}\n  br i1 %c{at}, label %x, label %b{}\n", at + 1)
    });
    let values = each(count, |at| format!(", [{at}, %b{at}]"));
    format!(
        "define i32 @f(i32 %v) {{\n  br label %b0\n{blocks}b{count}:\n  br label %x\n\
         x:\n  %r = phi i32 [0, %b{count}]{values}\n  ret i32 %r\n}}\n"
    )
}

fn exits_mir(count: usize) -> String {
    let exit = count + 2;
    let blocks = each(count, |at| format!("  bb.{}:\n    S_CBRANCH_EXECZ %bb.{exit}, implicit $exec\n", at + 1));
    let values = each(count + 1, |at| format!("{} %0, %bb.{}", if at == 0 { "" } else { "," }, at + 1));
    format!(
        "{GPU}{blocks}  bb.{}:\n  bb.{exit}:\n    %1:vgpr_32 = PHI{values}\n    S_ENDPGM 0, implicit %1\n",
        count + 1
    )
}

/// One switch, whose cases meet at one phi.
fn cases(count: usize) -> String {
    let cases = each(count, |at| format!("    i32 {at}, label %b{at}\n"));
    let blocks = each(count, |at| format!("b{at}:\n  br label %x\n"));
    let values = each(count, |at| format!(", [{at}, %b{at}]"));
    format!(
        "define i32 @f(i32 %v) {{\nentry:\n  switch i32 %v, label %x [\n{cases}  ]\n{blocks}\
         x:\n  %r = phi i32 [0, %entry]{values}\n  ret i32 %r\n}}\n"
    )
}

/// Nested loops that change `$exec`, each with a copy that is read near its end.
fn loops(depth: usize) -> String {
    let heads = each(depth, |at| format!("  bb.{}:\n    %k{at}:vgpr_32 = COPY %s\n", at + 1));
    let latches = each(depth, |at| {
        let (block, next, copy, head) = (depth + at + 1, at + 1, depth - 1 - at, depth - at);
        format!(
            "  bb.{block}:\n    %{next}:vgpr_32 = V_XOR_B32_e64 %k{copy}, %{at}, implicit $exec\n    \
             $exec = S_MOV_B64 -1\n    S_CBRANCH_EXECNZ %bb.{head}, implicit $exec\n"
        )
    });
    let end = 2 * depth + 1;
    format!("{GPU}    %s:sreg_32 = IMPLICIT_DEF\n{heads}{latches}  bb.{end}:\n    S_ENDPGM 0, implicit %{depth}\n")
}
