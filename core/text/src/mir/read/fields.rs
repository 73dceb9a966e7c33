//! The scalars of a header, as values.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::mir::schema::is_null;
use mirplug_abi::{Block, Name, Namespace, Reg, VReg};
use mirplug_ir::Node;

/// A number in any radix that llc takes.
pub(super) fn number<T: TryFrom<i128>>(node: &Node) -> Result<T> {
    let text = node.text().unwrap_or_default();
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |unsigned| (-1, unsigned));
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', b'o', ..] => (8, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let value = u64::from_str_radix(digits, radix).ok().and_then(|size| T::try_from(sign * i128::from(size)).ok());
    value.map_or_else(
        || fail(node.at as usize, format!("expected a number that fits in {} bits", 8 * size_of::<T>())),
        Ok,
    )
}

/// Sets `field` to a number, unless the node is null.
pub(super) fn set_number<T: TryFrom<i128>>(field: &mut T, node: &Node) -> Result {
    if !is_null(node) {
        *field = number(node)?;
    }
    Ok(())
}

/// The number that an entry of a list must have under `key`.
pub(super) fn required(entry: &Node, key: &str) -> Result<u32> {
    entry.get(key).map_or_else(|| fail(entry.at as usize, format!("this entry has no `{key}`")), number)
}

/// The items of the list under `key`, if there is one.
pub(super) fn items<'n>(map: &'n Node, key: &str) -> &'n [Node] {
    map.get(key).map(Node::items).unwrap_or_default()
}

/// These run after the body is read.
impl FunctionReader<'_> {
    /// The register that a scalar names. A blank, or a virtual register that stands nowhere else, is none.
    pub(super) fn register_in(&mut self, node: Option<&Node>) -> Result<Reg> {
        let Some((text, at)) = node.filter(|node| !is_null(node)).and_then(|node| Some((node.text()?, node.at))) else {
            return Ok(Reg::NONE);
        };
        match text.trim_ascii().split_at_checked(1) {
            Some(("$", "noreg") | ("_", "")) => Ok(Reg::NONE),
            Some(("$", name)) if !name.is_empty() => self.number(Namespace::REGISTER, name, at as usize).map(Reg),
            Some(("%", name)) => Ok(self.known_vreg(name).map_or(Reg::NONE, Reg::from)),
            _ => fail(at as usize, format!("`{text}` is no register; its name starts with `$` or `%`")),
        }
    }

    fn known_vreg(&mut self, name: &str) -> Option<VReg> {
        let Ok(number) = name.parse::<u32>() else {
            return self.reader.sparse_vregs.get(&(self.f.intern(name).get()?, 0)).copied();
        };
        let dense = self.reader.dense_vregs.get(number as usize).and_then(|vreg| vreg.get());
        dense.or_else(|| self.reader.sparse_vregs.get(&(Name::NONE, number)).copied())
    }

    pub(super) fn block_in(&self, node: &Node) -> Result<Block> {
        let text = node.text().unwrap_or_default();
        let number = text.strip_prefix("%bb.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        let block = number.and_then(|number| self.reader.blocks.get(&number));
        block.copied().map_or_else(|| fail(node.at as usize, format!("`{text}` is no block of this function")), Ok)
    }
}
