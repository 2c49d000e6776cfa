//! One request with its verdict, and the joining of those that people think of as one.

use std::collections::BTreeMap;

use cloudlens_config::Origin;

use super::Cause;
use crate::effects::{Detail, Kind, Remedy};
use crate::report::{Confidence, Evidence, Intent, Item};

#[derive(Clone)]
pub(crate) struct Judged {
    pub item: Item,
    pub kind: Kind,
    /// The label as it stands in a sentence.
    pub name: String,
    pub cause: Cause,
    /// Such as `User bo was not created`.
    pub loss: String,
    pub origin: Option<Origin>,
    pub detail_of: Option<(String, Detail)>,
    pub remedy: Remedy,
    pub obstacle: Option<String>,
    /// What shows that the config changed after the run.
    pub story: Vec<Evidence>,
    pub errors: Vec<Evidence>,
    /// Another module's item says the same, so lists leave this one out.
    pub repeated: bool,
    /// How many details of each kind were folded into it, and where they are asked for.
    pub details: BTreeMap<Detail, usize>,
    pub folded: Vec<Origin>,
}

impl Judged {
    /// A verdict that rests on something other than a request in the config.
    pub(super) fn inferred(
        module: &str,
        label: &str,
        cause: Cause,
        confidence: Confidence,
        reason: String,
        asked: Evidence,
    ) -> Self {
        let item = Item {
            module: module.to_owned(),
            label: label.to_owned(),
            intent: cause.intent(),
            confidence,
            reason,
            asked,
            found: None,
        };
        Self {
            item,
            cause,
            loss: format!("{label} was not applied"),
            origin: None,
            detail_of: None,
            remedy: Remedy::Rerun,
            obstacle: None,
            story: Vec::new(),
            errors: Vec::new(),
            kind: Kind::Other,
            name: label.to_owned(),
            details: BTreeMap::new(),
            repeated: false,
            folded: Vec::new(),
        }
    }

    pub(crate) fn module(&self) -> &str {
        &self.item.module
    }

    /// The loss, stated no more firmly than the evidence allows.
    pub(crate) fn hedged_loss(&self) -> String {
        match self.item.confidence {
            Confidence::Likely => self.loss.replacen(" not ", " probably not ", 1),
            Confidence::Proven => self.loss.clone(),
        }
    }
}

/// Folds details into their parent, as in `user ana: sudo, 2 SSH keys`, unless they fared worse than it did.
pub(super) fn fold_details(judged: Vec<Judged>) -> Vec<Judged> {
    let mut kept: Vec<Judged> = Vec::new();
    for item in judged {
        let takes_it = |parent: &&mut Judged| parent.cause != Cause::Done || item.item.intent <= Intent::Applied;
        let parent = item.detail_of.as_ref().and_then(|(label, detail)| {
            Some((kept.iter_mut().rfind(|parent| parent.item.label == *label).filter(takes_it)?, *detail))
        });
        match parent {
            Some((parent, detail)) => {
                *parent.details.entry(detail).or_default() += 1;
                parent.obstacle = parent.obstacle.take().or(item.obstacle);
                parent.folded.extend(item.origin);
            }
            None => kept.push(item),
        }
    }
    for judged in &mut kept {
        let details: Vec<String> = judged.details.iter().filter_map(|(detail, n)| detail.in_label(*n)).collect();
        if !details.is_empty() {
            judged.item.label = format!("{}: {}", judged.item.label, details.join(", "));
        }
    }
    kept
}

/// Two modules share the host name, and two share `runcmd`, which is done only when both have done their part.
pub(super) fn join_twins(items: &mut [Judged]) {
    let is_runcmd = |judged: &Judged, module: &str| judged.module() == module && judged.kind == Kind::Runcmd;
    let executed = items.iter().position(|judged| is_runcmd(judged, "scripts_user"));
    let written = items.iter().position(|judged| is_runcmd(judged, "runcmd"));
    if let Some((written, executed)) = written.zip(executed) {
        items[executed].repeated = true;
        if items[executed].item.intent > items[written].item.intent || items[written].cause == Cause::Done {
            let item = Item { module: "runcmd".to_owned(), ..items[executed].item.clone() };
            items[written] = Judged { item, repeated: false, ..items[executed].clone() };
        }
    }
    for judged in items.iter_mut().filter(|judged| judged.module() == "update_hostname") {
        judged.repeated = true;
    }
}
