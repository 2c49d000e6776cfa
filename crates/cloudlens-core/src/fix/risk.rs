//! What else happens when a module runs again on this machine.

use crate::case::Case;
use crate::verdict::{Cause, Judged};
use crate::{catalogue, words};

/// Empty when nothing but the lost work will happen.
pub(crate) fn of_rerun(case: &Case, module: &str) -> String {
    let done = |test: fn(&Judged) -> bool| -> Vec<&str> {
        let finished = case
            .judgement
            .of_module(module)
            .filter(|judged| matches!(judged.cause, Cause::Done | Cause::Drifted) && test(judged));
        finished.map(|judged| judged.item.label.split(": ").next().unwrap_or_default()).collect()
    };
    let about = |labels: Vec<&str>, text: &str| (!labels.is_empty()).then(|| text.replace("{}", &words::list(labels)));
    let drifted = |text| about(done(|judged| judged.cause == Cause::Drifted), text);
    let usual = catalogue::module(module).map_or("All its work is done again.", |known| known.rerun);
    let risks = match module {
        "users_groups" => {
            let users = |test| done(test).into_iter().filter_map(|label| label.strip_prefix("user ")).collect();
            // With /etc/shadow in sight, the fix unlocks what the module locks.
            let locks = !case.machine.disk.exists("/etc/shadow");
            vec![
                about(users(|_| true), "A password that was set later for {} is locked.").filter(|_| locks),
                about(
                    users(|judged| judged.item.label.contains("password")),
                    "The password of {} is set again from the config.",
                ),
                drifted("Later changes to {} are undone."),
            ]
        }
        "write_files" | "write_files_deferred" => vec![
            about(done(|judged| judged.item.label.starts_with("append ")), "The {} is repeated."),
            drifted("Later edits to {} are overwritten."),
        ],
        "set_passwords" => vec![about(
            done(|judged| judged.item.label.starts_with("password")),
            "The {} is reset, and by default expired.",
        )],
        "runcmd" | "ssh" => Vec::new(),
        _ => vec![Some(usual.to_owned())],
    };
    risks.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
