//! The controls of the reading options, and the questions that they answer.

use eframe::egui::{CollapsingHeader, ComboBox, Grid, Label, Ui};

use eventlens::explore::Preview;
use eventlens::{Blank, DateOrder, Doubt, Error, ReadOptions, Setting, TimeUnit, text};

use crate::gui::opening::Opening;
use crate::gui::widgets;

pub(super) const WIDTH: f32 = 184.0;

pub(super) const SIGNS: [(&str, &str); 6] =
    [("=", "is"), ("!=", "is not"), ("<", "<"), ("<=", "≤"), (">", ">"), (">=", "≥")];

const ENCODINGS: [(&str, &str); 12] = [
    ("utf-8", "UTF-8"),
    ("windows-1252", "Western (Windows-1252)"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("macintosh", "Western (Mac)"),
    ("shift_jis", "Japanese (Shift JIS)"),
    ("gb18030", "Chinese (GB 18030)"),
    ("big5", "Chinese (Big5)"),
    ("euc-kr", "Korean (EUC-KR)"),
    ("utf-16le", "UTF-16"),
];

/// A failure that one choice may mend.
pub(super) struct Question<'a> {
    setting: Setting,
    heading: &'static str,
    hint: &'static str,
    doubt: Option<&'a Doubt>,
}

/// The question that the first setting of an error's remedy answers.
pub(super) fn question(error: &Error) -> Option<Question<'_>> {
    let (setting, _) = error.remedy()?.settings().next()?;
    let (heading, hint) = match setting {
        Setting::DateOrder => ("Which date is", ""),
        Setting::Encoding => ("Which encoding is the text in?", "Choose one, and check that the labels read well."),
        Setting::Time => ("Which column has the times?", "Press Time above that column."),
        Setting::TimeFormat => ("How are the times written?", "Give a format, or press Time above another column."),
        Setting::Modes => ("Which columns have the labels?", "Press Labels above each of them."),
        Setting::Delimiter => ("What separates the columns?", ""),
        Setting::Year => ("In which year does the log start?", ""),
        Setting::TimeZone => ("Which zone are the times in?", ""),
        _ => return None,
    };
    Some(Question { setting, heading, hint, doubt: error.doubt() })
}

impl Question<'_> {
    /// Shows the failure with the control that answers it.
    pub fn ask(&self, ui: &mut Ui, message: &str, options: &mut ReadOptions) {
        if let (Setting::DateOrder, Some(doubt)) = (self.setting, self.doubt) {
            ui.label(widgets::title(format!("{} {}?", self.heading, text::shortened(&doubt.cell, 40))));
            ui.label("The dates in the file do not settle whether the day or the month is first.");
        } else {
            ui.label(widgets::title(self.heading));
            ui.add(Label::new(message).selectable(true));
        }
        for (value, reading) in self.doubt.iter().flat_map(|doubt| &doubt.readings) {
            match (ui.add(widgets::secondary(reading)).clicked(), self.setting) {
                (false, _) => {}
                (_, Setting::DateOrder) => options.date_order = clap::ValueEnum::from_str(value, false).ok(),
                _ => options.time_format = Some((*value).into()),
            }
        }
        match self.setting {
            Setting::Encoding => encoding(ui, "Encoding of the text", options),
            Setting::TimeFormat => time_format(ui, "Format of the times", options),
            Setting::Delimiter => delimiter(ui, "Separator of the columns", options),
            Setting::Year => year(ui, "Year of the first event", options),
            Setting::TimeZone => time_zone(ui, "Zone of the times", options),
            _ => {}
        }
        if !self.hint.is_empty() {
            widgets::note(ui, self.hint);
        }
    }
}

pub(super) fn all(ui: &mut Ui, opening: &Opening, options: &mut ReadOptions) {
    let preview = opening.preview.as_ref();
    let has_filters = !options.filters.is_empty() || options.since.is_some() || options.until.is_some();
    CollapsingHeader::new(widgets::title("Keep only some rows")).default_open(has_filters).show(ui, |ui| {
        preview.into_iter().for_each(|preview| filters(ui, preview, options));
        Grid::new("period").min_col_width(96.0).show(ui, |ui| {
            row(ui, "From", "The first date or time to keep", |ui, name| {
                optional(ui, name, "2024-03-01", &mut options.since)
            });
            row(ui, "Until", "The last date or time to keep", |ui, name| {
                optional(ui, name, "2024-03-31", &mut options.until)
            });
        });
    });
    // It opens once a question has been answered, so that the answer can be changed.
    let is_answered = options.encoding.is_some()
        || options.delimiter.is_some()
        || options.time_format.is_some()
        || options.date_order.is_some()
        || options.year.is_some()
        || options.time_zone.is_some();
    CollapsingHeader::new(widgets::title("How to read the file")).id_salt(is_answered).default_open(is_answered).show(
        ui,
        |ui| {
            Grid::new("reading").min_col_width(96.0).show(ui, |ui| reading(ui, preview, options));
            ui.checkbox(&mut options.keep_case, "Keep labels apart that differ only in case");
        },
    );
}

