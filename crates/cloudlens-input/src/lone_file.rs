//! Tells a lone seed file from a log.

use std::io::Read;

use cloudlens_source::Tree;

const HEAD_BYTES: u64 = 4096;
const SEED_FILES: [&str; 4] = ["meta-data", "network-config", "vendor-data", "user-data"];
/// The first lines that cloud-init knows, and near misses such as `# cloud-config`, without their spaces.
const HEADERS: [&str; 10] = [
    "#cloud-config",
    "#cloud_config",
    "#cloud-boothook",
    "#!",
    "#include",
    "#part-handler",
    "#upstart-job",
    "##template:",
    "content-type:",
    "mime-version:",
];

/// The name that a file would have in a seed, or `None` if it does not belong in one.
pub(crate) fn seed_name(path: &str, file: &Tree) -> Option<&'static str> {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase().replace('_', "-");
    let name = name.trim_end_matches(".gz");
    let is_named = |seed_file: &str| name.starts_with(seed_file) || name.starts_with(&seed_file.replace('-', ""));
    if name.ends_with(".log") {
        return has_header(file).then_some("user-data");
    }
    SEED_FILES.into_iter().find(|seed_file| is_named(seed_file)).or_else(|| {
        let is_config = [".yaml", ".yml", ".cfg"].iter().any(|extension| name.ends_with(extension));
        (is_config || name == "cloud-config.txt" || has_header(file)).then_some("user-data")
    })
}

/// Looks past what spoils a header (a BOM, UTF-16, blank lines, `---`, comments), since saying so is the point.
fn has_header(file: &Tree) -> bool {
    let mut head = Vec::new();
    if let Ok(reader) = file.open_decompressed("/") {
        let _ = reader.take(HEAD_BYTES).read_to_end(&mut head); // What came before an error is enough to go by.
    }
    let ascii = head.iter().filter(|byte| byte.is_ascii_graphic() || **byte == b'\n');
    let text: String = ascii.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    for line in text.lines().filter(|line| !matches!(*line, "" | "---")) {
        // A pasted root prompt, `# cloud-init analyze show`, starts like none of these.
        if HEADERS.iter().any(|header| line.starts_with(header)) {
            return true;
        }
        if !line.starts_with('#') && !line.starts_with("fromnobody") {
            break;
        }
    }
    false
}
