//! Reads cloud-init logs and analyze output into boots.

mod model;
mod release;
mod stamp;

pub use model::boot::{Boot, ClockJump, FileRead, Warning};
pub use model::damage::{Damage, DamageKind};
pub use model::instance::{CacheCheck, CacheDecision, Datasource, ManualCacheClean, NetworkConfig, NetworkDecision};
pub use model::log::{Dating, Format, Level, Log, ManualKind, ManualRun, Mention, Position};
pub use model::module::{
    Activity, Failure, FileWrite, Frequency, LeftOut, LeftOutReason, ModuleRun, Outcome, UnknownFrequency,
};
pub use model::output::{Banner, OutputBoot, OutputLine, OutputLog};
pub use model::stage::{Event, EventResult, Stage, StageRun};
pub use release::Release;
pub use stamp::Stamp;
