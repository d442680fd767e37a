//! The `why` and `totals` commands, and the flags that choose a measure.

use clap::Args;

use super::output::{answer, stream, with_bar};
use super::source::{Period, Source};
use eventlens::{Measure, Result};

#[derive(Debug, Args)]
#[group(multiple = false)]
#[command(next_help_heading = "Measure (events, unless one is given)")]
pub(super) struct MeasureFlags {
    /// The sum of a column of numbers
    #[arg(long, value_name = "COL")]
    sum: Option<String>,
    /// The mean of a column of numbers
    #[arg(long, value_name = "COL")]
    mean: Option<String>,
    /// The share of the events that pass a test as in --where, such as 'delay>=15'
    #[arg(long, value_name = "TEST")]
    share: Option<String>,
    /// The sum of one column over the sum of another
    #[arg(long, value_name = "COL/COL", value_parser = parse_ratio)]
    ratio: Option<Measure>,
}

fn parse_ratio(written: &str) -> Result<Measure, &'static str> {
    let (over, under) = written.split_once('/').ok_or("give two columns, such as errors/requests")?;
    Ok(Measure::Ratio(over.into(), under.into()))
}

impl MeasureFlags {
    pub fn measure(&self) -> Measure {
        let Self { sum, mean, share, ratio } = self;
        let given = [sum.clone().map(Measure::Sum), mean.clone().map(Measure::Mean), share.clone().map(Measure::Share)];
        given.into_iter().flatten().chain(ratio.clone()).next().unwrap_or_default()
    }
}

#[derive(Debug, Args)]
pub(super) struct WhyCall {
    /// The span in question; a date as TO includes its day, and one date is that day
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true, required_unless_present = "against_entry")]
    during: Option<String>,
    /// The span to set it against [default: what is usual for it or, with --against-entry, the same span]
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true)]
    against: Option<String>,
    /// Look only at the rows that have these labels
    #[arg(long, value_name = "COL=LABEL", num_args = 1..)]
    entry: Vec<String>,
    /// Set those against the rows that have these labels
    #[arg(long, value_name = "COL=LABEL", num_args = 1..)]
    against_entry: Vec<String>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    measure: MeasureFlags,
}

#[derive(Debug, Args)]
pub(super) struct TotalsCall {
    /// One column, or two
    #[arg(long, value_name = "COL[,COL]", value_delimiter = ',', required = true)]
    by: Vec<String>,
    /// Count only the rows that have these labels
    #[arg(long, value_name = "COL=LABEL", num_args = 1..)]
    entry: Vec<String>,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    measure: MeasureFlags,
}

pub(super) fn why(call: &WhyCall) -> Result<()> {
    let dataset = call.source.open()?;
    let query = dataset.query().measure(call.measure.measure()).matching(&call.entry)?;
    let during = dataset.span(call.during.as_deref().unwrap_or(".."))?;
    let against = call.against.as_deref().map(|written| dataset.span(written)).transpose()?;
    let why = with_bar("Comparing", |progress| {
        let query = query.progress(progress);
        match (against, &call.against_entry[..]) {
            (None, []) => query.why(during),
            (Some(against), []) => query.why_against(during, &query, against),
            (against, terms) => {
                query.why_against(during.clone(), &dataset.query().matching(terms)?, against.unwrap_or(during))
            }
        }
    })?;
    answer(call.source.json, || &why, || why.to_string())
}

pub(super) fn totals(call: &TotalsCall) -> Result<()> {
    let dataset = call.source.open()?;
    let query = dataset.query().measure(call.measure.measure()).matching(&call.entry)?;
    let totals = query.totals(&call.by, call.period.within(&dataset)?)?;
    match call.source.json {
        true => answer(true, || &totals, String::new),
        false => stream(false, |format, out| totals.table().write(format, out)),
    }
}
