//! The folder that holds one release's fixtures and metric reference.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use byoo_compat::change::Change;
use byoo_compat::snapshot::{Snapshot, View};
use byoo_compat::{fixture, reference};
use byoo_contract::Provider;
use byoo_contract::launch::Backend;
use byoo_input::{Diagnostic, Diagnostics, Source};
use serde::Serialize;

/// Where a checkout keeps every release's files.
pub const USUAL_FOLDER: &str = "golden/telemetry";
const REFERENCE: &str = "metrics.md";

#[derive(rust_embed::Embed)]
#[folder = "golden/telemetry"]
struct BuiltIn;

/// One release's files.
pub struct FixtureDir {
    /// The folder with every release's. Without one, the files that are built into `byoo`.
    pub root: Option<PathBuf>,
    pub release: String,
}

/// How a folder of fixtures differs from a snapshot.
#[derive(Debug, Default, Serialize)]
pub struct Staleness {
    /// The files that an update would write or remove.
    pub stale: Vec<String>,
    /// What it would change in the fixtures.
    pub changes: Vec<Change>,
}

fn file_name(View { provider, backend }: View) -> String {
    format!("{}-{backend}.yaml", provider.as_str().to_lowercase().replace('_', "-"))
}

fn views() -> impl Iterator<Item = View> {
    Provider::ALL
        .iter()
        .flat_map(|&provider| Backend::ALL.iter().map(move |&backend| View { provider, backend }))
}

impl FixtureDir {
    /// The path of one of its files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.as_deref().unwrap_or(Path::new(USUAL_FOLDER)).join(&self.release).join(name)
    }

    fn read(&self, name: &str) -> Result<Option<Source>, Diagnostic> {
        let path = self.path(name);
        if self.root.is_some() {
            return path.exists().then(|| Source::read(&path, Source::YAML_LIMIT)).transpose();
        }
        let file = BuiltIn::get(&format!("{}/{name}", self.release));
        Ok(file
            .map(|file| Source::new(&path.to_string_lossy(), &String::from_utf8_lossy(&file.data))))
    }

    /// The snapshot that its fixtures record.
    pub fn recorded(&self) -> Result<Snapshot, Diagnostics> {
        let mut snapshot = Snapshot::default();
        for view in views() {
            if let Some(source) = self.read(&file_name(view))? {
                snapshot.0.insert(view, fixture::read(&source)?);
            }
        }
        Ok(snapshot)
    }

    /// Each file that the folder can have, with its text for `snapshot` if it should be there.
    pub fn files(
        &self,
        snapshot: &Snapshot,
    ) -> Result<BTreeMap<String, Option<String>>, Diagnostics> {
        let page =
            reference::page(&self.release, snapshot, &crate::built_in::policy()?).to_string();
        let fixtures = views().map(|view| {
            (
                file_name(view),
                snapshot.0.get(&view).map(|inventory| fixture::write(view, inventory)),
            )
        });
        Ok(fixtures.chain([(REFERENCE.into(), Some(page))]).collect())
    }

    /// Compares the folder, which holds `recorded`, with `snapshot`.
    pub fn staleness(
        &self,
        recorded: &Snapshot,
        snapshot: &Snapshot,
    ) -> Result<Staleness, Diagnostics> {
        let differing = views().filter(|view| recorded.0.get(view) != snapshot.0.get(view));
        let mut stale: Vec<_> = differing.map(file_name).collect();
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let page = self.files(snapshot)?.remove(REFERENCE).flatten();
        if self.read(REFERENCE)?.map(|page| words(page.text())) != page.as_deref().map(words) {
            stale.push(REFERENCE.into());
        }
        Ok(Staleness {
            stale: stale.iter().map(|name| self.path(name).display().to_string()).collect(),
            changes: Change::gather(recorded.changes(snapshot)),
        })
    }
}
