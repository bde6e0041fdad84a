//! Finds scenario files, built in or on disk, and turns them into cases.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use byoo_input::{Content, Diagnostic, Diagnostics, Node, Source, is_hidden};
use bytesize::ByteSize;

use crate::case::{Case, REFERENCE_LIMIT};
use crate::own_config::{Approved, OwnConfig};
use crate::scenario::Scenario;
use crate::{matrix, validate, validate_checks};

/// Gives the content of a file that is built into the executable.
pub type EmbeddedFiles = fn(&str) -> Option<Cow<'static, [u8]>>;

/// The cases of the built-in files with these names.
pub fn load_embedded(
    files: EmbeddedFiles,
    names: impl Iterator<Item = PathBuf>,
) -> Result<Vec<Case>, Diagnostics> {
    Origin::BuiltIn(files).cases(names.filter(|name| is_yaml(name)).collect())
}

/// The cases of one scenario file, or of every one below a folder.
pub fn load(path: &Path) -> Result<Vec<Case>, Diagnostics> {
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true) {
        // An editor's lock file is a link to nothing, so it shows as an error.
        let found = entry.as_ref().map_or_else(|error| error.path(), |entry| Some(entry.path()));
        if found
            .and_then(|found| found.strip_prefix(path).ok())
            .is_some_and(|below| below.iter().any(is_hidden))
        {
            continue;
        }
        let entry = entry.map_err(|error| Diagnostic::new(error.to_string()))?;
        if !entry.file_type().is_dir() && (entry.depth() == 0 || is_yaml(entry.path())) {
            paths.push(tidy(entry.path()));
        }
    }
    if paths.is_empty() {
        return Err(Diagnostic::new(format!("{} holds no scenario file", path.display())).into());
    }
    Origin::Disk.cases(paths)
}

/// The one case of a scenario that was made rather than read.
pub fn from_source(name: &str, source: &Source) -> Result<Case, Diagnostics> {
    let mut loaded = Loaded::default();
    Origin::Disk.expand(Path::new(name), source, &mut loaded)?;
    loaded.cases.pop().filter(|_| loaded.mistakes.is_empty()).ok_or(loaded.mistakes.into())
}

/// Reads the scenario's own config and its approval, if it has them.
fn own_config(
    scenario: &mut Scenario,
    files: &BTreeMap<String, Source>,
    folder: &Path,
    loaded: &mut Loaded,
) -> Option<OwnConfig> {
    let approval = scenario.expected.as_ref().map(|name| tidy(&folder.join(&name.value)));
    loaded.references.extend(approval.clone());
    let read =
        OwnConfig::attach(files.get(&scenario.config.as_ref()?.value)?, scenario).and_then(|own| {
            let approved = approval.as_deref().map(Approved::read).transpose()?.unwrap_or_default();
            Ok(OwnConfig { approved, ..own })
        });
    read.inspect_err(|mistakes| loaded.mistakes.extend(mistakes.iter().cloned())).ok()
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    })
}

fn tidy(path: &Path) -> PathBuf {
    path.components().filter(|component| *component != Component::CurDir).collect()
}

#[derive(Clone, Copy)]
enum Origin {
    BuiltIn(EmbeddedFiles),
    Disk,
}

/// What one file gave.
#[derive(Default)]
struct Loaded {
    cases: Vec<Case>,
    mistakes: Vec<Diagnostic>,
    references: Vec<PathBuf>,
}

impl Origin {
    fn read(self, path: &Path, limit: ByteSize) -> Result<Source, Diagnostic> {
        let Self::BuiltIn(get) = self else { return Source::read(path, limit) };
        let name = format!("scenarios/{}", path.display());
        let file = get(&path.to_string_lossy());
        let file = file.ok_or_else(|| Diagnostic::new(format!("{name} is not built in")))?;
        Ok(Source::new(&name, &String::from_utf8_lossy(&file)))
    }

