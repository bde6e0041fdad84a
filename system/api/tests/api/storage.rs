use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use byoo_api::model::{KeyRequest, Secret};
use byoo_api::{Client, Config, Server, StartError, scope};
use byoo_contract::SecretValue;

use crate::splunk;

async fn start(folder: &Path) -> Result<Server, StartError> {
    Server::start(Config { data_dir: Some(folder.into()), ..Config::default() }).await
}

fn files_holding(folder: &Path, text: &str) -> Vec<String> {
    let holds = |path: &Path| {
        fs::read(path).unwrap().windows(text.len()).any(|window| window == text.as_bytes())
    };
    let files =
        fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|file| holds(&file.path()));
    files.map(|file| file.file_name().into_string().unwrap()).collect()
}

#[tokio::test]
async fn endpoints_and_keys_outlive_the_process() {
    let folder = tempfile::tempdir().unwrap();
    let server = start(folder.path()).await.unwrap();
    let created = server.client().create_telemetry(&splunk("hec", "token")).await.unwrap();
    let key =
        server.client().generate_key(&KeyRequest::new([scope::MANAGE_TELEMETRIES])).await.unwrap();
    assert!(matches!(start(folder.path()).await, Err(StartError::DataDirInUse(_))));
    server.stop().await;

    let server = start(folder.path()).await.unwrap();
    let client = Client::new(server.url(), &key.value).unwrap();
    assert_eq!(client.telemetries().await.unwrap(), [created]);
}

#[tokio::test]
async fn a_secret_is_in_one_private_file_until_it_is_replaced_or_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let server = start(folder.path()).await.unwrap();
    let client = server.client();
    let id = client
        .create_telemetry(&splunk("hec", "first-and-longer-credential"))
        .await
        .unwrap()
        .telemetry_id;
    assert_eq!(files_holding(folder.path(), "first-and"), ["secrets.db"]);
    let mode = fs::metadata(folder.path().join("secrets.db")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    client
        .update_secret(id, Secret::new("hec", &SecretValue::Text("second-one".into())))
        .await
        .unwrap();
    assert_eq!(files_holding(folder.path(), "first-and"), [""; 0]);
    client.delete_telemetry(id).await.unwrap();
    assert_eq!(files_holding(folder.path(), "second-one"), [""; 0]);
}

#[tokio::test]
async fn a_newer_schema_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    rusqlite::Connection::open(folder.path().join("api.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    assert!(matches!(
        start(folder.path()).await,
        Err(StartError::NewerSchema { found: 99, known: 2 })
    ));
}
