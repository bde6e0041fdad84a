//! The series selectors in `match[]`.

use promql_parser::label::{METRIC_NAME, MatchOp, Matcher};
use promql_parser::parser::{self, Expr};

use super::QueryError;

/// The conditions that a series must all meet, the one on its name included.
pub fn parse(selector: &str) -> Result<Vec<Matcher>, QueryError> {
    let refuse = |why: &str| QueryError::Refused(format!("cannot parse `{selector}`: {why}"));
    match parser::parse(selector).map_err(|why| refuse(&why))? {
        Expr::VectorSelector(found)
            if found.offset.is_none()
                && found.at.is_none()
                && found.matchers.or_matchers.is_empty() =>
        {
            let name = found.name.map(|name| Matcher::new(MatchOp::Equal, METRIC_NAME, &name));
            Ok(found.matchers.matchers.into_iter().chain(name).collect())
        }
        _ => Err(refuse("it is not a series selector")),
    }
}
