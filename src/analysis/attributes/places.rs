//! Where entities are on the ground, from columns of latitude and longitude.

use crate::events::{Column, EventLog, numbers_among};
use crate::math::stats::median;

/// Columns are a mode's own if an entity's events lie this much closer to its middle than to the log's.
const MOST_SPREAD: f64 = 0.5;
/// Near a pole a degree of longitude would shrink to nothing.
const LEAST_SQUEEZE: f64 = 0.2;

/// The places of one mode's entities.
#[derive(Debug, Clone)]
pub(crate) struct Places {
    /// The columns of latitude and of longitude, among those of the rows that are no modes. The kept ones come first there.
    pub columns: [usize; 2],
    /// East and north, in degrees of latitude, so that shapes are true in the middle of the area.
    pub points: Vec<Option<[f64; 2]>>,
}

impl Places {
    /// The columns of latitude and longitude whose names are otherwise alike, such as `start_lat` and `start_lng`.
    pub fn column_pairs(log: &EventLog) -> Vec<[usize; 2]> {
        let with = |words: &'static [&str]| {
            log.rows.others().iter().enumerate().filter_map(move |(index, column)| {
                let name = column.name.to_lowercase();
                let (at, word) = words.iter().find_map(|word| Some((name.rfind(word)?, word)))?;
                Some((index, [&name[..at], &name[at + word.len()..]].concat()))
            })
        };
        let partner = |(north, rest): (usize, String)| {
            let mut easts = with(&["longitude", "longitud", "long", "lng", "lon"]);
            easts.find(|east| east.1 == rest).map(|east| [north, east.0])
        };
        with(&["latitude", "latitud", "lat"]).filter_map(partner).collect()
    }

    /// `None` if no pair of columns says where this mode's entities are.
    pub fn find(log: &EventLog, mode: usize) -> Option<Self> {
        let tried = Self::column_pairs(log).into_iter().filter_map(|columns| Self::from_columns(log, mode, columns));
        tried.filter(|(spread, _)| *spread < MOST_SPREAD).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, places)| places)
    }

    /// With how far the events lie from their entities, as a part of how far they lie from the log's middle.
    fn from_columns(log: &EventLog, mode: usize, columns: [usize; 2]) -> Option<(f64, Self)> {
        let [north, east]: [&Column; 2] = columns.map(|column| &log.rows.others()[column]);
        let latitudes = north.numbers()?;
        let longitudes = east.numbers()?;
        let mut by_entity = vec![Vec::new(); log.modes[mode].labels.len()];
        let labels = &log.rows.columns[log.column_of(mode)];
        // A label may have too few events to be in the model's sample.
        let entities = numbers_among(&labels.values, &log.modes[mode].labels);
        for (row, entity) in labels.ids.iter().enumerate().filter_map(|(row, &id)| Some((row, entities[id as usize]?)))
        {
            let place = longitudes[east.ids[row] as usize].zip(latitudes[north.ids[row] as usize]);
            // Exports write 0, 0 for a place that is not known.
            let is_real = |&(x, y): &(f64, f64)| x.abs() <= 360.0 && y.abs() <= 90.0 && (x, y) != (0.0, 0.0);
            by_entity[entity].extend(place.filter(is_real).map(<[f64; 2]>::from));
        }
        let middle = |places: &[[f64; 2]]| {
            (!places.is_empty()).then(|| [0, 1].map(|axis| median(places.iter().map(|place| place[axis]))))
        };
        let points: Vec<_> = by_entity.iter().map(|places| middle(places)).collect();
        let centre = middle(&points.iter().flatten().copied().collect::<Vec<_>>())?;
        let distances = |places: &[[f64; 2]], to: [f64; 2]| {
            // The root keeps a few stray places from deciding.
            places.iter().map(|place| (place[0] - to[0]).hypot(place[1] - to[1]).sqrt()).sum::<f64>()
        };
        let within: f64 = by_entity.iter().zip(&points).filter_map(|(all, own)| Some(distances(all, (*own)?))).sum();
        let overall: f64 = by_entity.iter().map(|all| distances(all, centre)).sum();
        let squeeze = centre[1].to_radians().cos().max(LEAST_SQUEEZE);
        let points = points.into_iter().map(|point| point.map(|[x, y]| [x * squeeze, y])).collect();
        Some(((within / overall).powi(2), Self { columns, points }))
    }
}
