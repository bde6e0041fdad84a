//! Compares a metrics page with what a `scrape` step says of it.

use byoo_scenario::step::Scrape;
use byoo_wire::exposition::{Format, parse};

/// Says how `page` first differs from what `step` expects.
pub fn verify(step: &Scrape, page: Option<&str>) -> Result<(), String> {
    let families =
        parse(page.ok_or("no page")?, Format::Prometheus).map_err(|error| error.to_string())?;
    let total = |name: &str| {
        let samples =
            families.iter().flat_map(|family| &family.samples).filter(|sample| sample.name == name);
        samples.map(|sample| sample.value).reduce(|a, b| a + b)
    };
    for (name, &expected) in &step.has {
        let found = total(name).ok_or_else(|| format!("{name} is missing"))?;
        if found != expected {
            return Err(format!("{name} is {found}, not {expected}"));
        }
    }
    let present = step.lacks.iter().find(|name| total(name).is_some());
    present.map_or(Ok(()), |name| Err(format!("{name} is there")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_wrong_or_unwanted_series_is_named() {
        let step = Scrape { port: 1, has: [("a".into(), 3.0)].into(), lacks: vec!["b".into()] };
        assert_eq!(verify(&step, Some("a{x=\"1\"} 1\na 2\n")), Ok(()));
        assert_eq!(verify(&step, Some("c 3\n")), Err("a is missing".into()));
        assert_eq!(verify(&step, Some("a 1\n")), Err("a is 1, not 3".into()));
        assert_eq!(verify(&step, Some("a 3\nb 0\n")), Err("b is there".into()));
    }
}
