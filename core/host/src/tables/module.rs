//! The module, on loan to a pass.

use super::loan::table_functions;
use super::session::{View, read};
use mirplug_abi::*;
use mirplug_ir::{Global, Globals};

pub(super) static TABLE: ModuleTable = ModuleTable { module_of, add_global, refusal };

/// The pass gets a pointer to the first field, and hands it back with each call.
#[repr(C)]
pub(crate) struct ModuleSession<'a> {
    pub view: ModuleView<'a>,
    added: &'a mut Globals,
    may_add: bool,
    refusal: String,
}

impl<'a> ModuleSession<'a> {
    pub fn new(name: &'a str, state: *mut Opaque, pass: &PassDescriptor, added: &'a mut Globals) -> Self {
        let may_add = pass.flags.has(PassFlags::ADDS_GLOBALS);
        Self { view: ModuleView { name: Str::new(name), state }, added, may_add, refusal: String::new() }
    }

    pub fn lend<T>(&mut self, work: impl FnOnce(*mut ModuleView<'static>) -> T) -> T {
        super::loan::lend(std::ptr::from_mut(self).cast(), work)
    }

    fn add(&mut self, spec: Option<&GlobalSpec>) -> Result<(), String> {
        let spec = spec.ok_or("the global is null")?;
        if !self.may_add {
            return Err("a pass that adds globals must say so, with `PassInfo::adds_globals` or its flag in C".into());
        }
        Global::new(spec).and_then(|global| self.added.add(global)).map_err(|error| error.to_string())
    }
}

table_functions! {
    fn module_of(view: *mut View) -> *mut ModuleView<'static> {
        read(view).0.module
    }

    fn add_global(module: *mut ModuleView<'static>, spec: *const GlobalSpec) -> Status {
        let session = &mut *module.cast::<ModuleSession>();
        session.add(spec.as_ref()).map_err(|reason| session.refusal = reason).map_or(Status::FAILED, |()| Status::OK)
    }

    fn refusal(module: *mut ModuleView<'static>) -> Str<'static> {
        Str::new(&(*module.cast::<ModuleSession>()).refusal)
    }
}
