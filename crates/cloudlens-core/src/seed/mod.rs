//! Which datasource a search would find, and what it would supply.

mod config_drive;
mod missing;
mod nocloud;

use cloudlens_config::{Node, Origin};
use cloudlens_input::Kind;

use crate::catalogue::Feature;
use crate::machine::{Facts, File, GIVEN, datasource_name};
use crate::report::Evidence;
use crate::{GivenFile, WhatIf};

/// The id of the empty datasource.
pub(crate) const FALLBACK_ID: &str = "iid-datasource-none";
/// The id of a NoCloud seed that names none.
pub(crate) const DEFAULT_ID: &str = "nocloud";
/// The datasources whose seed can lie on the disk.
const LOCAL_DATASOURCES: [&str; 2] = ["NoCloud", "ConfigDrive"];

/// The result of a search for a datasource.
pub(crate) struct Seed {
    /// Its name as `datasource_list` spells it.
    pub datasource: Option<String>,
    pub reach: Reach,
    pub id: Option<SeedId>,
    pub user_data: Option<File>,
    pub vendor_data: Option<File>,
    pub network_config: Option<File>,
    /// Every source of meta-data, the one that wins first.
    pub meta_data: Vec<MetaData>,
    /// Whether the init modules run in the local stage.
    pub local_mode: bool,
    /// The id that NoCloud's quick check compares with the cache.
    pub quick_id: Option<String>,
    /// A network-config file that this release does not read where it lies.
    pub unread_network_config: Option<File>,
}

pub(crate) enum Reach {
    /// The seed is in the source.
    OnDisk,
    /// It is with a cloud or on a device that the source lacks. The text says which.
    Elsewhere(String),
    /// The search will find nothing.
    Missing(Missing),
}

pub(crate) struct Missing {
    /// Why, where a seed was clearly meant to be found.
    pub cause: Option<(Evidence, String)>,
    pub then: AfterMiss,
}

/// What follows a search that finds nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AfterMiss {
    /// The empty datasource takes over.
    Fallback,
    /// ds-identify keeps cloud-init from starting.
    Disabled,
    /// cloud-init starts, and gives up.
    Nothing,
}

#[derive(Clone)]
pub(crate) struct SeedId {
    pub value: String,
    pub source: IdSource,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IdSource {
    Cmdline,
    /// The log shows a kernel command line or DMI field that the source does not hold.
    UnseenCmdline,
    MetaData,
    /// No source names one.
    Default,
    /// The platform's own, assumed from the latest boot.
    Platform,
    Given,
}

pub(crate) struct MetaData {
    pub file: Option<File>,
    pub values: Node,
}

impl Seed {
    pub(crate) fn search(facts: &Facts, what_if: &WhatIf) -> Self {
        let list = datasource_list(facts);
        let allows = |name: &str| list.is_empty() || list.iter().any(|entry| entry.eq_ignore_ascii_case(name));
        let local = (allows("NoCloud").then(|| nocloud::search(facts, what_if)).flatten())
            .or_else(|| allows("ConfigDrive").then(|| config_drive::search(facts))?);
        let mut seed = match local {
            Some(seed) => seed,
            None => unseen(facts, &list, what_if),
        };
        if let Reach::Missing(missing) = &mut seed.reach {
            missing.then = after_miss(facts, &list, missing.then);
            let falls_back = missing.then == AfterMiss::Fallback;
            seed.datasource = falls_back.then(|| "None".to_owned());
            seed.id =
                falls_back.then(|| SeedId { value: FALLBACK_ID.into(), source: IdSource::Default, evidence: None });
            seed.local_mode = false;
        } else {
            seed.stand_in(what_if);
        }
        seed
    }

    fn new(datasource: Option<&str>, reach: Reach) -> Self {
        Self {
            datasource: datasource.map(str::to_owned),
            reach,
            id: None,
            user_data: None,
            vendor_data: None,
            network_config: None,
            meta_data: Vec::new(),
            local_mode: false,
            quick_id: None,
            unread_network_config: None,
        }
    }

    /// Puts what the user passed in place of what the seed would supply.
    fn stand_in(&mut self, what_if: &WhatIf) {
        if let Some(given) = &what_if.user_data {
            self.user_data = Some(given.to_file());
        }
        let from_cloud = !self.is_on_disk() || self.datasource.as_deref() != Some("NoCloud");
        let pinned =
            self.id.as_ref().is_some_and(|id| matches!(id.source, IdSource::Cmdline | IdSource::UnseenCmdline));
        if let Some(value) = given_id(what_if).filter(|_| from_cloud && !pinned) {
            self.id = Some(SeedId { value, source: IdSource::Given, evidence: None });
        }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        matches!(self.reach, Reach::OnDisk)
    }

    pub(crate) fn missing(&self) -> Option<&Missing> {
        if let Reach::Missing(missing) = &self.reach { Some(missing) } else { None }
    }

