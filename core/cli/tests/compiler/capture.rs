//! `cc --capture`: llc makes of each captured module what the build made.

use crate::compare::{bytes_by_symbol, json, sizes_in};
use crate::{Bench, clang};
use serde_json::Value;

/// The description of each module in `corpus`, in the order of their names.
fn modules(bench: &Bench) -> Vec<(String, Value)> {
    let names = bench.sh("ls corpus/*.bc").success();
    let read =
        |name: &str| serde_json::from_str(&bench.sh(&format!("cat {}json", name.trim_end_matches("bc"))).success());
    names.lines().map(|name| (name.to_owned(), read(name).unwrap())).collect()
}

fn replay(name: &str, module: &Value) -> String {
    let flags: Vec<_> = module["llc_flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()).collect();
    format!("llc {} -filetype=obj {name}", flags.join(" "))
}

fn listing(bench: &Bench, object: &str) -> String {
    bench.sh(&format!("llvm-objdump -d -r {object} | tail -n +4")).success()
}

pub fn llc_gives_the_code_of_the_build(bench: &Bench, cpu: &str) {
    let own = match cpu {
        "x86_64" => "-march=znver3 -mcmodel=medium -mbranches-within-32B-boundaries",
        "aarch64" => "-mcpu=neoverse-n1 -Oz -moutline -fno-pic -mtls-size=12",
        _ => "-march=rv64gcv -mcmodel=medany -fno-pic",
    };
    let tuned = "-O3 -g -fPIC -ffunction-sections -ffast-math -falign-loops=64 -mllvm -tail-dup-size -mllvm 0 -mllvm -disable-block-placement";
    for flags in ["-O0", tuned, own] {
        let compile = format!("{} {flags} -c $P/awkward.c", clang(cpu));
        bench
            .sh(&format!(
                "rm -rf corpus; {compile} -o plain.o; mirplug cc --capture corpus -- {compile} -o x.o; cmp plain.o x.o"
            ))
            .success();
        let [(name, module)] = &modules(bench)[..] else { panic!("one module was compiled") };
        bench.sh(&format!("{} -o again.o", replay(name, module))).success();
        assert!(listing(bench, "plain.o") == listing(bench, "again.o"), "{flags}: {module}");
    }
}

pub fn a_function_keeps_its_own_features(bench: &Bench) {
    bench.0.write("x.c", r#"__attribute__((target("no-popcnt"))) int slow(long x) { return __builtin_popcountl(x); }"#);
    bench.sh("mirplug cc --capture corpus -- clang --target=x86_64-linux-gnu -O2 -mpopcnt -c x.c").success();
    assert_eq!(bytes_by_symbol(&json(bench, "-l probe -p nothing --at last corpus"), "before"), sizes_in(bench, "x.o"));
}

pub fn cmake_and_make_capture_in_parallel(bench: &Bench) {
    bench.0.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(one awkward.c)\nadd_executable(two awkward.c)\n\
         target_compile_options(two PRIVATE -Os)\nadd_executable(three tables.c)\n",
    );
    let build = r#"cp $P/awkward.c $P/tables.c .; launcher="mirplug;cc;--capture;$PWD/corpus;-l;$L/libprobe.so;-p;pad;--at;last;--"
        cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang "-DCMAKE_C_COMPILER_LAUNCHER=$launcher"
        cmake --build build -j3; echo >> tables.c; cmake --build build; mkdir moved; mv corpus moved; rm *.c"#;
    bench.sh(build).success();
    let results = json(bench, "-l probe -p pad --at last moved");
    assert_eq!(results["files"].as_array().unwrap().len(), 3, "a second compile replaces its module");
    assert_eq!(bytes_by_symbol(&results, "after"), sizes_in(bench, "$(find build -name '*.c.o')"));
}

pub fn links_are_captured(bench: &Bench, kind: &str) {
    let compile = format!("mirplug cc --capture corpus -- clang -O2 -w -flto={kind}");
    bench.0.write("other.c", "int other(int a) { return a * 7; }");
    bench.sh(&format!("{compile} -c $P/awkward.c other.c")).success();
    bench.sh(&format!("{compile} -fuse-ld=lld -Wl,-u,other,--lto-obj-path=lto.o,-mllvm,-disable-block-placement awkward.o other.o -lm")).success();
    assert_eq!(
        bytes_by_symbol(&json(bench, "-l probe -p nothing --at last corpus"), "before"),
        sizes_in(bench, "lto.o*")
    );
}

pub fn cargo_is_captured_each_time(bench: &Bench) {
    bench.0.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n");
    bench.0.write("lib.rs", "#[inline(never)] pub fn sum(all: &[u32], at: usize) -> u32 { all[at..].iter().sum() }");
    for _ in 0..2 {
        bench
            .sh("rm -rf corpus; CARGO_TARGET_DIR=target mirplug cc --capture corpus -- cargo build --offline --release")
            .success();
        let results = json(bench, "-l probe -p nothing --at last corpus");
        assert_eq!(bytes_by_symbol(&results, "before"), sizes_in(bench, "target/release/libp.rlib"));
        assert!(results["files"][0]["functions"][0]["name"].as_str().unwrap().starts_with("p::sum"), "{results}");
    }
}

pub fn each_half_of_hip_is_captured(bench: &Bench) {
    let compile = "clang -x hip -O2 --offload-arch=gfx90a --offload-arch=gfx1100 -nogpulib -nogpuinc -c $P/offload.hip";
    bench.sh(&format!("mirplug cc --capture corpus -- {compile}")).success();
    let results = json(bench, "-p si-fold-operands --at replace=si-fold-operands corpus");
    assert_eq!([&results["files"], &results["skipped"]].map(|list| list.as_array().unwrap().len()), [2, 1]);
    bench.sh(&format!("{compile} --cuda-device-only --no-gpu-bundle-output")).success();
    assert_eq!(bytes_by_symbol(&results, "before"), sizes_in(bench, "*gfx*"));

    let said = bench.sh("mirplug compare -p nvptx-expand --at generic corpus").failure(1);
    assert!(said.contains("no module is for a target"), "{said}");
    let later = "sed -i 's/\"format\": 1/\"format\": 2/' corpus/*.json; mirplug compare -p dce --at ssa corpus";
    assert!(bench.sh(later).failure(1).contains("has format 2"));
}
