//! Questions with flags at random on logs with odd cells, and messages at random.

use eventlens::{CheckOptions, Dataset, Progress, ReadOptions};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const CELLS: [&str; 10] = ["", "NA", "0", "-3", "0.5", "1e99", "-1e99", "1e-300", "7000000000", "1,5"];
const COLUMNS: [&str; 11] = ["x", "x", "x", "y", "y", "n", "kind", "id", "message", "template", "absent"];
const SPANS: [&str; 10] = [
    "2024-03-10",
    "2024-03-10",
    "2024-03-05..2024-03-12",
    "2024-03-20..",
    "..2024-03-02",
    "..",
    "2024-03-01T00:00:00..2024-03-01T00:00:01",
    "1924..2024",
    "2024-03-12..2024-03-05",
    "soon",
];
const LENGTHS: [&str; 9] = ["1d", "1d", "2d", "1w", "1h", "1s", "1mo", "100y", "0"];

/// `EVENTLENS_FUZZ=100` makes these tests a hundred times as long.
fn rounds(usual: u64) -> u64 {
    usual * std::env::var("EVENTLENS_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

fn write_log(desk: &Desk, random: &mut Xoshiro256PlusPlus) {
    let seconds = *[1, 86_400, 30 * 86_400, 30 * 86_400, 30 * 86_400, 3_000_000_000].choose(random).unwrap();
    let oddness = *[0.0, 0.01, 0.5].choose(random).unwrap();
    let mut text = "time,kind,x,y,n,id,message\n".to_owned();
    for row in 0..*[3, 40, 600, 600].choose(random).unwrap() {
        let time = jiff::Timestamp::from_second(1_711_843_200 - random.random_range(0..=seconds)).unwrap();
        let [x, y] = [20, 3].map(|most| match random.random_bool(oddness) {
            true => CELLS.choose(random).unwrap().to_string(),
            false => random.random_range(0..most).to_string(),
        });
        let (kind, count) = (random.random_range(0..4), random.random_range(0..5));
        text += &format!("{time},k{kind},\"{x}\",\"{y}\",{count},r{row},Job {row} ended in state k{kind}\n");
    }
    std::fs::write(desk.path("odd.csv"), text).unwrap();
}

fn question(random: &mut Xoshiro256PlusPlus) -> String {
    let mut pick = |choices: &[&str]| choices.choose(random).unwrap().to_string();
    let sum = format!("--sum {}", pick(&COLUMNS));
    let mean = format!("--mean {}", pick(&COLUMNS));
    let share = format!("--share '{}{}'", pick(&COLUMNS), pick(&[">=1", "<0", "=k1", "!=0", "=", ">x"]));
    let ratio = format!("--ratio {}/{}", pick(&COLUMNS), pick(&COLUMNS));
    let measure = pick(&["", &sum, &mean, &share, &ratio]);
    let entry = pick(&["", "", "", "--entry kind=k1", "--entry x=0"]);
    let level = pick(&["", "", "--level 0.5", "--level 0.999", "--level 1"]);
    let against = format!("--against {}", pick(&SPANS));
    let against = pick(&["", "", &against, "--against-entry kind=k2"]);
    let wanted = pick(&["", "--direction down", "--at-least 5", "--mute kind=k0"]);
    let questions = [
        format!("changes odd.csv {measure} {entry} {}", pick(&["", "--top 1", "--from 2024-03-10"])),
        format!("why odd.csv {measure} {entry} --during {} {against}", pick(&SPANS)),
        format!("totals odd.csv {measure} {entry} --by {}", pick(&["kind", "kind,y", "template", "id"])),
        format!("forecast odd.csv {} {entry} {level} --horizon {}", pick(&["", &sum, "--by kind"]), pick(&LENGTHS)),
        format!("check odd.csv {measure} {wanted} {level} --last {}", pick(&LENGTHS)),
    ];
    let question = pick(&questions.each_ref().map(String::as_str));
    format!("{question} {}", pick(&["", "", "--count n", "--templates none", "--modes kind,template", "--blank keep"]))
}

#[test]
fn questions_at_random_are_answered_or_refused() {
    let desk = Desk::new();
    let rounds = rounds(40);
    let mut answered = 0;
    for seed in 0..rounds {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        write_log(&desk, random);
        for line in (0..5).map(|_| question(random)) {
            let output = desk.run(&line);
            let [answer, complaint] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
            let has_no_number = answer.split(|c: char| !c.is_alphabetic()).any(|word| ["NaN", "inf"].contains(&word));
            match output.status.code() {
                Some(0 | 3) if !answer.is_empty() && !has_no_number => answered += 1,
                Some(1 | 2) if answer.is_empty() && complaint.contains("error: ") => {}
                code => panic!("seed {seed}: {line}: {code:?}\n{answer}{complaint}"),
            }
        }
    }
    assert!(answered > rounds, "too few questions got past the first checks: {answered}");
}

#[test]
fn any_messages_get_templates_by_which_their_rows_are_known_again() {
    const PIECES: &str = "user|for|failed|name=|ann|10.0.0.1:443|/tmp/a b|<*>|<#>|'x'|7 ms|(|火|on|user|ann|\"|,|\t|\n|é|-|:|.|/|24|1e308|]|{|\\";
    let (desk, pieces) = (Desk::new(), Vec::from_iter(PIECES.split('|')));
    for seed in 0..rounds(30) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut text = "time,text\n".to_owned();
        for row in 0..200 {
            let message: String = (0..random.random_range(0..7))
                .flat_map(|_| [*pieces.choose(random).unwrap(), [" ", " ", ""].choose(random).unwrap()])
                .collect();
            text += &format!("{},\"{}\"\n", 1_709_251_200 + 420 * row, message.replace('"', "\"\""));
        }
        let file = desk.path("odd.csv");
        std::fs::write(&file, text).unwrap();
        let (mut options, progress) = (ReadOptions::default(), Progress::new());
        (options.templates, options.modes, options.delimiter) =
            (Some("text".into()), vec!["template".into()], Some(','));
        let dataset = Dataset::read(&file, &options, &progress).unwrap();
        let again = dataset.check([&file], None, &CheckOptions::default(), &progress).unwrap();
        assert_eq!(again.already_held, dataset.log().event_count(), "seed {seed}");
    }
}
