//! Workbooks and Parquet.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, Int96};
use parquet::file::metadata::KeyValue;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use zip::write::SimpleFileOptions;

use super::*;

pub fn archive(parts: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Sheets of cells that are separated by commas. `@45353.5` is a date cell, `#501` one that is shown with five
/// digits, and `^` is merged with the cell above. A sheet whose name starts with a dot is hidden.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let cell = |text: &str| match text.strip_prefix('@') {
        Some(serial) => format!("<c s=\"1\"><v>{serial}</v></c>"),
        None if text == "^" => "<c/>".into(),
        None if text.starts_with('#') => format!("<c s=\"2\"><v>{}</v></c>", &text[1..]),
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
        let sheet =
            format!("<worksheet><sheetData>{}</sheetData>{}</worksheet>", rows.collect::<String>(), merges(table));
        parts.push((format!("xl/worksheets/sheet{id}.xml"), sheet));
        let state = if name.starts_with('.') { "hidden" } else { "visible" };
        list += &format!("<sheet name=\"{name}\" state=\"{state}\" sheetId=\"{id}\" r:id=\"r{id}\"/>");
        links += &link(id, "worksheet", &format!("worksheets/sheet{id}.xml"));
    }
    let others = [
        ("_rels/.rels", format!("<Relationships>{}</Relationships>", link(1, "officeDocument", "xl/workbook.xml"))),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
        ("xl/workbook.xml", format!("<workbook xmlns:r=\"{kinds}\"><sheets>{list}</sheets></workbook>")),
        (
            "xl/styles.xml",
            "<styleSheet><numFmts><numFmt numFmtId=\"164\" formatCode=\"00000\"/></numFmts>\
             <cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/><xf numFmtId=\"164\"/></cellXfs></styleSheet>"
                .into(),
        ),
    ];
    parts.extend(others.map(|(name, text)| (name.to_string(), text)));
    archive(&parts)
}

fn merges(table: &str) -> String {
    let rows: Vec<Vec<&str>> = table.lines().map(|row| row.split(',').collect()).collect();
    let mut merges = String::new();
    for (row, cells) in rows.iter().enumerate() {
        for (column, letter) in (0..cells.len()).zip('A'..).filter(|&(column, _)| cells[column] != "^") {
            let below = rows[row + 1..].iter().take_while(|cells| cells.get(column) == Some(&"^")).count();
            merges.extend(
                (below > 0).then(|| format!("<mergeCell ref=\"{letter}{}:{letter}{}\"/>", row + 1, row + 1 + below)),
            );
        }
    }
    format!("<mergeCells>{merges}</mergeCells>")
}

#[test]
fn a_workbooks_cells_are_read_as_they_are_shown() {
    let book = import(workbook(&[("Log", "date,time,zip\n@45353,@0.5,#501\n@45353,@1,^\n@45355,@0.25,#19401")]), "");
    assert_eq!(book.times(), ["2024-03-02T12:00:00", "2024-03-03T00:00:00", "2024-03-04T06:00:00"]);
    assert_eq!(book.entries(), ["00501", "00501", "19401"]);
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
    assert_eq!(look(&book, "").sheets.len(), 3);
}

#[test]
fn archives_that_are_no_sound_workbook_are_refused() {
    refusal(archive(&[("[Content_Types].xml", "<Types/>")]), "", &["no .xlsx workbook"]);
    refusal(archive(&[("xl/workbook.xml", " ".repeat(70 << 20))]), "", &["unpacks to over"]);
    refusal(&case("calls.xlsx")[..3000], "", &["damaged or cut short"]);
}

/// A column's values. Bytes that are empty are null.
pub enum Values {
    Integers(Vec<i64>),
    Bytes(Vec<Vec<u8>>),
}

impl Values {
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Bytes(texts.into_iter().map(|text| text.as_ref().into()).collect())
    }
}

