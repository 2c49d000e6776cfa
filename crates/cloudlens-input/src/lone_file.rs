//! Tells a lone seed file from a log.

use std::io::Read;

use cloudlens_source::Tree;

/// Where a lone file of system config is served.
pub(crate) const DROP_IN: &str = "/etc/cloud/cloud.cfg.d/99_given.cfg";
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
    if name.ends_with(".log") || holds_log_records(file) {
        return has_header(file).then_some("user-data");
    }
    SEED_FILES.into_iter().find(|seed_file| is_named(seed_file)).or_else(|| {
        let is_config = [".yaml", ".yml", ".cfg"].iter().any(|extension| name.ends_with(extension));
        if is_config && !has_header(file) && is_network_config(file) {
            return Some("network-config");
        }
        (is_config || name == "cloud-config.txt" || has_header(file)).then_some("user-data")
    })
}

/// A `.cfg` file needs no header under /etc/cloud, so one without is taken to come from there.
pub(crate) fn is_drop_in(path: &str, file: &Tree) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".cfg") && !name.contains("user-data") && !has_header(file)
}

fn holds_log_records(file: &Tree) -> bool {
    let head = head(file);
    let text = String::from_utf8_lossy(&head);
    ["[DEBUG]: ", "Cloud-init v. ", "-- Boot Record ", "finish: "].iter().any(|mark| text.contains(mark))
}

fn is_network_config(file: &Tree) -> bool {
    let head = head(file);
    let text = String::from_utf8_lossy(&head);
    let first_key = text.lines().find(|line| !line.starts_with('#') && line.contains(':'));
    first_key.is_some_and(|line| line.starts_with("network:") || line.starts_with("version:"))
}

fn head(file: &Tree) -> Vec<u8> {
    let mut head = Vec::new();
    if let Ok(reader) = file.open_decompressed("/") {
        let _ = reader.take(HEAD_BYTES).read_to_end(&mut head); // What came before an error is enough to go by.
    }
    head
}

/// Looks past what spoils a header (a BOM, UTF-16, blank lines, `---`, comments), since saying so is the point.
fn has_header(file: &Tree) -> bool {
    let head = head(file);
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
