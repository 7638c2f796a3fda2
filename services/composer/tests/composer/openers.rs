//! The decisions that the built-in playbooks make.

use std::collections::HashSet;

use serde_json::{Value, json};
use vera_proto::{Cta, Dialogue, Language, Thread, Withheld, Work};

use crate::scene::Scene;

fn bare() -> Value {
    json!({"placeholder": true, "metric_or_topic": "anything"})
}

fn recall() -> Scene {
    let slots = json!([
        {"iso": "2026-06-06T10:00:00+05:30", "label": "Sat 6 Jun, 10am"},
        {"iso": "2026-06-09T18:00:00+05:30", "label": "Tue 9 Jun, 6pm"},
        {"iso": "2026-06-10T17:30:00+05:30"},
    ]);
    Scene::customer(
        "recall_due",
        json!({"service_due": "6_month_cleaning", "due_date": "2026-06-12", "available_slots": slots}),
    )
}

#[test]
fn a_trigger_that_the_record_contradicts_gets_the_truth() {
    Scene::owner("perf_dip", bare()).says(&["rose 9.2%", "no dip, but calls lag"]).omits(&["fell", "down"]);
    Scene::owner("renewal_due", bare()).says(&["263 days", "nothing to renew"]);
    Scene::owner("gbp_unverified", bare()).says(&["shows as verified"]);
    Scene::owner("perf_spike", bare())
        .with("merchant.performance.delta_7d", json!({"calls_pct": -0.2}))
        .says(&["in fact", "20%"]);
}

#[test]
fn a_dip_reads_the_same_however_its_size_is_written() {
    for size in [json!(-0.35), json!("-35%"), json!(-35), json!(0.35)] {
        let scene = Scene::owner("perf_dip", json!({"metric": "leads", "delta_pct": size}));
        scene.says(&["35%"]).omits(&["rose", "worry"]);
    }
}

#[test]
fn figures_under_names_that_a_playbook_lacks_are_still_told() {
    let dip = json!({"kpi": "orders", "previous": 61, "current": 40});
    Scene::owner("perf_dip", dip).says(&["from 61 to 40"]).omits(&["worry"]);
    Scene::owner("milestone_reached", json!({"cakes_baked": 5000})).says(&["5,000"]).omits(&["8,641"]);
    Scene::owner("renewal_due", json!({"expires_on": "2026-06-15"})).says(&["15 Jun"]).omits(&["263"]);
    Scene::customer("appointment_tomorrow", json!({"time": "4:30 PM"})).says(&["4:30pm"]);
}

#[test]
fn a_festival_that_has_passed_is_held_back() {
    let opening = Scene::owner("festival_upcoming", json!({"festival": "Holi", "date": "2026-03-04"})).opening();
    assert!(opening.drafts.is_empty() && opening.held_back.contains("passed"));
}

#[test]
fn a_milestone_not_yet_reached_is_never_congratulated() {
    for payload in
        [json!({"value_now": 96, "milestone_value": 100}), json!({"is_imminent": true, "milestone_value": 100})]
    {
        let mut scene =
            Scene::owner("milestone_reached", payload).with("trigger.payload.metric", json!("review_count"));
        scene.plain = true;
        let drafts = scene.opening().drafts;
        assert!(!drafts.is_empty() && drafts.iter().all(|draft| !draft.body.contains("reached")), "{drafts:?}");
    }
}

#[test]
fn prices_are_compared_only_for_the_same_service() {
    let rival = |offer| {
        Scene::owner("competitor_opened", json!({"competitor_name": "Pearl", "distance_m": 650, "their_offer": offer}))
    };
    rival("Cleaning @ ₹299").says(&["Pearl opened 650 m away", "₹150 under yours", "Don't match"]);
    rival("Cleaning @ ₹599").says(&["₹150 cheaper"]);
    rival("X-ray @ ₹299").omits(&["₹150"]);
}

#[test]
fn an_offer_that_does_not_run_on_the_day_is_pointed_out() {
    let on = |time| Scene::owner("ipl_match_today", json!({"match": "A vs B", "match_time_iso": time}));
    on("2026-06-07T19:30:00+05:30").says(&["today at 7:30pm", "doesn't run on a Sunday"]);
    on("2026-06-09T19:30:00+05:30").says(&["Tue 9 Jun"]).omits(&["doesn't run", "today"]);
}

