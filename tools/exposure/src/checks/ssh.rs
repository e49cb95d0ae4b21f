//! Private keys without a passphrase.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::audit::Audit;
use crate::files;
use crate::finding::Category;
use crate::secret::{Origin, Secret};

/// OpenSSH's header, with `none` as the cipher.
const UNENCRYPTED: &[u8] = b"openssh-key-v1\0\0\0\0\x04none";

pub fn keys(folder: &Path, audit: &mut Audit) {
    for path in files::walk(folder, audit) {
        let name = files::name(&path);
        if name.ends_with(".pub")
            || ["known_hosts", "authorized_keys"].iter().any(|start| name.starts_with(start))
        {
            continue;
        }
        let Some(text) = audit.read(&path) else { continue };
        match is_usable_alone(&text)
            .map(|usable| Secret::new(&text, Origin::Issued).filter(|_| usable))
        {
            Some(Some(key)) => {
                audit.exposed(Category::Ssh, &path, &[], "private key without a passphrase", key)
            }
            Some(None) => {}
            None => audit.skip(&path, "it is not a valid private key"),
        }
    }
}

/// `None` if it claims to be a key and cannot be read as one.
fn is_usable_alone(text: &str) -> Option<bool> {
    if let Some((_, rest)) = text.split_once("-----BEGIN OPENSSH PRIVATE KEY-----") {
        let encoded: String = rest.split("-----").next()?.split_whitespace().collect();
        let key =
            STANDARD.decode(encoded).ok().filter(|key| key.starts_with(b"openssh-key-v1\0"))?;
        // Such a file only points to a key on a hardware token.
        let is_on_hardware = key.get(47..50) == Some(b"sk-");
        return Some(key.starts_with(UNENCRYPTED) && !is_on_hardware);
    }
    let is_pem = text.contains("PRIVATE KEY-----") && !text.contains("ENCRYPTED");
    Some(is_pem || text.starts_with("PuTTY-User-Key-File") && text.contains("\nEncryption: none"))
}