fn reading(ui: &mut Ui, preview: Option<&Preview>, options: &mut ReadOptions) {
    if let Some(preview) = preview.filter(|preview| preview.sheets.len() > 1) {
        let sheets: Vec<_> = preview.sheets.iter().map(|sheet| (sheet.clone(), sheet.as_str())).collect();
        row(ui, "Sheet", "The sheet that holds the log", |ui, name| choice(ui, name, &mut options.sheet, &sheets));
    }
    if preview.is_none_or(|preview| preview.is_text) {
        row(ui, "Separator", "The character between columns", |ui, name| delimiter(ui, name, options));
        row(ui, "Encoding", "How the text is stored", |ui, name| encoding(ui, name, options));
    }
    row(ui, "First row", "Whether the table has a header", |ui, name| {
        choice(ui, name, &mut options.header, &[(true, "Column names"), (false, "An event")]);
    });
    row(ui, "Time format", "unix, unix-ms, excel, number, or a pattern", |ui, name| time_format(ui, name, options));
    row(ui, "Date order", "For dates such as 02/03/2024", |ui, name| {
        choice(ui, name, &mut options.date_order, &[(DateOrder::Dmy, "Day first"), (DateOrder::Mdy, "Month first")]);
    });
    row(ui, "Time unit", "For times that are plain numbers, counted from some start", |ui, name| {
        use TimeUnit::*;
        let units = [
            (Milliseconds, "Milliseconds"),
            (Seconds, "Seconds"),
            (Minutes, "Minutes"),
            (Hours, "Hours"),
            (Days, "Days"),
        ];
        choice(ui, name, &mut options.time_unit, &units);
    });
    row(ui, "Time zone", "Where to show Unix times and times with an offset, such as Europe/Paris", |ui, name| {
        time_zone(ui, name, options);
    });
    row(ui, "Year", "The year in which the log starts, where its dates have none", |ui, name| year(ui, name, options));
    if let Some(preview) = preview {
        let columns: Vec<_> =
            preview.columns.iter().map(|column| (column.name.clone(), column.name.as_str())).collect();
        row(ui, "Count", "The column that says how many events a row stands for", |ui, name| {
            choice_or(ui, name, "One event a row", &mut options.count, &columns);
        });
        if let Some(count) = &options.count {
            options.modes.retain(|mode| mode != count);
        }
        let messages = [&[("none".into(), "None")], &columns[..]].concat();
        row(ui, "Messages", "The column of messages to group into templates", |ui, name| {
            choice(ui, name, &mut options.templates, &messages);
        });
    }
    row(ui, "Blank labels", "What becomes of a row with a blank in a column of labels", |ui, name| {
        choice(ui, name, &mut options.blank, &[(Blank::Skip, "Skip the row"), (Blank::Keep, "Keep as a label")]);
    });
    row(ui, "Clock step", "Tied times are spread over this, such as 5m. With 0 they are left alone", |ui, name| {
        let shown = options.resolution.map(|seconds| format!("{seconds}s")).unwrap_or_default();
        match widgets::committed_input(ui, name, &shown, "Automatic", WIDTH).as_deref() {
            Some("") => options.resolution = None,
            Some(typed) => options.resolution = text::parse_duration(typed).ok().or(options.resolution),
            None => {}
        }
    });
}

