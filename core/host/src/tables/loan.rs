//! Knows which function and module this thread has lent, so that a call with any other pointer can be turned away.

use mirplug_abi::*;
use std::cell::Cell;
use std::thread::LocalKey;

/// A view that the host lends to a pass.
pub(super) trait Lent: Sized {
    fn slot() -> &'static LocalKey<Cell<usize>>;
}

thread_local! {
    static FUNCTION: Cell<usize> = const { Cell::new(NOTHING) };
    static MODULE: Cell<usize> = const { Cell::new(NOTHING) };
}

/// Not zero, since a pass may hand in null.
const NOTHING: usize = usize::MAX;

impl Lent for FunctionView<'static> {
    fn slot() -> &'static LocalKey<Cell<usize>> {
        &FUNCTION
    }
}

impl Lent for ModuleView<'static> {
    fn slot() -> &'static LocalKey<Cell<usize>> {
        &MODULE
    }
}

/// `work` calls a plugin, and so cannot unwind.
pub(super) fn lend<V: Lent, T>(view: *mut V, work: impl FnOnce(*mut V) -> T) -> T {
    let outer = V::slot().replace(view.addr());
    let result = work(view);
    V::slot().set(outer);
    result
}

#[inline(always)]
pub(super) fn is_on_loan<V: Lent>(view: *mut V) -> bool {
    V::slot().get() == view.addr() && view.addr() != NOTHING
}

/// The answer to a call that is turned away.
pub(super) trait NoAnswer {
    fn none() -> Self;
}

macro_rules! no_answers {
    ($($type:ty => $value:expr),* $(,)?) => {$(
        impl NoAnswer for $type {
            fn none() -> Self {
                $value
            }
        }
    )*};
}

no_answers! {
    Status => Status::FAILED, RegState => RegState(u32::MAX), Operand => Operand::imm(0), u32 => 0, u64 => 0,
    Block => Block::NONE, Inst => Inst::NONE, Name => Name::NONE, Reg => Reg::NONE, VReg => VReg::NONE,
    PointerSize => PointerSize { bits: 0, index_bits: 0 }, StackSlot => StackSlot::default(),
    Str<'static> => Str::default(), FlowView<'static> => FlowView::default(),
    Array<'static, Block> => Array::default(), Array<'static, LiveIn> => Array::default(),
    FloatConstant => FloatConstant::default(), Array<'static, u8> => Array::default(),
    Array<'static, i32> => Array::default(), OperationFacts => OperationFacts::default(),
    MemoryLayout => MemoryLayout::default(), MemoryFacts => MemoryFacts::default(), TailKind => TailKind::NONE,
    Position => Position { block: Block::NONE, before: Inst::NONE }, Location => Location::default(),
    Cfi => Cfi::default(), Array<'static, Position> => Array::default(), Array<'static, u32> => Array::default(),
    *const Operation<'static> => std::ptr::null(), *mut ModuleView<'static> => std::ptr::null_mut(),
}

/// Defines table functions whose first parameter is a view. A body runs only if that is on loan to this thread.
macro_rules! table_functions {
    ($(fn $name:ident($view:ident: $lent:ty $(, $parameter:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        #[allow(unused_unsafe, reason = "not every body needs it")]
        unsafe extern "C" fn $name($view: $lent $(, $parameter: $type)*) -> $result {
            if !super::loan::is_on_loan($view) {
                return super::loan::NoAnswer::none();
            }
            // SAFETY: the view is on loan, and the ABI demands the rest of what a body needs.
            unsafe { $body }
        }
    )*};
}
pub(super) use table_functions;
