//! The command line.

// All is printed through `output`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod arguments;
mod check;
mod commands;
#[cfg(all(windows, feature = "gui"))]
mod console;
mod escape;
mod newer;
mod output;
mod questions;
mod source;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command};
use eventlens::{Face, Result};

const WRONG_CALL: u8 = 2;

/// Runs the `eventlens` program on this process's arguments.
pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // The complaint quotes the argument, which may be a file's name.
        Err(wrong) if wrong.use_stderr() => return wrong_call(wrong.render().to_string().trim_end()),
        Err(help) => help.exit(),
    };
    match run(arguments) {
        Ok(code) => code,
        Err(error) => {
            output::note(&format!("error: {}", error.worded(Face::CommandLine)));
            ExitCode::FAILURE
        }
    }
}

fn wrong_call(complaint: &str) -> ExitCode {
    output::note(complaint);
    WRONG_CALL.into()
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    let done = match arguments.command {
        Some(Command::Inspect(call)) => commands::inspect(&call),
        Some(Command::Fit(call)) => commands::fit(&call),
        Some(Command::Compare(call)) => commands::compare(&call),
        Some(Command::Show(call)) => commands::show(&call),
        Some(Command::Export(call)) => commands::export(&call),
        Some(Command::Timeline(call)) => commands::timeline(&call),
        Some(Command::Events(call)) => commands::events(&call),
        Some(Command::Changes(call)) => questions::changes(&call),
        Some(Command::Why(call)) => why::why(&call),
        Some(Command::Totals(call)) => why::totals(&call),
        Some(Command::Explain(call)) => questions::explain(&call),
        Some(Command::Forecast(call)) => questions::forecast(&call),
        Some(Command::Check(call)) => return check::check(&call),
        Some(Command::Update(call)) => newer::update(&call),
        Some(Command::Rates(call)) => newer::rates(&call),
        Some(Command::Simulate(call)) => commands::simulate(&call),
        Some(Command::Completions { shell }) => completions(shell),
        None => window(arguments.file),
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "eventlens", &mut script);
    output::answer(false, || (), || String::from_utf8_lossy(&script).into())
}

#[cfg(feature = "gui")]
fn window(file: Option<std::path::PathBuf>) -> Result<()> {
    #[cfg(windows)]
    console::close_if_ours();
    crate::gui::run(file)
}

#[cfg(not(feature = "gui"))]
fn window(_: Option<std::path::PathBuf>) -> Result<()> {
    Err(eventlens::Error::new(
        eventlens::ErrorKind::System,
        "This build has no window. Use a command (see --help), or build with the `gui` feature.",
    ))
}
