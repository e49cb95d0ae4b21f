//! `sendoff crashlab init`

use std::io::{ErrorKind, Write};
use std::path::Path;

use miette::miette;
use sendoff_crashlab::config::STARTER;

use crate::output;

/// No file is overwritten. An event that is already there is the user's own, and better than ours.
pub fn write(folder: &Path) -> miette::Result<()> {
    let mut written = Vec::new();
    for (name, text) in STARTER {
        let path = folder.join(name);
        let create =
            std::fs::create_dir_all(folder).and_then(|()| std::fs::File::create_new(&path));
        match create.and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => written.push(name),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !written.is_empty() => {}
            Err(error) => {
                return Err(miette!(
                    help = "edit the one that is there, or name another folder",
                    "cannot write {}: {error}",
                    path.display()
                ));
            }
        }
    }
    output::print(&format!(
        "wrote {}\nPut in your URLs and events, set WEBHOOK_SECRET, then run `sendoff crashlab run` there.",
        written.join(", ")
    ))
}
