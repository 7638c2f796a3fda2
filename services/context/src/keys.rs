//! Where every record lives. This is the stored format: a tag or a layout may be added, never changed.

use vera_proto::{ConversationRef, Recipient, Scope};

use crate::store::{Key, Partition};

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Table {
    Epoch = b'E',
    Context = b'C',
    ContextCount = b'N',
    /// Everything about one recipient, under one prefix.
    Ledger = b'L',
    ConversationById = b'I',
    /// Conversations by when they last changed.
    Timeline = b'T',
    FollowUp = b'F',
    Slot = b'S',
    OpenTask = b'O',
    ClosedTask = b'D',
    Receipt = b'R',
    DailyCount = b'Y',
    Honeypot = b'h',
    /// Honeypot sessions, scams apart from the rest, by when they last changed.
    HoneypotTimeline = b't',
    /// A scammer's identifier, then the session that it was given in.
    Sighting = b'i',
    Job = b'J',
    /// When each lane of jobs is next due.
    Alarm = b'A',
    /// These three are kept by WhatsApp address.
    Contact = b'W',
    Pointer = b'P',
    Trace = b'M',
}

/// Every key starts with its partition and its table.
pub const TABLE_BYTES: usize = 2;

impl Table {
    pub fn at(self, partition: Partition) -> Key {
        partition.key().tag(self as u8)
    }
}

pub fn epoch() -> Key {
    Table::Epoch.at(Partition::FIRST)
}

pub fn contexts(partition: Partition, scope: Scope) -> Key {
    Table::Context.at(partition).tag(scope as u8)
}

pub fn context(scope: Scope, id: &str) -> Key {
    contexts(Partition::of(id), scope).text(id)
}

pub fn context_count(partition: Partition, scope: Scope) -> Key {
    Table::ContextCount.at(partition).tag(scope as u8)
}

/// All of a merchant's recipients share its partition, so that a slot and its booking commit together.
pub fn home(recipient: &Recipient) -> Partition {
    Partition::of(&recipient.merchant_id)
}

pub fn ledger(recipient: &Recipient) -> Key {
    named(Table::Ledger.at(home(recipient)), recipient)
}

/// The prefix of the ledgers of all of a merchant's recipients.
pub fn ledgers(merchant_id: &str) -> Key {
    Table::Ledger.at(Partition::of(merchant_id)).text(merchant_id)
}

/// Sorts after every record of this recipient's, and still has their prefix.
pub fn after_ledger(recipient: &Recipient) -> Key {
    ledger(recipient).tag(u8::MAX)
}

pub fn person(recipient: &Recipient) -> Key {
    ledger(recipient).tag(b'p')
}

/// Holds the conversation that used the key up.
pub fn suppression(recipient: &Recipient, key: &str) -> Key {
    ledger(recipient).tag(b's').text(key)
}

/// The heads of a recipient's conversations.
pub fn conversations(recipient: &Recipient) -> Key {
    ledger(recipient).tag(b'c')
}

pub fn slots(recipient: &Recipient) -> Key {
    Table::Slot.at(home(recipient)).text(&recipient.merchant_id)
}

/// One list for all partitions, since every tick reads it. An entry only points at a person, who has the last word.
pub fn follow_up(due: i64, recipient: &Recipient) -> Key {
    named(Table::FollowUp.at(Partition::FIRST).number(due), recipient)
}

pub fn conversations_by_id(partition: Partition, id: &str) -> Key {
    Table::ConversationById.at(partition).text(id)
}

pub fn receipts(partition: Partition, idempotency_key: &str) -> Key {
    Table::Receipt.at(partition).text(idempotency_key)
}

/// The keys of one conversation.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub id: &'a str,
    pub recipient: &'a Recipient,
}

static NOBODY: Recipient = Recipient { merchant_id: String::new(), customer_id: String::new() };

impl<'a> Place<'a> {
    pub fn of(reference: impl Into<Option<&'a ConversationRef>>) -> Self {
        let reference = reference.into();
        let recipient = reference.and_then(|reference| reference.recipient.as_ref());
        Self { id: reference.map_or("", |reference| &reference.id), recipient: recipient.unwrap_or(&NOBODY) }
    }

    pub fn reference(self) -> ConversationRef {
        ConversationRef { id: self.id.to_owned(), recipient: Some(self.recipient.clone()) }
    }

    pub fn home(self) -> Partition {
        home(self.recipient)
    }

    pub fn head(self) -> Key {
        conversations(self.recipient).text(self.id)
    }

    /// The prefix of its turns and of all that hangs on them.
    pub fn body(self) -> Key {
        ledger(self.recipient).tag(b'b').text(self.id)
    }

    pub fn turn(self, number: u32) -> Key {
        self.body().tag(b't').number(number)
    }

    pub fn scores(self, number: u32) -> Key {
        self.body().tag(b'q').number(number)
    }

    pub fn feedback(self, number: u32) -> Key {
        self.body().tag(b'f').number(number)
    }

    pub fn delivery(self, number: u32) -> Key {
        self.body().tag(b'd').number(number)
    }

    /// Holds the number of the turn that answered.
    pub fn retry(self, retry_key: u64) -> Key {
        self.body().tag(b'r').number(retry_key)
    }

    /// The prefix of the ids of its tasks.
    pub fn tasks(self) -> Key {
        self.body().tag(b'k')
    }

    pub fn by_id(self) -> Key {
        named(conversations_by_id(self.home(), self.id), self.recipient)
    }

    pub fn on_timeline(self, stored_at: i64) -> Key {
        named(Table::Timeline.at(self.home()).number(stored_at).text(self.id), self.recipient)
    }
}

/// The keys of one WhatsApp address.
#[derive(Clone, Copy)]
pub struct Address<'a>(pub &'a str);

impl Address<'_> {
    pub fn home(self) -> Partition {
        Partition::of(self.0)
    }

    pub fn contact(self) -> Key {
        Table::Contact.at(self.home()).text(self.0)
    }

    pub fn pointers(self) -> Key {
        Table::Pointer.at(self.home()).text(self.0)
    }

    /// Holds a recipient who has had this address.
    pub fn pointer(self, recipient: &Recipient) -> Key {
        named(self.pointers(), recipient)
    }

    pub fn traces(self) -> Key {
        Table::Trace.at(self.home()).text(self.0)
    }

    /// By Meta's id for a message, or by our token for it.
    pub fn trace(self, id: &str) -> Key {
        self.traces().text(id)
    }
}

fn named(key: Key, recipient: &Recipient) -> Key {
    key.text(&recipient.merchant_id).text(&recipient.customer_id)
}
