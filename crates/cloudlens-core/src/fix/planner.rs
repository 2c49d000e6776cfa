//! Builds a fix gate by gate. Each step is tried on an in-memory copy of the disk, and kept only if it helps.

use super::action::{Action, Step};
use super::script::real_path;
use super::{Request, new_id, one_shot, risk};
use crate::case::Case;
use crate::catalogue::PACKAGES;
use crate::effects::{Kind, Remedy};
use crate::next_boot::{DISABLED_MARKER, StopKind};
use crate::report::{Confidence, Severity};
use crate::verdict::{Cause, Judged};
use crate::{WhatIf, catalogue, rules, words};

pub(super) struct Planner<'a> {
    original: &'a Case,
    /// The machine as the steps so far would leave it.
    trial: Option<Case>,
    pub steps: Vec<Step>,
    pub rearmed: Vec<String>,
    /// Destructive modules that may have lost an edit, and are left for the user to decide on.
    pub doubtful: Vec<String>,
}

impl<'a> Planner<'a> {
    pub(super) fn plan(original: &'a Case, request: Request<'_>) -> Self {
        let mut planner = Self { original, trial: None, steps: Vec::new(), rearmed: Vec::new(), doubtful: Vec::new() };
        if request.mends("cloud-init-disabled") {
            planner.switch_on(request.new_instance);
        }
        if request.new_instance {
            planner.take(new_id::step(&original.machine));
        }
        if request.mends("seed-not-reread") && request.mends("cache-trusted") {
            planner.drop_cache();
        }
        if !request.new_instance {
            planner.carry_over();
        }
        if request.mends(rules::NETWORK_RULE.name) {
            planner.reapply_network();
        }
        planner.rearm(request);
        for step in one_shot::steps(&planner, request) {
            planner.take(step);
        }
        planner
    }

    /// Whether the boot after the fix will make new host keys.
    pub(super) fn replaces_host_keys(&self) -> bool {
        self.now().next.runs("ssh") && self.would_replace_host_keys()
    }

    pub(super) fn has_changed_the_disk(&self) -> bool {
        self.trial.is_some()
    }

    pub(super) fn now(&self) -> &Case {
        self.trial.as_ref().unwrap_or(self.original)
    }

    fn trial_of(&self, step: &Step) -> Case {
        let tree =
            step.actions.iter().fold(self.now().machine.disk.input.tree.clone(), |tree, action| action.apply(&tree));
        self.original.with(tree, &WhatIf::default())
    }

    fn take(&mut self, step: Step) {
        self.take_if(step, |_| true);
    }

    fn take_if(&mut self, step: Step, helps: impl FnOnce(&Case) -> bool) -> bool {
        let trial = self.trial_of(&step);
        // A source without semaphores or a cache cannot show the effect of removing one.
        let kept = helps(&trial) || !trial.machine.shows_semaphores();
        if kept {
            self.trial = Some(trial);
            self.steps.push(step);
        }
        kept
    }

    /// The file itself is moved even if it is a link, so only its directory is resolved.
    fn put_aside(&self, path: &str) -> Action {
        Action::PutAside(format!("{}/{}", real_path(&self.now().machine, words::parent(path)), words::file_name(path)))
    }

    fn switch_on(&mut self, anyway: bool) {
        // The marker and the command line can both be set.
        for _ in 0..2 {
            let now = self.now();
            let is_needed = anyway || now.judgement.with_cause(Cause::Disabled).next().is_some();
            let action = match (now.next.stop.as_ref().map(|stop| stop.kind), &now.machine.cmdline) {
                (Some(StopKind::Marker), _) if is_needed => self.put_aside(DISABLED_MARKER),
                (Some(StopKind::Cmdline), Some(cmdline)) if is_needed && cmdline.is_editable() => {
                    let (path, line) = (cmdline.origin.path.to_string(), Some(cmdline.origin.line));
                    Action::Edit { path, line, from: "cloud-init=disabled".to_owned(), to: String::new() }
                }
                (Some(StopKind::Cmdline), _) if is_needed => {
                    return self.steps.push(Step::manual(
                        "Take `cloud-init=disabled` off the kernel command line, then run `cloudlens fix` again.",
                    ));
                }
                _ => return,
            };
            let step = Step::new("Switch cloud-init on again.", vec![action])
                .risking("It then runs on every boot, as it did before it was switched off.");
            if !self.take_if(step, |trial| trial.machine.seed.missing().is_none()) {
                return self.steps.push(Step::manual(
                    "Put the seed back before switching cloud-init on: without one it would replace the host keys.",
                ));
            }
        }
    }

