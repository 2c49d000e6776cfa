//! What differed between two boots.

use std::collections::HashMap;

use crate::report::{Boot, BootDiff, BootSummary, Difference, Outcome};
use crate::words;

/// A change in a step's time is noise unless it is at least this long and half the time.
const NOTABLE_SECONDS: f64 = 0.1;

pub(super) fn between(from: Boot, to: Boot) -> BootDiff {
    let boots = [&from, &to];
    let is_notable = |from: Option<&f64>, to: Option<&f64>| {
        from.zip(to).is_some_and(|(from, to)| (from - to).abs() >= NOTABLE_SECONDS.max(from.min(*to) / 2.0))
    };
    let differences = [
        compare("boot", boots.map(|boot| facts(&boot.summary)), |from, to| from != to, String::clone),
        compare("size", boots.map(sizes), |from, to| from != to, |bytes| format!("{bytes} B")),
        compare("outcome", boots.map(outcomes), |from, to| from != to, Outcome::to_string),
        compare("time", boots.map(times), is_notable, |seconds| format!("{seconds:.3} s")),
    ];
    BootDiff { from: from.summary, to: to.summary, differences: differences.concat() }
}

/// Of two values under one name, the later counts.
fn compare<T>(
    kind: &str,
    sides: [Vec<(String, T)>; 2],
    matters: impl Fn(Option<&T>, Option<&T>) -> bool,
    show: impl Fn(&T) -> String,
) -> Vec<Difference> {
    let names = words::unique(sides.iter().flatten().map(|(name, _)| name.clone()));
    let [before, after] = sides.map(HashMap::<String, T>::from_iter);
    let difference = |name: String| {
        let (from, to) = (before.get(&name), after.get(&name));
        matters(from, to).then(|| Difference { kind: kind.to_owned(), name, from: from.map(&show), to: to.map(&show) })
    };
    names.into_iter().filter_map(difference).collect()
}

fn sizes(boot: &Boot) -> Vec<(String, u64)> {
    boot.sizes.iter().map(|size| (size.name.clone(), size.bytes)).collect()
}

fn facts(boot: &BootSummary) -> Vec<(String, String)> {
    let facts = [
        ("version", boot.version.clone()),
        ("datasource", boot.datasource.clone()),
        ("instance id", boot.instance_id.clone()),
        ("new instance", boot.new_instance.map(|new| if new { "yes" } else { "no" }.to_owned())),
        ("cache", boot.cache.clone()),
        ("complete", Some(if boot.complete { "yes" } else { "no" }.to_owned())),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// Only the latest boot lists what it did not reach, so that is no difference.
fn outcomes(boot: &Boot) -> Vec<(String, Outcome)> {
    let logged = boot.modules.iter().filter(|step| !matches!(step.outcome, Outcome::NotReached | Outcome::NotListed));
    logged.map(|step| (step.name.clone(), step.outcome)).collect()
}

fn times(boot: &Boot) -> Vec<(String, f64)> {
    let stages = boot.stages.iter().map(|span| (span.stage.to_string(), span.seconds));
    let steps = boot.events.iter().chain(&boot.modules).map(|step| (step.name.clone(), step.seconds));
    let all = [("whole boot".to_owned(), boot.summary.seconds)].into_iter().chain(stages).chain(steps);
    all.filter_map(|(name, seconds)| Some((name, seconds?))).collect()
}
