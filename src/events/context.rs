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

    /// Takes spans in any order, and joins those that touch.
    pub fn set_unobserved(&mut self, mut spans: Vec<[f64; 2]>) {
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        spans.dedup_by(|later, earlier| {
            let touches = later[0] <= earlier[1];
            if touches {
                earlier[1] = earlier[1].max(later[1]);
            }
            touches
        });
        self.unobserved = spans;
    }
}

impl OutsideSeries {
    /// Lets `value` hold from the last edge to `end`, if that is later.
    pub fn extend_to(&mut self, end: f64, value: Option<f64>) {
        let last = self.edges.len() - 1;
        if end <= self.edges[last] {
            return;
        }
        if self.values.last() == Some(&value) {
            self.edges[last] = end;
        } else {
            self.edges.push(end);
            self.values.push(value);
        }
    }

    /// The parts of a period in which there is no value.
    pub fn holes(&self, [start, end]: [f64; 2]) -> Vec<[f64; 2]> {
        let known = self.edges.windows(2).zip(&self.values).filter(|(_, value)| value.is_some());
        let mut holes = Vec::new();
        let mut from = start;
        for span in known.map(|(span, _)| span).chain([&[end, end][..]]) {
            holes.extend(Some([from, span[0].min(end)]).filter(|hole| hole[0] < hole[1]));
            from = from.max(span[1]);
        }
        holes
    }
}
