//! The header's facts as text, for writers and for the released `property` query.

use super::{Node, Quoting, Value};
use crate::Function;
use compact_str::{CompactString, ToCompactString};
use mirplug_abi::{FrameFlags, FunctionFlags, JumpTableKind};

const FRAME: &str = "frameInfo";
const JUMP_TABLE: &str = "jumpTable";

/// A scalar of the header that its spelling lacks, or no longer has right.
#[derive(Clone, Debug)]
pub struct Restated<N> {
    /// The key of the mapping that it lies in; empty for the header itself.
    pub within: &'static str,
    /// Its key.
    pub key: &'static str,
    /// Its text.
    pub value: N,
}

const fn plain(text: CompactString) -> Node {
    Node { at: 0, value: Value::Scalar(text, Quoting::Plain) }
}

static TRUTHS: [Node; 2] = [plain(CompactString::const_new("false")), plain(CompactString::const_new("true"))];

impl Function {
    /// The scalars that a writer must put in place of those of [`Self::header_spelling`].
    pub fn restated(&self) -> impl Iterator<Item = Restated<&Node>> {
        let (header, flags, frame) = (&self.header, self.info().flags, self.frame_info().flags);
        let changed = |now: u32, before: u32| if header.is_spelled { now ^ before } else { u32::MAX };
        let truth = |within, key, holds: bool| Restated { within, key, value: &TRUTHS[usize::from(holds)] };
        let of_function = (FunctionFlags(changed(flags.0, header.info.flags.0)).without(header.unstated).names())
            .map(move |key| truth("", key, FunctionFlags::named(key).is_some_and(|flag| flags.has(flag))));
        let of_frame = (FrameFlags(changed(frame.0, header.frame.flags.0)).names())
            .map(move |key| truth(FRAME, key, FrameFlags::named(key).is_some_and(|flag| frame.has(flag))));
        let others = self.restated_values.get_or_init(|| self.restate_values()).iter();
        of_function.chain(of_frame).chain(others.map(|it| Restated {
            within: it.within,
            key: it.key,
            value: &it.value,
        }))
    }

    fn restate_values(&self) -> Vec<Restated<Node>> {
        let (header, frame, kind) = (&self.header, self.frame_info(), self.objects.jump_table_kind);
        let mut values = Vec::new();
        let mut add = |within, key, text| values.push(Restated { within, key, value: plain(text) });
        if !header.is_spelled {
            add("", "alignment", header.info.align.to_compact_string());
            add(FRAME, "stackSize", frame.stack_size.to_compact_string());
            add(FRAME, "offsetAdjustment", frame.offset_adjustment.to_compact_string());
            add(FRAME, "maxCallFrameSize", frame.max_call_frame_size.to_compact_string());
            add(FRAME, "localFrameSize", frame.local_frame_size.to_compact_string());
        }
        // LLVM works it out from the stack objects, so a header that does without it still can.
        let is_stale =
            frame.max_align != header.frame.max_align && header.spelling.at_path("frameInfo.maxAlignment").is_some();
        if !header.is_spelled || is_stale {
            add(FRAME, "maxAlignment", frame.max_align.to_compact_string());
        }
        if !self.objects.jump_tables.is_empty() && kind != JumpTableKind::NONE {
            let spelled = header.spelling.get(JUMP_TABLE).and_then(|tables| tables.get("kind")?.text());
            if spelled != Some(kind.name()) {
                add(JUMP_TABLE, "kind", kind.name().into());
            }
        }
        values
    }

    /// The text that its header would now be written with at a path such as `frameInfo.hasCalls`.
    pub fn property(&self, path: &str) -> Option<&str> {
        let (within, key) = path.rsplit_once('.').unwrap_or(("", path));
        let restated = || self.restated().find(|it| (it.within, it.key) == (within, key)).map(|it| it.value);
        let is_typed = key == path || within == FRAME || within == JUMP_TABLE;
        is_typed.then(restated).flatten().or_else(|| self.header.spelling.at_path(path))?.text()
    }
}
