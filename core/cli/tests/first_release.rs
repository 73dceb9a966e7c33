//! What was built or saved with the first release must keep working. `fixtures/abi-1` is never changed to suit.

mod support;

use support::{Scratch, fixtures};

const FILE_TEST: &str = "$F/abi-1/each-table.mir";

#[test]
fn a_rust_plugin_with_the_first_layouts_runs() {
    Scratch::new().sh(&format!("mirplug test -l first_abi {FILE_TEST}")).success();
}

#[test]
fn a_c_plugin_runs_whether_built_with_the_first_header_or_with_ours() {
    for build in ["cc -shared -fPIC -I$F/abi-1/include", "$BUILD_C"] {
        let commands = format!("{build} $F/abi-1/plugin.c -o libc1.so; mirplug test -l ./libc1.so {FILE_TEST}");
        Scratch::new().sh(&commands).success();
    }
}

/// The expected results came from the first release's own mirplug.
#[test]
fn what_the_first_release_gave_and_took_as_text_is_still_text() {
    for build in ["cc -shared -fPIC -I$F/abi-1/include", "$BUILD_C"] {
        let commands =
            format!("{build} $F/abi-1-text/plugin.c -o libtext.so; mirplug test -l ./libtext.so $F/abi-1-text >&2");
        Scratch::new().sh(&commands).success();
    }
}

/// The header before its helpers, with no comments and single spaces.
fn contract(header: &str) -> Vec<String> {
    let text = &header[..header.find("#ifndef MP_NO_HELPERS").unwrap()];
    let code: String = text.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, code)| code)).collect();
    code.lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|line| !line.is_empty())
        .collect()
}

/// Layouts do not show the numbers of opcodes, kinds and flags, but the header does.
#[test]
fn declarations_have_only_been_added_or_grown_at_their_end() {
    let first = contract(&std::fs::read_to_string(fixtures().join("abi-1/include/mirplug.h")).unwrap());
    let ours = format!("\n{}\n", contract(mirplug_abi::C_HEADER).join("\n"));
    let (mut lines, mut compared) = (first.iter(), 0);
    while let Some(line) = lines.next() {
        let mut declaration = format!("\n{line}\n");
        if line.ends_with('{') {
            declaration
                .extend(lines.by_ref().take_while(|line| !line.starts_with('}')).map(|line| format!("{line}\n")));
        }
        assert!(ours.contains(&declaration), "this has changed:{declaration}");
        compared += 1;
    }
    assert!(compared > 300, "{compared}");
}

#[test]
fn a_baseline_of_the_first_format_opens() {
    let bench = "mirplug bench --time 0.01 --samples 10 -p dce vector/compare-pair.ll";
    let shown = Scratch::new().sh(&format!("cd $F; {bench} --baseline abi-1/baseline.json --json")).success();
    let results: serde_json::Value = serde_json::from_str(&shown).unwrap();
    let comparisons = results["files"][0]["comparisons"].as_array().unwrap();
    let phases: Vec<_> = comparisons.iter().map(|comparison| comparison["phase"].as_str().unwrap()).collect();
    assert_eq!(phases, ["read", "verify", "dce", "write", "total"]);
}
