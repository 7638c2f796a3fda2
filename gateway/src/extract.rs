//! Reading requests, with errors that name the field and the cause.

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned, de::Error as _};
use vera_domain::dates;

use crate::error::ApiError;

/// Room for a tick that lists tens of thousands of triggers, and for Meta's largest webhook.
pub const BODY_LIMIT: usize = 4 << 20;
const LONGEST_ID: usize = 256;
/// A slow sender gets half of the default deadline, so that its answer says who was slow.
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

/// The raw body.
pub struct Body(pub Bytes);

/// A JSON body, whatever its `Content-Type`.
pub struct Json<T>(pub T);

pub struct Query<T>(pub T);

pub struct Path<T>(pub T);

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        match tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(request.into_body(), BODY_LIMIT)).await {
            Ok(Ok(bytes)) => Ok(Self(bytes)),
            Ok(Err(error)) => Err(if error.into_inner().is::<http_body_util::LengthLimitError>() {
                ApiError::too_large(format!("the body is over {} MiB", BODY_LIMIT >> 20))
            } else {
                ApiError::invalid("the body was cut short")
            }),
            Err(_) => Err(ApiError::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the body arrived too slowly")),
        }
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        parse(&Body::from_request(request, state).await?.0).map(Self)
    }
}

pub fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, ApiError> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // Serde would also fill a struct from a list, by position.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(ApiError::invalid("the body must be a JSON object, in UTF-8"));
    }
    serde_json::from_slice(body).map_err(|error| {
        // Tracking the path is slow, so only a request that has failed pays for it.
        let tracked = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(body));
        match tracked.err().map(|error| error.path().to_string()) {
            Some(path) if path != "." && path != "?" => ApiError::invalid(format!("{path}: {error}")),
            _ => ApiError::invalid(error.to_string()),
        }
    })
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = extract::Query::try_from_uri(&parts.uri).map_err(|error| ApiError::invalid(error.body_text()))?;
        Ok(Self(query.0))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = extract::Path::from_request_parts(parts, state).await;
        Ok(Self(path.map_err(|error| ApiError::invalid(error.body_text()))?.0))
    }
}

/// An id that a caller chose.
#[derive(Debug, Default, utoipa::ToSchema)]
#[schema(min_length = 1, max_length = 256)]
pub struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        optional_id(deserializer)?.ok_or_else(|| D::Error::custom("must not be empty"))
    }
}

/// Callers write an id that they do not have as null or as "".
pub fn optional_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Id>, D::Error> {
    // Ids inside payloads are read trimmed, so these must be too.
    match Option::<String>::deserialize(deserializer)?.as_deref().map(str::trim) {
        None | Some("") => Ok(None),
        Some(id) if id.chars().count() > LONGEST_ID => {
            Err(D::Error::custom(format!("is over {LONGEST_ID} characters")))
        }
        Some(id) => Ok(Some(Id(id.to_owned()))),
    }
}

/// An ISO 8601 time, held in seconds. One without an offset is on India's clock.
#[derive(Clone, Copy, Debug, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub i64);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let instant = dates::parse_instant(&String::deserialize(deserializer)?);
        let instant = instant.ok_or_else(|| D::Error::custom("must be a time such as 2026-04-26T10:30:00Z"))?;
        Ok(Self(instant.as_second()))
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        dates::from_seconds(self.0).serialize(serializer)
    }
}

/// Checks the length of a text that a caller sent.
pub fn limit_text(field: &str, text: &str, most: usize) -> Result<(), ApiError> {
    if text.len() > most && text.chars().count() > most {
        return Err(ApiError::invalid(format!("{field}: is over {most} characters")));
    }
    Ok(())
}
