//! Turns one definition into a Rust type, its encoding, and its declaration in C++.

/// Each struct must come after those that it holds, as in C++.
macro_rules! messages {
    (
        $($(#[$enum_doc:meta])* enum $enum:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*
        ---
        $($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*
        ---
        $($request:ident -> $answer:ident;)*
    ) => {
        $(
            $(#[$enum_doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub enum $enum { $($(#[$variant_doc])* $variant),* }

            impl Wire for $enum {
                fn cpp_type() -> String {
                    stringify!($enum).into()
                }

                fn put(&self, out: &mut Vec<u8>) {
                    out.push(*self as u8);
                }

                fn blank() -> Self {
                    Self::default()
                }

                fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
                    [$(Self::$variant),*].get(usize::from(taken::<u8>(bytes)?)).map(|&found| *self = found)
                }
            }
        )*
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Default, PartialEq, Eq)]
            #[allow(missing_docs, reason = "most fields are named as in the ABI or in LLVM")]
            pub struct $name { $($(#[$field_doc])* pub $field: $type),* }

            #[allow(unused_variables, reason = "some messages have no fields")]
            impl Wire for $name {
                fn cpp_type() -> String {
                    stringify!($name).into()
                }

                #[inline]
                fn put(&self, out: &mut Vec<u8>) {
                    $(self.$field.put(out);)*
                }

                fn blank() -> Self {
                    Self::default()
                }

                #[inline]
                fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
                    $(Wire::take(&mut self.$field, bytes)?;)*
                    Some(())
                }
            }
        )*

        /// What the bridge may ask.
        #[derive(Clone, Debug)]
        pub enum Request {
            $(#[doc = concat!("Its answer is [`", stringify!($answer), "`].")] $request(Box<$request>)),*
        }

        #[derive(Clone, Copy)]
        enum Tag { $($request),* }

        impl Wire for Request {
            fn cpp_type() -> String {
                unreachable!("no message holds a request")
            }

            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$request(request) => {
                        out.push(Tag::$request as u8);
                        request.put(out);
                    })*
                }
            }

            fn blank() -> Self {
                [$(|| Self::$request(Box::default())),*][0]()
            }

            fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
                match ([$(Tag::$request),*].get(usize::from(taken::<u8>(bytes)?))?, &mut *self) {
                    $((Tag::$request, Self::$request(last)) => last.take(bytes),)*
                    $((Tag::$request, _) => taken(bytes).map(|new| *self = Self::$request(Box::new(new))),)*
                }
            }
        }

        pub(crate) fn declarations() -> String {
            [
                $(format!("enum class {} : uint8_t {{ {} }};\n", stringify!($enum), stringify!($($variant),*)),)*
                $(crate::define::cpp_struct(stringify!($name), &[$((<$type>::cpp_type(), stringify!($field))),*]),)*
                "template <typename> struct Request;\n".into(),
                $(format!(
                    "template <> struct Request<{}> {{ static constexpr uint8_t Tag = {}; using Answer = {}; }};\n",
                    stringify!($request), Tag::$request as u8, stringify!($answer),
                ),)*
            ]
            .concat()
        }
    };
}

/// `fields` calls its argument with each field in turn, which is all that the C++ encoder needs.
pub(crate) fn cpp_struct(name: &str, fields: &[(String, &str)]) -> String {
    let members: String = fields.iter().map(|(ty, field)| format!("  {ty} {field}{{}};\n")).collect();
    let visits: String = fields.iter().map(|(_, field)| format!("Visit({field}); ")).collect();
    format!(
        "struct {name} {{\n{members}  template <typename F> void fields([[maybe_unused]] F &Visit) {{ {visits}}}\n}};\n"
    )
}
