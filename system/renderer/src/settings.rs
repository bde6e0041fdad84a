//! What a sidecar's environment says about its workload and its collector.

mod options;

use byoo_contract::launch::{Backend, Environment, SECRETS_FOLDER, Shape};

use crate::Error;
use crate::enrichment::Enrichment;
use crate::overrides::Overrides;
pub(crate) use options::{Chunking, Options};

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

/// The workload that a sidecar serves.
#[derive(Debug, Clone)]
pub(crate) struct Workload {
    pub backend: Backend,
    pub shape: Shape,
    pub namespace: String,
    pub instance_id: String,
    pub identity: Identity,
}

#[derive(Debug, Clone)]
pub(crate) enum Identity {
    Function { id: String, version_id: String },
    Task { id: String },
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

impl Workload {
    fn read(variables: Variables) -> Result<Self, Error> {
        let backend = match variables.require("NVCF_BACKEND_TYPE")? {
            it if it.eq_ignore_ascii_case("gfn") => Backend::Vm,
            it if it.eq_ignore_ascii_case("non-gfn") => Backend::K8s,
            other => {
                let problem = format!("unknown value `{other}`, expected one of gfn, non-gfn");
                return Err(Error::variable("NVCF_BACKEND_TYPE", problem));
            }
        };
        // Guessing Helm would select a whole namespace, which container tenants share.
        let shape = variables.require("NVCF_WORKLOAD_TYPE")?.parse();
        Ok(Self {
            backend,
            shape: shape.map_err(|error| Error::variable("NVCF_WORKLOAD_TYPE", error))?,
            namespace: variables.require("NVCF_NAMESPACE")?.to_owned(),
            instance_id: variables.require("NVCF_INSTANCE_ID")?.to_owned(),
            identity: Identity::read(variables)?,
        })
    }
}

impl Identity {
    fn read(variables: Variables) -> Result<Self, Error> {
        let id = |name| variables.get(name).filter(|&it| it != "unknown").map(str::to_owned);
        match (id("NVCF_FUNCTION_ID"), id("NVCF_FUNCTION_VERSION_ID"), id("NVCT_TASK_ID")) {
            (Some(id), Some(version_id), None) => Ok(Self::Function { id, version_id }),
            (None, None, Some(id)) => Ok(Self::Task { id }),
            (_, _, Some(_)) => {
                Err(Error::variable("NVCT_TASK_ID", "cannot be set beside a function's ids"))
            }
            (Some(_), None, None) => Err(Error::variable("NVCF_FUNCTION_VERSION_ID", "not set")),
            (None, _, None) => {
                Err(Error::variable("NVCF_FUNCTION_ID", "not set, and neither is NVCT_TASK_ID"))
            }
        }
    }
}

/// An environment in which a blank variable counts as not set.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a>(&'a Environment);

impl<'a> Variables<'a> {
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|it| it.trim()).filter(|it| !it.is_empty())
    }

    fn require(self, name: &'static str) -> Result<&'a str, Error> {
        self.get(name).ok_or_else(|| Error::variable(name, "not set"))
    }

    fn switch(self, name: &'static str) -> Result<bool, Error> {
        match self.get(name).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "t" | "1") => Ok(true),
            Some("false" | "f" | "0") | None => Ok(false),
            Some(other) => Err(Error::variable(name, format!("`{other}` is not true or false"))),
        }
    }
}
