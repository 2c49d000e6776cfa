//! What is a boot, and what was run by hand.

use cloudlens_parser::{ManualKind, Stage, parse};

use crate::support::{banner, module, modules, record};

const RUN_CHECK: &str = "restored from cache with run check: DataSourceEc2";
const INVALID: &str = "cache invalid in datasource: DataSourceEc2";

fn first_boot() -> String {
    banner("10:00:00", "init-local", 5)
        + &record("10:00:00", "no cache found")
        + &banner("10:00:05", "init", 10)
        + &banner("10:00:10", "modules:final", 15)
}

fn shape(text: &str) -> (usize, Vec<ManualKind>) {
    let log = parse(text);
    (log.boots.len(), log.manual_runs.iter().map(|run| run.kind).collect())
}

#[test]
fn a_local_stage_is_manual_only_when_uptime_and_cache_agree() {
    let after =
        |uptime, cache| shape(&(first_boot() + &banner("11:00:00", "init-local", uptime) + &record("11:00:00", cache)));
    assert_eq!(after(3605, RUN_CHECK), (1, vec![ManualKind::Stage(Stage::InitLocal)]));
    // A container can see its host's uptime, and a system can keep `/run` on disk.
    assert_eq!(after(3605, INVALID), (2, vec![]));
    assert_eq!(after(5, RUN_CHECK), (2, vec![]));
    assert_eq!(after(100, RUN_CHECK), (2, vec![]));
}

#[test]
fn a_later_stage_is_manual_while_the_uptime_grows() {
    let after = |action, uptime| shape(&(first_boot() + &banner("11:00:00", action, uptime)));
    assert_eq!(after("init", 3605), (1, vec![ManualKind::Stage(Stage::InitNetwork)]));
    assert_eq!(after("modules:init", 3605), (1, vec![ManualKind::Stage(Stage::InitNetwork)]));
    assert_eq!(after("modules:config", 3605), (1, vec![ManualKind::Stage(Stage::ModulesConfig)]));
    assert_eq!(after("modules:config", 8), (2, vec![]));
}

#[test]
fn boots_without_a_local_stage_stay_apart() {
    let boot = |hour: u32, uptime| {
        let time = format!("{hour}:00:00");
        banner(&time, "init", uptime) + &record(&time, INVALID) + &banner(&time, "modules:config", uptime + 1)
    };
    assert_eq!(shape(&(boot(10, 6) + &boot(11, 5) + &boot(12, 30))), (3, vec![]));
}

#[test]
fn single_inside_a_script_leaves_the_boot_whole() {
    let text = first_boot()
        + &record(
            "10:00:11",
            "start: modules-final/config-scripts_user: running config-scripts_user with frequency once",
        )
        + &banner("10:00:12", "single", 17)
        + &record("10:00:12", "config-ntp already ran (freq=once-per-instance)")
        + &record("10:00:12", "cloud-init mode 'single' took 0.100 seconds (0.10)")
        + &record(
            "10:00:13",
            "finish: modules-final/config-scripts_user: SUCCESS: config-scripts_user ran successfully",
        )
        + &record("10:00:13", "finish: modules-final: SUCCESS: running modules for final");
    let log = parse(&text);
    assert_eq!(modules(&log.boots[0]), ["modules-final/scripts_user ran"]);
    assert!(log.boots[0].complete);
    assert_eq!((log.manual_runs[0].after_boot, &*log.manual_runs[0].modules[0].name), (Some(0), "ntp"));
}

#[test]
fn hotplug_is_no_part_of_the_stage_that_it_interrupts() {
    let text = first_boot()
        + &record("10:00:11", "hotplug-hook called with the following arguments: {hotplug_action: handle}")
        + &record("10:00:11", "start: hotplug-hook: Handle reconfiguration on hotplug events.")
        + &record("10:00:11", "Applying network configuration from ds bringup=False: {}")
        + &module("modules-final", "phone_home", "10:00:11", "10:00:12")
        + &record("10:00:12", "finish: hotplug-hook: SUCCESS: Handle reconfiguration on hotplug events.")
        + &record("10:00:12", "Exiting hotplug handler");
    assert_eq!(shape(&text), (1, vec![ManualKind::Hotplug]));
    let boot = &parse(&text).boots[0];
    assert_eq!((modules(boot), &boot.network), (vec!["modules-final/phone_home ran".to_owned()], &None));
}

#[test]
fn a_module_that_never_finished_was_interrupted() {
    let text = first_boot()
        + &record("10:00:11", "start: modules-final/config-puppet: running")
        + &banner("11:00:00", "init-local", 5);
    let log = parse(&text);
    assert_eq!(modules(&log.boots[0]), ["modules-final/puppet interrupted"]);
    assert!(!log.boots[0].complete && log.boots.len() == 2);
}
