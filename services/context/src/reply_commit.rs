//! The second half of a reply: the turn, and all that follows from it, in one commit.

use vera_proto::{Action, CommitReplyRequest, CommitReplyResponse, Conversation, Intent, Person, Turn};

use crate::{
    Context, Error, conversations, counts,
    keys::{self, Place},
    policy,
    store::{Change, decode, until_settled},
    whatsapp::outbox,
};

/// How long the caller is told to wait while a person has the conversation.
const TAKEN_OVER_WAIT: u32 = 3600;

impl Context {
    pub(crate) async fn commit_reply(&self, request: CommitReplyRequest) -> Result<CommitReplyResponse, Error> {
        let (Some(loaded), Some(turn)) = (&request.conversation, &request.turn) else {
            return Err(Error::Invalid("a commit needs a conversation and a turn".into()));
        };
        until_settled(|| self.try_reply(loaded, turn, &request)).await.map(|turn| CommitReplyResponse { turn })
    }

    /// The inner `None` means that the answer was written for a state that no longer holds.
    async fn try_reply(
        &self,
        loaded: &Conversation,
        turn: &Turn,
        request: &CommitReplyRequest,
    ) -> Result<Option<Option<Turn>>, Error> {
        let (place, mut change) = (Place::of(&loaded.reference), Change::default());
        let [person, head] = self.store.watch(&mut change, [keys::person(place.recipient), place.head()]).await?;
        let mut person: Person = decode(&person)?.unwrap_or_default();
        let mut conversation = decode(&head)?.unwrap_or_else(|| loaded.clone());
        if conversation.turns != loaded.turns {
            if let Some(number) = self.store.get(place.retry(request.retry_key)).await? {
                return Ok(Some(self.store.get(place.turn(number)).await?));
            } else if turn.intent() != Intent::OptOut {
                return Ok(Some(None));
            }
        }

        let mut turn = Turn { number: conversation.turns + 1, ..turn.clone() };
        let mut task = request.task.as_ref();
        if person.taken_over && turn.intent() != Intent::OptOut {
            silence(&mut turn);
            task = task.filter(|task| task.urgent);
        } else if let Some(dialogue) = &request.dialogue {
            conversation.thread.get_or_insert_default().dialogue = Some(dialogue.clone());
        }
        if let Some(task) = task {
            match Box::pin(self.open_task(&mut change, place, &mut conversation, task, turn.at, request.announce))
                .await?
            {
                Some(id) => turn.task_id = id,
                None => return Ok(Some(None)),
            }
        }
        let awaited = person.follow_up.clone();
        policy::note_reply(&mut person, place.id, &turn, request.language());
        count_outcomes(&mut change, place, &mut conversation, &turn);
        conversations::append(&mut change, place, &mut conversation, &turn);
        if request.deliver {
            outbox::add(&mut change, place, &turn, &person);
        }
        change.put(place.retry(request.retry_key), &turn.number);
        change.put(keys::person(place.recipient), &person);

        // The pointer is in another partition, so it goes first; it is harmless if the commit then fails.
        if let Some(follow_up) = person.follow_up.as_ref().filter(|follow_up| Some(*follow_up) != awaited.as_ref()) {
            let mut pointer = Change::default();
            pointer.put(keys::follow_up(follow_up.due, place.recipient), place.recipient);
            self.store.commit(pointer).await?;
        }
        Ok(self.store.commit(change).await?.then_some(Some(turn)))
    }
}

fn silence(turn: &mut Turn) {
    turn.set_action(Action::Wait);
    turn.wait_seconds = TAKEN_OVER_WAIT;
    turn.rationale = "A person has taken over this conversation, so Vera stays silent.".into();
    (turn.draft, turn.verdict) = (None, None);
}

/// Each outcome counts once for a conversation that we opened, so that it divides by "sent" into a rate.
fn count_outcomes(change: &mut Change, place: Place, conversation: &mut Conversation, turn: &Turn) {
    let intent = turn.intent();
    let outcomes = [
        ("replied", &mut conversation.replied, intent != Intent::AutoReply),
        ("accepted", &mut conversation.accepted, matches!(intent, Intent::Accept | Intent::SlotPick)),
        ("opted_out", &mut conversation.opted_out, intent == Intent::OptOut),
    ];
    for (name, seen, happened) in outcomes {
        if happened && !std::mem::replace(seen, true) && !conversation.arm.is_empty() {
            counts::add(change, place.home(), turn.at, &conversation.arm, name, 1);
        }
    }
}
