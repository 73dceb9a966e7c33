//! `mirplug compare`, held against LLVM's own tools. No test here depends on how long anything takes.

use crate::{Bench, clang};
use serde_json::{Value, json};

const PAD: &str = "-l probe -p 'pad<count=2>' --at last";
const TWO_FUNCTIONS: &str =
    "#include \"h.h\"\nint g(int);\nint f(int a) { return g(a) + g(N); }\nint leaf(int a) { return a; }\n";

pub fn json(bench: &Bench, flags: &str) -> Value {
    serde_json::from_str(&bench.sh(&format!("mirplug compare --json {flags}")).success()).unwrap()
}

fn functions(results: &Value) -> impl Iterator<Item = &Value> {
    results["files"].as_array().unwrap().iter().flat_map(|file| file["functions"].as_array().unwrap())
}

pub fn bytes_by_symbol(results: &Value, side: &str) -> Vec<(String, u64)> {
    let size = |function: &Value| Some((function["symbol"].as_str()?.to_owned(), function[side]["bytes"].as_u64()?));
    let mut sizes: Vec<_> = functions(results).filter_map(size).collect();
    assert_eq!(results["totals"]["bytes"][side], sizes.iter().map(|(_, size)| size).sum::<u64>());
    sizes.sort();
    sizes
}

/// What llvm-nm says of the functions.
pub fn sizes_in(bench: &Bench, objects: &str) -> Vec<(String, u64)> {
    let size = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [_, size, "T" | "t" | "W", name] => Some((name.to_owned(), size.parse().ok().filter(|&size| size > 0)?)),
        _ => None,
    };
    let mut sizes: Vec<_> =
        bench.sh(&format!("llvm-nm -S -t d --defined-only {objects}")).success().lines().filter_map(size).collect();
    sizes.sort();
    assert!(!sizes.is_empty());
    sizes
}

fn with_two_functions(bench: &Bench) {
    bench.0.write("x.c", TWO_FUNCTIONS);
    bench.0.write("h.h", "#define N 0\n");
}

pub fn figures_are_llvms(bench: &Bench, cpu: &str) {
    let source = format!("{} -fPIC -fno-addrsig -S -emit-llvm $P/tables.c -o x.ll", clang(cpu));
    bench.sh(&format!("{source}; llc -O2 x.ll; llc -O2 -filetype=obj x.ll -o plain.o")).success();
    bench.sh("cc probe reshape pre-emit llc -O2 -filetype=obj x.ll").success();
    let results = json(bench, "-l probe -p reshape --at pre-emit x.ll");
    assert_eq!(bytes_by_symbol(&results, "before"), sizes_in(bench, "plain.o"));
    assert_eq!(bytes_by_symbol(&results, "after"), sizes_in(bench, "x.o"));
    let count = |pattern: &str| {
        bench.sh(&format!("grep -cP -e '{pattern}' x.s || true")).success().trim().parse::<u64>().unwrap()
    };
    for (measure, pattern) in
        [("instructions", r"^\t[a-z]"), ("spills", "-byte.* Spill"), ("reloads", "-byte.* Reload")]
    {
        assert_eq!(results["totals"][measure]["before"], count(pattern), "{measure}");
    }

    let idle = json(bench, "-l probe -p nothing --at ssa -p nothing --at last x.ll");
    assert!(functions(&idle).all(|function| function["before"] == function["after"]));
    assert!(idle["totals"].as_object().unwrap().values().all(|total| total["helped"] == 0 && total["hurt"] == 0));
}

