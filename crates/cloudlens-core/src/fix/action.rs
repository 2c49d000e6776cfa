//! The changes that a fix can make to a disk, and the same changes on an in-memory copy of it.

use cloudlens_source::Tree;

/// Paths are as the machine sees them, with links resolved.
#[derive(Clone)]
pub(super) enum Action {
    /// Moves a file into the backup.
    PutAside(String),
    Create {
        path: String,
        content: String,
        executable: bool,
    },
    /// Copies files from one directory into another, with their times.
    Copy {
        from: String,
        to: String,
        names: Vec<String>,
    },
    /// Replaces text on one line; with no line, adds `to` as a last line.
    Edit {
        path: String,
        line: Option<u32>,
        from: String,
        to: String,
    },
}

impl Action {
    pub(super) fn apply(&self, tree: &Tree) -> Tree {
        match self {
            Self::PutAside(path) => tree.without(path),
            Self::Create { path, content, .. } => tree.with_file(path, content.as_str(), None),
            Self::Copy { from, to, names } => names.iter().fold(tree.clone(), |copied, name| {
                let source = format!("{from}/{name}");
                let modified = tree.metadata(&source).ok().and_then(|file| file.modified);
                copied.with_file(&format!("{to}/{name}"), tree.read(&source).unwrap_or_default(), modified)
            }),
            Self::Edit { path, line, from, to } => {
                let text = String::from_utf8_lossy(&tree.read(path).unwrap_or_default()).into_owned();
                let edit = |(number, text): (u32, &str)| {
                    if Some(number) == *line { text.replacen(from, to, 1) } else { text.to_owned() }
                };
                let lines = (1..).zip(text.lines()).map(edit).chain(line.is_none().then(|| to.clone()));
                tree.with_file(path, lines.map(|line| line + "\n").collect::<String>(), None)
            }
        }
    }
}

/// One step of a fix.
#[derive(Clone, Default)]
pub(super) struct Step {
    pub why: String,
    pub risk: Option<String>,
    /// Empty for a step that only the user can take.
    pub actions: Vec<Action>,
}

impl Step {
    pub(super) fn new(why: impl Into<String>, actions: Vec<Action>) -> Self {
        Self { why: why.into(), risk: None, actions }
    }

    pub(super) fn manual(why: impl Into<String>) -> Self {
        Self::new(why, Vec::new())
    }

    pub(super) fn risking(self, risk: impl Into<String>) -> Self {
        Self { risk: Some(risk.into()).filter(|risk| !risk.is_empty()), ..self }
    }
}
