use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveDateTime;

use crate::{Damage, Position, Stage};

/// What was read from `cloud-init-output.log` and its rotated copies.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OutputLog {
    /// The boots, oldest first.
    pub boots: Vec<OutputBoot>,
    /// One note for each kind of damage.
    pub damage: Vec<Damage>,
}

/// One boot's share of `cloud-init-output.log`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OutputBoot {
    /// Its first line.
    pub first: Position,
    /// Its last line.
    pub last: Position,
    /// The banners of its stages. The same stage in `cloud-init.log` has the same `uptime`, and starts
    /// within a few seconds of `time`.
    pub banners: Vec<Banner>,
    /// It has the stock final message.
    pub finished: bool,
    /// What commands printed: the last 200 lines, and before them up to 200 earlier errors of a shell. A line can
    /// precede the banner of its stage, because cloud-init buffers its own output and a script does not.
    pub lines: Vec<OutputLine>,
    /// How many earlier lines were let go.
    pub dropped: u64,
}

/// The line with which a stage announces itself.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Banner {
    /// The stage.
    pub stage: Stage,
    /// The version of cloud-init.
    pub version: Arc<str>,
    /// The time in UTC, in whole seconds.
    pub time: Option<NaiveDateTime>,
    /// The machine's uptime.
    pub uptime: Option<Duration>,
    /// Its line.
    pub position: Position,
}

/// A line that a command printed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct OutputLine {
    /// Its text, cut to 500 bytes. Of a progress bar, only the last state is kept.
    pub text: Arc<str>,
    /// Its line.
    pub position: Position,
    /// It is a shell's complaint, such as `/var/lib/cloud/instance/scripts/runcmd: 2: foo: not found`.
    pub shell_error: bool,
}
