use cloudlens_config::{Context, Invalid, PartKind, ProblemKind, Unrecognised, UnresolvedKind, UserData};
use serde_json::json;

use crate::{mime, read};

#[test]
fn accepted_headers_raise_nothing() {
    for header in ["#cloud-config\r\n", "#Cloud-Config\n", "\n\n  #cloud-config\n", "#cloud-config for web\n---\n"] {
        let user_data = read(format!("{header}hostname: pi\n"));
        assert_eq!((user_data.config.to_json(), user_data.problems), (json!({"hostname": "pi"}), vec![]), "{header:?}");
    }
}

#[test]
fn user_data_that_asks_for_nothing_raises_nothing() {
    for text in
        ["", "\n", "# later\n", "#cloud-config\n# users:\n", "# cloud-config\n", "\u{feff}#cloud-config\n", "None"]
    {
        let user_data = read(text);
        assert_eq!((user_data.config.to_json(), user_data.problems), (json!({}), vec![]), "{text:?}");
    }
}

#[test]
fn an_ignored_config_has_a_cause_and_an_intent() {
    let utf16 = "\u{feff}#cloud-config\r\nhostname: pi\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let no_version = mime(&[("text/cloud-config", "hostname: pi")]).replace("MIME-Version: 1.0\n", "");
    let cases: [(Vec<u8>, ProblemKind, u32); 17] = [
        ("\u{feff}#cloud-config\nhostname: pi".into(), Unrecognised::ByteOrderMark.into(), 1),
        (utf16, Unrecognised::Utf16.into(), 1),
        ("# cloud-config\nhostname: pi".into(), Unrecognised::MisspelledHeader.into(), 1),
        ("#cloud_conifg\nhostname: pi".into(), Unrecognised::MisspelledHeader.into(), 1),
        ("cloud-config\nhostname: pi".into(), Unrecognised::MisspelledHeader.into(), 1),
        ("---\n# mine\n#cloud-config\nhostname: pi".into(), Unrecognised::TextAboveHeader.into(), 3),
        ("```yaml\n#cloud-config\nhostname: pi\n```\n".into(), Unrecognised::TextAboveHeader.into(), 1),
        ("I2Nsb3VkLWNvbmZpZwpob3N0bmFtZTogcGkK\n".into(), Unrecognised::Base64.into(), 1),
        ("hostname: pi".into(), Unrecognised::NoHeader.into(), 1),
        ("## template:jinja\n#cloud-config\nhostname: {{ 'pi' }}".into(), Unrecognised::TemplateHeader.into(), 1),
        ("\n## template: jinja\n#cloud-config\nhostname: pi".into(), Unrecognised::TemplateHeader.into(), 1),
        (no_version.into(), Unrecognised::BrokenMime.into(), 1),
        (mime(&[("text/yaml", "hostname: pi")]).into(), Unrecognised::UnknownMimeType.into(), 5),
        ("#cloud-config\nhostname:\tpi".into(), Invalid::Yaml.into(), 2),
        ("#cloud-config\nhostname: pi\n'".into(), Invalid::Yaml.into(), 3),
        ("#cloud-config\n- hostname: pi".into(), Invalid::Root.into(), 2),
        (b"#cloud-config\nhostname: pi # caf\xe9".into(), Invalid::Encoding.into(), 2),
    ];
    for (bytes, kind, line) in cases {
        let (user_data, text) = (read(&bytes), String::from_utf8_lossy(&bytes));
        let found: Vec<_> = user_data.problems.iter().map(|problem| (problem.kind, problem.origin.line)).collect();
        assert_eq!(found, [(kind, line)], "{text:?}");
        assert_eq!(
            (user_data.config.to_json(), user_data.intended.to_json()),
            (json!({}), json!({"hostname": "pi"})),
            "{text:?}"
        );
    }
}

#[test]
fn an_ignored_script_is_kept_as_intended() {
    for text in ["# set up\n#!/bin/sh\necho hi\n", "\u{feff}#!/bin/sh\necho hi\n", "echo hi\n"] {
        let user_data = read(text);
        assert_eq!(user_data.parts[0].kind, PartKind::Ignored, "{text:?}");
        assert!(user_data.intended_scripts[0].payload.ends_with(b"echo hi\n"), "{text:?}");
    }
}

