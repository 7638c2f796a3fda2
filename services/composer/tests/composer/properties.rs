//! What holds of every opener, whatever has happened to the contexts.

use std::{collections::HashSet, sync::LazyLock};

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};
use vera_composer::Settings;
use vera_domain::{dates, numbers, text};
use vera_proto::{Draft, Stage, Work};

use crate::scene::Scene;

#[rustfmt::skip]
const KINDS: &[&str] = &[
    "perf_dip", "perf_spike", "milestone_reached", "renewal_due", "winback_eligible", "gbp_unverified",
    "dormant_with_vera", "curious_ask_due", "active_planning_intent", "competitor_opened", "review_theme_emerged",
    "research_digest", "regulation_change", "cde_opportunity", "supply_alert", "festival_upcoming", "ipl_match_today",
    "category_seasonal", "weather_heatwave", "category_trend_movement", "unplanned_slot_open", "recall_due",
    "customer_lapsed_hard", "appointment_tomorrow", "chronic_refill_due", "trial_followup", "wedding_followup",
    "birthday", "order_ready", "stock_low", "fee_overdue", "local_news_event", "payout_failed", "price_hike",
    "staff_leave", "power_cut", "new_review", "bulk_enquiry", "order_delayed", "estimate_ready", "visit_scheduled",
    "points_expiring", "refund_issued", "Ünheard-of Thing", "",
];
#[rustfmt::skip]
const FIELDS: &[&str] = &[
    "metric", "delta_pct", "value_now", "milestone_value", "days_remaining", "renewal_amount", "topic", "name", "theme",
    "count", "common_quote", "their_offer", "distance_km", "top_item_id", "top_item", "deadline", "batches", "date",
    "match", "trends", "temp_c", "query", "delta_yoy", "available_slots", "service", "due_date", "medicines", "item",
    "wedding_date", "headline", "old_price", "new_price", "from", "to", "reason", "seats_left", "some_other_field",
    "amount", "usual_amount", "staff", "rating", "company", "qty", "eta", "points", "expires_on", "duration_hours",
];
/// The scene's figures that are the merchant's own business.
const PRIVATE: &[&str] = &["91,357", "8,641", "733", "587", "659", "263", "6.7%", "9.2%", "1,730"];

static TEMPLATES: LazyLock<Vec<Value>> = LazyLock::new(|| vera_composer::templates(&Settings::default()).unwrap());

fn values() -> impl Strategy<Value = Value> {
    let leaves = select(vec![
        json!(null),
        json!(true),
        json!(0),
        json!(1),
        json!(-4),
        json!(58),
        json!(0.27),
        json!(-0.41),
        json!(1e300),
        json!("4,850"),
        json!("₹72"),
        json!("-16%"),
        json!(""),
        json!("calls"),
        json!("d1"),
        json!("late_home_delivery"),
        json!("2026-06-19"),
        json!("2026-07-03T18:45:00+05:30"),
        json!("9999-12-31"),
        json!("24/08/2026"),
        json!("11:15"),
        json!("Cleaning @ ₹349"),
        json!("see https://example.org/a_b now"),
        json!("WWW.Example.com"),
        json!("a\nb\t c"),
        json!("Guaranteed results"),
        json!("pain free care"),
        json!("{{1}} and {name}"),
        json!("None"),
        json!("ORS_demand_+26"),
        json!("दाँतों की सफ़ाई"),
        json!("é (parent: ü"),
        json!("long words ".repeat(14)),
        json!("x".repeat(900)),
    ]);
    leaves.prop_recursive(2, 8, 3, |inner| {
        let object =
            prop::collection::vec((select(&["title", "label", "iso", "name", "source"][..]), inner.clone()), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), object.prop_map(Value::from_iter)]
    })
}

/// Every place in a JSON value, as a pointer.
fn places(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (format!("{pointer}/{name}"), child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, child)| (format!("{pointer}/{at}"), child)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(pointer, child)| places(child, &pointer).into_iter().chain([pointer])).collect()
}

