//! What a sidecar's environment says about its workload and its collector.

mod options;

use byoo_contract::launch::{Environment, SECRETS_FOLDER};
pub(crate) use options::{Chunking, Options};

use crate::Error;
use crate::enrichment::Enrichment;
use crate::overrides::Overrides;
use crate::variables::Variables;
use crate::workload::Workload;

/// The variable that names the secrets folder as the collector sees it.
pub(crate) const SECRETS_PATH: &str = "ESS_SECRETS_PATH";

/// Everything that shapes a configuration, apart from the endpoints and their secrets.
#[derive(Debug, Clone)]
pub struct Settings {
    pub(crate) workload: Workload,
    pub(crate) enrichment: Enrichment,
    pub(crate) secrets_folder: String,
    pub(crate) options: Options,
    pub(crate) overrides: Overrides,
}

impl Settings {
    /// Reads the `NVCF_*`, `NVCT_*` and `BYOO_*` variables.
    pub fn from_env(environment: &Environment) -> Result<Self, Error> {
        let variables = Variables(environment);
        let workload = Workload::read(variables)?;
        let folder = variables.get(SECRETS_PATH).unwrap_or(SECRETS_FOLDER);
        if folder.contains(['$', '}']) {
            return Err(Error::variable(SECRETS_PATH, "a `${file:}` path cannot have `$` or `}`"));
        }
        Ok(Self {
            enrichment: Enrichment::new(&workload, environment),
            workload,
            secrets_folder: folder.trim_end_matches('/').to_owned(),
            options: Options::read(variables)?,
            overrides: Overrides::read(variables)?,
        })
    }
}
