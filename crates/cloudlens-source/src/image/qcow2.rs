use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use imago::qcow2::Qcow2;
use imago::raw::Raw;
use imago::{DenyImplicitOpenGate, FormatAccess};

use super::bytes::{be32, be64};
use crate::slice::{Device, Slice};
use crate::{ErrorKind, Options, Warning, foreign, limits, signature};

type Storage = imago::file::File;
type Layer = FormatAccess<Storage>;

/// The incompatible features that imago refuses, or that would open a file which the image names.
const UNSUPPORTED_FEATURES: [(u64, &str); 3] =
    [(1 << 2, "an external data file"), (1 << 3, "zstd compression"), (1 << 4, "extended L2 entries")];
const HEADER_BYTES: usize = 104;
const MAX_REFCOUNT_TABLE_BYTES: u64 = 8 << 20;

/// The disk that a qcow2 file and its backing files make up.
pub(super) fn open(path: &Path, options: &Options, warnings: &mut Vec<Warning>) -> Result<Slice, ErrorKind> {
    let path = path.canonicalize()?;
    let home = path.parent().filter(|_| !options.allow_backing_outside);
    let top = Chain { home, warnings }.layer(&path, 1)?;
    let len = top.size();
    Ok(Slice::new(top, len))
}

impl Device for Layer {
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        self.read(buf, offset)
    }
}

struct Chain<'a> {
    /// The directory that backing files must stay in, if they must.
    home: Option<&'a Path>,
    warnings: &'a mut Vec<Warning>,
}

impl Chain<'_> {
    fn layer(&mut self, path: &Path, depth: usize) -> Result<Layer, ErrorKind> {
        let file = Slice::of_file(File::open(path)?)?;
        let header = file.bytes_at(0, HEADER_BYTES)?;
        refuse_features(&header, path)?;
        let mut image = Qcow2::<Storage>::open_image(storage(path)?, false)?;
        if is_cut_short(&file, &header) {
            let name = if depth > 1 { format!("its backing file {}", path.display()) } else { "the image".to_owned() };
            self.warnings.push(Warning::loss(format!("{name} is cut short, so files may be missing or blank")));
        }
        let format = image.implicit_backing_format().map(String::as_str);
        let backing = image.implicit_backing_file().map(|name| self.backing(path, name, format, depth + 1));
        image.set_backing(backing.transpose()?);
        image.open_implicit_dependencies_gated(DenyImplicitOpenGate::default())?;
        Ok(FormatAccess::new(image))
    }

    fn backing(&mut self, child: &Path, name: &str, format: Option<&str>, depth: usize) -> Result<Layer, ErrorKind> {
        if depth > limits::BACKING_FILES {
            let limit = limits::BACKING_FILES;
            return Err(ErrorKind::TooLarge(format!("its backing files form a loop, or a chain of more than {limit}")));
        }
        let path = self.locate(child, name)?;
        let head = File::open(&path).and_then(Slice::of_file).and_then(|file| file.head());
        let head = head.map_err(|error| unreadable_backing(name, error.into()))?;
        if format != Some("raw") {
            foreign::refuse(&head, &foreign::quoted(&path)).map_err(|cause| unreadable_backing(name, cause))?;
            if head.starts_with(signature::QCOW_MAGIC) {
                return self.layer(&path, depth);
            }
        }
        Ok(FormatAccess::new(Raw::open_image(storage(&path)?, false)?))
    }

    fn locate(&self, child: &Path, name: &str) -> Result<PathBuf, ErrorKind> {
        let named = child.parent().unwrap_or(child).join(name);
        let path = named.canonicalize().map_err(|error| unreadable_backing(name, error.into()))?;
        if self.home.is_some_and(|home| !path.starts_with(home)) {
            return Err(ErrorKind::BackingOutside(path.display().to_string()));
        }
        let file_type = fs::metadata(&path)?.file_type();
        if !file_type.is_file() && !file_type.is_block_device() {
            return Err(unreadable_backing(name, ErrorKind::NotAFile));
        }
        Ok(path)
    }
}

fn storage(path: &Path) -> io::Result<Storage> {
    File::open(path)?.try_into()
}

fn unreadable_backing(name: &str, cause: ErrorKind) -> ErrorKind {
    let step = match cause {
        ErrorKind::NotFound => " (fetch it too; `qemu-img rebase -u` points the image at its new place)",
        _ => "",
    };
    ErrorKind::Io(format!("its backing file {name:?}: {cause}{step}"))
}

fn refuse_features(header: &[u8], path: &Path) -> Result<(), ErrorKind> {
    let features = if be32(header, 4) >= 3 { be64(header, 72) } else { 0 };
    let feature = UNSUPPORTED_FEATURES.iter().find(|(bit, _)| features & bit != 0).map(|(_, name)| *name);
    match feature.or((be32(header, 32) != 0).then_some("encryption")) {
        Some(feature) => {
            Err(foreign::unreadable_image(&format!("qcow2 with {feature} is not supported"), &foreign::quoted(path)))
        }
        None => Ok(()),
    }
}

/// Clusters past the end of the file read as zeros, so compare its size with the last one that is counted as used.
fn is_cut_short(file: &Slice, header: &[u8]) -> bool {
    let cluster_bytes = 1u64 << be32(header, 20).clamp(9, 21);
    let count_bits = if be32(header, 4) >= 3 { 1u64 << be32(header, 96).min(6) } else { 16 };
    let table_bytes = (u64::from(be32(header, 56)) * cluster_bytes).min(MAX_REFCOUNT_TABLE_BYTES);
    let Ok(table) = file.bytes_at(be64(header, 48), table_bytes as usize) else { return true };
    let mut blocks = table.chunks(8).map(|entry| be64(entry, 0)).enumerate();
    let Some((block_number, offset)) = blocks.rfind(|(_, offset)| *offset != 0) else { return false };
    let Ok(counts) = file.bytes_at(offset, cluster_bytes as usize) else { return true };
    counts.iter().rposition(|&byte| byte != 0).is_some_and(|last_byte| {
        let last_cluster = (block_number as u64 * cluster_bytes + last_byte as u64) * 8 / count_bits;
        last_cluster.saturating_mul(cluster_bytes) >= file.len()
    })
}