pub fn registers_and_occupancy_are_llvms(bench: &Bench, gpu: &str) {
    let calls = "int far(int);\n__attribute__((noinline)) static int near(int a) { return a * a; }\n\
        kernel void calls(global int *p) { *p = far(near(*p)); }\n";
    bench.0.write("calls.cl", calls);
    let compile = format!("clang -O2 -target amdgcn-amd-amdhsa -mcpu={gpu} -nogpulib -S -emit-llvm");
    bench.sh(&format!("cat $F/kernels/kernels.cl calls.cl > k.cl; {compile} k.cl; llc -O2 -mcpu={gpu} k.ll")).success();
    let results = json(bench, &format!("-p si-fold-operands --at replace=si-fold-operands --cpu {gpu} k.ll"));
    let mut compared = 0;
    let comments =
        [("vgprs", "NumVgprs"), ("sgprs", "TotalNumSgprs"), ("scratch", "ScratchSize"), ("occupancy", "Occupancy")];
    for (measure, comment) in comments {
        // Where a callee is not known yet, llc states an expression, which the assembler works out.
        let stated = format!("sed -n 's/^; {comment}: /.long /p' k.s");
        let script = format!(
            "(cat k.s; echo .data; {stated}) | llvm-mc -triple=amdgcn-amd-amdhsa -mcpu={gpu} -filetype=obj -o k.o
            llvm-objcopy --dump-section .data=words k.o; od -An -v -tu4 words"
        );
        let theirs: Vec<u64> =
            bench.sh(&script).success().split_whitespace().map(|word| word.parse().unwrap()).collect();
        let ours: Vec<u64> = functions(&results).filter_map(|function| function["before"][measure].as_u64()).collect();
        assert_eq!(ours, theirs, "{measure}");
        compared += ours.len();
    }
    assert!(compared > 12);
}

pub fn ptx_is_counted(bench: &Bench) {
    bench.0.write("k.ll", "declare i32 @g(i32)\ndefine i32 @f(i32 %a) {\n %b = call i32 @g(i32 %a)\n %c = mul i32 %b, %a\n ret i32 %c\n}\n");
    let results = json(bench, "-p nvptx-expand,dce --at generic --triple nvptx64-nvidia-cuda --cpu sm_80 k.ll");
    let counted = bench.sh(r"llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 k.ll -o - | grep -cP '^\t[a-z]'").success();
    assert_eq!(results["totals"]["instructions"]["before"], counted.trim().parse::<u64>().unwrap());
    assert!(results["totals"]["cycles"].is_null());
}

pub fn a_change_is_counted_named_and_shown(bench: &Bench) {
    with_two_functions(bench);
    let results = json(bench, &format!("{PAD} x.c"));
    let bytes = &results["totals"]["bytes"];
    assert_eq!(bytes["after"].as_u64().unwrap() - bytes["before"].as_u64().unwrap(), 8);
    assert_eq!(
        [&results["format"], &bytes["helped"], &bytes["hurt"], &bytes["worst"][0]["function"]],
        [&json!(1), &json!(0), &json!(2), &json!("f")]
    );
    let shown = bench.sh(&format!("mirplug compare {PAD} --show leaf x.c")).success();
    assert!(shown.ends_with("leaf in x.c\n  movl %edi, %eax     movl %edi, %eax\n                  >   nop\n                  >   nop\n  retq                retq\n\n"), "{shown}");

    let against = json(bench, "-l probe -p pad --at last --vs probe x.c");
    assert_eq!(
        [&against["totals"]["bytes"]["hurt"], &against["totals"]["bytes"]["before"]],
        [&json!(0), &json!(bytes["before"].as_u64().unwrap() + 4)]
    );
    let data = &json(bench, "-l block_counters -p block-counters --at pre-emit x.c")["totals"]["data"];
    assert!(data["before"] == 0 && data["after"].as_u64() > Some(16) && data["hurt"] == 1, "{data}");
}

pub fn cycles_follow_the_frequency_of_a_block(bench: &Bench) {
    bench.0.write(
        "x.c",
        "void g(void);\nvoid once(void) { g(); g(); }\nvoid often(int n) { do { g(); g(); } while (n--); }\n",
    );
    let results = json(bench, "-l probe -p 'pad<count=100>' --at last x.c");
    let added = |function: &Value| {
        function["after"]["cycles"].as_u64().unwrap() - function["before"]["cycles"].as_u64().unwrap()
    };
    let [once, often] = functions(&results).map(added).collect::<Vec<_>>()[..] else { panic!("{results}") };
    assert!(once > 20 && often > 10 * once, "{once} {often}");
}

