//! Files that change or vanish on disk while they are read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use cloudlens_source::{Content, ErrorKind, Options, Source, Tree};
use tempfile::TempDir;

/// A tree that has already seen `/var/log`, and where that file is on the host.
fn seen_log() -> (TempDir, Tree, PathBuf) {
    let root = tempfile::tempdir().unwrap();
    let log = root.path().join("var/log");
    fs::create_dir(root.path().join("var")).unwrap();
    fs::write(&log, "first\n").unwrap();
    let tree = Tree::directory(root.path());
    assert!(tree.metadata("/var/log").unwrap().is_file());
    (root, tree, log)
}

#[test]
fn what_has_vanished_is_not_found() {
    let (root, tree, _) = seen_log();
    fs::remove_dir_all(root.path().join("var")).unwrap();

    assert_eq!(tree.read("/var/log").unwrap_err().to_string(), "cannot read /var/log: no such file or directory");
    assert!(tree.list("/var").unwrap_err().is_not_found());
}

#[test]
fn a_file_that_became_a_link_or_a_fifo_is_not_read() {
    let (_root, tree, log) = seen_log();
    let outside = tempfile::NamedTempFile::new().unwrap();

    fs::remove_file(&log).unwrap();
    symlink(outside.path(), &log).unwrap();
    assert_eq!(tree.read("/var/log").unwrap_err().kind, ErrorKind::NotAFile);

    fs::remove_file(&log).unwrap();
    assert!(Command::new("mkfifo").arg(&log).status().unwrap().success());
    assert_eq!(tree.read("/var/log").unwrap_err().kind, ErrorKind::NotAFile);
}

#[test]
fn a_growing_file_ends_where_it_did_when_it_was_opened() {
    let (_root, tree, log) = seen_log();
    let mut writer = File::options().append(true).open(log).unwrap();
    writer.write_all(b"second\n").unwrap();
    let reader = tree.open("/var/log").unwrap();
    writer.write_all(b"third\n").unwrap();

    assert_eq!(io::read_to_string(reader).unwrap(), "first\nsecond\n");
}

#[test]
fn a_file_that_is_cut_and_removed_gives_what_is_left() {
    let (_root, tree, log) = seen_log();
    let reader = tree.open("/var/log").unwrap();
    File::options().write(true).open(&log).unwrap().set_len(3).unwrap();
    fs::remove_file(&log).unwrap();

    assert_eq!(io::read_to_string(reader).unwrap(), "fir");
}

#[test]
fn an_archive_that_shrinks_after_it_was_indexed_is_cut_short() {
    let (root, ..) = seen_log();
    let path = root.path().join("root.tar");
    assert!(Command::new("tar").args(["-cf", "root.tar", "var"]).current_dir(&root).status().unwrap().success());
    let Content::Archive(tree) = Source::open(&path, &Options::default()).unwrap().content else { panic!() };
    fs::write(&path, "").unwrap();

    assert_eq!(tree.read("/var/log").unwrap_err().to_string(), "cannot read /var/log: damaged data: it is cut short");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_claims_to_be_empty_is_read_all_the_same() {
    assert!(Tree::directory("/proc/self").read("/status").unwrap().starts_with(b"Name:"));
}
