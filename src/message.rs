//! What errors and notes say. Sentences keep the settings that they name apart from their text, so
//! that the command line can name a flag, the window a control, the library a field and Python an argument.

use std::fmt;

/// Who is being spoken to, which decides what a message calls a [`Setting`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Face {
    /// A flag: `--time`.
    CommandLine,
    /// The label of a control: “Time”.
    Window,
    /// A field: `ReadOptions::time`.
    Library,
    /// An argument: `time_zone=`.
    Python,
}

macro_rules! settings {
    ($($name:ident: $flag:literal, $control:literal, $field:literal, $argument:literal;)*) => {
        /// Something that the user can set, and that an error or a note may point to.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $field, "`, or `", $flag, "` on the command line.")] $name,)*
        }

        impl Setting {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            /// The flag, the label of the control, the field or the argument.
            pub fn name(self, face: Face) -> &'static str {
                match (self, face) {
                    $(
                        (Self::$name, Face::CommandLine) => $flag,
                        (Self::$name, Face::Window) => $control,
                        (Self::$name, Face::Library) => $field,
                        (Self::$name, Face::Python) => $argument,
                    )*
                }
            }
        }
    };
}

settings! {
    Time: "--time", "Time", "ReadOptions::time", "time";
    Modes: "--modes", "Labels", "ReadOptions::modes", "modes";
    Filters: "--where", "Keep only some rows", "ReadOptions::filters", "where";
    Since: "--since", "From", "ReadOptions::since", "since";
    Until: "--until", "Until", "ReadOptions::until", "until";
    TimeFormat: "--time-format", "Time format", "ReadOptions::time_format", "time_format";
    DateOrder: "--date-order", "Date order", "ReadOptions::date_order", "date_order";
    TimeUnit: "--time-unit", "Time unit", "ReadOptions::time_unit", "time_unit";
    TimeZone: "--time-zone", "Time zone", "ReadOptions::time_zone", "time_zone";
    Resolution: "--resolution", "Clock step", "ReadOptions::resolution", "resolution";
    Delimiter: "--delimiter", "Separator", "ReadOptions::delimiter", "delimiter";
    Encoding: "--encoding", "Encoding", "ReadOptions::encoding", "encoding";
    KeepCase: "--keep-case", "Keep labels apart", "ReadOptions::keep_case", "keep_case";
    Header: "--header", "First row", "ReadOptions::header", "header";
    Sheet: "--sheet", "Sheet", "ReadOptions::sheet", "sheet";
    Exclude: "--exclude", "Not observed", "ReadOptions::exclude", "exclude";
    Merge: "--merge", "Merge", "ReadOptions::merge", "merge";
    Same: "--same", "Same labels", "ReadOptions::same", "same";
    Holidays: "--holidays", "Holidays", "ReadOptions::holidays", "holidays";
    SeriesTime: "--series-time", "Series time", "ReadOptions::series_time", "series_time";
    Count: "--count", "Count", "ReadOptions::count", "count";
    Blank: "--blank", "Blank labels", "ReadOptions::blank", "blank";
    Year: "--year", "Year", "ReadOptions::year", "year";
    Keep: "--keep", "Keep", "ReadOptions::keep", "keep";
    Templates: "--templates", "Messages", "ReadOptions::templates", "templates";

    Model: "--model", "Model", "Settings::model", "model";
    Rank: "--rank", "Rank", "Settings::rank", "rank";
    Seed: "--seed", "Seed", "Settings::seed", "seed";
    Epochs: "--epochs", "Epochs", "Settings::epochs", "epochs";
    Holdout: "--holdout", "Hold out", "Settings::holdout", "holdout";
    Window: "--window", "Window", "Settings::window", "window";
    MaxParents: "--max-parents", "Most parents", "Settings::max_parents", "max_parents";
    Protocol: "--protocol", "Scoring", "Settings::protocol", "protocol";
    Restarts: "--restarts", "Fits", "Settings::restarts", "restarts";

    Horizon: "--horizon", "Horizon", "horizon", "horizon";
    Level: "--level", "Level", "level", "level";
    Force: "--force", "Replace", "Replace::Anything", "force";
}

impl Setting {
    /// The setting with a value to try: `--holdout 0.2`.
    pub(crate) fn to(self, value: impl Into<String>) -> Mention {
        Mention::from(self).to(value)
    }

    /// The setting in brackets, after words that already say what it is: `Hold out less (--holdout).`
    /// The window leaves it out.
    pub(crate) fn aside(self) -> Mention {
        Mention { is_aside: true, ..self.into() }
    }
}

