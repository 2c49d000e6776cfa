use std::fs;
use std::os::unix::fs::symlink;

use cloudlens_source::Tree;
use tempfile::TempDir;

fn state() -> (TempDir, Tree) {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("instances/a/sem")).unwrap();
    fs::write(root.path().join("instances/a/sem/ssh"), "1").unwrap();
    fs::write(root.path().join("instances/a/sem/users"), "2").unwrap();
    symlink("/instances/a", root.path().join("instance")).unwrap();
    let tree = Tree::directory(root.path());
    (root, tree)
}

#[test]
fn changes_go_through_links_and_leave_the_original_alone() {
    let (_root, tree) = state();
    let changed = tree.without("/instance/sem/users").with_file("/instance/sem/new", "3", None);

    assert_eq!(changed.list("/instances/a/sem").unwrap(), ["new", "ssh"]);
    assert_eq!(changed.read("/instances/a/sem/new").unwrap(), b"3");
    assert_eq!(tree.list("/instance/sem").unwrap(), ["ssh", "users"]);
}

#[test]
fn removing_a_link_keeps_its_target() {
    let (_root, tree) = state();
    let changed = tree.without("/instance");

    assert_eq!(changed.list("/").unwrap(), ["instances"]);
    assert_eq!(changed.read("/instances/a/sem/ssh").unwrap(), b"1");
}

#[test]
fn a_removed_directory_comes_back_empty() {
    let (_root, tree) = state();
    let changed = tree.without("/instances").with_file("/instance/sem/ssh", "new", None);

    assert_eq!(changed.list("/instance/sem").unwrap(), ["ssh"]);
    assert!(changed.read("/instances/a/sem/users").unwrap_err().is_not_found());
}

#[test]
fn removing_what_is_not_there_changes_nothing() {
    let (_root, tree) = state();

    assert_eq!(tree.without("/no/such/file").without("/none").list("/").unwrap(), ["instance", "instances"]);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_takes_the_new_time() {
    let (_root, tree) = state();
    let time = chrono::DateTime::from_timestamp(1_000_000, 5);
    let replaced = tree.with_file("/instance/sem/ssh", "longer", time).metadata("/instance/sem/ssh").unwrap();

    assert_eq!((replaced.len, replaced.modified), (6, time));
    assert_eq!(replaced.mode, tree.metadata("/instance/sem/ssh").unwrap().mode);
}

#[test]
fn links_in_a_mount_resolve_in_the_whole() {
    let (_root, tree) = state();
    let whole = Tree::empty().with_mount("/var/lib", tree.clone()).with_file("/instances/a/id", "outer", None);

    assert_eq!(whole.list("/var").unwrap(), ["lib"]);
    assert_eq!(whole.read("/var/lib/instance/id").unwrap(), b"outer");
    assert_eq!(tree.subtree("/instance").unwrap().list("/..").unwrap(), ["sem"]);
}

#[test]
fn writing_below_a_link_loop_opens_no_way_out() {
    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("secret"), "outside").unwrap();
    // Inside the tree this link points to itself. The host would follow it out.
    let root = tempfile::tempdir().unwrap();
    let link = root.path().join(outside.path().strip_prefix("/").unwrap());
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(outside.path(), &link).unwrap();
    let inside = outside.path().to_str().unwrap();
    let tree = Tree::directory(root.path()).with_file(&format!("{inside}/new"), "", None);

    assert_eq!(tree.list(inside).unwrap(), ["new"]);
    assert!(tree.read(&format!("{inside}/secret")).unwrap_err().is_not_found());
}
