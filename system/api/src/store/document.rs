//! Typed reads and writes. A tenant's reads name its account, which keeps tenants apart.

use std::collections::BTreeSet;

use byoo_contract::SecretValue;
use jiff::Timestamp;
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::model::{Account, Deployment, Function, Task, TaskEvent, Telemetry, Workload};

/// A type that has a table.
pub(crate) trait Document: Serialize + DeserializeOwned {
    const TABLE: &str;
}

/// An endpoint's credential, under the endpoint's id.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredSecret(pub SecretValue);

/// A task's events, oldest first, under the task's id.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TaskEvents(pub Vec<TaskEvent>);

/// What an API key may do, under the key.
#[derive(Serialize, Deserialize)]
pub(crate) struct Grant {
    pub account: String,
    pub scopes: BTreeSet<String>,
    pub expires_at: Option<Timestamp>,
}

macro_rules! tables {
    ($($document:ty => $table:literal,)+) => {
        $(impl Document for $document { const TABLE: &str = $table; })+
    };
}

tables! {
    Account => "accounts",
    Telemetry => "telemetries",
    Function => "functions",
    Deployment => "deployments",
    Task => "tasks",
    TaskEvents => "task_events",
    Workload => "workloads",
    StoredSecret => "vault.secrets",
    Grant => "vault.keys",
}

pub(crate) struct Transaction<'a>(pub(super) &'a Connection);

impl Transaction<'_> {
    pub fn get<D: Document>(
        &self,
        account: &str,
        id: &impl ToString,
    ) -> Result<Option<D>, Problem> {
        Ok(self.select("account = ?1 AND id = ?2", (account, id.to_string()))?.pop())
    }

    /// An account's documents, oldest first.
    pub fn list<D: Document>(&self, account: &str) -> Result<Vec<D>, Problem> {
        self.select("account = ?1", [account])
    }

    pub fn get_in_any_account<D: Document>(
        &self,
        id: &impl ToString,
    ) -> Result<Option<D>, Problem> {
        Ok(self.select("id = ?1", [id.to_string()])?.pop())
    }

    pub fn list_all_accounts<D: Document>(&self) -> Result<Vec<D>, Problem> {
        self.select("true", [])
    }

    pub fn count<D: Document>(&self, account: &str) -> Result<u32, Problem> {
        let sql = format!("SELECT count(*) FROM {} WHERE account = ?1", D::TABLE);
        Ok(self.0.query_row(&sql, [account], |row| row.get(0))?)
    }

    /// Adds a document, or replaces the one with that id.
    pub fn put<D: Document>(
        &self,
        account: &str,
        id: &impl ToString,
        document: &D,
    ) -> Result<(), Problem> {
        let sql = format!(
            "INSERT INTO {} VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET document = ?3",
            D::TABLE
        );
        let json = serde_json::to_string(document).map_err(Problem::internal)?;
        self.0.execute(&sql, (id.to_string(), account, json))?;
        Ok(())
    }

    pub fn delete<D: Document>(&self, account: &str, id: &impl ToString) -> Result<(), Problem> {
        let sql = format!("DELETE FROM {} WHERE account = ?1 AND id = ?2", D::TABLE);
        self.0.execute(&sql, (account, id.to_string()))?;
        Ok(())
    }

    fn select<D: Document>(&self, condition: &str, params: impl Params) -> Result<Vec<D>, Problem> {
        let sql = format!("SELECT document FROM {} WHERE {condition} ORDER BY rowid", D::TABLE);
        let mut statement = self.0.prepare(&sql)?;
        let rows = statement.query_map(params, |row| row.get::<_, String>(0))?;
        // The parser's own message could quote a secret.
        let damaged = |_| Problem::internal(format_args!("a document in {} is damaged", D::TABLE));
        rows.map(|json| serde_json::from_str(&json?).map_err(damaged)).collect()
    }
}
