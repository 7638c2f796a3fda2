//! The LLM judge and the RAGAS scores.

use super::*;
use crate::harness::eventually;

#[tokio::test]
async fn the_judges_score_falls_in_three_bands_and_an_unreadable_one_is_no_pass() {
    let cases = [
        (verdict(0.29, &[]), true, json!(null)),
        (verdict(0.3, &[]), true, json!(["hallucination", "warning"])),
        (verdict(0.0, &["quiet street"]), true, json!(["hallucination", "warning"])),
        (verdict(0.7, &["quiet street"]), false, json!(["hallucination", "error"])),
        (verdict(-1.0, &[]), false, json!(["judge_unavailable", "error"])),
        (says(json!({"ungrounded_claims": []})), false, json!(["judge_unavailable", "error"])),
        (ResponseTemplate::new(401), false, json!(["judge_unavailable", "error"])),
    ];
    let answers: Vec<_> = cases.iter().map(|(answer, ..)| answer.clone()).collect();
    let by_case = move |data: &Value| answers[data["evidence"]["evidence"]["case"].as_u64().unwrap() as usize].clone();
    let provider = Provider::start(move |_, data| by_case(data)).await;
    let vera = provider.vera(&[]).await;
    for (case, (_, passed, flag)) in cases.into_iter().enumerate() {
        let check = json!({"text": "The shop is on a quiet street.", "evidence": {"case": case}});
        let checked = vera.post("/v1/guardrails/check", &check).await.1;
        let raised = checked["flags"].get(0).map(|flag| [&flag["type"], &flag["severity"]]);
        assert_eq!((&checked["passed"], json!(raised)), (&json!(passed), flag), "{case}");
    }
    assert_eq!(provider.requests().await[0].body_json::<Value>().unwrap()["model"], "gpt-4o-mini");
}

#[tokio::test]
async fn the_judge_blocks_a_draft_that_the_rules_passed_unless_it_is_switched_off() {
    for (args, by_model) in [(&[][..], false), (&["--no-llm-judge"], true)] {
        let strict = |prompt: &str, data: &Value| match prompt {
            "judge" => verdict(0.9, &["not in the draft", "!"]),
            _ => honest(prompt, data),
        };
        let provider = Provider::start(strict).await;
        let action = provider.vera(args).await.open("demo_dip").await;
        assert_eq!(action["author"]["llm"], by_model);
        assert_eq!(action["blocked"][0]["snippet"] == "!", !by_model);
        assert_eq!(provider.asked("judge").await.len(), usize::from(!by_model));
    }
}

#[tokio::test]
async fn a_sent_message_gets_the_three_ragas_scores() {
    let provider = Provider::start(|prompt, data| match prompt {
        "faithfulness" => {
            says(json!({"claims": ([true, true, false, true].map(|yes| json!({"claim": "c", "supported": yes})))}))
        }
        "context_precision" => says(json!({"useful": [2]})),
        "answer_relevancy" => says(json!({"questions": vec![json!({"question": "q", "noncommittal": false}); 3]})),
        "embeddings" => {
            let vectors = [[1, 0], [2, 0], [3, 4], [0, 1]].map(|vector| json!({ "embedding": vector }));
            ResponseTemplate::new(200).set_body_json(json!({ "data": vectors }))
        }
        _ => honest(prompt, data),
    })
    .await;
    let vera = provider.vera(&["--llm-embedding-model", "small"]).await;
    let path = format!("/v1/conversations/{}", vera.open("demo_dip").await["conversation_id"].as_str().unwrap());
    let scores = eventually("the scores", async || {
        Some(vera.get(&path).await.1["turns"][0]["scores"].clone()).filter(|scores| scores["faithfulness"].is_number())
    })
    .await;
    let thousandths = |name| (scores[name].as_f64().unwrap() * 1000.0).round();
    assert_eq!(["faithfulness", "context_precision", "answer_relevancy"].map(thousandths), [750.0, 500.0, 533.0]);
}
