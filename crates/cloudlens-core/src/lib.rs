//! Verdicts, causes, prediction and fixes for a cloud-init machine.
