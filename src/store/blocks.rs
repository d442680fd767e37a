//! The body of a file from format 2 on: its records, and then the long lists that were left out of them.
//!
//! Those lists are cut into blocks that threads pack and unpack side by side. A block holds the first bytes of
//! all its numbers, then their second bytes, and so on, since most of those barely vary.

use std::io::{self, BufWriter};

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::{Refusal, decode, v2, v3};

const BLOCK: usize = 1 << 16;
const LEVEL: i32 = 1;
/// The most events, each with the most modes.
const MOST_NUMBERS: u64 = 800_000_000;

/// A long list as it is saved. One that mostly rises is kept as the differences of its bits.
pub(super) enum List<'a> {
    Times(&'a [f64]),
    Rising(&'a [u32]),
    Labels(&'a [u32]),
    Counts(&'a [f32]),
    Amounts(&'a [f64]),
    Hashes(&'a [u64]),
}

trait Number: Copy + Default + Send + Sync {
    fn bits(self) -> u64;
    fn of_bits(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($number:ty: $bits:expr, $of_bits:expr;)*) => {$(
        impl Number for $number {
            fn bits(self) -> u64 {
                $bits(self)
            }

            fn of_bits(bits: u64) -> Self {
                $of_bits(bits)
            }
        }
    )*};
}

numbers! {
    f64: f64::to_bits, f64::from_bits;
    u64: u64::from, u64::from;
    u32: u64::from, |bits| bits as u32;
    f32: |number: f32| number.to_bits().into(), |bits| f32::from_bits(bits as u32);
}

/// The `lists` must be in the order of [`unpack`].
pub(super) fn pack(records: &v3::File, lists: &[List]) -> io::Result<Vec<Vec<u8>>> {
    let pack_records = || {
        let mut packed = BufWriter::with_capacity(1 << 16, zstd::Encoder::new(Vec::new(), LEVEL)?);
        rmp_serde::encode::write_named(&mut packed, records).map_err(io::Error::other)?;
        packed.into_inner().map_err(io::IntoInnerError::into_error)?.finish()
    };
    let pack_list = |list: &List| match *list {
        List::Times(numbers) => pack_list(numbers, true),
        List::Rising(numbers) => pack_list(numbers, true),
        List::Labels(numbers) => pack_list(numbers, false),
        List::Counts(numbers) => pack_list(numbers, false),
        List::Amounts(numbers) => pack_list(numbers, false),
        List::Hashes(numbers) => pack_list(numbers, false),
    };
    let (records, lists) = rayon::join(pack_records, || lists.iter().map(pack_list).collect::<io::Result<Vec<_>>>());
    Ok([with_length(&records?)].into_iter().chain(lists?.into_iter().flatten()).collect())
}

/// The bytes of a block follow their count.
pub(super) fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes(), bytes].concat()
}

fn pack_list<T: Number>(numbers: &[T], rises: bool) -> io::Result<Vec<Vec<u8>>> {
    let pack_block = |numbers: &[T]| {
        let mut last = 0;
        let stored = |number: &T| {
            number.bits().wrapping_sub(if rises { std::mem::replace(&mut last, number.bits()) } else { 0 })
        };
        let stored: Vec<u64> = numbers.iter().map(stored).collect();
        let mut planes = Vec::with_capacity(size_of_val(numbers));
        (0..size_of::<T>()).for_each(|byte| planes.extend(stored.iter().map(|bits| (bits >> (8 * byte)) as u8)));
        Ok(with_length(&zstd::bulk::compress(&planes, LEVEL)?))
    };
    let blocks: Vec<Vec<u8>> = numbers.par_chunks(BLOCK).map(pack_block).collect::<io::Result<_>>()?;
    Ok([(numbers.len() as u64).to_le_bytes().into()].into_iter().chain(blocks).collect())
}

pub(super) fn unpack(body: &[u8]) -> Result<v3::File, Refusal> {
    with_lists(body, |file: &mut v3::File, body| {
        take_events_and_model(&mut file.log, &mut file.fit, body)?;
        for rows in [&mut file.rows].into_iter().chain(&mut file.ahead) {
            rows.times = take_list(body, true)?;
            rows.lines = take_list(body, true)?;
            rows.file_ids = take_list(body, false)?;
            rows.digests = take_list(body, false)?;
            if let Some(counts) = &mut rows.counts {
                *counts = take_list(body, false)?;
            }
            for column in &mut rows.columns {
                column.ids = take_list(body, false)?;
            }
        }
        Ok(())
    })
}

pub(super) fn unpack_v2(body: &[u8]) -> Result<v2::File, Refusal> {
    with_lists(body, |file: &mut v2::File, body| take_events_and_model(&mut file.log, &mut file.fit, body))
}

/// If no lists follow the records, they must hold those themselves.
fn with_lists<File: DeserializeOwned>(
    mut body: &[u8],
    take_lists: impl FnOnce(&mut File, &mut &[u8]) -> Result<(), Refusal>,
) -> Result<File, Refusal> {
    let mut file = decode(&mut zstd::Decoder::with_buffer(take_block(&mut body)?).map_err(Refusal::because)?)?;
    if !body.is_empty() {
        take_lists(&mut file, &mut body)?;
    }
    if body.is_empty() { Ok(file) } else { Err("it has more lists than it needs".into()) }
}

fn take_events_and_model(log: &mut v2::Log, fit: &mut v2::Fit, body: &mut &[u8]) -> Result<(), Refusal> {
    let v2::Log { times, lines, entry, entries, kept, .. } = log;
    *times = take_list(body, true)?;
    for rising in [lines, entry] {
        *rising = take_list(body, true)?;
    }
    entries.entities = take_list(body, false)?;
    for column in kept.columns.iter_mut().chain(&mut kept.file) {
        column.ids = take_list(body, false)?;
    }
    for term in [&mut fit.model].into_iter().chain(&mut fit.before_last_pass).flat_map(|model| &mut model.terms) {
        if let v2::Term::Background(term) = term {
            term.entry_counts = take_list(body, false)?;
        }
    }
    Ok(())
}

fn take_count(body: &mut &[u8]) -> Result<u64, Refusal> {
    let (count, rest) = body.split_first_chunk().ok_or("it is cut short")?;
    *body = rest;
    Ok(u64::from_le_bytes(*count))
}

fn take_block<'a>(body: &mut &'a [u8]) -> Result<&'a [u8], Refusal> {
    let length = usize::try_from(take_count(body)?).ok();
    Ok(length.and_then(|length| body.split_off(..length)).ok_or("it is cut short")?)
}

/// The words whose bytes lie in four planes.
#[inline(always)]
fn words(planes: &[u8]) -> impl Iterator<Item = u64> {
    let length = planes.len() / 4;
    let [a, b, c, d] = [0, 1, 2, 3].map(|byte| planes[byte * length..][..length].iter());
    a.zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| u32::from_le_bytes([a, b, c, d]).into())
}

