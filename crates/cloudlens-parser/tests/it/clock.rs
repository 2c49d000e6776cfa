//! Clocks that are stepped, or set to local time.

use cloudlens_parser::{Boot, DamageKind, parse};

use crate::support::{banner, damage, module, record};

/// A stage that takes 10 seconds by the uptime, and whose module ends at `end` by the clock.
fn stage_ending_at(end: &str) -> String {
    banner("10:00:00", "init", 5)
        + &module("init-network", "ntp", "10:00:01", end)
        + &record(end, "finish: init-network: SUCCESS: searching for network datasources")
        + &banner(end, "modules:config", 15)
}

fn seconds(boot: &Boot) -> (u64, u64) {
    (boot.stages[0].duration.unwrap().as_secs(), boot.modules[0].duration.unwrap().as_secs())
}

#[test]
fn a_step_forward_is_taken_out_of_the_durations() {
    let log = parse(&stage_ending_at("15:00:10"));
    let jump = log.boots[0].clock_jumps[0];
    assert_eq!((jump.position.line, jump.seconds, seconds(&log.boots[0])), (3, 18_000.0, (10, 9)));
    assert_eq!(damage(&log), [DamageKind::ClockJump]);
}

#[test]
fn a_step_back_is_measured_and_starts_no_boot() {
    let log = parse(&stage_ending_at("09:00:10"));
    let jumps: Vec<_> = log.boots[0].clock_jumps.iter().map(|jump| (jump.position.line, jump.seconds)).collect();
    assert_eq!((log.boots.len(), jumps, seconds(&log.boots[0])), (1, vec![(3, -3600.0)], (1, 0)));
}

#[test]
fn a_slow_module_is_no_step() {
    let text = banner("10:00:00", "init", 5)
        + &module("init-network", "ntp", "10:00:00", "12:00:00")
        + &banner("12:00:00", "modules:config", 7205);
    let boot = &parse(&text).boots[0];
    assert_eq!((boot.clock_jumps.len(), boot.modules[0].duration.unwrap().as_secs()), (0, 7200));
}

#[test]
fn syslog_times_get_their_year_and_follow_the_zone() {
    let boot = &parse(
        "\
Dec 31 23:59:58 cloud-init[1]: handlers.py[DEBUG]: finish: init-network/config-ssh: SUCCESS: config-ssh ran successfully
Dec 31 23:59:59 cloud-init[2]: util.py[DEBUG]: Cloud-init v. 19.3 running 'modules:config' at Thu, 31 Dec 2020 23:59:59 +0000. Up 9.00 seconds.
Dec 31 23:59:59 cloud-init[2]: handlers.py[DEBUG]: start: modules-config/config-timezone: running
Jan 01 09:00:01 cloud-init[2]: handlers.py[DEBUG]: finish: modules-config/config-timezone: SUCCESS: config-timezone ran successfully
Jan 01 09:00:02 cloud-init[3]: util.py[DEBUG]: Cloud-init v. 19.3 running 'modules:final' at Fri, 01 Jan 2021 00:00:02 +0000. Up 12.00 seconds.
",
    )
    .boots[0];
    assert_eq!(
        [boot.start, boot.end].map(|time| time.unwrap().to_string()),
        ["2020-12-31 23:59:58", "2021-01-01 00:00:02"]
    );
    assert_eq!((boot.clock_jumps.len(), boot.modules[1].duration.unwrap().as_secs()), (0, 2));
}
