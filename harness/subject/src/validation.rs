//! Has the subject validate a config as it was rendered. The overlay replaces settings and leaves
//! out components, so a case can run on a config that would not start in a cluster.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::adaptation::Adaptation;
use crate::config::Config;
use crate::error::PodError;
use crate::network::Network;
use crate::overlay::Overlay;
use crate::spec::PodSpec;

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

/// The lines in which a collector or an entry point says why it gave up, if it has.
pub(crate) fn stated_error(output: &str) -> Option<String> {
    let is_error = |line: &&str| line.starts_with("Error: ") || line.starts_with("error: ");
    let mut lines = output.lines().skip_while(|line| !is_error(line)).map(str::trim);
    let mut error = lines.next()?["error: ".len()..].to_owned();
    // A Collector puts its decoder's complaint two lines further down.
    while error.ends_with(':') {
        let Some(more) = lines.find(|line| !line.is_empty()) else { break };
        error = format!("{error} {more}");
    }
    Some(error)
}

/// The commands of a pod's collector that read a config and run no pipeline.
pub(crate) struct Validator<'a> {
    pub spec: &'a PodSpec,
    pub folder: &'a Path,
    pub network: &'a Network,
}

impl Validator<'_> {
    /// Validates `rendered`, and perhaps has its settings printed.
    pub async fn validate(
        &self,
        rendered: &Config,
        adaptation: &Adaptation,
        prints: bool,
    ) -> Result<Validation, PodError> {
        let (mut overlay, path) = (adaptation.least(rendered), self.path());
        let is_in_config = |kind: &&String| Overlay::new(rendered.0.clone()).do_without(kind);
        let lacks = adaptation.lacks.iter().filter(is_in_config).cloned().collect();
        let mut validation = Validation { lacks, ..Validation::default() };
        loop {
            overlay.config.write(&path)?;
            let command = self.spec.subject.validation(&path)?;
            let mut process = self.spec.spawn(command, self.network)?;
            if process.finish_within(TIME_LIMIT).await?.is_some_and(|status| status.success()) {
                if prints {
                    validation.settings = Some(self.settings(&overlay.config).await?);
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

    fn path(&self) -> PathBuf {
        self.folder.join("as-rendered.yaml")
    }

    /// The effective settings of `config`, or the subject's last line if it gave none.
    /// The pod's variables and folder differ from run to run, so their names stand for them.
    pub async fn settings(&self, config: &Config) -> Result<Result<Value, String>, PodError> {
        let (Self { spec, folder, network }, path) = (self, self.path());
        config.write(&path)?;
        let mut process = spec.spawn(spec.subject.printing(&path)?, network)?;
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_followed_to_its_cause() {
        let log = "info\tstarting\nError: cannot decode:\n\n'a' has invalid keys: b\nUsage:\n";
        assert_eq!(stated_error(log).unwrap(), "cannot decode: 'a' has invalid keys: b");
        assert_eq!(stated_error("warn\tan error: none"), None);
    }
}
