//! A template's reference to instance data.

use std::fmt;

use nom::branch::alt;
use nom::bytes::complete::{is_not, take_while1};
use nom::character::complete::{char, one_of};
use nom::multi::many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// How many uses of one name are searched for subscripts.
const MAX_USES: usize = 100;

/// The keys of `v1`, which are the same on every machine and are also lifted to the top.
#[rustfmt::skip]
const STANDARD_KEYS: [&str; 18] = [
    "_beta_keys", "availability_zone", "cloud_id", "cloud_name", "distro", "distro_release", "distro_version",
    "instance_id", "kernel_release", "local_hostname", "machine", "platform", "public_ssh_keys", "python_version",
    "region", "subplatform", "system_platform", "variant",
];
/// The other names at the top of instance data.
#[rustfmt::skip]
const TOP_KEYS: [&str; 10] = [
    "ds", "v1", "base64_encoded_keys", "sensitive_keys", "merged_cfg", "merged_system_cfg", "sys_info", "system_info",
    "userdata", "vendordata",
];

#[derive(Clone, Debug)]
pub(super) struct Name {
    pub steps: Vec<String>,
    /// Where it is first used, in bytes from the start of the template.
    pub offset: usize,
}

impl Name {
    /// Each use of a name that minijinja found, followed through the literal subscripts at which minijinja stops.
    pub fn uses(dotted: &str, source: &str) -> Vec<Self> {
        let name =
            |offset, more: Vec<&str>| Self { steps: dotted.split('.').chain(more).map(String::from).collect(), offset };
        let mut names: Vec<Self> = Vec::new();
        for (offset, _) in source.match_indices(dotted).take(MAX_USES) {
            let (before, after) = (&source[..offset], &source[offset + dotted.len()..]);
            let stands_alone =
                !before.ends_with(|c| is_word(c) || c == '.') && !after.starts_with(|c| is_word(c) || c == '.');
            if stands_alone && is_in_tag(before) {
                let found = name(offset, many0(step).parse(after).map(|(_, steps)| steps).unwrap_or_default());
                if names.iter().all(|known| known.steps != found.steps) {
                    names.push(found);
                }
            }
        }
        if names.is_empty() {
            names.push(name(0, Vec::new()));
        }
        names
    }

    /// Whether any machine's instance data could have this name. What lies under `ds` depends on the platform.
    pub fn may_exist(&self) -> bool {
        let is_standard = |key: &str| STANDARD_KEYS.contains(&key.replace('-', "_").as_str());
        match self.steps.as_slice() {
            [first, key, ..] if first == "v1" => is_standard(key) || !self.has_key_at(1),
            [first, ..] => TOP_KEYS.contains(&first.as_str()) || is_standard(first),
            [] => true,
        }
    }

    pub fn last(&self) -> &str {
        self.steps.last().map_or("", String::as_str)
    }

    /// Whether the step at `depth` looks up a key, rather than being a method of mappings.
    pub fn has_key_at(&self, depth: usize) -> bool {
        self.steps
            .get(depth)
            .is_some_and(|step| depth == 0 || !matches!(step.as_str(), "get" | "items" | "keys" | "values"))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.join("."))
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_in_tag(before: &str) -> bool {
    before.rfind("{{").max(before.rfind("{%")) > before.rfind("}}").max(before.rfind("%}"))
}

/// Reads `['local-hostname']` or `.region`.
fn step(input: &str) -> IResult<&str, &str> {
    let subscript = delimited((char('['), one_of("'\"")), is_not("'\""), (one_of("'\""), char(']')));
    alt((subscript, preceded(char('.'), take_while1(is_word)))).parse(input)
}
