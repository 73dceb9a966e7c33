//! Where a vector copy equals its source: not past a divergent loop exit, and not in the lanes that it skipped.

use super::evaluator::Evaluator;
use super::terms::{Value, is_known};
use hashbrown::HashSet;
use mirplug_abi::{Cycle, Inst, Namespace, Operand, Properties, VReg};

pub(super) type PartialReads = HashSet<(Value, Value)>;

/// The vector copies after which their block may turn more lanes on.
#[derive(Default)]
pub(super) struct PartialCopies<'a> {
    /// This block's copies since its last such change.
    pub recent: Vec<VReg>,
    known: HashSet<VReg>,
    /// Those of the original function, when this is the other one.
    pub allowed: Option<&'a PartialReads>,
}

impl PartialCopies<'_> {
    pub fn add_lanes(&mut self) {
        self.known.extend(self.recent.drain(..));
    }
}

/// The original may have any value in the lanes that its copy skipped. The other function may skip only those.
pub(super) fn read_partial(e: &mut Evaluator, vreg: VReg, value: Value) -> Value {
    if !e.partial.known.contains(&vreg) {
        return value;
    }
    let (lanes, size) = (e.copied_under[&vreg].clone(), value.len());
    let mut words = value.chunks(4).map(|word| (Value::from(word), lanes.clone()));
    match e.partial.allowed {
        None => e.result.partial_reads.extend(words),
        Some(allowed) if words.all(|word| allowed.contains(&word)) => {}
        Some(_) => return e.terms.apply("a copy in some lanes", vec![value, lanes], size),
    }
    value
}

/// Whether a copy keeps the value. It cuts or pads `value` where 16-bit code takes or makes a low half.
pub(super) fn is_plain_copy(
    e: &mut Evaluator,
    result: Operand,
    source: Operand,
    value: &mut Value,
    size: usize,
) -> bool {
    if e.gpu.is_some() && value.len().min(size) == 2 {
        let padding = e.terms.apply("an undefined value", Vec::new(), size);
        value.extend(padding.into_iter().skip(value.len()));
        value.truncate(size);
    }
    // A copy to a scalar picks one lane.
    !(e.is_scalar(result) && e.is_vector(source) && !value.iter().all(is_known))
}

pub(super) fn note_copy(e: &mut Evaluator, result: Operand, value: &mut Value, is_from_scalar: bool) {
    let (Some(gpu), Some(vreg)) = (e.gpu, result.vreg().filter(|_| e.is_vector(result))) else { return };
    let exec = e.physical(gpu.exec, None);
    e.copied_under.insert(vreg, exec);
    e.partial.recent.push(vreg);
    for byte in value.iter_mut().filter(|_| is_from_scalar) {
        let Some(changing) = e.terms.varies_in(byte.term).get() else { continue };
        let (cycles, header) = (&e.f.flow().cycles, e.f.flow().cycles[changing.index()].header);
        let depth = cycles[changing.index()].depth.min(e.cycles_around(e.block).count() as u32);
        let from_depth = |block| e.cycles_around(block).skip_while(|cycle| cycles[cycle.index()].depth > depth);
        let mut shared = from_depth(e.block).zip(from_depth(header)).filter_map(|(a, b)| (a == b).then_some(a));
        byte.latched = shared.find(|cycle| gpu.divergent[cycle.index()]).unwrap_or(Cycle::NONE);
    }
}

/// An operand's value, for an instruction that may read other lanes than its own.
pub(super) fn read_across_lanes(e: &mut Evaluator, inst: Inst, operand: Operand) -> Value {
    let value = e.read(operand);
    let (Some(gpu), Some(mask)) = (e.gpu, operand.vreg().and_then(|vreg| e.copied_under.get(&vreg)).cloned()) else {
        return value;
    };
    let name = e.f.name_of(Namespace::OPCODE, e.f.inst(inst).opcode.0);
    let has = |property| e.f.opcode_info(inst).properties.has(property);
    let is_convergent = has(Properties::CONVERGENT) && !has(Properties::COMPARE);
    // What a copy leaves in the lanes that it skips is undefined, so a constant may stand for it.
    if !(is_convergent || matches!(name, "STRICT_WWM" | "WWM_COPY"))
        || value.iter().all(is_known)
        || mask == e.physical(gpu.exec, None)
    {
        return value;
    }
    let size = value.len();
    e.terms.apply("a copy in some lanes", vec![value, mask], size)
}
