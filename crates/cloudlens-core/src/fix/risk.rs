//! What else happens when a module runs again on this machine.

use crate::case::Case;
use crate::effects::{Detail, Kind};
use crate::verdict::{Cause, Judged};
use crate::{catalogue, words};

pub(crate) const NETWORK: &str = "The rendered network files are replaced. A wrong address locks you out.";

/// Empty when nothing but the lost work will happen.
pub(crate) fn of_rerun(case: &Case, module: &str) -> String {
    // The finished requests to which `name` gives a name.
    let done = |name: fn(&Judged) -> Option<&String>| {
        let requests = case.judgement.of_module(module);
        let names = requests.filter(|judged| matches!(judged.cause, Cause::Done | Cause::Drifted)).filter_map(name);
        Some(words::list(names)).filter(|list| !list.is_empty())
    };
    let drifted = done(|judged| (judged.cause == Cause::Drifted).then_some(&judged.name));
    let risks = match module {
        "users_groups" => vec![
            // With /etc/shadow in sight, the fix unlocks what the module locks.
            (done(user).filter(|_| !case.machine.disk.exists("/etc/shadow")))
                .map(|users| format!("A password that was set later for {users} is locked.")),
            done(|judged| user(judged).filter(|_| judged.details.contains_key(&Detail::Password)))
                .map(|users| format!("The password of {users} is set again from the config.")),
            drifted.map(|names| format!("Later changes to {names} are undone.")),
        ],
        "write_files" | "write_files_deferred" => vec![
            done(|judged| matches!(judged.kind, Kind::File { append: true, .. }).then_some(&judged.name))
                .map(|appends| format!("The {appends} is repeated.")),
            drifted.map(|names| format!("Later edits to {names} are overwritten.")),
        ],
        "set_passwords" => vec![
            done(|judged| if let Kind::Password(user) = &judged.kind { Some(user) } else { None })
                .map(|users| format!("The password of {users} is reset, and by default expired.")),
        ],
        "runcmd" | "ssh" => Vec::new(),
        _ => {
            vec![Some(catalogue::module(module).map_or("All its work is done again.", |known| known.rerun).to_owned())]
        }
    };
    risks.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn user(judged: &Judged) -> Option<&String> {
    if let Kind::User(name) = &judged.kind { Some(name) } else { None }
}
