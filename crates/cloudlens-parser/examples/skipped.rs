//! Prints the modules that each boot skipped: `cargo run --example skipped < /var/log/cloud-init.log`.

use std::io::{self, Write};

use cloudlens_parser::{LogReader, Outcome};

fn main() -> io::Result<()> {
    let mut reader = LogReader::new();
    reader.read(io::stdin())?;
    for (number, boot) in (1..).zip(reader.finish().boots) {
        for module in boot.modules.iter().filter(|module| module.outcome == Outcome::PreviouslyRan) {
            writeln!(io::stdout(), "boot {number}: {} (line {})", module.name, module.position.line)?;
        }
    }
    Ok(())
}
