//! The commands that mount, read-only, a file system that cannot be read here.

use std::path::Path;

use super::table::Entry;
use crate::{ErrorKind, foreign};

/// Where a file system lies.
pub(super) struct Place<'a> {
    pub(super) path: &'a Path,
    pub(super) is_qcow2: bool,
    pub(super) entry: &'a Entry,
}

impl Place<'_> {
    /// Adds the commands to a cause that the kernel may get past.
    pub(super) fn advise(&self, cause: ErrorKind, file_system: &str) -> ErrorKind {
        match cause {
            ErrorKind::Unsupported(text) => {
                ErrorKind::Unsupported(format!("{text} ({})", self.mount_advice(file_system)))
            }
            other => other,
        }
    }

    fn mount_advice(&self, file_system: &str) -> String {
        let file = foreign::quoted(self.path);
        let (attach, device) = if self.is_qcow2 {
            let partition = self.entry.number.map_or(String::new(), |number| format!("p{number}"));
            (foreign::attach_with_qemu(&file), format!("/dev/nbd0{partition}"))
        } else {
            let Entry { start, len, .. } = self.entry;
            let range = format!("--offset {start} --sizelimit {len}");
            (format!("dev=$(sudo losetup --find --show --read-only {range} {file})"), "$dev".to_owned())
        };
        let mount = match file_system {
            "LVM2_member" => "sudo vgchange -ay && sudo mount -o ro /dev/GROUP/VOLUME /mnt".to_owned(),
            "crypto_LUKS" => {
                format!(
                    "sudo cryptsetup open --readonly {device} unlocked && sudo mount -o ro /dev/mapper/unlocked /mnt"
                )
            }
            "linux_raid_member" => {
                format!(
                    "sudo mdadm --assemble --readonly --run /dev/md127 {device} && sudo mount -o ro /dev/md127 /mnt"
                )
            }
            "zfs_member" => format!("sudo zpool import -o readonly=on -R /mnt -d {device} -a"),
            // A read-only device refuses the journal replay that even `ro` attempts.
            "ext4" => format!("sudo mount -o ro,noload {device} /mnt"),
            "xfs" => format!("sudo mount -o ro,norecovery,nouuid {device} /mnt"),
            "btrfs" => format!("sudo mount -o ro,rescue=nologreplay {device} /mnt"),
            "ufs" => format!("sudo mount -t ufs -o ro,ufstype=ufs2 {device} /mnt"),
            _ => format!("sudo mount -o ro {device} /mnt"),
        };
        format!("mount it read-only and give /mnt: {attach} && {mount}")
    }
}

pub(super) fn common_name(file_system: &str) -> &str {
    match file_system {
        "LVM2_member" => "LVM",
        "crypto_LUKS" => "LUKS",
        "linux_raid_member" => "Linux RAID",
        "zfs_member" => "ZFS",
        other => other,
    }
}
