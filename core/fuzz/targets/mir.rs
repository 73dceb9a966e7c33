//! Fuzzes the reader of `.mir` files, and all that follows it.

#![no_main]

mirplug_fuzz::fuzz!("input.mir");
