//! Finds a byte that is near, sixteen at a time. At that distance a call to `memchr` costs more than it saves.

use wide::u8x16;

const LANES: usize = 16;

/// Splits at the first ASCII `separator`.
#[inline(always)]
pub(crate) fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = find_byte(text.as_bytes(), separator)?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

#[inline(always)]
pub(crate) fn find_byte(bytes: &[u8], needle: u8) -> Option<usize> {
    let hits = |lanes: &[u8; LANES]| u8x16::from_array(*lanes).simd_eq(u8x16::splat(needle)).to_bitmask();
    let Some(last) = bytes.last_chunk() else { return bytes.iter().position(|&byte| byte == needle) };
    let mut at = 0;
    while let Some(lanes) = bytes[at..].first_chunk() {
        match hits(lanes) {
            0 => at += LANES,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    let found = hits(last);
    (found != 0).then(|| bytes.len() - LANES + found.trailing_zeros() as usize)
}

/// Splits at the first `separator`, which must start with an ASCII byte. `str::split_once` takes longer to set up.
#[inline]
pub(crate) fn split_at_text<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, first) = (text.as_bytes(), *separator.as_bytes().first()?);
    let mut at = find_byte(bytes, first)?;
    while !bytes[at..].starts_with(separator.as_bytes()) {
        at += 1 + find_byte(&bytes[at + 1..], first)?;
    }
    Some((text.get(..at)?, text.get(at + separator.len()..)?))
}

/// Whether each byte lies between those at its place in `lowest` and `highest`. `N` is from 16 to 32.
#[inline(always)]
pub(crate) fn is_between<const N: usize>(bytes: &[u8; N], lowest: &[u8; N], highest: &[u8; N]) -> bool {
    let fits = |at: usize| {
        let lanes = |all: &[u8; N]| u8x16::from_array(all[at..].first_chunk().copied().unwrap_or_default());
        lanes(bytes).max(lanes(lowest)).min(lanes(highest)).simd_eq(lanes(bytes))
    };
    (fits(0) & fits(N - LANES)).all()
}

/// Finds the first control character or byte that is not ASCII. In most lines of a log that is the newline.
#[inline(always)]
pub(crate) fn find_unprintable(bytes: &[u8]) -> Option<usize> {
    // As signed bytes, both kinds are less than a space.
    let (blocks, tail) = bytes.as_chunks::<{ 4 * LANES }>();
    let space = u8x16::splat(b' ').cast_signed();
    let hits = |lanes: &[u8; LANES]| u64::from(u8x16::from_array(*lanes).cast_signed().simd_lt(space).to_bitmask());
    for (index, block) in blocks.iter().enumerate() {
        let found = block.as_chunks().0.iter().rev().fold(0, |found, lanes| found << LANES | hits(lanes));
        if found != 0 {
            return Some(index * block.len() + found.trailing_zeros() as usize);
        }
    }
    Some(bytes.len() - tail.len() + tail.iter().position(|&byte| byte.cast_signed() < b' '.cast_signed())?)
}
