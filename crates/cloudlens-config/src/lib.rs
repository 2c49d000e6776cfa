//! Reads user-data and YAML the way cloud-init does, keeping where each value came from.
