//! Taking vectors apart and putting them together, which takes LLVM IR one instruction for each piece.

use super::Writer;
use super::inlined::holds_constant;
use crate::output::Output;
use mirplug_abi::{Inst, Opcode, Operand, Type};
use std::borrow::Cow;

/// A vector in a register, or one that the writer has named.
#[derive(Clone, Copy)]
enum Vector<'a> {
    Register(Operand),
    Text(Type, &'a str),
    Helper(Type, u32),
}

impl Writer<'_> {
    fn vector(&mut self, vector: Vector) {
        match vector {
            Vector::Register(operand) => self.typed(&operand),
            Vector::Text(ty, text) => {
                self.ty(ty);
                self.out.put_between(" ", text, "");
            }
            Vector::Helper(ty, number) => {
                self.ty(ty);
                self.out.push(b' ');
                self.helper_name(number);
            }
        }
    }

    fn shuffle_of(&mut self, first: Vector, second: Vector, result: Type, lanes: &[Option<usize>]) {
        self.out.put("shufflevector ");
        for vector in [first, second] {
            self.vector(vector);
            self.out.put(", ");
        }
        self.ty(result.with_element(Type::scalar(32)));
        if lanes.iter().all(|&lane| lane == lanes[0] && lane.unwrap_or(0) == 0) {
            return self.out.put(if lanes[0].is_some() { " zeroinitializer" } else { " poison" });
        }
        for (index, lane) in lanes.iter().enumerate() {
            self.out.put(if index == 0 { " <i32 " } else { ", i32 " });
            match lane {
                Some(lane) => self.out.put_number(*lane),
                None => self.out.put("poison"),
            }
        }
        self.out.push(b'>');
    }

    pub(super) fn shuffle(&mut self, operands: &[Operand]) -> Option<()> {
        let result =
            Some(self.f.type_of(operands[0])).filter(|ty| ty.is_vector() && self.f.type_of(operands[1]).is_vector())?;
        let lanes: Vec<_> = self.f.shuffle_mask(operands[3])?.iter().map(|&lane| lane.try_into().ok()).collect();
        self.assign(&operands[0]);
        self.shuffle_of(Vector::Register(operands[1]), Vector::Register(operands[2]), result, &lanes);
        Some(())
    }

    pub(super) fn unmerge(&mut self, inst: Inst) -> Option<()> {
        let (&source, pieces) = self.f.operands(inst).split_last()?;
        let (whole, piece) = (self.f.type_of(source), self.f.type_of(*pieces.first()?));
        (whole.is_vector() && whole.element() == piece.element()).then_some(())?;
        for (index, &result) in pieces.iter().enumerate() {
            if !self.is_named(result) {
                continue;
            }
            self.assign(&result);
            if piece.is_vector() {
                let lanes: Vec<_> = (index * piece.lane_count()..).take(piece.lane_count()).map(Some).collect();
                self.shuffle_of(Vector::Register(source), Vector::Text(whole, "poison"), piece, &lanes);
            } else {
                self.out.put("extractelement ");
                self.typed(&source);
                self.out.put(", i64 ");
                self.out.put_index(index as u32);
            }
            self.end_line(inst);
        }
        Some(())
    }

    pub(super) fn assemble(&mut self, inst: Inst) -> Option<()> {
        let (&result, pieces) = self.f.operands(inst).split_first()?;
        let ty = self.f.type_of(result);
        (ty.element() == self.f.type_of(*pieces.first()?).element()).then_some(())?;
        if self.f.inst(inst).opcode == Opcode::G_CONCAT_VECTORS {
            self.concatenate(inst, result, pieces);
        } else if pieces.iter().all(|piece| piece.id == pieces[0].id) && (ty.lanes > 1 || ty.is_scalable()) {
            let single = self.assign_step(result, false);
            self.insert(inst, Vector::Text(ty, "poison"), pieces[0], 0);
            self.assign(&result);
            self.shuffle_of(Vector::Helper(ty, single), Vector::Text(ty, "poison"), ty, &[Some(0)]);
            self.end_line(inst);
        } else {
            self.insert_each(inst, result, pieces);
        }
        Some(())
    }

    fn insert(&mut self, inst: Inst, vector: Vector, lane: Operand, index: usize) {
        self.out.put("insertelement ");
        self.vector(vector);
        self.out.put(", ");
        self.typed(&lane);
        self.out.put(", i64 ");
        self.out.put_index(index as u32);
        self.end_line(inst);
    }

    /// Starts from a constant that has the constant lanes.
    fn insert_each(&mut self, inst: Inst, result: Operand, lanes: &[Operand]) {
        let (f, ty) = (self.f, self.f.type_of(result));
        let mut constant = Cow::Borrowed("poison");
        if lanes.iter().any(|&lane| holds_constant(f, lane)) {
            let start = self.out.len();
            for (index, &lane) in lanes.iter().enumerate() {
                self.out.put(if index == 0 { "<" } else { ", " });
                self.vector(if holds_constant(f, lane) {
                    Vector::Register(lane)
                } else {
                    Vector::Text(ty.element(), "poison")
                });
            }
            constant = (String::from_utf8_lossy(&self.out.split_off(start)).into_owned() + ">").into();
        }
        let mut variable = lanes.iter().enumerate().filter(|(_, lane)| !holds_constant(f, **lane)).peekable();
        let mut so_far = Vector::Text(ty, &constant);
        while let Some((index, &lane)) = variable.next() {
            let next = self.assign_step(result, variable.peek().is_none());
            self.insert(inst, so_far, lane, index);
            so_far = Vector::Helper(ty, next);
        }
    }

    /// Starts the line of one step towards `result`, and returns the helper's number for any step but the last.
    fn assign_step(&mut self, result: Operand, is_last: bool) -> u32 {
        if is_last {
            self.assign(&result);
            return 0;
        }
        let number = self.new_helper();
        self.out.put("  ");
        self.helper_name(number);
        self.out.put(" = ");
        number
    }

    /// Joins neighbours in rounds. A round with an odd piece out pads it, and the last round drops the padding.
    fn concatenate(&mut self, inst: Inst, result: Operand, pieces: &[Operand]) {
        let (whole, mut piece) = (self.f.type_of(result), self.f.type_of(pieces[0]));
        let mut parts: Vec<Vector> = pieces.iter().copied().map(Vector::Register).collect();
        loop {
            let is_last = parts.len() <= 2;
            let joined = if is_last { whole } else { piece.with_lanes(piece.lanes * 2) };
            let lanes: Vec<_> = (0..joined.lane_count()).map(Some).collect();
            let mut join = |pair: &[Vector]| {
                let number = self.assign_step(result, is_last);
                self.shuffle_of(pair[0], pair.get(1).copied().unwrap_or(Vector::Text(piece, "poison")), joined, &lanes);
                self.end_line(inst);
                Vector::Helper(joined, number)
            };
            parts = parts.chunks(2).map(&mut join).collect();
            piece = joined;
            if is_last {
                return;
            }
        }
    }
}
