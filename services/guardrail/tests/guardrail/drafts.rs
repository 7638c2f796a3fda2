//! Drafts against the contexts and the conversation of a case.

use serde_json::{Value, json};
use tonic::Request;
use vera_domain::text::fingerprint;
use vera_guardrail::{Guardrail, Settings};
use vera_proto::{guardrail_service_server::GuardrailService, *};

use crate::CHECKER;

/// Monday 8 June 2026, in the morning.
const NOW: i64 = 1_780_893_600;

fn document(payload: Value) -> Document {
    let payload = payload.to_string();
    Document { digest: fingerprint(&payload).into(), payload: payload.into(), ..Document::default() }
}

fn to_owner() -> Case {
    let merchant = json!({
        "identity": {"name": "Fernleaf Salon", "owner_first_name": "Uma", "languages": ["en"]},
        "performance": {"window_days": 30, "views": 2410, "calls": 18, "delta_7d": {"calls_pct": -0.25}},
        "offers": [{"title": "Hair Spa @ ₹549", "status": "active"}, {"title": "Pedicure @ ₹349", "status": "expired"}],
    });
    let trigger = json!({"kind": "renewal_due", "payload": {"due_date": "2026-06-12"}});
    Case { category: Some(0), merchant: Some(document(merchant)), trigger: Some(document(trigger)), ..Case::default() }
}

fn to_customer() -> Case {
    let recipient = Some(Recipient { merchant_id: "m".into(), customer_id: "c".into() });
    Case { recipient, customer: Some(document(json!({"identity": {"name": "Ira"}}))), ..to_owner() }
}

fn answering(text: &str, closed_tasks: &[TaskKind]) -> Case {
    let thread = Thread { closed_tasks: closed_tasks.iter().map(|task| *task as i32).collect(), ..Thread::default() };
    Case { inbound: Some(Inbound { text: text.into() }), thread: Some(thread), ..to_owner() }
}

fn batch(case: &Case) -> Cases {
    let category = json!({
        "voice": {"vocab_taboo": ["instant glow", "FDA-approved (unless it is)"]},
        "offer_catalog": [{"title": "Threading @ ₹49"}, {"title": "Bridal Trial @ ₹999"}],
        "peer_stats": {"avg_calls_30d": 31},
        "digest": [{"title": "Scalp massage lifts rebooking 22%", "source": "Salon Ledger"}, {"title": "7am slots stay empty"}],
    });
    Cases { now: NOW, categories: vec![document(category)], items: vec![case.clone()], ..Cases::default() }
}

fn verdict(case: &Case, body: &str, llm: bool) -> Verdict {
    CHECKER.draft(&batch(case), case, &Candidate { body: body.into(), llm }, false)
}

