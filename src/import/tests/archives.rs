//! Every member of an archive is read, or named.

use ::tar::{Builder, EntryType, Header};

use super::binary::archive;
use super::kinds::{is_the_log, plain};
use super::parts::{folder, read_in, tar};
use super::*;

fn member(kind: EntryType, name: &str, text: &str) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(text.len() as u64);
    if kind == EntryType::GNUSparse {
        let gnu = header.as_gnu_mut().unwrap();
        gnu.set_real_size(text.len() as u64);
        gnu.sparse[0].set_offset(0);
        gnu.sparse[0].set_length(text.len() as u64);
    }
    let mut tar = Builder::new(Vec::new());
    tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    tar.into_inner().unwrap()
}

/// The plain log as two files.
fn halves() -> [String; 2] {
    let text = plain();
    let (first, rest) = text.split_at(text.match_indices('\n').nth(30).unwrap().0 + 1);
    [first.into(), format!("{}\n{rest}", text.lines().next().unwrap())]
}

#[test]
fn tars_end_to_end_are_read_to_the_last_whatever_type_holds_a_file() {
    let [first, second] = halves();
    for kind in [EntryType::Regular, EntryType::Continuous, EntryType::GNUSparse] {
        let joined = [tar(&[("a.csv", &first)]), member(kind, "b.csv", &second)].concat();
        is_the_log(&import(&joined, ""), "plain");
        is_the_log(&import(gzip(&joined), ""), "packed");
    }
}

#[test]
fn the_members_of_a_tar_that_are_not_read_are_named() {
    let [first, _] = halves();
    let others = [
        (EntryType::Link, "hard.csv", ""),
        (EntryType::Symlink, "soft.csv", ""),
        (EntryType::Fifo, "pipe", ""),
        (EntryType::Regular, "empty.csv", ""),
        (EntryType::Regular, ".old/calls.csv", &first),
        (EntryType::Regular, "README", "Calls."),
        (EntryType::Regular, "./calls.csv", &first),
    ];
    let mut bytes: Vec<u8> = others.iter().flat_map(|&(kind, name, text)| member(kind, name, text)).collect();
    bytes.extend(tar(&[("calls.csv", &plain())]));
    let read = import(bytes, "");
    is_the_log(&read, "tar");
    for (_, name, _) in others {
        assert!(read.notes(&format!("\"log.csv/{}\"", name.trim_start_matches("./"))), "{name}");
    }
    refusal(member(EntryType::Symlink, "soft.csv", ""), "", &["soft.csv"]);
}

#[test]
fn a_sparse_member_that_would_lose_its_holes_is_refused() {
    let mut tar = Builder::new(Vec::new());
    tar.append_pax_extensions([("GNU.sparse.major", &b"1"[..])]).unwrap();
    let bytes = [tar.get_ref().clone(), member(EntryType::Regular, "a.csv", &plain())].concat();
    refusal(bytes, "", &["a.csv", "sparse"]);
}

#[test]
fn a_tar_that_is_cut_inside_a_member_is_refused() {
    assert_eq!(try_import(&tar(&[("a.csv", &plain())])[..1500], "").unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_zip_method_that_is_lacking_is_named() {
    for (method, name) in [(9, "Deflate64"), (12, "bzip2"), (14, "LZMA"), (93, "Zstandard"), (97, "97")] {
        let mut bytes = archive(&[("a.csv", plain())]);
        let directory = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
        (bytes[8], bytes[directory + 10]) = (method, method);
        let error = try_import(bytes, "").unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.problem().contains(name), "{error}");
    }
}

#[test]
fn the_later_of_two_zip_members_of_one_name_stands() {
    let mut bytes = archive(&[("a.csv", &halves()[0]), ("b.csv", &plain())]);
    memchr::memmem::find_iter(&bytes.clone(), b"b.csv").for_each(|at| bytes[at] = b'a');
    let read = import(bytes, "");
    is_the_log(&read, "zip");
    assert!(read.report.notes.iter().any(|note| note.kind() == crate::note::NoteKind::Skipped));
}

#[test]
fn the_files_of_a_folder_that_are_not_read_are_named() {
    let logs = folder(&[("a.csv", &plain()[..]), (".old/b.csv", &plain()), ("empty.csv", ""), ("notes.md/c", "")]);
    let mut names = vec!["logs/.old", "logs/empty.csv", "logs/notes.md/c"];
    #[cfg(unix)]
    for (link, target) in [("logs/latest.csv", "a.csv"), ("logs/broken.csv", "gone.csv"), ("logs/up", "..")] {
        std::os::unix::fs::symlink(target, logs.path().join(link)).unwrap();
        names.push(link);
    }
    let read = read_in(&logs, &["logs"], &[]).unwrap();
    is_the_log(&read, "folder");
    names.retain(|name| !read.notes(&format!("\"{name}\"")));
    assert_eq!(names, [""; 0]);
}
