//! The analyst's next questions: what follows what, what was unusual, what comes next, does it fit.

mod answer;
mod comparison;
mod fit;
mod follow_ups;
mod forecast;
mod unusual;

use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, vec2};

pub(super) use self::fit::FitView;
pub(super) use self::follow_ups::FollowUpsView;
pub(super) use self::forecast::ForecastView;
pub(super) use self::unusual::UnusualView;
use crate::figure::Ink;
use crate::gui::theme;

/// The inset of the text in a [`crate::gui::widgets::Row`].
const ROW_INSET: f32 = 6.0;

/// The headings over rows: that of their names, then each figure's with its tooltip and width.
fn headings(ui: &mut Ui, name: &str, figures: &[(&str, &str, f32)]) -> Rect {
    let (_, row) = ui.allocate_space(vec2(ui.available_width(), 16.0));
    let font = TextStyle::Small.resolve(ui.style());
    let colour = theme::colour(ui, Ink::Muted);
    ui.painter().text(row.left_center() + vec2(ROW_INSET, 0.0), Align2::LEFT_CENTER, name, font.clone(), colour);
    let mut right = row.right() - ROW_INSET;
    for &(heading, tooltip, width) in figures.iter().rev() {
        let cell = row.with_max_x(right).with_min_x(right - width);
        ui.painter().text(cell.right_center(), Align2::RIGHT_CENTER, heading, font.clone(), colour);
        if !tooltip.is_empty() {
            ui.interact(cell, ui.scope_id().with((name, heading)), Sense::hover()).on_hover_text(tooltip);
        }
        right -= width;
    }
    ui.painter().hline(row.x_range(), row.bottom() + 1.0, (1.0, theme::colour(ui, Ink::Grid)));
    row
}
