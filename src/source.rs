//! From the arguments to an analysis.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Result, bail};
use cloudlens_core::Analysis;
use cloudlens_input::Input;

use crate::args::{Reading, Source};

impl Source {
    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("/"))
    }

    pub fn is_stdin(&self) -> bool {
        self.path() == Path::new("-")
    }

    pub fn analyse(&self) -> Result<Analysis> {
        self.reading.analyse(self.open()?)
    }

    pub fn open(&self) -> Result<Input> {
        let mut options = self.reading.input_options();
        options.seed.clone_from(&self.seed);
        if self.is_stdin() {
            if io::stdin().is_terminal() {
                bail!("- reads stdin, which is a terminal: pipe a log or an archive into it, or name a file");
            }
            return Ok(Input::from_reader("stdin", io::stdin().lock(), &options)?);
        }
        Ok(Input::open(self.path(), &options)?)
    }

    /// The command line that asks another question of the same source.
    pub fn command(&self, question: &[&str]) -> String {
        let mut words: Vec<String> = ["cloudlens"].iter().chain(question).map(|&word| word.to_owned()).collect();
        words.extend(self.path.iter().map(|path| path.display().to_string()));
        words.extend(self.seed.iter().flat_map(|seed| ["--seed".to_owned(), seed.display().to_string()]));
        words.extend(self.reading.allow_backing_outside.then(|| "--allow-backing-outside".to_owned()));
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}

impl Reading {
    pub fn input_options(&self) -> cloudlens_input::Options {
        let mut options = cloudlens_input::Options::default();
        options.allow_backing_outside = self.allow_backing_outside;
        options
    }

    pub fn analyse(&self, input: Input) -> Result<Analysis> {
        let mut options = cloudlens_core::Options::default();
        options.show_secrets = self.show_secrets;
        options.ignore.clone_from(&self.ignore);
        Ok(Analysis::new(input, &options)?)
    }
}
