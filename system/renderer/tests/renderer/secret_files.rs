//! What `prepare` leaves on disk.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use byoo_contract::Provider;
use byoo_renderer::{Error, Flags, Secrets, prepare};
use serde_json::{Value, json};

use crate::{attached, encoded, environment};

fn prepare_splunk(root: &Path, secrets: &Value) -> Result<(), Error> {
    let flags = Flags {
        accounts_secrets: root.join("accounts.json"),
        secrets_folder: root.join("secrets"),
        config_path: root.join("config.yaml"),
        telemetries: encoded(
            &json!({ "telemetries": attached(Provider::Splunk, "https://a.test") }),
        ),
    };
    fs::write(&flags.accounts_secrets, format!("\u{feff}{secrets}\r\n")).expect("it is writable");
    prepare(&Flags::parse(&flags.to_args())?, &environment(&[]))
}

fn files(folder: &Path) -> Value {
    let read = |entry: fs::DirEntry| {
        let content = fs::read_to_string(entry.path()).unwrap_or_default();
        (entry.file_name().to_string_lossy().into_owned(), content)
    };
    json!(fs::read_dir(folder).expect("it exists").flatten().map(read).collect::<BTreeMap<_, _>>())
}

#[test]
fn tokens_are_trimmed_and_escaped_and_pem_is_not() {
    let root = tempfile::tempdir().unwrap();
    let secrets = json!({ "vendor": "${env:A}\r\n", "tls": { "caFile": "$pem\n" } });
    prepare_splunk(root.path(), &secrets).unwrap();

    let folder = root.path().join("secrets");
    assert_eq!(files(&folder), json!({ "tls-caFile": "$pem\n", "vendor": "$${env:A}" }));
    assert_eq!(fs::metadata(folder.join("vendor")).unwrap().permissions().mode() & 0o777, 0o600);
    let config = fs::read_to_string(root.path().join("config.yaml")).unwrap();
    assert!(config.contains(&format!("${{file:{}/vendor}}", folder.display())), "{config}");
}

#[test]
fn no_secret_leaves_the_folder_or_takes_the_file_of_another() {
    let root = tempfile::tempdir().unwrap();
    let secrets = json!({
        "vendor": "1",
        "../outside": "2",
        "a": { "/../../outside": "3", "apiKey": "4", "b-apiKey": "5", "c": "6" },
        "a-apiKey": "7",
        "a-b": { "apiKey": "8" },
        "a-c": "9",
    });
    prepare_splunk(root.path(), &secrets).unwrap();
    let expected = json!({
        "vendor": "1",
        "a-%2F..%2F..%2Foutside": "3",
        "a-apiKey": "4",
        "a-b%2DapiKey": "5",
        "a-apiKey@token": "7",
        "a-b-apiKey": "8",
        "a-c": "9",
    });
    assert_eq!(files(&root.path().join("secrets")), expected);
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 3);
}

#[test]
fn bad_secrets_write_nothing_and_are_not_repeated() {
    for secrets in [
        json!("hunter2"),
        json!({ "vendor": ["hunter2"] }),
        json!({ "vendor": { "token": "hunter2" } }),
        json!({ "vendor": "hunter2\nmore" }),
        json!({ "other": "hunter2" }),
    ] {
        let root = tempfile::tempdir().unwrap();
        let message = prepare_splunk(root.path(), &secrets).unwrap_err().to_string();
        assert!(!message.contains("hunter2"), "{message}");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1, "{message}");
    }
}

#[test]
fn a_withdrawn_field_is_deleted() {
    let root = tempfile::tempdir().unwrap();
    let old = Secrets::parse(r#"{"a": {"caFile": "1", "clientKey": "2"}}"#).unwrap();
    let new = Secrets::parse(r#"{"a": {"caFile": "3"}}"#).unwrap();
    old.write(root.path()).unwrap();
    new.write(root.path()).unwrap();
    old.remove_replaced(&new, root.path()).unwrap();
    assert_eq!(files(root.path()), json!({ "a-caFile": "3" }));
}
