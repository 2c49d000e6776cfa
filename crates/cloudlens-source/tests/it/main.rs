//! Trees over directories, and their in-memory changes. The readers of archives and images are tested in
//! cloudlens-input, on whole machines.

#![cfg(test)]

mod changes;
mod links;
mod live;
