//! Subjects that get the operator's options, or the platform's own metrics, wrong.

use super::{Broken, broken};
use crate::edits::{each, list, replace, secret_files};
use crate::subject::Flaw::Config;

#[rustfmt::skip]
pub const OPTIONS: &[Broken] = &[
    broken("expands-variables-in-a-secret", "security/secret-text/variable", "rejected",
        Config(|_| for path in secret_files() {
            std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("$$", "$")).unwrap();
        })),
    broken("enriches-before-it-chunks", "security/chunks/structured", "attribute: function_id",
        Config(|config| list(config, "logs", "processors").sort_by_key(|id| id == "logchunk/byoo"))),
    broken("samples-with-another-seed", "delivery/sampling/hash-seed", "lost",
        Config(|config| each(config, "processors").filter_map(|processor| processor.get_mut("hash_seed")).for_each(|seed| *seed = 23.into()))),
];

#[rustfmt::skip]
pub const PLATFORM: &[Broken] = &[
    broken("exports-a-look-alike-pod", "platform/look-alikes", "unexpected: neighbour",
        Config(|config| replace(&mut config["receivers"], r#" pod=\""#, r#" pod=~\".*"#))),
    broken("merges-mig-slices", "platform/mig/k8s", "metric",
        Config(|config| replace(&mut config["receivers"], "GPU_I_ID", "GPU_I_NOTHING"))),
    broken("skips-a-source", "platform/jobs", "lost: nvca",
        Config(|config| replace(&mut config["receivers"], r#"{job=~\"nvca\""#, r#"{job=~\"other\""#))),
    broken("keeps-every-label", "platform/look-alikes", "altered",
        Config(|config| replace(&mut config["receivers"], "(__name__|job|", "(.*|"))),
];
