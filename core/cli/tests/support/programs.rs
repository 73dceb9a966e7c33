//! Seeded random vector programs. They are free of poison and undefined behaviour, and print every value they make.

use fastrand::Rng;
use std::fmt::Write;

const INTEGERS: [&str; 6] = ["i8", "i16", "i32", "i64", "i24", "i128"];
const FLOATS: [&str; 2] = ["float", "double"];
const SLOT_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    /// The constants stand in the instructions.
    Known,
    /// They come through volatile memory.
    Hidden,
}

pub struct Program {
    rng: Rng,
    inputs: Inputs,
    with_predication: bool,
    lanes: usize,
    body: String,
    values: Vec<(&'static str, String)>,
    names: usize,
    slots: usize,
    block: String,
}

macro_rules! emit {
    ($self:ident, $($text:tt)*) => {{
        let text = format!($($text)*);
        $self.assign(&text)
    }};
}

impl Program {
    pub fn generate(seed: u64, inputs: Inputs, with_predication: bool) -> String {
        let mut rng = Rng::with_seed(seed);
        let lanes = [2, 3, 4, 5, 8, 1, 7][rng.usize(..7)];
        let mut program = Self {
            rng,
            inputs,
            with_predication,
            lanes,
            body: String::new(),
            values: Vec::new(),
            names: 0,
            slots: 0,
            block: "entry".into(),
        };
        (0..60).for_each(|_| program.step());
        program.body += "  %folds = mul <2 x i8> <i8 3, i8 4>, splat (i8 5)\n  %unused = add <2 x i8> %folds, %folds\n";
        let Self { body, slots, .. } = program;
        format!(
            "@out = global [{slots} x [{SLOT_BYTES} x i8]] zeroinitializer, align 16\n@format = constant [7 x i8] c\"%llx \\00\\00\"\n\
             declare i32 @printf(ptr, ...)\n\
             define void @work() {{\nentry:\n{body}  ret void\n}}\n\
             define i32 @main() {{\nentry:\n  call void @work()\n  br label %loop\nloop:\n\
               %i = phi i64 [ 0, %entry ], [ %next, %loop ]\n  %p = getelementptr i64, ptr @out, i64 %i\n\
               %word = load i64, ptr %p\n  %n = call i32 (ptr, ...) @printf(ptr @format, i64 %word)\n\
               %next = add i64 %i, 1\n  %more = icmp ult i64 %next, {}\n  br i1 %more, label %loop, label %end\n\
             end:\n  ret i32 0\n}}\n",
            slots * SLOT_BYTES / 8
        )
    }

