//! Generic types: `s32`, `p1`, `<4 x s16>`, `<vscale x 2 x p0>`, and from LLVM 23 on `i32` and `<4 x f32>`.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::mir::file::changes::FLOAT_TYPES;
use mirplug_abi::{Type, TypeKind, VReg};

const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

/// A type, and whether it says that its scalars are integers. A pass sees no difference.
type Spelled = (Type, bool);

impl FunctionReader<'_> {
    /// The type of `vreg`, which is the next operand of the instruction being read.
    pub(super) fn register_type(&mut self, vreg: Option<VReg>) -> Result {
        let (at, (ty, is_integer)) = (self.s.at, self.ty()?);
        let Some(vreg) = vreg else { return fail(at, "only a virtual register has a type") };
        let known = &mut self.reader.known;
        if let Some(dialect) = &mut known.dialect {
            known.shown_types |= 1_u64.unbounded_shl(self.reader.operands.len() as u32);
            dialect.integer_vregs.resize(self.f.vregs().len(), false);
            dialect.integer_vregs[vreg.index()] |= is_integer;
            dialect.has_kinds |= is_integer || ty.holds_floats();
            if ty.kind == TypeKind::SCALAR && !is_integer {
                dialect.kindless_sizes.insert(ty.size);
            }
        }
        self.set_type(vreg, ty, at)
    }

    pub(super) fn ty(&mut self) -> Result<Spelled> {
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
        let (lane, is_integer) = self.lane_type()?;
        self.s.expect_mark(b'>')?;
        Ok((Type { lanes, scalable: scalable.into(), ..lane }, is_integer))
    }

    fn lane_type(&mut self) -> Result<Spelled> {
        let at = self.s.at;
        let letter = match (self.s.peek(), self.s.peek_at(1)) {
            (letter @ (b's' | b'p'), b'0'..=b'9') => letter,
            _ if self.reader.known.dialect.is_none() => {
                return self.s.expected("a type such as `s32`, `p0` or `<4 x s32>`");
            }
            (b'i', b'0'..=b'9') => b'i',
            _ => return self.float_type().map(|ty| (ty, false)),
        };
        self.s.at += 1;
        match self.s.unsigned()? {
            space @ ..=MAX_ADDRESS_SPACE if letter == b'p' => Ok((Type::pointer(space), false)),
            _ if letter == b'p' => fail(at, format!("an address space is at most {MAX_ADDRESS_SPACE}")),
            bits @ ..=Type::MAX_BITS => Ok((Type::scalar(bits), letter == b'i')),
            _ => fail(at, format!("a scalar has at most {} bits", Type::MAX_BITS)),
        }
    }

    fn float_type(&mut self) -> Result<Type> {
        let found = FLOAT_TYPES.into_iter().find(|(_, name)| self.s.eat_word(name));
        let ty = found.and_then(|(kind, _)| Type::float(kind));
        ty.map_or_else(|| self.s.expected("a type such as `i32`, `f32`, `p0` or `<4 x i32>`"), Ok)
    }
}
