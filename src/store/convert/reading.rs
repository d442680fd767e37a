//! How a log was read, and its records.

use super::{Saved, v3};
use crate::import::{BareClock, Blank, DateOrder, ReadOptions, Recipe, Report, Skipped, TimeRules, TimeUnit};

same_variants! { DateOrder, DateOrder { Dmy, Mdy } }
same_variants! { TimeUnit, TimeUnit { Milliseconds, Seconds, Minutes, Hours, Days } }
same_fields! { ReadOptions, ReadOptions {
    time, modes, filters, since, until, time_format, date_order, time_unit, time_zone, resolution, delimiter, encoding,
    keep_case, header, sheet,
    exclude, merge, same, holidays, series, series_time, count, keep, blank, year;
    templates
} }
same_fields! { Skipped, Skipped { reason, count, first_lines, file } }
same_fields! { Report, Report {
    file, arguments, recipe,
    rows_read, rows_filtered, skipped, time_columns, time_example, tie_share, duplicate_rows, notes;
    ahead
} }
same_variants! { Blank, Blank { Skip, Keep } }
same_variants! { BareClock, BareClock {
    Hour, HourMinute, HourMinuteSecond, DayFraction, HourTenths, HourDotMinute, DecimalHours,
} }
same_fields! { TimeRules, TimeRules { format, date_order, bare_clock, unit, zone, year } }
same_fields! { Recipe, Recipe {
    is_settled, delimiter, encoding, header, sheet, width, time, modes, count, keep, times, resolution, keep_case, blank;
    templates
} }
