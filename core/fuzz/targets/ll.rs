//! Fuzzes the reader of `.ll` files, and all that follows it.

#![no_main]

mirplug_fuzz::fuzz!("input.ll");
