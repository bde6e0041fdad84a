//! OTLP/gRPC calls and their statuses.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use byoo_wire::grpc::{self, Code, Status};
use http::StatusCode;

use super::{BACK_OFF, Rejection, Route};

pub async fn export(route: Arc<Route>, call: Request) -> Response {
    let (head, body) = call.into_parts();
    if !grpc::is_grpc(&head.headers) {
        return StatusCode::UNSUPPORTED_MEDIA_TYPE.into_response();
    }
    let outcome = async {
        let body = route.read(body, grpc::PREFIX).await?;
        route.accept(grpc::unframe(&head.headers, &body, route.limit)?).await?;
        Ok(&[][..])
    };
    grpc::response(outcome.await).into_response()
}

pub async fn unknown_method() -> Response {
    grpc::response(Err(Status::unimplemented("no pipeline takes this method"))).into_response()
}

impl From<Rejection> for Status {
    fn from(rejection: Rejection) -> Self {
        let message = rejection.to_string();
        match rejection {
            Rejection::Malformed(_) => Self::invalid_argument(message),
            Rejection::Unsupported(_) => Self::unimplemented(message),
            Rejection::TooLarge(..) => Self::resource_exhausted(message),
            Rejection::Interrupted => Self::unavailable(message),
            Rejection::Busy(_) => grpc::status_with_delay(Code::Unavailable, message, BACK_OFF),
        }
    }
}
