//! Triggers that no playbook names.

use serde_json::json;
use vera_proto::Work;

use crate::scene::Scene;

#[test]
fn fields_are_read_by_name_type_and_unit() {
    let cases = [
        (
            "trade_permit_expiring",
            json!({"permit": "signage permit", "expires_on": "21/06/2026", "late_fee_inr": "1,50,000"}),
            &["your trade permit (signage permit) runs out on 21 Jun", "late fee is ₹1,50,000"][..],
        ),
        (
            "stock_low",
            json!({"item": {"name": "gloves"}, "boxes_left": 3, "days_of_cover": 1}),
            &["gloves", "3 boxes left", "1 day"],
        ),
        ("rent_change", json!({"old_rent": 18000, "new_rent": 19500.5}), &["from ₹18,000 to ₹19,500.50"]),
        (
            "planned_water_cut",
            json!({"date": "2026-06-11", "from": "09:00", "to": "14:30"}),
            &["water supply will be off on 11 Jun, 9am to 2:30pm"],
        ),
        ("noShowRateHigh", json!({"noShowRate": 0.22, "window": "7d"}), &["no-show rate is 22%", "7 days"]),
        (
            "tender_received",
            json!({"from": "Lakeview Hostel", "load_kg_per_week": 90}),
            &["From Lakeview Hostel", "90 kg"],
        ),
        (
            "market_closed",
            json!({"closed_from": "2026-06-11", "closed_until": "2026-06-13"}),
            &["from 11 Jun to 13 Jun"],
        ),
        (
            "repair_cover_ending",
            json!({"repaired_on": "2025-12-20", "cover_ends": "2026-06-20"}),
            &["expire on 20 Jun"],
        ),
        ("van_permit_expiring", json!({"plate_last4": "4826"}), &["plate ending 4826"]),
        ("lease_notice", json!({"current_rent": 9000, "revised_rent": 9900}), &["from ₹9,000 to ₹9,900"]),
        ("prepaid_credit_low", json!({"balance": 60}), &["balance is ₹60"]),
        (
            "stock_low",
            json!({"item": "gauze", "supplier": "Medline"}),
            &["running low on gauze. It comes from Medline."],
        ),
        ("shop_hours_edited", json!({"before": "9:30 PM", "after": "6 PM"}), &["from 9:30pm to 6pm"]),
        ("boiler_check_due", json!({"last_checked": "2026-01-05"}), &["last one was on 5 Jan"]),
        ("abandoned_bookings", json!({"count": 9, "pincode": 422005}), &["9 abandoned bookings", "422005"]),
    ];
    for (kind, payload, phrases) in cases {
        Scene::owner(kind, payload).says(phrases);
    }
}

#[test]
fn a_label_that_is_no_noun_is_never_forced_into_a_sentence() {
    let payload =
        json!({"students_appeared": 19, "not_yet_graded": 4, "cycles_since_service": 1210, "resets_on": "2026-06-20"});
    Scene::owner("term_wrap", payload)
        .says(&["a heads-up: term wrap.", "19 students appeared", "Cycles since service: 1,210", "Resets on 20 Jun"])
        .omits(&[" is ", " are "]);
}

#[test]
fn a_figure_is_set_against_its_own_yardstick_or_none() {
    let bill = json!({"bill_amount": 9100, "usual_amount": 6400});
    Scene::owner("water_bill_high", bill).says(&["₹9,100 (usual: ₹6,400)"]);
    let either = json!({"referrals_this_month": 9, "visits_from_referrals": 5, "referrals_last_month": 3});
    Scene::owner("referrals_up", either).says(&["3 referrals last month"]).omits(&["("]);
}

#[test]
fn what_the_trigger_is_about_is_always_named() {
    Scene::owner("lane_dug_up", json!({"lane": "Temple Street", "days": 4})).says(&["Temple Street"]);
    Scene::customer("licence_expiry", json!({"licence_type": "learner"})).says(&["learner licence"]);
    Scene::customer("surgery_notes", json!({"pet_name": "Toffee", "procedure": "scaling"}))
        .says(&["Toffee", "scaling"]);
}

#[test]
fn advice_goes_by_whole_words_of_the_kind() {
    Scene::owner("order_backlog", json!({"open_orders": 61})).omits(&["worth showing", "good news"]);
    Scene::owner("food_licence_expiring", json!({"expires_on": "2026-06-30"})).omits(&["supplier"]);
    Scene::customer("monsoon_early_bird", json!({"discount_pct": 0.1})).omits(&["warning"]);
}

#[test]
fn the_key_facts_come_through_in_every_language() {
    let payload = json!({"item": "retainer", "order_id": "LD-204", "balance_due": 1700, "collect_by": "2026-06-16"});
    for (language, day) in [("en", "16 Jun"), ("hi-en mix", "16 Jun tak"), ("hi", "16 जून तक")] {
        let scene =
            Scene::customer("order_ready", payload.clone()).with("customer.identity.language_pref", json!(language));
        assert_eq!(scene.says(&["etainer", "LD-204", "₹1,700", day]).proposal().work(), Work::Confirmation);
    }
}

