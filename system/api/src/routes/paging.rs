//! The query of a route that lists in pages.

use std::collections::HashMap;

use axum::extract::{FromRequestParts, Query};
use http::request::Parts;
use uuid::Uuid;

use crate::model::NextPage;
use crate::problem::{Problem, Rules, shortened};

const USUAL_LIMIT: u32 = 10;

/// The parameters in a request's query.
pub(crate) struct Paging(HashMap<String, String>);

impl<S: Send + Sync> FromRequestParts<S> for Paging {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let query = Query::from_request_parts(parts, state).await;
        query.map(|Query(all)| Self(all)).map_err(|_| Problem::bad_request("Malformed query"))
    }
}

impl Paging {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The page of those of `all` that are `wanted`. A cursor is the id of a page's first element.
    pub fn page<T>(
        &self,
        mut all: Vec<T>,
        id: fn(&T) -> Uuid,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<(Vec<T>, NextPage), Problem> {
        let limit = self.parameter("limit").map_or(Ok(USUAL_LIMIT), |text| {
            let limit = text.parse().ok().filter(|&limit| limit > 0);
            limit.ok_or_else(|| Rules("query").refuse("limit", text, "must be greater than 0"))
        })?;
        if let Some(cursor) = self.parameter("cursor") {
            let start = all.iter().position(|element| cursor.parse() == Ok(id(element)));
            let invalid =
                || Problem::bad_request(format!("Invalid cursor: '{}'", shortened(cursor)));
            all.drain(..start.ok_or_else(invalid)?);
        }
        let mut rest = all.into_iter().filter(wanted);
        let page = rest.by_ref().take(limit as usize).collect();
        let next = rest.next().map(|next| NextPage { limit: Some(limit), cursor: Some(id(&next)) });
        Ok((page, next.unwrap_or_default()))
    }
}
