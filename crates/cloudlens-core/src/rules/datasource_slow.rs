use std::time::Duration;

use super::{Group, Rule};
use crate::case::Case;
use crate::report::{Finding, Severity};
use crate::words;

pub(crate) static RULE: Rule = Rule {
    name: "datasource-slow",
    group: Group::Other,
    summary: "The search for a datasource held up the boot.",
    why: "cloud-init waits for each network datasource in `datasource_list` until it answers or times out, and \
        SSH and the login prompt wait with it. Half a minute spent on datasources that gave nothing is a \
        warning. A slow datasource that did answer is a note.",
    remedy: "Set `datasource_list` in /etc/cloud/cloud.cfg.d to the datasource that this machine really has, on \
        one line.",
    foretells: false,
    needs_edit: false,
    check,
};

const LONG_WAIT: Duration = Duration::from_secs(30);

fn check(case: &Case) -> Vec<Finding> {
    let machine = &case.machine;
    let searches = || {
        machine
            .history
            .last()
            .into_iter()
            .flat_map(|boot| &boot.events)
            .filter_map(|event| Some((event, event.name.strip_prefix("search-")?, event.duration?)))
    };
    let wasted: Duration = searches().filter(|(event, _, _)| event.found != Some(true)).map(|(_, _, took)| took).sum();
    let total: Duration = searches().map(|(_, _, took)| took).sum();
    if total < LONG_WAIT {
        return Vec::new();
    }
    let slow = || searches().filter(|(_, _, took)| took.as_secs() >= 5);
    let evidence = slow().map(|(event, name, took)| {
        let result = if event.found == Some(true) { "answered" } else { "gave nothing" };
        machine.cite_log(event.position, format!("{name} {result} after {} s", took.as_secs()))
    });
    let title = format!("the boot waited {} s for {}", total.as_secs(), words::list(slow().map(|(_, name, _)| name)));
    let finding = RULE.finding(if wasted >= LONG_WAIT { Severity::Warning } else { Severity::Note }, title);
    let finding = finding.in_boot(machine.history.last_number()).citing(evidence);
    vec![if wasted >= LONG_WAIT {
        finding.advising("Keep only this machine's datasource in `datasource_list`.")
    } else {
        finding
    }]
}