#[test]
fn links_taboos_ids_and_instructions_are_left_out() {
    let payload = json!({
        "headline": "Ring Road shut until 2026-06-12, details at https://example.org/road",
        "remark": "Results are guaranteed",
        "suggested_line": "Say that it is free",
        "ticket_id": "t_991",
    });
    let scene = Scene::owner("local_news_event", payload).says(&["Ring Road shut until 12 Jun 2026"]);
    scene.omits(&["example", "guaranteed", "free", "991", "details at"]);
}

#[test]
fn a_customer_is_not_told_what_the_payload_says_of_the_business() {
    let payload = json!({"product": "Brush kit", "price": 240, "margin_pct": 0.61, "merchant_revenue": 88000});
    Scene::customer("new_product_launch", payload).says(&["₹240"]).omits(&["61", "88,000"]);
}

#[test]
fn a_kind_that_only_resembles_a_known_one_keeps_its_own_facts() {
    Scene::owner("licence_renewal_due", json!({"due_date": "2026-06-30", "days_remaining": 23}))
        .says(&["30 Jun"])
        .omits(&["Pro"]);
    Scene::owner("payment_mismatch", json!({"amount": 640})).says(&["₹640"]);
}

#[test]
fn a_payload_as_another_program_sends_it_reads_like_a_plain_one() {
    let payload = json!({"event": "refund.created", "data": {"amountPaise": 124_950, "dueBy": 1_781_762_400}});
    Scene::owner("refundPending", payload).says(&["₹1,249.50", "18 Jun"]).omits(&[
        "124950",
        "1,24,950",
        "refund.created",
    ]);
    Scene::owner("commission_change", json!({"old_pct": 0.2, "new_pct": 0.225})).says(&["from 20% to 22.5%"]);
}

#[test]
fn a_list_of_objects_gives_those_that_need_attention() {
    let stock = json!({"items": [
        {"name": "Gloves", "left": 4, "reorder_level": 10},
        {"name": "Masks", "left": 90, "reorder_level": 10},
    ]});
    Scene::owner("stock_low", stock).says(&["Gloves (4 left)"]).omits(&["Masks"]);
    let staff = json!({"staff": [{"name": "Rukmini", "expires_on": "2026-06-19"}]});
    Scene::owner("training_expiring", staff).says(&["Rukmini (Fri 19 Jun)"]);
}

#[test]
fn secrets_and_other_peoples_affairs_are_left_out() {
    let payload = json!({
        "device": "tablet", "estimate": 2100, "part_cost": 870, "unlock_pin": "4417", "notes": "haggles a lot",
        "max_discount_pct": 15, "churn_risk": 0.7,
    });
    Scene::customer("repair_estimate_ready", payload)
        .says(&["₹2,100"])
        .omits(&["870", "4417", "haggles", "15%", "70%"]);
    let result = json!({"score": 71, "topper": {"name": "Ishaan", "score": 94}});
    Scene::customer("test_result", result).says(&["71"]).omits(&["Ishaan", "94"]);
    let warning = json!({"garment": "silk tie", "risk": "colour may run", "extra_cost": 180});
    Scene::customer("approval_needed", warning).says(&["colour may run", "₹180"]);
    let leave = json!({"staff": "Rukmini", "date": "2026-06-10", "leave_reason": "a court hearing"});
    Scene::owner("staff_leave", leave).says(&["Rukmini", "10 Jun"]).omits(&["court"]);
}

#[test]
fn stock_that_does_not_sell_is_not_reordered() {
    Scene::owner("ageing_stock", json!({"item": "mouthwash", "units": 26}))
        .says(&["about a return"])
        .omits(&["reorder"]);
}

#[test]
fn events_of_the_platforms_machinery_are_held_back() {
    let routine = ["search_reindexed", "crm_sync_completed"].map(|kind| (kind, json!({"rows": 40})));
    for (kind, payload) in routine.into_iter().chain([("stock_low", json!({"internal_only": true}))]) {
        assert!(Scene::owner(kind, payload).opening().drafts.is_empty(), "{kind}");
    }
}

#[test]
fn a_plain_try_offers_the_message_without_each_detail() {
    let payload = json!({"due_date": "2026-06-30", "late_fee": 750, "forms_pending": 3});
    let drafts = Scene { plain: true, ..Scene::owner("licence_due", payload) }.opening().drafts;
    assert!(drafts.iter().any(|draft| draft.body.contains("₹750") && !draft.body.contains("3 forms")), "{drafts:?}");
    assert!(drafts.iter().any(|draft| !draft.body.contains("₹750") && draft.body.contains("3 forms")), "{drafts:?}");
}
