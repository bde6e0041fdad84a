//! What a Kubernetes node does for a pod: it pulls images, and logs the containers' output.

mod images;
mod logs;

pub use images::pull_failure;
pub use logs::NodeLogs;
