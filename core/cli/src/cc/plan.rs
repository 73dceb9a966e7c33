//! Finds out what a compiler command will do, before it is run.

use crate::failure::Failure;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// The actions of `clang -cc1` that run the code generator, and those that leave it for later.
const GENERATING: [&str; 3] = ["-emit-obj", "-S", "-emit-codegen-only"];
const DEFERRING: [&str; 2] = ["-emit-llvm", "-emit-llvm-bc"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Clang,
    Llc,
}

/// A command that generates code.
pub struct Plan {
    pub tool: Tool,
    /// Such as `22.1.8`.
    pub version: String,
    pub bin_folder: PathBuf,
    /// How many modules it compiles.
    pub modules: usize,
    /// The files that it may write.
    pub outputs: Vec<PathBuf>,
}

impl Plan {
    /// `None` for a command that generates no code.
    pub fn of(program: &OsStr, arguments: &[OsString]) -> Result<Option<Self>, Failure> {
        let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
        if !name.split(['-', '.']).any(|part| part == "llc") {
            of_clang(program, arguments)
        } else if has_flag(arguments, &["version", "help", "help-hidden"]) {
            Ok(None)
        } else {
            of_llc(program, arguments).map(Some)
        }
    }
}

fn has_flag(arguments: &[OsString], names: &[&str]) -> bool {
    let flags = arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix('-'));
    flags.map(|flag| flag.trim_start_matches('-')).any(|flag| names.contains(&flag))
}

/// `arguments` with more flags, which go last so that a wrapper such as `env` passes them on.
pub fn with_flags(arguments: &[OsString], flags: impl IntoIterator<Item = impl Into<OsString>>) -> Vec<OsString> {
    let (before, files) =
        arguments.split_at(arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len()));
    before.iter().cloned().chain(flags.into_iter().map(Into::into)).chain(files.iter().cloned()).collect()
}

fn ask(program: &OsStr, arguments: &[OsString]) -> Result<Output, Failure> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    output.map_err(|error| Failure::io(&format!("run {}", program.display()), &error))
}

fn version_after(words: &str, said: &str, program: &OsStr) -> Result<String, Failure> {
    let version = said
        .split_once(words)
        .and_then(|(_, rest)| rest.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next());
    version
        .map(str::to_owned)
        .ok_or_else(|| Failure::message(format_args!("{} is not clang's driver, clang++ or llc", program.display())))
}

fn of_clang(program: &OsStr, arguments: &[OsString]) -> Result<Option<Plan>, Failure> {
    let answer = ask(program, &with_flags(arguments, ["-###"]))?;
    let said = String::from_utf8_lossy(&answer.stderr);
    let jobs: Vec<Vec<String>> = said.lines().filter(|line| line.starts_with(" \"")).map(words).collect();
    // The driver answers these before it says what it is.
    let is_question = answer.status.success()
        && has_flag(arguments, &["version", "help", "help-hidden", "dumpversion", "dumpmachine"]);
    if has_flag(arguments, &["###"]) || (jobs.is_empty() && is_question) {
        return Ok(None);
    }
    let version = version_after("clang version ", &said, program)?;
    let output_of = |job: &Vec<String>| job.iter().skip_while(|word| *word != "-o").nth(1).cloned();
    let does = |job: &Vec<String>, actions: &[&str]| {
        job.get(1).is_some_and(|mode| mode == "-cc1") && job.iter().any(|word| actions.contains(&word.as_str()))
    };
    let generating: Vec<_> = jobs.iter().filter(|job| does(job, &GENERATING) && !does(job, &DEFERRING)).collect();
    // With `-save-temps`, one job writes bitcode and a later one compiles it.
    let is_compiled_later =
        |job| jobs.iter().any(|later| does(later, &["-cc1"]) && later.last() == output_of(job).as_ref());
    // A fat object has code too, but a link with `-flto` uses its bitcode.
    let is_fat = |job: &&Vec<String>| {
        job.iter().any(|word| word == "-ffat-lto-objects") && job.iter().any(|word| word.starts_with("-flto"))
    };
    if jobs.iter().any(|job| does(job, &DEFERRING) && !is_compiled_later(job)) || generating.iter().any(is_fat) {
        return Err(Failure::message(
            "this command writes LLVM IR and leaves code generation for later, so no pass would run; drop `-flto` or `-emit-llvm`",
        ));
    }
    Ok(generating.first().map(|first| Plan {
        tool: Tool::Clang,
        version,
        bin_folder: folder_of(Path::new(&first[0])),
        modules: generating.len(),
        outputs: jobs.iter().filter_map(output_of).map(PathBuf::from).collect(),
    }))
}

fn of_llc(program: &OsStr, arguments: &[OsString]) -> Result<Plan, Failure> {
    let version = version_after(
        "LLVM version ",
        &String::from_utf8_lossy(&ask(program, &["--version".into()])?.stdout),
        program,
    )?;
    let texts = || arguments.iter().map(|argument| argument.to_string_lossy());
    let joined = texts().find_map(|text| text.strip_prefix("-o=").or(text.strip_prefix("--o=")).map(PathBuf::from));
    let named = arguments.iter().skip_while(|argument| *argument != "-o").nth(1).map(PathBuf::from).or(joined);
    let inputs = arguments
        .iter()
        .map(Path::new)
        .filter(|path| path.extension().is_some_and(|kind| kind == "ll" || kind == "bc" || kind == "mir"));
    let outputs = named.map_or_else(
        || inputs.flat_map(|input| ["s", "o"].map(|kind| input.with_extension(kind))).collect(),
        |path| vec![path],
    );
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file());
    let path = on_path.filter(|_| Path::new(program).components().count() == 1).unwrap_or(program.into());
    Ok(Plan { tool: Tool::Llc, version, bin_folder: folder_of(&path), modules: 1, outputs })
}

fn folder_of(program: &Path) -> PathBuf {
    program.canonicalize().as_deref().unwrap_or(program).parent().map(Path::to_owned).unwrap_or_default()
}

/// The words of a line of `clang -###`, each in quotes.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut letters) = (Vec::new(), line.chars());
    while letters.any(|letter| letter == '"') {
        let word = std::iter::from_fn(|| match letters.next()? {
            '"' => None,
            '\\' => letters.next(),
            letter => Some(letter),
        });
        words.push(word.collect());
    }
    words
}

#[test]
fn a_job_may_have_quotes_and_spaces_in_its_words() {
    assert_eq!(words(r#" "clang" "" "-o" "a \"b\$\\""#), ["clang", "", "-o", "a \"b$\\"]);
}
