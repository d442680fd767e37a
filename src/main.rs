//! The `eventlens` program. It uses only the library's public API.

mod cli;
#[cfg(feature = "gui")]
mod gui;
#[cfg(feature = "gui")]
mod samples;

fn main() -> std::process::ExitCode {
    cli::main()
}
