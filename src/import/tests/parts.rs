//! Folders, archives and several files.

use super::binary::{Values, archive, parquet};
use super::kinds::{is_the_log, plain};
use super::*;

pub fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap()
}

pub fn folder(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join("logs").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn read_in(folder: &tempfile::TempDir, names: &[&str], args: &[&str]) -> Result<Import> {
    let source = Source::all(names.iter().map(|name| folder.path().join(name)));
    read(&source, &options(args), &Progress::new())
}

#[test]
fn a_folder_of_more_files_than_stay_open_is_one_log_and_each_event_knows_its_file() {
    let text = plain();
    let (header, rows) = text.split_once('\n').unwrap();
    let file = |(number, row)| (format!("{number:02}.csv.gz"), gzip(format!("{header}\n{row}\n").as_bytes()));
    let files: Vec<_> = rows.lines().enumerate().map(file).collect();
    let read = read_in(&folder(&files), &["logs"], &[]).unwrap();
    is_the_log(&read, "folder");
    assert_eq!(read.log.place(59), "line 2 of logs/59.csv.gz");
}

#[test]
fn other_tables_and_copies_beside_a_log_are_left_out_and_named() {
    let weather = lines("time,place,rain", 20, |row| format!("{},Hill,{row}", minute(row)));
    let copy = r#"[{"time": "2025-05-03 09:41:00", "kind": "Leak", "place": "Quai"}]"#;
    let files = [
        ("calls.csv", &plain()[..]),
        ("calls.json", copy),
        ("codes.csv", "code,name\n1,Leak\n"),
        ("weather.csv", &weather),
    ];
    for bytes in [archive(&files), gzip(&tar(&files))] {
        let read = import(bytes, "");
        is_the_log(&read, "archive");
        assert!(read.notes("2 files with other columns") && read.notes("calls.json"));
    }
    let error = read_in(&folder(&files), &["logs/calls.csv", "logs/codes.csv"], &[]).unwrap_err();
    assert!(
        error.file().unwrap().ends_with("codes.csv") && error.problem().contains("\"code\" and \"name\""),
        "{error}"
    );
}

#[test]
fn a_part_that_is_damaged_or_lacks_a_column_is_named() {
    let whole = gzip(plain().as_bytes());
    let error = try_import(archive(&[("a.csv.gz", &whole[..]), ("b.csv.gz", &whole[..200])]), "").unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Damaged, Some("log.csv/b.csv.gz")));
    let files = archive(&[("a.csv", &plain()[..]), ("b.csv", "time,kind\n2025-05-30,Leak\nsoon,Leak\n")]);
    refusal(&files, "--modes kind,place", &["b.csv: It has no column \"place\""]);
    assert_eq!(
        import(&files, "--modes kind").skips(),
        ["1 row where the time cannot be read (line 3 of log.csv/b.csv)"]
    );
}

#[test]
fn the_pieces_of_a_split_file_share_its_header() {
    let text = plain();
    let (first, rest) = text.split_at(text.match_indices('\n').nth(10).unwrap().0 + 1);
    is_the_log(&import(archive(&[("xaa", first), ("xab", rest)]), ""), "split");
}

#[test]
fn the_folders_of_a_partitioned_table_are_columns() {
    let part = |start: i64| {
        let columns = [Values::Integers(vec![start, start + 60_000]), Values::texts(["a", "b"])];
        parquet("required int64 time (TIMESTAMP(MILLIS,false)); optional binary kind (STRING);", &columns, None)
    };
    let files = [
        ("city=Le%20Mans/0.parquet", part(1_709_398_620_000)),
        ("city=Oslo/0.parquet", part(1_709_400_000_000)),
        ("_SUCCESS", Vec::new()),
    ];
    let read = read_in(&folder(&files), &["logs"], &[]).unwrap();
    assert_eq!(read.entries(), ["a × Le Mans", "b × Le Mans", "a × Oslo", "b × Oslo"]);
}
