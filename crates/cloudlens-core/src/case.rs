//! A machine together with all that follows from it.

use std::rc::Rc;

use cloudlens_input::Input;

use crate::WhatIf;
use crate::machine::{History, Machine};
use crate::mistakes::{self, Mistake};
use crate::next_boot::NextBoot;
use crate::verdict::Judgement;

pub(crate) struct Case {
    pub machine: Machine,
    pub next: NextBoot,
    pub mistakes: Vec<Mistake>,
    pub judgement: Judgement,
}

impl Case {
    pub(crate) fn open(input: Input, history: Option<Rc<History>>, what_if: &WhatIf) -> Self {
        let machine = Machine::load(input, history, what_if);
        let next = NextBoot::of(&machine);
        let mistakes = mistakes::find(&machine);
        let judgement = Judgement::of(&machine, &next, &mistakes);
        Self { machine, next, mistakes, judgement }
    }

    /// The same machine with other files or another seed. Its log is not read again.
    pub(crate) fn with(&self, tree: cloudlens_source::Tree, what_if: &WhatIf) -> Self {
        let mut input = self.machine.disk.input.clone();
        input.tree = tree;
        Self::open(input, Some(self.machine.history.clone()), what_if)
    }
}
