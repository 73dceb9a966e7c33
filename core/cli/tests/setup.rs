//! `mirplug setup` and `--llvm`: against a fake LLVM and compiler, and against older LLVMs that are installed.

mod support;

use libtest_mimic::{Arguments, Trial};
use mirplug_abi::Namespace;
use mirplug_bridge::Llvm;
use mirplug_target::{BACK_ENDS, Subtarget, TargetSpec};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};
use support::{Run, library, run};
use tempfile::TempDir;

const MIRPLUG: &str = env!("CARGO_BIN_EXE_mirplug");

/// With this first argument, the test program does what `mirplug cc` does first, in an environment of its own.
const AS_LAUNCHER: &str = "--as-launcher";

const FAKE_CONFIG: &str = r#"echo "llvm-config $*" >> "$ROOT/log"
case "$*" in
  --version) echo "$VERSION" ;;
  --includedir) echo "$ROOT/include" ;;
  --libdir) echo "$ROOT/lib" ;;
  *--system-libs) echo -lz -lzstd ;;
  *--libs*) [ -e "$ROOT/lib/libLLVMCore.a" ] || { echo "missing: libLLVMCore.a" >&2; exit 1; } ;;
esac"#;

/// Whatever it is asked to make is a copy of the fake describer.
const FAKE_COMPILER: &str = r#"echo "c++ $*" >> "$ROOT/log"
for last; do :; done
case "$last" in -print-file-name=*) echo "${last#*=}" ;; *) cp "$ROOT/describe" "$last" ;; esac"#;

const FAKE_DESCRIBER: &str = r#"case "$1" in
  list) printf '%s\n' generic x86_64 arm ;;
  arm) echo "no arms today" >&2; exit 1 ;;
  *) gzip -dc "$DATA/$1.desc.gz" ;;
esac"#;

const X86_MIR: &str = "---\nname: f\nbody: |\n  bb.0:\n    $eax = MOV32rr $ecx\n...\n";

const KERNELS: &str = r#"target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(ptr addrspace(1) %y, ptr addrspace(1) %x, float %a, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %count
  br i1 %inside, label %work, label %done
work:
  %px = getelementptr float, ptr addrspace(1) %x, i32 %id
  %py = getelementptr float, ptr addrspace(1) %y, i32 %id
  %vx = load float, ptr addrspace(1) %px
  %vy = load float, ptr addrspace(1) %py
  %scaled = call float @llvm.fma.f32(float %a, float %vx, float %vy)
  %shifted = fadd float %scaled, 0x3FEFD70A40000000
  store float %shifted, ptr addrspace(1) %py
  br label %done
done:
  ret void
}

define amdgpu_kernel void @scramble(ptr addrspace(1) %state, i64 %seed, i32 %rounds) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i64, ptr addrspace(1) %state, i32 %id
  %first = load i64, ptr addrspace(1) %p
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %z = phi i64 [ %first, %entry ], [ %sum, %loop ]
  %high = lshr i64 %z, 29
  %mixed = xor i64 %z, %high
  %product = mul i64 %mixed, -7046029254386353131
  %sum = add i64 %product, %seed
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  store i64 %sum, ptr addrspace(1) %p
  ret void
}

define double @series(double %x) {
  %a = call double @llvm.fma.f64(double %x, double 0.25, double 1.0)
  %b = call double @llvm.fma.f64(double %a, double %x, double 0.5)
  %low = fcmp olt double %x, -700.0
  %result = select i1 %low, double 0.0, double %b
  ret double %result
}

define <2 x float> @packed(<2 x float> %x, <2 x half> %h) {
  %twice = fmul <2 x half> %h, <half 4.0, half 4.0>
  %wide = fpext <2 x half> %twice to <2 x float>
  %sum = fadd <2 x float> %x, <float 1.0, float 1.0>
  %result = fmul <2 x float> %sum, %wide
  ret <2 x float> %result
}
"#;

/// An LLVM, a compiler and a cache, all in one folder.
struct Fake(TempDir);

