//! The parser, through its public interface.
#![cfg(test)]

mod analyze;
mod boundaries;
mod clock;
mod damage;
mod excerpts;
mod long_logs;
mod output;
mod properties;
mod recordings;
mod support;
