//! Which workload a sidecar serves, and where it runs.

use byoo_contract::launch::{Backend, Shape};

use crate::Error;
use crate::variables::Variables;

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

impl Workload {
    pub fn read(variables: Variables) -> Result<Self, Error> {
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
        let id = |name| variables.get(name).filter(|&value| value != "unknown").map(str::to_owned);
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
