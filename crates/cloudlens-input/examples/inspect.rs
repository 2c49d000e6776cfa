//! Says what each source is and which of cloud-init's files it has: `cargo run --example inspect SOURCE...`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use cloudlens_input::{CIDATA, Input, LOG, Options};

fn main() -> io::Result<()> {
    let mut out = io::stdout().lock();
    for source in std::env::args_os().skip(1) {
        let start = Instant::now();
        let opened = if source == "-" {
            Input::from_reader("stdin", io::stdin().lock(), &Options::default())
        } else {
            Input::open(Path::new(&source), &Options::default())
        };
        match opened {
            Ok(input) => {
                writeln!(out, "{}: {:?}, opened in {:.1?}", input.name, input.kind, start.elapsed())?;
                describe(&input, &mut out)?;
            }
            Err(error) => writeln!(out, "{error}")?,
        }
    }
    Ok(())
}

fn describe(input: &Input, out: &mut impl Write) -> io::Result<()> {
    let attached = format!("{CIDATA}/user-data");
    for path in [LOG, "/var/lib/cloud/instance/user-data.txt", "/boot/firmware/user-data", &attached] {
        match input.tree.read(path) {
            Ok(bytes) => writeln!(out, "  {}: {} bytes", input.display_path(path), bytes.len())?,
            Err(error) if error.is_not_found() => {}
            Err(error) => writeln!(out, "  {error}")?,
        }
    }
    input.notes.iter().try_for_each(|note| writeln!(out, "  note: {}", note.text))
}