impl Fake {
    fn new(version: &str) -> Self {
        let fake = Self(TempDir::new().unwrap());
        for file in ["include/llvm/CodeGen/MachineFunction.h", "lib/libLLVMCore.a", "lib/libz.so", "lib/libzstd.so.1"] {
            fs::create_dir_all(fake.0.path().join(file).parent().unwrap()).unwrap();
            fs::write(fake.path(file), "").unwrap();
        }
        fake.script("llvm-config", &format!("VERSION={version}\n{FAKE_CONFIG}"));
        fake.script("c++", FAKE_COMPILER);
        fake.script("describe", &format!("DATA='{}/../target/data'\n{FAKE_DESCRIBER}", env!("CARGO_MANIFEST_DIR")));
        fake
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// A file that this process wrote could still be open in another thread's child, and so could not be run.
    fn script(&self, name: &str, body: &str) {
        let text = format!("#!/bin/sh\nROOT='{}'\n{body}\n", self.0.path().display());
        run(Path::new("sh"), &["-c", "cat > \"$0\" && chmod +x \"$0\"", &self.path(name)], &text).success();
    }

    /// `command` may start with more variables.
    fn run(&self, command: &[&str], input: &str) -> Run {
        let variables = [format!("MIRPLUG_CACHE={}", self.path("cache")), format!("CXX={}", self.path("c++"))];
        run(Path::new("env"), &[&["MIRPLUG_LLVM=", &variables[0], &variables[1]], command].concat(), input)
    }

    fn setup(&self) -> Run {
        self.run(&[MIRPLUG, "setup", "--llvm-config", &self.path("llvm-config")], "")
    }

    fn opt(&self, version: &str) -> Run {
        self.run(&[MIRPLUG, "opt", "--triple=x86_64", "--llvm", version, "-"], X86_MIR)
    }

    fn launch(&self, bin_folder: &str, version: &str) -> Run {
        self.run(&[env::current_exe().unwrap().to_str().unwrap(), AS_LAUNCHER, &self.path(bin_folder), version], "")
    }

    /// The programs that have run.
    fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

fn descriptions_in(summary: &str) -> PathBuf {
    summary.lines().find_map(|line| line.strip_prefix("descriptions: ")).unwrap().into()
}

fn missing_parts_name_their_packages() {
    for (file, advice) in [
        ("llvm-config", ["llvm-dev", "llvm-devel", "llvmdev"]),
        ("include/llvm/CodeGen/MachineFunction.h", ["headers of LLVM 20.1.2", "llvm-20-dev", "llvmdev=20"]),
        ("lib/libLLVMCore.a", ["libLLVMCore.a", "llvm-20-dev", "llvm-static"]),
        ("lib/libz.so", ["cannot find libz,", "zlib1g-dev", "zlib-devel"]),
        ("lib/libzstd.so.1", ["cannot find libzstd,", "libzstd-dev", "libzstd-devel"]),
        ("c++", ["which CXX names", "gcc-c++", "cxx-compiler"]),
    ] {
        let fake = Fake::new("20.1.2");
        fs::remove_file(fake.path(file)).unwrap();
        assert_has(&fake.setup().failure(1), &advice);
    }
    let fake = Fake::new("20.1.2");
    let bare = fake.run(&["CXX=", "PATH=", MIRPLUG, "setup", "--llvm-config", &fake.path("llvm-config")], "");
    assert_has(&bare.failure(1), &["cannot find a C++ compiler", "g++"]);
}

fn an_old_llvm_or_another_program_is_refused() {
    assert_has(&Fake::new("18.1.8").setup().failure(1), &["LLVM 18.1.8 is too old", "19 or later"]);
    assert_has(&Fake::new("hello").setup().failure(1), &["is no llvm-config"]);
}

fn the_newest_on_path_is_chosen() {
    let fake = Fake::new("20.1.2");
    fake.script("llvm-config-99", &format!("VERSION=99.0.0git\n{FAKE_CONFIG}"));
    let path = format!("PATH={}:{}", fake.path(""), env::var("PATH").unwrap());
    assert_has(&fake.run(&[&path, MIRPLUG, "setup"], "").success(), &["LLVM 99.0.0: "]);
}

fn a_failed_compile_shows_why_and_leaves_nothing() {
    let fake = Fake::new("20.1.2");
    fake.script("c++", "echo 'error: expected a miracle' >&2; exit 1");
    assert_has(&fake.setup().failure(1), &["cannot compile", "expected a miracle"]);
    assert_has(&fake.opt("20").failure(2), &["LLVM 20 is not set up", "mirplug setup"]);
}

fn a_compiler_that_leads_back_to_mirplug_is_an_error() {
    let fake = Fake::new("20.1.2");
    fake.script("c++", &format!("exec timeout 20 '{MIRPLUG}' setup --llvm-config \"$ROOT/llvm-config\""));
    assert_has(&fake.setup().failure(1), &["set CXX to a plain one"]);
}

fn a_target_that_fails_is_skipped() {
    let fake = Fake::new("20.1.2");
    let setup = fake.setup();
    assert_has(&setup.err, &["warning: skipping a target: cannot describe arm", "no arms today"]);
    assert_has(&setup.success(), &["targets: x86_64\n", "bridge: none"]);
    assert_has(&fake.opt("20").success(), &["MOV32rr"]);
}

fn the_bundled_version_needs_no_setup() {
    let fake = Fake::new("20.1.2");
    assert_has(&fake.opt("22").success(), &["MOV32rr"]);
    assert_has(&fake.opt("18").failure(2), &["19 or later"]);
    assert_has(&fake.run(&["MIRPLUG_LLVM=21", MIRPLUG, "opt", "-"], X86_MIR).failure(2), &["LLVM 21 is not set up"]);
}

fn setup_repairs_a_damaged_description() {
    let fake = Fake::new("20.1.2");
    fs::write(descriptions_in(&fake.setup().success()).join("x86_64.desc"), "MIRPLUGD").unwrap();
    assert_has(&fake.opt("20").failure(1), &["x86_64.desc", "run `mirplug setup` again"]);
    fake.setup().success();
    assert_has(&fake.opt("20").success(), &["MOV32rr"]);
}

fn a_damaged_bridge_or_index_is_built_again() {
    let fake = Fake::new("21.1.2");
    let report = fake.setup().success();
    let bridge = PathBuf::from(report.lines().find_map(|line| line.strip_prefix("bridge: ")).unwrap());
    for file in [bridge, descriptions_in(&report).join("index")] {
        let whole = fs::read(&file).unwrap();
        for damaged in [&whole[..whole.len() / 2], &vec![b'x'; whole.len()]] {
            fs::write(&file, damaged).unwrap();
            assert_eq!(fake.setup().success(), report);
            fs::write(&file, damaged).unwrap();
            fake.launch("", "21.1.2").success();
            assert_eq!(fs::read(&file).unwrap(), whole);
        }
    }
}

fn first_uses_at_once_build_once_and_later_ones_run_nothing() {
    let fake = Fake::new("21.1.2");
    thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| fake.launch("", "21.1.2").success())));
    let log = fake.log();
    assert_eq!(log.lines().filter(|line| line.ends_with("/describe")).count(), 1, "{log}");
    assert_eq!(fake.launch("", "21.1.2").err, "");
    assert_eq!(fake.log(), log);
}

