//! Traces rendered lines back to the template.

/// How far a condition may skip, or a loop jump back, and still be followed.
const WINDOW: usize = 200;

/// The line of `source` behind each line of `rendered`: the nearest one whose fixed text fits.
pub(super) fn align(source: &str, rendered: &str) -> Vec<usize> {
    let source: Vec<&str> = source.lines().collect();
    let mut next = 0;
    let trace = |line: &str| {
        let ahead = next..source.len().min(next + WINDOW);
        let behind = (next.saturating_sub(WINDOW)..next).rev();
        if let Some(index) = ahead.chain(behind).find(|&index| fits(source[index], line)) {
            next = index + 1;
        }
        next.saturating_sub(1)
    };
    rendered.lines().map(trace).collect()
}

fn fits(source: &str, rendered: &str) -> bool {
    let Some(first_tag) = ["{{", "{%", "{#"].iter().filter_map(|tag| source.find(tag)).min() else {
        return !source.trim().is_empty() && source.trim() == rendered.trim();
    };
    let prefix = source[..first_tag].trim();
    let suffix = source.rsplit('}').next().unwrap_or_default().trim();
    let has_fixed_text = !prefix.is_empty() || !suffix.is_empty();
    has_fixed_text && rendered.trim().starts_with(prefix) && rendered.trim().ends_with(suffix)
}
