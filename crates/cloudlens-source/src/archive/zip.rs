use std::io::{self, Read};

use chrono::{DateTime, NaiveDate, Utc};
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::read::{ZipFile, read_zipfile_from_stream};
use zip::result::ZipError;
use zip::{CompressionMethod, ExtraField, ZipArchive};

use super::index::{Body, Index, Member};
use crate::slice::Slice;
use crate::{ErrorKind, FileKind, Metadata, Options, Source, cache, compression, limits};

/// From 1601, where NTFS counts from, to 1970.
const NTFS_EPOCH_SECONDS: i64 = 11_644_473_600;
/// Info-ZIP's extra field for the owner.
const UNIX_OWNER_FIELD: u16 = 0x7875;

pub(crate) fn detect(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// Indexes a zip file. Contents stay where they are until they are asked for.
pub(crate) fn index(file: Slice, options: &Options) -> Result<Source, ErrorKind> {
    let file = cache::cached(file);
    let mut index = Index::default();
    let outcome = match ZipArchive::new(file.clone()) {
        Ok(archive) if archive.len() > limits::MEMBERS => Err(ErrorKind::too_many_members()),
        // The index of a zip stored inside a cut one would be taken for its own.
        Ok(mut archive) if archive.offset() == 0 => (0..archive.len())
            .try_for_each(|number| add(&mut index, &archive.by_index_raw(number).map_err(cause)?, &file)),
        _ => Err(salvage(&mut index, file, options)),
    };
    index.finish(outcome)
}

fn add(index: &mut Index, entry: &ZipFile<'_, Slice>, file: &Slice) -> Result<(), ErrorKind> {
    let Some(clean) = index.admit(&name(entry))? else { return Ok(()) };
    if entry.encrypted() {
        return Err(ErrorKind::Unsupported("it is an encrypted zip (unpack it first, with unzip)".to_owned()));
    }
    let metadata = metadata(entry);
    let packed = Packed {
        bytes: file.range(entry.data_start().ok_or_else(ErrorKind::cut_short)?, entry.compressed_size()),
        method: entry.compression(),
        len: entry.size(),
        crc: entry.crc32(),
    };
    let body = match metadata.kind {
        FileKind::File => Body::File(index.store.refer(move || packed.open())),
        FileKind::Link => {
            let mut target = Vec::new();
            packed.open()?.take(limits::PATH_BYTES as u64 + 1).read_to_end(&mut target)?;
            Body::Link(String::from_utf8_lossy(&target).into())
        }
        FileKind::Dir | FileKind::Other => Body::None,
    };
    index.insert(&clean, Member { metadata, body })
}

/// Reads a zip that has lost its index from the front, and says what stopped that.
fn salvage(index: &mut Index, mut file: Slice, options: &Options) -> ErrorKind {
    loop {
        let Ok(Some(mut entry)) = read_zipfile_from_stream(&mut file) else { break };
        let kept = compression::check_expansion(entry.compressed_size(), entry.size()).and_then(|()| {
            let Some(clean) = index.admit(&name(&entry))?.filter(|_| !entry.is_dir()) else { return Ok(()) };
            let metadata = Metadata { kind: FileKind::File, ..metadata(&entry) };
            let priority = (options.priority)(&clean, metadata.len);
            let (slot, _) = index.store.keep(entry.by_ref().take(metadata.len), metadata.len, priority);
            index.insert(&clean, Member { metadata, body: Body::File(slot) })
        });
        if let Err(refusal) = kept {
            return refusal;
        }
    }
    ErrorKind::corrupt("it is cut short, and its links were lost with its index")
}

/// Some Windows tools separate with backslashes.
fn name<R: Read>(entry: &ZipFile<'_, R>) -> String {
    let name = String::from_utf8_lossy(entry.name_raw());
    if name.contains('/') { name.into_owned() } else { name.replace('\\', "/") }
}

fn metadata<R: Read>(entry: &ZipFile<'_, R>) -> Metadata {
    let mut metadata = match entry.unix_mode() {
        Some(mode) if mode & 0o170_000 != 0 => Metadata::from_mode(mode, entry.size()),
        _ => Metadata::new(FileKind::File, entry.size()),
    };
    if entry.is_dir() {
        metadata.kind = FileKind::Dir;
    }
    for field in entry.extra_data_fields() {
        match field {
            ExtraField::ExtendedTimestamp(times) if metadata.modified.is_none() => {
                metadata.modified = times.mod_time().and_then(|seconds| DateTime::from_timestamp(seconds.into(), 0));
            }
            ExtraField::Ntfs(times) => {
                let (seconds, ticks) = (times.mtime() / 10_000_000, times.mtime() % 10_000_000);
                metadata.modified = DateTime::from_timestamp(seconds as i64 - NTFS_EPOCH_SECONDS, ticks as u32 * 100);
            }
            ExtraField::Custom(custom) if custom.header_id == UNIX_OWNER_FIELD => {
                if let [1, 4, u0, u1, u2, u3, 4, g0, g1, g2, g3] = *custom.data {
                    metadata.uid = Some(u32::from_le_bytes([u0, u1, u2, u3]));
                    metadata.gid = Some(u32::from_le_bytes([g0, g1, g2, g3]));
                }
            }
            _ => {}
        }
    }
    if metadata.modified.is_none() {
        metadata.modified = entry.last_modified().and_then(dos_time);
        metadata.coarse_time = true;
    }
    metadata
}

fn dos_time(time: zip::DateTime) -> Option<DateTime<Utc>> {
    let date = NaiveDate::from_ymd_opt(time.year().into(), time.month().into(), time.day().into())?;
    Some(date.and_hms_opt(time.hour().into(), time.minute().into(), time.second().into())?.and_utc())
}

fn cause(error: ZipError) -> ErrorKind {
    match error {
        ZipError::Io(error) => error.into(),
        other => ErrorKind::corrupt(other),
    }
}

/// Where a member's content is. The zip crate's own reader borrows the archive, so it cannot be handed out.
struct Packed {
    bytes: Slice,
    method: CompressionMethod,
    len: u64,
    crc: u32,
}

impl Packed {
    fn open(&self) -> Result<Box<dyn Read>, ErrorKind> {
        compression::check_expansion(self.bytes.len(), self.len)?;
        let content: Box<dyn Read> = match self.method {
            CompressionMethod::STORE => Box::new(self.bytes.clone()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(self.bytes.clone())),
            _ => return Err(ErrorKind::Unsupported("its zip method is not supported (unpack it first)".to_owned())),
        };
        Ok(Box::new(Checked { content: CrcReader::new(content.take(self.len)), crc: self.crc }))
    }
}

struct Checked<R> {
    content: CrcReader<R>,
    crc: u32,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buf)?;
        if count == 0 && !buf.is_empty() && self.content.crc().sum() != self.crc {
            return Err(ErrorKind::corrupt("its checksum does not match").into());
        }
        Ok(count)
    }
}