prop_compose! {
    fn scenes()(
        kind in select(KINDS),
        payload in prop::collection::vec((select(FIELDS), values()), 0..14),
        damage in prop::collection::vec((any::<Index>(), values()), 0..5),
        language in select(&["en", "hi", "hi-en mix", "ta-en mix"][..]),
        trade in select(&["dentists", "pharmacies", "gyms", "restaurants", "kite_makers"][..]),
        (for_customer, replay, plain, openers) in any::<(bool, bool, bool, u32)>(),
    ) -> Scene {
        let mut scene = if for_customer { Scene::customer } else { Scene::owner }(kind, Value::from_iter(payload))
            .with("merchant.identity.languages", json!(language))
            .with("merchant.category_slug", json!(trade))
            .with("customer.identity.language_pref", json!(language))
            .with("customer.consent.scope", json!(["promotional_offers"]));
        for (place, value) in damage {
            // The taboos stay, so that the check on them can be made.
            let places: Vec<_> = places(&scene.contexts, "").into_iter().filter(|place| !place.contains("voice") && place != "/category").collect();
            *scene.contexts.pointer_mut(place.get::<String>(&places)).unwrap() = value;
        }
        (scene.case.replay, scene.plain) = (replay, plain);
        scene.case.history.as_mut().unwrap().openers = openers;
        scene
    }
}

fn figures(text: &str) -> Vec<String> {
    let runs = text.split(|letter: char| !letter.is_ascii_digit() && !matches!(letter, ',' | '.'));
    runs.filter_map(|run| numbers::parse(run.trim_matches([',', '.']))).map(numbers::grouped).collect()
}

/// The figures in the contexts, each also as a percentage and as an hour on a twelve-hour clock.
fn traceable(scene: &Scene, draft: &Draft) -> HashSet<String> {
    let mut written = scene.contexts.to_string().replace("\",\"", "\" \"");
    written += &written.replace(',', " ");
    let mut known: HashSet<String> = figures(&written).into_iter().collect();
    for run in written.split(|letter: char| !letter.is_ascii_digit() && letter != '.') {
        let Some(number) = numbers::parse(run) else { continue };
        let forms = [numbers::percent(number), numbers::percent(number / 100.0), format!("{}", number % 12.0)];
        known.extend(forms.iter().flat_map(|form| figures(form)));
    }
    let is_derived = |source: &str| [" less ", "clock", "a suggestion"].iter().any(|sign| source.contains(sign));
    let derived = draft.evidence.iter().filter(|fact| is_derived(&fact.source));
    known.extend(derived.flat_map(|fact| figures(&fact.value)));
    // The numbers of the slots on offer.
    known.extend(["1".into(), "2".into()]);
    known
}

fn filled_template(draft: &Draft) -> String {
    let used = draft.template.as_ref().unwrap();
    let exported = TEMPLATES.iter().find(|own| own["name"] == used.name && own["language"] == used.language).unwrap();
    let text = exported["components"][0]["text"].as_str().unwrap().to_owned();
    used.params.iter().zip(1..).fold(text, |text, (param, number)| text.replace(&format!("{{{{{number}}}}}"), param))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_opener_is_fit_to_send(scene in scenes()) {
        let opening = scene.opening();
        prop_assert_eq!(opening.drafts.is_empty(), !opening.held_back.is_empty());
        let may_hold_back = scene.case.is_for_customer() || opening.held_back.contains("festival");
        prop_assert!(may_hold_back || !opening.drafts.is_empty(), "an owner's trigger was held back");
        for draft in &opening.drafts {
            let (body, folded) = (&draft.body, text::fold(&draft.body));
            prop_assert!(body.chars().count() <= text::OPENER_LIMIT, "{body}");
            for leak in ["http", "www.", "example.", "_", "{", "}", "\n", "\t", "  ", "none", "guaranteed", "pain free", " ,", " ."] {
                prop_assert!(!folded.contains(leak), "{leak:?} in {body}");
            }
            prop_assert!(!body.split(' ').any(|word| dates::parse_instant(word).is_some()), "an ISO date in {body}");
            prop_assert_eq!(&filled_template(draft), body);
            prop_assert!(draft.template.as_ref().unwrap().params.iter().all(|param| !param.is_empty()));

            let known = traceable(&scene, draft);
            for figure in figures(body) {
                prop_assert!(known.contains(&figure), "{figure} is from nowhere in {body}");
            }
            if scene.case.is_for_customer() && !opening.to_owner {
                prop_assert!(!PRIVATE.iter().any(|figure| body.contains(figure)), "a private figure in {body}");
            }

            let dialogue = draft.dialogue.as_ref().unwrap();
            let proposal = dialogue.proposal.as_ref().unwrap();
            prop_assert!(dialogue.stage() == Stage::Proposed && proposal.work() != Work::Unspecified);
            prop_assert!(proposal.offer.is_empty() || scene.contexts.to_string().contains(&json!(proposal.offer).to_string()));
            prop_assert!(proposal.slots.iter().all(|slot| folded.contains(&text::fold(&slot.label))), "{body}");
        }
    }
}
