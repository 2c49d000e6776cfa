//! Finds the blocks of the journal, a file that has no name by which ext4-view could open it.

use super::Geometry;
use crate::ErrorKind;
use crate::image::bytes::{le16, le32, wide};
use crate::slice::Slice;

const USES_EXTENTS: u32 = 0x8_0000;
const EXTENT_MAGIC: u16 = 0xf30a;
const EXTENT_BYTES: usize = 12;
/// An extent longer than this is one that was allocated and not yet written.
const UNWRITTEN: u16 = 32_768;
const DIRECT_BLOCKS: usize = 12;
/// The most that mke2fs gives a journal.
pub(super) const MAX_BLOCKS: u64 = 10_240_000;

/// Where on the device a block of the journal is.
pub(super) fn locate(device: &Slice, geometry: &Geometry, inode: &[u8], block: u32) -> Result<u64, ErrorKind> {
    let root = inode[0x28..0x64].to_vec();
    let found = if le32(inode, 0x20) & USES_EXTENTS == 0 {
        through_block_map(device, geometry, &root, block as usize)?
    } else {
        through_extents(device, geometry, root, block)?
    };
    found.filter(|&found| found != 0).ok_or_else(|| ErrorKind::corrupt("it has a hole"))
}

fn through_extents(
    device: &Slice,
    geometry: &Geometry,
    mut node: Vec<u8>,
    block: u32,
) -> Result<Option<u64>, ErrorKind> {
    const MAX_DEPTH: usize = 5;
    for _ in 0..=MAX_DEPTH {
        let entries = node.chunks_exact(EXTENT_BYTES).skip(1).take(le16(&node, 2).into());
        let entry = entries.take_while(|entry| le32(entry, 0) <= block).last();
        let Some(entry) = entry.filter(|_| le16(&node, 0) == EXTENT_MAGIC) else { break };
        if le16(&node, 6) == 0 {
            let (within, len) = (block - le32(entry, 0), le16(entry, 4));
            let len = if len > UNWRITTEN { len - UNWRITTEN } else { len };
            return Ok(
                (within < u32::from(len)).then(|| wide(le16(entry, 6).into(), le32(entry, 8)) + u64::from(within))
            );
        }
        node = geometry.block(device, wide(le16(entry, 8).into(), le32(entry, 4)))?;
    }
    Ok(None)
}

/// ext3's map: twelve direct blocks, then trees of one, two and three levels.
fn through_block_map(device: &Slice, geometry: &Geometry, root: &[u8], block: usize) -> Result<Option<u64>, ErrorKind> {
    let Some(mut rest) = block.checked_sub(DIRECT_BLOCKS) else { return Ok(Some(le32(root, 4 * block).into())) };
    let fan_out = geometry.block_bytes as usize / 4;
    for levels in 1..=3 {
        if let Some(beyond) = rest.checked_sub(fan_out.saturating_pow(levels)) {
            rest = beyond;
            continue;
        }
        let mut number = le32(root, 4 * (DIRECT_BLOCKS - 1 + levels as usize));
        for level in (0..levels).rev() {
            number = le32(&geometry.block(device, number.into())?, 4 * (rest / fan_out.pow(level) % fan_out));
        }
        return Ok(Some(number.into()));
    }
    Ok(None)
}
