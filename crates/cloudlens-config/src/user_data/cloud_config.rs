//! Loads cloud-config parts and folds them together.

use crate::merge::{self, Merge, Mergers};
use crate::origin::Place;
use crate::yaml::{self, Document};
use crate::{Invalid, Node, Overwrite, OverwriteKind, Problem, ProblemKind, Unresolved, UnresolvedKind};

/// What reading turned up, besides config.
#[derive(Default)]
pub(crate) struct Notes {
    pub problems: Vec<Problem>,
    pub unresolved: Vec<Unresolved>,
    pub overwrites: Vec<Overwrite>,
}

/// Parses YAML, noting why not.
pub(super) fn parse(bytes: &[u8], place: &Place, notes: &mut Notes) -> Option<Document> {
    match yaml::parse_at(bytes, place) {
        Ok(document) => return Some(document),
        Err(error) if error.beyond_limits => {
            notes.unresolved.push(Unresolved::new(UnresolvedKind::Limit, error.origin, error.cause));
        }
        Err(error) => notes.problems.push(error.into()),
    }
    None
}

/// The mapping in `bytes`. A text of comments alone has none, and no problem either.
pub(crate) fn load(bytes: &[u8], place: &Place, notes: &mut Notes) -> Option<Node> {
    let Document { root, duplicates } = parse(bytes, place, notes).filter(|document| !document.root.is_null())?;
    if root.as_map().is_none() {
        let (cause, remedy) = match root.as_list() {
            Some(_) => ("the top level is a list, not a mapping", "remove the dashes before the top-level keys"),
            None => ("the top level is text, not a mapping", "write `key: value`, with a space after the colon"),
        };
        notes.problems.push(Problem::new(Invalid::Root, root.origin, cause, remedy));
        return None;
    }
    for duplicate in duplicates {
        let key = duplicate.key.last().map_or("", String::as_str);
        let cause = match duplicate.lost.origin.line {
            0 => format!("`{key}` is repeated, and only its last value counts"),
            line => format!("`{key}` is repeated, so its value on line {line} is dropped"),
        };
        let remedy = format!("join the two under one `{key}`");
        notes.problems.push(Problem::new(ProblemKind::DuplicateKey, duplicate.winner.clone(), &cause, &remedy));
        notes.overwrites.push(duplicate);
    }
    Some(root)
}

/// Folds `part` into `merged`, which a part that fails leaves as it was.
pub(super) fn fold(merged: &mut Node, mut part: Node, header: Option<&str>) -> Result<Vec<Overwrite>, Problem> {
    let origin = part.get("merge_how").or(part.get("merge_type")).unwrap_or(&part).origin.clone();
    let mut mergers = Mergers::take_from(&mut part)?;
    mergers.add_text(header.unwrap_or_default()).ok_or_else(|| merge::malformed(origin.clone()))?;
    if mergers.is_empty() {
        let mergers = Mergers::between_parts();
        let mut merge = Merge::new(&mergers, Some(OverwriteKind::LaterPart));
        merge.fold(merged, part);
        return Ok(merge.overwrites);
    }
    if !mergers.merges_mappings() && part.truthy() {
        let cause = "the merge instructions name no `dict` merger, so none of this part's keys is taken";
        return Err(Problem::new(Invalid::MergeHow, origin, cause, "add `dict(no_replace,recurse_list)` to them"));
    }
    let mut result = merged.clone();
    let mut merge = Merge::new(&mergers, Some(OverwriteKind::MergeHow));
    merge.fold(&mut result, part);
    if let Some(origin) = merge.mismatch {
        let cause = "this cannot be appended to the string that an earlier part gives the key";
        return Err(Problem::new(Invalid::MergeHow, origin, cause, "give the key the same type in both parts"));
    }
    *merged = result;
    Ok(merge.overwrites)
}
