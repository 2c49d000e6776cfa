//! Drives the interface with keys, on recordings of the real cloud-init.

#![cfg(test)]

mod journeys;
mod keys;
mod robustness;
mod snapshots;
mod support;
