//! The three outputs of `cloud-init analyze`.

use cloudlens_parser::{CacheDecision, Format, ManualKind, Stage, parse};
use serde_json::json;

use crate::support::modules;

/// One boot, a manual `init`, and a reboot that older releases split in the wrong place.
pub const SHOW: &str = "\
-- Boot Record 01 --
The total time elapsed since completing an event is printed after the \"@\" character.

Starting stage: init-local
|`->no cache found @00.00300s +00.00100s
|`->found local data from DataSourceNoCloud @00.01000s +00.20000s
Finished stage: (init-local) 00.25000 seconds

Starting stage: init-network
|`->config-users-groups ran successfully and took 0.5 seconds (duration: 0.500s) @01.00000s +00.50000s
|`->running config-ssh with frequency once-per-instance @01.50000s +00.10000s
Finished stage: (init-network) 00.70000 seconds

-- Boot Record 02 --
Starting stage: init-network
|`->restored from cache with run check: DataSourceNoCloud @00.01000s +00.00100s
|`->config-ssh previously ran @00.10000s +00.00000s
Finished stage: (init-network) 00.20000 seconds

Starting stage: init-local
|`->restored from checked cache: DataSourceNoCloud [seed=/dev/sr0] @60.00000s +00.00100s
Finished stage: (init-local) 00.10000 seconds

-- Boot Record 03 --
Starting stage: init-network
|`->config-users-groups previously ran @00.10000s +00.00000s
Finished stage: (init-network) 00.20000 seconds

3 boot records analyzed
";

pub const BLAME: &str = "\
-- Boot Record 01 --
     02.50000s (modules-final/config-scripts-user)
     00.40000s (init-network/config-ssh)
     00.10000s (init-local/search-NoCloud)

-- Boot Record 02 --
     00.00100s (init-network/config-ssh)

2 boot records analyzed
";

#[test]
fn show_is_split_by_its_stages_and_not_by_its_headers() {
    let log = parse(SHOW);
    assert_eq!((log.format, log.boots.len(), log.damage.len()), (Format::AnalyzeShow, 2, 0));
    assert_eq!(modules(&log.boots[0]), ["init-network/users_groups ran", "init-network/ssh failed"]);
    assert_eq!(modules(&log.boots[1]), ["init-network/users_groups previously_ran"]);
    assert_eq!(log.manual_runs[0].kind, ManualKind::Stage(Stage::InitNetwork));
    assert_eq!(log.boots[0].stages[1].duration.unwrap().as_millis(), 700);
    assert_eq!(log.boots[0].modules[1].duration.unwrap().as_millis(), 100);
    assert_eq!(log.boots[1].cache.unwrap().decision, CacheDecision::Checked);
    assert_eq!(log.boots[1].start, log.boots[0].start);
}

#[test]
fn a_few_lines_of_show_are_enough() {
    let log =
        parse("|`->config-runcmd previously ran @03.10000s +00.00100s\nFinished stage: (modules-config) 00.2 seconds");
    assert_eq!(modules(&log.boots[0]), ["modules-config/runcmd previously_ran"]);
    assert_eq!(modules(&parse("> |`->config-ssh ran successfully @1.0s +0.1s").boots[0]), ["?/ssh ran"]);
}

#[test]
fn blame_has_durations_and_no_outcomes() {
    let log = parse(BLAME);
    assert_eq!((log.format, log.boots.len(), log.manual_runs.len()), (Format::AnalyzeBlame, 1, 1));
    assert_eq!(modules(&log.boots[0]), ["init-network/ssh unknown", "modules-final/scripts_user unknown"]);
    assert_eq!(log.boots[0].modules[1].duration.unwrap().as_millis(), 2500);
}

#[test]
fn a_transcript_is_read_as_its_most_telling_part() {
    assert_eq!(
        parse(&format!("$ cloud-init analyze blame\n{BLAME}$ cloud-init analyze show\n{SHOW}")).format,
        Format::AnalyzeShow
    );
}

#[test]
fn dump_is_read_indented_compact_or_cut_and_without_its_repeats() {
    let start = |name, time| json!({"description": "", "event_type": "start", "name": name, "timestamp": time});
    let finish = |name, description, time| json!({"description": description, "event_type": "finish", "name": name, "result": "SUCCESS", "timestamp": time});
    let events = json!([
        start("init-local", 1714557600.0),
        start("init-local/config-ssh", 1714557600.25),
        finish("init-local/config-ssh", "config-ssh previously ran", 1714557600.5),
        finish("init-local/config-ssh", "config-ssh previously ran", 1714557600.5),
        finish("init-local", "searching for local datasources", 1714557601.0),
    ]);
    for text in [format!("{events:#}"), events.to_string()] {
        for log in [parse(&text), parse(&text[..text.len() - 30])] {
            assert_eq!(
                (log.format, modules(&log.boots[0])),
                (Format::AnalyzeDump, vec!["init-local/ssh previously_ran".into()])
            );
            assert_eq!(log.boots[0].modules[0].start.unwrap().to_string(), "2024-05-01 10:00:00.250");
        }
    }
}
