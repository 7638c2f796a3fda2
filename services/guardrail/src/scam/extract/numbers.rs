//! Tells phones and bank accounts from each other, and from UTRs, order numbers, cards and amounts.

use std::ops::RangeInclusive;

use vera_proto::IdentifierKind::{BankAccount, IfscCode, PhoneNumber};

use super::{CERTAIN, Found, GUESSED, LIKELY, tokens::Token};

const ACCOUNT_DIGITS: RangeInclusive<usize> = 9..=18;
/// How many words away a label may stand.
const REACH: usize = 5;

#[rustfmt::skip]
const ACCOUNT_WORDS: &[&str] = &[
    "account", "accounts", "acct", "acc", "ac", "accno", "acno", "acount", "khata", "khate", "khaata", "khaate",
    "beneficiary", "खाता", "खाते", "अकाउंट", "एकाउंट",
];
#[rustfmt::skip]
const PHONE_WORDS: &[&str] = &[
    "call", "phone", "mobile", "mob", "ph", "tel", "whatsapp", "contact", "helpline", "dial", "sms", "ring", "sampark",
    "landline", "gpay", "phonepe", "paytm", "कॉल", "फोन", "मोबाइल", "संपर्क", "व्हाट्सएप", "हेल्पलाइन",
];
#[rustfmt::skip]
const REFERENCE_WORDS: &[&str] = &[
    "utr", "rrn", "ref", "refno", "reference", "txn", "transaction", "order", "otp", "code", "pin", "awb", "tracking",
    "consignment", "shipment", "docket", "pnr", "ticket", "invoice", "receipt", "aadhaar", "aadhar", "adhar", "card",
    "consumer", "policy", "case", "complaint", "fir", "id", "booking", "imei", "uan", "challan", "application",
    "coupon", "badge", "meter", "serial", "ऑर्डर", "आर्डर", "ओटीपी", "आधार", "कार्ड", "संदर्भ", "यूटीआर", "उपभोक्ता",
    "शिकायत", "कोड", "केस", "ट्रांजैक्शन", "लेनदेन", "आईडी", "पॉलिसी", "टिकट",
];
/// Words that may stand between a label and its number.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "no", "number", "num", "nos", "is", "was", "my", "your", "our", "this", "hai", "ka", "ki", "ye", "yeh", "नंबर",
    "संख्या", "है", "का", "की", "क्रमांक", "सं",
];
#[rustfmt::skip]
const BANKING_WORDS: &[&str] = &[
    "bank", "transfer", "deposit", "neft", "imps", "rtgs", "send", "pay", "bhejo", "jama", "बैंक", "जमा", "ट्रांसफर",
    "भेजें",
];

const POSTPOSITIONS: &[&str] = &["par", "pe", "पर", "पे"];

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Account,
    /// An account is spoken of, but not right before the number: "account blocked, 98... is our helpline".
    DistantAccount,
    Phone,
    Reference,
}

pub fn is_reference_word(word: &str) -> bool {
    REFERENCE_WORDS.contains(&word)
}

/// An Indian mobile number in its canonical form, from digits with or without 91 or 0 in front.
pub fn mobile(digits: &str) -> Option<String> {
    national(digits).filter(|number| number.starts_with(['6', '7', '8', '9'])).map(|number| format!("+91{number}"))
}

fn national(digits: &str) -> Option<&str> {
    let (prefix, number) = digits.split_at_checked(digits.len().checked_sub(10)?)?;
    let plain = number.bytes().all(|byte| byte.is_ascii_digit()) && !number.starts_with('0');
    (plain && matches!(prefix, "" | "0" | "91" | "091" | "0091" | "910")).then_some(number)
}

pub fn read(tokens: &[Token], found: &mut Found) {
    let banking = found.has(IfscCode)
        || tokens.iter().any(|token| BANKING_WORDS.contains(&&*token.text) || ACCOUNT_WORDS.contains(&&*token.text));
    let (mut start, mut carried) = (0, None);
    while let Some(first) = tokens.get(start) {
        let (before, from) = tokens.split_at(start);
        if !first.is_number() || is_amount_or_code(before, first) {
            carried = carried.filter(|_| matches!(&*first.text, "or" | "and" | "ya" | "aur" | "या" | "और"));
            start += 1;
            continue;
        }
        let label = carried.or_else(|| label_before(before));
        let (digits, count) = extent(from, label);
        let label = match label {
            None | Some(Label::DistantAccount) => label_after(&from[count..]).or(label),
            // "Receipt 98... pe WhatsApp karo" is about the phone.
            Some(Label::Reference) if from.get(count).is_some_and(|next| POSTPOSITIONS.contains(&&*next.text)) => {
                label_after(&from[count..]).or(label)
            }
            label => label,
        };
        let number = Number { digits, groups: &from[..count], label };
        number.classify(banking || tokens.len() <= count + 3, found);
        carried = label.filter(|label| matches!(label, Label::Phone | Label::Reference) && number.digits.len() >= 9);
        // A foreign number is skipped whole; anything else too short may be a count in front of a real number.
        start += if number.digits.len() >= 9 { count } else { 1 };
    }
}

/// "Rs 5000", or the digits of "N3621840917" and "XX4417".
fn is_amount_or_code(before: &[Token], number: &Token) -> bool {
    let previous = before.last().map_or("", |token| &*token.text);
    let glued = number.gap.is_empty() && !previous.is_empty() && previous.is_ascii();
    number.gap.trim_end().ends_with(['₹', '$', '*']) && number.text.len() < 9
        || matches!(previous, "rs" | "inr" | "रु")
        || (glued && !matches!(label_of(previous), Some(Label::Account | Label::Phone)) && previous != "no")
}

