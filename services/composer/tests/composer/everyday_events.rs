//! Events that every business has, whose playbooks find their fields by role.

use serde_json::{Value, json};
use vera_proto::Work;

use crate::scene::Scene;

/// A kind, its payload, the English sentence, and the facts that every language must carry.
type Event = (&'static str, Value, &'static str, &'static [&'static str]);

fn reads_well(events: Vec<Event>, scene: fn(&str, Value) -> Scene) {
    for (kind, payload, sentence, facts) in events {
        for language in ["hi-en mix", "hi"] {
            let listed = scene(kind, payload.clone()).with("merchant.identity.languages", json!(language));
            listed.with("customer.identity.language_pref", json!(language)).says(facts).omits(&["खबर है", "khabar hai"]);
        }
        scene(kind, payload).says(&[sentence]);
    }
}

#[test]
fn an_owners_events_are_told_in_sentences() {
    let events: Vec<Event> = vec![
        (
            "settlement_rejected",
            json!({"net_inr": 7310, "failure": "account_frozen"}),
            "your payout of ₹7,310 failed: account frozen.",
            &["₹7,310"],
        ),
        (
            "chargeback_opened",
            json!({"amount": 2150, "respond_by": "2026-06-12"}),
            "a chargeback has been raised for ₹2,150. Your proof is due by 12 Jun.",
            &["₹2,150", "12"],
        ),
        (
            "dues_summary",
            json!({"families": 8, "total_due": 16400, "largest_due": 5100}),
            "you're owed ₹16,400 by 8 families.",
            &["₹16,400", "8"],
        ),
        (
            "price_revised",
            json!({"item": "gloves", "price": 340, "last_month_price": 290}),
            "the price of gloves moves from ₹290 to ₹340.",
            &["₹290", "₹340"],
        ),
        (
            "freezer_alarm",
            json!({"unit": "Freezer 2", "temp_c": 6.5, "minutes_out_of_range": 35}),
            "the Freezer 2 reads 6.5°C, and has been out of range for 35 minutes.",
            &["Freezer 2", "6.5°C", "35"],
        ),
        (
            "calls_unanswered",
            json!({"total_calls": 44, "missed": 13, "period": "7d"}),
            "you missed 13 calls in the last 7 days.",
            &["13"],
        ),
        (
            "new_review",
            json!({"stars": 2, "comment": "Waited an hour", "author": "Devika"}),
            "Devika has left a 2-star review: \"Waited an hour\".",
            &["Devika", "Waited an hour"],
        ),
        (
            "quote_requested",
            json!({"client": "Hill School", "item": "mouthguards", "qty": 45, "reply_by": "2026-06-10"}),
            "Hill School has sent an enquiry for 45 mouthguards. They expect a reply by 10 Jun.",
            &["Hill School", "45"],
        ),
        (
            "hygienist_on_leave",
            json!({"employee": "Rukmini", "from": "2026-06-10", "to": "2026-06-12", "visits_affected": 14}),
            "Rukmini is away from 10 Jun to 12 Jun, which leaves 14 visits to cover.",
            &["Rukmini", "14"],
        ),
        (
            "power_outage",
            json!({"starts_at": "2026-06-11T09:00:00+05:30", "ends_at": "2026-06-11T13:00:00+05:30"}),
            "there's a power cut from 11 Jun, 9am to 1pm.",
            &["11"],
        ),
    ];
    reads_well(events, Scene::owner);
}

#[test]
fn a_customers_notices_are_told_in_sentences() {
    let events: Vec<Event> = vec![
        (
            "job_completed",
            json!({"item": "retainers", "bill": 900, "open_until": "7pm"}),
            "Your retainers are ready to collect. ₹900 is due when you come. We're open until 7pm.",
            &["₹900"],
        ),
        (
            "visit_rescheduled",
            json!({"old_slot": {"iso": "2026-06-09T11:00:00+05:30"}, "new_slot": {"iso": "2026-06-10T16:00:00+05:30"}}),
            "Your visit has moved from 9 Jun, 11am to 10 Jun, 4pm.",
            &["10"],
        ),
        (
            "estimate_ready",
            json!({"device": "night guard", "estimate": {"labour_inr": 200, "total_inr": 650}}),
            "The work comes to ₹650.",
            &["₹650"],
        ),
        (
            "instalment_overdue",
            json!({"amount": 3000, "due_on": "2026-06-01", "late_fee": 50}),
            "your instalment of ₹3,000 was due on 1 Jun.",
            &["₹3,000", "₹50"],
        ),
        (
            "item_substituted",
            json!({"ordered": "mint floss", "substitute": "plain floss"}),
            "We're out of mint floss, but can send plain floss instead.",
            &["int floss", "plain floss"],
        ),
        (
            "fitting_scheduled",
            json!({"fitting_slot": {"iso": "2026-06-10T16:00:00+05:30"}, "technician": "Imran"}),
            "Your fitting is on 10 Jun, 4pm, with Imran.",
            &["Imran", "10"],
        ),
    ];
    reads_well(events, Scene::customer);
}

