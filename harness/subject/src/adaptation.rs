//! All that decides one pod's overlay, so that it can be applied to each config that is rendered.

use std::collections::BTreeSet;
use std::net::IpAddr;

use byoo_mocks::cluster::KUBERNETES_HOST;

use crate::config::Config;
use crate::overlay::{Overlay, Rules};
use crate::spec::SERVICE_ACCOUNT;
use crate::subject::Subject;
use crate::waits::Waits;

#[derive(Clone)]
pub(crate) struct Adaptation {
    pub subject: Subject,
    pub rules: Rules,
    /// What stands in for the pod's namespaces, if it has none.
    pub fallback: Option<Fallback>,
    /// Whether anything receives the collector's own traces.
    pub has_tracing_backend: bool,
    /// The dispensable types of component that the subject lacks.
    pub lacks: BTreeSet<String>,
    /// The subject's waits in scaled time.
    pub scaled: Option<Waits>,
}

#[derive(Clone)]
pub(crate) struct Fallback {
    /// The pod's loopback address.
    pub address: IpAddr,
    /// The folder with its service account.
    pub service_account: String,
}

impl Adaptation {
    /// Only what any command of the subject needs in order to read the config safely.
    pub fn least(&self, rendered: &Config) -> Overlay {
        let mut overlay = Overlay::new(rendered.0.clone());
        if let Some(Fallback { service_account, .. }) = &self.fallback {
            overlay.discover_nodes_at(&format!("https://{KUBERNETES_HOST}"), SERVICE_ACCOUNT);
            overlay.move_folder(SERVICE_ACCOUNT, service_account);
        }
        // Even validation builds the exporters, and Datadog's would look for cloud metadata.
        overlay.forbid_cloud_discovery();
        for kind in &self.lacks {
            overlay.do_without(kind);
        }
        overlay
    }

    /// The config that the subject runs.
    pub fn whole(&self, rendered: &Config) -> Overlay {
        let mut overlay = self.least(rendered);
        if let Some(Fallback { address, .. }) = self.fallback {
            overlay.share_network(address);
        }
        overlay.apply(self.rules, &self.subject);
        if !self.has_tracing_backend {
            overlay.keep_own_traces_in();
        }
        if let Some(waits) = &self.scaled {
            waits.write_to(&mut overlay.config);
            overlay.applied.insert("long outages run in scaled time".into());
            overlay.unobserved.insert(
                "limits of time that the subject keeps outside its config; `--real-time` tests them"
                    .into(),
            );
        }
        overlay
    }
}
