//! The map's choices of its layout, its colours and its sizes.

use eframe::egui::{ComboBox, Ui};
use eventlens::explore::{Attribute, Layout};
use eventlens::text;

use crate::gui::action::Actions;
use crate::gui::questions::LooksOf;
use crate::gui::session::{Edit, Session};

fn tooltip(attribute: Attribute) -> &'static str {
    match attribute {
        Attribute::Trend => "Its rate in the later half of the period, over that in the earlier half",
        Attribute::BusiestHour => "The middle of its busiest three hours of the day",
        Attribute::FollowUpShare => "The part of its events that follow an earlier one",
        Attribute::Kept(_) => "A kept column: the mean of its numbers, or its commonest text",
    }
}

/// A menu of choices, each with its name and its tooltip.
fn menu<T: Copy + PartialEq>(ui: &mut Ui, title: &str, chosen: &mut T, choices: &[(T, String, &str)]) {
    let shown = choices.iter().find(|choice| choice.0 == *chosen).unwrap_or(&choices[0]);
    let text = format!("{title}: {}", text::shortened(&shown.1, 20));
    let menu = ComboBox::from_id_salt(title).width(0.0).selected_text(text).show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        for (value, name, tooltip) in choices {
            ui.selectable_value(chosen, *value, text::shortened(name, 40)).on_hover_text(*tooltip);
        }
    });
    menu.response.accessible_name(title);
}

pub(super) fn choices(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let Some(fit) = session.fit() else { return };
    let (rank, mut look) = (fit.0.rank(), session.focus.look);
    let looks = session
        .results
        .get(&LooksOf { fit, mode: session.mode().name.clone() })
        .and_then(Result::ok)
        .unwrap_or_default();
    let (has_ground, attributes) = &*looks;

    let axes = if let Layout::Factors(axes) = look.layout { axes } else { [0, 1] };
    let layouts = [
        (true, Layout::Behaviour, "Behaviour", "Labels that behave alike lie close together"),
        (rank >= 2, Layout::Factors(axes), "Two factors", "The plain scatterplot of two of the model's factors"),
        (*has_ground, Layout::Ground, "On the ground", "By the latitudes and longitudes in the file"),
    ];
    let shown =
        layouts.iter().find(|layout| layout.0 && layout.1 == look.layout).map_or(Layout::Behaviour, |layout| layout.1);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (_, layout, name, tooltip) in layouts.into_iter().filter(|layout| layout.0) {
            if ui.selectable_label(shown == layout, name).on_hover_text(tooltip).clicked() {
                look.layout = layout;
            }
        }
    });
    if let Layout::Factors(axes) = &mut look.layout
        && rank > 2
    {
        let factors: Vec<_> = (0..rank).map(|r| (r, (r + 1).to_string(), "The first factors matter most")).collect();
        menu(ui, "Across", &mut axes[0], &factors);
        menu(ui, "Up", &mut axes[1], &factors);
    }
    let choices = |first: &str, tip: &'static str, amounts_only: bool| {
        let offered = attributes.iter().filter(|attribute| attribute.2 || !amounts_only);
        let others = offered.map(|(attribute, name, _)| (Some(*attribute), name.clone(), tooltip(*attribute)));
        [(None, first.to_owned(), tip)].into_iter().chain(others).collect::<Vec<_>>()
    };
    menu(ui, "Colour", &mut look.colour, &choices("Cluster", "As in the list of clusters", false));
    menu(ui, "Size", &mut look.size, &choices("Events", "A dot's area follows its events", true));
    if look != session.focus.look {
        actions.push(Edit::Look(look));
    }
}
