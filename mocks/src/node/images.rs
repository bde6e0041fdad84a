//! Simulates the kubelet's image pulls.

use byoo_agent::pod::Manifest;

/// Why the pods cannot start on a node that reaches only `registries`, in the kubelet's words.
pub fn pull_failure(manifest: &Manifest, registries: &[String]) -> Option<String> {
    // The tenant's own image and the platform's are not what BYOO's values decide.
    let sidecars = [byoo_agent::pod::COLLECTOR, byoo_agent::pod::FORWARDER];
    let containers = manifest
        .containers()
        .map(|(_, it)| it)
        .filter(|container| sidecars.contains(&container.name));
    let failures: Vec<_> = containers
        .filter(|container| {
            !registries
                .iter()
                .any(|registry| registry.eq_ignore_ascii_case(registry_of(&container.image)))
        })
        .map(|container| {
            format!("container {}: ErrImagePull: cannot pull {}", container.name, container.image)
        })
        .collect();
    (!failures.is_empty()).then(|| failures.join("; "))
}

/// As in Docker, the first part names a registry only if it looks like a host.
fn registry_of(image: &str) -> &str {
    let host = image.split_once('/').map(|parts| parts.0);
    host.filter(|name| name.contains(['.', ':']) || *name == "localhost").unwrap_or("docker.io")
}
