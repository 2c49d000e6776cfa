use std::io::{self, Read};

/// The byte order of UTF-16 text.
#[derive(Clone, Copy)]
pub(super) enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Recognises UTF-16 by its mark, or else by the zero in every other byte of mostly ASCII text.
    pub(super) fn detect(head: &[u8]) -> Option<Self> {
        let pairs = head.as_chunks::<2>().0;
        let mostly = |test: fn(&[u8; 2]) -> bool| {
            pairs.len() >= 4 && pairs.iter().filter(|pair| test(pair)).count() * 4 >= pairs.len() * 3
        };
        match head {
            [0xff, 0xfe, ..] => Some(Self::Little),
            [0xfe, 0xff, ..] => Some(Self::Big),
            _ if mostly(|&[low, high]| low != 0 && high == 0) => Some(Self::Little),
            _ if mostly(|&[high, low]| low != 0 && high == 0) => Some(Self::Big),
            _ => None,
        }
    }

    fn unit(self, pair: [u8; 2]) -> u16 {
        match self {
            Self::Little => u16::from_le_bytes(pair),
            Self::Big => u16::from_be_bytes(pair),
        }
    }
}

/// Reads UTF-16 as UTF-8.
pub(super) struct Utf16<R> {
    source: R,
    endian: Endian,
    /// Half a unit or half a surrogate pair, left from the last read.
    undecoded: Vec<u8>,
    decoded: io::Cursor<String>,
}

impl<R: Read> Utf16<R> {
    pub(super) fn new(source: R, endian: Endian) -> Self {
        Self { source, endian, undecoded: Vec::new(), decoded: io::Cursor::default() }
    }

    fn decode(&mut self) {
        let pairs = self.undecoded.as_chunks::<2>().0;
        let ends_in_half_a_pair = pairs.last().is_some_and(|&pair| (0xd800..0xdc00).contains(&self.endian.unit(pair)));
        let whole = pairs.len() - usize::from(ends_in_half_a_pair);
        let units = pairs[..whole].iter().map(|&pair| self.endian.unit(pair));
        let text = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        self.decoded = io::Cursor::new(text);
        self.undecoded.drain(..whole * 2);
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let given = self.decoded.read(buffer)?;
            if given > 0 || buffer.is_empty() {
                return Ok(given);
            }
            let taken = self.source.read(buffer)?;
            if taken == 0 {
                return Ok(0);
            }
            self.undecoded.extend_from_slice(&buffer[..taken]);
            self.decode();
        }
    }
}
