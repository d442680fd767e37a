//! The bar of tabs, and the second row of those that hold two views.

use eframe::egui::{Key, KeyboardShortcut, Modifiers, Ui};

use crate::gui::action::Actions;
use crate::gui::session::{Edit, Session, Tab};
use crate::gui::widgets;

/// A view with its name and its tooltip.
type View = (Tab, &'static str, &'static str);

const TABS: [(&str, Key, &[View]); 8] = [
    ("Overview", Key::Num1, &[(Tab::Overview, "", "What is in this log, and what stands out")]),
    (
        "Changes",
        Key::Num2,
        &[
            (Tab::Changes, "What changed", "What changed, when, and for whom"),
            (Tab::Effects, "Calendar and series", "What holidays, the season and your own series do to the rate"),
        ],
    ),
    ("Why", Key::Num3, &[(Tab::Why, "", "Who is behind the selection, column by column")]),
    ("Rows", Key::Num4, &[(Tab::Rows, "", "The selected rows, as the file has them")]),
    ("Map", Key::Num5, &[(Tab::Map, "", "Labels that lie close together behave alike")]),
    ("Follow-ups", Key::Num6, &[(Tab::FollowUps, "", "What tends to follow what, and how soon")]),
    (
        "Forecast",
        Key::Num7,
        &[
            (Tab::Forecast, "What comes next", "What to expect, in all and for each label"),
            (Tab::Newer, "Check", "Whether the log's end, or a newer file, is as expected"),
        ],
    ),
    ("Fit", Key::Num8, &[(Tab::Fit, "", "How well the model fits, and how others do")]),
];

fn holds(views: &[View], tab: Tab) -> bool {
    views.iter().any(|view| view.0 == tab)
}

pub(super) fn bar(ui: &mut Ui, session: &Session, takes_keys: bool, actions: &mut Actions) {
    for (name, key, views) in TABS {
        let (tab, _, tooltip) = views[0];
        let shortcut = KeyboardShortcut::new(Modifiers::COMMAND, key);
        let tooltip = format!("{tooltip} ({})", ui.ctx().format_shortcut(&shortcut));
        let is_clicked = widgets::tab(ui, holds(views, session.focus.tab), name).on_hover_text(tooltip).clicked();
        if is_clicked || takes_keys && ui.input_mut(|input| input.consume_shortcut(&shortcut)) {
            actions.push(Edit::Show(tab));
        }
    }
}

pub(super) fn second_row(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let shown = session.focus.tab;
    let Some((.., views)) = TABS.into_iter().find(|(.., views)| views.len() > 1 && holds(views, shown)) else { return };
    ui.horizontal(|ui| {
        for &(tab, name, tooltip) in views {
            if widgets::tab(ui, tab == shown, name).on_hover_text(tooltip).clicked() {
                actions.push(Edit::Show(tab));
            }
        }
    });
}
