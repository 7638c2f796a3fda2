use std::num::NonZeroU16;

use axum::{Json, extract::State};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Shared, error::ApiError, experiments::Report, extract::Query};

const DAYS: u16 = 30;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// How many days to cover, up to the latest with any activity. 30 if left out.
    #[param(value_type = Option<u16>, minimum = 1)]
    days: Option<NonZeroU16>,
}

/// Compare the arms of the A/B test
#[utoipa::path(get, path = "/v1/experiments", params(Period), responses((status = 200, body = Report)))]
pub async fn report(State(gateway): State<Shared>, Query(period): Query<Period>) -> Result<Json<Report>, ApiError> {
    Ok(Json(gateway.experiments(period.days.map_or(DAYS, NonZeroU16::get).into()).await?))
}
