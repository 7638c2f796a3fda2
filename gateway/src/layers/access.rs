//! Who gets in.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use vera_runtime::web;

use crate::{Shared, error::ApiError};

pub async fn require(State(gateway): State<Shared>, request: Request, next: Next) -> Result<Response, ApiError> {
    check(&gateway, request.headers())?;
    Ok(next.run(request).await)
}

pub fn check(gateway: &Shared, headers: &HeaderMap) -> Result<(), ApiError> {
    match &gateway.settings.api_key {
        Some(key) if !web::bears(headers, key) => {
            Err(ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", "send the API key as `Authorization: Bearer`"))
        }
        // With no key, being on this machine is the credential, and a web page must not borrow it.
        None if !gateway.settings.challenge && !is_local(headers) => {
            Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", "with no API key set, only this machine is served"))
        }
        _ => Ok(()),
    }
}

fn is_local(headers: &HeaderMap) -> bool {
    names_loopback(headers) && is_same_origin(headers)
}

fn host(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::HOST)?.to_str().ok()
}

/// A page that has pointed its own name at 127.0.0.1 still sends that name.
fn names_loopback(headers: &HeaderMap) -> bool {
    host(headers).and_then(|host| host.parse::<Authority>().ok()).is_some_and(|name| web::is_loopback(name.host()))
}

/// Programs send no `Origin`; a browser sends the page's.
pub fn is_same_origin(headers: &HeaderMap) -> bool {
    headers.get(header::ORIGIN).is_none_or(|origin| {
        let page = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        page.is_some_and(|(_, page)| Some(page) == host(headers))
    })
}
