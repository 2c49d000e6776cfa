//! Modules that copy their settings into another program's files: `ntp`, `ca_certs`, `rsyslog`, `resolv_conf`
//! and `yum_add_repo`.

use cloudlens_config::Node;

use super::scene::{one_or_many, strings};
use super::{Ask, Remedy, Scene, unverifiable};
use crate::catalogue;

fn files_of(module: &str) -> &'static [&'static str] {
    catalogue::module(module).map_or(&[], |module| module.files)
}

/// One request for each entry of the lists `keys` in `settings`, to be found in one of `paths`.
fn entries(scene: &Scene<'_>, settings: &Node, keys: &[(&str, &str)], paths: &[&str]) -> Vec<Ask> {
    let listed =
        keys.iter().flat_map(|(key, noun)| one_or_many(settings.get(key)).iter().map(move |node| (noun, node)));
    let ask = |(noun, node): (&&str, &Node)| {
        let value = node.text()?;
        let ask = scene.ask(format!("{noun} {value}"), node).lost(format!("The {noun} {value} was not configured"));
        Some(ask.on_disk(|| scene.find_in(paths, &value, &value)).in_log(|| scene.wrote_any(paths)))
    };
    listed.filter_map(ask).collect()
}

pub(super) fn ntp(scene: &Scene<'_>) -> Vec<Ask> {
    let Some(ntp) = scene.config.root.get("ntp").filter(|ntp| !ntp.get("enabled").is_some_and(Node::is_false)) else {
        return Vec::new();
    };
    let own_file = ntp.at(&["config", "confpath"]).and_then(Node::as_str);
    let paths = own_file.map_or(files_of("ntp").to_vec(), |path| vec![path]);
    let asks = entries(scene, ntp, &[("servers", "NTP server"), ("pools", "NTP pool"), ("peers", "NTP peer")], &paths);
    if asks.is_empty() { vec![unverifiable::ask(scene, "ntp", ntp, &[])] } else { asks }
}

pub(super) fn resolv_conf(scene: &Scene<'_>) -> Vec<Ask> {
    let managed = scene.key("manage_resolv_conf").is_some_and(Node::is_true);
    let keys = [("nameservers", "name server"), ("searchdomains", "search domain")];
    scene
        .key("resolv_conf")
        .filter(|_| managed)
        .map(|settings| entries(scene, settings, &keys, files_of("resolv_conf")))
        .unwrap_or_default()
}

pub(super) fn ca_certs(scene: &Scene<'_>) -> Vec<Ask> {
    const DIRECTORIES: [&str; 4] = [
        "/usr/local/share/ca-certificates",
        "/usr/share/ca-certificates",
        "/etc/pki/ca-trust/source/anchors",
        "/etc/pki/trust/anchors",
    ];
    let Some(settings) = scene.key("ca_certs").or_else(|| scene.key("ca-certs")) else { return Vec::new() };
    let certificate = |(number, node): (usize, &Node)| {
        // Older releases put them all in one file.
        let names = [format!("cloud-init-ca-cert-{number}.crt"), "cloud-init-ca-certs.crt".to_owned()];
        let paths: Vec<String> =
            DIRECTORIES.iter().flat_map(|dir| names.iter().map(move |name| format!("{dir}/{name}"))).collect();
        let (paths, text): (Vec<&str>, _) = (paths.iter().map(String::as_str).collect(), node.as_str()?.trim());
        let ask = scene
            .ask(format!("CA certificate {number}"), node)
            .lost(format!("CA certificate {number} was not installed"));
        Some(ask.on_disk(|| scene.find_in(&paths, text, "the certificate")).in_log(|| scene.wrote_any(&paths)))
    };
    let removal =
        ["remove_defaults", "remove-defaults"].iter().find_map(|key| settings.get(key)).filter(|node| node.is_true());
    let removal = removal.map(|node| unverifiable::ask(scene, "ca_certs remove_defaults", node, &[]).minor());
    (1..).zip(one_or_many(settings.get("trusted"))).filter_map(certificate).chain(removal).collect()
}

pub(super) fn rsyslog(scene: &Scene<'_>) -> Vec<Ask> {
    let Some(settings) = scene.key("rsyslog") else { return Vec::new() };
    let option = |key, legacy| settings.get(key).or_else(|| scene.key(legacy)).and_then(Node::as_str);
    let dir = option("config_dir", "rsyslog_dir").unwrap_or("/etc/rsyslog.d").trim_end_matches('/');
    let usual = option("config_filename", "rsyslog_filename").unwrap_or("20-cloud-config.conf");
    let in_file = |label: String, node: &Node, name: &str, text: &str| {
        let path = if name.starts_with('/') { name.to_owned() } else { format!("{dir}/{name}") };
        scene
            .ask(label, node)
            .on_disk(|| scene.find_in(&[&path], text.trim(), "the rule"))
            .in_log(|| scene.wrote(&path, None))
    };
    let configs = if settings.as_list().is_some() { Some(settings) } else { settings.get("configs") };
    let rules = (1..).zip(one_or_many(configs)).filter_map(|(number, node): (usize, _)| {
        let name = node.get("filename").and_then(Node::as_str).unwrap_or(usual);
        Some(in_file(format!("rsyslog rule {number}"), node, name, node.get("content").unwrap_or(node).as_str()?))
    });
    let remotes = settings.get("remotes").into_iter().flat_map(Node::entries).filter_map(|(name, node)| {
        let host = node.as_str()?.split('#').next()?.split_whitespace().next_back()?.trim_start_matches('@');
        Some(in_file(format!("rsyslog remote {name}"), node, usual, host))
    });
    rules.chain(remotes).collect()
}

pub(super) fn yum_repos(scene: &Scene<'_>) -> Vec<Ask> {
    let dir = scene.key("yum_repo_dir").and_then(Node::as_str).unwrap_or("/etc/yum.repos.d").trim_end_matches('/');
    let repository = |(id, node): (&str, &Node)| {
        let paths =
            [id.replace(' ', "-"), id.to_lowercase().replace([' ', '-'], "_")].map(|name| format!("{dir}/{name}.repo"));
        let paths = paths.each_ref().map(String::as_str);
        let url =
            ["baseurl", "metalink", "mirrorlist"].iter().find_map(|key| strings(node.get(key)?).first().copied())?;
        let ask = scene
            .ask(format!("yum repository {id}"), node)
            .lost(format!("The yum repository {id} was not set up as asked"));
        let ask = ask.on_disk(|| scene.find_in(&paths, url, "its URL")).in_log(|| scene.wrote_any(&paths));
        Some(match paths.iter().find(|path| scene.probing && scene.machine.disk.exists(path)) {
            Some(path) => ask.remedy(Remedy::Manual(format!(
                "The module never overwrites a repository. Edit {path}, or remove it."
            ))),
            None => ask,
        })
    };
    scene.key("yum_repos").into_iter().flat_map(Node::entries).filter_map(repository).collect()
}
