//! The time to screen one message.

use divan::{Bencher, black_box};
use vera_guardrail::scam::Screen;
use vera_proto::Suspect;

const MESSAGES: [(&str, &str); 4] = [
    ("reply", "Yes please, send me the draft"),
    (
        "sms",
        "Dear customer, your bank account will be blocked today. Update your PAN at http://kyc-renew.example.top/pan \
         or call 9123405678 immediately. Thank you",
    ),
    (
        "alert",
        "Rs 1,250.00 debited from A/c XX4417 on 12-12-26 to Gupta Stores. Ref 634718290551. Not you? Call 18001234",
    ),
    ("hindi", "प्रिय ग्राहक, आपका खाता आज बंद हो जाएगा। केवाईसी के लिए तुरंत 9123405678 पर कॉल करें।"),
];

fn main() {
    divan::main();
}

#[divan::bench(args = MESSAGES.map(|(name, _)| name))]
fn detect(bencher: Bencher, name: &str) {
    time(bencher, name, false);
}

#[divan::bench(args = MESSAGES.map(|(name, _)| name))]
fn detect_and_extract(bencher: Bencher, name: &str) {
    time(bencher, name, true);
}

#[expect(clippy::unwrap_used, reason = "a benchmark cannot go on without its model")]
fn time(bencher: Bencher, name: &str, extract: bool) {
    let screen = Screen::built_in().unwrap();
    let (_, text) = MESSAGES.iter().find(|(known, _)| *known == name).unwrap();
    let suspect = Suspect { text: text.to_string(), extract, ..Suspect::default() };
    screen.screen(&suspect);
    bencher.bench(|| screen.screen(black_box(&suspect)));
}
