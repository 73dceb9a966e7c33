//! What a call, or an ordered access, may do besides giving its results.

use mirplug_abi::AttributePlace;
use mirplug_ir::llvm_ir::Attribute;

/// A set of things that may happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct May(u8);

impl May {
    pub const NOTHING: Self = Self(0);
    pub const READ: Self = Self(1);
    pub const WRITE: Self = Self(2);
    pub const ACCESS: Self = Self::READ.or(Self::WRITE);
    /// Keep a pointer.
    pub const CAPTURE: Self = Self(4);
    pub const UNWIND: Self = Self(8);
    pub const RETURN: Self = Self(16);
    /// Neither return nor unwind.
    pub const STAY: Self = Self(32);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn rule_out(&mut self, other: Self) {
        self.0 &= !other.0;
    }

    fn covers(self, other: Self) -> bool {
        other.and(self) == other
    }
}

#[derive(Clone)]
pub(super) struct Effects {
    /// To the memory that anyone can reach.
    pub shared: May,
    /// To memory that the function cannot name.
    pub hidden: May,
    /// With each input, and to what it points to.
    pub inputs: Vec<May>,
    pub control: May,
}

impl Effects {
    pub fn of_unknown_callee(input_count: usize) -> Self {
        let inputs = vec![May::ACCESS.or(May::CAPTURE); input_count];
        Self { shared: May::ACCESS, hidden: May::ACCESS, inputs, control: May::RETURN.or(May::UNWIND).or(May::STAY) }
    }

    /// Those of something that always comes back, and does this to shared memory.
    pub fn on_shared(shared: May) -> Self {
        Self { shared, hidden: May::NOTHING, inputs: Vec::new(), control: May::RETURN }
    }

    /// Takes an attribute at its word. `inputs` are those of the argument that it is on. `None` if it cannot be read.
    pub fn narrow(&mut self, attribute: &Attribute, inputs: std::ops::Range<usize>) -> Option<()> {
        let is_whole = attribute.place == AttributePlace::FUNCTION;
        let ruled_out = match &*attribute.key {
            "nounwind" => May::UNWIND,
            "willreturn" => May::STAY,
            "noreturn" => May::RETURN,
            "nocapture" | "captures" => May::CAPTURE,
            "readnone" => May::ACCESS,
            "readonly" => May::WRITE,
            "writeonly" => May::READ,
            "argmemonly" => return self.narrow_memory("argmem: readwrite"),
            "inaccessiblememonly" => return self.narrow_memory("inaccessiblemem: readwrite"),
            "inaccessiblemem_or_argmemonly" => {
                return self.narrow_memory("argmem: readwrite, inaccessiblemem: readwrite");
            }
            "memory" => return self.narrow_memory(&attribute.value),
            _ => return None,
        };
        if is_whole {
            let all = [&mut self.shared, &mut self.hidden, &mut self.control].into_iter().chain(&mut self.inputs);
            all.for_each(|may| may.rule_out(ruled_out));
        } else {
            self.inputs.get_mut(inputs)?.iter_mut().for_each(|may| may.rule_out(ruled_out));
        }
        Some(())
    }

    /// `locations` is such as `read, argmem: readwrite`.
    fn narrow_memory(&mut self, locations: &str) -> Option<()> {
        let [mut shared, mut hidden, mut arguments] = [May::NOTHING; 3];
        for item in locations.split(',') {
            let (location, access) = item.split_once(':').unwrap_or(("", item));
            let access = match access.trim() {
                "none" => May::NOTHING,
                "read" => May::READ,
                "write" => May::WRITE,
                "readwrite" => May::ACCESS,
                _ => return None,
            };
            match location.trim() {
                "" => [shared, hidden, arguments] = [access; 3],
                "argmem" => arguments = access,
                // Neither `errno` nor a target's own state is an object here.
                _ => hidden = hidden.or(access),
            }
        }
        (self.shared, self.hidden) = (self.shared.and(shared), self.hidden.and(hidden));
        self.inputs.iter_mut().for_each(|may| *may = may.and(arguments.or(May::CAPTURE)));
        Some(())
    }

    pub fn may(&self, what: May) -> bool {
        [self.shared, self.hidden, self.control].iter().chain(&self.inputs).any(|may| may.has(what))
    }

    /// Whether nothing but its results can show that it ran.
    pub fn is_droppable(&self) -> bool {
        !self.may(May::WRITE) && self.control == May::RETURN
    }

    /// Whether it allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.shared.covers(other.shared)
            && self.hidden.covers(other.hidden)
            && self.control.covers(other.control)
            && self.inputs.iter().zip(&other.inputs).all(|(own, &other)| own.covers(other))
    }
}
