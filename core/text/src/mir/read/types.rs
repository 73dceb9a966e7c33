//! Generic types: `s32`, `p1`, `<4 x s16>`, `<vscale x 2 x p0>`.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use mirplug_abi::Type;

const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

impl FunctionReader<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        if !self.s.eat_mark(b'<') {
            return self.lane_type();
        }
        let scalable = self.s.eat_word("vscale") && self.s.expect_word("x").map(|()| true)?;
        let at = self.s.at;
        let Ok(lanes @ 1..) = u16::try_from(self.s.unsigned::<u64>()?) else {
            return fail(at, format!("a vector has 1 to {} lanes", u16::MAX));
        };
        self.s.skip_blanks();
        self.s.expect_word("x")?;
        let lane = self.lane_type()?;
        self.s.expect_mark(b'>')?;
        Ok(Type { lanes, scalable: scalable.into(), ..lane })
    }

    fn lane_type(&mut self) -> Result<Type> {
        let at = self.s.at;
        let is_pointer = match (self.s.peek(), self.s.peek_at(1)) {
            (letter @ (b's' | b'p'), b'0'..=b'9') => letter == b'p',
            _ => return self.s.expected("a type such as `s32`, `p0` or `<4 x s32>`"),
        };
        self.s.at += 1;
        match self.s.unsigned()? {
            space @ ..=MAX_ADDRESS_SPACE if is_pointer => Ok(Type::pointer(space)),
            _ if is_pointer => fail(at, format!("an address space is at most {MAX_ADDRESS_SPACE}")),
            bits @ ..=Type::MAX_BITS => Ok(Type::scalar(bits)),
            _ => fail(at, format!("a scalar has at most {} bits", Type::MAX_BITS)),
        }
    }
}
