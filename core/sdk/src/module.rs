//! The module that functions belong to, and new globals.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Error, Function, Result};
use mirplug_abi::*;
use std::any::Any;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// What [`ModuleView::state`] points to.
pub(crate) type Shared = OnceLock<Box<dyn Any + Send + Sync>>;

/// One file or translation unit.
#[derive(Clone, Copy)]
pub struct Module<'a> {
    view: *mut ModuleView<'static>,
    call: PhantomData<&'a ()>,
}

impl Function {
    /// Its module.
    pub fn module(&self) -> Module<'_> {
        // SAFETY: the view is the running pass's, and so its module is one that our `begin_module` has had.
        unsafe { Module::new((tables().module.module_of)(self.view)) }
    }
}

impl<'a> Module<'a> {
    /// # Safety
    /// `view` must be the host's for all of `'a`, with a [`Shared`] as its state.
    pub(crate) unsafe fn new(view: *mut ModuleView<'static>) -> Self {
        Self { view, call: PhantomData }
    }

    /// The name of its file.
    pub fn name(self) -> &'a str {
        // SAFETY: the promise of `new`.
        unsafe { (*self.view).name }.as_str()
    }

    /// One value for this pass and this module, which its hooks and all its runs share, whatever their subtarget.
    ///
    /// # Panics
    /// If the pass has asked for another type before.
    pub fn shared<T: Default + Send + Sync + 'static>(self) -> &'a T {
        // SAFETY: the promise of `new`.
        let shared = unsafe { &*(*self.view).state.cast::<Shared>() };
        shared.get_or_init(|| Box::new(T::default())).downcast_ref().expect("a pass shares a value of one type")
    }

    /// Adds a global. The pass must have [`PassInfo::adds_globals`](crate::PassInfo::adds_globals). Adding the same
    /// one again does nothing, and neither does declaring what the module has.
    pub fn add_global(self, global: &Global) -> Result {
        let fields: Vec<Field> = global
            .fields
            .iter()
            .map(|&(kind, ref bytes, size, value)| Field { kind, bytes: Array::new(bytes), size, value })
            .collect();
        let Global { align, address_space, linkage, flags, .. } = *global;
        let (name, section) = (Str::new(&global.name), Str::new(&global.section));
        let spec = GlobalSpec { name, section, fields: Array::new(&fields), align, address_space, linkage, flags };
        // SAFETY: the promise of `new`; the spec lives for the call, and the refusal is copied at once.
        unsafe {
            match (tables().module.add_global)(self.view, &spec) {
                Status::OK => Ok(()),
                _ => Err(Error::new((tables().module.refusal)(self.view).as_str())),
            }
        }
    }
}

/// A global variable for [`Module::add_global`]. Its fields follow each other with no padding.
///
/// ```
/// # use mirplug_sdk::{Global, Linkage};
/// let name = Global::new("name", Linkage::PRIVATE).constant().bytes(b"main\0");
/// let record = Global::new("record", Linkage::INTERNAL).section("records").align(8).pointer("name").zeros(16);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Global {
    name: String,
    section: String,
    fields: Vec<(FieldKind, Vec<u8>, u64, u64)>,
    align: u32,
    address_space: u32,
    linkage: Linkage,
    flags: GlobalFlags,
}

impl Global {
    /// A writable global with no fields yet.
    pub fn new(name: impl Into<String>, linkage: Linkage) -> Self {
        let (section, fields, flags) = Default::default();
        Self { name: name.into(), section, fields, align: 1, address_space: 0, linkage, flags }
    }

    /// Puts it in a section.
    pub fn section(self, section: impl Into<String>) -> Self {
        Self { section: section.into(), ..self }
    }

    /// Aligns it to a power of two.
    pub fn align(self, align: u32) -> Self {
        Self { align, ..self }
    }

    /// Puts it in an address space.
    pub fn address_space(self, address_space: u32) -> Self {
        Self { address_space, ..self }
    }

    /// Makes it read-only.
    pub fn constant(self) -> Self {
        Self { flags: self.flags | GlobalFlags::CONSTANT, ..self }
    }

    /// Keeps it within the program or library that it is linked into.
    pub fn hidden(self) -> Self {
        Self { flags: self.flags | GlobalFlags::HIDDEN, ..self }
    }

    /// Adds bytes.
    pub fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        self.field(FieldKind::BYTES, bytes.as_ref(), 0, 0)
    }

    /// Adds `count` bytes of zero.
    pub fn zeros(self, count: u64) -> Self {
        self.field(FieldKind::ZEROS, &[], count, 0)
    }

    /// Adds an integer of 1, 2, 4 or 8 bytes, in the target's order.
    pub fn integer(self, size: u64, value: u64) -> Self {
        self.field(FieldKind::INTEGER, &[], size, value)
    }

    /// Adds the address of a global or function that the module has by then.
    pub fn pointer(self, to: &str) -> Self {
        self.field(FieldKind::POINTER, to.as_bytes(), 0, 0)
    }

    fn field(mut self, kind: FieldKind, bytes: &[u8], size: u64, value: u64) -> Self {
        self.fields.push((kind, bytes.to_vec(), size, value));
        self
    }
}
