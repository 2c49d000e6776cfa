//! Disk images and block devices: a container, a partition table, then a file system in each partition.

mod advice;
mod bytes;
mod ext4;
mod fat;
mod guard;
mod iso;
mod listing;
mod qcow2;
mod superblock;
mod table;
mod xfs;

use std::path::Path;

use self::advice::Place;
use self::guard::{Guarded, guard};
use self::superblock::Superblock;
use self::table::Entry;
use crate::slice::Slice;
use crate::volume::Volume;
use crate::{Content, ErrorKind, Options, Partition, Source, Tree, Warning, cache, signature};

pub(crate) fn open(path: &Path, file: Slice, options: &Options) -> Result<Source, ErrorKind> {
    let mut warnings = Vec::new();
    let is_qcow2 = file.head()?.starts_with(signature::QCOW_MAGIC);
    let disk = if is_qcow2 { guard(|| qcow2::open(path, options, &mut warnings))? } else { file };
    let disk = cache::cached(disk);

    let read = |entry: &Entry| partition(&disk, &Place { path, is_qcow2, entry });
    let table = guard(|| table::entries(&disk));
    let entries = table.as_deref().unwrap_or_default();
    let mut partitions: Vec<Partition> = entries.iter().filter_map(read).collect();
    // A hybrid ISO has a partition table as well, for booting from a USB stick.
    if partitions.is_empty() || signature::file_system(&disk.head()?) == Some("iso9660") {
        partitions.extend(read(&Entry::whole(&disk)));
    }

    let end = entries.iter().map(|entry| entry.start.saturating_add(entry.len)).max().unwrap_or(0);
    if end > disk.len() {
        warnings.push(cut_short(disk.len(), end));
    }
    if partitions.is_empty() {
        table?;
        return Err(match warnings.pop() {
            Some(warning) if warning.data_lost => ErrorKind::Corrupt(warning.text),
            _ => ErrorKind::Unsupported("it has no file system of a known type (see what `blkid` says)".to_owned()),
        });
    }
    Ok(Source { content: Content::Disk(partitions), warnings })
}

/// `None` for what holds no files: swap, a boot loader, unused space.
fn partition(disk: &Slice, place: &Place<'_>) -> Option<Partition> {
    let entry = place.entry;
    let device = disk.range(entry.start, entry.len.min(disk.len().saturating_sub(entry.start)));
    let (file_system, head) = match device.head() {
        Ok(head) => (Ok(signature::file_system(&head)?), head),
        Err(error) => (Err(ErrorKind::from(error)), Vec::new()),
    };
    let Superblock { mut label, uuid, len } = Superblock::read(file_system.clone().unwrap_or_default(), &head);
    let mut warnings = Vec::new();
    if len > entry.len {
        warnings.push(cut_short(entry.len, len));
    }
    let tree = file_system.clone().and_then(|file_system| {
        read_files(file_system, device, &mut label, &mut warnings).map_err(|cause| place.advise(cause, file_system))
    });
    Some(Partition {
        number: entry.number,
        file_system: file_system.unwrap_or("unknown"),
        label,
        uuid,
        part_label: entry.label.clone(),
        part_uuid: entry.uuid.clone(),
        tree,
        warnings,
    })
}

fn read_files(
    file_system: &str,
    device: Slice,
    label: &mut Option<String>,
    warnings: &mut Vec<Warning>,
) -> Result<Tree, ErrorKind> {
    let files = guard(|| match file_system {
        "ext4" => ext4::open(device, warnings).map(tree),
        "xfs" => xfs::open(device, warnings).map(tree),
        "vfat" => fat::open(device, label).map(tree),
        "iso9660" => iso::open(device).map(tree),
        _ => Err(ErrorKind::Unsupported(format!("{} is not supported", advice::common_name(file_system)))),
    })?;
    // A root that cannot be listed would pass for an empty one.
    files.list("/").map_err(|error| error.kind)?;
    Ok(files)
}

fn tree(volume: impl Volume + 'static) -> Tree {
    Tree::new(Guarded::new(volume))
}

fn cut_short(len: u64, expected: u64) -> Warning {
    Warning::loss(format!("the image is cut short: it has {len} of {expected} bytes, so files may be missing"))
}
