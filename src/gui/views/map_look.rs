//! The map's menus for its layout, its colours and its sizes.

use std::sync::Arc;

use eframe::egui::{ComboBox, Ui};

use crate::analysis::attributes::{Attribute, Values};
use crate::analysis::clusters::Clusters;
use crate::figure::{Colouring, colouring};
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::session::{Edit, Look, Placement, Session};
use crate::text;

/// What the colours and sizes of the dots follow, as far as it is worked out.
#[derive(Clone, PartialEq)]
pub(super) struct Encoding {
    clusters: Option<(Same<Clusters>, Vec<String>)>,
    colour: Option<(Attribute, Same<Values>)>,
    size: Option<(Attribute, Same<Values>)>,
}

impl Encoding {
    pub fn of(session: &Session) -> Self {
        let mode = session.focus.mode;
        let known = |attribute: Attribute| Some((attribute, Same(session.values(attribute)?)));
        Self {
            clusters: session.clusters(mode).map(|clusters| (Same::of(clusters), session.cluster_names(mode))),
            colour: session.focus.look.colour.and_then(known),
            size: session.focus.look.size.and_then(known),
        }
    }

    pub fn colouring(&self, session: &Session) -> Colouring {
        let by_cluster =
            self.clusters.as_ref().map(|(clusters, names)| Colouring::by_cluster(&clusters.0, names.clone()));
        let by_cluster = by_cluster.unwrap_or_else(Colouring::plain);
        match &self.colour {
            Some((attribute, values)) => Colouring {
                rare_below: by_cluster.rare_below,
                ..Colouring::by_attribute(session.log(), *attribute, &values.0)
            },
            None => by_cluster,
        }
    }

    /// The list of clusters is their legend.
    pub fn needs_legend(&self) -> bool {
        self.colour.is_some()
    }

    pub fn areas(&self) -> Option<Vec<f32>> {
        match &*self.size.as_ref()?.1.0 {
            Values::Numbers(numbers) => Some(colouring::areas(numbers)),
            Values::Texts(_) => None,
        }
    }
}

/// An entity's values of the attributes in view, each as a line of its card.
pub(super) fn facts(session: &Session, entity: u32) -> Vec<String> {
    let log = session.log();
    let Look { colour, size, .. } = session.focus.look;
    let fact = |attribute: Attribute| {
        let value = match (attribute, &*session.values(attribute)?) {
            (_, Values::Numbers(numbers)) => colouring::written(attribute, numbers[entity as usize]?),
            (Attribute::Kept(column), Values::Texts(texts)) => {
                text::shortened(&log.kept.columns[column].values[texts[entity as usize]?.0 as usize], 60)
            }
            _ => return None,
        };
        Some(format!("{}: {value}", text::shortened(attribute.name(log), 32)))
    };
    colour.into_iter().chain(size.filter(|_| size != colour)).filter_map(fact).collect()
}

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

pub(super) fn menus(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let Some(project) = session.project() else { return };
    let log: &Arc<_> = session.log();
    let mut look = session.focus.look;
    let mut placements =
        vec![(Placement::Behaviour, "Behaviour".into(), "Entities that behave alike lie close together")];
    let axes = if let Placement::Axes(axes) = look.placement { axes } else { [0, 1] };
    placements.extend(
        (session.rank() > 2)
            .then(|| (Placement::Axes(axes), "Two factors".into(), "Any two of the dimensions, as they are")),
    );
    placements.extend(session.ground().map(|_| (Placement::Ground, "Ground".into(), "By latitude and longitude")));
    if placements.len() > 1 {
        menu(ui, "Layout", &mut look.placement, &placements);
    }
    if let Placement::Axes(axes) = &mut look.placement
        && session.rank() > 2
    {
        let factors: Vec<_> =
            (0..session.rank()).map(|r| (r, (r + 1).to_string(), "The first factors matter most")).collect();
        menu(ui, "Across", &mut axes[0], &factors);
        menu(ui, "Up", &mut axes[1], &factors);
    }
    let choices = |first: &str, tip: &'static str, is_offered: &dyn Fn(&Attribute) -> bool| {
        let offered = Attribute::all(&project.fit).into_iter().filter(is_offered);
        let others = offered.map(|attribute| (Some(attribute), attribute.name(log).into(), tooltip(attribute)));
        [(None, first.to_owned(), tip)].into_iter().chain(others).collect::<Vec<_>>()
    };
    menu(ui, "Colour", &mut look.colour, &choices("Cluster", "As in the list of clusters", &|_| true));
    let is_amount = |attribute: &Attribute| match *attribute {
        Attribute::Kept(column) => session.data.is_numeric[column],
        other => other != Attribute::BusiestHour,
    };
    menu(ui, "Size", &mut look.size, &choices("Events", "A dot's area follows its events", &is_amount));
    if look != session.focus.look {
        actions.push(Edit::Look(look));
    }
}