fn a_tool_gets_only_its_own_version() {
    let fake = Fake::new("20.1.99");
    assert_has(&fake.launch("", "20.1.98").failure(1), &["llvm-config of LLVM 20.1.98", "llvm-20-dev"]);
    assert_has(&fake.launch("elsewhere", "20.1.99").failure(1), &["mirplug setup --llvm-config"]);
    let made = descriptions_in(&fake.setup().success());
    assert_eq!(Path::new(fake.launch("elsewhere", "20.1.99").success().trim()), made);
}

/// An installed LLVM other than the bundled one.
#[derive(Clone)]
struct Older {
    major: u32,
    bin: PathBuf,
}

impl Older {
    /// `MIRPLUG_LLVM_N_BIN` names its tools' folder, and makes it mandatory.
    fn find(major: u32) -> Option<Self> {
        let debian = PathBuf::from(format!("/usr/lib/llvm-{major}"));
        let is_whole = ["bin/llc", "lib/libLLVMCore.a"].iter().all(|file| debian.join(file).exists());
        let named = env::var_os(format!("MIRPLUG_LLVM_{major}_BIN")).map(PathBuf::from);
        Some(Self { major, bin: named.or(is_whole.then(|| debian.join("bin")))? })
    }

    fn mirplug(&self, arguments: &[&str], input: &str) -> Run {
        let cache = concat!("MIRPLUG_CACHE=", env!("CARGO_TARGET_TMPDIR"), "/cache");
        run(Path::new("env"), &[&[cache, MIRPLUG], arguments].concat(), input)
    }

    fn set_up(&self) -> PathBuf {
        let config = self.bin.join("llvm-config");
        descriptions_in(&self.mirplug(&["setup", "--llvm-config", config.to_str().unwrap()], "").success())
    }

