//! The network config belongs to no module, but people ask about its files in the same way.

use cloudlens_parser::NetworkDecision;

use crate::case::Case;
use crate::report::{Confidence, FileStory, Intent, Outcome, Severity, Verdict};
use crate::{fix, rules, words};

/// Stands where a module's name would.
pub(super) const NAME: &str = "network";
pub(super) const FILES: [&str; 6] = [
    "/etc/netplan/50-cloud-init.yaml",
    "/etc/network/interfaces.d/50-cloud-init*",
    "/etc/systemd/network/10-cloud-init-*",
    "/etc/NetworkManager/system-connections/cloud-init-*",
    "/etc/sysconfig/network*/ifcfg-*",
    "/etc/udev/rules.d/70-persistent-net.rules",
];

pub(super) fn file_story(case: &Case, path: &str) -> FileStory {
    let machine = &case.machine;
    let applied = machine.history.since(0).rev().find_map(|(index, boot)| {
        let network = boot.network.as_ref().filter(|network| network.decision == NetworkDecision::Applied)?;
        Some(machine.cite_log(network.position, format!("boot {} applied the network config", index + 1)))
    });
    let next = if is_applied_next(case) { "will" } else { "will not" };
    FileStory {
        path: path.to_owned(),
        written: format!(
            "No module does: cloud-init renders it from the network config, for each new instance \
             and on some clouds on every boot. The next boot {next}."
        ),
        how_to_stop: "Put `network: {config: disabled}` in /etc/cloud/cloud.cfg.d/99-disable-network-config.cfg."
            .to_owned(),
        evidence: applied.into_iter().collect(),
    }
}

pub(super) fn verdict(case: &Case, boot: Option<usize>) -> Verdict {
    let loss = (rules::NETWORK_RULE.check)(case).into_iter().find(|finding| finding.severity > Severity::Note);
    let is_proven = loss.as_ref().is_some_and(|loss| loss.severity == Severity::Error);
    let is_visible = case.machine.whole_root && case.machine.seed.is_on_disk();
    let (intent, headline) = match &loss {
        Some(loss) => (Intent::Skipped, loss.title.as_str()),
        None if is_visible => (Intent::None, "no lost edit to the network config was found"),
        None => (Intent::Unknown, "this source does not show the network config"),
    };
    let logged = boot.and_then(|index| case.machine.history.boots()[index].network.as_ref());
    let outcome = match logged.map(|network| network.decision) {
        Some(NetworkDecision::Applied) => Outcome::Ran,
        Some(NetworkDecision::NotApplied) => Outcome::PreviouslyRan,
        Some(NetworkDecision::Disabled) => Outcome::NotConfigured,
        _ => Outcome::Unknown,
    };
    let next_boot = if is_applied_next(case) { "applies it" } else { "does not apply it" };
    Verdict {
        module: NAME.to_owned(),
        boot: boot.map(|index| index + 1),
        outcome,
        intent,
        confidence: if is_proven { Confidence::Proven } else { Confidence::Likely },
        headline: words::sentence(headline),
        explanation: rules::NETWORK_RULE.doc().why,
        frequency: None,
        items: Vec::new(),
        gates: Vec::new(),
        evidence: loss.map(|loss| loss.evidence).unwrap_or_default(),
        semaphore: None,
        next_boot: if is_visible { next_boot.to_owned() } else { format!("{next_boot}, if the id is as before") },
        rerun_risk: fix::NETWORK_RISK.to_owned(),
        fix: None,
        file: None,
        related: Vec::new(),
    }
}

fn is_applied_next(case: &Case) -> bool {
    case.next.applies_network && case.next.stop.is_none()
}
