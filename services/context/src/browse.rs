//! The console's lists. An id is found by its index and anything else by a scan that stops at a fixed amount of work,
//! so a page reads no more records as the store grows.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use vera_domain::{Customer, Loose, Merchant, Trigger, phone, text};
use vera_proto::{
    Background, BrowseRequest, Conversation, ConversationRef, HoneypotSummary, Listed, Listing, Party, Person,
    Recipient, Row, Scope, StoredContext, Task,
};

use crate::{
    Context, Error, erasure, honeypot,
    keys::{self, Place, Table},
    policy,
    store::{Entry, Key, Partition, Range, decode},
    tasks,
};

const PAGE: usize = 25;
/// One request looks at about this many records, and for no longer than this however large they are.
const MOST_RECORDS: usize = 2000;
const LONGEST_SEARCH: Duration = Duration::from_secs(2);
/// How many entries one walk takes from a partition.
const STRIDE: usize = 16;
/// A page's rows are spread over all partitions, so a few from each nearly always fill it.
const FIRST_STRIDE: usize = 5;
const EXCERPT_BYTES: usize = 400;

/// The entries that a list is drawn from.
struct Source {
    /// What their keys start with. Its partition counts only for `Holds::Ledgers`.
    prefix: Key,
    holds: Holds,
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Timeline,
    ConversationIds,
    /// The records of one merchant's recipients, among which are the heads of their conversations.
    Ledgers,
    Tasks,
    Merchants,
    Triggers,
    SessionTimeline,
    Sessions,
}

/// Some entries in order, and the position after which any more are.
type Stretch = (Vec<Entry>, Option<Vec<u8>>);

impl Source {
    fn is_reversed(&self) -> bool {
        matches!(self.holds, Holds::Timeline | Holds::Tasks | Holds::SessionTimeline)
    }

    /// Where a key stands in the list, whichever partition it is in. A cursor is one of these.
    fn position<'a>(&self, key: &'a Key) -> &'a [u8] {
        key.bytes().get(self.prefix.bytes().len()..).unwrap_or_default()
    }

    fn after(&self, partition: Partition, position: &[u8], limit: usize) -> Range {
        let prefix = partition.key().extend(self.prefix.within_partition());
        let (all, last) = (Range::under(prefix.clone(), limit), prefix.extend(position));
        match (self.is_reversed(), position.is_empty()) {
            (true, true) => all.reversed(),
            (true, false) => all.before(last).reversed(),
            (false, true) => all,
            (false, false) => Range { start: last.next(), ..all },
        }
    }
}

impl Context {
    pub(crate) async fn browse(&self, request: BrowseRequest) -> Result<Listing, Error> {
        let (source, query) = match self.by_id(request.listed(), request.query.trim()).await? {
            Some(source) => (source, String::new()),
            None => (everything(request.listed()), text::fold(&request.query)),
        };
        let mut listing = self.sift(&source, &request, &query).await?;
        if source.holds == Holds::Ledgers {
            listing.rows.sort_by_key(|row| row.conversation.as_ref().map(|head| std::cmp::Reverse(head.stored_at)));
        }
        for turn in listing.rows.iter_mut().flat_map(|row| &mut row.session).flat_map(|session| &mut session.turns) {
            turn.message.truncate(turn.message.floor_char_boundary(EXCERPT_BYTES));
            turn.reply.clear();
        }
        Ok(listing)
    }

    /// The entries of the id that was asked for, if there is such an id.
    async fn by_id(&self, listed: Listed, id: &str) -> Result<Option<Source>, Error> {
        if id.is_empty() {
            return Ok(None);
        }
        let Source { prefix, holds } = match everything(listed) {
            Source { holds: Holds::Timeline, .. } => match self.ledgers_of(id).await? {
                Some(prefix) => return Ok(Some(Source { prefix, holds: Holds::Ledgers })),
                None => Source { prefix: Table::ConversationById.at(Partition::FIRST), holds: Holds::ConversationIds },
            },
            Source { holds: Holds::Tasks, .. } => return Ok(None),
            Source { holds: Holds::SessionTimeline, .. } => {
                Source { prefix: Table::Honeypot.at(Partition::FIRST), holds: Holds::Sessions }
            }
            source => source,
        };
        // A plain word is more likely a name than the start of an id.
        let prefix = if id.chars().all(text::is_word_part) { prefix.text(id) } else { prefix.extend(id.as_bytes()) };
        let anywhere = |at: Partition| Range::under(at.key().extend(prefix.within_partition()), 1);
        let found = !self.store.walk_all(anywhere).await?.is_empty();
        Ok(found.then_some(Source { prefix, holds }))
    }

