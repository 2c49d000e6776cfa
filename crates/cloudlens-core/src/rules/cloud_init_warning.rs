use cloudlens_parser::Warning;

#[cfg(test)]
use super::examples::{Example, Examples};
use super::{Group, Mending, Rule};
use crate::case::Case;
use crate::report::{Finding, Severity};
use crate::words;

pub(crate) static RULE: Rule = Rule {
    name: "cloud-init-warning",
    group: Group::Other,
    summary: "cloud-init's own warnings and deprecations from the latest boot.",
    why: "They are passed on as notes, since healthy machines log them too. A warning that another rule \
        explains is left out.",
    remedy: "Read the record in the log. For a schema warning, `cloud-init schema --system` on the machine gives \
        the details.",
    foretells: false,
    mending: Mending::Planned,
    check,
    #[cfg(test)]
    examples: Examples { hit: Example::After("anchors", 1), near_miss: Example::After("failed-never-retried", 1) },
};

/// How many notes one boot may raise. `show` lists every warning.
const MOST: usize = 8;
/// The beginnings of warnings that other rules report.
const EXPLAINED: [&str; 5] =
    ["Running module ", "Failed to run module", "Failed running ", "Used fallback datasource", "failed stage"];
const ABOUT_TEXT: [&str; 3] = ["Unhandled non-multipart", "Failed loading yaml", "Failed at merging in"];

fn check(case: &Case) -> Vec<Finding> {
    let machine = &case.machine;
    let is_explained = |warning: &&Warning| {
        let starts_with = |starts: &[&str]| starts.iter().any(|start| warning.text.starts_with(start));
        starts_with(&EXPLAINED)
            || (machine.knows_config() && starts_with(&ABOUT_TEXT))
            || (!machine.knows_config() && dropped_user_data(warning).is_some())
    };
    let note = |warning: &Warning| {
        let title = words::first_line(&warning.text);
        let finding = RULE.finding(Severity::Note, &title).in_boot(machine.history.last_number());
        let evidence =
            machine.cite_log(warning.position, format!("cloud-init's own {}", warning.level.as_str().to_lowercase()));
        Finding { modules: warning.module.iter().map(ToString::to_string).collect(), ..finding.citing([evidence]) }
    };
    let warnings = machine.history.last().into_iter().flat_map(|boot| &boot.warnings);
    warnings.filter(|warning| !is_explained(warning)).take(MOST).map(note).collect()
}

/// Whether a warning says that user-data was dropped, and for which kind of mistake.
pub(super) fn dropped_user_data(warning: &Warning) -> Option<crate::mistakes::Kind> {
    if warning.text.starts_with("Unhandled non-multipart") || warning.text.starts_with("Unhandled unknown content-type")
    {
        Some(crate::mistakes::Kind::Unrecognised)
    } else {
        warning.text.starts_with("Failed loading yaml blob").then_some(crate::mistakes::Kind::Invalid)
    }
}
