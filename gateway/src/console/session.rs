//! Who gets into the console. The key is traded for a cookie that any gateway with the same key can check.

use askama::Template;
use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Redirect, Response},
};
use serde::Deserialize;
use vera_domain::dates::HOUR;
use vera_runtime::{clock, deadline, web};

use super::{
    HOME,
    page::{back_to, link, parse_form, render},
};
use crate::{Shared, connections, error::ApiError, extract::Query, layers::access};

pub const LOGIN: &str = "/console/login";
const COOKIE: &str = "vera_session";
const LIFETIME: i64 = 12 * HOUR;
/// Anyone may send the login form, so it is kept small.
const LARGEST_LOGIN: usize = 16 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Login {
    key: String,
    /// The page that they were going to.
    next: String,
}

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage {
    next: String,
    refused: bool,
}

/// Another site may not send a form here, and with no key only this machine is served.
pub async fn refuse_strangers(
    State(gateway): State<Shared>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if gateway.settings.api_key.is_none() {
        access::require(State(gateway), request, next).await
    } else if access::is_same_origin(request.headers()) {
        Ok(next.run(request).await)
    } else {
        Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", "this request came from another site"))
    }
}

pub async fn require(State(gateway): State<Shared>, request: Request, next: Next) -> Response {
    let (headers, now) = (request.headers(), clock::now().as_second());
    let admits = |key: &str| web::bears(headers, key) || tokens(headers).any(|token| is_valid(token, key, now));
    if gateway.settings.api_key.as_deref().is_none_or(admits) {
        return next.run(request).await;
    }
    let wanted = request.uri().path_and_query().filter(|_| request.method() == Method::GET);
    Redirect::to(&link(LOGIN, &[("next", wanted.map_or("", |wanted| wanted.as_str()))])).into_response()
}

pub async fn form(State(gateway): State<Shared>, Query(login): Query<Login>) -> Response {
    match gateway.settings.api_key {
        Some(_) => render(LoginPage { next: login.next, refused: false }).into_response(),
        None => Redirect::to(HOME).into_response(),
    }
}

pub async fn sign_in(State(gateway): State<Shared>, headers: HeaderMap, body: Body) -> Result<Response, ApiError> {
    let body = deadline::within(gateway.settings.deadline(), axum::body::to_bytes(body, LARGEST_LOGIN)).await;
    let body = body.ok().and_then(Result::ok).ok_or_else(|| ApiError::invalid("the form is too large or too slow"))?;
    let Login { key: given, next } = parse_form(&body)?;
    let key = gateway.settings.api_key.as_deref().filter(|key| web::same_secret(given.trim(), key));
    Ok(match key.and_then(|key| token(key, clock::now().as_second() + LIFETIME)) {
        Some(token) => ([(header::SET_COOKIE, cookie(&token, LIFETIME, &headers))], back_to(&next)).into_response(),
        None => (StatusCode::FORBIDDEN, render(LoginPage { next, refused: true })).into_response(),
    })
}

pub async fn sign_out(headers: HeaderMap) -> impl IntoResponse {
    ([(header::SET_COOKIE, cookie("", 0, &headers))], Redirect::to(LOGIN))
}

/// TLS ends before the gateway, but the form's `Origin` says whether the browser used it.
fn cookie(value: &str, lifetime: i64, headers: &HeaderMap) -> String {
    let over_tls = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let secure = if over_tls { "; Secure" } else { "" };
    format!("{COOKIE}={value}; Path={HOME}; Max-Age={lifetime}; HttpOnly; SameSite=Strict{secure}")
}

fn tokens(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lists = headers.get_all(header::COOKIE).into_iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(';')).filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

/// When it expires, and a signature of that.
fn token(key: &str, expiry: i64) -> Option<String> {
    let signature = connections::signature(key, &[b"console session until ", &expiry.to_be_bytes()])?;
    Some(format!("{expiry}.{signature}"))
}

fn is_valid(given: &str, key: &str, now: i64) -> bool {
    let expiry = given.split_once('.').and_then(|(expiry, _)| expiry.parse().ok()).filter(|expiry| now < *expiry);
    expiry.and_then(|expiry| token(key, expiry)).is_some_and(|expected| web::same_secret(given, &expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_holds_only_for_its_key_and_until_its_own_expiry() {
        let token = token("key", 1000).unwrap();
        assert!(is_valid(&token, "key", 999));
        assert!(!is_valid(&token, "key", 1000));
        assert!(!is_valid(&token, "another key", 999));
        assert!(!is_valid(&token.replacen("1000", "2000", 1), "key", 999));
    }
}
