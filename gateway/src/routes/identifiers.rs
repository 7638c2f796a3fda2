//! The index of what scammers have given away: list, look up and export.

use axum::{
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::IntoResponse,
};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vera_domain::dates;
use vera_proto::{IndexedIdentifier, ListIdentifiersRequest, Named, Suspect};
use vera_runtime::deadline;

use crate::{
    Gateway, Shared,
    error::ApiError,
    extract::{Json, Query, Time, limit_text},
};

const PAGE: u32 = 200;
const LONGEST_LOOKUP: usize = 1000;
const CSV_HEADER: &str = "kind,value,confidence,sessions,scam_types,first_seen,last_seen,session_ids\n";

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Paging {
    /// The `next` of the previous page.
    after: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Lookup {
    /// An identifier in any written form, or a message that holds some.
    #[schema(max_length = 1000)]
    value: String,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Export {
    #[param(inline)]
    format: Format,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Json,
    Csv,
}

#[derive(Serialize, ToSchema)]
pub struct Identifiers {
    identifiers: Vec<Identifier>,
    /// Null on the last page.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Identifier {
    /// "upi_id", "bank_account", "ifsc_code", "phone_number" or "phishing_link".
    kind: String,
    value: String,
    confidence: f64,
    /// How many scam sessions gave it.
    sessions: u32,
    scam_types: Vec<String>,
    first_seen: Time,
    last_seen: Time,
    /// The latest 20.
    session_ids: Vec<String>,
}

/// List scammers' identifiers, in the order of their values
#[utoipa::path(
    get,
    path = "/api/v1/identifiers",
    operation_id = "list_identifiers",
    params(Paging),
    responses((status = 200, body = Identifiers)),
)]
pub async fn list(
    State(gateway): State<Shared>,
    Query(page): Query<Paging>,
) -> Result<axum::Json<Identifiers>, ApiError> {
    read(&gateway, Vec::new(), page.after).await.map(axum::Json)
}

/// Find out whether a scammer has used an identifier
///
/// It is a POST so that phone and account numbers stay out of URLs and access logs.
#[utoipa::path(
    post,
    path = "/api/v1/identifiers/lookup",
    request_body = Lookup,
    responses((status = 200, body = Identifiers)),
)]
pub async fn look_up(
    State(gateway): State<Shared>,
    Json(lookup): Json<Lookup>,
) -> Result<axum::Json<Identifiers>, ApiError> {
    read(&gateway, gateway.spellings(&lookup.value).await?, String::new()).await.map(axum::Json)
}

impl Gateway {
    /// The canonical values that a typed identifier could stand for.
    pub async fn spellings(&self, value: &str) -> Result<Vec<String>, ApiError> {
        limit_text("value", value, LONGEST_LOOKUP)?;
        let text = value.trim();
        if text.is_empty() {
            return Err(ApiError::invalid("value: must not be empty"));
        }
        let found = self.examine(vec![Suspect { text: text.to_owned(), ..Suspect::default() }]).await?;
        let mut values: Vec<_> = found.into_iter().flat_map(|found| found.identifiers).map(|one| one.value).collect();
        // Alone, a value has none of the words that showed its kind, and a link is the same site under any scheme.
        values.extend([text.to_owned(), text.to_lowercase(), text.to_uppercase()]);
        let bare: Vec<_> = values.iter().map(|value| value.rsplit("://").next().unwrap_or(value).to_owned()).collect();
        values.extend(bare.iter().flat_map(|bare| ["", "http://", "https://"].map(|scheme| format!("{scheme}{bare}"))));
        values.sort();
        values.dedup();
        Ok(values)
    }
}

/// Download the whole index
///
/// In CSV each value starts with an apostrophe, so that a spreadsheet neither runs it nor rounds it.
#[utoipa::path(
    get,
    path = "/api/v1/identifiers/export",
    params(Export),
    responses((status = 200, content((Vec<Identifier> = "application/json"), (String = "text/csv")))),
)]
pub async fn export(
    State(gateway): State<Shared>,
    Query(export): Query<Export>,
) -> Result<impl IntoResponse, ApiError> {
    let (media, name, open, close) = match export.format {
        Format::Json => ("application/json", "attachment; filename=identifiers.json", "[", "]\n"),
        Format::Csv => ("text/csv; charset=utf-8", "attachment; filename=identifiers.csv", CSV_HEADER, ""),
    };
    // The first page is read before the answer begins, so that a store that is down gives an error, not half a file.
    let first = read(&gateway, Vec::new(), String::new()).await?;
    let rest = stream::try_unfold(first.next, move |after| {
        let gateway = gateway.clone();
        async move {
            let Some(after) = after else { return Ok::<_, ApiError>(None) };
            let page = read(&gateway, Vec::new(), after).await?;
            Ok(Some((page.identifiers, page.next)))
        }
    });
    let mut written = 0;
    let rows = stream::iter([Ok(first.identifiers)]).chain(rest).map(move |page| {
        let mut chunk = Vec::new();
        for identifier in page? {
            write_row(export.format, &identifier, written == 0, &mut chunk)?;
            written += 1;
        }
        Ok::<_, axum::BoxError>(chunk)
    });
    let chunks = stream::iter([Ok(open.into())]).chain(rows).chain(stream::iter([Ok(close.into())]));
    Ok(([(CONTENT_TYPE, media), (CONTENT_DISPOSITION, name)], Body::from_stream(chunks)))
}

fn write_row(format: Format, row: &Identifier, first: bool, out: &mut Vec<u8>) -> Result<(), axum::BoxError> {
    match format {
        Format::Json => {
            out.extend((!first).then_some(b','));
            Ok(serde_json::to_writer(out, row)?)
        }
        Format::Csv => {
            let mut writer = csv::Writer::from_writer(out);
            let [first_seen, last_seen] = [row.first_seen, row.last_seen].map(|time| dates::from_seconds(time.0));
            let (value, types, ids) = (format!("'{}", row.value), row.scam_types.join(" "), row.session_ids.join(" "));
            writer.serialize((&row.kind, value, row.confidence, row.sessions, types, first_seen, last_seen, ids))?;
            Ok(writer.flush()?)
        }
    }
}

async fn read(gateway: &Gateway, values: Vec<String>, after: String) -> Result<Identifiers, ApiError> {
    let context = &gateway.services.context;
    let call = context.list_identifiers(ListIdentifiersRequest { values, after, limit: PAGE });
    let page = deadline::within(gateway.settings.deadline(), call).await.map_err(|_| ApiError::out_of_time())??;
    let page = page.into_inner();
    let next = Some(page.next).filter(|next| !next.is_empty());
    Ok(Identifiers { identifiers: page.identifiers.into_iter().map(Identifier::from).collect(), next })
}

impl From<IndexedIdentifier> for Identifier {
    fn from(entry: IndexedIdentifier) -> Self {
        let identifier = entry.identifier.unwrap_or_default();
        Self {
            kind: identifier.kind().name(),
            value: identifier.value,
            confidence: identifier.confidence,
            sessions: entry.sessions,
            scam_types: entry.scam_types,
            first_seen: Time(entry.first_seen),
            last_seen: Time(entry.last_seen),
            session_ids: entry.session_ids,
        }
    }
}
