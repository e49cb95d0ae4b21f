//! TLS with the system's authorities, which `SSL_CERT_FILE` replaces.

use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore};

pub static CONFIG: LazyLock<ClientConfig> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "the provider that the rest of Sendoff uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
});