#[test]
fn a_catalogue_idea_is_never_passed_off_as_live() {
    let scene = Scene::owner("dormant_with_vera", bare())
        .with("merchant.offers", json!([]))
        .with("merchant.customer_aggregate", json!({}));
    let proposal = scene.says(&["Night Guard @ ₹2,150"]).omits(&["is live"]).proposal();
    assert_eq!(
        (proposal.work(), &*proposal.offer, proposal.offer_is_live),
        (Work::Offer, "Night Guard @ ₹2,150", false)
    );
}

#[test]
fn a_search_in_another_city_is_not_cited() {
    Scene::owner("curious_ask_due", bare()).says(&["night guard"]).omits(&["mumbai"]);
}

#[test]
fn research_carries_its_source_effect_and_cohort() {
    let scene = Scene::owner("research_digest", json!({"top_item_id": "d1"}));
    let draft = scene.says(&["Molar Letters, p.7", "44% fewer fillings", "587"]).draft();
    assert_eq!(draft.dialogue.unwrap().proposal.unwrap().digest_item_id, "d1");
    assert!(draft.evidence.iter().any(|fact| fact.value == "587" && fact.source == "merchant.customer_aggregate"));
    assert_eq!(draft.author.unwrap().version, "knowledge@4");
}

#[test]
fn another_digest_item_does_not_stand_in_for_a_missing_rule() {
    let digest = json!([{"id": "d2", "kind": "compliance", "title": "Keep a waste log"}]);
    let rule = |payload| Scene::owner("regulation_change", payload).with("category.digest", digest.clone());
    rule(json!({"top_item_id": "gone", "deadline": "15 July 2026"})).says(&["15 Jul"]).omits(&["waste"]);
    rule(bare()).says(&["waste"]);
}

#[test]
fn a_replay_works_nothing_out_from_the_clock() {
    let mut festival =
        Scene::owner("festival_upcoming", json!({"festival": "Onam", "date": "2026-06-20"})).says(&["13 days"]);
    festival.case.replay = true;
    festival.says(&["20 Jun"]).omits(&["13 days"]);
    let mut appointment = Scene::customer("appointment_tomorrow", bare()).says(&["tomorrow, Mon 8 Jun"]);
    appointment.case.replay = true;
    appointment.omits(&["tomorrow", "8 Jun"]);
}

#[test]
fn only_slots_that_are_still_open_are_offered() {
    let mut scene = recall().says(&["1 for Tue 9 Jun, 6pm", "2 for Wed 10 Jun, 5:30pm", "₹449"]).omits(&["6 Jun"]);
    assert_eq!(scene.draft().cta(), Cta::MultiChoiceSlot);
    scene.case.taken_slots = vec![scene.proposal().slots[0].key.clone()];
    let labels: Vec<_> = scene.omits(&["9 Jun"]).proposal().slots.into_iter().map(|slot| slot.label).collect();
    assert_eq!(labels, ["Wed 10 Jun, 5:30pm"]);
}

#[test]
fn a_customer_sees_only_offers_that_they_agreed_to_and_can_take() {
    let offers = json!([{"title": "First Visit @ ₹99"}, {"title": "Polish @ ₹350"}]);
    let scene = Scene::customer("recall_due", bare()).with("merchant.offers", offers).omits(&["₹"]);
    scene.with("customer.consent.scope", json!(["promotional_offers"])).says(&["Polish"]).omits(&["First Visit"]);
}

#[test]
fn names_are_handled_with_care() {
    let named = |name| recall().with("customer.identity.name", name);
    named(json!("Ira (parent: Mala)")).says(&["Mala,", "Ira's"]).omits(&["parent"]);
    named(json!("Col. (Retd.) Rao")).says(&["Col. Rao,"]);
    named(json!("(walk-in)")).says(&[" there,"]);
    named(Value::Null).says(&[" there,"]);
    let relative = named(json!("Mr. Rao")).with("customer.preferences", json!({"channel": "whatsapp_via_son"}));
    relative.with("customer.identity.language_pref", json!("hi")).says(&["नमस्ते जी,", "Rao जी की"]).omits(&["Mr"]);

    let owner = |name| Scene::owner("perf_dip", bare()).with("merchant.identity.owner_first_name", name);
    owner(json!("Nalini")).says(&["Dr. Nalini,"]);
    owner(json!("Dr. Nalini")).omits(&["Dr. Dr"]);
    owner(Value::Null).says(&["Lotus Dental team,"]);
}

