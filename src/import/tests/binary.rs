//! Workbooks and Parquet.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArrayType, Int32Type, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use zip::write::SimpleFileOptions;

use super::*;

fn archive(parts: &[(String, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Sheets of cells that are separated by commas. `@45353.5` is a date cell.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.strip_prefix('@') {
        Some(serial) => format!("<c s=\"1\"><v>{serial}</v></c>"),
        None if text.parse::<f64>().is_ok() => format!("<c><v>{text}</v></c>"),
        None => format!("<c t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, to: &str| {
        format!("<Relationship Id=\"r{id}\" Type=\"{kinds}/{kind}\" Target=\"{to}\"/>")
    };
    let (mut parts, mut list, mut links) = (Vec::new(), String::new(), String::new());
    for ((name, table), id) in sheets.iter().zip(1..) {
        let rows = table.lines().map(|row| format!("<row>{}</row>", row.split(',').map(cell).collect::<String>()));
        let sheet = format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>());
        parts.push((format!("xl/worksheets/sheet{id}.xml"), sheet));
        list += &format!("<sheet name=\"{name}\" sheetId=\"{id}\" r:id=\"r{id}\"/>");
        links += &link(id, "worksheet", &format!("worksheets/sheet{id}.xml"));
    }
    let others = [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link(1, "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook xmlns:r=\"{kinds}\"><sheets>{list}</sheets></workbook>")),
        (
            "xl/styles.xml",
            "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs></styleSheet>".into(),
        ),
    ];
    parts.extend(others.map(|(name, text)| (name.to_string(), text)));
    archive(&parts)
}

#[test]
fn the_sheet_with_the_log_is_read() {
    let book = workbook(&[
        ("Cover", "Calls\nExported,@45384"),
        ("March", "time,unit\n@45353.70625,12\n@45354.999999999,7\n@45356,7"),
        ("April", "date,time,unit\n@45383,@0.5,3\n@45384,@0.25,4"),
    ]);
    let march = import(&book, "");
    assert_eq!(march.times(), ["2024-03-02T16:57:00", "2024-03-04T00:00:00", "2024-03-05T00:00:00"]);
    assert_eq!(march.entries(), ["12", "7", "7"]);
    assert!(march.notes("Of 3 sheets, \"March\" was read"));
    assert_eq!(import(&book, "--sheet april").times(), ["2024-04-01T12:00:00", "2024-04-02T06:00:00"]);
    refusal(&book, "--sheet May", &["\"Cover\", \"March\" and \"April\""]);
    assert_eq!(preview(&memory(&book), &ReadOptions::default()).unwrap().sheets.len(), 3);
}

#[test]
fn archives_that_are_no_sound_workbook_are_refused() {
    refusal(archive(&[("log.csv".into(), "time,kind".into())]), "", &["zip archive", "Unpack"]);
    refusal(archive(&[("xl/workbook.xml".into(), " ".repeat(70 << 20))]), "", &["unpacks to over"]);
    refusal(&case("calls.xlsx")[..3000], "", &["damaged or cut short"]);
}

/// Three rows, of which the second has no `kind`.
pub fn parquet_file() -> Vec<u8> {
    let schema = "message log {
        required int64 local (TIMESTAMP(NANOS,false));
        required int64 instant (TIMESTAMP(MILLIS,true));
        required int64 user (INTEGER(64,false));
        required int64 hours (DECIMAL(10,2));
        required int32 date (DATE);
        optional binary kind (STRING);
    }";
    let mut bytes = Vec::new();
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let ticks = |per_second: i64| [0, 60, 120].map(|later| (1_709_398_620 + later) * per_second);
    for values in [ticks(1_000_000_000), ticks(1000), [-1, 7, 7], [-5, 100, 250]] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
        column.close().unwrap();
    }
    let mut dates = group.next_column().unwrap().unwrap();
    dates.typed::<Int32Type>().write_batch(&[19_784, 19_785, 19_786], None, None).unwrap();
    dates.close().unwrap();
    let mut kinds = group.next_column().unwrap().unwrap();
    kinds.typed::<ByteArrayType>().write_batch(&["Fall".into(), "Süd".into()], Some(&[1, 0, 1]), None).unwrap();
    kinds.close().unwrap();
    group.close().unwrap();
    file.close().unwrap();
    bytes
}

#[test]
fn parquet_types_keep_their_meaning() {
    let file = parquet_file();
    let first_time = |time| import(&file, &format!("--modes user --time-zone +01:00 --time {time}")).times().remove(0);
    assert_eq!(first_time("local"), "2024-03-02T16:57:00");
    assert_eq!(first_time("instant"), "2024-03-02T17:57:00");
    assert_eq!(first_time("date"), "2024-03-02T00:00:00");
    assert_eq!(first_time("hours --time-unit h"), "-180");
    let guessed = import(&file, "");
    assert_eq!(guessed.entries(), ["18446744073709551615 × Fall", "7 × Süd"]);
    assert_eq!(guessed.skips(), ["1 row where \"kind\" is blank (line 2)"]);
    refusal(&file[..file.len() - 9], "", &["damaged or cut short"]);
}
