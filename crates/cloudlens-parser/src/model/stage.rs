use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveDateTime;

use crate::{Mention, Position};

/// One of the four stages of a boot, which order as they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
pub enum Stage {
    /// Finds a local datasource and renders the network config.
    InitLocal,
    /// Finds a network datasource, processes user-data and runs `cloud_init_modules`.
    InitNetwork,
    /// Runs `cloud_config_modules`.
    ModulesConfig,
    /// Runs `cloud_final_modules`.
    ModulesFinal,
}

impl Stage {
    /// The stages in order.
    pub const ALL: [Self; 4] = [Self::InitLocal, Self::InitNetwork, Self::ModulesConfig, Self::ModulesFinal];

    /// The name of the stage's event, such as `init-network`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InitLocal => "init-local",
            Self::InitNetwork => "init-network",
            Self::ModulesConfig => "modules-config",
            Self::ModulesFinal => "modules-final",
        }
    }

    /// Reads a stage as events, banners or `status.json` spell it.
    #[inline]
    pub fn parse(name: &str) -> Option<Self> {
        match name {
            "init-local" => Some(Self::InitLocal),
            "init-network" | "init" | "modules-init" | "modules:init" => Some(Self::InitNetwork),
            "modules-config" | "modules:config" => Some(Self::ModulesConfig),
            "modules-final" | "modules:final" => Some(Self::ModulesFinal),
            _ => None,
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A stage as it ran in one boot.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StageRun {
    /// Which stage.
    pub stage: Stage,
    /// Its banner, or without one its first event.
    pub position: Position,
    /// When it started.
    pub start: Option<NaiveDateTime>,
    /// The machine's uptime in its banner.
    pub uptime: Option<Duration>,
    /// How long it took, if it finished.
    pub duration: Option<Duration>,
    /// The result of its finish event, which is the worst of its children's.
    pub result: Option<EventResult>,
    /// The log shows that it came to its end, well or badly.
    pub finished: bool,
    /// The exception that ended it, from the "failed stage" record.
    pub failure: Option<Mention>,
}

impl StageRun {
    pub(crate) fn new(stage: Stage, position: Position) -> Self {
        Self {
            stage,
            position,
            start: None,
            uptime: None,
            duration: None,
            result: None,
            finished: false,
            failure: None,
        }
    }
}

/// The result that cloud-init gave an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum EventResult {
    /// No exception escaped. A search that finds nothing succeeds.
    Success,
    /// It finished with a reservation.
    Warn,
    /// An exception escaped from it or from one of its children.
    Fail,
}

/// A step that is neither a stage nor a module.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Event {
    /// Its name without the stage, such as `check-cache`, `search-NoCloud` or `azure-ds/get_metadata`.
    pub name: Arc<str>,
    /// The stage that it ran in.
    pub stage: Stage,
    /// How many other events were open around it. Only those at depth 0 add up to the stage.
    pub depth: u8,
    /// Its first line.
    pub position: Position,
    /// When it started.
    pub start: Option<NaiveDateTime>,
    /// How long it took.
    pub duration: Option<Duration>,
    /// Its result. Absent if it never finished, or the text does not say.
    pub result: Option<EventResult>,
    /// For a search that finished, whether it found its datasource.
    pub found: Option<bool>,
    /// The finish message, where it does more than repeat the description.
    pub message: Option<Arc<str>>,
}

impl Event {
    pub(crate) fn new(name: Arc<str>, stage: Stage, position: Position) -> Self {
        Self { name, stage, depth: 0, position, start: None, duration: None, result: None, found: None, message: None }
    }
}
