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
            &["your signage permit will expire on 21 Jun", "late fee is ₹1,50,000"][..],
        ),
        (
            "stock_low",
            json!({"item": {"name": "gloves"}, "boxes_left": 3, "days_of_cover": 1}),
            &["gloves", "3 boxes are left", "1 day"],
        ),
        ("rent_change", json!({"old_rent": 18000, "new_rent": 19500.5}), &["from ₹18,000 to ₹19,500.50"]),
        (
            "planned_water_cut",
            json!({"date": "2026-06-11", "from": "09:00", "to": "14:30"}),
            &["water cut is set for 11 Jun", "9am to 2:30pm"],
        ),
        ("noShowRateHigh", json!({"noShowRate": 0.22, "window": "7d"}), &["no-show rate is 22%", "7 days"]),
        (
            "tender_received",
            json!({"from": "Lakeview Hostel", "load_kg_per_week": 90}),
            &["from Lakeview Hostel", "90 kg"],
        ),
        ("lease_notice", json!({"current_rent": 9000, "revised_rent": 9900}), &["from ₹9,000 to ₹9,900"]),
        ("prepaid_credit_low", json!({"balance": 60}), &["balance is ₹60"]),
        ("stock_low", json!({"item": "gauze", "supplier": "Medline"}), &["running low (supplier: Medline)."]),
        ("shop_hours_edited", json!({"before": "9:30 PM", "after": "6 PM"}), &["from 9:30pm to 6pm"]),
        ("boiler_check_due", json!({"last_checked": "2026-01-05"}), &["last one was on 5 Jan"]),
        ("abandoned_bookings", json!({"count": 9, "pincode": 422005}), &["9 abandoned bookings", "422005"]),
    ];
    for (kind, payload, phrases) in cases {
        Scene::owner(kind, payload).says(phrases);
    }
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
