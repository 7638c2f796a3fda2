//! Undoes the ways in which programs encode a trigger's payload, so that the composer and the guardrail both read
//! rupees, dates and plain names. The stored context stays as it was pushed.

mod amounts;
mod names;
mod times;

use jiff::civil::Date;

pub use self::names::spelt_out;
use crate::{Json, Loose, json::Member};

/// Objects that only wrap the real fields.
const ENVELOPES: [&str; 6] = ["data", "object", "attributes", "details", "payload", "properties"];

/// A context with its `kind` and its `payload`, if it has them, in plain form.
pub fn decoded(mut context: Json) -> Json {
    let Json::Object(members) = &mut context else { return context };
    for (name, value) in members {
        match (name.as_str(), value.as_str()) {
            ("kind" | "type", Some(kind)) => *value = Json::String(spelt_out(kind).into()),
            ("payload", text) => {
                let inside_text = text.map(|text| Json::parse(text.as_bytes())).filter(Json::is_object);
                *value = plain(inside_text.unwrap_or_else(|| std::mem::take(value)));
            }
            _ => {}
        }
    }
    context
}

fn plain(value: Json) -> Json {
    match value {
        Json::Array(items) => list(items.into_iter().map(plain).collect()),
        Json::Object(members) => object(members),
        other => other,
    }
}

/// A list of `{key, value}` is an object.
fn list(items: Vec<Json>) -> Json {
    let pair = |item: &Json| match item.members() {
        [(first, key), (second, value)] if first == "key" && second == "value" => {
            Some((key.as_str()?.into(), value.clone()))
        }
        _ => None,
    };
    let pairs = items.iter().map(pair).collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty());
    pairs.map_or(Json::Array(items), object)
}

fn object(members: Vec<Member>) -> Json {
    let (mut unwrapped, mut own) = (Vec::new(), Vec::with_capacity(members.len()));
    for (name, value) in members {
        match times::plain(spelt_out(&name), plain(value)) {
            (name, Json::Object(inner)) if ENVELOPES.contains(&name.as_str()) => unwrapped.extend(inner),
            member => own.push(member),
        }
    }
    // An object's own field comes last, so it wins over one of the same name from an envelope.
    unwrapped.append(&mut own);
    let object = amounts::plain(Json::object(unwrapped));
    single_value(Loose(&object)).or_else(|| table(Loose(&object))).unwrap_or(object)
}

/// An object that is one amount, one range or one day.
fn single_value(object: Loose) -> Option<Json> {
    let part = |name| object.get(name).0.as_f64();
    let names: Vec<&str> = object.fields().map(|(name, _)| name).take(4).collect();
    let text = match names[..] {
        ["amount", "currency" | "unit"] | ["currency" | "unit", "value"] => {
            object.any(&["amount", "value"]).text()?.to_owned()
        }
        ["currency", "units"] => format!("{} {}", object.get("currency").text()?, object.get("units").number()?),
        ["max", "min"] => format!("{}-{}", part("min")?, part("max")?),
        ["day", "month", "year"] => {
            Date::new(part("year")? as i16, part("month")? as i8, part("day")? as i8).ok()?.to_string()
        }
        _ => return None,
    };
    Some(Json::String(text.into()))
}

