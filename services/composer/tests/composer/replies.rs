//! What holds of every reply. Whole conversations are scripted in `cli/tests/conversations`.

use std::{collections::HashSet, path::Path};

use futures_util::FutureExt;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;
use tonic::Request;
use vera_classifier::corpus;
use vera_composer::understanding::{MODEL, Reader, Setting};
use vera_domain::text;
use vera_proto::{
    Action, Inbound, Move, Named, RespondRequest, TaskKind, Thread, composer_service_server::ComposerService,
};

use crate::scene::{COMPOSER, Scene};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "yes", "no", "confirm", "stop", "haan", "मत", "नहीं", "kal", "later", "2", "99999999999", "7:99", "pm", "baje", "days",
    "31st", "feb", "₹", "249", "add", "remove", "price", "instead of", "ki jagah", "likh do", "change", "to", "shorter",
    "hindi", "how much", "why", "?", ",", "\"", "'", "👍", "Wednesday", "cleaning", "GST", "thanks", "İß", "\u{200d}", "\n",
];

impl Scene {
    fn opened(mut self) -> Self {
        let opener = self.draft();
        self.case.thread = Some(Thread { dialogue: opener.dialogue, ..Thread::default() });
        self.after(&opener.body)
    }

    /// Makes the move, and keeps its state as the context service would.
    fn hear(&mut self, message: &str) -> Move {
        self.case.inbound = Some(Inbound { text: message.into() });
        let request = RespondRequest { cases: self.request().cases, screenings: Vec::new(), plain: self.plain };
        let next =
            COMPOSER.respond(Request::new(request)).now_or_never().unwrap().unwrap().into_inner().moves.remove(0);
        let draft = next.drafts.first();
        if let Some(dialogue) = draft.map_or(next.dialogue.clone(), |draft| draft.dialogue.clone()) {
            self.case.thread.get_or_insert_default().dialogue = Some(dialogue);
        }
        self.case.history.as_mut().unwrap().bodies.extend(draft.map(|draft| text::fingerprint(&draft.body)));
        next
    }

    fn answer(&mut self, message: &str) -> String {
        self.hear(message).drafts.remove(0).body
    }
}

fn rival() -> Scene {
    Scene::owner("competitor_opened", json!({"competitor_name": "Pearl Smiles"})).opened()
}

fn recall() -> Scene {
    let slots = json!([{"iso": "2026-06-10T18:00:00+05:30"}, {"iso": "2026-06-11T17:00:00+05:30"}]);
    Scene::customer("recall_due", json!({"service": "cleaning", "available_slots": slots})).opened()
}

#[test]
fn replies_that_the_model_was_not_trained_on_are_understood() {
    let reader = Reader::new(MODEL).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let trained: HashSet<_> =
        corpus::read(&folder.join("../../corpus/intents")).unwrap().into_iter().map(|line| line.text).collect();
    let mut lines = corpus::read(&folder.join("tests/held_out")).unwrap();
    lines.retain(|line| !trained.contains(&line.text));
    let mut right = 0;
    for line in &lines {
        let from_customer = matches!(&*line.label, "slot_pick" | "reschedule");
        let intent = reader.read(&line.text, Setting { from_customer, ..Setting::default() }).intent.name();
        let must_be_right = ["opt_out", "emergency"].iter().any(|vital| *vital == line.label || *vital == intent);
        assert!(intent == line.label || !must_be_right, "{intent}: {}", line.text);
        right += usize::from(intent == line.label);
    }
    println!("{right} of {} held-out replies get their exact intent", lines.len());
    assert!(lines.len() > 200 && right * 100 >= lines.len() * 93, "{right} of {}", lines.len());
}

#[test]
fn a_delay_that_is_ruled_out_does_not_soften_an_opt_out() {
    assert_eq!(rival().hear("Not tomorrow, not next month. Don't message me").action(), Action::End);
    assert_eq!(rival().hear("Don't message now, message tomorrow").action(), Action::Wait);
}

#[test]
fn a_slot_that_someone_else_holds_is_not_requested() {
    let mut scene = recall();
    scene.case.taken_slots = vec![recall().hear("1").task.unwrap().slot.unwrap().key];
    let refused = scene.hear("Wednesday please");
    assert!(refused.task.is_none() && refused.drafts[0].body.contains("no longer open"), "{refused:?}");
    assert_eq!(scene.hear("yes").task.unwrap().slot.unwrap().label, "Thu 11 Jun, 5pm");
}