pub fn the_cache_follows_headers_and_flags(bench: &Bench) {
    with_two_functions(bench);
    let run = |flags: &str| {
        let results = json(bench, &format!("{PAD} {flags} x.c"));
        (results["files"][0]["is_cached"] == true, results["totals"]["bytes"]["before"].as_u64().unwrap())
    };
    let (is_cached, bytes) = run("");
    assert_eq!([is_cached, run("--no-cache").0, run("--cflags -O0").0], [false; 3]);
    assert_eq!(run(""), (true, bytes));
    bench.0.write("h.h", "#define N 1000\n");
    assert_eq!(run(""), (false, bytes + 3));

    bench.sh("mkdir first second; mv h.h second; echo -Ifirst -Isecond > flags").success();
    assert_eq!([run("--cflags @flags"), run("--cflags @flags")], [(false, bytes + 3), (true, bytes + 3)]);
    bench.0.write("first/h.h", "#define N 0\n");
    assert_eq!(run("--cflags @flags"), (false, bytes));
    bench.0.write("flags", "-Ifirst -Isecond -flto -fno-omit-frame-pointer");
    assert!(!run("--cflags @flags").0);
}

pub fn blocks_in_sections_count_too(bench: &Bench) {
    let flags = "-fbasic-block-sections=all";
    bench.sh(&format!("clang -O2 -w {flags} -c $P/tables.c -o x.o")).success();
    assert_eq!(
        bytes_by_symbol(&json(bench, &format!("{PAD} --cflags {flags} $P/tables.c")), "before"),
        sizes_in(bench, "x.o")
    );
}

pub fn gates_and_failures_set_the_status(bench: &Bench) {
    with_two_functions(bench);
    for (flags, status, message) in [
        ("--fail-above bytes=100 --fail-hurt bytes=2 --fail-above stack=0", 0, ""),
        ("--fail-above bytes=1", 1, "error: bytes: "),
        ("--fail-hurt instructions=1", 1, "instructions: 2 hurt"),
        ("--fail-above occupancy=0", 1, "no input has this measure"),
        ("--fail-above size=1", 2, "the measures are bytes"),
        ("--show missing", 1, "no input has a function `missing`"),
        ("h.h", 1, "h.h is no folder, nor a file in"),
    ] {
        let run = bench.sh(&format!("mirplug compare {PAD} x.c {flags}"));
        assert!(run.status == Some(status) && run.err.contains(message), "{flags}: {}", run.err);
    }
    bench.0.write("bad.ll", "define");
    bench.0.write("empty.c", "");
    for (passes, failures) in [(PAD, 1), ("-l probe -p misbehave --at ssa --no-reproducer", 2)] {
        let run = bench.sh(&format!("mirplug compare {passes} --json ."));
        let results: Value = serde_json::from_str(&run.out).unwrap();
        let counts = [&results["failures"], &results["files"]].map(|list| list.as_array().unwrap().len());
        assert!(
            run.status == Some(1) && counts == [failures, 3 - failures] && run.err.contains("bad.ll failed"),
            "{}",
            run.err
        );
    }
}