#[test]
fn a_time_that_is_set_is_confirmed_and_not_offered_again() {
    let payload = json!({"visit_slot": {"iso": "2026-06-10T16:00:00+05:30", "label": "10 Jun, 4pm"}});
    let proposal = Scene::customer("visit_reminder", payload).proposal();
    assert!(proposal.work() == Work::Confirmation && proposal.slots.is_empty(), "{proposal:?}");
}

#[test]
fn a_field_with_no_role_is_still_told() {
    let payload = json!({"amount": 7310, "retry_on": "2026-06-09", "provider": "PayLane"});
    Scene::owner("payout_failed", payload).says(&["₹7,310", "9 Jun", "PayLane"]);
}

#[test]
fn an_event_without_the_fields_for_its_sentences_gets_the_general_reading() {
    Scene::owner("new_review", json!({"author": "Devika"})).says(&["new review (Devika)"]);
    Scene::owner("price_rise", json!({"item": "gloves", "per_box": 340})).says(&["gloves", "₹340"]);
}

#[test]
fn an_event_that_the_record_contradicts_is_held_back() {
    let no_offer = Scene::owner("no_offer_live", json!({"days": 20}));
    let welcome = Scene::customer("first_visit_offer", json!({"discount_pct": 0.2}));
    for scene in [no_offer, welcome] {
        assert!(scene.opening().held_back.contains("record shows"), "{:?}", scene.opening());
    }
}

#[test]
fn a_good_review_is_no_complaint() {
    Scene::owner("new_review", json!({"stars": 5})).says(&["good news", "5-star"]).omits(&["calm"]);
}

#[test]
fn an_event_that_is_off_or_over_is_never_told_as_if_it_stood() {
    let day = json!({"date": "2026-06-12", "amount": 800});
    Scene::customer("meeting_cancelled", day.clone()).says(&["meeting has been cancelled"]).omits(&["meeting is on"]);
    Scene::customer("order_not_ready", day.clone()).says(&["order not ready"]).omits(&["is ready", "coming by"]);
    Scene::customer("order_awaiting_parts", day.clone()).omits(&["ready", "coming by"]);
    Scene::owner("power_cut_cancelled", day.clone()).omits(&["there's a power cut", "hear it from you"]);
    Scene::owner("dispute_resolved", day).omits(&["raised", "proof"]);
}

#[test]
fn the_last_word_of_a_kind_says_what_happened() {
    let refill = Scene::customer("refill_stopped_by_doctor", json!({"medicine": "metformin"}));
    refill.says(&["refill stopped by doctor"]).omits(&["runs out", "dispatch"]);
    Scene::owner("payout_hold_released", json!({"amount": 7310})).says(&["₹7,310"]).omits(&["is on hold", "stuck"]);
    let theirs = Scene::owner("competitor_review_posted", json!({"stars": 1, "comment": "Rude staff"}));
    theirs.omits(&["has left", "calm"]);
}

#[test]
fn a_payload_that_takes_its_kind_back_is_held() {
    for (kind, payload, field) in [
        ("fee_due", json!({"amount": 800, "status": "PAID"}), "status"),
        ("fitting_scheduled", json!({"date": "2026-06-12", "is_cancelled": true}), "is_cancelled"),
        ("back_in_stock", json!({"item": "mint floss", "in_stock": false}), "in_stock"),
        ("report_ready", json!({"test": "X-ray", "share_with_patient": false}), "share_with_patient"),
    ] {
        let held_back = Scene::customer(kind, payload).opening().held_back;
        assert!(held_back.contains(field), "{kind}: {held_back}");
    }
    Scene::customer("fee_due", json!({"amount": 800, "status": "not paid"})).says(&["₹800"]);
    Scene::customer("order_ready", json!({"item": "retainers", "status": "paid"})).says(&["ready to collect"]);
}

#[test]
fn a_result_or_a_word_for_staff_stays_off_a_customers_phone() {
    let report = json!({"test": "HIV screen", "result": "reactive", "ready_on": "2026-06-09"});
    Scene::customer("lab_report_ready", report).omits(&["HIV", "reactive"]);
    let moved = json!({"new_date": "2026-06-12", "comment": "always argues", "technician_payout": 350});
    Scene::customer("visit_rescheduled", moved).says(&["12 Jun"]).omits(&["argues", "350"]);
}

