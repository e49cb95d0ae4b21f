//! Files as editors save them, and `${NAME}`.

use std::io::Read;
use std::path::Path;

use crate::Error;

const MOST_BYTES: usize = 1 << 20;

/// UTF-8 or UTF-16, without its byte order mark.
pub fn read_file(path: &Path) -> Result<String, Error> {
    let failed =
        |why: &str, help| Error::misuse(format!("cannot read {}: {why}", path.display()), help);
    // Opening a FIFO would wait for a writer.
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err(failed("it is not a file", "give a file's path"));
    }
    let mut bytes = Vec::new();
    (std::fs::File::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)))
    .map_err(|error| failed(&error.to_string(), "paths start from the config file's folder"))?;
    if bytes.len() > MOST_BYTES {
        return Err(failed("it is over 1 MiB", "use a smaller file"));
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes[..] {
        [0xFF, 0xFE, ..] => utf16(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes).ok(),
    };
    Ok(text
        .ok_or_else(|| failed("it is not UTF-8 text", "save it as UTF-8"))?
        .trim_start_matches('\u{feff}')
        .to_owned())
}

/// `${NAME}`, `${NAME:-default}`, and `$$` for `$`.
pub fn expand(mut text: &str) -> Result<String, Error> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once('$') {
        expanded += before;
        let Some(inside) = after.strip_prefix('{') else {
            expanded.push('$');
            text = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let malformed =
            || Error::misuse("`${` starts no variable", "write ${NAME}, or $$ for a plain $");
        let (inside, rest) = inside.split_once('}').ok_or_else(malformed)?;
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(malformed());
        }
        let value = std::env::var(name)
            .ok()
            .filter(|value| !value.is_empty())
            .or(default.map(str::to_owned));
        expanded += &value.ok_or_else(|| {
            Error::misuse(
                format!("the environment variable {name} is unset"),
                format!("export {name}=…"),
            )
        })?;
        text = rest;
    }
    Ok(expanded + text)
}
