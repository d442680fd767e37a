//! The log and its records.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Saved, v2};
use crate::events::{Clock, Context, Entries, EventLog, Holiday, Kept, KeptColumn, Mode, OutsideSeries};
use crate::store::validate;

same_variants! { Clock, Clock { Calendar, Elapsed, Unitless } }
same_fields! { Mode, Mode { name, labels, counts } }
same_fields! { Holiday, Holiday { name, days } }
same_fields! { OutsideSeries, OutsideSeries { name, edges, values } }
same_fields! { Context, Context { unobserved, holidays, series } }
same_fields! { KeptColumn, KeptColumn { name, values, ids } }
same_fields! { Kept, Kept { columns, file } }
same_fields! { EventLog, Log {
    clock, resolution, times, lines, entry, entries, modes, display_order, context, same, kept,
} }

impl Saved<v2::Entries> for Entries {
    fn record(&self) -> v2::Entries {
        v2::Entries { modes: self.modes(), entities: self.all().into() }
    }

    fn restore(record: v2::Entries) -> Self {
        Entries::from_distinct(record.modes, record.entities)
    }
}

pub(super) fn without_long_lists(log: &EventLog) -> v2::Log {
    let column = |KeptColumn { name, values, ids: _ }: &KeptColumn| v2::KeptColumn {
        name: name.clone(),
        values: values.clone(),
        ids: Vec::new(),
    };
    v2::Log {
        clock: log.clock.record(),
        resolution: log.resolution,
        times: Vec::new(),
        lines: Vec::new(),
        entry: Vec::new(),
        entries: v2::Entries { modes: log.entries.modes(), entities: Vec::new() },
        modes: log.modes.record(),
        display_order: log.display_order.clone(),
        context: log.context.record(),
        same: log.same,
        kept: v2::Kept {
            columns: log.kept.columns.iter().map(column).collect(),
            file: log.kept.file.as_ref().map(column),
        },
    }
}

// A log is public and was released with these traits. Its record has the fields that it had then.
impl Serialize for EventLog {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.record().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for EventLog {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = v2::Log::deserialize(deserializer)?;
        validate::log(&record).map_err(|flaw| serde::de::Error::custom(format!("the log is damaged: {flaw}")))?;
        Ok(Self::restore(record))
    }
}
