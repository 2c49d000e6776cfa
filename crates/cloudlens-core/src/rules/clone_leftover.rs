use cloudlens_config::Node;

use super::{Group, Rule, cache_trusted};
use crate::case::Case;
use crate::next_boot::CacheUse;
use crate::report::{Evidence, Finding, Severity};
use crate::seed::IdSource;

pub(crate) static RULE: Rule = Rule {
    name: "clone-leftover",
    group: Group::Other,
    summary: "Something on this disk would spoil a copy of it. Only `predict --clone` looks for this.",
    why: "A copy is set up for itself only if it gets an id of its own and cloud-init looks at that id. A \
        trusted cache, an id that is stored on the disk, a switched-off cloud-init or host keys that are \
        kept make every copy the same machine.",
    remedy: "Remove what the finding names before taking the image. If each copy is given its own meta-data, say \
        so with `--instance-id`.",
    foretells: true,
    needs_edit: false,
    check: |_| Vec::new(),
};

/// `original` is the disk as it is, and `clone` the same under a new id. `own_id` says that the user vouches for
/// each copy's meta-data.
pub(crate) fn find(original: &Case, clone: &Case, own_id: bool) -> Vec<Finding> {
    let (machine, disk) = (&original.machine, &original.machine.disk);
    let leftover = |severity, title: &str, evidence: Vec<Evidence>, advice: &str| {
        RULE.finding(severity, title).citing(evidence).advising(advice)
    };
    let mut found = Vec::new();
    if let Some(stop) = clone.next.stop.as_ref().filter(|stop| stop.kind.is_deliberate()) {
        found.push(leftover(
            Severity::Error,
            "cloud-init will not start on any copy",
            stop.evidence.iter().cloned().collect(),
            "Switch it on again.",
        ));
    }
    if clone.next.cache == CacheUse::Trusted {
        let advice = "Remove /var/lib/cloud/instance, or run `cloud-init clean`, before taking the image.";
        found.push(leftover(
            Severity::Error,
            "every copy will trust this cache, and stay this instance",
            cache_trusted::reasons(machine),
            advice,
        ));
    }
    let pinned = |source| matches!(source, IdSource::Cmdline | IdSource::UnseenCmdline);
    let travels = machine.seed.is_on_disk()
        && machine
            .seed
            .meta_data
            .iter()
            .filter_map(|source| source.file.as_ref())
            .all(|file| !file.path.starts_with("/dev/"));
    if let Some(id) = machine.seed.id.as_ref().filter(|id| pinned(id.source) || (travels && !own_id)) {
        let advice = if pinned(id.source) {
            "Take the id off the command line."
        } else {
            "Give each copy its own instance-id, and pass --instance-id to say so."
        };
        found.push(leftover(
            Severity::Error,
            &format!("every copy will have the id {}", id.value),
            id.evidence.iter().cloned().collect(),
            advice,
        ));
    }
    if let Some(used) =
        clone.next.instance(&clone.machine).filter(|used| found.is_empty() && !used.semaphores(disk).is_empty())
    {
        let evidence = vec![disk.cite_file(&used.file("datasource"), "this instance has run")];
        found.push(leftover(
            Severity::Error,
            &format!("the id {} has been used on this disk", used.id),
            evidence,
            "Give the copy a new one.",
        ));
    }
    let host_key = disk.list("/etc/ssh").into_iter().find(|name| name.starts_with("ssh_host_"));
    let keeps_keys = clone.next.config.root.get("ssh_deletekeys").filter(|option| Node::is_false(option));
    if let Some((key, option)) = host_key.zip(keeps_keys) {
        let evidence = vec![
            disk.cite_file(&format!("/etc/ssh/{key}"), "a host key"),
            disk.cite_origin(&option.origin, "ssh_deletekeys is false"),
        ];
        found.push(leftover(
            Severity::Error,
            "every copy will have the same SSH host keys",
            evidence,
            "Remove /etc/ssh/ssh_host_*.",
        ));
    }
    if disk.hint("/etc/machine-id").is_some_and(|id| id.trim().len() == 32) {
        let evidence = vec![disk.cite_file("/etc/machine-id", "it is set")];
        found.push(leftover(
            Severity::Note,
            "every copy will have the same machine-id, and may get the same DHCP lease",
            evidence,
            "Empty that file.",
        ));
    }
    found
}
