//! One spelling for each JSON number, so that `200`, `200.0` and `2e2` are one label.

use std::borrow::Cow;

/// A number that would need more zeros than this keeps an exponent.
const MAX_ZEROS: i64 = 30;

/// Works on the digits, since a float would round a long id. `number` is valid JSON.
pub fn canonical(number: &str) -> Cow<'_, str> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, ""));
    if exponent.is_empty() {
        let short = if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number };
        return if short == "-0" { "0" } else { short }.into();
    }
    let Ok(exponent) = exponent.parse::<i32>() else { return number.into() };
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let significant = all.trim_start_matches('0');
    // The number of digits before the point.
    let point = significant.len() as i64 - fraction.len() as i64 + i64::from(exponent);
    let digits = significant.trim_end_matches('0');
    let zeros = |count: i64| "0".repeat(count as usize);
    match point - digits.len() as i64 {
        _ if digits.is_empty() => "0".into(),
        after if after > MAX_ZEROS || point < -MAX_ZEROS => format!("{sign}{digits}e{after}").into(),
        after @ 0.. => format!("{sign}{digits}{}", zeros(after)).into(),
        _ if point <= 0 => format!("{sign}0.{}{digits}", zeros(-point)).into(),
        _ => format!("{sign}{}.{}", &digits[..point as usize], &digits[point as usize..]).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn the_spellings_of_a_number_agree_with_how_rust_prints_it() {
        for digits in ["0", "-0.0", "2", "200", "200.0", "-1.50", "0.0250", "10.01", "123456"] {
            for exponent in ["", "e0", "E+2", "e-1", "e-7", "e12"] {
                let number = format!("{digits}{exponent}");
                assert_eq!(canonical(&number), (number.parse::<f64>().unwrap() + 0.0).to_string(), "{number}");
            }
        }
        assert_eq!(canonical("7000000000000000001.0"), "7000000000000000001");
        assert_eq!([canonical("1.50e300"), canonical("15E+299")], ["15e299"; 2]);
        assert_eq!(canonical("1e99999999999"), "1e99999999999");
    }
}
