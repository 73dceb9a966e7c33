//! Descriptions taken from a folder, whole and damaged.

use mirplug_abi::Namespace;
use mirplug_target::{BUNDLED_LLVM, INDEX_FILE, Subtarget, TargetError, TargetSpec, back_ends_in};
use std::fs;
use tempfile::TempDir;

const X86: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/x86_64.desc"));

fn folder_with(x86: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(INDEX_FILE), "generic\nx86_64\n").unwrap();
    fs::write(folder.path().join("generic.desc"), include_bytes!(concat!(env!("OUT_DIR"), "/generic.desc"))).unwrap();
    fs::write(folder.path().join("x86_64.desc"), x86).unwrap();
    folder
}

fn get(folder: &TempDir, triple: &str) -> Result<&'static Subtarget, TargetError> {
    Subtarget::get(&TargetSpec::new(triple, "", "").described_in(Some(folder.path().into())))
}

#[test]
fn a_folder_takes_the_place_of_the_bundled_descriptions() {
    let folder = folder_with(X86);
    let x86 = get(&folder, "i686").unwrap();
    assert!(x86.find(Namespace::OPCODE, "MOV32rr").is_some());
    assert_eq!(x86.llvm_version(), BUNDLED_LLVM);
    assert!(!get(&folder, "aarch64").unwrap().is_described());
    assert_eq!(back_ends_in(folder.path()).unwrap(), ["x86_64"]);
}

#[test]
fn damage_is_an_error_that_names_the_cure() {
    let flipped = |at: usize| [&X86[..at], &[!X86[at]], &X86[at + 1..]].concat();
    let cut = [0, 9, 24, 1000, X86.len() - 8].map(|len| X86[..len].to_vec());
    let lost = folder_with(X86);
    fs::remove_file(lost.path().join("x86_64.desc")).unwrap();
    let damaged = [0, 8, 16, 55, X86.len() / 2].map(flipped).into_iter().chain(cut);
    for folder in damaged.map(|bytes| folder_with(&bytes)).chain([lost, TempDir::new().unwrap()]) {
        assert!(get(&folder, "x86_64").unwrap_err().to_string().ends_with("run `mirplug setup` again"));
        assert!(back_ends_in(folder.path()).is_err());
    }
}
