use cloudlens_source::{Partition, Tree};

use crate::BOOT_FIRMWARE;

/// One line of /etc/fstab.
pub(crate) struct Entry {
    pub(crate) device: String,
    pub(crate) mount_point: String,
    pub(crate) file_system: String,
}

impl Entry {
    /// Whether this mounts a board's FAT boot partition. An EFI partition is FAT too, but holds no seed.
    pub(crate) fn is_boot_partition(&self) -> bool {
        self.mount_point == BOOT_FIRMWARE || (self.mount_point == "/boot" && self.file_system == "vfat")
    }

    /// Whether it mounts a block device, rather than a tmpfs or a network share.
    pub(crate) fn is_on_disk(&self) -> bool {
        self.device.contains('=') || self.device.starts_with("/dev/")
    }

    /// Whether its device is this partition.
    pub(crate) fn names(&self, partition: &Partition) -> bool {
        let by_path = self.device.strip_prefix("/dev/disk/by-").and_then(|rest| rest.split_once('/'));
        let Some((tag, wanted)) = by_path.or(self.device.split_once('=')) else {
            return self.names_by_number(partition);
        };
        let actual = match tag.to_ascii_lowercase().as_str() {
            "label" => &partition.label,
            "uuid" => &partition.uuid,
            "partlabel" => &partition.part_label,
            "partuuid" => &partition.part_uuid,
            _ => return false,
        };
        actual.as_deref().is_some_and(|actual| actual.eq_ignore_ascii_case(wanted))
    }

    /// Names such as /dev/sda2 and /dev/mmcblk0p2 end with the number, but say nothing sure of the disk.
    fn names_by_number(&self, partition: &Partition) -> bool {
        let Some(name) = self.device.strip_prefix("/dev/").filter(|name| !name.contains('/')) else { return false };
        let number = name.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        // Three letters, since a partition is `ext4` even where fstab says ext2 or ext3.
        let same_type = self.file_system == "auto" || self.file_system.get(..3) == partition.file_system.get(..3);
        number.is_some() && number == partition.number && same_type
    }
}

pub(crate) fn entries(root: &Tree) -> Vec<Entry> {
    let bytes = root.read("/etc/fstab").unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().filter_map(entry).collect()
}

/// Where fstab mounts the boot partition, if it does.
pub(crate) fn boot_mount_point(root: &Tree) -> Option<String> {
    entries(root).into_iter().find(Entry::is_boot_partition).map(|entry| entry.mount_point)
}

fn entry(line: &str) -> Option<Entry> {
    let mut fields = line.split_whitespace().map(|field| field.replace("\\040", " ").replace('"', ""));
    let device = fields.next().filter(|device| !device.starts_with('#'))?;
    let mount_point = format!("/{}", fields.next()?.strip_prefix('/')?.trim_end_matches('/'));
    Some(Entry { device, mount_point, file_system: fields.next().unwrap_or_default() })
}