/// `columns` and `rows` become `items`, a list of objects.
fn table(whole: Loose) -> Option<Json> {
    // Each row repeats the names, so long ones would multiply the payload's size.
    let columns: Vec<&str> = whole.get("columns").texts().take_while(|name| name.len() <= 40).collect();
    let row = |row: Loose| {
        let Json::Array(cells) = row.0 else { return None };
        Some(object(columns.iter().zip(cells).map(|(name, cell)| ((*name).into(), cell.clone())).collect()))
    };
    let rows = whole.get("rows").items().take(100).map(row).collect::<Option<Vec<_>>>();
    let rows = rows.filter(|rows| !rows.is_empty() && !columns.is_empty())?;
    let rest = whole.0.members().iter().filter(|(name, _)| name != "rows" && name != "columns").cloned();
    Some(Json::object(rest.chain([("items".into(), Json::Array(rows))]).collect()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(payload: Value) -> Value {
        decoded(json!({"payload": payload}).into()).to_value()["payload"].take()
    }

    #[test]
    fn money_is_in_rupees_or_names_its_currency() {
        assert_eq!(read(json!({"feePaise": 45050, "minor": 3})), json!({"fee_inr": 450.5, "minor": 3}));
        let wrapped =
            json!({"deposit": {"amount": 70000, "unit": "paise"}, "duty": {"value": "12.00", "currency": "usd"}});
        assert_eq!(read(wrapped), json!({"deposit": "₹700", "duty": "USD 12"}));
        assert_eq!(read(json!({"price": 48, "unit": "metre"})), json!({"price": 48, "unit": "metre"}));
    }

    #[test]
    fn times_are_read_only_under_the_name_of_a_time() {
        let times =
            json!({"DUE_DT": 20260712, "slot_epoch_ms": 1_783_830_600_000_u64, "month": "2026-07", "awb": 20260712});
        let expected = json!({"due_date": "2026-07-12", "slot": "2026-07-12T10:00:00+05:30", "month": "Jul 2026", "awb": 20260712});
        assert_eq!(read(times), expected);
        assert_eq!(read(json!({"due": {"year": 2026, "month": 7, "day": 12}})), json!({"due": "2026-07-12"}));
        assert_eq!(read(json!({"due_on": 20261340, "period": "7-14"})), json!({"due_on": 20261340, "period": "7-14"}));
    }

    #[test]
    fn scaled_numbers_are_in_everyday_units() {
        let scaled = json!({"limit_lakh": 2.3, "fee_bps": 150, "eta_sec": 900, "gap_sec": 45, "followers_lakh": 1.2});
        let plain = json!({"limit_inr": 230_000.0, "fee_pct": 0.015, "eta_minutes": 15.0, "gap_sec": 45, "followers": 120_000.0});
        assert_eq!(read(scaled), plain);
        assert_eq!(read(json!({"starRating": "TWO", "size": "TWO"})), json!({"star_rating": 2.0, "size": "TWO"}));
    }

    #[test]
    fn no_minor_unit_or_other_currency_is_taken_for_rupees() {
        assert_eq!(read(json!({"budget_micros": 240_000_000})), json!({"budget_inr": 240.0}));
        assert_eq!(read(json!({"late_fee": 60000, "late_fee_unit": "paise"})), json!({"late_fee": "₹600"}));
        assert_eq!(read(json!({"price_usd": 12, "views_gbp": 40})), json!({"price": "USD 12", "views_gbp": 40}));
        let abroad = json!({"currency": "EUR", "amount_minor": 1250, "bank_fee": 2, "tax_inr": 90, "total_seats": 3});
        let kept =
            json!({"currency": "EUR", "amount": "EUR 12.5", "bank_fee": "EUR 2", "tax_inr": 90, "total_seats": 3});
        assert_eq!(read(abroad), kept);
    }

    #[test]
    fn a_name_is_split_at_its_figures_and_a_clock_time_gets_its_colon() {
        let run_together = json!({"heldOver15Days": 8, "cardLast4": "0412", "from_hhmm": "0900", "to_hhmm": 1430});
        assert_eq!(
            read(run_together),
            json!({"held_over_15_days": 8, "card_last4": "0412", "from": "09:00", "to": "14:30"})
        );
    }

    #[test]
    fn the_dates_of_government_portals_are_read() {
        let official = json!({"DUE_DATE": "16-JUL-2026", "validUpto": "03/07/2026 11:30:00 PM"});
        assert_eq!(read(official), json!({"due_date": "2026-07-16", "valid_until": "2026-07-03T23:30:00+05:30"}));
    }

    #[test]
    fn a_day_comes_first_however_it_is_written() {
        for day in ["09/07/26", "09-JUL-26", "09JUL2026", "09.07.2026", "09072026"] {
            assert_eq!(read(json!({"debit_on": day})), json!({"debit_on": "2026-07-09"}), "{day}");
        }
        assert_eq!(read(json!({"closes": "09-JUL-26 15:00"})), json!({"closes": "2026-07-09T15:00:00+05:30"}));
        assert_eq!(read(json!({"ends": "Thu, 09 Jul 2026 06:00:00 GMT"})), json!({"ends": "2026-07-09T06:00:00Z"}));
        let others = json!({"share": "14/36", "note": "09/07/26 or later", "model": "2026"});
        assert_eq!(read(others.clone()), others);
    }

    #[test]
    fn a_kind_is_in_snake_case() {
        let trigger = decoded(json!({"kind": "Order.OutForDelivery"}).into());
        assert_eq!(Loose(&trigger).get("kind").text(), Some("order_out_for_delivery"));
    }

    #[test]
    fn wrappers_come_off() {
        let expected = json!({"bay": "2", "cars": 5});
        assert_eq!(read(json!({"data": {"object": {"cars": 5, "bay": "9"}}, "bay": "2"})), expected);
        assert_eq!(read(json!(r#"{"bay": "2", "cars": 5}"#)), expected);
        assert_eq!(read(json!([{"key": "bay", "value": "2"}, {"key": "cars", "value": 5}])), expected);
        assert_eq!(read(json!({"columns": ["bay", "cars"], "rows": [["2", 5]]})), json!({"items": [expected]}));
    }
}