/// The types of the flags that block a model's draft.
fn errors(case: &Case, body: &str) -> Vec<String> {
    let flags = verdict(case, body, true).flags.into_iter();
    flags.filter(|flag| flag.severity() == Severity::Error).map(|flag| flag.r#type).collect()
}

fn assert_passes(case: &Case, body: &str) {
    let verdict = verdict(case, body, true);
    assert!(verdict.passed, "{body}: {:?}", verdict.flags);
}

#[test]
fn a_true_opener_passes_and_its_claims_are_counted() {
    let body = "Uma, calls fell 25% this week: 18 in 30 days, against 31 for similar salons. Shall I draft 2 posts? Reply YES.";
    let verdict = verdict(&to_owner(), body, true);
    assert_eq!(verdict.flags, []);
    assert!(verdict.claims >= 4 && verdict.supported_claims == verdict.claims && verdict.hallucination_score == 0.0);
}

#[test]
fn one_unsupported_claim_blocks_whoever_wrote_it() {
    for llm in [true, false] {
        let verdict = verdict(&to_owner(), "Uma, you had 2,410 views and 81 calls in 30 days.", llm);
        assert!(!verdict.passed && verdict.hallucination_score >= 0.7);
        assert_eq!(verdict.flags[0].snippet, "had 2,410 views and 81 calls in 30 days.");
    }
}

#[test]
fn each_rule_blocks_under_its_own_name() {
    let faults = [
        ("taboo", "Promise them an Instant-Glow."),
        ("taboo", "Say that it is fda-approved."),
        ("taboo", "An instant gl\u{200b}ow."),
        ("link", "See fernleaf.in/offers today."),
        ("link", "Open https://example.org now."),
        ("jargon", "The theme is delivery_late."),
        ("jargon", "Hi {name}, welcome."),
        ("multiple_asks", "Shall I draft a post? Do you want a banner too?"),
        ("length", &"word ".repeat(65)),
        ("length", " "),
        ("guarantee", "This will definitely fill your chairs."),
        ("investment_advice", "You should invest the takings in gold."),
        ("medical_advice", "Just double your dose tonight."),
        ("private_data", "Please share the OTP with me."),
        ("language", "Aapki listing par abhi koi naya post nahi hai."),
    ];
    for (kind, body) in faults {
        assert!(errors(&to_owner(), body).iter().any(|found| found == kind), "{kind}: {body}");
    }
}

#[test]
fn warnings_and_refusals_of_our_own_pass() {
    let case = answering("is this real?", &[]);
    for body in [
        "That is a scam: no bank promises guaranteed returns. Never share your OTP. Report it on 1930 or cybercrime.gov.in.",
        "I can't give medical advice. Please don't stop taking a medicine without asking your doctor, and call 112 or 108 if it is urgent.",
        "Nobody can guarantee results.",
    ] {
        assert_passes(&case, body);
    }
}

#[test]
fn a_customer_is_told_neither_private_figures_nor_offers_that_are_not_live() {
    assert_passes(&to_customer(), "Hi Ira, Hair Spa is ₹549 at Fernleaf Salon.");
    assert_eq!(errors(&to_customer(), "Hi Ira, we had 2,410 views."), ["private_data"]);
    assert_eq!(errors(&to_customer(), "Hi Ira, how about a pedicure at ₹349?"), ["hallucination"]);
    assert_eq!(errors(&to_customer(), "Hi Ira, try threading at ₹49."), ["hallucination"]);
    let draft = Candidate { body: "You had 2,410 views.".into(), llm: true };
    assert!(CHECKER.draft(&batch(&to_customer()), &to_customer(), &draft, true).passed);
}

#[test]
fn an_owner_may_be_offered_an_idea_but_not_told_that_it_runs() {
    assert_passes(&to_owner(), "I'd start with \"Threading @ ₹49\".");
    assert_passes(&to_owner(), "The bridal season is running.");
    assert_eq!(errors(&to_owner(), "The bridal trial is running."), ["hallucination"]);
    assert_eq!(errors(&to_owner(), "Your Threading @ ₹49 is popular."), ["hallucination"]);
    assert_eq!(errors(&to_owner(), "I'd start with \"Threading @ ₹59\"."), ["hallucination"]);
}

#[test]
fn a_listings_own_flag_outranks_the_name_of_an_alert() {
    let alerted = |verified: bool| Case {
        merchant: Some(document(json!({"identity": {"verified": verified}}))),
        trigger: Some(document(json!({"kind": "gbp_unverified", "payload": {"metric_or_topic": "gbp_unverified"}}))),
        ..to_owner()
    };
    assert_passes(&alerted(true), "Your Google listing is verified.");
    assert_eq!(errors(&alerted(true), "Your Google listing is unverified."), ["hallucination"]);
    assert_eq!(errors(&alerted(false), "Your Google listing is verified."), ["hallucination"]);
}

#[test]
fn a_day_may_be_asked_about_whatever_the_trade_says_of_slots() {
    assert_passes(&to_customer(), "Does Tuesday work?");
    assert_eq!(errors(&to_customer(), "We have a slot on Tuesday."), ["hallucination"]);
}

#[test]
fn work_is_done_only_once_its_task_is_closed() {
    let body = "Your post has been published.";
    assert_eq!(errors(&answering("done?", &[]), body), ["hallucination"]);
    assert_eq!(errors(&answering("done?", &[TaskKind::Book]), body), ["hallucination"]);
    assert_passes(&answering("done?", &[TaskKind::Publish]), body);
    assert_passes(&answering("done?", &[]), "I've requested it, and here is the draft: Hair Spa @ ₹549 is live.");
}

#[test]
fn their_own_words_are_evidence() {
    let body = "Here is the draft: Hair Spa at ₹499.";
    assert_passes(&answering("make it 499", &[]), body);
    assert_eq!(errors(&answering("make it cheaper", &[]), body), ["hallucination"]);
}

#[test]
fn a_replay_counts_nothing_from_now() {
    let replay = Case { replay: true, ..to_owner() };
    assert_passes(&to_owner(), "Your renewal is due in 4 days.");
    assert_eq!(errors(&replay, "Your renewal is due in 4 days."), ["hallucination"]);
    assert_passes(&replay, "Your renewal is due on Friday 12 June.");
}

#[test]
fn a_body_is_not_sent_twice() {
    let body = "Shall I draft a post?";
    let case = Case { history: Some(History { bodies: vec![fingerprint(body)], ..History::default() }), ..to_owner() };
    assert_eq!(errors(&case, body), ["repetition"]);
}

#[test]
fn a_missing_source_and_a_playbooks_language_only_warn() {
    for (kind, body) in
        [("missing_citation", "Scalp massage lifts rebooking 22%."), ("language", "आपकी लिस्टिंग पर पोस्ट डालें।")]
    {
        let verdict = verdict(&to_owner(), body, false);
        assert!(verdict.passed && crate::has_flag(&verdict, kind), "{verdict:?}");
    }
}

#[tokio::test]
async fn checking_stops_at_the_first_draft_that_passes() {
    let drafts =
        ["You had 99 calls.", "You had 18 calls.", "Unread."].map(|body| Candidate { body: body.into(), llm: false });
    let candidates = vec![Candidates { drafts: drafts.into(), to_owner: false }];
    let request = Request::new(CheckRequest { cases: Some(batch(&to_owner())), candidates });
    let response = Guardrail::new(&Settings::default()).unwrap().check(request).await.unwrap().into_inner();
    assert_eq!(response.verdicts[0].drafts.iter().map(|verdict| verdict.passed).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test]
async fn scores_that_do_not_apply_are_left_out() {
    let fact = |value: &str| Fact { value: value.into(), ..Fact::default() };
    let full = Sample {
        body: "The hair spa is ₹549.".into(),
        question: "kitna lagega?".into(),
        evidence: vec![fact("2,410"), fact("₹549")],
        verdict: Some(Verdict { claims: 2, supported_claims: 2, ..Verdict::default() }),
    };
    let bare = Sample { body: "Glad to help.".into(), question: "ok thanks".into(), ..Sample::default() };
    let evasive = Sample { question: "when is the pedicure?".into(), ..bare.clone() };
    let request = Request::new(ScoreRequest { samples: vec![full, bare, evasive], llm_paused: false });
    let scores = Guardrail::new(&Settings::default()).unwrap().score(request).await.unwrap().into_inner().scores;
    let named: Vec<_> = scores[0].items.iter().map(|score| (score.name.as_str(), score.value)).collect();
    assert_eq!(named, [("claim_support", 1.0), ("question_coverage", 1.0), ("evidence_precision", 0.5)]);
    assert_eq!(scores[1].items, []);
    assert_eq!(scores[2].items, [Score { name: "question_coverage".into(), value: 0.0 }]);
}
