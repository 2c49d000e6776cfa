//! The output of `cloud-init analyze`. Its own division into boot records is often wrong, so it is made anew.

mod blame;
mod dump;
mod show;

pub(crate) use blame::Blame;
pub(crate) use dump::Dump;
pub(crate) use show::Show;

/// The lines that frame the records of `show` and `blame`.
pub(crate) enum Frill {
    RecordHeader,
    Other,
}

impl Frill {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if text.starts_with("-- Boot Record ") {
            return Some(Self::RecordHeader);
        }
        let starts = ["The total time elapsed since", "The time the event takes", "Total Time: "];
        (starts.iter().any(|start| text.starts_with(start)) || text.ends_with(" boot records analyzed"))
            .then_some(Self::Other)
    }
}