    /// The prefix of the ledgers of a merchant's recipients, or of one customer's.
    async fn ledgers_of(&self, id: &str) -> Result<Option<Key>, Error> {
        let ledgers = keys::ledgers(id);
        if !self.store.walk(&Range::under(ledgers.clone(), 1)).await?.is_empty() {
            return Ok(Some(ledgers));
        }
        let merchant_id = self.merchant_of(id).await?;
        Ok(merchant_id.map(|merchant_id| keys::ledger(&Recipient { merchant_id, customer_id: id.to_owned() })))
    }

    async fn merchant_of(&self, customer_id: &str) -> Result<Option<String>, Error> {
        let customer = self.store.get(keys::context(Scope::Customer, customer_id)).await?.unwrap_or_default();
        Ok(Customer(Loose(&erasure::parse(&customer))).merchant_id().map(str::to_owned))
    }

    async fn sift(&self, source: &Source, request: &BrowseRequest, query: &str) -> Result<Listing, Error> {
        let (started, mut looked_at) = (Instant::now(), 0);
        let (mut rows, mut position) = (Vec::new(), request.cursor.to_vec());
        while looked_at < MOST_RECORDS {
            let (entries, rest) = match source.holds {
                Holds::Ledgers => self.next_heads(source, &position).await?,
                _ if looked_at == 0 => self.next_merged(source, &position, FIRST_STRIDE).await?,
                _ => self.next_merged(source, &position, STRIDE).await?,
            };
            for some in entries.chunks(PAGE + 1) {
                let read = try_join_all(some.iter().map(|entry| self.row(source.holds, entry, request))).await?;
                for ((key, _), row) in some.iter().zip(read) {
                    let row = row
                        .filter(|row| is_listed(row, request.listed()) && (query.is_empty() || mentions(row, query)));
                    if row.is_some() && rows.len() == PAGE {
                        return Ok(Listing { rows, next: position.into(), cut_short: false });
                    }
                    rows.extend(row);
                    position = source.position(key).to_vec();
                }
                if started.elapsed() > LONGEST_SEARCH {
                    return Ok(Listing { rows, next: position.into(), cut_short: true });
                }
                // A search must not keep requests waiting.
                tokio::task::yield_now().await;
            }
            let Some(rest) = rest else { return Ok(Listing { rows, ..Listing::default() }) };
            (position, looked_at) = (rest, looked_at + entries.len().max(STRIDE));
        }
        Ok(Listing { rows, next: position.into(), cut_short: true })
    }

    /// The next entries of all partitions, as far as their merged order is certain.
    async fn next_merged(&self, source: &Source, position: &[u8], stride: usize) -> Result<Stretch, Error> {
        let ranges: Vec<_> = Partition::all().map(|at| source.after(at, position, stride)).collect();
        let pages = try_join_all(ranges.iter().map(|range| self.store.walk(range))).await?;
        let order = |one: &[u8], other: &[u8]| if source.is_reversed() { other.cmp(one) } else { one.cmp(other) };
        // A page may be a little short and still not the last, when entries were deleted during its walk.
        let unfinished = pages.iter().filter(|page| page.len() > stride / 2).filter_map(|page| page.last());
        let horizon = unfinished.map(|(key, _)| source.position(key).to_vec()).min_by(|one, other| order(one, other));
        let mut entries = pages.concat();
        entries.retain(|(key, _)| horizon.as_ref().is_none_or(|horizon| order(source.position(key), horizon).is_le()));
        entries.sort_by(|(one, _), (other, _)| order(source.position(one), source.position(other)));
        Ok((entries, horizon))
    }

    /// The next heads of one recipient's conversations, stepping over the rest of their ledger.
    async fn next_heads(&self, source: &Source, position: &[u8]) -> Result<Stretch, Error> {
        let rest = source.after(source.prefix.partition(), position, 1);
        let Some((first, _)) = self.store.walk(&rest).await?.pop() else { return Ok((Vec::new(), None)) };
        let mut ids = first.texts(keys::TABLE_BYTES);
        let recipient =
            Recipient { merchant_id: ids.next().unwrap_or_default(), customer_id: ids.next().unwrap_or_default() };
        let heads = Range::under(keys::conversations(&recipient), PAGE + 1);
        let heads = self.store.walk(&Range { start: heads.start.clone().max(first.clone()), ..heads }).await?;
        let last =
            heads.last().map_or_else(|| keys::after_ledger(&recipient).max(first.clone()), |(key, _)| key.clone());
        Ok((heads, Some(source.position(&last).to_vec())))
    }

