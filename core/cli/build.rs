//! Lists the sources of the SDK and the ABI, which `mirplug new` copies into a project.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut entries = String::new();
    for (name, folders) in [("abi", &["src", "include"][..]), ("sdk", &["src"])] {
        // Each crate's own build script says where it is, which may be in a registry's cache.
        let root = env::var_os(format!("DEP_MIRPLUG_{}_ROOT", name.to_uppercase())).expect("the crate is a dependency");
        let root = PathBuf::from(root);
        for folder in folders {
            println!("cargo::rerun-if-changed={}", root.join(folder).display());
            for path in files_in(&root.join(folder))? {
                let place =
                    Path::new("mirplug").join(name).join(path.strip_prefix(&root).expect("it is under the root"));
                entries += &format!("({place:?}, include_str!({path:?})),");
            }
        }
    }
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("sdk.rs"),
        format!("&[{entries}]"),
    )
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_in(&path)?),
            path if path.extension().is_some_and(|kind| kind == "rs" || kind == "h") => files.push(path),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}
