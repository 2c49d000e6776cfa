//! MBR and GPT partition tables.

use gpt::disk::LogicalBlockSize;
use mbrman::MBR;

use crate::slice::Slice;
use crate::{ErrorKind, signature};

const SECTOR_BYTES: u64 = 512;
const GPT_ENTRY_BYTES: u32 = 128;
/// Linux shows no more than this on one disk.
const MAX_PARTITIONS: usize = 256;
const MAX_GPT_ENTRIES: u32 = 16_384;

/// A range of a disk that may hold a file system.
pub(super) struct Entry {
    pub(super) number: Option<u32>,
    pub(super) start: u64,
    pub(super) len: u64,
    pub(super) label: Option<String>,
    pub(super) uuid: Option<String>,
}

impl Entry {
    pub(super) fn whole(disk: &Slice) -> Self {
        Self { number: None, start: 0, len: disk.len(), label: None, uuid: None }
    }
}

/// The partitions of a disk. It has none if it has no table.
pub(super) fn entries(disk: &Slice) -> Result<Vec<Entry>, ErrorKind> {
    let head = disk.head()?;
    if !signature::has_partition_table(&head) {
        return Ok(Vec::new());
    }
    // A disk that went back to MBR can keep its old GPT header, so the MBR has to point to it.
    let is_gpt = head[446..510].chunks(16).any(|entry| entry[4] == 0xee);
    let sector =
        if signature::has(&head, 4096, b"EFI PART") { LogicalBlockSize::Lb4096 } else { LogicalBlockSize::Lb512 };
    let mut entries = if is_gpt { gpt_entries(disk.clone(), sector) } else { mbr_entries(disk.clone()) }?;
    entries.retain(|entry| entry.start > 0);
    entries.truncate(MAX_PARTITIONS);
    Ok(entries)
}

fn gpt_entries(mut disk: Slice, sector: LogicalBlockSize) -> Result<Vec<Entry>, ErrorKind> {
    let header = gpt::header::read_header_from_arbitrary_device(&mut disk, sector).map_err(damaged)?;
    if header.part_size != GPT_ENTRY_BYTES || header.num_parts > MAX_GPT_ENTRIES {
        return Err(damaged("its size makes no sense"));
    }
    let partitions = gpt::partition::file_read_partitions(&mut disk, &header, sector).map_err(damaged)?;
    let entries =
        partitions.into_iter().filter(|(_, partition)| partition.is_used()).map(|(number, partition)| Entry {
            number: Some(number),
            start: partition.first_lba.saturating_mul(sector.into()),
            len: partition.last_lba.saturating_add(1).saturating_sub(partition.first_lba).saturating_mul(sector.into()),
            uuid: Some(partition.part_guid.to_string()),
            label: Some(partition.name).filter(|name| !name.is_empty()),
        });
    Ok(entries.collect())
}

fn mbr_entries(mut disk: Slice) -> Result<Vec<Entry>, ErrorKind> {
    let mbr = MBR::read_from(&mut disk, SECTOR_BYTES as u32).map_err(damaged)?;
    let disk_id = u32::from_le_bytes(mbr.header.disk_signature);
    let used = mbr.iter().filter(|(_, partition)| partition.is_used() && !partition.is_extended());
    let entries = used.map(|(number, partition)| Entry {
        number: u32::try_from(number).ok(),
        start: u64::from(partition.starting_lba) * SECTOR_BYTES,
        len: u64::from(partition.sectors) * SECTOR_BYTES,
        label: None,
        uuid: Some(format!("{disk_id:08x}-{number:02x}")),
    });
    Ok(entries.collect())
}

fn damaged(cause: impl std::fmt::Display) -> ErrorKind {
    ErrorKind::corrupt(format!("the partition table is unreadable: {cause}"))
}
