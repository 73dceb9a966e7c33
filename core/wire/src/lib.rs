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

use mirplug_ir::{FIRST_IN_SERIES, SERIES_SPAN};

/// The variable that holds the name of mirplug's socket, in Linux's abstract namespace.
pub const SOCKET_VARIABLE: &str = "MIRPLUG_BRIDGE_SOCKET";

/// Set where the bridge comes in through `LD_PRELOAD`, to the value that the compiler's own children are to get.
pub const PRELOAD_VARIABLE: &str = "MIRPLUG_BRIDGE_PRELOAD";

/// Names a file for the module's [`FinalCode`], which then takes the place of the compiler's own output. The bridge
/// needs no socket for this.
pub const MEASURE_VARIABLE: &str = "MIRPLUG_BRIDGE_MEASURE";

/// Set if each [`FinalFunction`] is to have its listing.
pub const LISTING_VARIABLE: &str = "MIRPLUG_BRIDGE_LISTING";

/// Set to keep llc's `-mattr` out of functions that have features of their own, as in other compilers.
pub const OWN_FEATURES_VARIABLE: &str = "MIRPLUG_BRIDGE_OWN_FEATURES";

/// The LLVM option through which a digest of the passes enters the compiler's own caches.
pub const DIGEST_OPTION: &str = "mirplug-passes";

/// The LLVM pass that the `ssa` stage follows.
pub const SSA_ANCHOR: &str = "finalize-isel";

/// The name under which `llc -run-pass` finds the bridge.
pub const FILE_PASS: &str = "mirplug-file";

macro_rules! complaint {
    () => {
        r#""this bitcode was compiled under mirplug, whose passes run at the link: link it with `mirplug cc` and lld""#
    };
}

/// Module assembly that breaks a link, unless a code generator with the bridge has removed it. Its section is kept
/// through `--gc-sections`. Its symbol is hidden, so that a shared library cannot leave it undefined, and is named
/// only by `.reloc`, so that it is in no table of the bitcode's.
///
/// Users' bitcode holds this text, so the bridge must go on removing it even if a later guard has a section `.2`.
pub const GUARD_ASSEMBLY: &str = concat!(
    ".pushsection .mirplug.guard.1,\"awR\"\n.hidden ",
    complaint!(),
    "\n.reloc 0, BFD_RELOC_32, ",
    complaint!(),
    "\n.long 0\n.popsection\n"
);

/// How many places in one code generator may have passes.
pub const MOST_PLACES: usize = 16;

/// `messages.h`, which declares each message in C++.
pub fn cpp_header() -> String {
    let texts = [
        ("SocketVariable", SOCKET_VARIABLE),
        ("PreloadVariable", PRELOAD_VARIABLE),
        ("MeasureVariable", MEASURE_VARIABLE),
        ("ListingVariable", LISTING_VARIABLE),
        ("OwnFeaturesVariable", OWN_FEATURES_VARIABLE),
        ("DigestOption", DIGEST_OPTION),
        ("FilePass", FILE_PASS),
        ("SsaAnchor", SSA_ANCHOR),
        ("GuardAssembly", GUARD_ASSEMBLY),
    ];
    let numbers = [("MostPlaces", MOST_PLACES as u32), ("FirstInSeries", FIRST_IN_SERIES), ("SeriesSpan", SERIES_SPAN)];
    let texts = texts.map(|(name, text)| format!("constexpr char {name}[] = {text:?};\n")).concat();
    let numbers = numbers.map(|(name, number)| format!("constexpr uint32_t {name} = {number};\n")).concat();
    let includes = "#include \"mirplug.h\"\n#include <optional>\n#include <string>\n#include <vector>";
    format!("#pragma once\n{includes}\nnamespace mirplug::wire {{\n{texts}{numbers}{}}}\n", messages::declarations())
}
