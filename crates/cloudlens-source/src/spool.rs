use std::io::{self, Cursor, Read};
use std::rc::Rc;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use crate::{ErrorKind, limits};

/// Content beyond this is kept deflated: a log shrinks tenfold, and small files pay nothing.
const PLAIN_BYTES: u64 = 16 << 20;

/// The content of a stream, kept in memory so that it can be read again.
#[derive(Clone)]
pub(crate) struct Spool {
    plain: Shared,
    deflated: Option<Shared>,
    len: u64,
    /// What ended the stream early. Each reader meets it after the last good byte.
    failure: Option<ErrorKind>,
}

#[derive(Clone)]
struct Shared(Rc<Vec<u8>>);

impl Spool {
    /// Reads to the end, to the first error, or until about `room` bytes of memory are used.
    pub(crate) fn fill(mut reader: impl Read, expected_len: u64, room: u64) -> Self {
        let mut plain = Vec::with_capacity(expected_len.min(PLAIN_BYTES) as usize);
        let failure = reader.by_ref().take(PLAIN_BYTES).read_to_end(&mut plain).err().map(ErrorKind::from);
        let mut spool = Self { failure, ..Self::from(plain) };
        if spool.len == PLAIN_BYTES && spool.failure.is_none() {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            spool.failure = deflate(reader, &mut encoder, room.saturating_sub(PLAIN_BYTES)).err();
            let _ = encoder.try_finish(); // Writing to a `Vec` cannot fail.
            spool.len += encoder.total_in();
            spool.deflated = Some(Shared(Rc::new(std::mem::take(encoder.get_mut()))));
        }
        spool
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn memory(&self) -> u64 {
        (self.plain.0.len() + self.deflated.as_ref().map_or(0, |deflated| deflated.0.len())) as u64
    }

    pub(crate) fn failure(&self) -> Option<&ErrorKind> {
        self.failure.as_ref()
    }

    /// Marks the content as cut short if it is less than `len`.
    pub(crate) fn expecting(mut self, len: u64) -> Self {
        if self.len < len {
            self.failure.get_or_insert_with(ErrorKind::cut_short);
        }
        self
    }

    pub(crate) fn reader(&self) -> Box<dyn Read> {
        let plain = Cursor::new(self.plain.clone());
        let end = End(self.failure.clone());
        match self.deflated.clone() {
            Some(deflated) => Box::new(plain.chain(DeflateDecoder::new(Cursor::new(deflated))).chain(end)),
            None => Box::new(plain.chain(end)),
        }
    }
}

fn deflate(mut reader: impl Read, encoder: &mut DeflateEncoder<Vec<u8>>, room: u64) -> Result<(), ErrorKind> {
    while io::copy(&mut reader.by_ref().take(1 << 20), encoder)? > 0 {
        if PLAIN_BYTES + encoder.total_in() > limits::FILE_BYTES {
            return Err(ErrorKind::larger_than(limits::FILE_BYTES));
        }
        if encoder.total_out() > room {
            let limit = limits::in_words(limits::ESSENTIAL_BYTES);
            return Err(ErrorKind::TooLarge(format!("it needs more than the limit of {limit} of memory")));
        }
    }
    Ok(())
}

impl From<Vec<u8>> for Spool {
    fn from(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, plain: Shared(Rc::new(bytes)), deflated: None, failure: None }
    }
}

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

struct End(Option<ErrorKind>);

impl Read for End {
    fn read(&mut self, _buf: &mut [u8]) -> io::Result<usize> {
        self.0.clone().map_or(Ok(0), |failure| Err(failure.into()))
    }
}
