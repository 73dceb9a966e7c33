//! What crosses between a compiler and `mirplug cc`. Each message is defined once, and [`cpp_header`] gives the
//! bridge its end.
//!
//! The compiler asks and mirplug answers. Both are on one machine and of one build, so numbers go as they lie in memory.
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

#[macro_use]
mod define;

mod encoding;
mod messages;

pub use encoding::{Wire, receive, send};
pub use messages::*;

/// The variable that holds the name of mirplug's socket, in Linux's abstract namespace.
pub const SOCKET_VARIABLE: &str = "MIRPLUG_BRIDGE_SOCKET";

/// Set where the bridge comes in through `LD_PRELOAD`, to the value that the compiler's own children are to get.
pub const PRELOAD_VARIABLE: &str = "MIRPLUG_BRIDGE_PRELOAD";

/// The LLVM option through which a digest of the passes enters the compiler's own caches.
pub const DIGEST_OPTION: &str = "mirplug-passes";

/// How many places in one code generator may have passes.
pub const MOST_PLACES: usize = 16;

/// `messages.h`, which declares each message in C++.
pub fn cpp_header() -> String {
    let constants =
        [("SocketVariable", SOCKET_VARIABLE), ("PreloadVariable", PRELOAD_VARIABLE), ("DigestOption", DIGEST_OPTION)];
    let constants: String = constants.map(|(name, text)| format!("constexpr char {name}[] = {text:?};\n")).concat();
    let includes = "#include \"mirplug.h\"\n#include <optional>\n#include <string>\n#include <vector>";
    let body = messages::declarations();
    format!(
        "#pragma once\n{includes}\nnamespace mirplug::wire {{\n{constants}constexpr size_t MostPlaces = {MOST_PLACES};\n{body}}}\n"
    )
}