    fn cases(self, mut paths: Vec<PathBuf>) -> Result<Vec<Case>, Diagnostics> {
        paths.sort();
        let files: Vec<_> = paths.iter().map(|path| self.load_file(path)).collect();
        // A collector config is YAML too, and may lie beside the scenario that names it.
        let referred_to: HashSet<_> =
            files.iter().flat_map(|file| file.references.clone()).collect();
        let (mut cases, mut mistakes) = (Vec::new(), Vec::new());
        for (path, file) in paths.iter().zip(files) {
            if !referred_to.contains(path) || !file.cases.is_empty() {
                cases.extend(file.cases);
                mistakes.extend(file.mistakes);
            }
        }
        let mut names = HashSet::new();
        for case in cases.iter().filter(|case| !names.insert(&case.name)) {
            let message =
                format!("{} gives a second case the name {}", case.source.name(), case.name);
            mistakes.push(Diagnostic::new(message).with_help("use every axis in `case`"));
        }
        if mistakes.is_empty() { Ok(cases) } else { Err(mistakes.into()) }
    }

    fn load_file(self, path: &Path) -> Loaded {
        let mut loaded = Loaded::default();
        let source = self.read(path, Source::YAML_LIMIT);
        if let Err(mistake) = source.and_then(|source| self.expand(path, &source, &mut loaded)) {
            loaded.mistakes.push(mistake);
        }
        loaded
    }

    fn expand(self, path: &Path, source: &Source, loaded: &mut Loaded) -> Result<(), Diagnostic> {
        let root = Node::parse(source)?;
        let combinations = matrix::combinations(&root, source)?;
        let template = root.get("case", source).and_then(|node| node.text(source));
        let mut body = root.clone();
        if let Content::Map(entries) = &mut body.content {
            // In `case`, an axis stands for its label rather than its value.
            let is_read = |key: &str| key == "matrix" || key == "case" && template.is_some();
            entries.retain(|entry| !entry.0.text(source).is_some_and(is_read));
        }
        loaded.mistakes.extend(matrix::undefined_keys(&body, &combinations, source));
        loaded.mistakes.extend(matrix::unused_keys(&body, &combinations, source));

        let folder = path.parent().unwrap_or(Path::new(""));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut files = Arc::new(BTreeMap::new());
        for combination in &combinations {
            let Some(filled) = combination.fill(&body, source) else { continue };
            let (scenario, mistakes) = byoo_input::read::<Scenario>(source, &filled);
            let is_whole = mistakes.is_empty();
            loaded.mistakes.extend(mistakes);
            if is_whole {
                loaded.mistakes.extend(validate_checks::blank_keys(&filled, source));
            }
            let Some(mut scenario) = scenario else { continue };
            for reference in scenario.references() {
                if !files.contains_key(&reference.value) {
                    let path = tidy(&folder.join(&reference.value));
                    match self.read(&path, REFERENCE_LIMIT) {
                        Ok(file) => {
                            Arc::make_mut(&mut files).insert(reference.value.clone(), file);
                        }
                        Err(mistake) => loaded.mistakes.push(mistake.at(source, reference.span)),
                    }
                    loaded.references.push(path);
                }
            }
            let own = own_config(&mut scenario, &files, folder, loaded);
            // Without its config, a scenario that lists no endpoints seems to have none.
            let is_whole = is_whole && own.is_some() == scenario.config.is_some();
            loaded.mistakes.extend(validate::scenario(&scenario, source, is_whole));
            if is_whole {
                let name = folder.join(combination.name(&stem, template)).display().to_string();
                let (source, files) = (source.clone(), files.clone());
                let is_built_in = matches!(self, Self::BuiltIn(_));
                let case = Case { name, scenario, source, is_built_in, files, own };
                loaded.mistakes.extend(validate::references(&case));
                loaded.cases.push(case);
            }
        }
        Ok(())
    }
}