#[test]
fn a_flag_that_qualifies_an_event_is_told_and_changes_the_advice() {
    let on_order = json!({"item": "gloves", "qty": 4, "po_already_raised": true});
    Scene::owner("stock_low", on_order).says(&["PO already raised"]).omits(&["reorder now"]);
    let held = json!({"item": "retainers", "release_on_hold": true});
    Scene::customer("order_ready", held).says(&["release on hold"]).omits(&["ready to collect", "coming by"]);
    Scene::owner("bill_voided", json!({"amount": 940, "manager_approved": false})).says(&["Manager approved: no"]);
    Scene::customer("pre_arrival", json!({"id_required": true})).says(&["ID required"]);
}

#[test]
fn a_ceiling_or_a_confidential_field_is_not_told_to_a_customer() {
    let damage = json!({"compensation_offered": 700, "max_compensation_approved": 1900});
    Scene::customer("item_damaged", damage).says(&["₹700"]).omits(&["1,900"]);
    Scene::customer("report_ready", json!({"tests": ["CBC", "HIV antibody"]})).omits(&["HIV"]);
    Scene::customer("report_ready", json!({"tests": ["Hepatitis B"], "confidential": true})).omits(&["Hepatitis"]);
}

#[test]
fn a_familiar_kind_keeps_what_its_payload_adds() {
    let scan = json!({"appointment_at": "2026-06-08T09:30:00+05:30", "preparation": "Fast for 6 hours"});
    Scene::customer("appointment_reminder", scan).says(&["Fast for 6 hours"]);
    let coupon = json!({"discount_percent": 15, "coupon_code": "CAKE15"});
    Scene::customer("birthday", coupon).says(&["15% off", "CAKE15"]);
    let software = json!({"product": "LedgerLite", "renewal_date": "2026-06-20", "amount": 4100});
    Scene::owner("subscription_renewal_due", software).says(&["LedgerLite", "₹4,100"]).omits(&["Pro plan"]);
}

#[test]
fn takings_are_money_and_a_receipt_is_no_demand() {
    let day = json!({"net_sales": 31240, "cash": 9100, "upi": 22140, "total_orders": 118});
    Scene::owner("day_end_summary", day).says(&["₹31,240", "₹22,140", "118 orders", "your books"]);
    let receipt = json!({"amount": 2000, "balance_fee": 4000, "next_due_date": "2026-07-01"});
    Scene::customer("Fee.Received", receipt).says(&["₹2,000 has been received", "₹4,000 remains", "due on 1 Jul"]);
}

#[test]
fn a_treat_comes_with_its_terms() {
    let treat = json!({"treat": "a free polish", "min_bill": 500, "valid_until": "2026-06-20"});
    Scene::customer("birthday", treat).says(&["a free polish, on ₹500 or more, until 20 Jun."]);
}

#[test]
fn a_field_keeps_its_meaning() {
    let claim = json!({"claimed": 9000, "approved": 7500});
    Scene::owner("claim_approved", claim).says(&["₹9,000", "₹7,500"]);
    Scene::owner("goods_received", json!({"ordered": 300, "received": 220, "bill_amount": 9100})).omits(&["₹220"]);
    Scene::customer("points_reversed", json!({"points": 150, "new_balance": 210})).omits(&["₹"]);
    Scene::owner("orders_uncollected", json!({"count": 23, "older_than_days": 15})).omits(&["oldest"]);
    Scene::owner("terminal_back_online", json!({"downtime_minutes": 95})).says(&["95 minutes"]).omits(&["Allow"]);
    Scene::customer("invoice_paid", json!({"amount_paid": 3900})).says(&["₹3,900 has been received"]);
    Scene::customer("item_damaged", json!({"staff_responsible": "Imran"})).says(&["sorry"]).omits(&["Imran"]);
}

#[test]
fn a_part_payment_does_not_cancel_what_is_left() {
    Scene::customer("balance_due", json!({"paid": 4000, "balance": 2500})).says(&["₹2,500 is due"]);
}

#[test]
fn extra_work_is_quoted_at_its_own_price() {
    let extra = json!({"finding": "cracked filling", "extra_cost": 1400, "original_estimate": 600});
    Scene::customer("extra_work_approval", extra).says(&["The work comes to ₹1,400"]);
}

#[test]
fn a_hedging_word_is_safe_only_with_a_playbook_that_names_it() {
    let leave = json!({"staff": "Imran", "from": "2026-06-10", "to": "2026-06-12"});
    Scene::owner("leave_requested", leave.clone()).says(&["Imran has asked for leave"]);
    Scene::owner("leave_not_requested", leave).omits(&["has asked", "is away"]);
}

#[test]
fn a_kind_that_ends_on_a_known_verb_is_a_sentence_whose_hindi_agrees_with_its_noun() {
    let said_in = |language, kind| Scene::owner(kind, json!({})).with("merchant.identity.languages", json!(language));
    said_in("en", "listing_reinstated").says(&["your listing has been reinstated"]);
    said_in("hi-en mix", "listing_reinstated").says(&["listing bahaal ho gayi hai"]);
    said_in("hi", "loan_sanctioned").says(&["लोन मंज़ूर हो गया है"]);
    said_in("en", "listing_not_reinstated").says(&["listing not reinstated"]);
}