    fn llc(&self, arguments: &[&str], input: &str) -> String {
        let llc = self.bin.join("llc");
        let limited = ["-c", "ulimit -v 8000000 && exec timeout 120 \"$@\"", "sh", llc.to_str().unwrap(), "-o", "-"];
        run(Path::new("sh"), &[&limited, arguments].concat(), input).success()
    }

    fn opt(&self, arguments: &[&str], mir: &str) -> String {
        let run = self.mirplug(&[&["opt", "-", "--llvm", &self.major.to_string()], arguments].concat(), mir);
        assert_eq!(run.err, "");
        run.success()
    }

    fn folds(&self) {
        self.set_up();
        for cpu in ["-mcpu=gfx90a", "-mcpu=gfx1100"] {
            let before = self.llc(&[cpu, "-stop-before=si-fold-operands"], KERNELS);
            let after = self.opt(&[cpu, "-l", &library("si_fold_operands"), "-p", "si-fold-operands"], &before);
            let moves = |mir: &str| mir.matches("_MOV_B").count();
            assert!(moves(&after) < moves(&before), "{after}");
            self.llc(&[cpu, "-x", "mir", "-run-pass=none", "-verify-machineinstrs"], &after);
        }
    }

    fn describes_its_targets(&self) {
        let descriptions = Some(self.set_up());
        let get = |triple| Subtarget::get(&TargetSpec::new(triple, "", "").described_in(descriptions.clone())).unwrap();
        let others = ["thumbv7m-none-eabi", "powerpc64le-linux-gnu", "powerpc", "s390x", "mipsel", "loongarch64"];
        for triple in BACK_ENDS.into_iter().chain(others).chain(["sparc", "bpfel", "wasm32", "hexagon", "avr"]) {
            assert_eq!((get(triple).is_described(), get(triple).llvm_version()), (true, self.major), "{triple}");
        }
        let thumb = get("thumbv7m-none-eabi");
        assert_eq!(thumb.name(Namespace::REGISTER, thumb.flags_register.0), Some("cpsr"));
        let frame_pointer = thumb.find(Namespace::REGISTER, "r7").unwrap() as usize;
        assert_eq!(thumb.convention().unwrap().reserved[frame_pointer / 32] >> (frame_pointer % 32) & 1, 1);

        let source = "define i32 @f(ptr %p, i32 %x) {\n%y = load i32, ptr %p\n%z = mul i32 %x, %y\nret i32 %z\n}";
        for triple in ["x86_64", "i686", "aarch64", "riscv64", "nvptx64"].into_iter().chain(others) {
            let triple = format!("-mtriple={triple}");
            let mir = self.llc(&[&triple, "-stop-after=finalize-isel"], source);
            assert_has(&self.opt(&[&triple], &mir), &["bb.0"]);
        }
    }
}

fn launcher(bin_folder: &str, version: &str) -> ! {
    let result = Llvm::of_tool(bin_folder.as_ref(), version).and_then(|llvm| llvm.prepare());
    match &result {
        Ok(prepared) => println!("{}", prepared.descriptions.display()),
        Err(error) => eprintln!("{error}"),
    }
    std::process::exit(result.is_err().into())
}

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() {
    if let [_, first, bin_folder, version] = &env::args().collect::<Vec<_>>()[..]
        && first == AS_LAUNCHER
    {
        launcher(bin_folder, version);
    }
    macro_rules! trials {
        ($($test:ident,)*) => { vec![$(trial(stringify!($test), $test)),*] };
    }
    let mut trials = trials![
        missing_parts_name_their_packages,
        an_old_llvm_or_another_program_is_refused,
        the_newest_on_path_is_chosen,
        a_failed_compile_shows_why_and_leaves_nothing,
        a_compiler_that_leads_back_to_mirplug_is_an_error,
        a_target_that_fails_is_skipped,
        the_bundled_version_needs_no_setup,
        setup_repairs_a_damaged_description,
        a_damaged_bridge_or_index_is_built_again,
        first_uses_at_once_build_once_and_later_ones_run_nothing,
        a_tool_gets_only_its_own_version,
    ];
    for major in [19, 21] {
        for (name, test) in [("folds", Older::folds as fn(&Older)), ("describes", Older::describes_its_targets)] {
            let llvm = Older::find(major);
            let is_absent = llvm.is_none();
            let trial = trial(&format!("llvm_{major}::{name}"), move || test(&llvm.expect("it is installed")));
            trials.push(trial.with_ignored_flag(is_absent));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
