//! A GPU's SM version, and the PTX version that is written for it.

use mirplug_sdk::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Gpu {
    pub sm: u32,
    pub ptx: u32,
}

impl Gpu {
    /// What llc assumes when nothing names a GPU.
    pub const DEFAULT_SM: u32 = 30;
    /// Past every version that there is.
    pub const NEWEST: Self = Self { sm: 199, ptx: 199 };

    /// Each version is a feature, and as in llc the highest that is on counts.
    pub fn new(target: &Target) -> Self {
        let highest = |prefix: &str, suffix: &str| {
            (1..=Self::NEWEST.sm).rev().find(|version| target.has_feature(&format!("{prefix}{version}{suffix}")))
        };
        let (specific, others) = (highest("sm_", "a"), highest("sm_", "").max(highest("sm_", "f")));
        Self::of(specific.max(others).unwrap_or(0), specific.is_some(), highest("ptx", "").unwrap_or(0))
    }

    /// The GPU of a function's `target-cpu` and `target-features`, for which the host has made no target.
    pub fn named(cpu: &str, features: &str) -> Option<Self> {
        let sm = cpu.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
        let ptx = features.split(',').filter_map(|feature| feature.strip_prefix("+ptx")?.parse().ok()).max();
        Some(Self::of(sm, cpu.ends_with('a'), ptx.unwrap_or(0)))
    }

    fn of(sm: u32, is_architecture_specific: bool, asked_ptx: u32) -> Self {
        // With none asked for, llc takes the first version that has the SM.
        let least = match sm {
            100.. => 86,
            90.. if is_architecture_specific => 80,
            90.. => 78,
            80.. => 70,
            75.. => 63,
            70.. => 60,
            _ => 0,
        };
        Self { sm, ptx: asked_ptx.max(least) }
    }
}
