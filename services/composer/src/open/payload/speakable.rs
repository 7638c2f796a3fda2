//! Which fields of an unknown payload may be put into a message.

use vera_domain::{Loose, text};

use super::has;
use crate::facts::{
    Sheet, fields,
    phrases::{has_digit, mentions},
};

const MOST_FIELDS: usize = 24;
const LONGEST_KEY: usize = 40;
/// Words of fields that are for machines, or that tell us what to write.
#[rustfmt::skip]
const MACHINERY: &[&str] = &[
    "id", "ids", "uuid", "url", "link", "href", "placeholder", "category", "slug", "template", "prompt", "version",
    "debug", "currency", "unit", "timezone", "tz", "lang", "locale", "scope", "urgency", "priority", "cta",
    "confidence", "lat", "lng", "ip", "mac", "serial", "sku", "rssi", "ms", "trace", "hash", "entity", "livemode",
    "gateway", "internal", "firmware", "checksum", "cursor", "consent", "assumed", "feed", "http", "feeder", "fmt", "rrn",
];
/// Names with one of those words that are for people all the same.
const FOR_PEOPLE: &[&str] = &["sku_name", "id_needed", "link_valid", "serial_prefix"];
const STAMPS: &[&str] = &["detected", "created", "updated", "generated", "posted", "logged", "fetched", "triggered"];
/// Words of fields that belong in no message, whoever reads it.
#[rustfmt::skip]
const SECRET: &[&str] = &[
    "token", "key", "otp", "password", "passcode", "pin", "pattern", "cvv", "secret", "phone", "mobile", "email",
    "passport", "aadhaar", "aadhar", "pan", "dob", "diagnosis", "medical",
];
/// Words of fields that are the merchant's own business, or another customer's.
#[rustfmt::skip]
const PRIVATE: &[&str] = &[
    "margin", "markup", "revenue", "profit", "views", "ctr", "leads", "calls", "churn", "lifetime", "ltv", "merchant",
    "owner", "wholesale", "supplier", "vendor", "segment", "propensity", "campaign", "customers", "members", "sales",
    "retention", "peer", "commission", "tags", "other", "others", "competitor", "topper", "classmate", "responsible",
];
/// Words of a test or a reason that should not show on a phone that others may see.
const DELICATE: &[&str] = &["hiv", "std", "sti", "vdrl", "pregnancy", "biopsy", "fraud", "defaulter", "vip"];
const COST_TO_THEM: &[&str] = &["cost", "inr", "total", "estimated", "repair", "service", "replacement"];
/// A cost beside one of these is what the business pays.
const CHARGED: &[&str] = &["price", "estimate", "quote", "balance", "total", "amount", "bill", "charge", "fee"];
/// The things whose number is printed where the reader can see it.
#[rustfmt::skip]
const PRINTED: &[&str] = &[
    "order", "invoice", "booking", "bill", "ticket", "tracking", "claim", "job", "receipt", "policy", "application",
    "complaint", "case", "batch", "report",
];

pub fn fields<'a>(sheet: &Sheet, object: Loose<'a>) -> impl Iterator<Item = (&'a str, Loose<'a>)> + use<'a> {
    let for_customer = sheet.is_for_customer();
    let kind = sheet.situation.trigger().kind();
    let gives_instructions = mentions(kind, &["instruction", "aftercare", "recall", "prep", "safety", "advisory"]);
    let is_medical = mentions(kind, &["lab", "report", "scan", "sample"]);
    let is_about_suggestion = mentions(kind, &["suggest", "edit"]);
    let offers_times = for_customer && !sheet.slots().is_empty();
    object.fields().take(MOST_FIELDS).filter(move |(key, value)| {
        let is_printed = key.ends_with("_id") && has(key, PRINTED) && value.text().is_some_and(is_printed_reference);
        let is_for_us = has(key, &["instruction", "instructions"]) && !gives_instructions;
        // What a program suggests is no offer, and no change that anyone has made.
        let is_suggestion = has(key, &["suggested", "recommended"])
            && !has(key, &["substitute", "replacement"])
            && (!is_about_suggestion || key.ends_with("_by"));
        // The times on offer go in the ask.
        let is_on_offer =
            fields::is_slots(key, *value) && (value.0.is_array() || key.contains("avail") || key.contains("open"));
        let is_noise = !is_printed && is_machinery(key, *value) || key.len() > LONGEST_KEY;
        let is_told_elsewhere = offers_times && is_on_offer;
        let is_not_theirs =
            for_customer && (is_private(key, *value, object) || is_delicate(key, *value, is_medical, object));
        !(is_noise || is_for_us || is_suggestion || is_told_elsewhere || is_not_theirs || is_secret(key, *value))
    })
}

