//! Output modifiers, and the instructions that do nothing else.

use super::families::{Arithmetic, Format, as_float_operation};
use super::form::Form;
use crate::symbolic::evaluator::Evaluator;
use crate::symbolic::terms::{Value, as_constant};
use mirplug_abi::{FloatMode, Inst, InstFlags};

/// What is done to a float result after the operation.
#[derive(Default)]
pub(super) struct OutputModifiers {
    format: Option<Format>,
    /// Set if the operation itself does nothing else: the value that the modifiers act on.
    of: Option<Value>,
    scale: u64,
    clamps: bool,
}

pub(super) fn split_off(e: &Evaluator, inst: Inst, form: &mut Form) -> OutputModifiers {
    let Some((arithmetic, format)) = as_float_operation(form.name) else { return OutputModifiers::default() };
    let subnormals = match format {
        Format::F32 | Format::PackedF32 => FloatMode::FP32_OUTPUT_DENORMALS,
        _ => FloatMode::FP64_FP16_OUTPUT_DENORMALS,
    };
    let off = e.f.gpu_info().mode_off;
    let scaling_works = e.has_stated_mode && off.has(FloatMode::IEEE) && off.has(subnormals);
    let (clamps, scale) = (form.take_field("clamp") != 0, if scaling_works { form.take_field("omod") } else { 0 });
    let mut modifiers = OutputModifiers { format: Some(format), of: None, scale, clamps };

    let [a, b, _] = &form.sources;
    let is_plain = form.flaw.is_none()
        && a.len().is_power_of_two()
        && form.others.iter().all(|(field, _)| matches!(*field, "" | "op_sel" | "op_sel_hi"));
    let may_scale = scale == 0
        && scaling_works
        && (e.f.inst(inst).flags.has(InstFlags::NO_SIGNED_ZEROS) || e.f.gpu_info().no_signed_zeros != 0);
    let scale_by = |factor: &Value| {
        let factor = match (as_constant(factor)?, factor.len()) {
            (bits, 2) => half::f16::from_bits(bits as u16).to_f64(),
            (bits, 4) => f32::from_bits(bits as u32).into(),
            (bits, _) => f64::from_bits(bits),
        };
        [2.0, 4.0, 0.5].iter().position(|&known| known == factor).map(|index| index as u64 + 1)
    };
    let bare = match is_plain.then_some(arithmetic) {
        Some(Arithmetic::Maximum) if a == b && clamps => Some((a, scale)),
        Some(Arithmetic::Add) if a == b && may_scale => Some((a, 1)),
        Some(Arithmetic::Multiply) if may_scale && a.len() == b.len() => {
            scale_by(b).map(|scale| (a, scale)).or(scale_by(a).map(|scale| (b, scale)))
        }
        _ => None,
    };
    if let Some((value, scale)) = bare {
        (modifiers.of, modifiers.scale) = (Some(value.clone()), scale);
    }
    modifiers
}

pub(super) fn apply(e: &mut Evaluator, modifiers: OutputModifiers, value: &mut Value) {
    let OutputModifiers { format: Some(format), of, scale, clamps } = modifiers else { return };
    let size = value.len();
    let read = |value: &Value| {
        if format == Format::F16 { Value::from_slice(&value[..value.len().min(2)]) } else { value.clone() }
    };
    // What a clamp makes of a NaN depends on the mode.
    let mode = match e.gpu {
        Some(gpu) if clamps && !e.has_stated_mode => e.physical(gpu.mode, None),
        _ => Value::new(),
    };
    let mut current = of.unwrap_or_else(|| value.clone());
    for name in [
        (scale != 0).then(|| format!("{format:?} scaled by mode {scale}")),
        clamps.then(|| format!("{format:?} clamped")),
    ]
    .into_iter()
    .flatten()
    {
        *value = e.terms.apply(name, vec![read(&current), mode.clone()], size);
        current = value.clone();
    }
}
