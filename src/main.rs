//! The `eventlens` program.

fn main() {}
