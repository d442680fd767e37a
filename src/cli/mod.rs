//! The command line.

mod arguments;
mod commands;
mod newer;
mod output;
mod questions;
mod simulate;

use std::process::ExitCode;

use clap::Parser;

use self::arguments::{Arguments, Command};
use crate::error::Result;
use crate::message::Face;

/// Runs the `eventlens` program on this process's arguments.
pub fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(code) => code,
        Err(error) => {
            output::note(&format!("error: {}", error.worded(Face::CommandLine)));
            ExitCode::FAILURE
        }
    }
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
        Some(Command::Explain(call)) => questions::explain(&call),
        Some(Command::Forecast(call)) => questions::forecast(&call),
        Some(Command::Check(call)) => return newer::check(&call),
        Some(Command::Update(call)) => newer::update(&call),
        Some(Command::Rates(call)) => newer::rates(&call),
        Some(Command::Simulate(call)) => simulate::run(&call),
        None => window(arguments.file),
    };
    done.map(|()| ExitCode::SUCCESS)
}

#[cfg(feature = "gui")]
use crate::gui::run as window;

#[cfg(not(feature = "gui"))]
fn window(_: Option<std::path::PathBuf>) -> Result<()> {
    Err(crate::Error::of(
        crate::ErrorKind::System,
        "This build has no window. Use a command (see --help), or build with the `gui` feature.",
    ))
}