#[test]
fn work_is_called_done_only_once_its_task_is_closed() {
    let mut scene = rival();
    scene.hear("yes");
    scene.hear("make it 399");
    assert!(scene.hear("confirm").task.unwrap().detail.contains("Cleaning @ ₹399"));
    assert!(scene.hear("yes confirm").task.is_none());
    assert!(!scene.answer("is it done?").contains("done"));
    scene.case.thread.as_mut().unwrap().push_closed_tasks(TaskKind::Publish);
    assert!(scene.answer("is it done?").contains("done"));
}

#[test]
fn an_offer_that_has_ended_since_the_opener_is_not_advertised() {
    let mut scene = rival();
    assert!(scene.clone().answer("yes").contains("₹449"));
    scene = scene.with("merchant.offers", json!([]));
    assert!(!scene.answer("yes").contains("₹449"));
}

#[test]
fn a_yes_brings_a_draft_with_no_context_at_all() {
    let mut scene = Scene { contexts: json!({}), ..Scene::owner("", json!({})) };
    assert!(scene.answer("ok let's do it").contains("draft"));
}

#[test]
fn the_triggers_own_facts_answer_questions_and_fill_the_checklist() {
    let payload =
        json!({"current_rent": 12500, "revised_rent": 14200, "effective": "2026-08-01", "surcharge_inr": 900});
    let mut scene = Scene::owner("rent_revision_notice", payload).opened();
    for (question, fact) in [("किराया कितना बढ़ा", "₹14,200"), ("सरचार्ज कितना है?", "₹900"), ("kab se?", "1 Aug")]
    {
        let answer = scene.clone().answer(question);
        assert!(answer.contains(fact), "{question}: {answer}");
    }
    let checklist = scene.answer("yes");
    assert!(checklist.contains("₹14,200") && checklist.contains("1 Aug"), "{checklist}");
}

#[test]
fn nothing_is_requested_on_a_question_a_counter_offer_or_an_ok_to_something_else() {
    let requests =
        |scene: &mut Scene, message| scene.hear(message).task.is_some_and(|task| task.kind() != TaskKind::Handoff);
    let renewal = Scene::owner("renewal_due", json!({"days_remaining": 9, "renewal_amount": 4999}));
    let renewal = renewal.with("merchant.subscription.days_remaining", json!(9)).opened();
    assert!(requests(&mut renewal.clone(), "yes"));
    for message in ["can you do it for 4000", "unko message bhej sakte ho?", "kuch discount milega"] {
        assert!(!requests(&mut renewal.clone(), message), "{message}");
    }
    let mut scene = rival();
    scene.hear("yes");
    assert!(!requests(&mut scene.clone(), "ok dikhao"));
    assert!(scene.answer("should I send you the OTP?").contains("Never"));
    assert!(!requests(&mut scene, "ok"));
}

#[test]
fn an_edit_changes_only_what_was_asked() {
    let mut scene = rival();
    scene.hear("yes");
    for (message, unwanted) in
        [("mention only 200 seats", "₹200"), ("put it in Kannada", "Kannada"), ("Zomato pe bhi daal do", "Zomato")]
    {
        assert!(!scene.clone().answer(message).contains(unwanted), "{message}");
    }
    assert!(scene.answer("make it about root canals instead").contains("Root canals"));
}

