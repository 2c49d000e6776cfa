//! Notices steps of the wall clock, and keeps them out of durations.

use std::time::Duration;

use chrono::{NaiveDateTime, TimeDelta, Timelike};

use super::calendar::moved;
use crate::grammar::banner::{CLOCK_SLACK, Clocks};
use crate::{Boot, ClockJump, Position};

const SECOND: i128 = 1_000_000_000;
/// Syslog drops the fraction of a second, so a record can seem a little older than the one before it.
const BACKWARD_SLACK: i128 = -2 * SECOND;
/// A longer silence is taken for a step without waiting for a banner to confirm it.
const LONGEST_SILENCE: i128 = 30 * 24 * 3600 * SECOND;

#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub(super) logged: NaiveDateTime,
    /// Nanoseconds since the session's first record, with the steps taken out.
    steady: i128,
}

impl Moment {
    #[inline]
    pub(super) fn until(self, end: Option<Self>) -> Option<Duration> {
        Some(Duration::from_nanos(u64::try_from(end?.steady - self.steady).unwrap_or(0)))
    }
}

#[derive(Clone, Copy, Debug)]
struct Silence {
    from: NaiveDateTime,
    nanos: i128,
    ended_at: Position,
}

#[derive(Debug, Default)]
pub(super) struct Clock {
    pub(super) now: Option<Moment>,
    /// The clocks of the last banner that gave the uptime.
    pub(super) banner: Clocks,
    /// The sum of the steps since that banner.
    stepped: TimeDelta,
    /// The longest wait since that banner, which is where a step forward would hide.
    longest: Option<Silence>,
}

impl Clock {
    /// Moves on to the time of a record. `vouched` says that the record brings its own uptime.
    #[inline(always)]
    pub(super) fn tick(&mut self, time: NaiveDateTime, position: Position, vouched: bool, boot: &mut Boot) -> Moment {
        let Some(last) = self.now else { return *self.now.insert(Moment { logged: time, steady: 0 }) };
        let nanos = nanos_between(last.logged, time);
        if nanos < BACKWARD_SLACK || (nanos > LONGEST_SILENCE && !vouched) {
            self.step(time - last.logged, position, boot);
            return *self.now.insert(Moment { logged: time, ..last });
        }
        if self.longest.is_none_or(|longest| nanos > longest.nanos) {
            self.longest = Some(Silence { from: last.logged, nanos, ended_at: position });
        }
        *self.now.insert(Moment { logged: time, steady: last.steady + nanos })
    }

    /// Holds the wall clock against the uptime of a banner, and mends the durations that a step has stretched.
    pub(super) fn check(&mut self, clocks: Clocks, position: Position, boot: &mut Boot) {
        if clocks.uptime.is_none() {
            return;
        }
        let unexplained = clocks.drift_since(self.banner).and_then(|drift| drift.checked_sub(&self.stepped));
        let longest = self.longest.take();
        match (unexplained.filter(|drift| drift.abs() > CLOCK_SLACK), boot.clock_jumps.last_mut()) {
            (None, _) => {}
            // The time that really passed around a step is unknown until now.
            (Some(error), Some(jump)) if !self.stepped.is_zero() && error < TimeDelta::zero() => {
                jump.seconds += error.as_seconds_f64();
            }
            (Some(size), _) => {
                let hiding =
                    longest.filter(|silence| size > TimeDelta::zero() && silence.nanos >= in_nanos(size - CLOCK_SLACK));
                self.step(size, hiding.map_or(position, |silence| silence.ended_at), boot);
                self.now = self.now.map(|now| Moment { steady: now.steady - in_nanos(size), ..now });
                if let Some(silence) = hiding {
                    shorten(boot, silence, size);
                }
            }
        }
        (self.banner, self.stepped) = (clocks, TimeDelta::zero());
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
        self.now = self.now.map(|now| Moment { logged: moved(now.logged, by), ..now });
        self.longest = None;
    }

    #[cold]
    fn step(&mut self, size: TimeDelta, position: Position, boot: &mut Boot) {
        self.stepped = self.stepped.checked_add(&size).unwrap_or(self.stepped);
        boot.clock_jumps.push(ClockJump { position, seconds: size.as_seconds_f64() });
    }
}

/// Subtracts, without the calendar arithmetic that two times of one day do not need.
#[inline(always)]
fn nanos_between(earlier: NaiveDateTime, later: NaiveDateTime) -> i128 {
    let of_day = |time: NaiveDateTime| {
        i128::from(time.time().num_seconds_from_midnight()) * SECOND + i128::from(time.nanosecond())
    };
    if earlier.date() == later.date() { of_day(later) - of_day(earlier) } else { in_nanos(later - earlier) }
}

fn in_nanos(span: TimeDelta) -> i128 {
    i128::from(span.num_seconds()) * SECOND + i128::from(span.subsec_nanos())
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
        if start <= silence.from && nanos_between(silence.from, moved(start, length)) > silence.nanos / 2 {
            *duration = Some((length - step).to_std().unwrap_or_default());
        }
    }
}