/// A setting as a sentence names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Mention {
    pub setting: Setting,
    /// As it is typed on the command line.
    pub value: Option<String>,
    pub is_aside: bool,
}

impl From<Setting> for Mention {
    fn from(setting: Setting) -> Self {
        Self { setting, value: None, is_aside: false }
    }
}

impl Mention {
    pub fn to(self, value: impl Into<String>) -> Self {
        Self { value: Some(value.into()), ..self }
    }

    fn worded(&self, face: Face) -> String {
        let name = self.setting.name(face);
        let words = match (face, &self.value) {
            (Face::Window, _) if self.is_aside => return String::new(),
            (Face::CommandLine, None) => name.into(),
            (Face::CommandLine, Some(value)) => format!("{name} {value}"),
            (Face::Window, None) => format!("“{name}”"),
            (Face::Window, Some(value)) => format!("“{name}: {value}”"),
            (Face::Library, None) => format!("`{name}`"),
            (Face::Library, Some(value)) => format!("`{name}` = {value}"),
            (Face::Python, None) => format!("`{name}=`"),
            (Face::Python, Some(value)) if value.parse::<f64>().is_ok() => format!("`{name}={value}`"),
            (Face::Python, Some(value)) => format!("`{name}={:?}`", value.trim_matches(['"', '\''])),
        };
        if self.is_aside { format!(" ({words})") } else { words }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(String),
    Setting(Mention),
}

/// Text and settings in a row. Plain strings convert to it, and [`phrase!`] joins pieces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Phrase(pub Vec<Piece>);

/// Joins strings, settings and other phrases: `phrase!["Give ", Setting::Holdout.to("0"), "."]`.
macro_rules! phrase {
    ($($piece:expr),+ $(,)?) => {
        $crate::message::Phrase::default()$(.and($piece))+
    };
}
pub(crate) use phrase;

impl Phrase {
    pub fn and(mut self, more: impl Into<Phrase>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    pub fn worded(&self, face: Face) -> String {
        let worded = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Setting(mention) => mention.worded(face),
        };
        self.0.iter().map(worded).collect()
    }

    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Setting(mention) => Some(mention),
            Piece::Text(_) => None,
        })
    }
}

impl From<String> for Phrase {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&str> for Phrase {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Mention> for Phrase {
    fn from(mention: Mention) -> Self {
        Self(vec![Piece::Setting(mention)])
    }
}

impl From<Setting> for Phrase {
    fn from(setting: Setting) -> Self {
        Mention::from(setting).into()
    }
}

/// What the user can do about an error or a note. `Display` words it with the library's fields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy(pub(crate) Phrase);

impl Remedy {
    /// The settings to change, the likeliest first, each with a value to try if there is one. Values
    /// are spelled as on the command line. It is empty where the file itself must be mended.
    pub fn settings(&self) -> impl Iterator<Item = (Setting, Option<&str>)> {
        self.0.mentions().map(|mention| (mention.setting, mention.value.as_deref()))
    }
}

impl<Words: Into<Phrase>> From<Words> for Remedy {
    fn from(words: Words) -> Self {
        Self(words.into())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.worded(Face::Library))
    }
}

/// A statement, and then its remedy if it has one.
pub(crate) fn worded(statement: &Phrase, remedy: Option<&Remedy>, face: Face) -> String {
    let statement = statement.worded(face);
    match remedy {
        Some(remedy) => format!("{statement} {}", remedy.0.worded(face)),
        None => statement,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_face_names_a_setting_its_own_way_and_leaves_the_users_text_alone() {
        let phrase = phrase!["\"--time\" is odd", Setting::Rank.aside(), ". Give ", Setting::Holdout.to("0"), "."];
        assert_eq!(phrase.worded(Face::CommandLine), "\"--time\" is odd (--rank). Give --holdout 0.");
        assert_eq!(phrase.worded(Face::Window), "\"--time\" is odd. Give “Hold out: 0”.");
        assert_eq!(phrase.worded(Face::Library), "\"--time\" is odd (`Settings::rank`). Give `Settings::holdout` = 0.");
        assert_eq!(phrase.worded(Face::Python), "\"--time\" is odd (`rank=`). Give `holdout=0`.");
        let remedy = Remedy(phrase);
        assert_eq!(remedy.settings().collect::<Vec<_>>(), [(Setting::Rank, None), (Setting::Holdout, Some("0"))]);
    }

    #[test]
    fn a_flag_names_one_setting() {
        let flags: std::collections::HashSet<_> = Setting::ALL.iter().map(|it| it.name(Face::CommandLine)).collect();
        assert_eq!(flags.len(), Setting::ALL.len());
    }
}
