//! Lists and hashes the C++ sources, so that an installed binary has them and no run pays for the hash.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Watching a folder that is missing would rerun this on every build.
    println!("cargo::rerun-if-changed=.");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for folder in ["describe", "plugin"] {
        let mut hasher = DefaultHasher::new();
        let mut files = String::new();
        for path in sources_in(Path::new(folder))? {
            let name = path.file_name().unwrap_or_default();
            (name, fs::read(&path)?).hash(&mut hasher);
            files += &format!("({name:?}, include_str!({:?})),", path.canonicalize()?);
        }
        let code = format!("Sources {{ files: &[{files}], extra: Vec::new, digest: {} }}", hasher.finish());
        fs::write(out.join(format!("{folder}.rs")), code)?;
    }
    Ok(())
}

fn sources_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "cpp" || ending == "h"));
    paths.sort();
    Ok(paths)
}