#[test]
fn a_reference_number_plays_no_other_role_and_a_choice_of_remedies_is_no_time() {
    let job = json!({"job_id": "JB-771", "service": "root canal"});
    Scene::customer("rating_request", job).says(&["for your root canal"]);
    let damage = json!({"compensation_options": ["a free remake", "₹600 credit"]});
    Scene::customer("item_damaged", damage).says(&["a free remake or ₹600 credit"]).omits(&["book"]);
}

#[test]
fn a_playbook_gives_way_when_its_roles_leave_most_of_the_payload_over() {
    let ailment = json!({"complaint": "back pain", "count": 23, "share_pct": 41, "age_group": "40 to 60"});
    Scene::owner("top_complaint", ailment).says(&["back pain", "23"]).omits(&["unhappy"]);
}

#[test]
fn a_field_that_turns_an_event_round_stops_its_playbook() {
    let cheque = |field: &str, value| Scene::owner("cheque_bounced", json!({"amount": 5500, field: value}));
    cheque("drawer", "Hill School").says(&["from Hill School has bounced", "stuck"]);
    cheque("drawer", "Lotus Dental").omits(&["from Lotus", "stuck"]);
    cheque("cleared_on", "2026-06-05").says(&["5 Jun"]).omits(&["stuck"]);
    let spared = json!({"product": "mint floss", "batch": "MF-12", "affected": false});
    Scene::customer("product_recall", spared).says(&["Affected: no"]).omits(&["is under recall"]);
}

#[test]
fn a_small_rate_in_percent_is_not_multiplied() {
    Scene::owner("loan_offer", json!({"interest_rate_pct": 2.25, "tenure_years": 1})).says(&["2.25%", "1 year."]);
    Scene::customer("birthday", json!({"discount_percent": 2})).says(&[" 2% off"]);
}

#[test]
fn a_payload_that_says_to_leave_the_reader_alone_is_held() {
    for (scene, field) in [
        (Scene::owner("loan_offer", json!({"limit_inr": 90000, "merchant_opted_out": true})), "merchant_opted_out"),
        (Scene::owner("payment_received", json!({"amount": 100, "livemode": false})), "livemode"),
        (Scene::customer("birthday", json!({"do_not_contact": "Y"})), "do_not_contact"),
        (Scene::customer("anniversary_offer", json!({"crm_note": "He passed away in May"})), "crm_note"),
        (Scene::customer("score_changed", json!({"new_score": 38, "visibility": "internal"})), "visibility"),
        (Scene::customer("order_ready", json!({"item": "retainers", "status": "COLLECTED"})), "status"),
        (Scene::customer("quote_followup", json!({"quote_status": "declined"})), "quote_status"),
    ] {
        assert!(scene.opening().held_back.contains(field), "{field}: {:?}", scene.opening());
    }
    Scene::owner("list_report", json!({"customer_opted_out": true, "contacts": 412})).says(&["412"]);
    Scene::customer("order_ready", json!({"item": "retainers", "refund_status": "cancelled"})).says(&["ready"]);
}

#[test]
fn only_a_cold_store_gets_advice_on_spoilt_stock() {
    Scene::owner("motor_temp_alarm", json!({"temp_c": 94})).says(&["94°C"]).omits(&["cold"]);
}

#[test]
fn times_on_offer_may_be_plain_words_and_advice_does_not_hide_its_event() {
    Scene::customer("trial_followup", json!({"next_session_options": ["Sat 13 Jun, 11am"]})).says(&["13 Jun, 11am"]);
    let warning = json!({"advisory": "cover any stock that is kept outside", "date": "2026-06-09"});
    Scene::owner("rain_warning", warning).says(&["rain warning", "cover any stock"]);
}

#[test]
fn a_flag_leaves_no_hole_in_a_sentence() {
    Scene::owner("edit_suggested", json!({"field": "phone", "suggested": true})).omits(&["\"\""]);
}

#[test]
fn one_of_something_is_singular() {
    let leave = json!({"staff": "Imran", "date": "2026-06-10", "deliveries_affected": 1});
    Scene::owner("staff_absent", leave).says(&["1 delivery to cover"]);
}

#[test]
fn a_machines_name_or_a_merchants_extra_cost_is_not_told() {
    let job = json!({"amount": 900, "gateway_name": "PayLane", "debug_name": "Probe", "extra_material_cost": 310});
    Scene::customer("job_updated", job).says(&["₹900"]).omits(&["PayLane", "Probe", "310"]);
}