/// An INT96 column takes Unix seconds.
pub fn parquet(fields: &str, columns: &[Values], arrow_schema: Option<&str>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let schema = Arc::new(parse_message_type(&format!("message log {{ {fields} }}")).unwrap());
    let mut file = SerializedFileWriter::new(&mut bytes, schema, Arc::default()).unwrap();
    arrow_schema
        .into_iter()
        .for_each(|schema| file.append_key_value_metadata(KeyValue::new("ARROW:schema".into(), schema.to_owned())));
    let mut group = file.next_row_group().unwrap();
    for values in columns {
        let mut column = group.next_column().unwrap().unwrap();
        match (column.untyped(), values) {
            (ColumnWriter::Int64ColumnWriter(writer), Values::Integers(numbers)) => {
                writer.write_batch(numbers, None, None)
            }
            (ColumnWriter::Int32ColumnWriter(writer), Values::Integers(numbers)) => {
                writer.write_batch(&numbers.iter().map(|&number| number as i32).collect::<Vec<_>>(), None, None)
            }
            (ColumnWriter::Int96ColumnWriter(writer), Values::Integers(seconds)) => {
                let moment = |&second: &i64| {
                    let nanos = second % 86_400 * 1_000_000_000;
                    Int96::from(vec![nanos as u32, (nanos >> 32) as u32, (2_440_588 + second / 86_400) as u32])
                };
                writer.write_batch(&seconds.iter().map(moment).collect::<Vec<_>>(), None, None)
            }
            (ColumnWriter::ByteArrayColumnWriter(writer), Values::Bytes(cells)) => {
                let present: Vec<ByteArray> =
                    cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.clone().into()).collect();
                let levels: Vec<i16> = cells.iter().map(|cell| (!cell.is_empty()).into()).collect();
                writer.write_batch(&present, Some(&levels), None)
            }
            (ColumnWriter::FixedLenByteArrayColumnWriter(writer), Values::Bytes(cells)) => {
                writer.write_batch(&cells.iter().map(|cell| cell.clone().into()).collect::<Vec<_>>(), None, None)
            }
            _ => panic!("the values do not fit the column"),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.close().unwrap();
    bytes
}

/// Three rows, of which the second has no `kind`.
pub fn parquet_file() -> Vec<u8> {
    let fields = "required int64 local (TIMESTAMP(NANOS,false));
        required int64 instant (TIMESTAMP(MILLIS,true));
        required int64 user (INTEGER(64,false));
        required int64 hours (DECIMAL(10,2));
        required int32 date (DATE);
        optional binary kind (STRING);";
    let ticks = |per_second: i64| [0, 60, 120].map(|later| (1_709_398_620 + later) * per_second);
    let numbers = [ticks(1_000_000_000), ticks(1000), [-1, 7, 7], [-5, 100, 250], [19_784, 19_785, 19_786]];
    let mut columns = Vec::from(numbers.map(|numbers| Values::Integers(numbers.into())));
    columns.push(Values::texts(["Fall", "", "Süd"]));
    parquet(fields, &columns, None)
}

/// As pyarrow saves it for `time`, a timestamp in Asia/Tokyo, and `wait`, a duration, both in microseconds.
pub const TOKYO_SCHEMA: &str = "\
    /////8AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABIAAAABAAAAND///8AAAESEAAAABwAAAAE\
    AAAAAAAAAAQAAAB3YWl0AAAGAAgABgAGAAAAAAACABAAFAAIAAYABwAMAAAAEAAQAAAAAAABChAAAAAgAAAABAAAAAAAAAAEAAAAdGltZQAA\
    AAAIAAwABgAIAAgAAAAAAAIABAAAAAoAAABBc2lhL1Rva3lvAAA=";

#[test]
fn parquets_rarer_types_give_the_labels_that_other_programs_show() {
    let fields = "required int64 time (TIMESTAMP(MICROS,true));
        required int64 wait;
        required fixed_len_byte_array(2) half (FLOAT16);
        required fixed_len_byte_array(16) id (UUID);
        required fixed_len_byte_array(20) price (DECIMAL(40,2));
        optional binary picture;";
    let bytes = [vec![0, 0x3E], (0..16).collect(), [vec![0xFF; 19], vec![0x85]].concat(), vec![0xFF; 2 << 20]];
    let mut columns =
        vec![Values::Integers(vec![1_709_398_620_000_000]), Values::Integers(vec![1_700_000_000_000_000])];
    columns.extend(bytes.map(|cell| Values::Bytes(vec![cell])));
    let file = parquet(fields, &columns, Some(TOKYO_SCHEMA));
    let labels = import(&file, "--modes wait,half,id,price").entries();
    assert_eq!(labels, ["1700000000 s × 1.5 × 00010203-0405-0607-0809-0a0b0c0d0e0f × -1.23"]);
    refusal(&file, "--time wait --modes id", &["cannot be read"]);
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
