//! `mirplug test`: runs files that name their own pipeline, and compares what comes out with the `.expected` beside them.

use crate::args::Test;
use crate::failure::Failure;
use crate::{output, plugins};
use anstyle::{AnsiColor, Style};
use mirplug_host::{CRASH_STATUS, Source};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{fs, thread};

const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

enum Outcome {
    Passed,
    Blessed,
    Failed(String),
}

pub fn run(args: &Test) -> Result<(), Failure> {
    let mut files = Vec::new();
    for path in &args.paths {
        find(path, &mut files).map_err(|error| Failure::io(&format!("read {}", path.display()), &error))?;
    }
    if files.is_empty() {
        return Err(Failure::message("there is no .mir or .ll file to test"));
    }
    let libraries = args
        .plugins
        .libraries
        .iter()
        .map(|name| plugins::find(name).map(|path| std::path::absolute(&path).unwrap_or(path)));
    let libraries: Vec<PathBuf> = libraries.collect::<Result<_, _>>()?;
    let jobs = args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);

    let (next, (sender, outcomes)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for sender in vec![sender; jobs.min(files.len())] {
            let take = || files.get(next.fetch_add(1, Ordering::Relaxed));
            let tested = std::iter::from_fn(take)
                .map(|file| (file, test(file, &libraries, args).unwrap_or_else(Outcome::Failed)));
            scope.spawn(move || tested.map(|result| sender.send(result)).all(|sent| sent.is_ok()));
        }
        match show(outcomes) {
            Ok(0) => Ok(()),
            Ok(_) => Err(Failure::rendered(String::new())),
            Err(error) => Err(Failure::io("write the results", &error)),
        }
    })
}

/// Returns how many failed.
fn show(outcomes: mpsc::Receiver<(&PathBuf, Outcome)>) -> io::Result<usize> {
    let (mut out, [mut passed, mut blessed, mut failed]) = (anstream::stdout(), [0; 3]);
    for (file, outcome) in outcomes {
        let (total, style, word, details) = match &outcome {
            Outcome::Passed => (&mut passed, GREEN, "ok", ""),
            Outcome::Blessed => (&mut blessed, CYAN, "blessed", ""),
            Outcome::Failed(why) => (&mut failed, RED, "FAILED", why.as_str()),
        };
        *total += 1;
        writeln!(out, "{style}{word:<8}{style:#}{}", file.display())?;
        details.lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    writeln!(out, "{passed} passed, {blessed} blessed, {failed} failed").map(|()| failed)
}

fn find(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        if entry.file_type()?.is_dir() || entry.path().extension().is_some_and(|kind| kind == "mir" || kind == "ll") {
            find(&entry.path(), files)?;
        }
    }
    Ok(())
}

/// What a test's opening comments say.
#[derive(Default)]
struct Header {
    flags: Vec<String>,
    has_pipeline: bool,
    must_fail: bool,
}

fn header(text: &str) -> Result<Header, String> {
    let mut header = Header::default();
    let comments =
        text.lines().map(str::trim).filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix(['#', ';']));
    for (key, value) in comments.filter_map(|comment| comment.split_once(':')) {
        let words = || shlex::split(value).ok_or(format!("a quote is not closed in its `{}:` line", key.trim()));
        match key.trim() {
            "pass" => {
                header.flags.push(format!("--passes={}", value.trim()));
                header.has_pipeline = true;
            }
            "target" | "flags" => header.flags.extend(words()?),
            "load" => header.flags.extend(words()?.iter().map(|name| format!("--load={name}"))),
            "fails" => header.must_fail = true,
            _ => {}
        }
    }
    if header.has_pipeline { Ok(header) } else { Err("it does not open with a comment such as `# pass: NAME`".into()) }
}

fn test(file: &Path, libraries: &[PathBuf], args: &Test) -> Result<Outcome, String> {
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    let header =
        header(Source::decode(&file.display().to_string(), &bytes).map_err(|error| error.to_string())?.text())?;
    // Each runs in a process of its own, and in its own folder, so that messages do not depend on where we are.
    let mut command = Command::new(std::env::current_exe().map_err(|error| error.to_string())?);
    command.current_dir(file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")));
    command.env_remove("MIRPLUG_LOG").env(plugins::SEARCH_PATH, plugins::absolute_search_path()).stdin(Stdio::null());
    command.args(["opt", "--jobs=1", "--no-reproducer", &format!("--timeout={}", args.timeout.as_secs_f64())]);
    command.args(libraries.iter().flat_map(|path| ["-l".as_ref(), path.as_os_str()])).args(&header.flags);
    let output =
        command.arg("--").arg(file.file_name().unwrap_or_default()).output().map_err(|error| error.to_string())?;
    let said = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) if header.must_fail => return Err("it has a `fails:` line, but it did not fail".into()),
        Some(0) => {}
        Some(1) if header.must_fail => {}
        Some(code) if code < i32::from(CRASH_STATUS) || !said.is_empty() => return Err(said.into()),
        _ => return Err(format!("{said}mirplug ended with {}", output.status)),
    }
    let found = said.into_owned() + &String::from_utf8_lossy(&output.stdout);
    let path = file.with_added_extension("expected");
    let expected = fs::read_to_string(&path).map(|text| text.replace("\r\n", "\n"));
    match expected {
        Ok(expected) if expected == found => Ok(Outcome::Passed),
        _ if args.bless => output::save(&path, &found)
            .map(|()| Outcome::Blessed)
            .map_err(|error| format!("{}: {error}", path.display())),
        Ok(expected) => Err(diff(&expected, &found) + "If this is right, run again with --bless."),
        Err(error) => Err(format!("{}: {error}\nRun with --bless to write it.", path.display())),
    }
}

fn diff(expected: &str, found: &str) -> String {
    let plain = similar::TextDiff::from_lines(expected, found).unified_diff().header("expected", "found").to_string();
    plain.lines().fold(String::new(), |mut out, line| {
        let style = match line.as_bytes().first() {
            Some(b'-') => RED,
            Some(b'+') => GREEN,
            Some(b'@') => CYAN,
            _ => Style::new(),
        };
        _ = writeln!(out, "{style}{line}{style:#}");
        out
    })
}
