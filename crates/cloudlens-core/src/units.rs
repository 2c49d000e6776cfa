//! Numbers as people read them, so that the text, the HTML page and the TUI agree.

/// A number and its noun: `1 boot`, `2 boots`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A duration, in at most seven columns.
///
/// ```
/// use cloudlens_core::units::duration;
///
/// assert_eq!([0.042, 12.3, 125.0, 90_000.0].map(duration), ["42 ms", "12.30 s", "2m 05s", "1d 01h"]);
/// ```
pub fn duration(seconds: f64) -> String {
    const MINUTE: u64 = 60;
    const HOUR: u64 = 60 * MINUTE;
    const DAY: u64 = 24 * HOUR;
    let whole = seconds.round() as u64;
    match whole {
        _ if seconds < 0.9995 => format!("{} ms", (seconds * 1000.0).round() as u64),
        _ if seconds < 59.995 => format!("{seconds:.2} s"),
        ..HOUR => format!("{}m {:02}s", whole / MINUTE, whole % MINUTE),
        HOUR..DAY => format!("{}h {:02}m", whole / HOUR, whole % HOUR / MINUTE),
        _ if whole < 100 * DAY => format!("{}d {:02}h", whole / DAY, whole % DAY / HOUR),
        _ => format!("{} d", whole / DAY),
    }
}
