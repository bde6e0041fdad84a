//! Has the subject validate a config as it was rendered. The overlay replaces settings and leaves
//! out components, so a case can run on a config that would not start in a cluster.

use std::path::Path;
use std::time::Duration;

use crate::config::Config;
use crate::error::PodError;
use crate::overlay::Overlay;
use crate::spec::{PodSpec, SERVICE_ACCOUNT};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// What a subject's `validate` said.
#[derive(Debug, Clone, Default)]
pub struct Validation {
    /// The types of component that it lacks.
    pub lacks: Vec<String>,
    /// Its output, if it refused the config for another reason.
    pub refusal: Option<String>,
}

/// The type of component that a collector's output says that it lacks.
pub(crate) fn missing_component(output: &str) -> Option<String> {
    let quoted = output.split_once("unknown type: ")?.1.trim_start_matches('\\');
    Some(quoted.strip_prefix('"')?.split(['"', '\\']).next()?.into())
}

/// Validates `config` in the folder of the pod that `spec` describes.
pub(crate) async fn validate(
    spec: &PodSpec,
    config: &Config,
    folder: &Path,
) -> Result<Validation, PodError> {
    let mut overlay = Overlay::new(config.0.clone());
    overlay.move_folder(SERVICE_ACCOUNT, &folder.join("service-account").to_string_lossy());
    // Validation builds the exporters, and Datadog's would look for cloud metadata.
    overlay.forbid_cloud_discovery();
    let (path, mut validation) = (folder.join("as-rendered.yaml"), Validation::default());
    loop {
        overlay.config.write(&path)?;
        let mut process = spec.spawn(spec.subject.validation(&path)?)?;
        if process.finish_within(TIME_LIMIT).await?.is_some_and(|status| status.success()) {
            return Ok(validation);
        }
        let Some(kind) = missing_component(&process.log()) else {
            return Ok(Validation { refusal: Some(process.log()), ..validation });
        };
        // A collector names only the first, which would hide a second one.
        let was_removed = overlay.do_without(&kind);
        validation.lacks.push(kind);
        if !was_removed {
            return Ok(validation);
        }
    }
}
