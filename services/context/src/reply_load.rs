//! The first half of a reply: who wrote, and about what.

use futures_util::future::try_join3;
use vera_domain::{Customer, Loose, Trigger};
use vera_proto::{Case, Conversation, LoadReplyRequest, LoadReplyResponse, Person, Recipient, Scope, StoredContext};
use vera_runtime::situation;

use crate::{
    Context, Error,
    keys::{self, Place},
    policy::{self, Freshness},
    store::{Range, decode},
};

impl Context {
    pub(crate) async fn load_reply(&self, mut request: LoadReplyRequest) -> Result<LoadReplyResponse, Error> {
        let recipient = self.sender(&request).await?;
        let place = Place { id: &request.conversation_id, recipient: &recipient };
        let keys = [keys::person(&recipient), place.head(), keys::context(Scope::Merchant, &recipient.merchant_id)];
        let [person, head, merchant] = self.store.read_array(&keys).await?;
        let (person, head) = (decode::<Person>(&person)?.unwrap_or_default(), decode::<Conversation>(&head)?);
        let merchant = decode::<StoredContext>(&merchant)?.and_then(|merchant| merchant.document);

        // These three need nothing from each other, so on Redis they share a trip.
        let has_turns = head.is_some();
        let retry = async { if has_turns { self.store.get(place.retry(request.retry_key)).await } else { Ok(None) } };
        let batch =
            self.batch(request.now, vec![Case { merchant, inbound: request.inbound.take(), ..Case::default() }]);
        let topic = async {
            let mut conversation = match head {
                Some(conversation) => conversation,
                None => self.continuing(place, &person).await?,
            };
            let (case, _) = self.case_without_merchant(&mut conversation, &person, request.now).await?;
            Ok((case, conversation))
        };
        let (retry, mut cases, (case, conversation)) = try_join3(retry, batch, topic).await?;
        if let Some(number) = retry {
            return Ok(LoadReplyResponse { answered: self.store.get(place.turn(number)).await?, ..Default::default() });
        }
        let Case { merchant, category, inbound, .. } = cases.items.pop().unwrap_or_default();
        cases.items.push(Case { merchant, category, inbound, ..case });
        Ok(LoadReplyResponse { answered: None, cases: Some(cases), conversation: Some(conversation) })
    }

    /// Fills in the ids that the caller left out. Someone who cannot be identified is known by the conversation, so
    /// that their opt-out binds nobody else.
    async fn sender(&self, request: &LoadReplyRequest) -> Result<Recipient, Error> {
        let mut sender = request.claimed.clone().unwrap_or_default();
        let lacks_customer = request.from_customer && sender.customer_id.is_empty();
        if sender.merchant_id.is_empty() || lacks_customer {
            let mut known = Box::pin(self.recipients_of(&request.conversation_id)).await?;
            known.retain(|other| sender.merchant_id.is_empty() || other.merchant_id == sender.merchant_id);
            known.retain(|other| {
                !sender.is_customer() || !other.is_customer() || other.customer_id == sender.customer_id
            });
            known.sort_by_key(|other| other.is_customer() != request.from_customer);
            if let Some(known) = known.into_iter().next() {
                sender.merchant_id = known.merchant_id;
                if lacks_customer {
                    sender.customer_id = known.customer_id;
                }
            }
        }
        if sender.merchant_id.is_empty() && sender.is_customer() {
            let customer = situation::parse(self.document(Scope::Customer, &sender.customer_id).await?.as_ref());
            Customer(Loose(&customer)).merchant_id().unwrap_or_default().clone_into(&mut sender.merchant_id);
        }
        let or_unknown = |id: String| if id.is_empty() { format!("unknown:{}", request.conversation_id) } else { id };
        let customer_id = if request.from_customer { or_unknown(sender.customer_id) } else { String::new() };
        Ok(Recipient { merchant_id: or_unknown(sender.merchant_id), customer_id })
    }

    /// A conversation that is new to us takes its topic from the recipient's latest.
    async fn continuing(&self, place: Place<'_>, person: &Person) -> Result<Conversation, Error> {
        let latest = Place { id: &person.latest_conversation_id, ..place };
        let stored = if latest.id.is_empty() { None } else { self.store.get(latest.head()).await? };
        // It keeps the opener's arm and outcomes, so that an answer under another id still counts, and counts once.
        Ok(Conversation {
            reference: Some(place.reference()),
            follows: latest.id.to_owned(),
            turns: 0,
            stored_at: 0,
            ..stored.unwrap_or_default()
        })
    }

    /// The contexts of a conversation as they stand now. Its thread moves into the case.
    pub(crate) async fn case_for(
        &self,
        conversation: &mut Conversation,
        person: &Person,
        now: i64,
    ) -> Result<(Case, Freshness), Error> {
        let (case, freshness) = self.case_without_merchant(conversation, person, now).await?;
        let merchant =
            self.document(Scope::Merchant, &Place::of(&conversation.reference).recipient.merchant_id).await?;
        Ok((Case { merchant, ..case }, freshness))
    }

    async fn case_without_merchant(
        &self,
        conversation: &mut Conversation,
        person: &Person,
        now: i64,
    ) -> Result<(Case, Freshness), Error> {
        let recipient = Place::of(&conversation.reference).recipient.clone();
        let trigger = self.store.get(keys::context(Scope::Trigger, &conversation.trigger_id)).await?;
        let StoredContext { document: trigger, delivered_at, .. } = trigger.unwrap_or_default();
        let json = situation::parse(trigger.as_ref());
        let view = Trigger(Loose(&json));
        // A later version of a trigger may be about someone else.
        let still_theirs = view.merchant_id().is_none_or(|id| id == recipient.merchant_id)
            && (!recipient.is_customer() || view.customer_id() == Some(&recipient.customer_id));
        let freshness = policy::freshness(view, delivered_at, now);
        let mut case = Case {
            trigger: trigger.filter(|_| still_theirs),
            replay: freshness == Freshness::Replay,
            history: Some(policy::history(person, now)),
            thread: conversation.thread.take(),
            ..Case::default()
        };
        if recipient.is_customer() {
            case.customer = self.document(Scope::Customer, &recipient.customer_id).await?.filter(|customer| {
                Customer(Loose(&situation::parse(Some(customer)))).merchant_id() == Some(&recipient.merchant_id)
            });
            case.taken_slots = self.taken_slots(&recipient).await?;
        }
        case.recipient = Some(recipient);
        Ok((case, freshness))
    }

    /// The latest slots that the merchant's other customers hold. The commit checks the one that is picked.
    pub(crate) async fn taken_slots(&self, customer: &Recipient) -> Result<Vec<String>, Error> {
        let prefix = keys::slots(customer);
        let mut taken = Vec::new();
        for (key, holder) in self.store.walk(&Range::under(prefix.clone(), 2000).reversed()).await? {
            if decode::<String>(&holder)?.as_ref() != Some(&customer.customer_id) {
                taken.extend(key.texts(prefix.bytes().len()).next());
            }
        }
        Ok(taken)
    }
}
