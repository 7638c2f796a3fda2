//! Finds links, and judges where they really point. Nothing here opens one.

use std::{collections::HashSet, net::Ipv4Addr, ops::Range, sync::LazyLock};

use super::asset_lines;

/// Only vetted bodies can register a name under these.
const VETTED_SUFFIXES: &[&str] =
    &["gov.in", "nic.in", "bank.in", "fin.in", "ac.in", "edu.in", "gov", "edu", "gov.uk", "sbi", "google"];
/// Hosts of official brands on which anyone can publish a page or a group.
const OPEN_HOSTS: &[&str] = &["docs.google.com", "sites.google.com", "drive.google.com", "forms.gle"];
const CHAT_HOSTS: &[&str] = &["wa.me", "wa.link", "chat.whatsapp.com", "api.whatsapp.com", "t.me", "telegram.me"];
#[rustfmt::skip]
const SHORTENERS: &[&str] = &[
    "bit.ly", "bit.do", "tinyurl.com", "tiny.cc", "t.co", "t.ly", "goo.gl", "cutt.ly", "rb.gy", "is.gd", "ow.ly",
    "shorturl.at", "rebrand.ly", "s.id", "qrco.de", "lnkd.in", "surl.li", "onelink.me",
];
/// Endings that are cheap to register and rare in honest messages.
const CHEAP_ENDINGS: &[&str] = &[
    "xyz", "top", "tk", "ml", "ga", "cf", "gq", "icu", "buzz", "cyou", "sbs", "cfd", "vip", "cc", "pw", "ru", "cn",
    "site", "online", "info", "biz", "club", "click", "link", "live", "shop", "store", "website", "win", "work", "apk",
];
/// With the cheap ones, the endings that make a bare name a link. Others may be a full stop with no space after it.
const COMMON_ENDINGS: &[&str] = &["com", "net", "org", "in", "co", "io", "app", "uk", "sbi"];
/// What a look-alike host borrows to seem official.
#[rustfmt::skip]
const BORROWED_WORDS: &[&str] = &[
    "sbi", "yono", "hdfc", "icici", "axis", "kotak", "pnb", "paytm", "phonepe", "bank", "rbi", "gov", "kyc", "amazon",
    "flipkart", "indiapost", "usps", "netflix", "paypal", "verif", "secur", "login", "update", "reward", "refund",
    "claim", "prize", "alert", "support",
];

static OFFICIAL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    asset_lines(include_str!("../../assets/scam/official_domains.txt")).flat_map(str::split_whitespace).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Official,
    Chat,
    Shortened,
    /// A look-alike name, a cheap ending, a bare address or an app file.
    Suspicious,
    Unknown,
}

#[derive(Debug)]
pub struct Link {
    pub place: Range<usize>,
    /// Where the path starts.
    pub path: usize,
    pub destination: Destination,
}

/// The links of a text from `disguise::restore`, in order.
pub fn find(text: &str) -> Vec<Link> {
    let (mut links, mut from) = (Vec::<Link>::new(), 0);
    while let Some(dot) = text[from..].find('.').map(|dot| dot + from) {
        let start = text[from..dot].trim_end_matches(is_host_part).len() + from;
        let end = text.len() - text[dot..].trim_start_matches(is_host_part).len();
        let link = read(text, links.last().map_or(0, |last| last.place.end), start..end);
        from = link.as_ref().map_or(end, |link| link.place.end.max(end));
        links.extend(link);
    }
    links
}