    fn drop_cache(&mut self) {
        let now = self.now();
        let id_is_held_back = now.machine.seed.id.as_ref().is_some_and(|id| Some(&id.value) != now.next.id.as_ref());
        let is_needed =
            now.judgement.with_cause(Cause::Cache).next().is_some() || now.has_unread_boothook() || id_is_held_back;
        if is_needed && now.next.stop.is_none() && !now.next.reads_seed && now.machine.seed.is_on_disk() {
            let step = Step::new(
                "Drop the cache, so that the next boot reads the seed.",
                vec![self.put_aside(&now.machine.state.cache_path())],
            );
            self.take_if(step.risking("The seed must still be there at that boot."), |trial| trial.next.reads_seed);
        }
    }

    /// The steps so far let a new id through, under which everything would run again. What is done stays marked so.
    fn carry_over(&mut self) {
        let (now, machine) = (self.now(), &self.now().machine);
        let Some((id, old)) = now.next.id.as_ref().zip(machine.state.current()) else { return };
        if self.trial.is_none()
            || old.is(id)
            || now.next.instance(machine).is_some()
            || crate::seed::FALLBACK_ID == old.id
        {
            return;
        }
        let new = real_path(machine, &machine.state.path_of(id));
        let copy = |dir: &str, keep: &dyn Fn(&str) -> bool| {
            let names: Vec<String> = machine.disk.list(&old.file(dir)).into_iter().filter(|name| keep(name)).collect();
            (!names.is_empty()).then(|| Action::Copy {
                from: real_path(machine, &old.file(dir)),
                to: format!("{new}/{dir}"),
                names,
            })
        };
        let unfinished = |module: &str| {
            now.judgement.of_module(module).any(|judged| matches!(judged.cause, Cause::Waiting | Cause::Failed))
        };
        let scripts_wait = unfinished("runcmd") || unfinished("scripts_user");
        let is_done = |file: &str| match catalogue::canonical_name(file).as_str() {
            "ssh" => !unfinished("ssh") || (self.would_replace_host_keys() && !self.can_keep_host_keys()),
            "runcmd" | "scripts_user" => !scripts_wait,
            "update_sources" => !unfinished(PACKAGES),
            module => !unfinished(module),
        };
        let actions = copy("sem", &is_done)
            .into_iter()
            .chain(copy("scripts", &|name| name == "runcmd" && !scripts_wait))
            .collect();
        let waiting = now.judgement.with_cause(Cause::Waiting).map(|judged| judged.module().to_owned());
        let waiting: Vec<String> = words::unique(waiting)
            .into_iter()
            .filter(|module| now.next.module(module).is_some_and(|plan| plan.semaphore.is_some()))
            .collect();
        let risks: Vec<String> = waiting.iter().map(|module| risk::of_rerun(now, module)).collect();
        let why = format!(
            "The id is now {id}. Carry the finished modules' semaphores over to it, so that only what is lost runs."
        );
        let step = Step::new(why, actions)
            .risking(format!("The network config is applied again. {}", risks.join(" ")).trim_end());
        if !step.actions.is_empty() {
            self.take(step);
            self.rearmed.extend(waiting);
        }
    }

