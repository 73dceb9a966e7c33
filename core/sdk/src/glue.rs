//! Turns a [`Pass`] into the C descriptor that the host loads. Only the macros use this.

#![allow(unsafe_code)]

use crate::module::Shared;
use crate::{Function, Module, Options, Pass, Result, Target, host};
use mirplug_abi::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

pub use abi_stable::library::LibHeader;
pub use mirplug_abi::PassDescriptor;
pub use mirplug_abi::layout::library_header;

/// Describes a plugin made of these passes, for a program that links it in. It is named as its crate is.
#[macro_export]
macro_rules! plugin {
    ($($pass:ty),+ $(,)?) => {{
        const PASSES: &[$crate::glue::PassDescriptor] = &[$($crate::glue::describe_pass::<$pass>()),+];
        $crate::glue::describe_plugin(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), PASSES)
    }};
}

/// Makes a `cdylib` a plugin: `export!(FirstPass, SecondPass)`, or `export!(plugin: DESCRIPTOR)` for a [`plugin!`].
#[macro_export]
macro_rules! export {
    (plugin: $descriptor:expr) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn mirplug_plugin() -> *const $crate::PluginDescriptor {
                static DESCRIPTOR: $crate::PluginDescriptor = $descriptor;
                $crate::glue::note_shared_library();
                &DESCRIPTOR
            }

            // abi_stable's `ROOT_MODULE_LOADER_NAME`.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            static LAYOUTS: $crate::glue::LibHeader = $crate::glue::library_header();
        };
    };
    ($($pass:ty),+ $(,)?) => {
        $crate::export!(plugin: $crate::plugin!($($pass),+));
    };
}

static IS_SHARED_LIBRARY: AtomicBool = AtomicBool::new(false);

pub fn note_shared_library() {
    IS_SHARED_LIBRARY.store(true, Ordering::Relaxed);
}

pub const fn describe_plugin(
    name: &'static str,
    version: &'static str,
    passes: &'static [PassDescriptor],
) -> PluginDescriptor {
    PluginDescriptor {
        abi_version: ABI_VERSION,
        name: Str::new(name),
        version: Str::new(version),
        passes: Array::new(passes),
        required_tables: Array::new(&host::REQUIRED),
        init: Some(init),
    }
}

pub const fn describe_pass<P: Pass>() -> PassDescriptor {
    PassDescriptor {
        name: Str::new(P::INFO.name),
        summary: Str::new(P::INFO.summary),
        archs: Str::new(P::INFO.archs),
        options: Array::new(P::INFO.options),
        operations: Array::new(P::INFO.operations),
        stages: P::INFO.stages,
        flags: P::INFO.flags,
        create: Some(create::<P>),
        run: Some(run::<P>),
        destroy: Some(free::<Instance<P>>),
        begin_module: Some(begin_module::<P>),
        end_module: Some(end_module::<P>),
        free_state: Some(free::<Shared>),
    }
}

unsafe extern "C" fn init(host: *const Host) {
    // SAFETY: the host lives as long as the process.
    let connected = host::connect(unsafe { &*host }).is_some();
    if connected && IS_SHARED_LIBRARY.load(Ordering::Relaxed) {
        host::forward_logs_and_panics();
    }
}

struct Instance<P> {
    pass: P,
    target: Target,
}

unsafe extern "C" fn create<P: Pass>(
    target: *const TargetView<'static>,
    values: Array<'_, OptionValue<'_>>,
    instance: *mut *mut Opaque,
) -> Status {
    guarded(|| {
        // SAFETY: a target lives as long as the process.
        let target = Target::new(unsafe { &*target });
        let pass = P::new(&target, &Options { declared: P::INFO.options, values })?;
        // SAFETY: the host gives a place for the result.
        unsafe { instance.write(Box::into_raw(Box::new(Instance { pass, target })).cast()) };
        Ok(())
    })
}

unsafe extern "C" fn run<P: Pass>(instance: *const Opaque, view: *mut FunctionView<'static>) -> Status {
    // SAFETY: the host passes back what `create` made, and has not destroyed it.
    let Instance { pass, target } = unsafe { &*instance.cast::<Instance<P>>() };
    // SAFETY: the view is this thread's until we return, and the pass only borrows the `Function`.
    let f = &mut unsafe { Function::new(view, *target) };
    let is_preparation = P::INFO.flags.has(PassFlags::PREPARES) && f.stage() == Stage::SSA;
    guarded(|| if is_preparation { pass.prepare(f) } else { pass.run(f) })
}

unsafe extern "C" fn begin_module<P: Pass>(
    view: *mut ModuleView<'static>,
    values: Array<'_, OptionValue<'_>>,
) -> Status {
    // SAFETY: the view is this thread's until we return, and it gets its state first.
    let module = unsafe {
        (*view).state = Box::into_raw(Box::<Shared>::default()).cast();
        Module::new(view)
    };
    guarded(|| P::begin_module(module, &Options { declared: P::INFO.options, values }))
}

unsafe extern "C" fn end_module<P: Pass>(view: *mut ModuleView<'static>, values: Array<'_, OptionValue<'_>>) -> Status {
    // SAFETY: the view is this thread's until we return, and has the state that `begin_module` gave it.
    guarded(|| P::end_module(unsafe { Module::new(view) }, &Options { declared: P::INFO.options, values }))
}

unsafe extern "C" fn free<T>(boxed: *mut Opaque) {
    guarded(|| {
        // SAFETY: the host passes back what `create` or `begin_module` made, once.
        drop(unsafe { Box::from_raw(boxed.cast::<T>()) });
        Ok(())
    });
}

/// Neither an error nor a panic may cross the boundary.
fn guarded(work: impl FnOnce() -> Result) -> Status {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return Status::OK,
        Ok(Err(error)) => host::report_failure(&error.to_string()),
        Err(stop) if stop.is::<host::Reported>() => {}
        // A shared library's hook has already reported it, with its place in the source.
        Err(_) if IS_SHARED_LIBRARY.load(Ordering::Relaxed) => {}
        Err(panic) => host::report_panic(host::panic_text(&*panic)),
    }
    Status::FAILED
}

#[test]
fn the_exported_header_has_abi_stables_name() {
    assert_eq!(abi_stable::library::ROOT_MODULE_LOADER_NAME, "_1as_0lib_1header_0root_bmodule_bloader");
}