#[test]
fn a_customer_can_change_their_mind() {
    let mut scene = recall();
    scene.hear("1");
    assert_eq!(scene.hear("नहीं नहीं गुरुवार कर दो").task.unwrap().slot.unwrap().label, "Thu 11 Jun, 5pm");
    assert!(scene.hear("sorry pls cancel, going out of town").task.unwrap().cancels_booking);

    let mut refill =
        Scene::customer("chronic_refill_due", json!({"molecule_list": ["metformin", "telmisartan"]})).opened();
    assert!(refill.clone().answer("yes").contains("telmisartan"));
    refill.hear("my doctor stopped telmisartan");
    assert!(!refill.answer("send the other one").contains("telmisartan"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_conversation_stays_in_bounds_and_never_repeats(
        customer: bool,
        plain in prop::bool::weighted(0.2),
        messages in prop::collection::vec(prop::collection::vec(select(PIECES), 0..7), 30),
    ) {
        let mut scene = Scene { plain, ..if customer { recall() } else { rival() } };
        let mut bodies = HashSet::new();
        for message in messages {
            let next = scene.hear(&message.join(" "));
            prop_assert_eq!(next.action() == Action::Send, !next.drafts.is_empty());
            prop_assert_eq!(next.action() == Action::Wait, next.wait_seconds > 0);
            for draft in next.drafts {
                prop_assert!((1..=text::REPLY_LIMIT).contains(&draft.body.chars().count()));
                prop_assert!(!customer || !["91,357", "8,641", "733", "659"].iter().any(|own| draft.body.contains(own)));
                prop_assert!(bodies.insert(draft.body));
            }
        }
    }
}

#[test]
fn a_checklist_is_not_taken_from_news_that_only_shares_the_payloads_words() {
    let news = json!([{"id": "d9", "kind": "compliance", "title": "Mobile clinic vans need a dashcam"}]);
    let payload = json!({"vehicle": "mobile clinic van", "expires_on": "2026-06-21"});
    let checklist = Scene::owner("insurance_expiring", payload).with("category.digest", news).opened().answer("yes");
    assert!(checklist.contains("21 Jun") && !checklist.contains("dashcam"), "{checklist}");
}

#[test]
fn a_yes_brings_the_work_that_the_opener_promised() {
    for (kind, payload, work) in [
        ("dues_summary", json!({"families": 8, "total_due": 16400}), "a balance is pending"),
        ("dues_summary", json!({"families": 8, "total_due": 16400}), "note for those concerned"),
        ("bank_account_changed", json!({"changed_by": "manager login"}), "share no OTP"),
        ("complaint_logged", json!({"issue": "Filling fell out"}), "note for those concerned"),
        ("dead_stock", json!({"item": "whitening strips", "units": 40}), "stop ordering it"),
        ("new_review", json!({"stars": 2, "comment": "Waited an hour"}), "we're sorry"),
    ] {
        let answer = Scene::owner(kind, payload).opened().answer("yes");
        assert!(answer.contains(work), "{kind}: {answer}");
    }
}

#[test]
fn a_reminder_of_dues_is_requested_only_for_those_who_owe() {
    let mut scene = Scene::owner("dues_summary", json!({"families": 8, "total_due": 16400})).opened();
    assert!(scene.answer("how much is owed?").contains("₹16,400"));
    scene.answer("yes");
    let confirmed = format!("{:?}", scene.hear("confirm"));
    assert!(
        confirmed.contains("only to those concerned") && confirmed.contains("only to the customers concerned"),
        "{confirmed}"
    );
}

#[test]
fn a_customer_is_told_their_own_sums_and_no_others() {
    let receipt = || Scene::customer("fee_received", json!({"amount": 2000, "balance": 4000})).opened();
    for question in ["kitna baaki hai?", "how much is left?", "कितना खर्च होगा?"] {
        let answer = receipt().answer(question);
        assert!(answer.contains("₹4,000"), "{question}: {answer}");
    }
    assert!(!receipt().answer("how much is an implant?").contains("₹4,000"));
    assert!(!receipt().answer("thanks").contains("YES"));
}

#[test]
fn a_no_to_a_notice_cancels_nothing() {
    let on_its_way = || Scene::customer("out_for_delivery", json!({"rider": "Imran", "cod_amount": 950})).opened();
    assert!(on_its_way().answer("how much do I pay?").contains("₹950"));
    let declined = format!("{:?}", on_its_way().hear("no"));
    assert!(declined.contains("Ask what they would like") && !declined.contains("Withdraw"), "{declined}");
    let visit = format!("{:?}", Scene::customer("appointment_tomorrow", json!({})).opened().hear("no"));
    assert!(visit.contains("Withdraw"), "{visit}");
}

#[test]
fn a_question_about_the_event_is_answered_from_it() {
    let debt = json!({"party": "Hill School", "balance": 27400});
    assert!(Scene::owner("receivable_overdue", debt).opened().answer("kitna baaki hai?").contains("₹27,400"));
    let photos = json!({"photos_rejected": 3, "policy": "text_overlay"});
    assert!(Scene::owner("photo_rejected", photos).opened().answer("why was it rejected?").contains("text overlay"));
}

#[test]
fn a_customer_is_not_offered_a_call_after_every_answer() {
    let gift = json!({"from": "Anjana", "value": 1500, "code": "GIFT7", "valid_until": "2026-08-01"});
    let mut scene = Scene::customer("gift_voucher_received", gift).opened();
    assert!(scene.answer("how much is left?").contains("a call"));
    let second = scene.answer("what is the code?");
    assert!(second.contains("GIFT7") && !second.contains("YES"), "{second}");
}