pub fn both_builds_run_and_must_agree(bench: &Bench) {
    let compare = |passes: &str, build: &str, run: &str| {
        bench.sh(&format!("export P; mirplug compare {passes} --pairs 6 --json --build '{build}' --run '{run}'"))
    };
    let build = "$MIRPLUG_CC clang -O2 -w $P/tables.c -o $MIRPLUG_OUT/x";
    let results: Value = serde_json::from_str(&compare(PAD, build, "$MIRPLUG_OUT/x").success()).unwrap();
    let [low, median, high] =
        ["low", "median", "high"].map(|key| results["run"]["wall"]["ratio"][key].as_f64().unwrap());
    assert!(0.0 < low && low <= median && median <= high && results["run"]["wall"]["samples"]["after"][5].is_f64());
    for (passes, build, run, status, message) in [
        ("-l frames -p 'repool<factor=3>' --at ssa", build, "$MIRPLUG_OUT/x", 1, "print different things; line 1 is"),
        (PAD, build, "$MIRPLUG_OUT/x && echo $$", 1, "something else each time"),
        (PAD, build, "echo same", 2, "does the same with no build"),
        (PAD, "clang -w $P/tables.c -o $MIRPLUG_OUT/x", "$MIRPLUG_OUT/x", 2, "no compiler through $MIRPLUG_CC"),
        (PAD, "$MIRPLUG_CC clang missing.c", "true", 1, "missing.c"),
    ] {
        let said = compare(passes, build, run).failure(status);
        assert!(said.contains(message), "{said}");
    }
}

/// Acts as a reader would, and leaves what it has seen as the page's only text.
const READER: &str = r##"<script>
const seen = {}, rows = () => [...document.querySelector("#functions").tBodies[0].rows].filter(row => !row.hidden);
const names = () => rows().map(row => row.cells[0].textContent);
const heading = name => [...document.querySelectorAll("#functions th button")].find(it => it.textContent === name);
heading("bytes").click(); seen.worstFirst = names();
heading("bytes").click(); seen.bestFirst = names();
rows()[0].querySelector("a").click();
seen.opened = document.querySelector("details[open]").innerText;
const filter = document.querySelector("#filter");
filter.value = "<img"; filter.dispatchEvent(new Event("input", { bubbles: true })); seen.filtered = names();
seen.plots = [...document.querySelectorAll("svg")].filter(it => it.getBoundingClientRect().width > 100).length;
seen.foreign = document.querySelectorAll("img, [src], link").length + (window.ran ?? 0);
document.documentElement.textContent = JSON.stringify(seen).replace(/[<>&]/g, it => "\\u00" + it.charCodeAt(0).toString(16));
</script>"##;

pub fn the_page_works_in_a_browser(bench: &Bench) {
    let names = ["</script><script>ran=1</script>", "<img src=x onerror=ran=1>&amp;'", "名前 </td></table><!--"];
    let function = |(calls, name): (usize, &&str)| {
        format!(
            "define void @\"{name}\"() {{\n{}ret void\n}}\n",
            format!("call void @\"{}\"()\n", names[1]).repeat(calls * 5)
        )
    };
    bench.0.write("<b>.ll", &names.iter().enumerate().map(function).collect::<String>());
    bench.0.write("reader", READER);
    let browser = r#"timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile $([ $(id -u) = 0 ] && echo --no-sandbox) --dump-dom"#;
    bench
        .sh(&format!("mirplug compare {PAD} --triple x86_64 --html page.html '<b>.ll'; cat reader >> page.html"))
        .success();
    // A browser reserves more address space than `sh` allows.
    let script = format!("cd '{}'; {browser} \"file://$PWD/page.html\"", bench.0.folder.path().display());
    let page = crate::support::run("sh".as_ref(), &["-c", &script], "").success();
    let text = page.split(['>', '<']).find(|part| part.starts_with('{')).unwrap_or_else(|| panic!("{page}"));
    let seen: Value = serde_json::from_str(text).unwrap();
    assert_eq!([&seen["bestFirst"], &seen["worstFirst"]], [&json!(names), &json!([names[2], names[1], names[0]])]);
    assert_eq!([&seen["filtered"], &seen["foreign"]], [&json!([names[1]]), &json!(0)]);
    let opened = seen["opened"].as_str().unwrap();
    assert!(
        opened.starts_with(&format!("{} in <b>.ll", names[0]))
            && opened.contains("nop")
            && seen["plots"].as_u64() >= Some(2),
        "{seen}"
    );
}
