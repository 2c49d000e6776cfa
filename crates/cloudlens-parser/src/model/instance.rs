use std::sync::Arc;

use crate::Position;

/// What a stage made of the cached datasource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CacheCheck {
    /// The result.
    pub decision: CacheDecision,
    /// Where it was logged.
    pub position: Position,
}

/// The result of a [`CacheCheck`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum CacheDecision {
    /// There was no cache, so a search followed.
    NoCache,
    /// The quick check failed, so a search followed. Routine for many datasources.
    Invalid,
    /// The quick check of the id passed, and the seed was not read.
    Checked,
    /// The cache was used without a check.
    Trusted,
    /// An earlier stage of the same boot had established the datasource.
    RunCheck,
}

/// `manual_cache_clean` was in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ManualCacheClean {
    /// It came from the `manual-clean` marker file, not from the config.
    pub by_marker: bool,
    /// Where it was logged.
    pub position: Position,
}

/// The datasource of a boot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Datasource {
    /// Its class, such as `DataSourceNoCloud`.
    pub class: Arc<str>,
    /// How it describes itself, such as `DataSourceNoCloud [seed=/dev/sr0][dsmode=net]`.
    pub description: Arc<str>,
    /// What contributed to it, in order: the `[seed=...]` list, or a config drive's `[source=...]`.
    pub seeds: Vec<Arc<str>>,
    /// `net` or `local`, where it says so.
    pub dsmode: Option<Arc<str>>,
    /// The init modules ran inside the local stage.
    pub init_in_local_stage: bool,
    /// Where it was loaded or restored.
    pub position: Position,
}

/// What a boot did about the network config.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct NetworkConfig {
    /// The decision. If any stage applied the config, it counts as applied.
    pub decision: NetworkDecision,
    /// Where the config came from, or what disabled it: `ds`, `fallback`, `system_cfg`, `cmdline`, `initramfs`.
    pub source: Option<Arc<str>>,
    /// Where it was logged. That line can hold Wi-Fi passwords.
    pub position: Position,
}

/// The decision in a [`NetworkConfig`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum NetworkDecision {
    /// It was rendered.
    Applied,
    /// It was left as it was, since the instance is not new.
    NotApplied,
    /// cloud-init does not manage the network.
    Disabled,
}
