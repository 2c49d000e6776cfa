//! Line shapes, old releases and pasted fragments.

use cloudlens_parser::{Dating, Frequency, Level, Release, Stamp, parse, records};

use crate::support::{CLEAN, banner, each_line, modules, record};

const SKIP: &str = "finish: init-local/config-users_groups: SUCCESS: config-users_groups previously ran";

#[test]
fn one_line_is_enough_in_any_shape() {
    let shapes = [
        ("", Dating::Undated, None),
        ("09:32:20 ", Dating::NoDate, Some("1970-01-01 09:32:20")),
        ("handlers.py[DEBUG]: ", Dating::Undated, None),
        ("2024-05-01 10:00:00,123 - handlers.py[DEBUG]: ", Dating::Full, Some("2024-05-01 10:00:00.123")),
        ("FALLBACK: 2024-05-01 10:00:00,123 - handlers[DEBUG]: ", Dating::Full, Some("2024-05-01 10:00:00.123")),
        (
            "2024-05-01T12:00:00.5+02:00 web [CLOUDINIT] handlers.py[DEBUG]: ",
            Dating::Full,
            Some("2024-05-01 10:00:00.500"),
        ),
        ("Sep  5 23:57:10 web [CLOUDINIT] handlers.py[DEBUG]: ", Dating::NoYear, Some("2000-09-05 23:57:10")),
        (
            "Feb 29 06:51:06 web cloud-init[106]: [CLOUDINIT] handlers.py[DEBUG]: ",
            Dating::NoYear,
            Some("2000-02-29 06:51:06"),
        ),
        ("Apr 30 19:39:11 cloud-init[2673]: handlers.py[DEBUG]: ", Dating::NoYear, Some("2000-04-30 19:39:11")),
        ("[   12.500000] cloud-init[106]: ", Dating::Relative, Some("1970-01-01 00:00:12.500")),
    ];
    for (prefix, dating, start) in shapes {
        let log = parse(&format!("{prefix}{SKIP}"));
        let boot = &log.boots[0];
        assert_eq!(modules(boot), ["init-local/users_groups previously_ran"], "{prefix}");
        assert_eq!((boot.dating, boot.start.map(|time| time.to_string()).as_deref()), (dating, start), "{prefix}");
        assert!(boot.starts_mid_way && log.damage.len() <= 2);
    }
}

#[test]
fn a_log_without_prefixes_or_without_banners_has_the_same_modules() {
    let all_modules = |text: &str| parse(text).boots.iter().map(modules).collect::<Vec<_>>();
    let only = |keep: fn(&str) -> bool| CLEAN.split_inclusive('\n').filter(|line| keep(line)).collect::<String>();
    let bare = each_line(&CLEAN, |_, line| line.split_once("]: ").map_or(line, |(_, message)| message).to_owned());
    assert_eq!(all_modules(&bare), all_modules(&CLEAN));
    assert_eq!(all_modules(&only(|line| !line.contains("Cloud-init v."))), all_modules(&CLEAN));
    assert_eq!(all_modules(&only(|line| line.contains("finish: "))), all_modules(&CLEAN));
    assert_eq!(all_modules(&only(|line| line.contains("config-"))), all_modules(&CLEAN));
}

#[test]
fn a_grep_for_one_module_gives_a_boot_for_each_turn() {
    let found: String = CLEAN.split_inclusive('\n').filter(|line| line.contains("users-groups")).collect();
    let turns: Vec<_> = parse(&found).boots.iter().map(|boot| modules(boot).join(",")).collect();
    let expected =
        ["ran", "previously_ran", "previously_ran"].map(|outcome| format!("init-network/users_groups {outcome}"));
    assert_eq!(turns, expected);
}

