//! Commands for people to paste into a shell.

/// A word as a shell must be given it.
pub fn quoted(word: String) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(&byte));
    let quote_letter = |letter: char| match letter {
        '\'' => r"'\''".to_owned(),
        // A terminal would act on it, so it is spelled out.
        _ if letter.is_control() => {
            format!("'$'{}''", letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
        }
        _ => letter.into(),
    };
    if is_plain { word } else { format!("'{}'", word.chars().map(quote_letter).collect::<String>()) }
}
