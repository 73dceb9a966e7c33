//! What clang's driver says that a command will do.

use super::command::CommandLine;
use super::tool::{Install, version_after};
use crate::failure::Failure;
use std::path::{Path, PathBuf};

/// The actions of `clang -cc1` that run the code generator, and those that leave it for later.
const GENERATING: [&str; 3] = ["-emit-obj", "-S", "-emit-codegen-only"];
const DEFERRING: [&str; 2] = ["-emit-llvm", "-emit-llvm-bc"];

/// A value that shows which jobs get the flags for a device's linker.
const PROBE: &str = "--mirplug-probe";
pub const TO_DEVICE_LINKER: &str = "-Xoffload-linker-amdgcn-amd-amdhsa";
pub const QUIETLY: [&str; 2] = ["--start-no-unused-arguments", "--end-no-unused-arguments"];

pub struct Jobs {
    pub install: Install,
    jobs: Vec<Words>,
}

struct Words(Vec<String>);

impl Words {
    fn has(&self, any: &[&str]) -> bool {
        self.0.iter().any(|word| any.contains(&word.as_str()))
    }

    fn is_compile(&self) -> bool {
        self.0.get(1).is_some_and(|mode| mode == "-cc1")
    }

    fn is_lto(&self) -> bool {
        self.has(&["-flto=thin", "-flto=full"])
    }

    fn output(&self) -> Option<&String> {
        self.0.iter().skip_while(|word| *word != "-o").nth(1)
    }

    fn value_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |word| word.strip_prefix(flag))
    }
}

impl Jobs {
    /// `None` for a command that only asks the driver something.
    pub fn of(command: &CommandLine) -> Result<Option<Self>, Failure> {
        let answer = command.with([QUIETLY[0], TO_DEVICE_LINKER, PROBE, QUIETLY[1], "-###"]).ask()?;
        let said = String::from_utf8_lossy(&answer.stderr);
        let jobs: Vec<Words> = said.lines().filter(|line| line.starts_with(" \"")).map(words).collect();
        // The driver answers these before it says what it is.
        let questions = ["version", "help", "help-hidden", "dumpversion", "dumpmachine"];
        if command.has_flag(&["###"]) || (jobs.is_empty() && answer.status.success() && command.has_flag(&questions)) {
            return Ok(None);
        }
        let Some(version) = version_after("clang version ", &said) else {
            let program = command.program.display();
            return Err(Failure::message(format_args!(
                "{program} is not clang's driver, clang++, llc, ld.lld, rustc or cargo, nor ccache or distcc before clang"
            )));
        };
        let home = said.lines().find_map(|line| line.strip_prefix("InstalledDir: ")).map(Path::new);
        let own_file =
            jobs.iter().find(|job| job.is_compile()).and_then(|job| Path::new(&job.0[0]).canonicalize().ok());
        let bin_folder = own_file.as_deref().and_then(Path::parent).or(home).map(Path::to_owned).unwrap_or_default();
        Ok(Some(Self { install: Install { version, bin_folder }, jobs }))
    }

    fn compiles(&self) -> impl Iterator<Item = &Words> {
        self.jobs.iter().filter(|job| job.is_compile())
    }

    /// How many modules get their code in the compiler itself.
    pub fn generating(&self) -> usize {
        self.compiles().filter(|job| job.has(&GENERATING) && !job.has(&DEFERRING)).count()
    }

    /// How many are written as IR.
    pub fn deferring(&self) -> usize {
        self.compiles().filter(|job| job.has(&DEFERRING)).count()
    }

    /// Whether it leaves IR that is meant for neither a link nor a later job.
    pub fn leaves_ir(&self) -> bool {
        let is_passed_on = |index: usize| {
            let Some(output) = self.jobs[index].output().filter(|output| *output != "-") else { return false };
            // A packager takes it within a word such as `--image=file=x.bc,arch=gfx942`.
            let is_output = |word: &String| word == output || word.split(['=', ',']).any(|part| part == output);
            self.jobs[index + 1..].iter().any(|later| later.0.iter().any(is_output))
        };
        let is_left =
            |job: &Words| job.is_compile() && job.has(&DEFERRING) && !job.is_lto() && !job.has(&["-fgpu-rdc"]);
        self.jobs.iter().enumerate().any(|(index, job)| is_left(job) && !is_passed_on(index))
    }

    /// The files of ThinLTO bitcode that it writes; none unless that is all that it does.
    pub fn thin_files(&self) -> Vec<PathBuf> {
        let file = |job: &Words| {
            let is_thin = job.is_compile() && job.has(&["-flto=thin"]) && job.has(&["-emit-llvm-bc"]);
            let path = job.output().filter(|path| is_thin && *path != "-").map(PathBuf::from)?;
            (path.is_file() || !path.exists()).then_some(path).filter(|path| !path.starts_with("/dev"))
        };
        self.jobs.iter().map(file).collect::<Option<_>>().unwrap_or_default()
    }

    pub fn writes_depfile(&self) -> bool {
        self.compiles().any(|job| job.has(&["-dependency-file"]))
    }

    /// Whether a linker may generate code for a GPU.
    pub fn links_device_code(&self) -> bool {
        self.jobs.iter().any(|job| !job.is_compile() && job.0.iter().any(|word| word.ends_with(PROBE)))
    }

    /// The program of the last job, unless that is clang itself, and whether it is asked for link-time optimization.
    pub fn linker(&self) -> Option<(PathBuf, bool)> {
        let last = self.jobs.last().filter(|job| !job.is_compile() && !job.has(&["-cc1as"]))?;
        let program = last.value_of("--linker-path=").next().unwrap_or(&last.0[0]);
        Some((program.into(), last.value_of("-plugin-opt=").next().is_some() || self.compiles().any(Words::is_lto)))
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().flat_map(|job| &job.0).map(String::as_str)
    }

    pub fn linker_arguments(&self) -> impl Iterator<Item = &str> {
        self.jobs.last().into_iter().flat_map(|job| &job.0).map(String::as_str)
    }

    /// The files that it writes.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let named = self
            .jobs
            .iter()
            .flat_map(|job| job.output().map(String::as_str).into_iter().chain(job.value_of("-output=")));
        named.map(PathBuf::from).collect()
    }
}

/// The words of a line of `clang -###`, each in quotes.
fn words(line: &str) -> Words {
    let (mut words, mut letters) = (Vec::new(), line.chars());
    while letters.any(|letter| letter == '"') {
        let word = std::iter::from_fn(|| match letters.next()? {
            '"' => None,
            '\\' => letters.next(),
            letter => Some(letter),
        });
        words.push(word.collect());
    }
    Words(words)
}

#[test]
fn a_job_may_have_quotes_and_spaces_in_its_words() {
    assert_eq!(words(r#" "clang" "" "-o" "a \"b\$\\""#).0, ["clang", "", "-o", "a \"b$\\"]);
}
