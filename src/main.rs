//! The `eventlens` program.

fn main() -> std::process::ExitCode {
    eventlens::main()
}
