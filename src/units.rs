//! Numbers as people read them.

use chrono::{DateTime, Utc};

pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds.max(0.0) * 1000.0),
        ..59.995 => format!("{seconds:.2} s"),
        ..3599.5 => format!("{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{} h {:02} min", whole / 3600, whole % 3600 / 60),
    }
}

/// Empty when the duration is not known.
pub fn duration_or_blank(seconds: Option<f64>) -> String {
    seconds.map(duration).unwrap_or_default()
}

/// The caller labels the zone.
pub fn date_and_time(time: DateTime<Utc>) -> String {
    time.format("%F %T").to_string()
}

/// `1 boot` or `2 boots`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A word of the JSON vocabulary as prose: `previously ran`.
pub fn spoken(word: impl ToString) -> String {
    word.to_string().replace('_', " ")
}

#[cfg(test)]
mod tests {
    use super::duration;

    #[test]
    fn durations_round_into_the_next_unit() {
        let shown = [0.0, 0.0421, 0.9996, 12.345, 59.999, 125.0, 3599.9, 90_000.0].map(duration);
        assert_eq!(
            shown,
            ["0 ms", "42 ms", "1.00 s", "12.35 s", "1 min 00 s", "2 min 05 s", "1 h 00 min", "25 h 00 min"]
        );
    }
}