    /// Without the record of the last id, the instance counts as new for the network, and keeps its semaphores.
    fn reapply_network(&mut self) {
        let is_lost =
            |case: &Case| (rules::NETWORK_RULE.check)(case).iter().any(|finding| finding.severity > Severity::Note);
        let (now, state) = (self.now(), &self.now().machine.state);
        if !is_lost(now) || now.next.stop.is_some() {
            return;
        }
        let mut actions = vec![self.put_aside(&format!("{}/data/instance-id", state.dir))];
        if !now.next.reads_seed && now.machine.seed.is_on_disk() {
            actions.push(self.put_aside(&state.cache_path()));
        }
        let step = Step::new(
            "Have the next boot apply the network config, as for a new instance; the semaphores stay.",
            actions,
        );
        self.take_if(step.risking(risk::NETWORK), |trial| !is_lost(trial));
    }

    fn rearm(&mut self, request: Request<'_>) {
        let now = self.now();
        if now.next.stop.is_some() || !now.machine.knows_config() {
            return;
        }
        let wants_rerun = |judged: &&Judged| match judged.cause {
            Cause::Semaphore | Cause::Cache => request.mends("skipped-intent"),
            Cause::Failed => request.mends("module-failed") && request.mends("failed-not-retried"),
            Cause::HiddenError => request.mends("command-failed"),
            _ => false,
        };
        let lost: Vec<&Judged> =
            now.judgement.items.iter().filter(wants_rerun).filter(|judged| judged.remedy == Remedy::Rerun).collect();
        let mut modules = words::unique(lost.iter().map(|judged| judged.module()));
        if modules.contains(&"runcmd") && !modules.contains(&"scripts_user") && !now.next.runs("scripts_user") {
            modules.push("scripts_user");
        }
        let (mut steps, mut doubtful) = (Vec::new(), Vec::new());
        for module in modules {
            let items: Vec<&Judged> = lost.iter().copied().filter(|judged| judged.module() == module).collect();
            let is_destructive = catalogue::module(module).is_some_and(|known| known.destructive);
            if is_destructive && !items.is_empty() && items.iter().all(|judged| is_guess(judged)) {
                doubtful.push(module.to_owned());
            } else if items.iter().all(|judged| judged.obstacle.is_none()) {
                steps.extend(self.rearm_step(module, &items).map(|step| (module.to_owned(), step)));
            }
        }
        self.doubtful = doubtful;
        for (module, step) in steps {
            if self.take_if(step, |trial| trial.next.runs(&module)) {
                self.rearmed.push(module);
            }
        }
    }

    fn rearm_step(&self, module: &str, items: &[&Judged]) -> Option<Step> {
        let now = self.now();
        let semaphore = now.next.module(module).filter(|planned| !planned.will_run())?.semaphore.as_ref()?;
        if module == "ssh" && self.would_replace_host_keys() && !self.can_keep_host_keys() {
            return None;
        }
        let mut actions = vec![self.put_aside(semaphore)];
        let index_marker = format!("{}/update_sources", words::parent(semaphore));
        if module == PACKAGES && now.machine.disk.exists(&index_marker) {
            actions.push(self.put_aside(&index_marker));
        }
        let why = match module {
            "runcmd" => "Re-arm runcmd, which writes the commands to a script.".to_owned(),
            "scripts_user" if items.first().is_none_or(|judged| judged.kind == Kind::Runcmd) => {
                "Re-arm scripts_user, which executes runcmd's script.".to_owned()
            }
            _ => format!("Re-arm {module}, for {}.", words::list(items.iter().map(|judged| &judged.item.label))),
        };
        Some(Step::new(why, actions).risking(risk::of_rerun(now, module)))
    }

    fn would_replace_host_keys(&self) -> bool {
        let now = self.now();
        now.machine.has_booted() && now.next.keeps_host_keys().is_none()
    }

    /// A drop-in loses to user-data, and needs `scripts_per_boot` to take it away again.
    pub(super) fn can_keep_host_keys(&self) -> bool {
        let now = self.now();
        let outranked = now.machine.supply.iter().any(|data| data.parsed.config.get("ssh_deletekeys").is_some());
        now.next.runs("scripts_per_boot") && !outranked
    }
}

/// Whether the loss is only inferred from a change of the config.
fn is_guess(judged: &Judged) -> bool {
    judged.item.confidence == Confidence::Likely && judged.item.found.is_none() && !judged.kind.is_command()
}
