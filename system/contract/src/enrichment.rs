//! The attributes that tell a tenant which workload an item came from.

use crate::named_enum;

named_enum! {
    /// An attribute that a sidecar adds to each item, if its workload has such a thing.
    pub enum EnrichmentKey {
        /// The account.
        NcaId = "nca_id",
        /// Who runs the machines.
        CloudProvider = "cloud_provider",
        /// The workload's instance.
        InstanceId = "instance_id",
        /// The instance again, under the key that vendors take for a host.
        HostId = "host.id",
        /// The function.
        FunctionId = "function_id",
        /// The function's version.
        FunctionVersionId = "function_version_id",
        /// The task.
        TaskId = "task_id",
        /// A shared cluster's region.
        CloudRegion = "cloud_region",
        /// A virtual machine's zone.
        ZoneName = "zone_name",
        /// Says that the item came through BYOO.
        Origin = "origin",
    }
}
