//! The steps that concern a sidecar's secrets and its supervisor.

use std::io::ErrorKind;
use std::time::Duration;

use byoo_api::model::Secret;
use byoo_checks::Observation;
use byoo_scenario::step::SecretsAction;
use byoo_subject::{Poller, Subject, Supervision};
use tokio::net::TcpStream;

use crate::error::CaseError;
use crate::own_page;
use crate::testbed::Testbed;

/// A collector may drain for 30 s before its successor starts, and NVIDIA's sidecar looks for new
/// secrets every 30 s.
const ROTATION_LIMIT: Duration = Duration::from_secs(40);
const RESTART_LIMIT: Duration = Duration::from_secs(20);
const PAGE_INTERVAL: Duration = Duration::from_secs(1);

pub async fn act_on_secrets(
    action: SecretsAction,
    testbed: &mut Testbed<'_>,
) -> Result<Option<Observation>, CaseError> {
    testbed.mark(format!("secrets: {action}"));
    Ok(match action {
        SecretsAction::Rotate => Some(rotate(testbed).await?),
        SecretsAction::Audit => Some(Observation::Audited(testbed.pod()?.written_files().into())),
        SecretsAction::RevokeOld => {
            for endpoint in &testbed.endpoints {
                endpoint.retired.iter().for_each(|secret| endpoint.vendor.revoke(secret));
            }
            None
        }
    })
}

async fn rotate(testbed: &mut Testbed<'_>) -> Result<Observation, CaseError> {
    let mut issued = Vec::new();
    for endpoint in &mut testbed.endpoints {
        endpoint.retired.push(endpoint.vendor.secret());
        let secret = endpoint.vendor.rotate_secret()?;
        testbed.inspector.secrets.add_of(&endpoint.destination.name, &secret);
        let update = Secret::new(&endpoint.destination.name, &secret);
        testbed.control.client().update_secret(endpoint.id, update).await?;
        issued.push((&endpoint.destination.name, secret));
    }
    let mounted = &mut testbed.deployment.as_mut().ok_or(CaseError::NoWorkload)?.launch.secrets;
    loop {
        let secrets = byoo_renderer::Secrets::parse(&mounted.current())?;
        if issued.iter().all(|(name, secret)| secrets.get(name) == Some(secret)) {
            break;
        }
        mounted.changed().await.ok_or(CaseError::NoWorkload)?;
    }

    let json = mounted.current();
    // Only the embedded pipeline takes new credentials without a restart.
    let restarts = u64::from(testbed.plan.options.subject != Subject::Embedded);
    let pod = testbed.pod()?;
    let (before, connection) =
        (pod.supervision().await.unwrap_or_default(), pod.idle_connection().await?);
    pod.mount_secrets(&json)?;
    let is_done = |now: Supervision| {
        now.extractions > before.extractions && now.restarts >= before.restarts + restarts
    };
    let recovered = recovers(testbed, ROTATION_LIMIT, is_done).await;
    Ok(Observation::Rotated { recovered, connection_closed: is_closed(connection)? })
}

/// Kills the supervised collector, and waits for its successor to be healthy.
pub async fn kill_collector(testbed: &mut Testbed<'_>) -> Result<Observation, CaseError> {
    testbed.mark("collector: killed".into());
    let pod = testbed.pod()?;
    let before = pod.supervision().await.unwrap_or_default();
    let is_done = |now: Supervision| now.restarts > before.restarts;
    let is_back = pod.kill_collector()? && recovers(testbed, RESTART_LIMIT, is_done).await;
    Ok(Observation::Restarted(is_back))
}

/// Whether the supervisor comes to be `done`, with a healthy collector.
async fn recovers(
    testbed: &mut Testbed<'_>,
    limit: Duration,
    done: impl Fn(Supervision) -> bool,
) -> bool {
    let (mut poller, mut sampled_at) = (Poller::every(Duration::from_millis(20)), Duration::ZERO);
    while let Some(pod) = testbed.pod.as_mut()
        && pod.is_running()
        && poller.wait_within(limit).await
    {
        if pod.supervision().await.is_some_and(&done) && pod.is_healthy().await {
            return true;
        }
        // Until it is replaced, the old collector can make series that its successor never has.
        if poller.waited() >= sampled_at + PAGE_INTERVAL {
            sampled_at = poller.waited();
            own_page::sample(testbed).await;
        }
    }
    false
}

fn is_closed(connection: TcpStream) -> std::io::Result<bool> {
    let outcome = std::io::copy(&mut connection.into_std()?, &mut std::io::sink());
    Ok(!outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
}
