//! What the tables keep for one run of a pass on one function.

use crate::live::Visit;
use mirplug_abi::{Dependence, Operand, Position, Str};
use mirplug_idioms::{Frame, Labels, Records};

#[derive(Default)]
pub(crate) struct Workspace<'v, 'c> {
    /// Present if the pass has said that it asks LLVM, and there is one to ask.
    pub visit: Option<&'v mut Visit<'c>>,
    pub may_ask: bool,
    pub frame: Frame,
    pub labels: Labels,
    pub records: Records,
    /// Whether the pass has asked for a free register where that cannot be known.
    pub has_asked_in_vain: bool,

    // What has been lent to the pass.
    pub captures: Vec<Operand>,
    pub condition: Vec<Operand>,
    pub dependences: Vec<Dependence>,
    pub positions: Vec<Position>,
    pub pressure: Vec<u32>,
    pub texts: Vec<String>,
    pub text_views: Vec<Str<'static>>,
}
