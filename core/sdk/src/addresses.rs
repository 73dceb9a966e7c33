//! The addresses of loads and stores.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{At, Function, InstRef, Result};
use mirplug_abi::*;

impl InstRef<'_> {
    /// The address that it accesses, and the width of the access.
    ///
    /// There is none for x86's `push`; for an access with several, such as a strided one; or for one through a
    /// descriptor, or counted in vector lengths. x86's `LEA` has one, and that of `movs` and `stos` is their destination.
    #[doc(alias = "getMemOperandsWithOffsetWidth", alias = "getAddrModeFromMemoryOp")]
    pub fn address(self) -> Option<Address> {
        let mut address = Address::new(Reg::NONE, 0);
        // SAFETY: the view is the running pass's.
        (unsafe { (tables().idioms.address)(self.function().view, self.id(), &mut address) } != 0).then_some(address)
    }
}

/// All but the first are for x86-64, AArch64 and RISC-V 64, and make as many instructions as the address needs.
impl Function {
    /// Gives an instruction another address. That is refused if its opcode has no room for some part, though each has
    /// room for a base alone unless it [updates that](AddressFlags::UPDATES_BASE). Its memory operands stay.
    pub fn set_address(&mut self, inst: Inst, address: Address) -> Result {
        // SAFETY: the view is the running pass's, and `&mut self` shows that nothing borrows its arrays.
        self.outcome(unsafe { (tables().idioms.set_address)(self.view, inst, address) })
    }

    /// Puts an address in a register. Of x86's segments, it knows `$fs` on ELF.
    pub fn insert_address(&mut self, at: At, to: impl Into<Reg>, address: Address) -> Result {
        // SAFETY: as in `set_address`.
        self.outcome(unsafe { (tables().idioms.compute_address)(self.view, self.position(at), to.into(), address) })
    }

    /// Loads 64 bits.
    #[doc(alias = "loadRegFromStackSlot")]
    pub fn insert_load(&mut self, at: At, to: impl Into<Reg>, address: Address) -> Result {
        // SAFETY: as in `set_address`.
        self.outcome(unsafe { (tables().idioms.load)(self.view, self.position(at), to.into(), address) })
    }

    /// Stores 64 bits. If the address needs a register, this saves one and restores it.
    #[doc(alias = "storeRegToStackSlot")]
    pub fn insert_store(&mut self, at: At, from: impl Into<Reg>, address: Address) -> Result {
        // SAFETY: as in `set_address`.
        self.outcome(unsafe { (tables().idioms.store)(self.view, self.position(at), from.into(), address) })
    }
}
