//! Runs passes from a program of your own.
//!
//! `cargo run -p mirplug-host --example embed` scalarizes a built-in sample, and
//! `cargo run -p mirplug-host --example embed -- LIBRARY PIPELINE FILE` runs a plugin on a file.

use mirplug_host::{Pipeline, Registry, Report, Settings, Source, optimize};
use std::error::Error;

const SAMPLE: &str =
    "define <2 x i32> @twice(<2 x i32> %v) {\n  %sum = add <2 x i32> %v, %v\n  ret <2 x i32> %sum\n}\n";

fn transform(library: Option<&str>, passes: &str, name: &str, bytes: &[u8]) -> Result<String, Box<dyn Error>> {
    let mut registry = Registry::default();
    // A plugin can be linked in, or loaded.
    registry.add_built_in(&mirplug_scalarizer::PLUGIN)?;
    if let Some(library) = library {
        registry.load(library.as_ref())?;
    }
    let pipeline = Pipeline::parse(&registry, passes)?;
    let source = Source::decode(name, bytes)?;
    let (mut out, mut report) = (Vec::new(), Report::default());
    optimize(&source, &pipeline, &Settings::default(), &mut out, &mut report).map_err(|error| error.render(&source))?;
    eprintln!("{} instructions became {}", report.instructions_in, report.instructions_out);
    Ok(String::from_utf8(out)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    mirplug_host::watch(None, |error| eprintln!("error: {error}"))?;
    let text = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [library, passes, file] => transform(Some(library), passes, file, &std::fs::read(file)?)?,
        _ => transform(None, "scalarizer", "sample.ll", SAMPLE.as_bytes())?,
    };
    print!("{text}");
    Ok(())
}

#[test]
fn the_sample_is_scalarized() {
    assert_eq!(transform(None, "scalarizer", "sample.ll", SAMPLE.as_bytes()).unwrap().matches("= add i32").count(), 2);
}