fn filters(ui: &mut Ui, preview: &Preview, options: &mut ReadOptions) {
    options.filters.retain(|filter| {
        let remove = ui.button(format!("{}  ×", text::shortened(filter, 40)));
        !remove.on_hover_text("Remove this filter").clicked()
    });
    let id = ui.scope_id().with("new filter");
    let (mut column, mut sign, mut value): (usize, usize, String) =
        ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let name = |column: usize| preview.columns.get(column).map_or("", |column| &column.name);
    ui.horizontal(|ui| {
        let columns =
            ComboBox::from_id_salt("filter column").width(96.0).selected_text(text::shortened(name(column), 10));
        let columns = columns.show_ui(ui, |ui| {
            (0..preview.columns.len()).for_each(|i| _ = ui.selectable_value(&mut column, i, name(i)))
        });
        columns.response.accessible_name("Column to filter");
        let signs = ComboBox::from_id_salt("filter sign").width(56.0).selected_text(SIGNS[sign].1);
        let signs =
            signs.show_ui(ui, |ui| (0..SIGNS.len()).for_each(|i| _ = ui.selectable_value(&mut sign, i, SIGNS[i].1)));
        signs.response.accessible_name("Test");
        let input = widgets::text_input(ui, "Value to keep", &mut value, "value, or start*", 92.0);
        let obstacle =
            value.trim().is_empty().then_some("Type the value to keep. End it with * to keep all that start with it");
        let add = widgets::button_unless(ui, obstacle, eframe::egui::Button::new("Add"));
        if add.clicked() || obstacle.is_none() && widgets::entered(&input) {
            options.filters.push(format!("{}{}{}", name(column), SIGNS[sign].0, std::mem::take(&mut value).trim()));
        }
    });
    ui.data_mut(|data| data.insert_temp(id, (column, sign, value)));
}

pub(super) fn row(ui: &mut Ui, name: &str, tooltip: &str, control: impl FnOnce(&mut Ui, &str)) {
    ui.label(name).on_hover_text(tooltip);
    control(ui, name);
    ui.end_row();
}

pub(super) fn optional(ui: &mut Ui, name: &str, hint: &str, value: &mut Option<String>) {
    if let Some(typed) = widgets::committed_input(ui, name, value.as_deref().unwrap_or_default(), hint, WIDTH) {
        *value = (!typed.is_empty()).then_some(typed);
    }
}

fn choice<T: Clone + PartialEq>(ui: &mut Ui, name: &str, value: &mut Option<T>, choices: &[(T, &str)]) {
    choice_or(ui, name, "Automatic", value, choices);
}

/// `unset` is the label of no choice.
pub(super) fn choice_or<T: Clone + PartialEq>(
    ui: &mut Ui,
    name: &str,
    unset: &str,
    value: &mut Option<T>,
    choices: &[(T, &str)],
) {
    let shown = choices.iter().find(|(choice, _)| Some(choice) == value.as_ref()).map_or(unset, |choice| choice.1);
    let combo = ComboBox::from_id_salt(name).width(WIDTH).selected_text(text::shortened(shown, 24)).show_ui(ui, |ui| {
        ui.selectable_value(value, None, unset);
        choices.iter().for_each(|(choice, label)| _ = ui.selectable_value(value, Some(choice.clone()), *label));
    });
    combo.response.accessible_name(name);
}

fn year(ui: &mut Ui, name: &str, options: &mut ReadOptions) {
    let mut typed = options.year.map(|year| year.to_string());
    optional(ui, name, "such as 2024", &mut typed);
    options.year = typed.and_then(|typed| typed.parse().ok().or(options.year));
}

fn time_zone(ui: &mut Ui, name: &str, options: &mut ReadOptions) {
    ui.vertical(|ui| {
        optional(ui, name, "UTC", &mut options.time_zone);
        let mut is_written = options.time_zone.as_deref() == Some("written");
        if ui.checkbox(&mut is_written, "The clock as written").changed() {
            options.time_zone = is_written.then(|| "written".into());
        }
    });
}

fn encoding(ui: &mut Ui, name: &str, options: &mut ReadOptions) {
    choice(ui, name, &mut options.encoding, &ENCODINGS.map(|(encoding, label)| (encoding.to_owned(), label)));
}

fn delimiter(ui: &mut Ui, name: &str, options: &mut ReadOptions) {
    let delimiters = [(',', "Comma"), (';', "Semicolon"), ('\t', "Tab"), ('|', "Pipe"), (' ', "Space")];
    ui.vertical(|ui| {
        let other = options.delimiter.filter(|given| delimiters.iter().all(|usual| usual.0 != *given));
        let shown = other.map(String::from).unwrap_or_default();
        let all: Vec<_> = delimiters.into_iter().chain(other.map(|other| (other, "Another"))).collect();
        choice(ui, name, &mut options.delimiter, &all);
        if let Some(typed) = widgets::committed_input(ui, &format!("{name}, typed"), &shown, "or type another", WIDTH) {
            options.delimiter = typed.chars().next();
        }
    });
}

fn time_format(ui: &mut Ui, name: &str, options: &mut ReadOptions) {
    optional(ui, name, "such as %d.%m.%Y %H:%M", &mut options.time_format);
}
