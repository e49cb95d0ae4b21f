use async_nats::{ConnectOptions, jetstream};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nkeys::KeyPair;
use sendoff_testbed::{Nats, PrivateCa, Process};
use serde_json::json;

use super::nats::stream;
use crate::stack::Stack;

/// One message stalls with the `wrong` settings and arrives with the `right` ones. No log shows `secret`.
async fn admits(server: &Nats, admin: ConnectOptions, [wrong, reason, right, secret]: [&str; 4]) {
    let context = jetstream::new(admin.connect(server.url()).await.unwrap());
    let mut orders = context.create_stream(stream("orders")).await.unwrap();
    let mut stack = Stack::start().await;
    stack.send("orders", 1..=1, "{}").await;
    for (settings, stall) in [(wrong, Some(reason)), (right, None)] {
        let settings = settings.replace("{address}", &format!("127.0.0.1:{}", server.port()));
        stack.config = format!("[destinations.default]\ntype = 'nats'\n{settings}");
        let mut relay =
            Process::spawn(stack.command(&["relay"]).env("SENDOFF_LOG", "trace")).unwrap();
        match stall {
            Some(reason) => stack.stalled("orders", reason).await,
            None => stack.drained().await,
        }
        relay.terminate().await.unwrap();
        assert!(!relay.stderr().contains(secret), "{}", relay.stderr());
    }
    assert_eq!(orders.info().await.unwrap().state.messages, 1);
}

const PLAIN: &str = "url = 'nats://{address}'";
const REFUSED: &str = "refused the login";

#[tokio::test]
async fn it_logs_in_with_a_password_over_mutual_tls() {
    let (folder, ca) = (tempfile::tempdir().unwrap(), PrivateCa::new("shop").unwrap());
    let (path, at) = (folder.path(), folder.path().display());
    std::fs::write(path.join("ca.crt"), ca.certificate()).unwrap();
    ca.issue("server", &["127.0.0.1"]).unwrap().write(path, "server").unwrap();
    let (certificate, key) =
        ca.issue("client", &["127.0.0.1"]).unwrap().write(path, "client").unwrap();
    let config = format!(
        "authorization {{ user: relay, password: 'S3CRET/1' }}\n\
         tls {{ cert_file: '{at}/server.crt', key_file: '{at}/server.key', ca_file: '{at}/ca.crt', verify: true, timeout: 30 }}"
    );
    let admin = ConnectOptions::with_user_and_password("relay".into(), "S3CRET/1".into())
        .add_root_certificates(path.join("ca.crt"))
        .add_client_certificate(certificate, key);
    let wrong = format!(
        "url = 'tls://relay:S3CRET%2F1@{{address}}'\ncert_file = '{at}/client.crt'\nkey_file = '{at}/client.key'"
    );
    let right = format!("{wrong}\nca_file = '{at}/ca.crt'");
    admits(&Nats::start(&config).await.unwrap(), admin, [&wrong, "set ca_file", &right, "S3CRET"])
        .await;
}

#[tokio::test]
async fn it_logs_in_with_a_token() {
    let server = Nats::start("authorization { token: S3CRET }").await.unwrap();
    let (wrong, right) = ("url = 'nats://S3CRET2@{address}'", format!("{PLAIN}\ntoken = 'S3CRET'"));
    admits(
        &server,
        ConnectOptions::with_token("S3CRET".into()),
        [wrong, REFUSED, &right, "S3CRET"],
    )
    .await;
}

#[tokio::test]
async fn it_logs_in_with_an_nkey() {
    let user = KeyPair::new_user();
    let config = format!("authorization {{ users: [{{ nkey: {} }}] }}", user.public_key());
    let (server, seed) = (Nats::start(&config).await.unwrap(), user.seed().unwrap());
    let right = format!("{PLAIN}\nnkey = '{seed}'");
    admits(&server, ConnectOptions::with_nkey(seed.clone()), [PLAIN, REFUSED, &right, &seed]).await;
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, kind: &str, mut nats: serde_json::Value) -> String {
    (nats["type"], nats["version"]) = (kind.into(), 2.into());
    let claims =
        json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "nats": nats });
    let parts = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[tokio::test]
async fn it_logs_in_with_a_credentials_file_saved_on_windows() {
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let (system, shop) = (KeyPair::new_account(), KeyPair::new_account());
    let limits = json!({ "subs": -1, "data": -1, "payload": -1, "conn": -1, "imports": -1, "disk_storage": -1, "streams": -1 });
    let config = format!(
        "operator: '{}'\nsystem_account: {system_id}\nresolver: MEMORY\nresolver_preload {{ {system_id}: '{}', {}: '{}' }}",
        jwt(&operator, &operator, "operator", json!({})),
        jwt(&operator, &system, "account", json!({})),
        shop.public_key(),
        jwt(&operator, &shop, "account", json!({ "limits": limits })),
        system_id = system.public_key(),
    );
    let (token, seed) = (jwt(&shop, &user, "user", limits), user.seed().unwrap());
    let credentials = format!(
        "-----BEGIN NATS USER JWT-----\n{token}\n------END NATS USER JWT------\n\n\
         -----BEGIN USER NKEY SEED-----\n{seed}\n------END USER NKEY SEED------\n"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{}", credentials.trim().replace('\n', "\r\n"))).unwrap();
    let right = format!("{PLAIN}\ncredentials_file = {:?}", file.path());
    let admin = ConnectOptions::with_credentials(&credentials).unwrap();
    admits(&Nats::start(&config).await.unwrap(), admin, [PLAIN, REFUSED, &right, &seed]).await;
}
