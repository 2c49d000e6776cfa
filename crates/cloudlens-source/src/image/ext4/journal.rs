//! Replays a JBD2 journal in memory, as the kernel would on the next mount.

use std::collections::HashMap;
use std::io;

use super::{Geometry, crc32c, journal_file};
use crate::image::bytes::{be16, be32, be64, wide};
use crate::slice::{Device, Slice};
use crate::{ErrorKind, Warning};

const MAGIC: u32 = 0xc03b_3998;
const HEADER_BYTES: usize = 12;
const UUID_BYTES: usize = 16;

const DESCRIPTOR_BLOCK: u32 = 1;
const COMMIT_BLOCK: u32 = 2;
const SUPERBLOCK_V2: u32 = 4;
const REVOKE_BLOCK: u32 = 5;

const IS_64_BIT: u32 = 0x2;
const CHECKSUM_V2: u32 = 0x8;
const CHECKSUM_V3: u32 = 0x10;
const FAST_COMMITS: u32 = 0x20;
const KNOWN_FEATURES: u32 = 0x3f;
const DEFAULT_FAST_COMMIT_BLOCKS: u32 = 256;

const TAG_ESCAPED: u16 = 0x1;
const TAG_SAME_UUID: u16 = 0x2;
const TAG_LAST: u16 = 0x8;

/// The device as it is once every committed transaction has been written.
pub(super) struct Replay {
    device: Slice,
    block_bytes: u64,
    /// The newest copy of each block that the journal has.
    copies: HashMap<u64, BlockCopy>,
    has_fast_commits: bool,
}

#[derive(Clone, Copy)]
struct BlockCopy {
    at: u64,
    /// The block starts with the journal's magic number, which was blanked in the copy.
    escaped: bool,
}

impl Replay {
    pub(super) fn of(device: &Slice, geometry: &Geometry) -> Result<Self, ErrorKind> {
        let mut log = Log::open(device, geometry)?;
        let mut copies = HashMap::new();
        while let Some(transaction) = log.next_transaction()? {
            copies.extend(transaction.written);
            for block in &transaction.revoked {
                copies.remove(block);
            }
        }
        let has_fast_commits = log.features & FAST_COMMITS != 0;
        Ok(Self { device: device.clone(), block_bytes: geometry.block_bytes, copies, has_fast_commits })
    }

    pub(super) fn warning(&self) -> Warning {
        let text = "it was not shut down cleanly, or is in use; its journal was replayed in memory";
        if self.has_fast_commits {
            Warning::loss(format!("{text}, but not its fast commits, so the last seconds may be missing"))
        } else {
            Warning::remark(text)
        }
    }
}

