//! `/metrics` pages that were saved from real exporters.

use std::path::Path;
use std::sync::Arc;

use byoo_contract::platform_metrics::Source;
use byoo_input::{Diagnostic, Located, Span};
use byoo_mocks::cluster::{self, Demand, Placement, Spec};

use crate::case::{Case, REFERENCE_LIMIT};
use crate::cluster::{Cluster, SavedPage};

/// Saved pages are tried on a small cluster now, so that a mistake in one is bad input.
fn validate_page(
    source: Source,
    file: &byoo_input::Source,
    pod: Option<&str>,
) -> Option<Diagnostic> {
    let mut model =
        cluster::Cluster::new(Placement::default(), &Spec::default(), 0, &Demand::default())
            .ok()?;
    let error = model.adopt_page(source, file.text(), pod).err()?;
    Some(Diagnostic::new(format!("{}: {error}", file.name())))
}

pub(crate) fn validate_pages(case: &Case) -> Vec<Diagnostic> {
    let try_page = |(&source, page): (&Source, &SavedPage)| {
        let mistake =
            validate_page(source, case.files.get(&page.file.value)?, page.pod.as_deref())?;
        Some(mistake.at(&case.source, page.file.span))
    };
    case.scenario.cluster.iter().flat_map(|cluster| &cluster.pages).filter_map(try_page).collect()
}

/// Serves the page at `path` in place of `source`, in each case that follows platform metrics.
pub fn serve_page(cases: &mut [Case], source: Source, path: &Path) -> Result<(), Diagnostic> {
    let file = byoo_input::Source::read(path, REFERENCE_LIMIT)?;
    validate_page(source, &file, None).map_or(Ok(()), Err)?;
    let mut watching =
        cases.iter_mut().filter(|case| case.scenario.follows_platform_at().is_some()).peekable();
    if watching.peek().is_none() {
        return Err(Diagnostic::new(format!(
            "no case follows platform metrics, so none would read {}",
            file.name()
        )));
    }
    let (name, span) = (path.display().to_string(), Span::default());
    for case in watching {
        let page = SavedPage { file: Located { value: name.clone(), span }, pod: None };
        let block =
            case.scenario.cluster.get_or_insert(Located { value: Cluster::default(), span });
        block.value.pages.insert(source, page);
        Arc::make_mut(&mut case.files).insert(name.clone(), file.clone());
    }
    Ok(())
}
