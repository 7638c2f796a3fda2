//! The operator console: who gets in, what its lists find, and what a person can do there.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::{
    harness::{Vera, answer, command, demo_world},
    webdriver::Browser,
};

const KEY: &str = "open-sesame";
const MARKUP: &str = r#""'></title></textarea><marquee onstart=x>&lt;"#;

async fn page(vera: &Vera, path: &str) -> String {
    html(vera.request(Method::GET, path)).await
}

async fn html(request: RequestBuilder) -> String {
    let (status, page) = answer(request).await;
    assert_eq!(status, 200, "{page}");
    page.as_str().unwrap().to_owned()
}

fn form(vera: &Vera, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
    vera.request(Method::POST, path).body(serde_urlencoded::to_string(fields).unwrap())
}

/// The attribute values that follow each `marker`.
fn values(page: &str, marker: &str) -> Vec<String> {
    let value = |rest: &str| rest.split('"').next().unwrap().replace("&#38;", "&").replace("&amp;", "&");
    page.split(marker).skip(1).map(value).collect()
}

/// The rows of every page of a list, and how many pages it took.
async fn rows(vera: &Vera, path: &str) -> (Vec<String>, usize) {
    let (mut rows, mut pages, mut next) = (Vec::new(), 0, Some(path.to_owned()));
    while let Some(path) = next {
        let page = page(vera, &path).await;
        rows.extend(values(&page, r#"class="row" href=""#));
        (pages, next) = (pages + 1, values(&page, r#"rel="next" href=""#).pop());
    }
    (rows, pages)
}

async fn say_in_playground(vera: &Vera, page: &str, text: &str) -> String {
    let state = values(page, r#"name="state" value=""#).pop().unwrap();
    html(form(vera, "/console/playground/chat", &[("state", &state), ("text", text)])).await
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

#[tokio::test]
async fn the_key_is_traded_for_a_cookie_that_opens_the_console_on_any_gateway() {
    let [vera, twin, other] = [KEY, KEY, "another"].map(|key| Vera::serve(&["--api-key", key]));
    let stranger = vera.request(Method::GET, "/console/inbox").send().await.unwrap();
    assert_eq!(header(&stranger, "location"), "/console/login?next=%2Fconsole%2Finbox");
    let refused = form(&vera, "/console/login", &[("key", "guess")]).send().await.unwrap();
    assert_eq!((refused.status().as_u16(), header(&refused, "set-cookie")), (403, ""));

    let login = form(&vera, "/console/login", &[("key", KEY), ("next", "//elsewhere.test")]).send().await.unwrap();
    assert_eq!(header(&login, "location"), "/console");
    let (cookie, attributes) = header(&login, "set-cookie").split_once(';').unwrap();
    assert!(!cookie.contains(KEY) && attributes.contains("HttpOnly; SameSite=Strict"));
    for (gateway, path, status) in [(&twin, "/console", 200), (&other, "/console", 303), (&vera, "/v1/tasks", 401)] {
        assert_eq!(answer(gateway.request(Method::GET, path).header("cookie", cookie)).await.0, status);
    }
    let close = || form(&vera, "/console/inbox/close", &[("id", "none"), ("cancelled", "true"), ("back", "")]);
    for (origin, status) in [(vera.url(), 404), ("http://elsewhere.test".into(), 403), ("null".into(), 403)] {
        assert_eq!(answer(close().header("cookie", cookie).header("origin", origin)).await.0, status);
    }
}

#[tokio::test]
async fn with_no_key_only_this_machine_is_served_and_the_challenge_has_no_console() {
    let (vera, challenge) = (Vera::serve(&[]), Vera::serve(&["--challenge"]));
    assert_eq!(header(&vera.request(Method::GET, "/").send().await.unwrap(), "location"), "/console");
    assert!(page(&vera, "/console").await.contains("No messages yet"));
    assert_eq!(answer(vera.request(Method::GET, "/console").header("host", "elsewhere.test")).await.0, 403);
    for path in ["/", "/console", "/console/login", "/console/console.css"] {
        assert_eq!(challenge.get(path).await.0, 404);
    }
}

#[tokio::test]
async fn markup_in_names_ids_and_messages_is_text_on_every_page() {
    let (vera, world) = (Vera::serve(&[]), demo_world());
    let [merchant_id, customer_id, trigger_id] = ["m", "c", "t"].map(|id| format!("{id}{MARKUP}"));
    let (mut merchant, mut customer) = (world["merchants"][0].clone(), world["customers"][0].clone());
    for field in ["name", "owner_first_name", "city", "locality"] {
        merchant["identity"][field] = MARKUP.into();
    }
    (merchant["category_slug"], merchant["offers"][0]["title"]) = (MARKUP.into(), MARKUP.into());
    (customer["merchant_id"], customer["identity"]["name"]) = (json!(merchant_id), MARKUP.into());
    let trigger =
        json!({"kind": format!("licence_due{MARKUP}"), "merchant_id": merchant_id, "payload": {"metric": MARKUP}});
    vera.push("merchant", &merchant_id, 1, &merchant).await;
    vera.push("customer", &customer_id, 1, &customer).await;
    vera.push("trigger", &trigger_id, 1, &trigger).await;
    vera.open(&trigger_id).await;
    let theirs = json!({"conversation_id": MARKUP, "merchant_id": merchant_id, "customer_id": customer_id});
    vera.reply(&theirs, 1, &format!("I want to talk to a real person {MARKUP}")).await;
    let scam = format!("Your KYC has expired. Share the OTP or pay fine@okaxis, or your account is blocked {MARKUP}");
    assert_eq!(vera.post("/api/v1/honeypot/engage", &json!({"message": scam})).await.0, 200);
    let conversation = rows(&vera, "/console/conversations").await.0.remove(0);
    for (action, fields) in [("takeover", &[("taken_over", "true")][..]), ("say", &[("text", MARKUP), ("nonce", "1")])]
    {
        assert_eq!(answer(form(&vera, &conversation.replacen('?', &format!("/{action}?"), 1), fields)).await.0, 303);
    }

    let query = serde_urlencoded::to_string(["q", "show", "merchant"].map(|name| (name, MARKUP))).unwrap();
    let mut waiting = vec!["/console".to_owned()];
    waiting
        .extend(["conversations", "inbox", "scams", "playground/triggers"].map(|at| format!("/console/{at}?{query}")));
    let (mut visited, mut showing) = (HashSet::new(), HashSet::new());
    while let Some(address) = waiting.pop() {
        let address = address.split("&seen=").next().unwrap().split('#').next().unwrap().to_owned();
        if !address.starts_with("/console") || address.contains("/export") || !visited.insert(address.clone()) {
            continue;
        }
        let mut page = page(&vera, &address).await;
        if page.contains(r#"name="state""#) {
            page += &say_in_playground(&vera, &page, MARKUP).await;
        }
        assert!(!page.contains("<marquee") && !page.contains("\"'>"), "{address} has live markup: {page}");
        if page.contains("&#60;marquee") {
            showing.insert(address.split('?').next().unwrap().trim_start_matches("/console").to_owned());
        }
        waiting.extend(values(&page, " href=\""));
    }
    let expected = "/conversations /conversation /inbox /playground /playground/triggers /playground/chat /scams /scam";
    assert_eq!(showing, expected.split(' ').chain([""]).map(String::from).collect());
}

#[tokio::test]
async fn lists_are_paged_without_gaps_and_found_by_id_or_words() {
    let vera = Vera::serve(&[]);
    vera.load_demo().await;
    for number in 0..90 {
        let (merchant, customer) = match number % 3 {
            0 => ("demo_m_neemleaf".to_owned(), json!(format!("visitor_{}", number % 2))),
            _ => (format!("shop_{number}"), Value::Null),
        };
        let id = format!("chat_{number}");
        let theirs = json!({"conversation_id": id, "merchant_id": merchant, "customer_id": customer});
        vera.reply(&theirs, 1, if number == 7 { "क्या रविवार को खुला है?" } else { "STOP" }).await;
    }
    let found = async |query: &str| {
        let (rows, _) = rows(&vera, &format!("/console/conversations?{query}")).await;
        let number = |row: &String| row.split("id=chat_").nth(1).unwrap().split('&').next().unwrap().parse().unwrap();
        rows.iter().map(number).collect::<Vec<u32>>()
    };
    assert_eq!(found("").await, (0..90).rev().collect::<Vec<_>>());
    assert_eq!(found("q=रविवार").await, [7]);
    assert_eq!(found("q=shop_8").await, [8]);
    assert_eq!(found("q=chat_8").await.len(), 11);
    assert_eq!(found("show=opted_out").await.len(), 89);
    for query in ["q=demo_m_neemleaf", "q=dental+NEEMLEAF"] {
        let mut numbers = found(query).await;
        numbers.sort();
        assert_eq!(numbers, (0..90).step_by(3).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_search_that_reaches_its_limit_goes_on_from_there() {
    let vera = Vera::serve(&[]);
    let pushes = stream::iter(0..3000).for_each_concurrent(64, async |number| {
        let name = if number % 1499 == 0 { "Needle Works" } else { "Hay Store" };
        vera.push("merchant", &format!("m_{number:04}"), 1, &json!({"name": name})).await;
    });
    pushes.await;
    let (found, pages) = rows(&vera, "/console/playground?q=needle").await;
    assert_eq!(found, ["0000", "1499", "2998"].map(|id| format!("/console/playground/triggers?merchant=m_{id}")));
    assert!(pages > 1);
    assert_eq!(rows(&vera, "/console/playground?q=m_2998").await, (found[2..].to_vec(), 1));
}

#[tokio::test]
async fn an_urgent_handoff_is_first_in_the_inbox_however_old() {
    let vera = Vera::serve(&[]);
    for number in 0..30 {
        let theirs = json!({"conversation_id": "c", "merchant_id": format!("shop_{number}"), "customer_id": "visitor"});
        let text = if number == 0 { "I have chest pain and cannot breathe" } else { "I want to talk to a real person" };
        vera.reply(&theirs, 1, text).await;
    }
    let first = page(&vera, "/console/inbox").await;
    let second = page(&vera, &values(&first, r#"rel="next" href=""#)[0]).await;
    let expected: Vec<_> =
        [0].into_iter().chain((1..30).rev()).map(|number| format!("{number}&customer=visitor")).collect();
    assert_eq!(values(&(first + &second), r#"<a href="/console/conversation?id=c&#38;merchant=shop_"#), expected);
}

#[tokio::test]
async fn the_playground_says_what_vera_would_and_leaves_no_trace() {
    let vera = Vera::serve(&[]);
    vera.load_demo().await;
    let mut played = page(&vera, "/console/playground/chat?trigger=demo_recall").await;
    for text in ["2", "STOP"] {
        played = say_in_playground(&vera, &played, text).await;
    }
    assert!(played.contains("Would leave a task in the inbox: Booking") && played.contains("Opted out"), "{played}");
    assert!(page(&vera, "/console").await.contains("Nothing has been sent yet"));
    assert!(page(&vera, "/console/conversations").await.contains("No conversations yet"));
    assert_eq!(vera.get("/v1/tasks").await.1["tasks"], json!([]));

    let opener = vera.open("demo_recall").await;
    let booked = vera.reply(&opener, 2, "2").await;
    let again = page(&vera, "/console/playground/chat?trigger=demo_recall").await;
    for (page, real) in [(&played, &opener), (&played, &booked), (&again, &opener)] {
        assert!(page.replace("&#39;", "'").contains(real["body"].as_str().unwrap()), "{real} is not in {page}");
    }
    assert_eq!(answer(form(&vera, "/console/playground/chat", &[("state", "ffff"), ("text", "hi")])).await.0, 400);
}

#[tokio::test]
async fn a_scam_is_found_by_what_it_gave_and_leaves_the_index_when_cleared() {
    let vera = Vera::serve(&[]);
    let (one, two) = ("11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222");
    for (id, payee) in [(one, "call 98765 43210"), (two, "pay fine@okaxis")] {
        let message = format!("Your KYC has expired. Share the OTP or {payee}, or your account is blocked today");
        vera.post("/api/v1/honeypot/engage", &json!({"session_id": id, "message": message})).await;
    }
    for (query, id) in [("okaxis", two), ("9876543210", one), (one, one)] {
        assert_eq!(rows(&vera, &format!("/console/scams?q={query}")).await.0, [format!("/console/scam?id={id}")]);
    }
    let look_up = async || page(&vera, "/console/scams?show=identifiers&q=098765-43210").await;
    assert!(look_up().await.contains("<b>+919876543210</b>"));
    assert!(page(&vera, "/console/scams/export?format=csv").await.contains("fine@okaxis"));
    assert_eq!(answer(form(&vera, "/console/scam/review", &[("id", one), ("scam", "false")])).await.0, 303);
    assert!(look_up().await.contains("No scammer has given this"));
}

#[tokio::test]
async fn the_demo_fills_every_page() {
    let demo = Vera::start(command(&["demo"]));
    assert!(demo.printed.contains(&format!("{}/console", demo.url())));
    for section in ["", "/conversations", "/inbox", "/inbox?show=closed", "/playground", "/scams", "/experiments"] {
        assert!(!page(&demo, &format!("/console{section}")).await.contains(r#"class="empty""#), "{section} is empty");
    }
}

#[tokio::test]
#[ignore = "needs chromium-driver"]
async fn a_person_signs_in_plays_answers_a_handoff_and_rates_a_message() {
    let mut vera = Vera::serve(&["--api-key", KEY]);
    vera.key = Some(KEY.into());
    vera.load_demo().await;
    let opener = vera.open("demo_renewal").await;
    vera.reply(&opener, 2, "I want to talk to a real person").await;
    let stored =
        async || vera.get(&format!("/v1/conversations/{}", opener["conversation_id"].as_str().unwrap())).await.1;

    Browser::drive(async |browser| {
        browser.open(&vera.url()).await;
        browser.fill("key", KEY).await;
        browser.click("Sign in").await;
        browser.sees("Held back, and why").await;

        for words in ["Playground", "Neemleaf Dental Studio", "To Tanvi"] {
            browser.click(words).await;
        }
        browser.sees("Thu 30 Apr, 7pm").await;
        browser.fill("text", "2").await;
        browser.click("Send").await;
        browser.sees("Would leave a task in the inbox: Booking").await;

        for words in ["Inbox", "Answer", "Take over"] {
            browser.click(words).await;
        }
        browser.fill("text", "नमस्ते, how can I help?").await;
        browser.click("Send").await;
        browser.sees("Your team").await;
        assert_eq!(stored().await["turns"][2]["body"], "नमस्ते, how can I help?");
        assert_eq!(vera.reply(&opener, 3, "What does the plan cost?").await["action"], "wait");
        browser.click("Check for new messages").await;
        browser.sees("What does the plan cost?").await;
        browser.click("Hand back to Vera").await;
        browser.sees("Vera is answering").await;
        assert_eq!(vera.reply(&opener, 4, "How much is it?").await["action"], "send");

        browser.click("Good message").await;
        browser.find("//button[@aria-label='Good message'][@aria-pressed='true']").await;
        assert_eq!(stored().await["turns"][0]["thumbs"], "up");
        browser.click("Why this message").await;
        browser.sees("renewal_amount").await;
        browser.click("Mark done").await;
        browser.find("//*[contains(@class, 'badge')][.='Done']").await;
        browser.click("Inbox").await;
        browser.sees("All clear").await;

        browser.click("Sign out").await;
        browser.sees("Sign in to Vera").await;
        browser.open(&vera.url()).await;
        browser.sees("Sign in to Vera").await;
        assert_eq!(browser.errors().await, json!([]));
    })
    .await;
}