    pub(crate) fn meta(&self, key: &str) -> Option<&Node> {
        self.meta_data.iter().find_map(|source| source.values.get(key))
    }
}

impl GivenFile {
    fn to_file(&self) -> File {
        File { path: format!("{GIVEN}{}", self.name), bytes: self.content.clone(), modified: None }
    }
}

impl MetaData {
    fn read(file: File) -> Self {
        let values = cloudlens_config::yaml::parse(&file.bytes, &file.path).map(|document| document.root);
        Self { values: values.unwrap_or_else(|_| Node::empty_map()), file: Some(file) }
    }

    fn of_pairs(pairs: &[(&str, &str)], origin: &Origin) -> Self {
        let map = pairs.iter().map(|(key, value)| ((*key).to_owned(), serde_json::Value::from(*value))).collect();
        Self { file: None, values: Node::from_json(&serde_json::Value::Object(map), origin) }
    }
}

fn given_id(what_if: &WhatIf) -> Option<String> {
    let from_file = || MetaData::read(what_if.meta_data.as_ref()?.to_file()).values.get("instance-id")?.text();
    what_if.instance_id.clone().or_else(from_file)
}

/// The datasources that may be searched; empty for all of them.
pub(crate) fn datasource_list(facts: &Facts) -> Vec<String> {
    if let Some(named) = facts.cmdline.as_ref().and_then(|cmdline| cmdline.datasource()) {
        return vec![named, "None".to_owned()];
    }
    match facts.system.merged.get("datasource_list").and_then(Node::as_list) {
        Some(list) => list.iter().filter_map(Node::text).collect(),
        None => Vec::new(),
    }
}

/// Whether the machine is set up to have no datasource, as installers leave it.
pub(crate) fn none_is_intended(facts: &Facts) -> bool {
    facts.system.merged.at(&["datasource", "None"]).is_some_and(Node::truthy) || datasource_list(facts) == ["None"]
}

/// No seed is in the source: either it lies elsewhere, or there is none.
fn unseen(facts: &Facts, list: &[String], what_if: &WhatIf) -> Seed {
    if none_is_intended(facts) && facts.last_datasource().is_none_or(|name| name == "None") {
        let mut seed = Seed::new(Some("None"), Reach::Elsewhere("the datasource None in /etc/cloud".to_owned()));
        seed.id = Some(SeedId { value: FALLBACK_ID.into(), source: IdSource::Default, evidence: None });
        return seed;
    }
    let is_local = |name: &str| LOCAL_DATASOURCES.iter().any(|local| local.eq_ignore_ascii_case(name));
    let real: Vec<&str> = list.iter().map(String::as_str).filter(|name| *name != "None").collect();
    let fell_back = facts.last_datasource().as_deref() == Some("None");
    let stood_in = what_if.user_data.is_some() || given_id(what_if).is_some();
    let used = facts.last_real_instance();
    let datasource = used.as_ref().and_then(|used| used.datasource.as_deref()).or(match real[..] {
        [only] => Some(only),
        _ => None,
    });
    let gone = match (&used, datasource) {
        (Some(used), Some(name)) if is_local(name) => fell_back || (facts.whole_root && used.seed_was_on_disk()),
        (None, Some(name)) => is_local(name) && (fell_back || facts.whole_root),
        (None, None) => fell_back,
        _ => false,
    };
    if gone && !stood_in {
        let cause =
            missing::seed_directories(facts).or_else(|| used.as_ref().and_then(|used| missing::removed(facts, used)));
        let then = if fell_back { AfterMiss::Fallback } else { AfterMiss::Disabled };
        let mut seed = Seed::new(None, Reach::Missing(Missing { cause, then }));
        seed.user_data = missing::stray_user_data(facts, &nocloud::seed_dirs(facts));
        return seed;
    }
    let place = match datasource {
        Some(name) if is_local(name) => format!("the {name} seed"),
        Some(name) => format!("the {name} datasource"),
        None => "the datasource".to_owned(),
    };
    let mut seed = Seed::new(datasource, Reach::Elsewhere(place));
    seed.assume_as_before(facts);
    seed
}

impl Seed {
    /// Takes the id and the mode from the latest boot that reached a datasource.
    fn assume_as_before(&mut self, facts: &Facts) {
        let Some(used) = facts.last_real_instance() else { return };
        self.local_mode |= used.local_mode;
        if self.id.is_none() {
            self.id = used.id.map(|value| SeedId { value, source: IdSource::Platform, evidence: used.evidence });
        }
    }
}

/// ds-identify looks for a seed only when it has a choice; `unforced` is what happens then.
fn after_miss(facts: &Facts, list: &[String], unforced: AfterMiss) -> AfterMiss {
    if matches!(facts.disk.input.kind, Kind::Seed | Kind::UserData) {
        return AfterMiss::Fallback;
    }
    match list {
        [_] if Feature::LoneDatasourceStaysAlone.is_in(facts.release()) => AfterMiss::Nothing,
        [_] => AfterMiss::Fallback,
        [_, second] if datasource_name(second) == "None" => AfterMiss::Fallback,
        _ => unforced,
    }
}
