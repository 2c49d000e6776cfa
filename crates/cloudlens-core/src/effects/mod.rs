//! What each module is asked to do, and how to see that it was done. One module's knowledge is one file.

mod accounts;
mod apt;
mod ask;
mod config_files;
mod earlier_work;
mod groups;
mod hostname;
mod localisation;
mod mounts;
mod packages;
mod runcmd;
mod scene;
mod scripts;
mod set_passwords;
mod shadow;
mod ssh;
mod unverifiable;
mod users_groups;
mod write_files;

pub(crate) use ask::{Ask, Detail, InLog, Kind, OnDisk, Remedy};
pub(crate) use scene::Scene;
pub(crate) use users_groups::passwords_that_a_rerun_locks;

/// Everything that the scene's config asks of a module.
pub(crate) fn asks(module: &str, scene: &Scene<'_>) -> Vec<Ask> {
    match module {
        "apt_configure" => apt::asks(scene),
        "ca_certs" => config_files::ca_certs(scene),
        "keyboard" => localisation::keyboard(scene),
        "locale" => localisation::locale(scene),
        "mounts" => mounts::asks(scene),
        "ntp" => config_files::ntp(scene),
        "package_update_upgrade_install" => packages::asks(scene),
        "resolv_conf" => config_files::resolv_conf(scene),
        "rsyslog" => config_files::rsyslog(scene),
        "runcmd" => runcmd::written(scene),
        "scripts_per_boot" => scripts::per_boot(scene),
        "scripts_per_instance" => scripts::per_instance(scene),
        "scripts_per_once" => scripts::per_once(scene),
        "scripts_user" => runcmd::executed(scene).into_iter().chain(scripts::user(scene)).collect(),
        "scripts_vendor" => scripts::vendor(scene),
        "set_hostname" | "update_hostname" => hostname::asks(scene),
        "set_passwords" => set_passwords::asks(scene),
        "ssh" => ssh::asks(scene),
        "ssh_import_id" => ssh::import_ids(scene),
        "timezone" => localisation::timezone(scene),
        "users_groups" => users_groups::asks(scene),
        "write_files" => write_files::asks(scene, false),
        "write_files_deferred" => write_files::asks(scene, true),
        "yum_add_repo" => config_files::yum_repos(scene),
        _ => unverifiable::asks(module, scene),
    }
}
