//! What differed between two boots.

use crate::report::{Boot, BootDiff, BootSummary, Difference, Outcome};
use crate::words;

/// A change in a step's time is noise unless it is at least this long and half the time.
const NOTABLE_SECONDS: f64 = 0.1;

pub(super) fn between(from: Boot, to: Boot) -> BootDiff {
    let mut differences = Vec::new();
    let mut compare = |kind: &str,
                       of: &dyn Fn(&Boot) -> Vec<(String, String)>,
                       matters: &dyn Fn(Option<&String>, Option<&String>) -> bool| {
        let (before, after) = (of(&from), of(&to));
        for name in words::unique(before.iter().chain(&after).map(|(name, _)| name)) {
            let [from, to] =
                [&before, &after].map(|side| side.iter().rfind(|(known, _)| known == name).map(|(_, value)| value));
            if matters(from, to) {
                differences.push(Difference {
                    kind: kind.to_owned(),
                    name: name.clone(),
                    from: from.cloned(),
                    to: to.cloned(),
                });
            }
        }
    };
    let differs = |from: Option<&String>, to: Option<&String>| from != to;
    compare("boot", &|boot| facts(&boot.summary), &differs);
    compare(
        "size",
        &|boot| boot.sizes.iter().map(|size| (size.name.clone(), format!("{} B", size.bytes))).collect(),
        &differs,
    );
    compare("outcome", &outcomes, &differs);
    compare("time", &times, &|from, to| {
        let [from, to] = [from, to].map(|text| text.and_then(|text| text.trim_end_matches(" s").parse::<f64>().ok()));
        from.zip(to).is_some_and(|(from, to)| (from - to).abs() >= NOTABLE_SECONDS.max(from.min(to) / 2.0))
    });
    BootDiff { from: from.summary, to: to.summary, differences }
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
fn outcomes(boot: &Boot) -> Vec<(String, String)> {
    let logged = boot.modules.iter().filter(|step| !matches!(step.outcome, Outcome::NotReached | Outcome::NotListed));
    logged.map(|step| (step.name.clone(), step.outcome.to_string())).collect()
}

fn times(boot: &Boot) -> Vec<(String, String)> {
    let stages = boot.stages.iter().map(|span| (span.stage.to_string(), span.seconds));
    let steps = boot.events.iter().chain(&boot.modules).map(|step| (step.name.clone(), step.seconds));
    let all = [("whole boot".to_owned(), boot.summary.seconds)].into_iter().chain(stages).chain(steps);
    all.filter_map(|(name, seconds)| Some((name, format!("{:.3} s", seconds?)))).collect()
}