#[test]
fn a_release_without_events_is_read_from_its_semaphores() {
    let log = parse(
        "\
Mar  1 05:00:01 web [CLOUDINIT] util.py[DEBUG]: Cloud-init v. 0.7.5 running 'init' at Tue, 01 Mar 2016 10:00:01 +0000. Up 5.00 seconds.
Mar  1 05:00:01 web [CLOUDINIT] cloud-init[DEBUG]: init will now be targeting instance id: i-1
Mar  1 05:00:01 web [CLOUDINIT] helpers.py[DEBUG]: consume_data already ran (freq=once-per-instance)
Mar  1 05:00:02 web [CLOUDINIT] helpers.py[DEBUG]: Running config-bootcmd using lock (<cloudinit.helpers.DummyLock object at 0x1>)
Mar  1 05:00:04 web [CLOUDINIT] util.py[DEBUG]: Writing to /var/lib/cloud/instances/i-1/sem/config_write_files - wb: [420] 19 bytes
Mar  1 05:00:04 web [CLOUDINIT] helpers.py[DEBUG]: Running config-write-files using lock (<FileLock using file '/var/lib/cloud/instances/i-1/sem/config_write_files'>)
Mar  1 05:00:04 web [CLOUDINIT] util.py[DEBUG]: Writing to /etc/my-motd - ab: [420] 6 bytes
Mar  1 05:00:04 web CRON[99]: (root) CMD (true)
Mar  1 05:00:05 web [CLOUDINIT] util.py[WARNING]: Running write-files (<module 'cloudinit.config.cc_write_files' from 'x.pyc'>) failed
Mar  1 05:00:05 web [CLOUDINIT] util.py[DEBUG]: Running write-files (<module 'cloudinit.config.cc_write_files' from 'x.pyc'>) failed#012Traceback (most recent call last):#012  File \"x.py\", line 1, in run#012    chown()#012OSError: Unknown user
Mar  1 05:00:05 web [CLOUDINIT] helpers.py[DEBUG]: config-ssh already ran (freq=once-per-instance)
Mar  1 05:00:05 web [CLOUDINIT] cloud-init[DEBUG]: Ran 3 modules with 1 failures
",
    );
    let boot = &log.boots[0];
    assert_eq!(
        modules(boot),
        ["init-network/bootcmd ran", "init-network/write_files failed", "init-network/ssh previously_ran"]
    );
    assert_eq!((boot.start.unwrap().to_string().as_str(), boot.new_instance), ("2016-03-01 10:00:01", Some(false)));
    let (bootcmd, write_files) = (&boot.modules[0], &boot.modules[1]);
    assert_eq!((bootcmd.frequency, bootcmd.duration.unwrap().as_secs()), (Some(Frequency::Always), 2));
    assert!(bootcmd.semaphore.is_none() && bootcmd.activity.is_none());
    assert_eq!(write_files.semaphore.as_ref().unwrap().position.line, 5);
    let write = &write_files.activity.as_ref().unwrap().writes[0];
    assert_eq!((&*write.path, write.append, write.mode), ("/etc/my-motd", true, Some(0o644)));
    assert_eq!(write_files.failure.as_ref().unwrap().exception.as_deref(), Some("OSError: Unknown user"));
    assert!(boot.stages[0].finished);
}

#[test]
fn warnings_are_counted_once_and_capped() {
    let warning = |level: &str, text: &str| format!("2024-05-01 10:00:01,000 - util.py[{level}]: {text}\n");
    let frequency = "Config specified module runcmd has an unknown frequency per-boot is deprecated in 22.1 and so on.";
    let traceback = "  File \"a.py\", line 1, in f\n    f()\n".repeat(20_000);
    let text = banner("10:00:00", "init", 5)
        + &warning("WARNING", "no disk").repeat(3)
        + &warning("DEPRECATED", frequency)
        + &warning(
            "ERROR",
            &format!("failed stage init\nTraceback (most recent call last):\n{traceback}RecursionError: deep"),
        )
        + &record("10:00:02", "Cloud-init 23.1 received SIGTERM, exiting...");
    let boot = &parse(&text).boots[0];
    let levels: Vec<_> = boot.warnings.iter().map(|warning| (warning.level, warning.count)).collect();
    assert_eq!(levels, [(Level::Warning, 3), (Level::Deprecated, 1), (Level::Error, 1)]);
    assert!(boot.warnings[2].text.len() <= 4096 && boot.warnings[2].text.ends_with("RecursionError: deep"));
    assert_eq!(&*boot.stages[0].failure.as_ref().unwrap().text, "RecursionError: deep");
    assert_eq!(&*boot.unknown_frequencies[0].frequency, "per-boot");
    assert_eq!(&*boot.signal.as_ref().unwrap().text, "SIGTERM");
}

#[test]
fn records_keep_their_tracebacks() {
    let text = format!("```\n{}Traceback:\n  here\n{}```\n", record("10:00:00", "oops"), record("10:00:01", "fine"));
    let items: Vec<_> = records(&text)
        .map(|item| {
            item.map(|record| (record.position.line, record.message.into_owned())).map_err(|damage| damage.first.line)
        })
        .collect();
    assert_eq!(items, [Err(1), Ok((2, "oops\nTraceback:\n  here".into())), Ok((5, "fine".into())), Err(6)]);
    assert_eq!(records(&CLEAN).flatten().count() as u64, parse(&CLEAN).records);
}

#[test]
fn versions_and_stamps() {
    let releases = ["0.7.9", "19.4-33-gbb4131a2-0ubuntu1~18.04.1", "24.4.1-0ubuntu0~22.04.2"].map(Release::parse);
    assert_eq!(releases.map(|release| release.unwrap().to_string()), ["0.7.9", "19.4", "24.4.1"]);
    assert_eq!(Release::parse("unknown"), None);
    assert_eq!(Stamp::parse("7: 60").unwrap().time.to_string(), "1970-01-01 00:01:00");
    assert_eq!(["", "7:", "7: 1.5 x", "7: 99999999999999999"].map(Stamp::parse), [None; 4]);
}
