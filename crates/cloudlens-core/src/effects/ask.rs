//! One request, with what the disk and the log show of it.

use chrono::{DateTime, Utc};
use cloudlens_config::Origin;

use crate::report::Evidence;
use crate::words;

pub(crate) struct Ask {
    pub kind: Kind,
    /// Such as `user bo` or `runcmd, 2 commands`.
    pub label: String,
    /// The label as it stands in a sentence, such as `runcmd`.
    pub name: String,
    /// What to say if it is lost, such as `User bo was not created`.
    pub loss: String,
    /// Equal for the same request in two configs.
    pub identity: String,
    pub origin: Origin,
    pub disk: OnDisk,
    pub log: InLog,
    pub remedy: Remedy,
    /// The label of the request that this one is a detail of, and which detail it is.
    pub detail_of: Option<(String, Detail)>,
    /// Why running the module again would fail again.
    pub obstacle: Option<String>,
    /// Errors in its output that its exit code hid.
    pub hidden_errors: Vec<Evidence>,
    /// The probe sees exactly what the module writes, so a mismatch needs no other sign of an edit.
    pub exact: bool,
    /// It is dropped, rather than guessed at, when nothing shows it.
    pub minor: bool,
    /// A failure of the module was not this request's.
    pub spared: bool,
    /// It comes from meta-data, which only a search reads.
    pub from_meta_data: bool,
    /// A template left part of its value unknown.
    pub unsure: bool,
    pub(super) probing: bool,
}

/// The requests that some verdict, risk or fix treats in a way of their own.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    User(String),
    /// The password that `set_passwords` gives this user.
    Password(String),
    File {
        path: String,
        append: bool,
    },
    Runcmd,
    /// `bootcmd`, or a script that lies on the disk.
    Script,
    /// A script that is a part of user-data of its own, outside the cloud-config.
    ScriptPart,
    Other,
}

/// What a request adds to another, in the order in which a label lists them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detail {
    SshKey,
    Group,
    Member,
    Password,
    Sudo,
    Unlisted,
}

pub(crate) enum OnDisk {
    Holds(Evidence),
    /// With the time at which the differing file last changed, if that is known.
    Differs(Evidence, Option<DateTime<Utc>>),
    /// It has an effect, in a file that the source does not show.
    Unseen(String),
    /// It leaves nothing to look up.
    NoTrace,
}

/// What the module's latest run logged.
pub(crate) enum InLog {
    Did(Evidence),
    /// It did something of the same name and size.
    Perhaps(Evidence),
    DidNot(Evidence),
    Silent,
}

/// What gets a lost request applied.
#[derive(Clone, PartialEq)]
pub(crate) enum Remedy {
    /// Running the module again.
    Rerun,
    /// Any boot that reads it, with no regard to semaphores.
    AnyBoot,
    /// The module would leave it alone; these commands, as argument lists, do it.
    Commands(Vec<Vec<String>>),
    /// The module would leave it alone, and the user must do this.
    Manual(String),
}

impl Ask {
    pub(super) fn lost(self, loss: impl Into<String>) -> Self {
        Self { loss: loss.into(), ..self }
    }

    pub(super) fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub(super) fn detail_of(self, parent: &str, detail: Detail) -> Self {
        Self { detail_of: Some((parent.to_owned(), detail)), ..self }
    }

    pub(super) fn remedy(self, remedy: Remedy) -> Self {
        Self { remedy, ..self }
    }

    pub(super) fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    pub(super) fn minor(self) -> Self {
        Self { minor: true, ..self }
    }

    /// Probes are skipped when a config is only being compared with another.
    pub(super) fn on_disk(self, probe: impl FnOnce() -> OnDisk) -> Self {
        if self.probing { Self { disk: probe(), ..self } } else { self }
    }

    pub(super) fn in_log(self, probe: impl FnOnce() -> Option<InLog>) -> Self {
        if self.probing { Self { log: probe().unwrap_or(InLog::Silent), ..self } } else { self }
    }
}

impl Kind {
    /// Whether it is executed, so that only its run can be seen.
    pub(crate) fn is_command(&self) -> bool {
        matches!(self, Self::Runcmd | Self::Script | Self::ScriptPart)
    }
}

impl Detail {
    /// How a label lists `number` of them.
    pub(crate) fn in_label(self, number: usize) -> Option<String> {
        match self {
            Self::SshKey => Some(words::count(number, "SSH key")),
            Self::Group => Some(words::count(number, "group")),
            Self::Member => Some(words::count(number, "member")),
            Self::Password => Some("password".to_owned()),
            Self::Sudo => Some("sudo".to_owned()),
            Self::Unlisted => None,
        }
    }
}

impl Remedy {
    pub(super) fn command(words: &[&str]) -> Self {
        Self::Commands(vec![words.iter().map(|word| (*word).to_owned()).collect()])
    }

    pub(crate) fn commands(&self) -> &[Vec<String>] {
        if let Self::Commands(commands) = self { commands } else { &[] }
    }

    /// Whether running the module again would not apply the request.
    pub(crate) fn is_beyond_the_module(&self) -> bool {
        matches!(self, Self::Commands(_) | Self::Manual(_))
    }
}
