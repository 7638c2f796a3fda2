//! Who gets in, and what happens when there is no room.

use reqwest::Method;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::harness::{NOW, Vera, answer, eventually};

#[tokio::test]
async fn a_key_guards_every_documented_route_but_health() {
    let mut vera = Vera::serve(&["--api-key=open-sesame"]);
    vera.key = Some("open-sesame".into());
    let (_, api) = vera.get("/openapi.json").await;
    vera.key = Some("open-sesam".into());
    let mut open = Vec::new();
    for (path, operations) in api["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let status = answer(vera.request(method.to_uppercase().parse().unwrap(), path)).await.0;
            assert_eq!(status == 401, operation["security"].is_null(), "{path} answered {status}");
            open.extend((status == 200).then_some(path));
        }
    }
    assert!(open.iter().all(|path| path.contains("health")) && !open.is_empty(), "{open:?}");
    assert_eq!(vera.get("/metrics").await.0, 401);
}

#[tokio::test]
async fn the_openapi_document_says_where_each_parameter_goes() {
    let (_, api) = Vera::serve(&[]).get("/openapi.json").await;
    assert_eq!(api["paths"]["/v1/whatsapp"]["get"]["parameters"][0]["name"], "hub.mode");
    for (path, operations) in api["paths"].as_object().unwrap() {
        let lists = operations.as_object().unwrap().values().filter_map(|operation| operation["parameters"].as_array());
        for parameter in lists.flatten() {
            let is_in_path = path.contains(&format!("{{{}}}", parameter["name"].as_str().unwrap()));
            assert_eq!(parameter["in"] == "path", is_in_path, "{path}: {parameter}");
        }
    }
}

#[tokio::test]
async fn with_no_key_a_foreign_web_page_is_refused() {
    let vera = Vera::serve(&[]);
    let teardown =
        async |name, value: &str| answer(vera.request(Method::POST, "/v1/teardown").header(name, value)).await.0;
    assert_eq!(teardown("origin", "https://shop.example").await, 403);
    assert_eq!(teardown("origin", "null").await, 403);
    assert_eq!(teardown("host", "shop.example:8080").await, 403);
    assert_eq!(teardown("origin", &vera.url()).await, 200);
}

#[tokio::test]
async fn the_challenge_serves_its_six_routes_to_anyone_and_never_opens_the_data_folder() {
    let folder = tempfile::tempdir().unwrap();
    let vera = Vera::serve(&["--challenge", &format!("--data-dir={}", folder.path().display())]);
    assert_eq!(answer(vera.request(Method::POST, "/v1/teardown").header("host", "bot.example")).await.0, 200);
    for path in ["/v1/tasks", "/metrics", "/console", "/api/v1/health"] {
        assert_eq!(vera.get(path).await.0, 404, "{path}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn overload_is_shed_while_health_answers_and_a_slow_client_times_out() {
    let vera = Vera::serve(&["--max-requests=1"]);
    let mut slow = TcpStream::connect(&vera.address).await.unwrap();
    slow.write_all(b"POST /v1/tick HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n")
        .await
        .unwrap();
    // The go-ahead shows that this request now holds the only seat.
    slow.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();

    let tick = async || vera.request(Method::POST, "/v1/tick").json(&json!({"now": NOW})).send().await.unwrap();
    let shed = tick().await;
    assert_eq!((shed.status().as_u16(), shed.headers()["retry-after"].to_str().unwrap()), (503, "1"));
    assert_eq!(vera.get("/v1/healthz").await.0, 200);

    let mut refusal = [0; 12];
    slow.read_exact(&mut refusal).await.unwrap();
    assert_eq!(&refusal, b"HTTP/1.1 408");
    eventually("room", async || tick().await.status().is_success().then_some(())).await;
}
