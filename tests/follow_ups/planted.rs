//! Ten worlds whose rates move, none of which may pass for follow-ups.

use crate::only_if;
use crate::world::{Event, NEW_KIND};

pub struct Planted {
    pub name: &'static str,
    pub multiplier: fn(Event) -> f64,
}

pub const WORLDS: [Planted; 10] = [
    Planted { name: "Steady", multiplier: Event::usual },
    Planted {
        name: "Outage of 2 days",
        multiplier: |event| event.usual() * only_if(!(30.4..32.4).contains(&event.day())),
    },
    Planted {
        name: "Outage of 9 days",
        multiplier: |event| event.usual() * only_if(!(20.7..29.7).contains(&event.day())),
    },
    Planted { name: "The rate halves", multiplier: |event| event.usual() * if event.day() < 45.0 { 1.0 } else { 0.5 } },
    Planted { name: "Fivefold growth", multiplier: |event| event.usual() * 0.4 * 5_f64.powf(event.day() / 84.0) },
    Planted {
        name: "A kind is renamed",
        multiplier: |event| only_if(event.kind != if event.day() < 37.5 { NEW_KIND } else { 0 }),
    },
    Planted {
        name: "A kind exists for 4 days",
        multiplier: |event| {
            if event.kind == NEW_KIND { 2.5 * only_if((50.0..54.0).contains(&event.day())) } else { 1.0 }
        },
    },
    Planted {
        name: "A site closes",
        multiplier: |event| event.usual() * only_if(event.site != 2 || event.day() < 52.0),
    },
    Planted {
        name: "A site triples",
        multiplier: |event| event.usual() * if event.site == 4 && event.day() >= 40.0 { 3.0 } else { 1.0 },
    },
    Planted {
        name: "Opens at 08:45",
        multiplier: |event| event.usual() * 2.5 * only_if((8.75..17.25).contains(&(event.hour % 24.0))),
    },
];