/// The link around a run of host characters, if it is one. It starts no earlier than `from`.
fn read(text: &str, from: usize, run: Range<usize>) -> Option<Link> {
    let before = &text[from..run.start];
    let scheme = ["https://", "http://", "https:/", "http:/"].into_iter().find(|scheme| ends_with(before, scheme));
    // "Click here...name.com" starts after the dots, and "name.com.Thanks" ends before the last word.
    let written = text[run.clone()].trim_end_matches(['.', '-']);
    let written = written.rsplit("..").next()?.trim_start_matches(['.', '-']);
    let start = written.as_ptr().addr() - text.as_ptr().addr();
    let written = match written.rsplit_once('.')? {
        (host, word) if host.contains('.') && is_capitalised(word) && !text[run.end..].starts_with('/') => host,
        _ => written,
    };
    let path = start + written.len();
    let rest = &text[path..];
    if scheme.is_none() && (before.ends_with('@') || rest.starts_with('@')) {
        return None;
    }
    let tail = tail(rest);
    let lower = format!("{written}{tail}").to_ascii_lowercase();
    // In "https://bank.example@evil.example" the browser goes to what follows the sign.
    let authority = lower.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = authority.split(':').next()?;
    let (name, ending) = host.rsplit_once('.')?;
    let registered = psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known());
    let reads_on = ending == "in" && [" the ", " a ", " my ", " your "].iter().any(|word| rest.starts_with(word));
    let is_link = scheme.is_some()
        || (host.parse::<Ipv4Addr>().is_ok() && !tail.is_empty())
        || (registered && (name.starts_with("www.") || tail.len() > 1 || name.contains('-')))
        || (is_usual(ending) && !reads_on && name.len() > 2 && !written.rsplit('.').next().is_some_and(is_capitalised));
    let worded = scheme.is_some() || !tail.is_empty() || name.contains(|letter: char| letter.is_ascii_alphabetic());
    let place = scheme.map_or(start, |scheme| run.start - scheme.len())..path + tail.len();
    (is_link && worded).then(|| Link { place, path, destination: destination(host, ending, &lower) })
}

/// The port, path and query, without the sentence's own punctuation.
fn tail(rest: &str) -> &str {
    let continues = match rest.as_bytes() {
        [b'/' | b'@', ..] => true,
        [b':', next, ..] => next.is_ascii_digit(),
        [b'?' | b'#', next, ..] => next.is_ascii_alphanumeric(),
        _ => false,
    };
    let end = rest.find(|letter: char| !letter.is_ascii_graphic() || "<>\"|,()[]".contains(letter));
    if continues {
        rest[..end.unwrap_or(rest.len())].trim_end_matches(['.', '!', '?', ';', ':', '\'', '*'])
    } else {
        ""
    }
}

fn destination(host: &str, ending: &str, whole: &str) -> Destination {
    let host = host.trim_start_matches("www.");
    let mut parents = std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1));
    if CHAT_HOSTS.contains(&host) {
        Destination::Chat
    } else if SHORTENERS.contains(&host) || OPEN_HOSTS.contains(&host) {
        Destination::Shortened
    } else if parents.any(|name| OFFICIAL.contains(name) || VETTED_SUFFIXES.contains(&name)) {
        Destination::Official
    } else if CHEAP_ENDINGS.contains(&ending)
        || host.parse::<Ipv4Addr>().is_ok()
        || whole.ends_with(".apk")
        || BORROWED_WORDS.iter().any(|word| host.contains(word))
        || psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.typ() == Some(psl::Type::Private))
    {
        Destination::Suspicious
    } else {
        Destination::Unknown
    }
}

fn is_usual(ending: &str) -> bool {
    COMMON_ENDINGS.contains(&ending) || (ending != "apk" && CHEAP_ENDINGS.contains(&ending))
}

fn is_host_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '-')
}

fn is_capitalised(word: &str) -> bool {
    matches!(word.as_bytes(), [first, second, ..] if first.is_ascii_uppercase() && second.is_ascii_lowercase())
}

fn ends_with(text: &str, end: &str) -> bool {
    text.len().checked_sub(end.len()).is_some_and(|start| text.as_bytes()[start..].eq_ignore_ascii_case(end.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::{Destination::*, *};

    #[test]
    fn a_link_is_judged_by_its_real_host() {
        for (link, destination) in [
            ("https://retail.onlinesbi.sbi/login", Official),
            ("cybercrime.gov.in", Official),
            ("https://hdfcbank.com.account-check.example/in", Suspicious),
            ("https://hdfcbank.com@example.top/x", Suspicious),
            ("http://203.0.113.9:81/pay", Suspicious),
            ("anything.web.app", Suspicious),
            ("chat.whatsapp.com/Ab12", Chat),
            ("bit.ly/3xYz", Shortened),
            ("www.example.org", Unknown),
        ] {
            let text = format!("See...{link}. Thanks");
            let found: Vec<_> = find(&text).into_iter().map(|link| (&text[link.place], link.destination)).collect();
            assert_eq!(found, [(link, destination)]);
        }
    }

    #[test]
    fn missing_spaces_amounts_and_addresses_are_not_links() {
        for text in [
            "done.In the evening",
            "home.in the evening",
            "ok.so what",
            "Rs.500.00",
            "a.b@example.com",
            "ravi.shop@ybl",
            "1.5GB/day",
        ] {
            assert!(find(text).is_empty(), "{text}");
        }
    }
}
