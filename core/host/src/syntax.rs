//! LLVM's pipeline syntax: `first<limit=4;no-verbose>,second`.

use mirplug_abi::{OptionKind, PassDescriptor};
use mirplug_target::did_you_mean;

/// The value of one option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub number: i64,
    pub text: String,
}

/// Each pass's name, and the text in its angle brackets.
pub(crate) fn split(pipeline: &str) -> Result<Vec<(&str, &str)>, String> {
    let mut passes = Vec::new();
    let mut rest = pipeline.trim();
    while !rest.is_empty() {
        // A nested pipeline, such as LLVM's `function(sroa,dce)`, is all one name.
        let mut depth = 0;
        let ends_name = |mark| {
            depth += i32::from(mark == '(') - i32::from(mark == ')');
            depth <= 0 && matches!(mark, ',' | '<')
        };
        let (name, tail) = rest.split_at(rest.find(ends_name).unwrap_or(rest.len()));
        let (options, tail) = match tail.strip_prefix('<') {
            Some(inside) => inside.split_once('>').ok_or(format!("the `<` after `{name}` is never closed"))?,
            None => ("", tail),
        };
        passes.push((name.trim(), options));
        rest = match tail.trim_start() {
            "" => "",
            tail => tail.strip_prefix(',').ok_or(format!("expected `,` before `{tail}` in the pipeline"))?,
        };
    }
    // As in `llc -run-pass=none`.
    passes.retain(|&(name, _)| name != "none");
    Ok(passes)
}

/// A value for each option that `pass` declares.
pub(crate) fn settings(pass: &PassDescriptor, text: &str) -> Result<Vec<Setting>, String> {
    let defaults = pass.options.iter().map(|option| option.default);
    let mut settings: Vec<_> =
        defaults.map(|value| Setting { number: value.number, text: value.text.as_str().into() }).collect();
    let find = |name: &str| pass.options.iter().enumerate().find(|(_, option)| option.name.as_str() == name);
    for item in text.split(';').map(str::trim).filter(|item| !item.is_empty()) {
        let (name, value) =
            item.split_once('=').map_or((item, None), |(name, value)| (name.trim(), Some(value.trim())));
        let negated = || Some((find(name.strip_prefix("no-")?).filter(|_| value.is_none())?, Some("false")));
        let Some(((index, option), value)) = find(name).map(|found| (found, value)).or_else(negated) else {
            return Err(unknown_option(pass, name));
        };
        let setting = &mut settings[index];
        let wrong = |example| {
            format!("the option `{0}` of `{1}` is written `{0}{example}`", option.name.as_str(), pass.name.as_str())
        };
        match (option.kind, value) {
            (OptionKind::FLAG, None | Some("true" | "1")) => setting.number = 1,
            (OptionKind::FLAG, Some("false" | "0")) => setting.number = 0,
            (OptionKind::FLAG, _) => return Err(wrong("[=true|false]")),
            (OptionKind::INTEGER, _) => {
                setting.number = value.and_then(|text| text.parse().ok()).ok_or_else(|| wrong("=NUMBER"))?
            }
            _ => setting.text = value.ok_or_else(|| wrong("=TEXT"))?.into(),
        }
    }
    Ok(settings)
}

fn unknown_option(pass: &PassDescriptor, name: &str) -> String {
    let names: Vec<_> = pass.options.iter().map(|option| option.name.as_str()).collect();
    let help = match did_you_mean(name, names.iter().copied()) {
        _ if names.is_empty() => "; it takes none".to_owned(),
        hint if hint.is_empty() => format!("; it has {}", names.join(", ")),
        hint => hint,
    };
    format!("the pass `{}` has no option `{name}`{help}", pass.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn options_may_hold_commas() {
        assert_eq!(split("a<x=1,2;y>, b ,none").unwrap(), [("a", "x=1,2;y"), ("b", "")]);
        assert_eq!(split("a<x").unwrap_err(), "the `<` after `a` is never closed");
        assert_eq!(split("a<x>b").unwrap_err(), "expected `,` before `b` in the pipeline");
    }
}
