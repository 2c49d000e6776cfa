//! Notices steps of the wall clock, and keeps them out of durations.

use std::time::Duration;

use chrono::{NaiveDateTime, TimeDelta, Timelike};

use super::calendar::moved;
use crate::grammar::banner::{CLOCK_SLACK, Clocks};
use crate::{Boot, ClockJump, Position};

/// Syslog drops the fraction of a second, so a record can seem a little older than the one before it.
const BACKWARD_SLACK: TimeDelta = TimeDelta::seconds(-2);
/// A longer silence is taken for a step without waiting for a banner to confirm it.
const LONGEST_SILENCE: TimeDelta = TimeDelta::days(30);

/// A time as logged, and with the steps so far taken out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub(super) logged: NaiveDateTime,
    skew: TimeDelta,
}

impl Moment {
    pub(super) fn until(self, end: Option<Self>) -> Option<Duration> {
        let end = end?;
        Some((between(self.logged, end.logged) - (end.skew - self.skew)).to_std().unwrap_or_default())
    }
}

#[derive(Clone, Copy, Debug)]
struct Silence {
    from: NaiveDateTime,
    length: TimeDelta,
    ended_at: Position,
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    pub(super) now: Option<Moment>,
    /// The clocks of the last banner that gave the uptime.
    pub(super) banner: Clocks,
    /// The sum of the steps, and its value at that banner.
    skew: TimeDelta,
    skew_at_banner: TimeDelta,
    /// The longest wait since that banner, which is where a step forward would hide.
    longest: Option<Silence>,
}

impl Clock {
    /// Moves on to the time of a record. `vouched` says that the record brings its own uptime.
    pub(super) fn tick(&mut self, time: NaiveDateTime, position: Position, vouched: bool, boot: &mut Boot) -> Moment {
        if let Some(last) = self.now {
            let length = between(last.logged, time);
            if length < BACKWARD_SLACK || (length > LONGEST_SILENCE && !vouched) {
                self.step(length, position, boot);
            } else if self.longest.is_none_or(|longest| length > longest.length) {
                self.longest = Some(Silence { from: last.logged, length, ended_at: position });
            }
        }
        *self.now.insert(Moment { logged: time, skew: self.skew })
    }

    /// Holds the wall clock against the uptime of a banner, and mends the durations that a step has stretched.
    pub(super) fn check(&mut self, clocks: Clocks, position: Position, boot: &mut Boot) {
        if clocks.uptime.is_none() {
            return;
        }
        let noticed = self.skew - self.skew_at_banner;
        let unexplained = clocks.drift_since(self.banner).map(|drift| drift - noticed);
        let longest = self.longest.take();
        match (unexplained.filter(|drift| drift.abs() > CLOCK_SLACK), boot.clock_jumps.last_mut()) {
            (None, _) => {}
            // The time that really passed around a step is unknown until now.
            (Some(error), Some(jump)) if !noticed.is_zero() && error < TimeDelta::zero() => {
                jump.seconds += error.as_seconds_f64();
            }
            (Some(size), _) => {
                let hiding = longest.filter(|silence| size > TimeDelta::zero() && silence.length + CLOCK_SLACK >= size);
                self.step(size, hiding.map_or(position, |silence| silence.ended_at), boot);
                if let Some(silence) = hiding {
                    shorten(boot, silence, size);
                }
            }
        }
        self.now = self.now.map(|now| Moment { skew: self.skew, ..now });
        (self.banner, self.skew_at_banner) = (clocks, self.skew);
    }

    /// Moves the times so far, once a banner has given them their date. Durations across the move stay right.
    pub(super) fn redate(&mut self, by: TimeDelta, boot: &mut Boot) {
        let times = [&mut boot.start, &mut boot.end]
            .into_iter()
            .chain(boot.stages.iter_mut().map(|stage| &mut stage.start))
            .chain(boot.modules.iter_mut().map(|module| &mut module.start))
            .chain(boot.events.iter_mut().map(|event| &mut event.start))
            .chain(boot.warnings.iter_mut().map(|warning| &mut warning.time));
        times.flatten().for_each(|time| *time = moved(*time, by));
        self.skew += by;
        self.skew_at_banner += by;
        self.now = self.now.map(|now| Moment { logged: moved(now.logged, by), skew: self.skew });
        self.longest = None;
    }

    fn step(&mut self, size: TimeDelta, position: Position, boot: &mut Boot) {
        self.skew = self.skew.checked_add(&size).unwrap_or(self.skew);
        boot.clock_jumps.push(ClockJump { position, seconds: size.as_seconds_f64() });
    }
}

/// Subtracts, without the calendar arithmetic that two times of one day do not need.
#[inline]
fn between(earlier: NaiveDateTime, later: NaiveDateTime) -> TimeDelta {
    let nanos = |time: NaiveDateTime| {
        i64::from(time.num_seconds_from_midnight()) * 1_000_000_000 + i64::from(time.nanosecond())
    };
    if earlier.date() == later.date() { TimeDelta::nanoseconds(nanos(later) - nanos(earlier)) } else { later - earlier }
}

/// Takes a step out of everything that lasted through the silence in which it happened.
fn shorten(boot: &mut Boot, silence: Silence, step: TimeDelta) {
    let spans = (boot.stages.iter_mut().map(|stage| (stage.start, &mut stage.duration)))
        .chain(boot.modules.iter_mut().map(|module| (module.start, &mut module.duration)))
        .chain(boot.events.iter_mut().map(|event| (event.start, &mut event.duration)));
    for (start, duration) in spans {
        let Some((start, length)) = start.zip(duration.and_then(|length| TimeDelta::from_std(length).ok())) else {
            continue;
        };
        if start <= silence.from && moved(start, length) - silence.from > silence.length / 2 {
            *duration = Some((length - step).to_std().unwrap_or_default());
        }
    }
}
