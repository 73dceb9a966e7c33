//! Offsets into LLVM IR's types, with each one at its natural alignment.

/// Gives the text from the start of a named type's definition.
pub type TypeNames<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

const MAX_DEPTH: usize = 32;

struct Layout {
    size: u64,
    align: u64,
    parts: Parts,
}

enum Parts {
    None,
    Repeated(Box<Layout>),
    Fields(Vec<(u64, Layout)>),
}

/// The offset that `getelementptr` on the type `text` gives for these indices.
pub(super) fn offset(text: &str, indices: &[i64], names: TypeNames) -> Option<i64> {
    let whole = parse(&mut { text }, names, 0)?;
    let Some((&first, rest)) = indices.split_first() else { return Some(0) };
    let (mut offset, mut layout) = (first.wrapping_mul(whole.size as i64), &whole);
    for &index in rest {
        let (distance, part) = match &layout.parts {
            Parts::Repeated(element) => (index.wrapping_mul(element.size as i64), &**element),
            Parts::Fields(fields) => fields.get(usize::try_from(index).ok()?).map(|(at, field)| (*at as i64, field))?,
            Parts::None => return None,
        };
        (offset, layout) = (offset.wrapping_add(distance), part);
    }
    Some(offset)
}

fn eat(text: &mut &str, mark: &str) -> bool {
    text.trim_start().strip_prefix(mark).inspect(|rest| *text = rest).is_some()
}

fn word<'a>(text: &mut &'a str) -> &'a str {
    let trimmed = text.trim_start();
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.find('"')).map(|inner| inner + 2);
    let (word, rest) = trimmed.split_at(
        quoted.or(trimmed.find(|c: char| !c.is_alphanumeric() && !"_.-$".contains(c))).unwrap_or(trimmed.len()),
    );
    *text = rest;
    word
}

fn parse(text: &mut &str, names: TypeNames, depth: usize) -> Option<Layout> {
    let depth = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
    let is_packed = eat(text, "<{");
    if eat(text, "%") {
        parse(&mut names(word(text))?.as_str(), names, depth)
    } else if is_packed || eat(text, "{") {
        let (mut fields, mut size, mut align) = (Vec::new(), 0_u64, 1);
        while eat(text, ",") || !eat(text, if is_packed { "}>" } else { "}" }) {
            let field = parse(text, names, depth)?;
            let (own, end) = (if is_packed { 1 } else { field.align }, field.size);
            let at = size.checked_next_multiple_of(own)?;
            (size, align) = (at.checked_add(end)?, align.max(own));
            fields.push((at, field));
        }
        Some(Layout { size: size.checked_next_multiple_of(align)?, align, parts: Parts::Fields(fields) })
    } else if let Some(close) =
        [("[", "]"), ("<", ">")].into_iter().find(|(open, _)| eat(text, open)).map(|(_, close)| close)
    {
        let count: u64 = word(text).parse().ok()?;
        let element = eat(text, "x").then(|| parse(text, names, depth))??;
        let size = eat(text, close).then(|| element.size.checked_mul(count))??;
        let (size, align) = if close == ">" {
            (size.checked_next_power_of_two()?, size.checked_next_power_of_two()?)
        } else {
            (size, element.align)
        };
        Some(Layout { size, align, parts: Parts::Repeated(element.into()) })
    } else {
        let size = match word(text) {
            "half" | "bfloat" => 2,
            "float" => 4,
            "double" | "ptr" => 8,
            "fp128" | "x86_fp80" | "ppc_fp128" => 16,
            integer => u64::from(integer.strip_prefix('i')?.parse::<u32>().ok()?).div_ceil(8).next_power_of_two(),
        };
        if eat(text, "addrspace") {
            *text = text.split_once(')')?.1;
        }
        Some(Layout { size, align: size.min(16), parts: Parts::None })
    }
}
