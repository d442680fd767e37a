//! What a column's name hints at.

/// A name as lower-case words: `pickupDateTime` and `pickup_date_time` are the same.
#[derive(Debug, Clone)]
pub struct Name(Vec<String>);

impl Name {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        let mut previous = ' ';
        for c in name.chars().take(200) {
            if c.is_uppercase() && previous.is_lowercase() {
                spaced.push(' ');
            }
            spaced.extend(c.to_lowercase());
            previous = c;
        }
        Self(spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect())
    }

    /// Whether any word is one of `words`, which are separated by spaces.
    pub fn has(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.0.iter().any(|own| own == word))
    }

    /// Whether the whole name is one of `words`.
    pub fn is(&self, words: &str) -> bool {
        self.0.len() == 1 && self.has(words)
    }

    pub fn says_date(&self) -> bool {
        self.has("date datetime datum fecha")
    }

    pub fn says_year(&self) -> bool {
        self.has("year yr jahr")
    }

    pub fn says_elapsed(&self) -> bool {
        self.has("elapsed offset ms millis milliseconds sec secs second seconds minutes hours days")
    }

    pub fn says_time(&self) -> bool {
        self.says_date()
            || self.is("t elapsed ms milliseconds sec secs seconds minutes hours days day year")
            || self.has(
                "time timestamp stamp ts epoch unix unixtime utc when created occurred zeit zeitpunkt temps tiempo",
            )
    }

    pub fn says_time_of_day(&self) -> bool {
        self.is("hour hr time clock hhmm hhmmss uhrzeit heure hora")
            || (self.has("hour time") && self.has("day occ occurred"))
    }

    /// Whether it is a time at which the event itself happened.
    pub fn says_start(&self) -> bool {
        self.has("occurred occurrence occ event start started begin created opened pickup timestamp received")
    }

    /// Whether it is a time of something other than the event.
    pub fn says_other_time(&self) -> bool {
        self.has(
            "updated update modified edited closed close end ended stop finish finished resolved completed due \
             dropoff birth dob exported loaded ingested posted reported rptd last duration",
        )
    }

    pub fn says_part_of_time(&self) -> bool {
        self.has("year yr quarter month week weekday dow dayofweek day hour minute date time timestamp")
            && !self.has("zone type")
    }

    pub fn says_id(&self) -> bool {
        self.has("id uuid guid key no nr number index phone")
    }

    pub fn says_coordinate(&self) -> bool {
        self.has("lat lon lng latitude longitude coordinate coordinates coord easting northing")
    }

    pub fn says_quantity(&self) -> bool {
        self.has(
            "count total amount price cost fare quantity qty age duration distance length weight size bytes value \
             score delay depth magnitude temperature speed injured killed",
        )
    }

    pub fn says_remark(&self) -> bool {
        self.has("note notes comment comments remark remarks message narrative summary text")
    }
}
