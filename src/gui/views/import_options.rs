//! The controls of the reading options, and the questions that they answer.

use eframe::egui::{CollapsingHeader, ComboBox, Grid, Label, Ui};

use crate::gui::opening::Opening;
use crate::gui::widgets;
use crate::import::{DateOrder, Preview, Question, ReadOptions, TimeUnit};
use crate::text;

const WIDTH: f32 = 184.0;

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

/// A failure that one choice may mend, with the control for that choice.
pub(super) fn ask(ui: &mut Ui, question: &Question, message: &str, options: &mut ReadOptions) {
    let (heading, hint) = match question {
        Question::DateOrder { example, day_first, month_first } => {
            ui.label(widgets::title(format!("Which date is {example}?")));
            ui.label("Every date in the file can be read both ways.");
            for (order, reading, name) in [(DateOrder::Dmy, day_first, "day"), (DateOrder::Mdy, month_first, "month")] {
                if ui.add(widgets::secondary(&format!("{reading} ({name} first)"))).clicked() {
                    options.date_order = Some(order);
                }
            }
            return;
        }
        Question::Encoding => ("Which encoding is the text in?", "Choose one, and check that the labels read well."),
        Question::TimeColumn => ("Which column has the times?", "Press Time above that column."),
        Question::TimeFormat => ("How are the times written?", "Give a format, or press Time above another column."),
        Question::Modes => ("Which columns have the labels?", "Press Mode above each of them."),
        Question::Delimiter => ("What separates the columns?", ""),
    };
    ui.label(widgets::title(heading));
    ui.add(Label::new(message).selectable(true));
    match question {
        Question::Encoding => encoding(ui, "Encoding of the text", options),
        Question::TimeFormat => time_format(ui, "Format of the times", options),
        Question::Delimiter => delimiter(ui, "Separator of the columns", options),
        _ => {}
    }
    if !hint.is_empty() {
        widgets::note(ui, hint);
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
        || options.date_order.is_some();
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
        optional(ui, name, "UTC", &mut options.time_zone);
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
        let remove = ui.button(format!("{}  ×", text::shortened(&filter.replacen('=', " is ", 1), 40)));
        !remove.on_hover_text("Remove this filter").clicked()
    });
    let id = ui.scope_id().with("new filter");
    let (mut column, mut value): (usize, String) = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let name = |column: usize| preview.columns.get(column).map_or("", |column| &column.name);
    ui.horizontal(|ui| {
        let columns =
            ComboBox::from_id_salt("filter column").width(96.0).selected_text(text::shortened(name(column), 10));
        let columns = columns.show_ui(ui, |ui| {
            (0..preview.columns.len()).for_each(|i| _ = ui.selectable_value(&mut column, i, name(i)))
        });
        columns.response.accessible_name("Column to filter");
        let input = widgets::text_input(ui, "Value to keep", &mut value, "value, or start*", 128.0);
        let obstacle =
            value.trim().is_empty().then_some("Type the value to keep. End it with * to keep all that start with it");
        let add = widgets::button_unless(ui, obstacle, eframe::egui::Button::new("Add"));
        if add.clicked() || obstacle.is_none() && widgets::entered(&input) {
            options.filters.push(format!("{}={}", name(column), std::mem::take(&mut value).trim()));
        }
    });
    ui.data_mut(|data| data.insert_temp(id, (column, value)));
}

fn row(ui: &mut Ui, name: &str, tooltip: &str, control: impl FnOnce(&mut Ui, &str)) {
    ui.label(name).on_hover_text(tooltip);
    control(ui, name);
    ui.end_row();
}

fn optional(ui: &mut Ui, name: &str, hint: &str, value: &mut Option<String>) {
    if let Some(typed) = widgets::committed_input(ui, name, value.as_deref().unwrap_or_default(), hint, WIDTH) {
        *value = (!typed.is_empty()).then_some(typed);
    }
}

fn choice<T: Clone + PartialEq>(ui: &mut Ui, name: &str, value: &mut Option<T>, choices: &[(T, &str)]) {
    let shown =
        choices.iter().find(|(choice, _)| Some(choice) == value.as_ref()).map_or("Automatic", |choice| choice.1);
    let combo = ComboBox::from_id_salt(name).width(WIDTH).selected_text(shown).show_ui(ui, |ui| {
        ui.selectable_value(value, None, "Automatic");
        choices.iter().for_each(|(choice, label)| _ = ui.selectable_value(value, Some(choice.clone()), *label));
    });
    combo.response.accessible_name(name);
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
