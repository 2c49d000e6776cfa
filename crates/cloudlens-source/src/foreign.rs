//! Names the packers and image formats that cannot be read, with the command that gets round each.

use std::path::Path;

use crate::ErrorKind;
use crate::signature::has;

const IMAGES: [(&str, usize, &[u8]); 8] = [
    ("VMDK", 0, b"KDMV"),
    ("VMDK", 0, b"# Disk DescriptorFile"),
    ("VHD", 0, b"conectix"),
    ("VHDX", 0, b"vhdxfile"),
    ("VDI", 64, b"\x7f\x10\xda\xbe"),
    ("QED", 0, b"QED\0"),
    ("qcow version 1", 0, b"QFI\xfb\0\0\0\x01"),
    ("Parallels", 0, b"WithouFreSpacExt"),
];
const COMPRESSORS: [(&str, usize, &[u8]); 2] = [("bzip2", 4, b"1AY&SY"), ("lz4", 0, b"\x04\x22\x4d\x18")];
const ARCHIVERS: [(&str, usize, &[u8]); 2] = [("7z", 0, b"7z\xbc\xaf\x27\x1c"), ("unrar", 0, b"Rar!\x1a\x07")];

/// Fails if `head` starts one of these formats. `file` is quoted for a shell.
pub(crate) fn refuse(head: &[u8], file: &str) -> Result<(), ErrorKind> {
    let find = |formats: &[(&'static str, usize, &[u8])]| {
        formats.iter().find(|(_, offset, magic)| has(head, *offset, magic)).map(|(name, ..)| *name)
    };
    if let Some(format) = find(&IMAGES) {
        return Err(unreadable_image(&format!("{format} images are not supported"), file));
    }
    let text = if let Some(program) = find(&COMPRESSORS) {
        format!("{program} is not supported (try: {program} -dc {file} | cloudlens -)")
    } else if let Some(program) = find(&ARCHIVERS) {
        format!("this kind of archive is not supported (unpack it first: {program} x {file})")
    } else {
        return Ok(());
    };
    Err(ErrorKind::Unsupported(text))
}

pub(crate) fn unreadable_image(cause: &str, file: &str) -> ErrorKind {
    ErrorKind::Unsupported(format!(
        "{cause} (convert it: qemu-img convert -O qcow2 {file} disk.qcow2; \
         or mount it read-only and give /mnt: {} && sudo mount -o ro /dev/nbd0p1 /mnt)",
        attach_with_qemu(file)
    ))
}

/// The command that shows any image as /dev/nbd0.
pub(crate) fn attach_with_qemu(file: &str) -> String {
    format!("sudo modprobe nbd && sudo qemu-nbd --read-only --connect /dev/nbd0 {file}")
}

/// A path as one word of a shell command.
pub(crate) fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c)) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