#[test]
fn the_language_follows_what_the_reader_lists() {
    let owner = |languages| Scene::owner("perf_dip", bare()).with("merchant.identity.languages", languages);
    let cases = [
        (json!(["en", "hi", "mr"]), Language::Hinglish),
        (json!(["en", "hi", "kn"]), Language::English),
        (json!("Hindi"), Language::Hindi),
        (Value::Null, Language::English),
    ];
    for (languages, language) in cases {
        assert_eq!(owner(languages).draft().language(), language);
    }
    let customer = |listed| recall().with("customer.identity.language_pref", json!(listed));
    assert_eq!(customer("hi-en mix").draft().language(), Language::Hinglish);
    customer("ta-en mix").says(&["vanakkam from Lotus Dental"]);
    customer("hi").says(&["12 जून"]);
}

#[test]
fn the_owner_is_told_what_cannot_go_to_the_customer() {
    let refill =
        Scene::customer("chronic_refill_due", bare()).says(&["Dr. Nalini", "Kabir", "no prescription on record"]);
    assert!(refill.opening().to_owner);

    let mut withheld = Scene::owner("recall_due", bare());
    withheld.case.set_withheld(Withheld::RemindersOff);
    let promotion =
        withheld.says(&["Kabir", "reminders off"]).with("trigger.kind", json!("customer_lapsed_soft")).opening();
    assert!(promotion.drafts.is_empty() && promotion.held_back.contains("consent"));
}

#[test]
fn the_same_trigger_again_gets_another_message() {
    for mut scene in [Scene::owner("competitor_opened", bare()), Scene::customer("recall_due", bare())] {
        let mut bodies = HashSet::new();
        for _ in 0..2 {
            let body = scene.draft().body;
            assert_eq!(body, scene.draft().body, "the same input must give the same message");
            scene = scene.after(&body);
            assert!(bodies.insert(body));
        }
    }
}

#[test]
fn when_every_wording_has_been_sent_nothing_is() {
    let mut scene = Scene::customer("appointment_tomorrow", bare());
    for _ in 0..12 {
        let Some(draft) = scene.opening().drafts.pop() else { break };
        scene = scene.after(&draft.body);
    }
    assert!(scene.opening().held_back.contains("already"));
}

#[test]
fn a_follow_up_keeps_the_proposal_in_other_words() {
    for first in [recall(), Scene::owner("competitor_opened", bare())] {
        let (body, proposal) = (first.draft().body, first.proposal());
        let mut again = first.with("trigger", Value::Null);
        let dialogue = Dialogue { proposal: Some(proposal.clone()), ..Dialogue::default() };
        again.case.thread = Some(Thread { dialogue: Some(Box::new(dialogue)), ..Thread::default() });
        assert_eq!(again.proposal(), proposal);
        assert!(again.says(&["as you asked", &proposal.subject]).draft().body.len() < body.len());
    }
}

#[test]
fn a_long_message_loses_whole_clauses() {
    let quote = "the front desk kept us waiting and nobody said why at all";
    let review =
        || Scene::owner("review_theme_emerged", json!({"theme": "wait_long", "count": 5, "common_quote": quote}));
    review().says(&["long wait", quote, "659"]);
    let name = json!("Venkatanarasimharajuvaripeta Lakshminarayana Subramaniam");
    let body = review().with("merchant.identity.owner_first_name", name).says(&[quote]).omits(&["659"]).draft().body;
    assert!(body.ends_with(['.', '?']));
}

#[test]
fn a_far_festival_gives_way_to_the_season_that_is_on() {
    let beats = json!([{"month_range": "May-Jul", "note": "exam season — grinding rises"}]);
    let digest =
        json!([{"kind": "seasonal", "title": "Exam stress peaks", "actionable": "Run 'Night Guard @ ₹2,150'"}]);
    let scene = Scene::owner("festival_upcoming", json!({"festival": "Diwali", "date": "2026-11-08"}));
    let scene = scene.with("category.seasonal_beats", beats).with("category.digest", digest);
    let scene = scene.says(&["too early", "May-Jul exam season"]);
    assert_eq!(scene.proposal().offer, "Night Guard @ ₹2,150");
    scene.with("category.digest", json!([])).says(&["too early", "win back the 733 patients"]);
}

#[test]
fn an_offer_that_the_catalogue_keeps_for_newcomers_is_not_put_to_a_regular() {
    let scene =
        Scene::customer("customer_lapsed_soft", bare()).with("customer.consent.scope", json!(["winback_offers"]));
    let catalogue = json!([{"title": "Cleaning @ ₹449 (Mon-Wed)", "audience": "new_user"}]);
    scene.says(&["₹449"]).with("category.offer_catalog", catalogue).omits(&["₹449"]);
}

