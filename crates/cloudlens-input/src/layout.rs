//! Recognises one directory by the names in it, and puts its files where the machine has them.

use crate::piece::{Origin, Piece};
use crate::{Input, Kind, seed};

const STATE: &str = "/var/lib/cloud";

/// What a directory is. The order is that of how much each tells about a machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Layout {
    Bundle,
    Root,
    Var,
    State,
    Instance,
    Logs,
    Etc,
    EtcCloud,
    RunCloudInit,
    Seed,
}

impl Layout {
    pub(crate) fn of(dir: &Piece) -> Option<Self> {
        let names = dir.names("/");
        let has = |name: &str| names.iter().any(|found| found == name);
        let has_log = names.iter().any(|name| is_log(name));
        let is_root = ["/etc/cloud", STATE, "/run/cloud-init"].iter().any(|path| dir.has(path))
            || dir.names("/var/log").iter().any(|name| is_log(name));
        let is_collected = has("dpkg-version") || has("journal.txt") || has("dmesg.txt") || (is_root && has_log);
        // A real root may have any stray file at its top.
        let is_bundle = has("sos_commands") || (is_collected && !dir.has("/etc/passwd"));
        let is_instance = has("boot-finished") || has("obj.pkl") || has("user-data.txt.i") || has_semaphores(dir);
        let signs = [
            (Self::Bundle, is_bundle && (is_root || has_log)),
            (Self::Root, is_root),
            (Self::Var, dir.has_dir("/lib/cloud") && !has("etc")),
            (Self::State, is_state(dir)),
            (Self::Instance, is_instance),
            (Self::Logs, has_log),
            (Self::Etc, dir.has("/cloud/cloud.cfg")),
            (Self::RunCloudInit, has(".ds-identify.result") || has("ds-identify.log") || has("instance-data.json")),
            (Self::EtcCloud, has("cloud.cfg") || has("cloud.cfg.d")),
            (Self::Seed, seed::is_seed(dir)),
        ];
        signs.into_iter().find_map(|(layout, seen)| seen.then_some(layout))
    }

    pub(crate) fn kind(self, origin: &Origin) -> Kind {
        match (self, origin) {
            (Self::Bundle, _) => Kind::Bundle,
            (Self::State | Self::Instance, _) => Kind::State,
            (Self::Logs, _) => Kind::Log,
            (Self::Seed, _) => Kind::Seed,
            (_, Origin::Host { absolute, .. }) if absolute.parent().is_none() => Kind::LiveHost,
            (_, Origin::Host { .. }) => Kind::Root,
            (_, Origin::Packed(_)) => Kind::Archive,
        }
    }

    /// Whether the directory stands for `/`, and so leaves no room for another beside it.
    pub(crate) fn is_whole(self) -> bool {
        matches!(self, Self::Bundle | Self::Root)
    }

    pub(crate) fn mount(self, input: &mut Input, dir: Piece) {
        match self {
            Self::Bundle => mount_bundle(input, &dir),
            Self::Root => input.mount("/", dir),
            Self::Var => input.mount("/var", dir),
            Self::State => input.mount(STATE, dir),
            Self::Instance => input.mount("/var/lib/cloud/instance", dir),
            Self::Logs => input.mount("/var/log", dir),
            Self::Etc => input.mount("/etc", dir),
            Self::EtcCloud => input.mount("/etc/cloud", dir),
            Self::RunCloudInit => input.mount("/run/cloud-init", dir),
            Self::Seed => seed::mount(input, dir),
        }
    }
}

/// Either of cloud-init's two logs, or a rotated copy.
pub(crate) fn is_log(name: &str) -> bool {
    name.starts_with("cloud-init.log") || name.starts_with("cloud-init-output.log")
}

fn is_state(dir: &Piece) -> bool {
    dir.has_any(&["/data/instance-id", "/data/previous-instance-id", "/instance/boot-finished", "/instance/sem"])
        || dir.has_any(&["/scripts/per-instance", "/seed/nocloud", "/seed/nocloud-net"])
        || (dir.has_dir("/instances") && dir.has_any(&["/instance", "/sem", "/data/status.json", "/data/result.json"]))
        || dir.names("/instances").iter().any(|id| dir.has_dir(&format!("/instances/{id}/sem")))
}

/// An instance's semaphores. The `sem` of /run/cloud-init holds none of a module.
fn has_semaphores(dir: &Piece) -> bool {
    dir.names("/sem").iter().any(|name| name.starts_with("config_"))
}

/// Older releases of `collect-logs` put the logs and the user-data at the top of the bundle.
fn mount_bundle(input: &mut Input, dir: &Piece) {
    input.mount("/", dir.clone());
    for name in dir.names("/") {
        let at = match name.as_str() {
            "user-data.txt" => format!("{STATE}/instance/{name}"),
            _ if is_log(&name) => format!("/var/log/{name}"),
            _ => continue,
        };
        if let Some(file) = dir.child(&name).filter(|_| !dir.has(&at)) {
            input.mount(&at, file);
        }
    }
}