impl Device for Replay {
    fn read_at(&self, mut offset: u64, mut buf: &mut [u8]) -> io::Result<()> {
        while !buf.is_empty() {
            let (block, within) = (offset / self.block_bytes, offset % self.block_bytes);
            let (now, later) = buf.split_at_mut(buf.len().min((self.block_bytes - within) as usize));
            let copy = self.copies.get(&block).copied().unwrap_or(BlockCopy { at: block, escaped: false });
            self.device.read_at(copy.at.saturating_mul(self.block_bytes).saturating_add(within), now)?;
            if copy.escaped {
                now.iter_mut().zip(MAGIC.to_be_bytes().iter().skip(within as usize)).for_each(|(to, from)| *to = *from);
            }
            offset += now.len() as u64;
            buf = later;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Transaction {
    written: Vec<(u64, BlockCopy)>,
    revoked: Vec<u64>,
}

/// A cursor on the journal's ring of blocks.
struct Log<'a> {
    device: &'a Slice,
    geometry: &'a Geometry,
    inode: Vec<u8>,
    features: u32,
    checksum_seed: u32,
    ring: std::ops::Range<u32>,
    position: u32,
    /// What is left of one turn round the ring.
    blocks_left: u32,
    sequence: u32,
}

impl<'a> Log<'a> {
    fn open(device: &'a Slice, geometry: &'a Geometry) -> Result<Self, ErrorKind> {
        let inode = geometry.journal_inode(device)?;
        let superblock = geometry.block(device, journal_file::locate(device, geometry, &inode, 0)?)?;
        let features = if be32(&superblock, 4) == SUPERBLOCK_V2 { be32(&superblock, 0x28) } else { 0 };
        let reserved = match be32(&superblock, 0x54) {
            _ if features & FAST_COMMITS == 0 => 0,
            0 => DEFAULT_FAST_COMMIT_BLOCKS,
            blocks => blocks,
        };
        let ring = be32(&superblock, 0x14)..be32(&superblock, 0x10).saturating_sub(reserved);
        let start = be32(&superblock, 0x1c);
        let is_sound = be32(&superblock, 0) == MAGIC
            && u64::from(be32(&superblock, 0xc)) == geometry.block_bytes
            && u64::from(ring.end) <= journal_file::MAX_BLOCKS
            && (start == 0 || ring.contains(&start));
        if !is_sound {
            return Err(ErrorKind::corrupt("its superblock makes no sense"));
        }
        if features & !KNOWN_FEATURES != 0 {
            return Err(ErrorKind::Unsupported(format!("it has the unknown features {features:#x}")));
        }
        let checksum_seed = crc32c(!0, &superblock[0x30..][..UUID_BYTES]);
        let blocks_left = if start == 0 { 0 } else { ring.end - ring.start };
        let sequence = be32(&superblock, 0x18);
        Ok(Self { device, geometry, inode, features, checksum_seed, ring, position: start, blocks_left, sequence })
    }

    /// `None` at the first transaction that was not committed, which is where the power went.
    fn next_transaction(&mut self) -> Result<Option<Transaction>, ErrorKind> {
        let mut transaction = Transaction::default();
        let mut is_intact = true;
        while let Some(at) = self.advance()? {
            let block = self.geometry.block(self.device, at)?;
            if be32(&block, 0) != MAGIC || be32(&block, 8) != self.sequence {
                break;
            }
            let tail = block.len() - 4;
            let body = &block[..if self.has_checksums() { tail } else { block.len() }];
            match be32(&block, 4) {
                DESCRIPTOR_BLOCK => self.read_tags(&body[HEADER_BYTES..], &mut transaction)?,
                REVOKE_BLOCK => self.read_revocations(body, &mut transaction),
                COMMIT_BLOCK if self.checks_out(&block, 0x10) => {
                    self.sequence = self.sequence.wrapping_add(1);
                    let damaged = || ErrorKind::corrupt("a committed transaction fails its checksum");
                    return if is_intact { Ok(Some(transaction)) } else { Err(damaged()) };
                }
                _ => break,
            }
            is_intact &= self.checks_out(&block, tail);
        }
        Ok(None)
    }

    /// Each tag says where the next block of the journal belongs.
    fn read_tags(&mut self, mut tags: &[u8], transaction: &mut Transaction) -> Result<(), ErrorKind> {
        let is_64_bit = self.features & IS_64_BIT != 0;
        let tag_bytes = match self.features & (CHECKSUM_V2 | CHECKSUM_V3) {
            0 => 8 + 4 * usize::from(is_64_bit),
            CHECKSUM_V2 => 10 + 4 * usize::from(is_64_bit),
            _ => 16,
        };
        while let Some((tag, rest)) = tags.split_at_checked(tag_bytes) {
            let Some(at) = self.advance()? else { break };
            let flags = be16(tag, 6);
            let block = wide(if is_64_bit { be32(tag, 8) } else { 0 }, be32(tag, 0));
            transaction.written.push((block, BlockCopy { at, escaped: flags & TAG_ESCAPED != 0 }));
            if flags & TAG_LAST != 0 {
                break;
            }
            tags = if flags & TAG_SAME_UUID == 0 { rest.get(UUID_BYTES..).unwrap_or_default() } else { rest };
        }
        Ok(())
    }

    fn read_revocations(&self, block: &[u8], transaction: &mut Transaction) {
        let records = block.get(HEADER_BYTES + 4..be32(block, HEADER_BYTES) as usize).unwrap_or_default();
        if self.features & IS_64_BIT == 0 {
            transaction.revoked.extend(records.chunks_exact(4).map(|record| u64::from(be32(record, 0))));
        } else {
            transaction.revoked.extend(records.chunks_exact(8).map(|record| be64(record, 0)));
        }
    }

    /// Steps over one block, and returns its place on the device.
    fn advance(&mut self) -> Result<Option<u64>, ErrorKind> {
        let Some(left) = self.blocks_left.checked_sub(1) else { return Ok(None) };
        let at = journal_file::locate(self.device, self.geometry, &self.inode, self.position)?;
        self.blocks_left = left;
        self.position = if self.position + 1 < self.ring.end { self.position + 1 } else { self.ring.start };
        Ok(Some(at))
    }

    fn has_checksums(&self) -> bool {
        self.features & (CHECKSUM_V2 | CHECKSUM_V3) != 0
    }

    /// A checksum covers its whole block, with its own field blank.
    fn checks_out(&self, block: &[u8], field: usize) -> bool {
        let parts = [&block[..field], &[0; 4], &block[field + 4..]];
        !self.has_checksums() || parts.into_iter().fold(self.checksum_seed, crc32c) == be32(block, field)
    }
}
