//! Random types under random data layouts, held against `opt`. `MIRPLUG_SEEDS` sets how many layouts are tried.

mod support;

use fastrand::Rng;
use libtest_mimic::{Arguments, Trial};
use std::fmt::Write;
use support::{llvm, llvm_folder, mirplug};

const LANES: &str = "i1,i8,i16,i24,i32,i33,i64,i128,i200,half,bfloat,float,double,x86_fp80,fp128,ppc_fp128,ptr,ptr addrspace(1),ptr addrspace(7)";

const ITEMS: &str = "E p:32:32 p:64:32 p:32:64:64:32 p1:16:8 p1:128:128:128:64 i16:8 i16:32 i32:16 i64:64 i64:16 i128:128 \
    i128:64 f32:16 f64:32:64 f80:32 f80:128 f128:64 f16:8 v64:32 v128:64:128 v24:32 v96:128 v256:128 a:64 a:0:32 a:16:32";

/// A type, and indices that lead into it.
fn random_type(random: &mut Rng, named: &[(String, String)], depth: u32) -> (String, String) {
    let lane = random.choice(Vec::from_iter(LANES.split(','))).unwrap();
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => (format!("<{} x {lane}>", random.u8(1..10)), String::new()),
        1 if !named.is_empty() => named[random.usize(..named.len())].clone(),
        1 | 2 => (lane.into(), String::new()),
        3 => {
            let (element, path) = random_type(random, named, depth - 1);
            (format!("[{} x {element}]", random.u8(..5)), format!(", i32 {}{path}", random.i8(-2..4)))
        }
        _ => random_struct(random, named, depth),
    }
}

fn random_struct(random: &mut Rng, named: &[(String, String)], depth: u32) -> (String, String) {
    let (fields, paths): (Vec<_>, Vec<_>) = (0..random.u8(1..5)).map(|_| random_type(random, named, depth - 1)).unzip();
    let (index, fields) = (random.usize(..fields.len()), format!("{{ {} }}", fields.join(", ")));
    (if random.u8(..4) == 0 { format!("<{fields}>") } else { fields }, format!(", i32 {index}{}", paths[index]))
}

fn agrees(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let items: Vec<_> = ITEMS.split(' ').filter(|_| random.u8(..4) == 0).collect();
    let (mut module, mut named) = (format!("target datalayout = \"{}\"\n", items.join("-")), Vec::new());
    for number in 0..4 {
        let (body, path) = random_struct(random, &named, 2);
        _ = writeln!(module, "%s{number} = type {body}");
        named.push((format!("%s{number}"), path));
    }
    module += "@base = external global i8\ndefine void @f(ptr %to) {\n";
    for number in 0..200 {
        let (ty, path) = random_type(random, &named, 3);
        _ = writeln!(module, "  %a{number} = getelementptr {ty}, ptr @base, i32 3{path}");
        _ = writeln!(module, "  store volatile ptr %a{number}, ptr %to");
    }
    module += "  ret void\n}\n";
    let ours = mirplug(&["opt", "-l", "probe", "-p", "plain", "-"], &module).success();
    assert!(ours.lines().all(|line| !line.contains("getelementptr") || line.contains("getelementptr i8, ")));
    let folded = |text: &str| llvm("opt", &["-S", "-passes=instsimplify"], text).success();
    let (ours, theirs) = (folded(&ours), folded(&module));
    let stores = |text: &str| text.lines().filter(|line| line.contains("store")).map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(stores(&ours).len(), 200);
    for (number, (ours, theirs)) in stores(&ours).into_iter().zip(stores(&theirs)).enumerate() {
        assert_eq!(ours, theirs, "%a{number} in\n{module}");
    }
}

fn main() {
    let seeds = std::env::var("MIRPLUG_SEEDS").map_or(10, |count| count.parse().expect("MIRPLUG_SEEDS is a number"));
    let trial = Trial::test("llvm::offsets_are_llvms", move || {
        (0..seeds).for_each(agrees);
        Ok(())
    });
    libtest_mimic::run(&Arguments::from_args(), vec![trial.with_ignored_flag(llvm_folder().is_none())]).exit();
}
