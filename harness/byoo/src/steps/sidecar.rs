//! The steps that concern a sidecar's secrets and its supervisor.

use std::io::ErrorKind;
use std::time::Duration;

use byoo_api::model::Secret;
use byoo_contract::named_enum;
use byoo_input::Span;
use byoo_record::{Finding, Outcome};
use byoo_subject::Subject;
use tokio::net::TcpStream;

use crate::stage::{Stage, Supervision, Trouble};

const POLL: Duration = Duration::from_millis(20);
/// Counted in polls, so that a starved machine gets longer. A collector may drain for 30 s.
const MOST_POLLS: u32 = 2000;

named_enum! {
    /// What can be done about the endpoints' secrets.
    pub enum SecretsAction {
        /// Has each vendor issue a new one, updates it through the API, and waits for the sidecar
        /// to take it. That must close no connection. The old ones still work.
        Rotate = "rotate",
        /// Has each vendor refuse all but its newest.
        RevokeOld = "revoke-old",
        /// Checks that the renderer put them nowhere but in their folder, for their owner alone.
        Audit = "audit",
    }
}

impl SecretsAction {
    pub async fn take(self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        stage.note(format!("secrets: {self}"));
        let findings = match self {
            Self::Rotate => rotate(stage).await?,
            Self::Audit => audit(stage)?,
            Self::RevokeOld => {
                for endpoint in &stage.endpoints {
                    endpoint.retired.iter().for_each(|secret| endpoint.vendor.revoke(secret));
                }
                Vec::new()
            }
        };
        stage
            .findings
            .extend(findings.into_iter().map(|it| it.at(stage.case.source.excerpt(span))));
        Ok(())
    }
}

async fn rotate(stage: &mut Stage<'_>) -> Result<Vec<Finding>, Trouble> {
    let mut issued = Vec::new();
    for endpoint in &mut stage.endpoints {
        endpoint.retired.push(endpoint.vendor.secret());
        let secret = endpoint.vendor.rotate_secret()?;
        stage.secrets.add(&secret);
        let update = Secret::new(&endpoint.address.name, &secret);
        stage.control.client().update_secret(endpoint.id, update).await?;
        issued.push((&endpoint.address.name, secret));
    }
    let mounted = &mut stage.deployment.as_mut().ok_or(Trouble::NothingDeployed)?.launch.secrets;
    loop {
        let secrets = byoo_renderer::Secrets::parse(&mounted.current())?;
        if issued.iter().all(|(name, secret)| secrets.get(name) == Some(secret)) {
            break;
        }
        mounted.changed().await.ok_or(Trouble::NothingDeployed)?;
    }

    let json = mounted.current();
    // Only the embedded pipeline takes new credentials without a restart.
    let restarts = u64::from(stage.runner.subject != Subject::Embedded);
    let pod = stage.pod()?;
    let (before, connection) =
        (pod.supervision().await.unwrap_or_default(), pod.idle_connection().await?);
    pod.mount_secrets(&json)?;
    let is_done = |now: Supervision| {
        now.extractions > before.extractions && now.restarts >= before.restarts + restarts
    };
    Ok(if !recovers(stage, is_done).await? {
        vec![Finding::new(Outcome::NotRotated, "the sidecar did not come up with the new secrets")]
    } else if is_closed(connection)? {
        vec![Finding::new(
            Outcome::PortClosed,
            "the rotation closed the workload's OTLP connection",
        )]
    } else {
        Vec::new()
    })
}

/// Kills the supervised collector, and waits for its successor to be healthy.
pub async fn kill_collector(stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
    stage.note("collector: killed".into());
    let pod = stage.pod()?;
    let before = pod.supervision().await.unwrap_or_default();
    pod.kill_collector()?;
    if !recovers(stage, |now| now.restarts > before.restarts).await? {
        let finding = Finding::new(Outcome::NotRestarted, "the collector did not come back");
        stage.findings.push(finding.at(stage.case.source.excerpt(span)));
    }
    Ok(())
}

/// Whether the supervisor comes to be `done`, with a healthy collector.
async fn recovers(
    stage: &mut Stage<'_>,
    done: impl Fn(Supervision) -> bool,
) -> Result<bool, Trouble> {
    let pod = stage.pod()?;
    for _ in 0..MOST_POLLS {
        if pod.supervision().await.is_some_and(&done) && pod.is_healthy().await {
            return Ok(true);
        } else if !pod.is_running() {
            break;
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(false)
}

fn is_closed(connection: TcpStream) -> std::io::Result<bool> {
    let outcome = std::io::copy(&mut connection.into_std()?, &mut std::io::sink());
    Ok(!outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
}

fn audit(stage: &Stage) -> Result<Vec<Finding>, Trouble> {
    let files = stage.pod.as_ref().ok_or(Trouble::NothingDeployed)?.written_files();
    let mut findings = Vec::new();
    for file in files {
        let (path, mode) = (file.path.display(), file.mode);
        if file.is_in_secrets_folder && mode & 0o077 != 0 {
            findings
                .push(Finding::new(Outcome::SecretFileMode, format!("{path} has mode {mode:o}")));
        } else if !file.is_in_secrets_folder && stage.secrets.appear_in(&file.content) {
            findings
                .push(Finding::new(Outcome::SecretOutsideFolder, format!("{path} holds a secret")));
        }
    }
    if !files.iter().any(|file| file.is_in_secrets_folder) {
        findings.push(Finding::new(Outcome::MatchedNothing, "the secrets folder is empty"));
    }
    Ok(findings)
}
