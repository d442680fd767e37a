//! What a project's files are called in an export, which must not say where on this computer they are.

use foldhash::{HashMap, HashSet};

use super::{Dataset, Project};
use crate::events::{EventLog, Rows};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A name without folders for each of some paths. Those of one name are numbered: `log.csv (1)`, `log.csv (2)`.
pub(crate) struct FileNames {
    /// By the path with forward slashes.
    names: HashMap<String, String>,
}

fn slashed(path: &str) -> String {
    path.trim_end_matches(SEPARATORS).replace('\\', "/")
}

fn last_part(path: &str) -> &str {
    path.trim_end_matches(SEPARATORS).rsplit(SEPARATORS).next().unwrap_or_default()
}

fn files_of(log: &EventLog) -> impl Iterator<Item = &str> {
    log.kept.file.iter().flat_map(|file| &file.values).map(String::as_str)
}

impl FileNames {
    /// For the files that some rows come from.
    pub fn of_rows(rows: &Rows) -> Self {
        Self::new(rows.files.iter().map(|file| file.name.as_str()))
    }

    pub fn of(project: &Project) -> Self {
        Self::of_dataset(&project.dataset())
    }

    /// For every file and folder that a dataset mentions.
    pub fn of_dataset(dataset: &Dataset) -> Self {
        let Dataset { log, report, options, .. } = dataset;
        let named = if report.arguments.is_empty() { std::slice::from_ref(&report.file) } else { &report.arguments };
        let skipped = report.skipped.iter().flat_map(|skipped| &skipped.file);
        let series: Vec<String> = options.series.iter().map(|file| file.to_string_lossy().into()).collect();
        let others = named.iter().chain(skipped).chain(&options.holidays).chain(&series);
        Self::new(files_of(log).chain(others.map(String::as_str)))
    }

    fn new<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut seen = HashSet::default();
        let paths: Vec<String> = paths.map(slashed).filter(|path| seen.insert(path.clone())).collect();
        let mut by_name: HashMap<&str, Vec<&String>> = HashMap::default();
        paths.iter().for_each(|path| by_name.entry(last_part(path)).or_default().push(path));
        let mut names = HashMap::default();
        for (&name, namesakes) in &by_name {
            let numbered = (1..).map(|number| format!("{name} ({number})"));
            match namesakes[..] {
                [only] => _ = names.insert(only.clone(), name.into()),
                _ => {
                    let free = numbered.filter(|numbered| !by_name.contains_key(numbered.as_str()));
                    names.extend(namesakes.iter().map(|&path| path.clone()).zip(free));
                }
            }
        }
        Self { names }
    }

    pub fn name<'a>(&'a self, path: &'a str) -> &'a str {
        self.names.get(&slashed(path)).map_or_else(|| last_part(path), String::as_str)
    }

    pub(super) fn without_numbers(&self) -> Vec<String> {
        self.names.keys().map(|path| last_part(path).into()).collect()
    }

    /// A sentence with a name in place of each path. A project holds its notes as text, so they are searched.
    pub fn within(&self, sentence: &str) -> String {
        let mut out = String::new();
        let mut rest = sentence;
        while let Some(next) = rest.chars().next() {
            let before = out.chars().next_back();
            let starts_word = before.is_none_or(|before| before.is_whitespace() || "\"“(".contains(before));
            let found = starts_word.then(|| self.path_at(rest, before == Some('"'))).flatten();
            let (name, length) = found.unwrap_or((&rest[..next.len_utf8()], next.len_utf8()));
            out += name;
            rest = &rest[length..];
        }
        out
    }

    /// The name and the length of the path that `text` starts with, if it does.
    fn path_at<'a>(&'a self, text: &'a str, is_quoted: bool) -> Option<(&'a str, usize)> {
        let alike = |&(ours, theirs): &(char, char)| {
            ours == theirs || (ours == '/' && theirs == '\\') || (ours.is_control() && theirs == ' ')
        };
        // For each path, how much of the text it shares, and whether that is all of it.
        let shares = self.names.iter().map(|(path, name)| {
            let shared = path.chars().zip(text.chars()).take_while(alike);
            let [ours, theirs] =
                shared.fold([0, 0], |[ours, theirs], (a, b)| [ours + a.len_utf8(), theirs + b.len_utf8()]);
            (theirs, ours == path.len(), name)
        });
        let (shared, is_whole, name) =
            shares.filter(|share| share.0 > 0).max_by_key(|&(shared, is_whole, _)| (shared, is_whole))?;
        let (start, rest) = text.split_at(shared);
        if is_whole && !rest.starts_with(|next: char| next.is_alphanumeric() || SEPARATORS.contains(&next)) {
            return Some((name, shared));
        }
        let is_in_known_folder =
            start.trim_start_matches(SEPARATORS).contains(SEPARATORS) || (is_whole && rest.starts_with(SEPARATORS));
        if !is_in_known_folder {
            return None;
        }
        // A file that gave no events, or a path that was cut short, whose last part may be a folder's name.
        let end = if is_quoted { rest.find('"') } else { end_of_unquoted(rest) };
        let path = &text[..shared + end.unwrap_or(rest.len())];
        Some((if path.ends_with('…') { "…" } else { last_part(path) }, path.len()))
    }
}

/// The names of folders may hold spaces, so a path runs to the last separator of its clause.
fn end_of_unquoted(rest: &str) -> Option<usize> {
    let clause = [": ", ", ", ". ", ")", "\""].iter().filter_map(|end| rest.find(end)).min().unwrap_or(rest.len());
    rest[..clause].rfind(SEPARATORS).map_or(Some(clause), |last| rest[last..].find(' ').map(|end| last + end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_one_name_are_told_apart_without_their_folders() {
        let paths = ["/srv/a/log.csv", r"C:\b\log.csv", "C:/b/log.csv", "log.csv (2)", "c.zip/other.csv", "../logs/"];
        let names = FileNames::new(paths.into_iter());
        let expected = ["log.csv (1)", "log.csv (3)", "log.csv (3)", "log.csv (2)", "other.csv", "logs"];
        assert_eq!(paths.map(|path| names.name(path)), expected);
    }

    #[test]
    fn paths_leave_a_sentence_and_all_else_stays() {
        let names = FileNames::new(["/srv/top secret/a/log.csv", "/srv/top secret/b/log.csv", "logs"].into_iter());
        for (sentence, expected) in [
            ("on line 4 of /srv/top secret/b/log.csv.", "on line 4 of log.csv (2)."),
            ("/srv/top secret/a/log.csv has no header", "log.csv (1) has no header"),
            ("Left out /srv/top secret/a/old one/x.bin: It is 1/2.", "Left out x.bin: It is 1/2."),
            ("Left out logs/inner/x.bin and 2 more: no", "Left out x.bin and 2 more: no"),
            ("\"logs/in ner/x.csv\" and \"/srv/top sec…\".", "\"x.csv\" and \"…\"."),
            ("\"/index/home\" in Europe/Paris, 3/4 of the logs", "\"/index/home\" in Europe/Paris, 3/4 of the logs"),
        ] {
            assert_eq!(names.within(sentence), expected);
        }
    }
}
