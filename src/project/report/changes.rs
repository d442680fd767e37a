//! The report's section on what changed.

use super::page::Page;
use crate::figure::changes as chart;
use crate::project::export::ChangeFigures;
use crate::text;

const LISTED_CHANGES: usize = 20;
/// A sentence names up to this many entities itself.
const NAMED_IN_SENTENCE: usize = 3;
const LISTED_LABELS: usize = 20;

pub(super) fn write(page: &mut Page, figures: &ChangeFigures) {
    let found = &figures.found;
    page.heading("changes", "What changed");
    page.paragraph(&found.summary);
    if let Some((strips, size)) = &figures.strips {
        let rows = (1..).zip(&found.changes).take(LISTED_CHANGES).map(|(number, change)| {
            let mut sentence = change.summary.clone();
            if change.entities.len() > NAMED_IN_SENTENCE {
                let labels = change.entities.iter().take(LISTED_LABELS).map(|label| text::shortened(&label.label, 60));
                let more = (change.entities.len() > LISTED_LABELS).then(|| "…".into());
                sentence += &format!("\n{}", labels.chain(more).collect::<Vec<_>>().join(" · "));
            }
            (Some(chart::ink(change)), vec![format!("{number}. {}", change.word()), sentence])
        });
        page.table(&["Change", "What, when and for whom"], rows);
        page.figure(strips, *size);
        page.aside("The first row is the whole log's rate. Each other row is an entity's share of the log.");
    }
    found.notes.iter().for_each(|note| page.alarm(note));
    if let Some((effects, size)) = &figures.effects {
        page.heading("effects", "What the calendar and the series do");
        page.list(found.effects.iter().map(|effect| &effect.summary));
        page.figure(effects, *size);
    }
}
