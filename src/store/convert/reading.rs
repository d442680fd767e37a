//! How a log was read, and its records.

use super::{Saved, v2};
use crate::import::{DateOrder, ReadOptions, Report, Skipped, TimeUnit};

same_variants! { DateOrder, DateOrder { Dmy, Mdy } }
same_variants! { TimeUnit, TimeUnit { Milliseconds, Seconds, Minutes, Hours, Days } }
same_fields! { ReadOptions, ReadOptions {
    time, modes, filters, since, until, time_format, date_order, time_unit, time_zone, resolution, delimiter, encoding,
    keep_case, header, sheet,
    exclude, merge, same, holidays, series, series_time,
} }
same_fields! { Skipped, Skipped { reason, count, first_lines } }
same_fields! { Report, Report {
    file, rows_read, rows_filtered, skipped, time_columns, time_example, tie_share, duplicate_rows, notes,
} }
