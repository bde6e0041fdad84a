//! Follows the redirects that keep a request whole and its credential where it was meant to go.

use http::StatusCode;
use http::header::LOCATION;
use reqwest::{Client, Request, Response, Url};

/// As in Go.
const MOST_REQUESTS: usize = 10;

/// Where `response` sends its request on with the same method and body. After 301, 302 or 303 a
/// client sends a GET instead, which would lose the data.
pub fn redirect_target(response: &Response) -> Option<Url> {
    let keeps_body = [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT];
    let location =
        response.headers().get(LOCATION).filter(|_| keeps_body.contains(&response.status()))?;
    response.url().join(location.to_str().ok()?).ok()
}

/// Sends `request`, and follows 307 and 308 within its origin. For another origin, `admit` gives
/// the URL to go to, if any. It never goes from HTTPS to HTTP.
///
/// A redirect that is not followed is the response.
pub async fn send_following(
    client: &Client,
    mut request: Request,
    admit: impl Fn(Url) -> Option<Url>,
) -> reqwest::Result<Response> {
    let origin = request.url().origin();
    for _ in 1..MOST_REQUESTS {
        let Some(mut next) = request.try_clone() else { break };
        let response = client.execute(request).await?;
        let target = redirect_target(&response)
            .and_then(|url| if url.origin() == origin { Some(url) } else { admit(url) })
            .filter(|url| url.scheme() == "https" || next.url().scheme() == "http");
        let Some(target) = target else { return Ok(response) };
        *next.url_mut() = target;
        request = next;
    }
    client.execute(request).await
}
