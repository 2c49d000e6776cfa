//! The HTML page.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{BINARY, Desk, LOG};

#[test]
fn the_page_tells_the_story_by_itself() {
    let desk = Desk::pi();
    desk.run("report root -o boot.html").exits(0);
    let page = desk.read("boot.html");
    for part in
        ["mito", "skipped-intent", "config_users_groups", "id=\"boot-2\"", "class=\"grid\"", "default-src 'none'"]
    {
        assert!(page.contains(part), "{part}");
    }
    for reference in ["<script", "<link", "<img", " src=", "url(", "@import", "href=\"http"] {
        assert!(!page.contains(reference), "{reference}");
    }
}

#[test]
fn html_in_a_source_stays_text() {
    let desk = Desk::pi();
    desk.log_warning("</td><script>alert(1)</script><img src=x onerror=alert(2)> {{ 6 * 7 }}");
    desk.write("root/etc/hostname", "</title><script>\n");
    desk.write(LOG, desk.read(LOG).replace("nocloud", "\"><script>"));
    let page = desk.run("report root -o -").says("&lt;script&gt;alert(1)").says("{{ 6 * 7 }}").stdout;
    assert!(!page.contains("<script") && !page.contains("<img"));
}

#[test]
fn a_long_history_is_bounded_and_says_so() {
    let desk = Desk::healthy();
    desk.write("long.log", desk.read(LOG).repeat(20));
    let page = desk.run("report long.log -o -").says("36 of 60 boots are left out").stdout;
    assert_eq!(page.matches("id=\"boot-").count(), 24);
    assert!(page.contains("id=\"boot-1\"") && page.contains("id=\"boot-60\""));
}

#[test]
fn the_source_is_never_written_to() {
    let desk = Desk::pi();
    let log = desk.read(LOG);
    symlink("root/etc", desk.path("shortcut")).unwrap();
    symlink(LOG, desk.path("link.html")).unwrap();
    for line in
        ["root -o root/boot.html", "root -o shortcut/boot.html", "root -o link.html", &format!("{LOG} -o {LOG}")]
    {
        desk.run(&format!("report {line}")).exits(2).complains("would change the source");
    }
    fs::hard_link(desk.path(LOG), desk.path("twin.html")).unwrap();
    symlink("root/new.html", desk.path("dangling.html")).unwrap();
    desk.run("report root -o twin.html").exits(0);
    desk.run("report root -o dangling.html").exits(0);
    assert!(desk.read(LOG) == log && !desk.path("root/new.html").exists());
    desk.run("report root -o nowhere/boot.html").exits(2).complains("cannot write nowhere/boot.html");
}

#[test]
fn a_failed_write_keeps_the_earlier_page() {
    let desk = Desk::pi();
    desk.write("out/boot.html", "earlier");
    // A limit on the size of files stands in for a disk that fills half way.
    desk.tool("sh", &["-c", "trap '' XFSZ; ulimit -f 2; \"$0\" report root -o out/boot.html; test $? = 2", BINARY]);
    assert_eq!(desk.read("out/boot.html"), "earlier");
    assert_eq!(fs::read_dir(desk.path("out")).unwrap().count(), 1);
}
