//! What a model may and may not do in a conversation.

use super::*;

/// Words that the built-in reader can make nothing of.
const OBSCURE: &str = "zhrv plkq";

async fn reading_as(intent: &'static str) -> Provider {
    let read = move || says(json!({"meaning": "", "intent": intent}));
    Provider::start(move |prompt, data| if prompt == "reader" { read() } else { honest(prompt, data) }).await
}

async fn open_tasks(vera: &Vera) -> usize {
    vera.get("/v1/tasks").await.1["tasks"].as_array().unwrap().len()
}

#[tokio::test]
async fn an_answer_is_reworded_up_to_its_ask_and_the_conversation_goes_on_as_planned() {
    let provider = Provider::start(honest).await;
    let mut conversations = Vec::new();
    for vera in [Vera::with_demo(&[]).await, provider.vera(&[]).await] {
        let opener = vera.open("demo_competitor").await;
        conversations
            .push([vera.reply(&opener, 2, "How many views did I get?").await, vera.reply(&opener, 3, "yes").await]);
    }
    let [brief] = provider.asked("reply").await.try_into().unwrap();
    assert_eq!(brief["conversation"][1], json!({"they_wrote": "How many views did I get?"}));
    let [[plain_answer, plain_draft], [answer, draft]] = conversations.try_into().unwrap();
    assert_eq!(answer["body"], reworded(&brief) + brief["after"].as_str().unwrap());
    assert_eq!((&answer["cta"], &draft["body"]), (&plain_answer["cta"], &plain_draft["body"]));
    assert!(brief["after"].as_str().unwrap().contains("YES"), "{brief}");
}

#[tokio::test]
async fn an_answer_that_lies_or_hangs_gives_way_to_the_playbooks() {
    let ask = async |vera: Vera| vera.reply(&vera.open("demo_competitor").await, 2, "How many views did I get?").await;
    let expected = ask(Vera::with_demo(&[]).await).await;
    for hanging in [false, true] {
        let provider = Provider::start(move |prompt, data| match prompt {
            "reply" if hanging => hangs(),
            "reply" => says(json!({"text": reworded(data) + " That is 8,641 calls."})),
            _ => honest(prompt, data),
        })
        .await;
        assert_eq!(ask(provider.vera(&["--deadline-seconds=5"]).await).await["body"], expected["body"]);
        assert_eq!(provider.asked("reply").await.len(), 1);
    }
}

#[tokio::test]
async fn opt_outs_emergencies_and_scam_warnings_never_reach_the_model() {
    let provider = reading_as("accept").await;
    let vera = provider.vera(&[]).await;
    let messages = [
        ("demo_dip", "Please stop messaging me"),
        ("demo_recall", "My father has chest pain and cannot breathe"),
        ("demo_reviews", "Is this real? Your bank account is blocked, share the OTP now to update KYC"),
    ];
    for (trigger, message) in messages {
        let opener = vera.open(trigger).await;
        let before = provider.requests().await.len();
        vera.reply(&opener, 2, message).await;
        assert_eq!(provider.requests().await.len(), before, "{message}");
    }
}

#[tokio::test]
async fn the_model_reads_only_what_the_built_in_reader_is_unsure_of() {
    let provider = reading_as("later").await;
    let vera = provider.vera(&[]).await;
    assert_eq!(vera.reply(&vera.open("demo_dip").await, 2, "Yes please, go ahead").await["action"], "send");
    assert!(provider.asked("reader").await.is_empty());
    assert_eq!(vera.reply(&vera.open("demo_competitor").await, 2, OBSCURE).await["action"], "wait");
}

#[tokio::test]
async fn the_model_can_neither_opt_someone_out_nor_agree_for_them() {
    for intent in ["opt_out", "wrong_person", "accept"] {
        let provider = reading_as(intent).await;
        let vera = provider.vera(&[]).await;
        assert_eq!(vera.reply(&vera.open("demo_renewal").await, 2, OBSCURE).await["action"], "send");
        assert_eq!(provider.asked("reader").await.len(), 1);
        assert_eq!(open_tasks(&vera).await, 0, "{intent}");
        vera.open("demo_dip").await;
    }
}

#[tokio::test]
async fn a_decoys_reaction_is_the_models_unless_it_gives_something_away() {
    for (reaction, is_sent) in [("Oh my, I have never won anything.", true), ("The code it shows is 482913.", false)] {
        let provider = Provider::start(move |_, _| says(json!({ "text": reaction }))).await;
        let vera = provider.vera(&[]).await;
        let scam = json!({"message": "You won 10 lakh rupees! Send the OTP now or call 90000 54321."});
        let answer = vera.post("/api/v1/honeypot/engage", &scam).await.1;
        let [brief] = provider.asked("decoy").await.try_into().unwrap();
        let reply = answer["engagement"]["agent_response"].as_str().unwrap();
        assert_eq!(reply.starts_with(reaction), is_sent, "{reply}");
        assert!(reply.ends_with(brief["after"].as_str().unwrap()), "{reply}");
        assert!(!brief.to_string().contains("54321"));
    }
}
