//! What each view looks like.

use cloudlens_tui::Options;

use crate::support::*;

#[test]
fn each_view_at_both_sizes() {
    let disk = pi();
    for (width, height) in [(80, 24), (120, 40)] {
        let mut screen = open(root(&disk));
        for (view, key) in VIEWS {
            insta::assert_snapshot!(format!("{view}_{width}x{height}"), screen.resize(width, height).press(key).text());
        }
    }
}

#[test]
fn help() {
    insta::assert_snapshot!(open(root(&pi())).resize(80, 50).press("?").text());
}

#[test]
fn healthy_machine() {
    insta::assert_snapshot!(open(root(&disk("plain-reboots", 3))).text());
}

#[test]
fn instance_that_flapped() {
    let mut screen = open(root(&disk("id-flaps", 3)));
    insta::assert_snapshot!("flap_timeline", screen.text());
    insta::assert_snapshot!("flap_history", screen.press("3").text());
    insta::assert_snapshot!("flap_comparison", screen.press("c").text());
}

#[test]
fn lone_log() {
    insta::assert_snapshot!(open(piped(&log_of(&pi()))).text());
}

#[test]
fn serial_console() {
    let mut options = Options::default();
    (options.ascii, options.colour) = (true, false);
    insta::assert_snapshot!(open_with(root(&pi()), &options).text());
}
