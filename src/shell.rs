//! Commands that are shown to be pasted into a shell.

/// `words` as one line for this system's usual shell.
pub fn command_line(words: impl IntoIterator<Item = String>) -> String {
    let quote = if cfg!(windows) { for_powershell } else { for_posix };
    words.into_iter().map(|word| quote(&word)).collect::<Vec<_>>().join(" ")
}

fn for_posix(word: &str) -> String {
    // No argument can hold a NUL, which is all that `shlex` refuses.
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into()
}

/// In double quotes, which the older Command Prompt reads alike unless a word has a `$` or a backtick.
fn for_powershell(word: &str) -> String {
    let is_name =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:\\".contains(c));
    // PowerShell splits a bare word such as `-a.b` at its point.
    if is_name(word) && !(word.starts_with('-') && word.contains(['.', ':'])) {
        return word.into();
    }
    let mut quoted = String::from('"');
    for c in word.chars() {
        match c {
            '"' => quoted.push('"'),
            '$' | '`' | '“' | '”' | '„' => quoted.push('`'),
            _ => {}
        }
        quoted.push(c);
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_quoted_for_each_shell() {
        let cases = [
            ("--modes", "--modes"),
            (r"C:\logs\calls.csv", r"C:\logs\calls.csv"),
            ("kind,place", r#""kind,place""#),
            ("size>=3 & it's", r#""size>=3 & it's""#),
            (r#"a "b" “c”"#, r#""a ""b"" `“c`”""#),
            ("$(fee)`", r#""`$(fee)``""#),
            ("-1.5", r#""-1.5""#),
            ("", r#""""#),
        ];
        for (word, for_windows) in cases {
            assert_eq!(for_powershell(word), for_windows);
            assert_eq!(shlex::split(&for_posix(word)).unwrap(), [word]);
        }
    }
}