/// The digits of the number that starts here, and how many groups they are written in.
fn extent(from: &[Token], label: Option<Label>) -> (String, usize) {
    let run = 1 + from.iter().skip(1).take(20).take_while(|token| token.is_number() && token.continues()).count();
    let joined = |count: usize| from[..count].iter().map(|token| &*token.text).collect::<String>();
    let length = |index: usize| from[index].text.len();
    if length(0) >= 9 {
        return (joined(1), 1);
    }
    // Groups of four are an account, a card or an Aadhaar number, and never hide a phone.
    let in_fours = run >= 3 && (0..3).all(|index| length(index) == 4);
    let phone = (2..=run)
        .rev()
        .find(|count| mobile(&joined(*count)).is_some() && (from[0].text == "91" || *count == run))
        .or_else(|| (2..run).find(|count| mobile(&joined(*count)).is_some() && length(*count) > 1));
    let count = match phone {
        Some(count) if from[0].gap.ends_with('+') => count,
        Some(count) if label != Some(Label::Account) && !in_fours => count,
        _ if from[0].gap.ends_with('+') => run,
        _ => (1..run).find(|index| length(*index) >= 9).unwrap_or(run),
    };
    (joined(count), count)
}

fn label_of(word: &str) -> Option<Label> {
    let lists = [(ACCOUNT_WORDS, Label::Account), (PHONE_WORDS, Label::Phone), (REFERENCE_WORDS, Label::Reference)];
    lists.into_iter().find(|(words, _)| words.contains(&word)).map(|(_, label)| label)
}

/// The nearest label in the same sentence. A reference word counts only right next to its number: in "share the OTP
/// on 98...", the number is a phone.
fn label_before(before: &[Token]) -> Option<Label> {
    let mut adjacent = true;
    for (index, token) in before.iter().enumerate().rev().take(REACH) {
        let slashed = token.text == "c" && index > 0 && before[index - 1].text == "a";
        match label_of(&token.text).or(slashed.then_some(Label::Account)) {
            Some(Label::Reference) if !adjacent => {}
            Some(Label::Account) if !adjacent => return Some(Label::DistantAccount),
            Some(label) => return Some(label),
            None if token.is_number() && token.text.len() >= 9 => return None,
            None => {}
        }
        let filler = FILLERS.contains(&&*token.text);
        adjacent &= filler;
        if token.gap.contains(['.', '!', '?', '।']) && !filler {
            return None;
        }
    }
    None
}

/// Hindi puts the label after the number ("... खाते में"), and so does "... is your order number".
fn label_after(after: &[Token]) -> Option<Label> {
    let mut words = after.iter().take(4).take_while(|token| token.gap == " ").map(|token| &*token.text);
    words
        .find(|word| !FILLERS.contains(word) && !POSTPOSITIONS.contains(word) && !matches!(*word, "the" | "इस"))
        .and_then(label_of)
}

struct Number<'a> {
    digits: String,
    groups: &'a [Token<'a>],
    label: Option<Label>,
}

impl Number<'_> {
    /// `expected` says that the message is about a payment, or is little more than this number.
    fn classify(&self, expected: bool, found: &mut Found) {
        let digits = self.digits.as_str();
        let international = self.groups.iter().take(1).any(|first| first.gap.trim_end().ends_with('+'));
        let account_sized = ACCOUNT_DIGITS.contains(&digits.len());
        let any_phone = national(digits).filter(|_| digits.len() > 10).map(|number| format!("+91{number}"));
        let (kind, value, confidence) = match (self.label, mobile(digits), any_phone) {
            (_, _, Some(phone)) if international && digits.starts_with("91") => (PhoneNumber, phone, CERTAIN),
            _ if international => return,
            (Some(Label::Reference), ..) => return,
            (Some(Label::Account), Some(_), _) if digits.len() == 10 => (BankAccount, digits.to_owned(), GUESSED),
            (Some(Label::Account), ..) if account_sized => (BankAccount, digits.to_owned(), CERTAIN),
            (Some(Label::Phone), Some(phone), _) => (PhoneNumber, phone, CERTAIN),
            (Some(Label::Phone), _, Some(landline)) => (PhoneNumber, landline, LIKELY),
            (None | Some(Label::DistantAccount), Some(_), _)
                if digits.len() == 12 && self.groups.len() == 1 && found.has(IfscCode) =>
            {
                (BankAccount, digits.to_owned(), GUESSED)
            }
            (_, Some(phone), _) => (PhoneNumber, phone, LIKELY),
            _ if !account_sized || self.is_something_else() => return,
            (Some(Label::DistantAccount), ..) => (BankAccount, digits.to_owned(), LIKELY),
            _ if found.has(IfscCode) => (BankAccount, digits.to_owned(), LIKELY),
            (None, ..) if expected => (BankAccount, digits.to_owned(), GUESSED),
            _ => return,
        };
        found.add(kind, value, confidence);
    }

    /// A toll-free number, a card, or a date and a time.
    fn is_something_else(&self) -> bool {
        let toll_free = ["1800", "1860"].iter().any(|start| self.digits.starts_with(start)) && self.digits.len() <= 11;
        let card = self.groups.len() == 4 && self.digits.len() == 16;
        let dated = self.groups.iter().rev().skip(1).any(|group| group.text.len() == 2);
        toll_free || card || dated
    }
}
