//! The real cloud-init, held against what it reported to the lab.

use cloudlens_parser::{CacheDecision, Frequency, LeftOutReason, ManualKind, NetworkDecision, Outcome, Stage};
use serde_json::{Map, Value, json};

use crate::support::Recording;

/// Every release, and the scenarios that bear on where a boot starts and whose it is.
const RECORDINGS: [&str; 12] = [
    "pi-stock-then-users.bullseye",
    "pi-stock-then-users.bookworm",
    "pi-stock-then-users.v23.4.4",
    "pi-stock-then-users.trixie",
    "pi-stock-then-users.v26.2",
    "clean-keeps-log.trixie",
    "cmdline-pins-id.trixie",
    "id-flaps.bullseye",
    "log-deleted.trixie",
    "log-rotated.trixie",
    "power-cut.bullseye",
    "single-rerun.bullseye",
];

#[test]
fn recorded_boots_are_read_as_cloud_init_reported_them() {
    let mut compared = 0;
    for name in RECORDINGS {
        let recording = Recording::named(name);
        for truth in recording.truth()["boots"].as_array().unwrap() {
            let number = truth["number"].as_u64().unwrap();
            let (log, place) = (recording.log(number), format!("{name} boot {number}"));
            let banners = recording.log_text(number).matches(" running 'init-local' at ").count();
            assert_eq!((log.boots.len(), &log.damage), (banners, &vec![]), "{place}");
            let Some(boot) = log.boots.last().filter(|_| truth["observed"]["version"].is_string()) else { continue };
            let reported = boot.modules.iter().filter(|run| run.outcome != Outcome::Interrupted);
            let outcomes: Map<_, _> =
                reported.clone().map(|run| (run.name.to_string(), run.outcome.as_str().into())).collect();
            let stages: Map<_, _> =
                reported.map(|run| (run.name.to_string(), run.stage.unwrap().as_str().into())).collect();
            let found: [(&str, Value); 5] = [
                ("version", json!(boot.version.as_deref())),
                ("instance_id", json!(boot.instance_id.as_deref())),
                ("new_instance", json!(boot.new_instance)),
                ("modules", outcomes.into()),
                ("stage_of", stages.into()),
            ];
            found.iter().for_each(|(key, value)| assert_eq!(value, &truth["observed"][key], "{key} of {place}"));
            compared += 1;
        }
    }
    assert!(compared >= 2 * RECORDINGS.len(), "only {compared} boots were compared");
}

#[test]
fn a_first_boot_has_its_facts_at_their_lines() {
    let recording = Recording::named("admin-changes.trixie");
    let (text, log) = (recording.log_text(1), recording.log(1));
    let line = |position: cloudlens_parser::Position| text.lines().nth(position.line as usize - 1).unwrap();
    let boot = &log.boots[0];

    assert!(boot.complete && !boot.starts_mid_way);
    assert_eq!(boot.stages.iter().map(|run| run.stage).collect::<Vec<_>>(), Stage::ALL);
    assert!(boot.stages.iter().all(|run| line(run.position).contains("Cloud-init v.") && run.duration.is_some()));
    assert_eq!(boot.cache.unwrap().decision, CacheDecision::NoCache);
    assert!(line(boot.instance_position.unwrap()).ends_with("new=True"));
    assert_eq!(boot.previous_instance_id, None);
    assert_eq!(boot.datasource_list, ["NoCloud".into(), "None".into()]);
    assert_eq!(boot.datasource.as_ref().unwrap().seeds, ["ds_config_seedfrom".into(), "file:///boot/firmware/".into()]);
    assert_eq!(boot.network.as_ref().unwrap().decision, NetworkDecision::Disabled);
    assert_eq!(boot.events.iter().find(|event| &*event.name == "search-NoCloud").unwrap().found, Some(true));
    assert_eq!(boot.left_out[0].reason, LeftOutReason::NotConfigured);
    assert!(boot.left_out[0].modules.contains(&"write_files".into()));
    let seed = boot.reads.iter().find(|read| &*read.path == "/boot/firmware/user-data").unwrap();
    assert_eq!(boot.written("user-data.txt").unwrap().size, seed.size);
    assert_eq!(boot.reads.iter().filter(|read| &*read.path == "/etc/cloud/cloud.cfg").count(), 1);

    let users = boot.module("users_groups").unwrap();
    let activity = users.activity.as_ref().unwrap();
    assert_eq!((&*users.spelling, users.frequency), ("users-groups", Some(Frequency::OncePerInstance)));
    assert!(line(users.semaphore.as_ref().unwrap().position).contains("Writing to /var/lib/cloud/instances/"));
    assert_eq!(activity.users_added.iter().map(|user| &*user.text).collect::<Vec<_>>(), ["ana", "temp"]);
    assert!(activity.commands[0].text.starts_with("['useradd', 'ana'"));
    assert!(activity.writes.iter().any(|write| write.path.ends_with("authorized_keys") && write.mode == Some(0o600)));
    assert_eq!(&*boot.module("resizefs").unwrap().skip_reason.as_ref().unwrap().text, "resizing disabled");
}

#[test]
fn a_failed_script_is_named_with_its_exit_code() {
    for suite in ["bullseye", "trixie"] {
        let log = Recording::named(&format!("failed-never-retried.{suite}")).log(1);
        let failure = log.boots[0].module("scripts_user").unwrap().failure.as_ref().unwrap();
        assert_eq!(failure.scripts, ["runcmd".into()]);
        assert!(failure.exception.as_ref().unwrap().starts_with("RuntimeError: Runparts: 1 failures"));
        assert!(failure.exit_code.is_some_and(|code| code > 0), "{suite}: {failure:?}");
        let warning = log.boots[0].warnings.iter().find(|warning| warning.text.starts_with("Running module scripts"));
        assert_eq!(warning.unwrap().module.as_deref(), Some("scripts_user"));
    }
}

#[test]
fn single_is_kept_apart_with_what_it_did() {
    let log = Recording::named("single-rerun.trixie").log(2);
    let run = &log.manual_runs[0];
    assert_eq!((run.kind, run.after_boot, run.modules[0].outcome), (ManualKind::Single, Some(1), Outcome::Ran));
    let activity = run.modules[0].activity.as_ref().unwrap();
    assert_eq!((&*activity.users_existing[0].text, &*activity.users_added[0].text), ("ana", "bo"));
    assert!(log.boots[1].last < run.position);
}

#[test]
fn cache_fallback_scripts_and_power_cuts_are_noticed() {
    let boot = |name, number: u64| Recording::named(name).log(number).boots.pop().unwrap();
    assert!(!boot("power-cut.trixie", 1).complete);
    assert!(boot("metadata-unreachable.trixie", 1).fallback.is_some());
    assert!(boot("script-changed.trixie", 1).written("part-001").is_some());
    assert_eq!(boot("seed-not-reread.trixie", 2).cache.unwrap().decision, CacheDecision::Checked);
    assert!(boot("cmdline-pins-id.bullseye", 1).datasource.unwrap().init_in_local_stage);
    let trusting = boot("manual-cache-clean.trixie", 2);
    assert_eq!(trusting.cache.unwrap().decision, CacheDecision::Trusted);
    assert!(trusting.manual_cache_clean.is_some());
    let broken = boot("broken-yaml.trixie", 1);
    assert!(
        broken
            .warnings
            .iter()
            .any(|warning| warning.text.starts_with("Failed loading yaml") && warning.text.contains('\n'))
    );
}
