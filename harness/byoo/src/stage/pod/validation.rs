//! Has the subject validate a pod's config as it was rendered. The overlay replaces settings and
//! leaves out components, so a case can run on a config that would not start in a cluster.

use std::time::Duration;

use byoo_ledger::clip;
use byoo_record::{Finding, Outcome};
use byoo_subject::Process;
use byoo_subject::overlay::Overlay;
use serde_json::Value;

use super::{Pod, START_LIMIT, START_POLL, lacked};
use crate::runner::Runner;
use crate::stage::{Trouble, platform};

impl Pod {
    /// Every type of component that the subject lacks, and whatever else it refuses.
    pub async fn validate(&self, runner: &Runner) -> Result<Vec<Finding>, Trouble> {
        let mut overlay = Overlay::new(Value::clone(&self.rendered));
        overlay.move_folder(
            platform::SERVICE_ACCOUNT,
            &self.folder.path().join("service-account").to_string_lossy(),
        );
        // Validation builds the exporters, and Datadog's would go looking for a cloud.
        overlay.forbid_cloud_discovery();
        let (path, mut findings) = (self.folder.path().join("as-rendered.yaml"), Vec::new());
        loop {
            std::fs::write(&path, serde_saphyr::to_string(&overlay.config)?)?;
            let mut command = runner.subject.validation(&path)?;
            command.envs(&self.sidecar_env);
            let cannot_start =
                |cause| Trouble::CannotStart { subject: runner.subject.to_string(), cause };
            let mut process = Process::spawn(command).map_err(cannot_start)?;
            let mut waited = Duration::ZERO;
            while process.is_running() && waited < START_LIMIT {
                tokio::time::sleep(START_POLL).await;
                waited += START_POLL;
            }
            if process.stop().await?.status.success() && waited < START_LIMIT {
                return Ok(findings);
            }
            let Some(kind) = lacked(&process) else {
                let why = clip(&process.log().split_whitespace().collect::<Vec<_>>().join(" "));
                findings.push(Finding::new(
                    Outcome::InvalidConfig,
                    format!("`validate` refuses the config as rendered: {why}"),
                ));
                return Ok(findings);
            };
            let message = format!("the config as rendered has `{kind}`, which the subject lacks");
            findings.push(Finding::new(Outcome::LacksComponent, message).of_kind(&kind));
            // It names only the first, which would hide a second that the candidate has lost.
            let before = overlay.config.clone();
            if !overlay.do_without(&kind) || overlay.config == before {
                return Ok(findings);
            }
            runner.lacks.lock().insert(kind);
        }
    }
}
