//! What `bench` and `compare` share.

pub mod page;
pub mod pairs;
pub mod statistics;
pub mod table;
