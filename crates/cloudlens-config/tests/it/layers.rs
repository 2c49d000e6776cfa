use cloudlens_config::{Context, Invalid, kernel_config, merge_layers, read_system_file};
use serde_json::json;

use crate::parse;

#[test]
fn mappings_merge_and_anything_else_wins_whole() {
    let high = parse("users: [ana]\napt: {proxy: a}\nntp: null\n");
    let low = parse("\n\nusers: [default]\napt: {proxy: b, conf: c}\nntp: {enabled: true}\n");
    let merged = merge_layers([&high, &low]);
    assert_eq!(merged.to_json(), json!({"users": ["ana"], "apt": {"proxy": "a", "conf": "c"}, "ntp": null}));
    let loser = &merged.at(&["apt", "proxy"]).unwrap().overrode[0];
    assert_eq!((loser.as_str(), loser.origin.line), (Some("b"), 4));
}

#[test]
fn merge_how_governs_only_its_own_layer() {
    let layers = ["a: [1]", "{a: [2], merge_how: 'dict(recurse_list)+list(append)'}", "a: [3]"].map(parse);
    assert_eq!(merge_layers(&layers).to_json(), json!({"a": [1, 2]}));
}

#[test]
fn the_kernel_command_line_holds_config() {
    let config = kernel_config(r"ro cc: a: 1\nb: x%20y end_cc quiet cc:c: [2]", "cmdline");
    assert_eq!(config.to_json(), json!({"a": 1, "b": "x y", "c": [2]}));
    assert_eq!(config.get("c").unwrap().origin.to_string(), "cmdline:1:4");
    assert!(!kernel_config("ro acc:1", "cmdline").truthy());
}

#[test]
fn a_system_file_is_a_template_from_22_4() {
    let read = |release| {
        let context = Context::new(Some(release)).with_instance_data(json!({"v1": {"distro": "debian"}}));
        read_system_file(b"## template: jinja\nname: {{ distro }}\n", "a.cfg", &context)
    };
    assert_eq!(read((22, 4)).config.to_json(), json!({"name": "debian"}));
    let older = read((22, 3));
    assert_eq!((older.config.to_json(), older.problems[0].kind), (json!({}), Invalid::Yaml.into()));
}
