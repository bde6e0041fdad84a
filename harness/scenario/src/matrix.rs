//! Multiplies one scenario file over the values of its `matrix`.

use byoo_contract::{Provider, Signal};
use byoo_input::{Content, Diagnostic, Node, Source};

/// Limit: cases from one matrix. Past it: exit code 2.
const MOST_CASES: usize = 1000;

/// One value of one axis.
#[derive(Clone, Copy)]
struct Choice<'a> {
    axis: &'a str,
    label: &'a str,
    value: &'a Node,
}

/// One value from each axis.
#[derive(Clone, Default)]
pub struct Combination<'a>(Vec<Choice<'a>>);

/// Every combination of a file's matrix. A file without one has a single, empty combination.
pub fn combinations<'a>(
    root: &'a Node,
    source: &'a Source,
) -> Result<Vec<Combination<'a>>, Diagnostic> {
    let mut all = vec![Combination::default()];
    let Some(matrix) = root.get("matrix", source) else { return Ok(all) };
    let refusal = |message: &str| Diagnostic::new(message).at(source, matrix.span);
    let Content::Map(axes) = &matrix.content else {
        return Err(refusal("a matrix maps each axis to its values"));
    };
    for (axis, values) in axes {
        let choices = choices(axis, values, source)?;
        if all.len() * choices.len() > MOST_CASES {
            return Err(refusal(&format!(
                "this matrix has more than the limit of {MOST_CASES} cases"
            )));
        }
        let widen = |it: &Combination<'a>| {
            choices
                .iter()
                .map(|&choice| Combination([&it.0[..], &[choice]].concat()))
                .collect::<Vec<_>>()
        };
        all = all.iter().flat_map(widen).collect();
    }
    Ok(without_impossible_cells(all))
}

/// An axis is a list of scalars, or a mapping from labels to any values.
fn choices<'a>(
    axis: &'a Node,
    values: &'a Node,
    source: &'a Source,
) -> Result<Vec<Choice<'a>>, Diagnostic> {
    let labelled: Vec<(&Node, &Node)> = match &values.content {
        Content::List(values) => values.iter().map(|value| (value, value)).collect(),
        Content::Map(entries) => entries.iter().map(|(label, value)| (label, value)).collect(),
        Content::Scalar(_) => Vec::new(),
    };
    if labelled.is_empty() {
        return Err(Diagnostic::new("this axis needs a list of values").at(source, axis.span));
    }
    let name = |node: &'a Node| {
        node.text(source).ok_or_else(|| {
            Diagnostic::new("this value cannot be part of a case's name")
                .with_help("write the axis as a mapping from labels to values")
                .at(source, node.span)
        })
    };
    let choice = |(label, value)| Ok(Choice { axis: name(axis)?, label: name(label)?, value });
    labelled.into_iter().map(choice).collect()
}

/// Axes named `provider` and `signal` pair up as in the table of providers. A value with no
/// partner at all stays, so that it is reported rather than quietly untested.
fn without_impossible_cells(all: Vec<Combination>) -> Vec<Combination> {
    let cell = |it: &Combination| -> Option<(Provider, Signal)> {
        it.label("provider")?.parse().ok().zip(it.label("signal")?.parse().ok())
    };
    let possible: Vec<_> =
        all.iter().filter_map(cell).filter(|cell| cell.0.supports(cell.1)).collect();
    let keep = |(provider, signal): (Provider, Signal)| {
        provider.supports(signal)
            || !possible.iter().any(|cell| cell.0 == provider)
            || !possible.iter().any(|cell| cell.1 == signal)
    };
    all.into_iter().filter(|values| cell(values).is_none_or(keep)).collect()
}

