//! Output appears whole or not at all, and names from the input stay text in it.

mod support;

use support::Scratch;

const FOLD: &str = "mirplug opt -p si-fold-operands $F/kernels/gfx1100.mir";

#[test]
fn a_failed_run_leaves_the_output_file_alone() {
    let scratch = Scratch::new();
    let late_mistake = "(cat $F/kernels/gfx1100.mir; printf '%s\\n' --- 'name: stray')";
    scratch.sh(&format!("echo precious >out.mir; {late_mistake} | mirplug opt -o out.mir")).failure(1);
    assert_eq!(scratch.sh("cat out.mir; ls -A").success(), "precious\nout.mir\n");
}

#[test]
fn a_file_can_be_rewritten_in_place_through_a_link() {
    let commands = format!(
        "cp $F/kernels/gfx1100.mir 'a file.mir'; chmod 640 'a file.mir'; ln -s 'a file.mir' link.mir
         mirplug opt -p si-fold-operands 'a file.mir' -o link.mir
         {FOLD} | cmp - 'a file.mir'; test -L link.mir; stat -c %a 'a file.mir'"
    );
    assert_eq!(Scratch::new().sh(&commands).success(), "640\n");
}

#[test]
fn a_circle_of_links_is_an_error() {
    let said = Scratch::new().sh(&format!("ln -s a b; ln -s b a; {FOLD} -o a")).failure(1);
    assert!(said.starts_with("error: cannot write a: Too many levels of symbolic links"), "{said}");
}

#[test]
fn a_pipe_or_a_descriptor_is_written_directly() {
    let commands = format!(
        "{FOLD} >plain; mkfifo pipe; cat pipe >piped & {FOLD} -o pipe; wait; test -p pipe; cmp plain piped
         echo first >log; {FOLD} -o /dev/stdout >>log; head -1 log; tail -n +2 log | cmp - plain"
    );
    assert_eq!(Scratch::new().sh(&commands).success(), "first\n");
}

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let scratch = Scratch::new();
    assert!(scratch.sh(&format!("{FOLD} -o /dev/full")).failure(1).contains("No space left on device"));
    let said = scratch.sh(&format!("echo precious >out.mir; trap '' XFSZ; ulimit -f 8; {FOLD} -o out.mir")).failure(1);
    assert!(said.starts_with("error: cannot write out.mir: File too large"), "{said}");
    assert_eq!(scratch.sh("cat out.mir; ls -A").success(), "precious\nout.mir\n");
}

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    for command in
        [FOLD, "mirplug list", "mirplug check -p dce $F/vector/compare-pair.ll", "mirplug generate completions zsh"]
    {
        // Opening a pipe both ways does not wait, and lets its reading end be closed first.
        let run = Scratch::new().sh(&format!("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; {command} >&4"));
        assert_eq!((run.status, run.err.as_str()), (Some(1), ""), "{command}");
    }
}

/// It would end a quote, a tag or a line, climb out of a folder, run a command and clear a terminal.
const NAME: &str = "../'\"</td><script>$(touch hit)`touch hit`\n\x1b[2J: #\\";

fn with_odd_names() -> Scratch {
    let scratch = Scratch::new();
    let in_ir: String = NAME.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    let in_yaml: String = NAME.bytes().map(|byte| format!("\\x{byte:02X}")).collect();
    scratch.write("a.ll", &format!("define i8 @\"{in_ir}\"(i8 %a) {{\n\"{in_ir}\":\n  %\"v{in_ir}\" = add i8 %a, 1\n  ret i8 %\"v{in_ir}\"\n}}\n"));
    scratch.write("a.mir", &format!("name: \"{in_yaml}\"\nbody: |\n  bb.0:\n    %0:_(s8) = G_IMPLICIT_DEF\n"));
    scratch
}

#[test]
fn a_name_stays_text_in_every_format() {
    let scratch = with_odd_names();
    for commands in ["mirplug opt a.ll -o b.ll; echo b.ll", "mirplug opt a.mir -o b.mir; echo b.mir"] {
        let copy = scratch.sh(commands).success();
        let bench = format!("mirplug bench --time 0.01 --samples 10 -p dce {}", copy.trim());
        let json: serde_json::Value = serde_json::from_str(&scratch.sh(&format!("{bench} --json")).success()).unwrap();
        assert_eq!(json["files"][0]["slowest_functions"][0]["name"], NAME);
        let shown = scratch.sh(&format!("{bench} --html r.html; cat r.html; mirplug check -p dce {copy}")).success();
        assert!(shown.contains("&lt;/td&gt;&lt;script&gt;") && !shown.contains('\x1b'), "{shown}");
        assert!(!scratch.sh("cat r.html").success().contains("<script"));
    }
    assert!(!scratch.sh("mirplug opt --emit mir a.ll").success().contains('\x1b'));
}

#[test]
fn a_name_stays_text_in_a_reproducer_and_its_command() {
    let scratch = with_odd_names();
    for input in ["a.ll", "a.mir"] {
        let said = scratch.sh(&format!("mirplug opt -l probe -p 'misbehave<how=error>' {input}")).failure(1);
        let (message, notes) = said.split_once("note: to cut the function to a few lines:\n").expect(&said);
        let (_, command) = notes.split_once("note: the function is saved; to run it again:\n").expect(&said);
        assert!(!said.contains('\x1b'), "{said}");
        scratch.write("again", command);
        assert_eq!(scratch.sh("bash again").failure(1), message);
    }
    assert_eq!(scratch.sh("test ! -e hit; ls mirplug-tdscripttouchhit* | wc -l").success().trim(), "2");
}
