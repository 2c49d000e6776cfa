use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use cloudlens_source::{ErrorKind, FileKind, Tree, limits};

#[test]
fn links_resolve_inside_the_tree() {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().join("root");
    fs::create_dir_all(root.join("instances/a")).unwrap();
    fs::write(root.join("instances/a/id"), "inside").unwrap();
    fs::write(outer.path().join("secret"), "outside").unwrap();
    symlink("/instances/a", root.join("instance")).unwrap();
    symlink("../../secret", root.join("climbing")).unwrap();
    symlink(outer.path().join("secret"), root.join("absolute")).unwrap();
    let tree = Tree::directory(&root);

    assert_eq!(tree.read("/instance/id").unwrap(), b"inside");
    assert_eq!(tree.resolve("/instance/new").unwrap(), "/instances/a/new");
    assert_eq!(tree.resolve("/instance/../..").unwrap(), "/");
    assert_eq!(tree.read_link("/instance").unwrap(), "/instances/a");
    assert_eq!(tree.symlink_metadata("/instance").unwrap().kind, FileKind::Link);
    for path in ["/climbing", "/absolute", "/../secret", "/instance/id/below", "/nul\0"] {
        assert!(tree.read(path).unwrap_err().is_not_found(), "{path}");
    }
}

#[test]
fn a_chain_of_links_is_followed_up_to_the_limit() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("0"), "end").unwrap();
    for hop in 1..=limits::LINK_HOPS + 1 {
        symlink((hop - 1).to_string(), root.path().join(hop.to_string())).unwrap();
    }
    symlink(format!("{}0", "../".repeat(1024)), root.path().join("winding")).unwrap();
    symlink("loop", root.path().join("loop")).unwrap();
    let tree = Tree::directory(root.path());

    assert_eq!(tree.read(&format!("/{}", limits::LINK_HOPS)).unwrap(), b"end");
    assert_eq!(tree.read(&format!("/{}", limits::LINK_HOPS + 1)).unwrap_err().kind, ErrorKind::LinkLoop);
    assert_eq!(tree.read("/winding").unwrap_err().kind, ErrorKind::LinkLoop);
    assert_eq!(tree.list("/loop/below").unwrap_err().kind, ErrorKind::LinkLoop);
}

#[test]
fn a_fifo_is_never_opened_and_a_huge_file_is_refused() {
    let root = tempfile::tempdir().unwrap();
    assert!(Command::new("mkfifo").arg(root.path().join("fifo")).status().unwrap().success());
    fs::File::create(root.path().join("large")).unwrap().set_len(limits::READ_BYTES + 1).unwrap();
    fs::File::create(root.path().join("huge")).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    let tree = Tree::directory(root.path());

    assert_eq!(tree.read("/fifo").unwrap_err().to_string(), "cannot read /fifo: not a regular file");
    assert!(tree.read("/large").unwrap_err().to_string().ends_with("larger than the limit of 64 MiB"));
    assert!(tree.open("/large").is_ok());
    assert!(tree.open("/huge").err().unwrap().to_string().ends_with("larger than the limit of 4 GiB"));
}

#[cfg(target_os = "linux")]
#[test]
fn paths_lead_where_the_kernel_says() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};
    use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};

    let path = || {
        let parts = prop::collection::vec(prop::sample::select(vec!["a", "b", "x", "y", "..", "file"]), 0..4);
        (any::<bool>(), parts)
            .prop_map(|(absolute, parts)| format!("{}{}", if absolute { "/" } else { "./" }, parts.join("/")))
    };
    let config = Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let cases = ([path(), path(), path(), path()], prop::collection::vec(path(), 30));
    let outcome = TestRunner::new(config).run(&cases, |(targets, queries)| {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        for file in ["file", "a/file", "a/b/file"] {
            fs::write(root.path().join(file), file).unwrap();
        }
        for (link, target) in ["x", "y", "a/x", "a/b/y"].iter().zip(targets) {
            symlink(target, root.path().join(link)).unwrap();
        }
        let (tree, dir) = (Tree::directory(root.path()), fs::File::open(root.path()).unwrap());
        for query in queries.iter().map(|query| format!("{query}/file")) {
            // The kernel asks for another try if anything on the system is renamed during a look-up with `..`.
            let open = || openat2(&dir, &query, OFlags::RDONLY, Mode::empty(), ResolveFlags::IN_ROOT);
            let opened = std::iter::repeat_with(open).find(|opened| !matches!(opened, Err(rustix::io::Errno::AGAIN)));
            let expected = opened.unwrap().ok().map(|fd| std::io::read_to_string(fs::File::from(fd)).unwrap());
            prop_assert_eq!(tree.read(&query).ok(), expected.map(String::into_bytes), "{}", query);
        }
        Ok(())
    });
    outcome.unwrap();
}