#[test]
fn a_refill_mentions_a_recall_of_that_medicine_only() {
    let digest = json!([{"kind": "alert", "title": "Recall of two losartan batches"}]);
    let refill =
        |name| Scene::customer("chronic_refill_due", json!({"medicine": name})).with("category.digest", digest.clone());
    refill("losartan").says(&["under a recall"]);
    refill("thyroxine").omits(&["recall"]);
}

#[test]
fn an_english_sentence_is_retold_only_when_its_shape_is_known() {
    let advice = |action: &str| {
        let item = json!({"kind": "research", "title": "Fitting checks cut returns by 33%", "actionable": action});
        Scene::owner("research_digest", json!({"top_item": item})).with("merchant.identity.languages", json!("hi-en"))
    };
    advice("Audit your lens stock before Holi; update the price list")
        .says(&["checks se returns mein 33% ki kami", "Holi se pehle lens stock ki jaanch kijiye, price list update"]);
    for unknown in ["Audit your stock only if it is old", "Add no new lines", "Ring every buyer"] {
        advice(unknown).says(&[&format!("\"{unknown}\"")]);
    }
}

#[test]
fn a_customer_is_asked_about_a_day_that_suits_them() {
    let preferring = |slots| {
        Scene::customer("customer_lapsed_soft", bare()).with("customer.preferences.preferred_slots", json!(slots))
    };
    let proposal = preferring("weekday_evening").says(&["Tuesday evening"]).proposal();
    assert!(proposal.subject.ends_with("on Tuesday") && proposal.slots.is_empty(), "{proposal:?}");
    preferring("friday_morning").says(&["Friday morning"]);
    preferring("weekend").says(&["Saturday"]);
    let mut replay = preferring("weekday_evening");
    replay.case.replay = true;
    replay.omits(&["Tuesday"]);
}

#[test]
fn a_plan_for_offices_is_worked_out_from_the_live_price() {
    let said = json!([{"from": "vera", "body": "Your cleaning gets 7 bookings/day. Want an office version?"}]);
    let plan = |topic| {
        Scene::owner("active_planning_intent", json!({"intent_topic": topic}))
            .with("merchant.conversation_history", said.clone())
    };
    plan("corporate_cleaning_camp").says(&["how I'd shape", "₹449", "minimum 10 (₹4,490", "7 bookings/day"]);
    plan("corporate_talks").omits(&["₹"]);
}

#[test]
fn a_share_is_set_beside_the_peers_only_when_it_makes_the_point() {
    let keeping = |share: f64| {
        Scene::owner("dormant_with_vera", bare())
            .with("category.peer_stats.retention_6mo_pct", json!(0.4))
            .with("merchant.customer_aggregate.retention_6mo_pct", json!(share))
            .with("merchant.category_slug", json!("opticians"))
            .with("merchant.offers", json!([]))
    };
    keeping(0.21).says(&["21%", "40%"]);
    keeping(0.55).omits(&["55%", "40%"]);
}

#[test]
fn a_figure_that_the_record_contradicts_is_not_passed_on_as_fact() {
    let spike = Scene::owner("perf_spike", json!({"metric": "views", "delta_pct": 0.3, "window": "7d"}));
    spike.with("merchant.performance.delta_7d.views_pct", json!(-0.17)).says(&["an alert", "30%", "a fall of 17%"]);

    Scene::owner("renewal_due", json!({"days_remaining": 6})).says(&["263 days", "nothing to renew"]);

    let lapsed = Scene::customer("customer_lapsed_soft", json!({"days_since_last_visit": 74}));
    let opening = lapsed.with("customer.relationship.last_visit", json!("2026-06-05")).opening();
    assert!(opening.held_back.contains("past fortnight"), "{opening:?}");

    let ending = Scene::owner("offer_expiring", json!({"offer_id": "o1", "expires_on": "2026-06-10"}));
    let offers = json!([{"id": "o1", "title": "Whitening @ ₹1,899", "status": "expired"}]);
    assert!(ending.with("merchant.offers", offers).opening().held_back.contains("ended already"));
}

#[test]
fn an_owner_whose_name_is_on_the_business_signs_only_once() {
    let scene = Scene::customer("recall_due", json!({})).with("merchant.identity.name", json!("Dr. Nalini's Clinic"));
    let body = scene.draft().body;
    assert_eq!(body.matches("Nalini").count(), 1, "{body}");
}
