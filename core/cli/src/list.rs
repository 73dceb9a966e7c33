//! `mirplug list`.

use crate::args::Plugins;
use crate::failure::Failure;
use crate::plugins;
use mirplug_abi::{OptionKind, PassOption, Stage};
use mirplug_host::Pass;
use std::io::{self, Write};

pub fn run(named: &Plugins) -> Result<(), Failure> {
    let registry = plugins::load(named, |_| true)?;
    let mut out = io::stdout().lock();
    registry
        .passes()
        .iter()
        .try_for_each(|pass| describe(&mut out, pass))
        .map_err(|error| Failure::io("write the list", &error))
}

fn describe(out: &mut impl Write, pass: &Pass) -> io::Result<()> {
    let (descriptor, plugin) = (pass.descriptor(), pass.plugin());
    let stages = if descriptor.stages == Stage::ANY { vec!["any"] } else { descriptor.stages.names().collect() };
    let archs = Some(descriptor.archs.as_str()).filter(|archs| !archs.is_empty()).unwrap_or("any");
    writeln!(out, "{}\n    {}", pass.name(), descriptor.summary.as_str())?;
    writeln!(out, "    target: {archs}; stage: {}", stages.join(", "))?;
    writeln!(out, "    plugin: {} {} ({})", plugin.name.as_str(), plugin.version.as_str(), pass.origin())?;
    descriptor.options.iter().try_for_each(|option| writeln!(out, "    option: {}", describe_option(option)))
}

fn describe_option(option: &PassOption) -> String {
    let (name, help) = (option.name.as_str(), option.help.as_str());
    match option.kind {
        OptionKind::FLAG => {
            format!("[no-]{name}: {help} (default {})", if option.default.number == 0 { "off" } else { "on" })
        }
        OptionKind::INTEGER => format!("{name}=N: {help} (default {})", option.default.number),
        _ => format!("{name}=TEXT: {help} (default {:?})", option.default.text.as_str()),
    }
}
