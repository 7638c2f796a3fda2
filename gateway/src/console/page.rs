//! What every page shares: its frame, its headers, its forms and links, and how a failure is shown.

use askama::Template;
use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderName, HeaderValue, StatusCode, header, request::Parts},
    middleware::Next,
    response::{Html, IntoResponse, Redirect, Response},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{HOME, words};
use crate::{Shared, error::ApiError, extract::Body};

const STYLESHEET: &str = include_str!("../../assets/console.css");
/// A form is sent with its page's `Origin` only while the referrer policy allows it.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub type Page = Result<Html<String>, ApiError>;

/// The navigation around a page.
pub struct Frame {
    path: String,
    pub can_sign_out: bool,
}

impl Frame {
    /// Whether the page is in the section that starts at this address.
    pub fn is_in(&self, section: &str) -> bool {
        self.path == section || (section != HOME && self.path.starts_with(section.trim_end_matches('s')))
    }
}

impl FromRequestParts<Shared> for Frame {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Shared) -> Result<Self, ApiError> {
        Ok(Self { path: parts.uri.path().to_owned(), can_sign_out: gateway.settings.api_key.is_some() })
    }
}

pub struct Form<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        parse_form(&Body::from_request(request, state).await?.0).map(Self)
    }
}

pub fn parse_form<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    serde_urlencoded::from_bytes(body).map_err(|error| ApiError::invalid(format!("the form cannot be read: {error}")))
}

pub fn render(page: impl Template) -> Page {
    page.render().map(Html).map_err(|error| ApiError::unavailable(format!("the page could not be written: {error}")))
}

/// An address with a query, which leaves out the empty values.
pub fn link(path: &str, values: &[(&str, &str)]) -> String {
    let given: Vec<_> = values.iter().filter(|(_, value)| !value.is_empty()).collect();
    match serde_urlencoded::to_string(given) {
        Ok(query) if !query.is_empty() => format!("{path}?{query}"),
        _ => path.to_owned(),
    }
}

/// Follows an address that came in a form, but only within the console.
pub fn back_to(address: &str) -> Redirect {
    let is_ours = address.starts_with(HOME) && address.bytes().all(|byte| byte.is_ascii_graphic());
    Redirect::to(if is_ours { address } else { HOME })
}

/// In the stylesheet's address, so that a browser may keep it until a new release changes it.
pub fn style_version() -> u64 {
    xxh3_64(STYLESHEET.as_bytes())
}

pub async fn stylesheet() -> impl IntoResponse {
    asset("text/css; charset=utf-8", STYLESHEET)
}

pub async fn icon() -> impl IntoResponse {
    asset("image/svg+xml", include_str!("../../assets/icon.svg"))
}

fn asset(content_type: &'static str, text: &'static str) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "max-age=604800")], text)
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem {
    title: &'static str,
    message: String,
}

/// Adds the headers, and turns an [`ApiError`] from any handler or layer into a page.
pub async fn finish(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    let status = response.status();
    if !status.is_success()
        && response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json")
    {
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let error: Value = serde_json::from_slice(&body).unwrap_or_default();
        let message = words::capitalised(error["error"]["message"].as_str().unwrap_or_default());
        let title = match status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::SERVICE_UNAVAILABLE => "Vera could not answer just now",
            _ => "That did not work",
        };
        response = (status, render(Problem { title, message })).into_response();
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