    fn assign(&mut self, text: &str) -> String {
        self.names += 1;
        writeln!(self.body, "  %v{} = {text}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn word(&mut self, choices: &'static str) -> &'static str {
        self.pick(&choices.split(' ').collect::<Vec<_>>())
    }

    fn vector(&self, lane: &str) -> String {
        format!("<{} x {lane}>", self.lanes)
    }

    fn literal(&mut self, lane: &str) -> String {
        let Some(bits) = lane.strip_prefix('i').and_then(|bits| bits.parse::<u32>().ok()) else {
            return self
                .word("0.0 -0.0 1.0 -1.5 2.5 0.375 -7.0 100.0 65536.5 0x7FF0000000000000 0x7FF8000000000000")
                .into();
        };
        let any = self.rng.i128(..);
        (self.pick(&[0, 1 << (128 - bits), -1, i128::MIN, i128::MAX, any, any, any >> 3]) >> (128 - bits)).to_string()
    }

    fn hide(&mut self, ty: &str, constant: String) -> String {
        if self.inputs == Inputs::Known {
            return constant;
        }
        let place = emit!(self, "alloca {ty}");
        writeln!(self.body, "  store volatile {ty} {constant}, ptr {place}").unwrap();
        emit!(self, "load volatile {ty}, ptr {place}")
    }

    fn value(&mut self, lane: &'static str) -> String {
        let known: Vec<_> = self.values.iter().filter(|(own, _)| *own == lane).map(|(_, name)| name.clone()).collect();
        if !known.is_empty() && self.rng.u8(..4) > 0 {
            return known[self.rng.usize(..known.len())].clone();
        }
        let lanes: Vec<_> = (0..self.lanes).map(|_| format!("{lane} {}", self.literal(lane))).collect();
        self.hide(&self.vector(lane), format!("<{}>", lanes.join(", ")))
    }

    fn index(&mut self, limit: usize) -> String {
        let index = self.rng.usize(..limit).to_string();
        if self.rng.bool() { index } else { self.hide("i32", index) }
    }

    fn slot(&mut self) -> String {
        self.slots += 1;
        format!("getelementptr (i8, ptr @out, i64 {})", (self.slots - 1) * SLOT_BYTES)
    }

    /// Prints a value, and offers it to later steps. A NaN's bits are not fixed, so it shows as 42.
    fn keep(&mut self, lane: &'static str, mut value: String) {
        let (v, m) = (self.vector(lane), self.vector("i1"));
        if FLOATS.contains(&lane) {
            let is_nan = emit!(self, "fcmp uno {v} {value}, {value}");
            value = emit!(self, "select {m} {is_nan}, {v} splat ({lane} 42.0), {v} {value}");
        }
        self.values.push((lane, value.clone()));
        let wide = self.vector("i32");
        let (ty, shown) =
            if matches!(lane, "i1" | "i24") { (&wide, emit!(self, "zext {v} {value} to {wide}")) } else { (&v, value) };
        let slot = self.slot();
        writeln!(self.body, "  store {ty} {shown}, ptr {slot}, align 16").unwrap();
    }

    fn keep_scalar(&mut self, lane: &'static str, scalar: &str) {
        let (v, into, at) = (self.vector(lane), self.value(lane), self.index(self.lanes));
        let result = emit!(self, "insertelement {v} {into}, {lane} {scalar}, i32 {at}");
        self.keep(lane, result);
    }

    fn step(&mut self) {
        // lli cannot compile a select of `<1 x i128>`.
        let integers = &INTEGERS[..INTEGERS.len() - usize::from(self.lanes == 1)];
        let (int, float) = (self.pick(integers), self.pick(&FLOATS));
        match self.rng.u8(..if self.with_predication { 14 } else { 9 }) {
            0..=2 => self.integer_step(int),
            3 | 4 => self.float_step(float),
            5 => self.cast(int, float),
            6 | 7 => {
                let lane = self.pick(&[int, float]);
                self.lane_step(lane);
            }
            8 => self.repeat(int),
            _ => self.predicated_step(if int == "i24" || int == "i128" { "i32" } else { int }, float),
        }
    }

    fn divisor(&mut self, v: &str, lane: &str, b: &str) -> String {
        let positive = emit!(self, "lshr {v} {b}, splat ({lane} 1)");
        emit!(self, "or {v} {positive}, splat ({lane} 1)")
    }

    fn integer_step(&mut self, lane: &'static str) {
        let (v, m, a, b) = (self.vector(lane), self.vector("i1"), self.value(lane), self.value(lane));
        let result = match self.rng.u8(..9) {
            0 | 1 => emit!(self, "{} {v} {a}, {b}", self.word("add sub mul and or xor")),
            2 => {
                let divisor = self.divisor(&v, lane, &b);
                emit!(self, "{} {v} {a}, {divisor}", self.word("sdiv udiv srem urem"))
            }
            3 => {
                let amount = emit!(self, "and {v} {b}, splat ({lane} 7)");
                emit!(self, "{} {v} {a}, {amount}", self.word("shl lshr ashr"))
            }
            4 => emit!(
                self,
                "call {v} @llvm.{}({v} {a}, {v} {b})",
                self.word("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat")
            ),
            5 => match self.word("abs ctlz cttz ctpop bitreverse fshl fshr") {
                name @ ("fshl" | "fshr") => emit!(self, "call {v} @llvm.{name}({v} {a}, {v} {b}, {v} {b})"),
                name @ ("ctpop" | "bitreverse") => emit!(self, "call {v} @llvm.{name}({v} {a})"),
                name => emit!(self, "call {v} @llvm.{name}({v} {a}, i1 false)"),
            },
            6 => {
                let pair = emit!(
                    self,
                    "call {{ {v}, {m} }} @llvm.{}.with.overflow({v} {a}, {v} {b})",
                    self.word("sadd uadd ssub usub umul")
                );
                let overflowed = emit!(self, "extractvalue {{ {v}, {m} }} {pair}, 1");
                self.keep("i1", overflowed);
                emit!(self, "extractvalue {{ {v}, {m} }} {pair}, 0")
            }
            7 => {
                let reduced = emit!(
                    self,
                    "call {lane} @llvm.vector.reduce.{}({v} {a})",
                    self.word("add mul and or xor smin umax")
                );
                return self.keep_scalar(lane, &reduced);
            }
            _ => {
                let holds = emit!(self, "icmp {} {v} {a}, {b}", self.word("eq ne ult ule ugt slt sle sge"));
                self.keep("i1", holds.clone());
                emit!(self, "{} {m} {holds} to {v}", self.word("sext zext"))
            }
        };
        self.keep(lane, result);
    }

    fn float_step(&mut self, lane: &'static str) {
        let (v, a, b) = (self.vector(lane), self.value(lane), self.value(lane));
        let result = match self.rng.u8(..6) {
            0 | 1 => emit!(self, "{} {v} {a}, {b}", self.word("fadd fsub fmul fdiv frem")),
            2 => emit!(self, "call {v} @llvm.{}({v} {a})", self.word("fabs sqrt floor ceil trunc round rint")),
            3 => emit!(self, "call {v} @llvm.fma({v} {a}, {v} {b}, {v} {a})"),
            4 => emit!(self, "call {v} @llvm.{}({v} {a}, {v} {b})", self.word("minimum maximum")),
            _ => {
                let holds = emit!(self, "fcmp {} {v} {a}, {b}", self.word("oeq one olt oge ord ueq ult une"));
                return self.keep("i1", holds);
            }
        };
        self.keep(lane, result);
    }

    fn cast(&mut self, int: &'static str, float: &'static str) {
        let (i, f, a, x) = (self.vector(int), self.vector(float), self.value(int), self.value(float));
        let (lane, result) = match self.rng.u8(..4) {
            0 => (float, emit!(self, "{} {i} {a} to {f}", self.word("sitofp uitofp"))),
            1 => (int, emit!(self, "call {i} @llvm.{}.sat({f} {x})", self.word("fptosi fptoui"))),
            2 if float == "float" => ("double", emit!(self, "fpext {f} {x} to {}", self.vector("double"))),
            2 => ("float", emit!(self, "fptrunc {f} {x} to {}", self.vector("float"))),
            _ if int == "i8" => ("i64", emit!(self, "sext {i} {a} to {}", self.vector("i64"))),
            _ => ("i8", emit!(self, "trunc {i} {a} to {}", self.vector("i8"))),
        };
        self.keep(lane, result);
    }

    fn lane_step(&mut self, lane: &'static str) {
        let (v, m, a, b, mask) =
            (self.vector(lane), self.vector("i1"), self.value(lane), self.value(lane), self.value("i1"));
        let result = match self.rng.u8(..5) {
            0 => emit!(self, "select {m} {mask}, {v} {a}, {v} {b}"),
            1 => {
                let picks: Vec<_> =
                    (0..self.lanes).map(|_| format!("i32 {}", self.rng.usize(..2 * self.lanes))).collect();
                emit!(self, "shufflevector {v} {a}, {v} {b}, {} <{}>", self.vector("i32"), picks.join(", "))
            }
            2 => {
                let at = self.index(self.lanes);
                let scalar = emit!(self, "extractelement {v} {a}, i32 {at}");
                return self.keep_scalar(lane, &scalar);
            }
            3 if self.lanes.is_power_of_two() && self.lanes > 1 && lane != "i24" && lane != "i128" => {
                emit!(self, "call {v} @llvm.experimental.vector.compress({v} {a}, {m} {mask}, {v} {b})")
            }

            _ => emit!(self, "call {v} @llvm.vector.reverse({v} {a})"),
        };
        self.keep(lane, result);
    }

    /// A loop of three rounds, in which two vectors trade places.
    fn repeat(&mut self, lane: &'static str) {
        let (v, a, b, n) = (self.vector(lane), self.value(lane), self.value(lane), self.slots);
        let from = std::mem::replace(&mut self.block, format!("after{n}"));
        write!(
            self.body,
            "  br label %loop{n}\nloop{n}:\n  %a{n} = phi {v} [ {a}, %{from} ], [ %b{n}, %loop{n} ], [ %b{n}, %loop{n} ]\n  \
             %b{n} = phi {v} [ {b}, %{from} ], [ %sum{n}, %loop{n} ], [ %sum{n}, %loop{n} ]\n  %i{n} = phi i8 [ 1, %{from} ], [ %j{n}, %loop{n} ], [ %j{n}, %loop{n} ]\n  \
             %sum{n} = add {v} %a{n}, %b{n}\n  %j{n} = add i8 %i{n}, 1\n  switch i8 %i{n}, label %loop{n} [ i8 2, label %loop{n} i8 3, label %after{n} ]\nafter{n}:\n"
        )
        .unwrap();
        self.keep(lane, format!("%b{n}"));
    }

    /// Each result is merged with another value, so that its poison lanes do not show.
    fn predicated_step(&mut self, int: &'static str, float: &'static str) {
        let lane = self.pick(&[int, int, float]);
        let (v, m, a, b, mask) =
            (self.vector(lane), self.vector("i1"), self.value(lane), self.value(lane), self.value("i1"));
        let active = format!("{m} {mask}, i32 {}", self.index(self.lanes + 1));
        let result = match self.rng.u8(..5) {
            0 | 1 if lane == float => {
                emit!(self, "call {v} @llvm.vp.{}({v} {a}, {v} {b}, {active})", self.word("fadd fmul fdiv"))
            }
            0 => {
                emit!(self, "call {v} @llvm.vp.{}({v} {a}, {v} {b}, {active})", self.word("add sub mul xor smin umax"))
            }
            1 => {
                let safe = self.divisor(&v, lane, &b);
                let divisor = emit!(self, "select {m} {mask}, {v} {safe}, {v} zeroinitializer");
                emit!(self, "call {v} @llvm.vp.{}({v} {a}, {v} {divisor}, {active})", self.word("sdiv udiv srem urem"))
            }
            2 => {
                let (start, name) = (
                    self.literal(lane),
                    self.word(if lane == float { "fadd fmul" } else { "add mul and or xor smin smax umin umax" }),
                );
                let reduced = emit!(self, "call {lane} @llvm.vp.reduce.{name}({lane} {start}, {v} {a}, {active})");
                return self.keep_scalar(lane, &reduced);
            }
            3 => {
                let slot = self.slot();
                writeln!(self.body, "  call void @llvm.vp.store({v} {a}, ptr align 16 {slot}, {active})").unwrap();
                emit!(self, "call {v} @llvm.vp.load(ptr align 16 {slot}, {active})")
            }
            _ => {
                let (slot, p) = (self.slot(), self.vector("ptr"));
                let places: Vec<_> = (0..self.lanes).rev().map(|at| format!("i32 {at}")).collect();
                let good =
                    emit!(self, "getelementptr {lane}, ptr {slot}, {} <{}>", self.vector("i32"), places.join(", "));
                let pointers = emit!(self, "select {m} {mask}, {p} {good}, {p} zeroinitializer");
                writeln!(self.body, "  call void @llvm.vp.scatter({v} {a}, {p} {pointers}, {active})").unwrap();
                emit!(self, "call {v} @llvm.vp.gather({p} {pointers}, {active})")
            }
        };
        let (mask, length) = active.rsplit_once(", i32 ").unwrap();
        let merged = emit!(self, "call {v} @llvm.vp.merge({mask}, {v} {result}, {v} {b}, i32 {length})");
        self.keep(lane, merged);
    }
}

/// The seeds to try. `MIRPLUG_SEEDS` says how many.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MIRPLUG_SEEDS").ok().and_then(|count| count.parse().ok()).unwrap_or(10)
}
