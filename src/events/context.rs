//! What is known of a log's period besides its events. All times are recorded times.

/// Spans that were not observed, holidays, and outside series such as the weather.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Context {
    /// From and to, in order and with no overlap. They hold no event, and count in no integral.
    pub unobserved: Vec<[f64; 2]>,
    pub holidays: Vec<Holiday>,
    pub series: Vec<OutsideSeries>,
}

/// A named day that may come round every year.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Holiday {
    pub name: String,
    /// The midnight at which each occurrence starts, in order. They may lie past the log's end.
    pub days: Vec<f64>,
}

/// A number that changes with time, such as rainfall.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct OutsideSeries {
    pub name: String,
    /// `values[i]` holds from `edges[i]` to `edges[i + 1]`. The edges rise.
    pub edges: Vec<f64>,
    /// `None` in a hole.
    pub values: Vec<Option<f64>>,
}

impl Context {
    /// How much of a span was observed.
    pub fn observed_length(&self, [from, to]: [f64; 2]) -> f64 {
        let missing: f64 = self.unobserved.iter().map(|span| (span[1].min(to) - span[0].max(from)).max(0.0)).sum();
        (to - from - missing).max(0.0)
    }
}
