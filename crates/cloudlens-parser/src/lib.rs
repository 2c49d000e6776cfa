//! Reads cloud-init logs and analyze output into boots.