impl Combination<'_> {
    fn label(&self, axis: &str) -> Option<&str> {
        self.0.iter().find(|choice| choice.axis == axis).map(|choice| choice.label)
    }

    /// The case's name within its folder: the `template` filled in, or `stem` and every label.
    pub fn name(&self, stem: &str, template: Option<&str>) -> String {
        let spell = |label: &str| label.to_lowercase().replace(['_', ' ', '/'], "-");
        let parts: Vec<String> = match template {
            Some(template) => {
                let label = |part: &str| self.label(part.strip_prefix('$')?).map(spell);
                template.split('/').map(|part| label(part).unwrap_or_else(|| part.into())).collect()
            }
            None => [stem.to_owned()]
                .into_iter()
                .chain(self.0.iter().map(|value| spell(value.label)))
                .collect(),
        };
        parts.join("/")
    }

    /// Replaces each `$axis` or `$axis.key` that is a whole value. A key that this case's value
    /// lacks takes its entry away. Any other text with a `$` stays as it is.
    pub fn fill(&self, node: &Node, source: &Source) -> Option<Node> {
        let content = match &node.content {
            Content::List(elements) => Content::List(
                elements.iter().filter_map(|element| self.fill(element, source)).collect(),
            ),
            Content::Map(entries) => {
                let fill =
                    |(key, value): &(Node, Node)| Some((key.clone(), self.fill(value, source)?));
                Content::Map(entries.iter().filter_map(fill).collect())
            }
            Content::Scalar(_) => {
                let reference = node.text(source).and_then(|text| text.strip_prefix('$'));
                let mut path = reference.unwrap_or_default().split('.');
                let axis = path.next();
                return match self.0.iter().find(|choice| Some(choice.axis) == axis) {
                    Some(choice) => {
                        path.try_fold(choice.value, |it, key| it.get(key, source)).cloned()
                    }
                    None => Some(node.clone()),
                };
            }
        };
        Some(Node { content, span: node.span })
    }
}

/// Finds each `$axis.key` that no case defines. Left alone, a misspelt one would take an
/// expectation away from every case.
pub fn undefined_keys(node: &Node, all: &[Combination], source: &Source) -> Vec<Diagnostic> {
    let below = |node| undefined_keys(node, all, source);
    match &node.content {
        Content::List(elements) => elements.iter().flat_map(below).collect(),
        Content::Map(entries) => entries.iter().flat_map(|entry| below(&entry.1)).collect(),
        Content::Scalar(_) if all.iter().all(|values| values.fill(node, source).is_none()) => {
            vec![Diagnostic::new("no value of the axis has this key").at(source, node.span)]
        }
        Content::Scalar(_) => Vec::new(),
    }
}

/// Finds each key of an axis's value that no `$axis.key` reads. Left alone, a misspelt one would
/// take an expectation away from its own case.
pub fn unused_keys(body: &Node, all: &[Combination], source: &Source) -> Vec<Diagnostic> {
    let mut references = Vec::new();
    collect_references(body, source, &mut references);
    let choices = all.iter().flat_map(|combination| &combination.0);
    choices.flat_map(|choice| unread(choice.axis, choice.value, &references, source)).collect()
}

fn collect_references<'a>(node: &'a Node, source: &'a Source, found: &mut Vec<&'a str>) {
    match &node.content {
        Content::List(all) => all.iter().for_each(|node| collect_references(node, source, found)),
        Content::Map(all) => all.iter().for_each(|pair| collect_references(&pair.1, source, found)),
        Content::Scalar(_) => {
            found.extend(node.text(source).and_then(|text| text.strip_prefix('$')));
        }
    }
}

/// The keys of `value`, which `$path` stands for, that none of `references` reads.
fn unread(path: &str, value: &Node, references: &[&str], source: &Source) -> Vec<Diagnostic> {
    let Content::Map(entries) = &value.content else { return Vec::new() };
    if references.contains(&path) {
        return Vec::new();
    }
    let of_entry = |(key, value): &(Node, Node)| {
        let path = format!("{path}.{}", key.text(source).unwrap_or_default());
        let reads = |reference: &&str| format!("{reference}.").starts_with(&format!("{path}."));
        if references.iter().any(reads) {
            return unread(&path, value, references, source);
        }
        let mistake = Diagnostic::new(format!("nothing in the scenario reads `${path}`"));
        vec![mistake.with_help("check its spelling, or leave it out").at(source, key.span)]
    };
    entries.iter().flat_map(of_entry).collect()
}
