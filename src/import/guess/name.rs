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
        self.is("hour hr time clock hhmm hhmmss uhrzeit zeit heure hora ora orario tijd tid kl klo aika kellonaika")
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
        self.has(
            "year yr quarter month week weekday dow dayofweek day hour hr hod hourofday minute date time timestamp \
             stunde heure hora uur",
        ) && !self.has("zone type")
    }

    pub fn says_id(&self) -> bool {
        self.has("id uuid guid key no nr number index phone")
    }

    /// Whether its numbers name places, things or kinds, however they are spread.
    pub fn says_code(&self) -> bool {
        self.says_id()
            || self.says_entity()
            || self.has(
                "code type kind class category status port zip postcode district precinct ward zone region route line \
                 terminal stop store shop site unit from to",
            )
    }

    pub fn says_coordinate(&self) -> bool {
        self.has("lat lon lng latitude longitude coordinate coordinates coord easting northing")
    }

    pub fn says_quantity(&self) -> bool {
        self.has(
            "count total amount price cost fare quantity qty age duration distance length weight size bytes value \
             score delay depth magnitude temperature temp speed injured killed latency elapsed ms millis secs \
             seconds minutes mins km kg pct percent avg mean sum height width pressure humidity revenue cnt \
             gap wait lag headway",
        )
    }

    pub fn says_count(&self) -> bool {
        self.is("n num total freq frequency events calls cases hits visits views trips incidents crashes")
            || (self.has("count counts cnt anzahl occurrences") && !self.has("word retry"))
            || (self.0.len() > 1 && matches!(&self.0[0][..], "n" | "num" | "total"))
            || (self.has("number") && self.has("of"))
    }

    /// Whether it numbers the occasions that rows belong to.
    pub fn says_case(&self) -> bool {
        self.has("case incident ticket order invoice session trace request transaction report")
            && (self.says_id() || self.has("num concept"))
            && !self.has("type status kind category class code")
    }

    /// Whether it names something that is worth a map even if each is seen only for a while.
    pub fn says_entity(&self) -> bool {
        self.has("user customer client sender receiver source target device host station article item product page")
    }

    /// Whether it is the index that pandas saves with a data frame.
    pub fn says_row_number(&self) -> bool {
        self.0 == ["index", "level"] || self.is("unnamed")
    }

    pub fn says_remark(&self) -> bool {
        self.has("note notes comment comments remark remarks message narrative summary text")
    }
}
