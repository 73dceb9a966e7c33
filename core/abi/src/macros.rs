/// A number with named values. Unlike an `enum`, it may hold a value from a later release.
macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident: $repr:ty { $($(#[$item_doc:meta])* $item:ident = $value:expr, $text:literal;)* }) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, abi_stable::StableAbi)]
        #[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
        pub struct $name(pub $repr);

        impl $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$item_doc])* pub const $item: Self = Self($value);)*

            /// How the value is spelled, or `"unknown"` for one from a later release.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$item => $text,)*
                    _ => "unknown",
                }
            }

            /// The value with this spelling.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$item),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

/// A set of named bits, listed in the order in which MIR prints them.
macro_rules! flag_set {
    ($(#[$doc:meta])* $name:ident: $repr:ty { $($(#[$item_doc:meta])* $item:ident = $bit:expr, $text:literal;)* }) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, abi_stable::StableAbi)]
        #[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
        pub struct $name(pub $repr);

        impl $name {
            /// The empty set.
            pub const NONE: Self = Self(0);
            $(#[doc = concat!("`", $text, "`.")] $(#[$item_doc])* pub const $item: Self = Self(1 << $bit);)*

            /// Whether any flag of `flags` is set.
            #[inline]
            pub const fn has(self, flags: Self) -> bool {
                self.0 & flags.0 != 0
            }

            /// This set and `flags`.
            #[inline]
            #[must_use]
            pub const fn with(self, flags: Self) -> Self {
                Self(self.0 | flags.0)
            }

            /// This set less `flags`.
            #[inline]
            #[must_use]
            pub const fn without(self, flags: Self) -> Self {
                Self(self.0 & !flags.0)
            }

            /// The flag with this spelling.
            #[inline]
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$item),)*
                    _ => None,
                }
            }

            /// The spelling of each flag that is set.
            #[inline]
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                const BY_BIT: [&str; <$repr>::BITS as usize] = {
                    let mut names = [""; <$repr>::BITS as usize];
                    $(names[$bit] = $text;)*
                    names
                };
                let mut left = self.0 & (0 $(| $name::$item.0)*);
                std::iter::from_fn(move || {
                    let name = BY_BIT.get(left.trailing_zeros() as usize)?;
                    left &= left - 1;
                    Some(*name)
                })
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                self.with(other)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_set().entries(self.names()).finish()
            }
        }
    };
}

/// A typed index.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident: $repr:ty, none = $none:expr) => {
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, abi_stable::StableAbi)]
        #[cfg_attr(feature = "pod", derive(bytemuck::Pod, bytemuck::Zeroable))]
        pub struct $name(pub $repr);

        impl $name {
            /// Stands for the absence of one.
            pub const NONE: Self = Self($none);

            /// Its position, for use in a side table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// `None` in place of [`Self::NONE`].
            #[inline]
            pub const fn get(self) -> Option<Self> {
                if self.0 == $none { None } else { Some(self) }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::NONE
            }
        }
    };
}