fn take_list<T: Number>(body: &mut &[u8], rises: bool) -> Result<Vec<T>, Refusal> {
    let count = Some(take_count(body)?).filter(|&count| count <= MOST_NUMBERS).ok_or("a list is too long")? as usize;
    let blocks: Vec<&[u8]> = (0..count.div_ceil(BLOCK)).map(|_| take_block(body)).collect::<Result<_, _>>()?;
    let mut numbers = vec![T::default(); count];
    numbers.par_chunks_mut(BLOCK).zip(blocks).try_for_each(|(numbers, block)| {
        let planes = zstd::bulk::decompress(block, size_of_val(numbers)).map_err(Refusal::because)?;
        if planes.len() != size_of_val(numbers) {
            return Err(Refusal::from("a list is incomplete"));
        }
        let (low, high) = planes.split_at(4 * numbers.len());
        numbers.iter_mut().zip(words(low)).for_each(|(number, word)| *number = T::of_bits(word));
        numbers.iter_mut().zip(words(high)).for_each(|(number, word)| *number = T::of_bits(number.bits() | word << 32));
        let mut last = 0;
        for number in numbers.iter_mut().take_while(|_| rises) {
            last = number.bits().wrapping_add(last);
            *number = T::of_bits(last);
        }
        Ok(())
    })?;
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    fn round_trip<T: Number>(number: impl Fn(u64) -> T) {
        let mut rng = Seed::new(0).rng();
        for (count, rises) in [0, 1, BLOCK, 2 * BLOCK + 7].into_iter().flat_map(|count| [(count, true), (count, false)])
        {
            let numbers: Vec<T> = (0..count).map(|_| number(rng.random())).collect();
            let bytes = pack_list(&numbers, rises).unwrap().concat();
            let back: Vec<T> = take_list(&mut &bytes[..], rises).unwrap();
            assert!(back.iter().map(|number| number.bits()).eq(numbers.iter().map(|number| number.bits())));
            assert!(take_list::<T>(&mut &bytes[..bytes.len() - 1], rises).is_err());
        }
    }

    #[test]
    fn any_bits_come_back_and_a_list_that_is_cut_short_is_refused() {
        round_trip(f64::of_bits);
        round_trip(f32::of_bits);
        round_trip(u32::of_bits);
    }
}
