//! One read-only file tree over a directory, an archive or a disk image.
