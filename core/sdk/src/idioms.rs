//! What each CPU writes in its own way: jumps, calls, copies, constants, and saving a register.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{At, Draft, Error, Function, Result, Target};
use mirplug_abi::*;

impl Target {
    /// An instruction with no operands yet, by its opcode's name. In a hot loop, look the [`Self::opcode`] up once.
    pub fn draft(&self, opcode: &str) -> Result<Draft> {
        self.opcode(opcode).map(Draft::new)
    }

    /// What the field of an opcode's explicit operand can hold, if that is known. The verifier holds passes to it.
    pub fn immediate_range(&self, opcode: Opcode, index: usize) -> Option<ImmediateRange> {
        let mut range = ImmediateRange::default();
        // SAFETY: the view is the host's own.
        (unsafe { (tables().idioms.immediate_range)(self.view, opcode, index as u32, &mut range) } != 0)
            .then_some(range)
    }
}

/// Unless they say otherwise, these are for x86-64, AArch64 and RISC-V 64, at any stage after selection. What they make
/// leaves the flags alone.
impl Function {
    /// An unconditional branch, on amdgcn and NVPTX and in generic code too. The edge is yours to add.
    pub fn jump(&self, to: Block) -> Result<Draft> {
        let name = match self.target().arch() {
            _ if self.is_generic() => "G_BR",
            "x86_64" | "i386" => "JMP_1",
            "aarch64" => "B",
            "riscv64" | "riscv32" => "PseudoBR",
            "amdgcn" => "S_BRANCH",
            "nvptx64" | "nvptx" => "GOTO",
            arch => {
                return Err(Error::new(format_args!("the SDK knows no jump for `{arch}`; build one from its opcode")));
            }
        };
        Ok(self.target().draft(name)?.operand(Operand::block(to)))
    }

    /// Copies a register, on any target. After allocation it makes a real instruction, since nothing may be left to
    /// expand a `COPY`; for any but general registers, that [asks LLVM](crate::PassInfo::asks_llvm).
    #[doc(alias = "copyPhysReg")]
    pub fn insert_copy(&mut self, at: At, to: impl Into<Reg>, from: impl Into<Reg>) -> Result {
        // SAFETY: the view is the running pass's, and `&mut self` shows that nothing borrows its arrays.
        self.outcome(unsafe { (tables().idioms.copy)(self.view, self.position(at), to.into(), from.into()) })
    }

    /// Puts any number in a general register, on amdgcn and in generic code too.
    #[doc(alias = "movImm")]
    pub fn insert_constant(&mut self, at: At, to: impl Into<Reg>, value: i64) -> Result {
        // SAFETY: as in `insert_copy`.
        self.outcome(unsafe { (tables().idioms.constant)(self.view, self.position(at), to.into(), value) })
    }

    /// General registers of 64 bits that overlap none of `taken`, and the point at which they may be overwritten.
    ///
    /// Those that are not free at `at` are saved before that point and restored after it, with the red zone and the
    /// unwind info kept right. The stack pointer is then lower there, so ask for locations with the new point, and
    /// branch away from it only to code that never comes back. Before allocation they are new virtual registers.
    ///
    /// ```
    /// # use mirplug_sdk::{Address, prelude::*};
    /// fn clear(f: &mut Function, at: At, global: Operand) -> Result {
    ///     let (at, [zero]) = f.borrow_registers(at, &[])?;
    ///     f.insert_constant(at, zero, 0)?;
    ///     f.insert_store(at, zero, Address::of(global))
    /// }
    /// ```
    #[doc(alias = "RegScavenger", alias = "scavengeRegisterBackwards")]
    pub fn borrow_registers<const N: usize>(&mut self, at: At, taken: &[Reg]) -> Result<(At, [Reg; N])> {
        let (mut inside, mut found, taken) = (self.position(at), [Reg::NONE; N], Array::new(taken));
        // SAFETY: as in `insert_copy`; all three live for the call.
        let status =
            unsafe { (tables().idioms.borrow_registers)(self.view, &mut inside, taken, found.as_mut_ptr(), N as u32) };
        self.outcome(status).map(|()| (inside.into(), found))
    }

    /// The point at which the condition flags may be overwritten, as for [`Self::borrow_registers`]. List in `taken` the
    /// registers that your code there uses.
    pub fn borrow_flags(&mut self, at: At, taken: &[Reg]) -> Result<At> {
        let mut inside = self.position(at);
        // SAFETY: as in `borrow_registers`.
        self.outcome(unsafe { (tables().idioms.borrow_flags)(self.view, &mut inside, Array::new(taken)) })?;
        Ok(inside.into())
    }

    /// Whether [`Self::insert_call`] may be used at a point: it is outside other calls and bundles, and no physical
    /// register that a call overwrites is live there.
    pub fn can_call_at(&self, at: At) -> bool {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().idioms.can_call_at)(self.view, self.position(at)) != 0 }
    }

    /// Calls a C function with 64-bit integers or pointers, as LLVM does on the platform, and gives the register that
    /// holds its result. It is for the `ssa` stage.
    pub fn insert_call(&mut self, at: At, callee: &str, arguments: &[VReg]) -> Result<VReg> {
        let (at, mut result) = (self.position(at), VReg::NONE);
        // SAFETY: as in `borrow_registers`.
        let status =
            unsafe { (tables().idioms.call)(self.view, at, Str::new(callee), Array::new(arguments), &mut result) };
        self.outcome(status).map(|()| result)
    }

    /// The first point in a block at which code may go late in code generation, on any target: past labels, the landing
    /// pads of indirect branches (`endbr`, `bti`, `paciasp`, `lpad`), and the room for patches and `__fentry__`.
    #[doc(alias = "SkipPHIsAndLabels")]
    pub fn first_point(&self, block: Block) -> At {
        // SAFETY: the view is the running pass's.
        let Position { before, .. } = unsafe { (tables().idioms.first_point)(self.view, block) };
        let leader = before.get().map_or(self.block(block).last.get(), |next| Some(self.inst(next).prev()?.id()));
        leader.map_or(At::Start(block), At::After)
    }

    /// Whether it still has generic instructions.
    pub(crate) fn is_generic(&self) -> bool {
        self.stage() == Stage::GENERIC
    }
}