#[test]
fn a_stored_script_that_cannot_be_executed_is_a_problem() {
    for text in ["\n#!/bin/sh\necho hi\n", "#cloud-boothook\necho hi\n", &mime(&[("text/x-shellscript", "echo hi")])] {
        let user_data = read(text);
        assert!(user_data.parts[0].kind.is_executable());
        assert_eq!(user_data.problems[0].kind, Unrecognised::NoShebang.into(), "{text:?}");
    }
}

#[test]
fn origins_are_those_of_the_whole_file() {
    let archive = "#cloud-config-archive\n- content: |\n    a: 1\n    b: 2\n- 'c: 3'";
    let message = mime(&[("text/plain", archive)]);
    assert_eq!(read(&message).config.get("c").unwrap().origin.to_string(), "user-data:11:3");
    let merged = read(message.replace("- 'c: 3'", ""));
    assert_eq!(merged.config.get("b").unwrap().origin.to_string(), "user-data:10:5");
}

#[test]
fn a_later_part_loses_only_what_no_part_restores() {
    let part = |body| ("text/cloud-config", body);
    let user_data =
        read(mime(&[part("packages: [git, vim, jq]"), part("packages: [vim]"), part("packages: [vim, jq]")]));
    let [overwrite] = &user_data.overwrites[..] else { panic!("{:?}", user_data.overwrites) };
    assert_eq!((overwrite.lost.to_json(), overwrite.lost.origin.line, overwrite.winner.line), (json!(["git"]), 7, 11));
}

#[test]
fn an_error_in_an_archive_is_placed_in_the_whole_file() {
    let problems = read(mime(&[("text/plain", "#cloud-config-archive\n- 'open")])).problems;
    assert_eq!((problems[0].kind, problems[0].origin.to_string()), (Invalid::Yaml.into(), "user-data:8:3".into()));
}

#[test]
fn a_merge_that_fails_half_way_changes_nothing() {
    let second = "merge_how: dict(recurse_str)+str(append)\nnew: 1\nname: {a: 1}";
    let user_data = read(mime(&[("text/cloud-config", "name: pi"), ("text/cloud-config", second)]));
    assert_eq!(user_data.problems[0].kind, Invalid::MergeHow.into());
    assert_eq!(user_data.config.to_json(), json!({"name": "pi"}));
}

#[test]
fn includes_and_part_handlers_are_unresolved() {
    let parts = [("text/x-include-url", "http://a.invalid/"), ("text/part-handler", "pass"), ("text/mine", "data")];
    let user_data = read(mime(&parts));
    let kinds: Vec<_> = user_data.unresolved.iter().map(|unresolved| unresolved.kind).collect();
    assert_eq!(kinds, [UnresolvedKind::Include, UnresolvedKind::PartHandler]);
    assert_eq!(user_data.problems, []);
}

#[test]
fn the_release_decides_which_types_are_handled() {
    let kind = |release, content_type, body| {
        UserData::read(mime(&[(content_type, body)]).as_bytes(), "f", &Context::new(Some(release))).parts[0].kind
    };
    assert_eq!(kind((22, 1), "text/x-shellscript-per-boot", "#!/bin/sh"), PartKind::ScriptPerBoot);
    assert_eq!(kind((21, 4), "text/x-shellscript-per-boot", "#!/bin/sh"), PartKind::Ignored);
    assert_eq!(kind((20, 3), "text/x-shellscript", "#cloud-config"), PartKind::CloudConfig);
    assert_eq!(kind((20, 1), "text/x-shellscript", "#cloud-config"), PartKind::Script);
}

#[test]
fn characters_erased_from_the_processed_copy_are_unknown() {
    let user_data = read(mime(&[("text/cloud-config", "a: caf\u{fffd}\u{fffd}\nb: tea")]));
    let unknown: Vec<_> = user_data.config.entries().map(|(_, node)| node.has_unknown()).collect();
    assert_eq!((unknown, user_data.problems), (vec![true, false], vec![]));
}

#[test]
fn damaged_gzip_is_a_problem() {
    assert_eq!(read(b"\x1f\x8b\x08\x00cut").problems[0].kind, Invalid::Gzip.into());
}
