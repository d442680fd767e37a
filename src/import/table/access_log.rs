//! The common and combined formats of Apache and nginx, with or without the virtual host.

use std::net::IpAddr;

use super::words::{is_digits, take_quoted, take_word};

pub const NAMES: [&str; 12] =
    ["time", "client", "method", "path", "status", "bytes", "referrer", "agent", "user", "host", "query", "extra"];

/// `192.0.2.1 - ann [02/Mar/2024:16:57:00 +0000] "GET /shop?page=2 HTTP/1.1" 200 512 "-" "curl/8.5"`
pub fn cells(line: &str) -> Option<[&str; 12]> {
    // A user's name may hold a bracket, but no bare quote.
    let (head, rest) = line.split_at(line.find("] \"")?);
    let (who, time) = head.rsplit_once(" [")?;
    let [host, client, user] = split_who(who)?;
    let mut rest = &rest[2..];
    let request = take_quoted(&mut rest)?;
    let status = take_word(&mut rest).filter(|&status| status == "-" || (status.len() == 3 && is_digits(status)))?;
    let bytes = take_word(&mut rest)?;
    let referrer = take_quoted(&mut rest).unwrap_or_default();
    let agent = take_quoted(&mut rest).unwrap_or_default();
    // A client that sent no proper request is logged too. It gets the dash that servers write for "none".
    let is_method = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
    let (method, target) =
        request.split_once(' ').filter(|(method, _)| !method.is_empty() && is_method(method)).unwrap_or(("-", "-"));
    let target = target.rsplit_once(" HTTP/").map_or(target, |(target, _)| target);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Some([time, client, method, path, status, bytes, referrer, agent, user, host, query, rest])
}

/// The virtual host, the client and the user. Only the user may hold spaces, so the fields are counted from the left.
fn split_who(mut rest: &str) -> Option<[&str; 3]> {
    let mut words = rest.split(' ');
    let has_host = match [(); 4].map(|()| words.next()) {
        [Some(first), Some(second), Some(third), Some(_)] if !first.ends_with(',') => {
            third == "-" || second.trim_end_matches(',').parse::<IpAddr>().is_ok()
        }
        _ => false,
    };
    let host = if has_host { take_word(&mut rest)? } else { "" };
    // Proxies list the addresses that they forward for, with commas. The client's is the first.
    let mut address = take_word(&mut rest)?;
    let client = address.split(',').next()?;
    while address.ends_with(',') {
        address = take_word(&mut rest)?;
    }
    let _identity = take_word(&mut rest)?;
    Some([host, client, if matches!(rest, "" | "\"\"") { "-" } else { rest }])
}