fn is_machinery(key: &str, value: Loose) -> bool {
    // "pol_88c1f0" and "ops_admin_7", but not "6_month_cleaning".
    let word = value.text().filter(|text| !text.contains(' ')).unwrap_or_default();
    let is_token = word.rsplit_once('_').is_some_and(|(_, last)| has_digit(last) && !is_span(last));
    let is_event_name = matches!(key, "type" | "event") && word.contains('.');
    let is_breakdown = value.0.is_object() && has(key, &["by", "breakdown", "channels", "buckets", "split"]);
    let is_model_output = has(key, &["score", "probability"]) && value.number().is_some_and(|score| score <= 1.0);
    // "unit_price" is no unit, and nor is a "unit" with a name such as "Freezer 2".
    let is_unit = key == "unit" && !value.text().is_some_and(|name| name.contains(' '));
    // Nor are "id_required" and "sku_count" for machines.
    let is_for_people = has(key, &["required", "proof", "count"]) || FOR_PEOPLE.iter().any(|name| key.contains(name));
    let is_listed =
        !is_for_people && text::words(key).any(|word| MACHINERY.contains(&word) && (word != "unit" || is_unit));
    // When a program noticed something is no news.
    let is_stamp = has(key, STAMPS) && fields::date_of(value).is_some();
    is_listed
        || is_token
        || is_event_name
        || is_breakdown
        || is_model_output
        || is_stamp
        || key.starts_with('_')
        || (key == "reason_code" && !word.contains('_'))
        || matches!(key, "metric_or_topic" | "of" | "as_of" | "schema" | "rating_scale" | "changed_by" | "language")
}

/// "30day", "2026" or "24h", with which a key such as "summer_2026" may end.
fn is_span(word: &str) -> bool {
    let unit = word.trim_start_matches(|digit: char| digit.is_ascii_digit());
    if unit.is_empty() { word.len() == 4 } else { unit.len() < word.len() && !has_digit(unit) }
}

fn is_secret(key: &str, value: Loose) -> bool {
    // Why someone is off work, or who did not pass, is their own affair.
    let is_own_affair = (has(key, &["leave", "absence", "sick"]) && has(key, &["reason"]))
        || (matches!(key, "not_passed" | "failed_students" | "failed_candidates") && value.number().is_none());
    // A "token amount" is an advance.
    (has(key, SECRET) && !matches!(key, "token_amount" | "token_inr")) || is_own_affair
}

fn is_private(key: &str, value: Loose, object: Loose) -> bool {
    // A risk in words is a warning to the customer, and a grade of risk is about them.
    let is_graded = has(key, &["risk"]) && (key != "risk" || !value.text().is_some_and(|risk| risk.contains(' ')));
    let is_staff_note = has(key, &["note", "notes", "remark", "remarks", "comment", "comments"])
        && !has(key, &["care", "carer", "aftercare"]);
    let is_own_cost = has(key, &["cost"])
        && !matches!(key.trim_end_matches("_inr"), "extra_cost" | "additional_cost")
        && (!text::words(key).all(|word| COST_TO_THEM.contains(&word))
            || object.fields().any(|(other, _)| other != key && has(other, CHARGED)));
    let is_wage =
        has(key, &["payout", "salary", "wage", "incentive"]) && text::words(key).count() > 1 && !has(key, &["your"]);
    let is_bargaining_room = has(key, &["floor", "max", "maximum", "ceiling", "lowest", "purchase", "buying"])
        && has(key, &["price", "discount", "rate", "compensation", "refund", "approved", "authorised", "goodwill"]);
    let is_someone_else =
        has(key, &["next", "previous"]) && has(key, &["line", "queue", "customer", "guest", "waitlist"]);
    has(key, PRIVATE)
        || key == "assigned_to"
        || is_graded
        || is_staff_note
        || is_own_cost
        || is_wage
        || is_bargaining_room
        || is_someone_else
}

/// What a customer should hear from a person, if at all: a medical result, or a reason that was written for staff.
fn is_delicate(key: &str, value: Loose, is_medical: bool, object: Loose) -> bool {
    let is_result =
        is_medical && has(key, &["result", "results", "outcome", "impression", "value", "reading", "abnormal"]);
    let is_for_staff = has(key, &["reason", "cause"]) && object.fields().any(|(other, _)| has(other, &["internal"]));
    let is_confidential =
        object.any(&["confidential", "sensitive", "is_confidential", "is_sensitive"]).flag() == Some(true);
    let mut texts = value.text().into_iter().chain(value.items().filter_map(fields::name_of));
    is_result
        || is_for_staff
        || texts.any(|words| has(words, DELICATE) || (is_confidential && fields::date_of(value).is_none()))
}

/// "INV-204" is printed on a bill; "m_017_shop" is a database's.
fn is_printed_reference(id: &str) -> bool {
    id.len() <= 16 && has_digit(id) && id.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-'))
}
