//! Has the subject validate a config as it was rendered. The overlay replaces settings and leaves
//! out components, so a case can run on a config that would not start in a cluster.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::config::Config;
use crate::error::PodError;
use crate::network::Network;
use crate::overlay::{DISPENSABLE, Overlay};
use crate::spec::{PodSpec, SERVICE_ACCOUNT};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// What a subject's `validate` said.
#[derive(Debug, Clone, Default)]
pub struct Validation {
    /// The types of component that it lacks.
    pub lacks: Vec<String>,
    /// Its output, if it refused the config for another reason.
    pub refusal: Option<String>,
    /// What its `print-config` gave for a valid config, if it was asked, or why it gave nothing.
    pub settings: Option<Result<Value, String>>,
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
    network: &Network,
    prints: bool,
) -> Result<Validation, PodError> {
    let mut overlay = Overlay::new(config.0.clone());
    overlay.move_folder(SERVICE_ACCOUNT, &folder.join("service-account").to_string_lossy());
    // Validation builds the exporters, and Datadog's would look for cloud metadata.
    overlay.forbid_cloud_discovery();
    let (path, mut validation) = (folder.join("as-rendered.yaml"), Validation::default());
    let is_unlisted =
        |kind: &&str| spec.components.as_ref().is_some_and(|listed| !listed.contains(*kind));
    validation.lacks.extend(
        DISPENSABLE
            .into_iter()
            .filter(|kind| is_unlisted(kind) && overlay.do_without(kind))
            .map(String::from),
    );
    loop {
        overlay.config.write(&path)?;
        let mut process = spec.spawn(spec.subject.validation(&path)?, network)?;
        if process.finish_within(TIME_LIMIT).await?.is_some_and(|status| status.success()) {
            if prints {
                validation.settings = Some(print_settings(spec, &path, folder, network).await?);
            }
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

/// The effective settings of the config at `path`, or the subject's last line if it gave none.
/// The pod's variables and folder differ from run to run, so their names stand for them.
async fn print_settings(
    spec: &PodSpec,
    path: &Path,
    folder: &Path,
    network: &Network,
) -> Result<Result<Value, String>, PodError> {
    let mut process = spec.spawn(spec.subject.printing(path)?, network)?;
    let status = process.finish_within(TIME_LIMIT).await?;
    let mut log = process.log().replace(&*folder.to_string_lossy(), "${POD_FOLDER}");
    let last_line = log.lines().next_back().unwrap_or("it printed nothing").to_owned();
    // A short value, or a number, could be a part of something else.
    let is_distinct = |value: &str| {
        value.len() >= 8 && value.contains(['-', '.']) && value.parse::<f64>().is_err()
    };
    let mut variables: Vec<_> =
        spec.sidecar_env.iter().filter(|(_, value)| is_distinct(value)).collect();
    variables.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
    for (name, value) in variables {
        log = log.replace(value, &format!("${{{name}}}"));
    }
    // Warnings may stand before and after it.
    let starts = [0].into_iter().chain(log.match_indices("\n{").map(|(start, _)| start));
    let mut documents = starts.filter_map(|start| {
        serde_json::Deserializer::from_str(&log[start..]).into_iter::<Value>().next()?.ok()
    });
    let settings = documents.find(|document| document["exporters"].is_object());
    Ok(settings.filter(|_| status.is_some_and(|status| status.success())).ok_or(last_line))
}
