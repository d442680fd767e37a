use std::collections::{BTreeSet, HashMap};

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use super::*;

fn labels(messages: &[impl AsRef<str>], known: &[String]) -> Vec<String> {
    let mut miner = Miner::new(known);
    messages.iter().for_each(|message| miner.add(message.as_ref()));
    let mut templates = miner.finish();
    messages.iter().map(|message| templates.label(message.as_ref()).into()).collect()
}

fn distinct(labels: &[String]) -> Vec<String> {
    labels.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

fn word(random: &mut Random) -> String {
    (0..random.random_range(5..8)).map(|_| char::from(*b"hjklmpqrvwxz".choose(random).unwrap())).collect()
}

/// A made-up program: each format has constant words, and `#` for a value or `@` for a name.
fn program(random: &mut Random) -> Vec<Vec<String>> {
    let format = |random: &mut Random| {
        let mut words: Vec<String> = (0..random.random_range(3..8)).map(|_| word(random)).collect();
        for _ in 0..random.random_range(0..4) {
            let parameter = ["#", "#", "(#)", "id=#,", "[#]:"].choose(random).unwrap();
            words.insert(random.random_range(0..=words.len()), parameter.to_string());
        }
        for _ in 0..random.random_range(0..3) {
            words.insert(random.random_range(0..=words.len()), "@".into());
        }
        words
    };
    (0..12).map(|_| format(random)).collect()
}

/// Messages, each with the number of its format.
fn run(program: &[Vec<String>], random: &mut Random) -> (Vec<usize>, Vec<String>) {
    let mut message = |number: usize| {
        let mut fill = |part: &String| {
            let n = random.random_range(0..70_000);
            let values = [
                n.to_string(),
                format!("{n} ms"),
                format!("0x{n:x}"),
                format!("/srv/{}", word(random)),
                format!("10.0.0.1:{n}"),
            ];
            part.replace('#', values.choose(random).unwrap()).replace('@', &word(random))
        };
        (number, program[number].iter().map(&mut fill).collect::<Vec<_>>().join(" "))
    };
    (0..20 * program.len()).map(|row| message(row % program.len())).unzip()
}

#[test]
fn the_formats_of_a_random_program_are_found_in_any_order() {
    for seed in 0..20 {
        let random = &mut Random::seed_from_u64(seed);
        let program = program(random);
        let (formats, mut messages) = run(&program, random);
        let found = labels(&messages, &[]);
        assert_eq!(
            formats.iter().zip(&found).collect::<BTreeSet<_>>().len(),
            program.len(),
            "{seed}: {:#?}",
            distinct(&found)
        );
        assert_eq!(distinct(&found).len(), program.len(), "{seed}");
        messages.shuffle(random);
        assert_eq!(distinct(&labels(&messages, &[])), distinct(&found), "{seed}");
    }
}

#[test]
fn a_known_kind_keeps_its_label_and_only_a_new_kind_gets_another() {
    for seed in 0..20 {
        let random = &mut Random::seed_from_u64(seed);
        let program = program(random);
        let (formats, messages) = run(&program[1..], random);
        let first = labels(&messages, &[]);
        let known: HashMap<usize, &String> = formats.iter().map(|format| format + 1).zip(&first).collect();
        let (formats, messages) = run(&program, random);
        // A night may be too short to show by itself where the names are.
        for rows in [program.len(), messages.len()] {
            for (format, label) in formats.iter().zip(labels(&messages[..rows], &distinct(&first))) {
                assert!(known.get(format).map_or(!first.contains(&label), |known| **known == label), "{seed}: {label}");
            }
        }
    }
}

#[test]
fn values_are_masked_even_in_a_message_that_comes_once() {
    for (message, expected) in [
        ("Sent 12.5 KB to 10.0.0.1:443, 10.0.0.2:443 in 7 ms.", "Sent <#> to <#> in <#>."),
        ("Mail to ann@shop.example via relay.example bounced", "Mail to <#> via <#> bounced"),
        ("Cannot open /home/ann/tax or C:\\Users\\Ann", "Cannot open <#> or C:<#>"),
        ("\"GET /find?q=shoes&by=ann HTTP/1.1\" done", "\"GET <#>\" done"),
        ("Login user=ann password=\"open sesame\" mode=fast", "Login user=<#> password=\"<#>\" mode=fast"),
        ("session opened for user ann by (uid=0)", "session opened for user <#> by (uid=<#>)"),
        ("Table 'wages' doesn't exist", "Table '<#>' doesn't exist"),
        ("Seen ab:cd:01:ef:02:fe (deadbeef) at Fri Jun 17 07:07:00 2005", "Seen <#> at <#>"),
        ("java.io.IOException: in pool2.init()\n\tat ann.Tax", "java.io.IOException: in pool2.init()"),
        ("用户12345登录失败", "用户<#>登录失败"),
    ] {
        assert_eq!(labels(&[message], &[]), [expected]);
    }
}

#[test]
fn what_happened_is_never_a_parameter() {
    let states = ["Started", "Stopped", "Paused", "Resumed", "RUNNING", "READY"];
    let messages = states.map(|state| format!("The virtual machine 7 is {state}"));
    assert_eq!(distinct(&labels(&messages, &[])).len(), states.len());
    let messages =
        ["north", "south", "east", "west", "coast", "failed"].map(|end| format!("Nightly backup of 7: {end}"));
    assert_eq!(distinct(&labels(&messages, &[])), ["Nightly backup of <#>: <*>", "Nightly backup of <#>: failed"]);
}

#[test]
fn names_that_come_one_each_night_end_in_one_template() {
    let mut known = Vec::new();
    for name in ["ann", "bob", "cem", "dai", "eva", "flo", "gus", "ann"] {
        known = distinct(&[labels(&[format!("Door opened with card of {name}")], &known), known].concat());
    }
    assert_eq!((known.len(), known[0].as_str()), (5, "Door opened with card of <*>"));
}

#[test]
fn a_later_template_takes_no_message_from_an_earlier_one() {
    let words = ["north", "south", "east", "west", "coast"];
    let first = words.map(|word| format!("Parcel left {word} for depot"));
    let known = labels(&first, &[]);
    let later = labels(&words.map(|word| format!("Parcel left north for {word}")), &distinct(&known));
    assert!(distinct(&later).len() == 1 && later[0] != known[0]);
    assert_eq!(labels(&first, &distinct(&[&later[..], &known].concat())), known);
}

#[test]
fn messages_past_the_limit_share_one_label() {
    let random = &mut Random::seed_from_u64(0);
    let messages: Vec<String> = (0..MAX_TEMPLATES + 500).map(|_| word(random) + &word(random)).collect();
    let found = labels(&messages, &[]);
    assert_eq!(found.iter().filter(|&label| label == OTHER).count(), 500);
    assert_eq!(labels(&messages, &distinct(&found)), found);
}

#[test]
fn any_text_gets_a_label_of_one_line() {
    let pieces = [
        " ",
        " ",
        " ",
        "\n",
        "\t",
        "\0",
        "=",
        " = ",
        ":",
        "\"",
        "'",
        "(",
        ")",
        "()",
        "<",
        ">",
        "<*>",
        "<#>",
        ".",
        "...",
        "/",
        "?",
        "@",
        "-",
        "7",
        "ab",
        "ms",
        "Jun",
        "for user ",
        "key",
        "word",
        "failed",
        "é",
        "用",
        "😀",
        "\u{A0}",
        "\u{3000}",
    ];
    for seed in 0..200 {
        let random = &mut Random::seed_from_u64(seed);
        let longest = *[4, 12, 150].choose(random).unwrap();
        let mut message = || (0..random.random_range(0..longest)).map(|_| *pieces.choose(random).unwrap()).collect();
        let messages: Vec<String> = (0..20).map(|_| message()).collect();
        let found = labels(&messages, &[]);
        assert!(found.iter().all(|label| label != OTHER && !label.contains(['\n', '\0'])), "{seed}");
        assert!(labels(&messages, &distinct(&found)).iter().all(|label| label != OTHER), "{seed}");
    }
}
