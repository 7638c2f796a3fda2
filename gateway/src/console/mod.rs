//! The operator console: pages rendered here, with plain forms and links and no script.

mod chart;
mod chat;
mod conversations;
mod experiments;
mod inbox;
mod lists;
mod overview;
mod page;
mod playground;
mod scams;
mod session;
mod words;

use axum::{
    Router,
    http::StatusCode,
    middleware::{from_fn, from_fn_with_state},
    response::Redirect,
    routing::{any, get, post},
};

use crate::{Shared, error::ApiError, layers::admission, routes::identifiers};

const HOME: &str = "/console";

pub fn router(gateway: &Shared) -> Router<Shared> {
    if gateway.settings.challenge {
        return Router::new();
    }
    let missing = async || ApiError::new(StatusCode::NOT_FOUND, "not_found", "there is no such page");
    Router::new()
        .route(HOME, get(overview::show))
        .route(conversations::LIST, get(conversations::list))
        .route(conversations::ONE, get(conversations::show))
        .route("/console/conversation/takeover", post(conversations::take_over))
        .route("/console/conversation/say", post(conversations::say))
        .route("/console/conversation/rate", post(conversations::rate))
        .route(inbox::LIST, get(inbox::list))
        .route("/console/inbox/close", post(inbox::close))
        .route(playground::MERCHANTS, get(playground::merchants))
        .route(playground::TRIGGERS, get(playground::triggers))
        .route(playground::CHAT, get(playground::open).post(playground::reply))
        .route(scams::LIST, get(scams::list))
        .route("/console/scams/export", get(identifiers::export))
        .route(scams::ONE, get(scams::show))
        .route("/console/scam/review", post(scams::review))
        .route(experiments::PATH, get(experiments::show))
        .route("/console/{*rest}", any(missing))
        .route_layer(from_fn_with_state(gateway.clone(), admission::admit))
        // Every route above this line is protected.
        .route_layer(from_fn_with_state(gateway.clone(), session::require))
        .route(session::LOGIN, get(session::form).post(session::sign_in))
        .route("/console/logout", post(session::sign_out))
        .route("/console/console.css", get(page::stylesheet))
        .route("/console/icon.svg", get(page::icon))
        .route("/console/", get(Redirect::to(HOME)))
        .route("/", get(Redirect::to(HOME)))
        .route_layer(from_fn_with_state(gateway.clone(), session::refuse_strangers))
        .route_layer(from_fn(page::finish))
}
