use cloudlens_config::{Context, Invalid, Node, ProblemKind, UnresolvedKind, UserData};
use serde_json::json;

/// The body begins on line 3.
fn render(body: &str, partial: bool) -> UserData {
    let data = json!({"v1": {"instance_id": "web-01"}, "ds": {"meta_data": {"local-hostname": "web"}}});
    let context = Context::default();
    let context = if partial { context.with_partial_instance_data(data) } else { context.with_instance_data(data) };
    UserData::read(format!("## template: jinja\n#cloud-config\n{body}").as_bytes(), "f", &context)
}

fn unresolved(user_data: &UserData) -> Vec<UnresolvedKind> {
    user_data.unresolved.iter().map(|unresolved| unresolved.kind).collect()
}

#[test]
fn origins_are_lines_of_the_template() {
    let config =
        render("a:\n{% for n in range(3) %}\n- item {{ n }}\n{% endfor %}\nb: {{ instance_id }}\n", false).config;
    let items = config.get("a").and_then(Node::as_list).unwrap();
    assert_eq!(items.iter().map(|item| item.origin.line).collect::<Vec<_>>(), [5, 5, 5]);
    assert_eq!(config.get("b").unwrap().origin.line, 7);
}

#[test]
fn an_undefined_name_is_a_problem_only_if_it_is_printed() {
    let user_data = render("a: {{ v1.zone | default('x') }}\nb: {{ v1.region }}\n", false);
    assert_eq!(user_data.config.to_json(), json!({"a": "x", "b": "CI_MISSING_JINJA_VAR/region"}));
    let [problem] = &user_data.problems[..] else { panic!("{:?}", user_data.problems) };
    assert_eq!((problem.kind, problem.origin.to_string()), (ProblemKind::UndefinedVariable, "f:4:7".into()));
}

#[test]
fn a_name_that_no_machine_has_is_undefined_even_with_partial_data() {
    for expression in ["v1.local_hostnam", "hostname"] {
        let user_data = render(&format!("a: x{{{{ {expression} }}}}\n"), true);
        let kinds: Vec<_> = user_data.problems.iter().map(|problem| problem.kind).collect();
        assert_eq!((kinds, unresolved(&user_data)), (vec![ProblemKind::UndefinedVariable], vec![]), "{expression}");
    }
}

#[test]
fn with_partial_data_an_absent_name_is_unknown() {
    let uses = [
        "v1.region | upper",
        "ds.meta_data['zone']",
        "ds.meta_data.get('zone')",
        "sys_info.b.c",
        "region | default('x')",
    ];
    for expression in uses {
        let user_data =
            render(&format!("a: {{{{ ds.meta_data.local_hostname }}}}\nb: x{{{{ {expression} }}}}\n"), true);
        let unknown: Vec<_> = user_data.config.entries().map(|(_, node)| node.has_unknown()).collect();
        assert_eq!(unknown, [false, true], "{expression}");
        assert_eq!((unresolved(&user_data), user_data.problems), (vec![UnresolvedKind::InstanceData], vec![]));
    }
}

#[test]
fn a_condition_on_unknown_data_leaves_the_whole_template_in_doubt() {
    for condition in ["v1.region == 'eu'", "'zone' in ds.meta_data"] {
        let user_data = render(&format!("{{% if {condition} %}}\na: 1\n{{% endif %}}\n"), true);
        assert_eq!(unresolved(&user_data), [UnresolvedKind::Template], "{condition}");
    }
}

#[test]
fn errors_that_jinja2_shares_are_problems() {
    let bodies =
        ["a: {{ x }", "{% if 1 %}", "a: ${#list[@]}", "a: '{{ .Name }}'", "a: {{ ds.meta_data.local-hostname }}"];
    for (body, partial) in bodies.into_iter().flat_map(|body| [(body, false), (body, true)]) {
        let found: Vec<_> =
            render(body, partial).problems.iter().map(|problem| (problem.kind, problem.origin.line)).collect();
        assert_eq!(found, [(Invalid::Jinja.into(), 3)], "{body}");
    }
}

#[test]
fn what_cannot_be_rendered_here_is_not_blamed_on_the_user() {
    let bodies = [
        "{% set list = [] %}{% do list.append(1) %}".to_owned(),
        "{% for a in range(9000) %}{% for b in range(9000) %}{% endfor %}{% endfor %}".to_owned(),
        "{% set cycle = namespace(next=1) %}{% set cycle.next = cycle %}{{ cycle }}".to_owned(),
        format!("{{% set a = 1 %}}{}{{{{ a }}}}", "{% set a = [a] %}".repeat(50_000)),
        format!("a: {{{{ 1{} }}}}", "+1".repeat(50_000)),
        format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(50_000)),
    ];
    for body in bodies {
        let user_data = render(&body, false);
        assert_eq!(
            (unresolved(&user_data), user_data.problems),
            (vec![UnresolvedKind::Template], vec![]),
            "{body:.40}"
        );
    }
}

#[test]
fn the_longest_chains_allowed_fit_the_stack() {
    let branches = format!("{{% if 0 %}}{}{{% else %}}a: x{{% endif %}}", "{% elif 0 %}".repeat(128));
    assert_eq!(render(&branches, false).config.to_json(), json!({"a": "x"}));
    for link in ["|trim", ".strip()", "~''"] {
        let config = render(&format!("a: {{{{ 'x'{} }}}}", link.repeat(130)), false).config;
        assert_eq!(config.to_json(), json!({"a": "x"}));
    }
    assert_eq!(render(&format!("a: {{{{ 'x'{} }}}}", "~''".repeat(400)), false).config.to_json(), json!({"a": "x"}));
}