    /// Nothing when the record has gone, or is not the merchant's that was asked for.
    async fn row(&self, holds: Holds, (key, value): &Entry, request: &BrowseRequest) -> Result<Option<Row>, Error> {
        let conversation = match holds {
            Holds::Ledgers => decode(value)?,
            Holds::Timeline => self.store.get(Place::of(&decode::<ConversationRef>(value)?).head()).await?,
            Holds::Tasks => {
                let task: Task = decode(value)?.unwrap_or_default();
                let place = Place::of(&task.conversation);
                // The inbox shows nothing of the conversation, but a search looks into it.
                let conversation = if request.query.is_empty() { None } else { self.store.get(place.head()).await? };
                let party = self.party(place.recipient).await?;
                return Ok(Some(Row { party: Some(party), conversation, task: Some(task), session: None }));
            }
            Holds::ConversationIds => {
                let id = key.texts(keys::TABLE_BYTES).next().unwrap_or_default();
                self.store.get(Place { id: &id, recipient: &decode(value)?.unwrap_or_default() }.head()).await?
            }
            Holds::Merchants => {
                let merchant: StoredContext = decode(value)?.unwrap_or_default();
                let merchant_id = merchant.document.as_ref().map(|document| document.id.clone()).unwrap_or_default();
                let owner = Recipient { merchant_id, ..Recipient::default() };
                let person = self.store.get(keys::person(&owner)).await?;
                return Ok(Some(Row { party: Some(describe(&owner, Some(merchant), None, person)), ..Row::default() }));
            }
            Holds::Sessions => return Ok(Some(Row { session: decode(value)?, ..Row::default() })),
            Holds::SessionTimeline => {
                let id = decode::<HoneypotSummary>(value)?.unwrap_or_default().id;
                let session = self.store.get(honeypot::session_key(&id)).await?;
                return Ok(session.map(|session| Row { session: Some(session), ..Row::default() }));
            }
            Holds::Triggers => self.would_open(decode(value)?.unwrap_or_default(), &request.merchant_id).await?,
        };
        let Some(conversation) = conversation else { return Ok(None) };
        let party = self.party(Place::of(&conversation.reference).recipient).await?;
        Ok(Some(Row { party: Some(party), conversation: Some(conversation), ..Row::default() }))
    }

    async fn would_open(&self, stored: StoredContext, wanted_merchant: &str) -> Result<Option<Conversation>, Error> {
        let json = erasure::parse(&stored);
        let trigger = Trigger(Loose(&json));
        let customer_id = trigger.customer_id().unwrap_or_default().to_owned();
        let merchant_id = match trigger.merchant_id() {
            Some(id) => id.to_owned(),
            None => self.merchant_of(&customer_id).await?.unwrap_or_default(),
        };
        Ok((wanted_merchant.is_empty() || wanted_merchant == merchant_id).then(|| Conversation {
            reference: Some(Place { id: "", recipient: &Recipient { merchant_id, customer_id } }.reference()),
            trigger_id: stored.document.unwrap_or_default().id,
            kind: trigger.kind().to_owned(),
            ..Conversation::default()
        }))
    }

    async fn party(&self, recipient: &Recipient) -> Result<Party, Error> {
        let mut keys = vec![keys::context(Scope::Merchant, &recipient.merchant_id), keys::person(recipient)];
        keys.extend(recipient.is_customer().then(|| keys::context(Scope::Customer, &recipient.customer_id)));
        let mut stored = self.store.read(&keys).await?.into_iter();
        let [merchant, person, customer] = std::array::from_fn(|_| stored.next().flatten());
        Ok(describe(recipient, decode(&merchant)?, decode(&customer)?, decode(&person)?))
    }

