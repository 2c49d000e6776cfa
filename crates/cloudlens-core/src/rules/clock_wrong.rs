use super::{Group, Rule};
use crate::case::Case;
use crate::report::{Finding, Intent, Severity};
use crate::script_output::ScriptOutput;

pub(crate) static RULE: Rule = Rule {
    name: "clock-wrong",
    group: Group::Other,
    summary: "The clock was wrong while cloud-init ran.",
    why: "A board without a clock battery starts in the past. apt then rejects its index as \"not valid yet\", \
        so packages are not installed, and the module does not run again. That is a warning. A clock that \
        only jumped during the latest boot is a note, since it makes the times in the log misleading.",
    remedy: "Wait for the time before installing: `bootcmd` can run `systemctl start systemd-time-wait-sync`, or \
        set `apt: {conf: 'Acquire::Check-Date \"false\";'}`. Then run `cloudlens fix`.",
    foretells: false,
    needs_edit: false,
    check,
};

const PACKAGES: &str = "package_update_upgrade_install";

fn check(case: &Case) -> Vec<Finding> {
    rejected_index(case).or_else(|| jump(case)).into_iter().collect()
}

fn rejected_index(case: &Case) -> Option<Finding> {
    let machine = &case.machine;
    if case
        .judgement
        .worst(PACKAGES)
        .is_some_and(|judged| matches!(judged.item.intent, Intent::Applied | Intent::Pending))
    {
        return None;
    }
    let run = machine.history.last_run(PACKAGES, machine.instance_id());
    let is_rejection = |text: &str| text.contains("is not valid yet");
    let in_warning = run.and_then(|run| {
        let mut warnings = machine.history.boots()[run.boot?].warnings.iter();
        let warning = warnings.find(|warning| is_rejection(&warning.text))?;
        Some((
            run.boot?,
            machine.cite_log(warning.position, warning.text.lines().find(|line| is_rejection(line))?.trim()),
        ))
    });
    let (boot, evidence) = match run {
        _ if in_warning.is_some() => in_warning?,
        Some(run) => {
            let output = ScriptOutput::of_boot(machine, run.boot?)?;
            (run.boot?, output.cite(output.lines().find(|line| is_rejection(&line.text))?))
        }
        // The output alone does not say which boot ran the module, so the latest complaint counts.
        None if !machine.history.is_detailed() => machine.history.since(0).rev().find_map(|(index, _)| {
            let output = ScriptOutput::of_boot(machine, index)?;
            Some((index, output.cite(output.lines().find(|line| is_rejection(&line.text))?)))
        })?,
        None => return None,
    };
    let finding = RULE
        .finding(Severity::Warning, format!("the clock was behind on boot {}, so apt rejected its index", boot + 1));
    Some(
        finding
            .about_module(PACKAGES)
            .in_boot(Some(boot + 1))
            .citing([evidence])
            .advising("Have the time set before packages are installed."),
    )
}

fn jump(case: &Case) -> Option<Finding> {
    let machine = &case.machine;
    let jump = machine.history.last()?.clock_jumps.iter().find(|jump| jump.seconds.abs() >= 60.0)?;
    let direction = if jump.seconds < 0.0 { "back" } else { "forward" };
    let finding = RULE.finding(
        Severity::Note,
        format!("the clock jumped {direction} {:.0} s during the latest boot", jump.seconds.abs()),
    );
    Some(
        finding
            .in_boot(machine.history.last_number())
            .citing([machine.cite_log(jump.position, "the first line after the jump")]),
    )
}
