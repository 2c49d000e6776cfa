use cloudlens_source::Tree;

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
