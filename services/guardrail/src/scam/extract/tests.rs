//! Properties of the extractor. Its worked cases are in the scam suite of `vera eval`.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use vera_proto::{IdentifierKind::*, Suspect};

use super::*;
use crate::scam::Screen;

const DIGIT_NAMES: [&str; 10] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

fn found(text: &str) -> Vec<(IdentifierKind, String)> {
    identifiers(text).into_iter().map(|identifier| (identifier.kind(), identifier.value)).collect()
}

/// The digits in one of the ways that people write them.
fn written(digits: &str, style: usize) -> String {
    let values = || digits.bytes().map(|digit| digit - b'0');
    let grouped = |size, gap| digits.as_bytes().chunks(size).map(String::from_utf8_lossy).collect::<Vec<_>>().join(gap);
    match style {
        0 => digits.to_owned(),
        1 => grouped(5, " "),
        2 => grouped(4, "-"),
        3 => grouped(1, " "),
        4 => values().filter_map(|value| char::from_u32('०' as u32 + u32::from(value))).collect(),
        _ => values().map(|value| DIGIT_NAMES[usize::from(value)]).collect::<Vec<_>>().join(" "),
    }
}

#[test]
fn each_payment_link_gives_its_payee_if_that_is_one_id() {
    let links = ["a1@ybl&am=5,", "w%40k@ybl ", "x@. ", "@ybl ", "b2%40axl."].map(|rest| format!("upi://pay?pa={rest}"));
    assert_eq!(found(&links.concat()), [(UpiId, "a1@ybl".into()), (UpiId, "b2@axl".into())]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_identifier_is_found_in_any_order_and_any_writing(
        phone in "[6-9][0-9]{9}",
        account in "[0-9]{11,16}",
        ifsc in "(SBIN|HDFC|UTIB)0[0-9]{6}",
        upi in "[a-z]{3,8}[._]?[0-9]{1,4}@(ybl|okaxis|paytm)",
        site in "[a-z]{4,9}-[a-z]{3}\\.(xyz|top|in)",
        prefix in select(vec!["", "+91 ", "+91-"]),
        style in 0..6_usize,
        order in Just([0, 1, 2, 3, 4]).prop_shuffle(),
    ) {
        let parts = [
            format!("UPI {}", upi.to_uppercase()),
            format!("a/c no. {}", written(&account, style)),
            format!("IFSC {}", ifsc.to_lowercase()),
            format!("call {prefix}{}", written(&phone, style)),
            format!("open hxxps://{}/Go", site.replace('.', "[.]")),
        ];
        let mut found = found(&order.map(|index| parts[index].as_str()).join(", "));
        found.sort();
        prop_assert_eq!(found, [
            (UpiId, upi),
            (BankAccount, account),
            (IfscCode, ifsc),
            (PhoneNumber, format!("+91{phone}")),
            (PhishingLink, format!("https://{site}/Go")),
        ]);
    }

    #[test]
    fn references_and_mail_addresses_are_never_identifiers(
        label in select(vec!["UTR", "order no.", "Ref:", "OTP is", "transaction id", "ऑर्डर नंबर"]),
        number in "[0-9]{6,16}",
        mail in "[a-z]{3,8}[0-9]{0,10}@(gmail\\.com|paytm\\.com|sbi\\.co\\.in)",
        style in 0..6_usize,
    ) {
        prop_assert_eq!(found(&format!("Bank transfer done, {label} {}. Write to {mail}", written(&number, style))), []);
    }

    #[test]
    fn no_text_breaks_the_screen(
        text in "(upi://|pa=|https?://|www|\\.|\\.\\.|com|@| at | dot |/|:|\\+|-| |[0-9]{1,5}|[a-zA-Z]|sbin|double|एक|\\PC){0,40}",
    ) {
        let suspect = Suspect { earlier: vec![text.clone()], text, extract: true };
        let screening = Screen::built_in().unwrap().screen(&suspect);
        prop_assert!((0.0..=1.0).contains(&screening.confidence));
        prop_assert!(screening.identifiers.iter().all(|one| !one.value.is_empty() && one.value.is_ascii()));
    }
}
