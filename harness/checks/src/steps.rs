//! Judges what each step saw.

use byoo_record::{Finding, Outcome};
use byoo_subject::{Secrets, WrittenFile};

use crate::history::Observation;
use crate::{call, scrape};

pub fn judge(observation: &Observation, secrets: &Secrets) -> Vec<Finding> {
    let (outcome, message): (_, String) = match observation {
        Observation::Waited(true)
        | Observation::FaultFired(true)
        | Observation::Restarted(true)
        | Observation::AgentSpan { arrived: true, .. }
        | Observation::Rotated { recovered: true, connection_closed: false } => return Vec::new(),
        Observation::Called(step, reply) => return call::judge(step, reply, secrets),
        Observation::Audited(files) => return audit(files, secrets),
        Observation::Deployed => {
            (Outcome::Deployed, "the workload started, and should not have".into())
        }
        Observation::RateMissed(rate) => (
            Outcome::HarnessLimited,
            format!("the workload reached only {rate} items a second, so these times are too long"),
        ),
        Observation::Waited(false) => {
            (Outcome::NeverHappened, "what this step waits for never happened".into())
        }
        Observation::FaultFired(false) => {
            (Outcome::FaultNeverFired, "this fault never affected a request".into())
        }
        Observation::Restarted(false) => {
            (Outcome::NotRestarted, "the collector did not come back".into())
        }
        Observation::Rotated { recovered: false, .. } => {
            (Outcome::NotRotated, "the sidecar did not come up with the new secrets".into())
        }
        Observation::Rotated { .. } => {
            (Outcome::PortClosed, "the rotation closed the workload's OTLP connection".into())
        }
        Observation::AgentSpan { span, service, .. } => {
            (Outcome::NoSpan, format!("Lightstep got no span `{span}` from `{service}`"))
        }
        Observation::Scraped(step, page) => match scrape::verify(step, page.as_deref()) {
            Ok(()) => return Vec::new(),
            Err(why) => (Outcome::Scrape, format!("port {}: {why}", step.port)),
        },
        Observation::Installed { error: None, .. } => {
            (Outcome::WrongInstall, "these values were accepted".into())
        }
        Observation::Installed { expected, error: Some(error) } if error.contains(expected) => {
            return Vec::new();
        }
        Observation::Installed { error: Some(error), .. } => (
            Outcome::WrongInstall,
            format!("these values were refused for another reason: {error}"),
        ),
    };
    vec![Finding::new(outcome, message)]
}

fn audit(files: &[WrittenFile], secrets: &Secrets) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in files {
        let (path, mode) = (file.path.display(), file.mode);
        if file.is_in_secrets_folder && mode & 0o077 != 0 {
            let message = format!("{path} has mode {mode:o}");
            findings.push(Finding::new(Outcome::SecretFileMode, message));
        } else if !file.is_in_secrets_folder && secrets.appear_in(&file.content) {
            let message = format!("{path} holds a secret");
            findings.push(Finding::new(Outcome::SecretOutsideFolder, message));
        }
    }
    if !files.iter().any(|file| file.is_in_secrets_folder) {
        findings.push(Finding::new(Outcome::MatchedNothing, "the secrets folder is empty"));
    }
    findings
}
