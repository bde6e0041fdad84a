//! What a store scrapes, and under which job names.

use byoo_contract::named_enum;
use byoo_contract::platform_metrics::Source;

use crate::cluster::{Cluster, Target};

named_enum! {
    /// The set of monitors that an operator has installed.
    #[derive(Default)]
    pub enum Monitors {
        /// All five sources, stored as federation needs them.
        #[default]
        Complete = "complete",
        /// Observability stack 1.1.0, which scrapes neither cAdvisor nor kube-state-metrics.
        Stock = "stack-1.1.0",
        /// Observability stack 1.0.0, whose worker and DCGM monitors also set no job name.
        OldStock = "stack-1.0.0",
        /// Stack 1.1.0, with the worker monitor's `jobName` changed from its default.
        RenamedJob = "renamed-job",
        /// Only the two samples on NVIDIA's monitoring page, for the agent and its operator.
        MonitoringPage = "monitoring-page",
        /// Complete, but DCGM is scraped with `honorLabels`, so no label gets `exported_`.
        DcgmHonorsLabels = "dcgm-honors-labels",
    }
}

/// One page that a store reads.
pub struct Scrape {
    pub target: Target,
    pub job: &'static str,
    /// Whether a label on the page beats the target's. If not, it is kept as `exported_NAME`.
    pub honor_labels: bool,
}

impl Scrape {
    /// The labels that a store puts on each series from this page.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        let discovered = self.target.labels.iter().map(|(name, value)| (*name, value.as_str()));
        [("job", self.job), ("instance", &*self.target.address)].into_iter().chain(discovered)
    }
}

impl Monitors {
    pub(super) fn scrapes(self, cluster: &Cluster) -> Vec<Scrape> {
        let mut scrapes = Vec::new();
        for mut target in cluster.targets() {
            let Some(job) = self.job(target.source) else { continue };
            let honor_labels = match target.source {
                Source::Cadvisor | Source::KubeState => true,
                Source::Dcgm => self == Self::DcgmHonorsLabels,
                Source::Worker | Source::Nvca => false,
            };
            if self == Self::MonitoringPage {
                scrapes.push(operator(&target));
            }
            // A ServiceMonitor adds this. The other two sources have PodMonitors.
            if !matches!(target.source, Source::Worker | Source::Dcgm) {
                target.labels.push(("service", job.into()));
            }
            scrapes.push(Scrape { target, job, honor_labels });
        }
        scrapes
    }

    fn job(self, source: Source) -> Option<&'static str> {
        match (self, source) {
            (Self::Complete | Self::DcgmHonorsLabels, _)
            | (Self::Stock, Source::Worker | Source::Dcgm)
            | (Self::RenamedJob, Source::Dcgm)
            // The page's `jobLabel` is on the monitor, not on the Service, so the Service's name wins.
            | (_, Source::Nvca) => Some(source.stored_job()),
            (Self::OldStock, Source::Worker) => Some("monitoring/nvcf-default-monitors-worker"),
            (Self::OldStock, Source::Dcgm) => Some("monitoring/nvcf-default-monitors-dcgm"),
            (Self::RenamedJob, Source::Worker) => Some("workers"),
            _ => None,
        }
    }
}

/// The page's PodMonitor. The operator is given the agent's series, which only its labels exclude.
fn operator(agent: &Target) -> Scrape {
    let mut target = agent.clone();
    target.address = "10.245.0.3:8000".into();
    target.labels = vec![
        ("namespace", "nvca-operator".into()),
        ("pod", "nvca-operator-58b7c6d9f-h3j5k".into()),
        ("container", "nvca-operator".into()),
    ];
    Scrape { target, job: "monitoring/metrics-nvca-operator", honor_labels: false }
}
