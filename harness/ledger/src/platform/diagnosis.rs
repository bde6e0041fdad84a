//! Asks a federation target why a source's series cannot reach a sidecar.

use std::collections::BTreeSet;

use byoo_contract::launch::Shape;
use byoo_contract::named_enum;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::cluster::Placement;
use byoo_mocks::federation::{Condition, Federation, QueryError};
use byoo_wire::exposition::{Format, parse};

named_enum! {
    /// What keeps a whole source from a tenant. None of these is the collector's fault.
    pub enum Cause {
        /// The operator has not turned federation on.
        FederationOff = "federation-off",
        /// The target does not answer with a metrics page.
        Unreachable = "unreachable",
        /// The target has none of the source's series.
        NotScraped = "not-scraped",
        /// It has them under the job names of observability stack 1.0.0.
        OldStack = "stack-1.0.0",
        /// It has them under some other job name.
        OtherJob = "other-job",
        /// It has DCGM's workload labels without the `exported_` prefix.
        NoExportedPrefix = "no-exported-prefix",
    }
}

/// A cause, with what was seen and what would mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    /// The cause.
    pub cause: Cause,
    /// The evidence, as a clause.
    pub detail: String,
}

impl Diagnosis {
    /// A diagnosis.
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self { cause, detail: detail.into() }
    }
}

/// Finds what keeps `source` from a sidecar, if anything, from the target's own answers.
pub async fn diagnose(
    target: &Federation,
    source: Source,
    placement: &Placement,
) -> Result<Option<Diagnosis>, QueryError> {
    if target.condition() != Condition::Healthy {
        let detail = "the federation target does not answer with a metrics page";
        return Ok(Some(Diagnosis::new(Cause::Unreachable, detail)));
    }
    let selectors = [workload_selectors(source, placement), vec!["up".into()]].concat();
    let page = target.query(&selectors).await?;
    let families =
        parse(&page, Format::Prometheus).map_err(|error| QueryError::Refused(error.to_string()))?;
    let (ups, found): (Vec<_>, Vec<_>) =
        families.iter().flat_map(|family| &family.samples).partition(|sample| sample.name == "up");
    // When one of a real store's own scrapes times out, that page's series vanish until the next.
    if ups.iter().any(|up| up.value == 0.0) {
        target.caught_up().await;
        return Box::pin(diagnose(target, source, placement)).await;
    }
    let samples = || found.iter();
    let (jobs, wanted): (BTreeSet<_>, _) =
        (samples().filter_map(|sample| sample.label("job")).collect(), source.stored_job());
    let Some(job) = jobs.first() else {
        let detail = format!("the federation target has none; scrape them as job `{wanted}`");
        return Ok(Some(Diagnosis::new(Cause::NotScraped, detail)));
    };
    let stored_as = format!("they are stored as job `{job}`, not `{wanted}`");
    Ok(if !jobs.contains(wanted) && job.contains("/nvcf-default-monitors-") {
        let detail = format!("{stored_as}, as observability stack 1.0.0 does; upgrade it to 1.1.0");
        Some(Diagnosis::new(Cause::OldStack, detail))
    } else if !jobs.contains(wanted) {
        Some(Diagnosis::new(Cause::OtherJob, stored_as))
    } else if source == Source::Dcgm
        && samples().all(|sample| sample.label("exported_pod").is_none())
    {
        let detail =
            "they are stored with `pod`, not `exported_pod`; scrape DCGM without `honorLabels`";
        Some(Diagnosis::new(Cause::NoExportedPrefix, detail))
    } else {
        None
    })
}

/// Selectors for the source's series about the workload, under any job.
fn workload_selectors(source: Source, placement: &Placement) -> Vec<String> {
    let family = match source {
        Source::Worker => "nvc[ft]_worker_service_",
        Source::Nvca => "nvca_instance_type_",
        Source::Cadvisor => "container_",
        Source::KubeState => "kube_",
        Source::Dcgm => "DCGM_",
    };
    let selector = |prefix| {
        let (namespace, pod) = (placement.pod_namespace(), &placement.instance_id);
        let place = match (source, placement.shape) {
            (Source::Nvca, _) => r#"namespace="nvca-system""#.into(),
            (_, Shape::Helm) => format!("{prefix}namespace={namespace:?}"),
            (_, Shape::Container) => {
                format!("{prefix}namespace={namespace:?}, {prefix}pod={pod:?}")
            }
        };
        format!(r#"{{__name__=~"{family}[A-Za-z_]+", {place}}}"#)
    };
    let prefixes: &[_] = if source == Source::Dcgm { &["", "exported_"] } else { &[""] };
    prefixes.iter().map(selector).collect()
}
