//! Types.

use super::snippet::Snippet;
use crate::ll::types::put_leaf;
use mirplug_abi::Type;
use std::cell::Cell;

const PLACES: usize = 256;

type Table = Box<[(Type, Snippet); PLACES]>;

thread_local! {
    static KEPT: Cell<Option<Table>> = const { Cell::new(None) };
}

/// The types that this thread has written lately, each at a place that it picks.
pub(super) struct TypeSpellings(Table);

impl TypeSpellings {
    pub fn borrow() -> Self {
        Self(KEPT.take().unwrap_or_else(|| Box::new([Default::default(); PLACES])))
    }

    pub fn give_back(self) {
        KEPT.set(Some(self.0));
    }

    #[inline(always)]
    pub fn put(&mut self, out: &mut Vec<u8>, ty: Type) {
        let mixed = ty.size << 16 ^ u32::from(ty.lanes) << 8 ^ u32::from(ty.kind.0);
        match &mut self.0[(mixed.wrapping_mul(0x9E37_79B1) >> (32 - PLACES.ilog2())) as usize] {
            (known, text) if *known == ty && text.is_known() => text.append_to(out),
            place => put_and_keep(out, ty, place),
        }
    }
}

#[cold]
fn put_and_keep(out: &mut Vec<u8>, ty: Type, place: &mut (Type, Snippet)) {
    let start = out.len();
    put_leaf(out, ty);
    *place = (ty, Snippet::new(&out[start..]));
}
