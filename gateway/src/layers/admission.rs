//! Sheds what there is no room for, and gives the rest a deadline.

use axum::{
    body::HttpBody,
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use tokio::sync::Semaphore;
use vera_runtime::deadline;

use super::access;
use crate::{Shared, error::ApiError, extract::BODY_LIMIT};

/// A request counts once more for each so many bytes of body, which bounds memory as well as work.
const BYTES_PER_SEAT: u64 = 128 << 10;

pub async fn admit(State(gateway): State<Shared>, request: Request, next: Next) -> Result<Response, ApiError> {
    seat(&gateway.capacity, &gateway, request, next).await
}

/// Strangers take no room. It is one layer with [`admit`], since each layer costs a request several allocations.
pub async fn admit_known(State(gateway): State<Shared>, request: Request, next: Next) -> Result<Response, ApiError> {
    access::check(&gateway, request.headers())?;
    seat(&gateway.capacity, &gateway, request, next).await
}

pub async fn seat(room: &Semaphore, gateway: &Shared, request: Request, next: Next) -> Result<Response, ApiError> {
    let bytes = request.body().size_hint().upper().unwrap_or(u64::MAX).min(BODY_LIMIT as u64);
    let seats = (1 + bytes / BYTES_PER_SEAT).min(gateway.settings.max_requests.get().into());
    let Ok(_seats) = room.try_acquire_many(seats as u32) else {
        return Err(ApiError::unavailable("too many requests are in progress"));
    };
    deadline::within(gateway.settings.deadline(), next.run(request)).await.map_err(|_| ApiError::out_of_time())
}