    pub(crate) async fn get_background(&self, reference: ConversationRef) -> Result<Background, Error> {
        let (place, mut keys) = (Place::of(&reference), Vec::new());
        for (_, id) in self.store.walk(&Range::under(place.tasks(), PAGE).reversed()).await? {
            let id: String = decode(&id)?.unwrap_or_default();
            keys.extend([Table::OpenTask, Table::ClosedTask].map(|table| tasks::key(table, &id)));
        }
        let stored = if keys.is_empty() { Vec::new() } else { self.store.read(&keys).await? };
        let tasks = stored.iter().filter_map(|task| decode(task).transpose()).collect::<Result<_, _>>()?;
        Ok(Background { party: Some(self.party(place.recipient).await?), tasks })
    }
}

fn everything(listed: Listed) -> Source {
    let (prefix, holds) = match listed {
        Listed::OpenTasks => (Table::OpenTask.at(Partition::FIRST), Holds::Tasks),
        Listed::ClosedTasks => (Table::ClosedTask.at(Partition::FIRST), Holds::Tasks),
        Listed::Merchants => (keys::contexts(Partition::FIRST, Scope::Merchant), Holds::Merchants),
        Listed::Triggers => (keys::contexts(Partition::FIRST, Scope::Trigger), Holds::Triggers),
        Listed::Scams => (honeypot::timeline(Partition::FIRST, true), Holds::SessionTimeline),
        Listed::Innocents => (honeypot::timeline(Partition::FIRST, false), Holds::SessionTimeline),
        _ => (Table::Timeline.at(Partition::FIRST), Holds::Timeline),
    };
    Source { prefix, holds }
}

fn describe(
    recipient: &Recipient,
    merchant: Option<StoredContext>,
    customer: Option<StoredContext>,
    person: Option<Person>,
) -> Party {
    let [merchant, customer] = [merchant, customer].map(|stored| erasure::parse(&stored.unwrap_or_default()));
    let (merchant, person) = (Merchant(Loose(&merchant)), person.unwrap_or_default());
    let record = if recipient.is_customer() { Loose(&customer) } else { merchant.0 };
    let place = ["locality", "city"].into_iter().filter_map(|part| merchant.get("identity").get(part).text());
    Party {
        recipient: Some(recipient.clone()),
        merchant_name: merchant.name().unwrap_or_default().to_owned(),
        customer_name: Customer(Loose(&customer)).name().unwrap_or_default().to_owned(),
        place: place.collect::<Vec<_>>().join(", "),
        category_slug: merchant.category_slug().unwrap_or_default().to_owned(),
        phone: phone::of(record).map(|digits| format!("+{digits}")).unwrap_or_default(),
        opted_out: policy::has_opted_out(&person),
        taken_over: person.taken_over,
    }
}

fn is_listed(row: &Row, listed: Listed) -> bool {
    match listed {
        Listed::RepliedConversations => row.conversation.as_ref().is_some_and(|head| head.replied),
        Listed::AcceptedConversations => row.conversation.as_ref().is_some_and(|head| head.accepted),
        Listed::OptedOutConversations => row.conversation.as_ref().is_some_and(|head| head.opted_out),
        Listed::TakenOverConversations => row.party.as_ref().is_some_and(|party| party.taken_over),
        _ => true,
    }
}

/// Whether every word of the folded query is in the row's names, ids, topic, latest lines, task or session.
fn mentions(row: &Row, query: &str) -> bool {
    let mut texts = Vec::new();
    if let Some(party) = &row.party {
        texts.extend([&party.merchant_name, &party.customer_name, &party.place, &party.category_slug, &party.phone]);
        texts.extend(party.recipient.iter().flat_map(|recipient| [&recipient.merchant_id, &recipient.customer_id]));
    }
    if let Some(task) = &row.task {
        texts.extend([&task.id].into_iter().chain(task.request.iter().map(|request| &request.detail)));
    }
    if let Some(head) = &row.conversation {
        texts.extend([&head.kind, &head.trigger_id]);
        texts.extend(head.thread.iter().flat_map(|thread| &thread.recent).map(|line| &line.text));
    }
    if let Some(session) = &row.session {
        texts.extend([&session.id].into_iter().chain(session.finding.iter().map(|finding| &finding.scam_type)));
        texts.extend(session.identifiers().iter().map(|identifier| &identifier.value));
        texts.extend(session.turns.iter().map(|turn| &turn.message));
    }
    let texts: Vec<_> = texts.into_iter().map(|text| text::fold(text)).collect();
    query.split_whitespace().all(|word| texts.iter().any(|text| text.contains(word)))
}
