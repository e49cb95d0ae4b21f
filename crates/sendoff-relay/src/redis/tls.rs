//! Whom to trust, what to show, and what a failed handshake means.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{CertificateError, ClientConfig, RootCertStore};

use super::BadUrl;

static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> =
    LazyLock::new(|| store(rustls_native_certs::load_native_certs().certs));

#[derive(Clone, Default)]
pub(super) struct Tls {
    authorities: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Tls {
    pub fn offer(&mut self, setting: &str, path: PathBuf) {
        let file = match setting {
            "ca_file" => &mut self.authorities,
            "cert_file" => &mut self.certificate,
            _ => &mut self.key,
        };
        file.get_or_insert(path);
    }

    /// Reads the files for each connection, so that renewed certificates need no restart.
    pub fn client_config(&self) -> Result<ClientConfig, BadUrl> {
        let roots = match &self.authorities {
            Some(path) => store(certificates("ca_file", path)?),
            None => SYSTEM_ROOTS.clone(),
        };
        // Named here, because rustls panics when a build links two providers and none is chosen.
        #[allow(deprecated, reason = "the provider that the PostgreSQL connections use")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| BadUrl::new(error.to_string(), "report this as a bug"))?
            .with_root_certificates(roots);
        let Some(certificate) = &self.certificate else {
            return match self.key {
                Some(_) => Err(BadUrl::new("key_file is set without cert_file", "set both")),
                None => Ok(builder.with_no_client_auth()),
            };
        };
        let chain = certificates("cert_file", certificate)?;
        let key = read("key_file", self.key.as_ref().unwrap_or(certificate))?;
        let key = PrivateKeyDer::from_pem_slice(&key).map_err(|_| {
            let help = "set key_file to a PEM key that has no passphrase";
            BadUrl::new("the client certificate has no usable key", help)
        })?;
        builder.with_client_auth_cert(chain, key).map_err(|error| {
            let problem = format!("cert_file and key_file cannot be used together: {error}");
            BadUrl::new(problem, "give an X.509 v3 certificate and its own key")
        })
    }

    pub fn explain(&self, error: &io::Error) -> String {
        use CertificateError::{
            BadSignature, NotValidForName, NotValidForNameContext, UnknownIssuer,
        };
        match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature)) => {
                let trusted = if self.authorities.is_some() {
                    "in ca_file"
                } else {
                    "that the system trusts"
                };
                format!(
                    "its certificate is not signed by an authority {trusted}; \
                     set ca_file to the certificate of the one that signed it"
                )
            }
            Some(rustls::Error::InvalidCertificate(
                why @ (NotValidForName | NotValidForNameContext { .. }),
            )) => format!("{why}; connect by a host name that the certificate lists"),
            Some(rustls::Error::InvalidCertificate(why)) => {
                // Without the figures, which change by the second and would make each try a new complaint.
                let why = why.to_string();
                format!("its certificate is not valid: {}", why.split(':').next().unwrap_or(&why))
            }
            _ => format!("the TLS handshake failed: {error}; {}", self.hint()),
        }
    }

    /// In TLS 1.3 a server refuses a client's certificate only after the handshake, and often without a word.
    pub fn hint(&self) -> &'static str {
        match self.certificate {
            Some(_) => "check that this port speaks TLS, and that the server trusts cert_file",
            None => {
                "check that this port speaks TLS, and set cert_file and key_file if it wants a client certificate"
            }
        }
    }
}

fn store(certificates: Vec<CertificateDer<'static>>) -> Arc<RootCertStore> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    Arc::new(store)
}

fn certificates(setting: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, BadUrl> {
    CertificateDer::pem_slice_iter(&read(setting, path)?)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| {
            let help = "give a PEM file, with a line -----BEGIN CERTIFICATE-----";
            BadUrl::new(format!("{setting} holds no certificate"), help)
        })
}

/// The path is not shown, because people paste the key itself in its place.
fn read(setting: &str, path: &Path) -> Result<Vec<u8>, BadUrl> {
    let bytes = std::fs::read(path).map_err(|error| {
        let help = "give the path of a PEM file that this user may read";
        BadUrl::new(format!("{setting} cannot be read: {error}"), help)
    })?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}
