//! The window.
//!
//! Views read the [`app::App`]'s state and return [`action::Action`]s, which are applied in one
//! place. Whatever can take longer than a frame is a [`job::Job`], and the answers that views wait
//! for are shared through [`results::Results`].

mod action;
mod amendment;
mod app;
mod commands;
mod data;
mod files;
mod job;
mod opening;
mod paint;
mod plot;
mod questions;
mod results;

mod session;
mod table;
#[cfg(test)]
mod tests;
mod theme;
mod training;
mod views;
mod widgets;

use std::path::PathBuf;

use eframe::egui::{IconData, ViewportBuilder};

use eventlens::{Error, ErrorKind, Result};

const ICON: &str = include_str!("../../assets/icon.svg");

/// Shows the window, on a log or a project if one is given, until it is closed.
pub(crate) fn run(file: Option<PathBuf>) -> Result<()> {
    let icon = IconData { rgba: eventlens::figure::pixels(ICON, [256, 256])?, width: 256, height: 256 };
    let viewport = ViewportBuilder::default()
        .with_title("Eventlens")
        .with_app_id("eventlens")
        .with_icon(icon)
        // With its frame it fits a laptop's screen.
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([960.0, 600.0]);
    let create = |context: &eframe::CreationContext<'_>| {
        let mut app = app::App::new(&context.egui_ctx, context.storage);
        app.rescue_folder = eframe::storage_dir("eventlens");
        file.into_iter().for_each(|path| app.apply(action::Action::Open(path)));
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("Eventlens", options, Box::new(create)).map_err(|error| {
        let need = match error {
            eframe::Error::Winit(_) | eframe::Error::WinitEventLoop(_) => "a display. Run it in a desktop session",
            _ => "a graphics adapter with OpenGL 2. Install a driver (on Linux, Mesa will do)",
        };
        // The windowing library starts its messages with a place in its own source.
        let cause = error.to_string();
        let cause = cause.rsplit(": ").next().unwrap_or_default().trim_end_matches('.');
        Error::new(
            ErrorKind::System,
            format!(
                "The window cannot open ({cause}). It needs {need}, or use the command line: see eventlens --help."
            ),
        )
    })
}
