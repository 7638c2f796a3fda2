//! Work that a conversation leaves for a person, and the slots that bookings hold.

use vera_proto::{
    CloseTaskRequest, Conversation, ListTasksRequest, ListTasksResponse, Queue, Task, TaskRequest, TaskStatus,
    job::Work,
};

use crate::{
    Context, Error,
    jobs::Lane,
    keys::{self, Place, Table},
    stamp,
    store::{Change, Key, Partition, Range, decode, until_settled},
};

/// In the id of an urgent task, and in no other.
const URGENT: &str = "u";

/// Ids sort by time, and end in their partition so that a task is found without a pointer.
fn new_id(partition: Partition, urgent: bool) -> String {
    let mark = if urgent { URGENT } else { "" };
    format!("task_{:014x}{mark}{:06x}{:02x}", stamp(), fastrand::u32(..1 << 24), partition.0)
}

pub fn key(table: Table, id: &str) -> Key {
    let number = id.get(id.len().saturating_sub(2)..).and_then(|digits| u64::from_str_radix(digits, 16).ok());
    key_at(table, Partition::numbered(number.unwrap_or_default()), id)
}

/// An urgent task that is open sorts after all the others, so it is listed first without an index.
fn key_at(table: Table, partition: Partition, id: &str) -> Key {
    table.at(partition).tag((matches!(table, Table::OpenTask) && id.contains(URGENT)).into()).text(id)
}

fn slot_key(task: &Task) -> Option<Key> {
    let slot = task.request.as_ref()?.slot.as_ref()?;
    Some(keys::slots(Place::of(&task.conversation).recipient).text(&slot.key))
}

/// Deletes the task's hold on its slot, unless it has already let go: the slot may be someone else's by now.
pub fn free_slot(change: &mut Change, task: &Task) {
    if let Some(slot) = slot_key(task).filter(|_| task.status() != TaskStatus::Cancelled) {
        change.delete(slot);
    }
}

/// The events that the task webhook has yet to take.
pub fn events(task: &Task) -> Lane {
    Lane { queue: Queue::TaskEvents, partition: Place::of(&task.conversation).home(), name: task.id.clone() }
}

fn store(change: &mut Change, table: Table, task: &Task, announce: bool) {
    change.put(key(table, &task.id), task);
    if announce {
        events(task).add(change, task.status.into(), Work::Task(task.clone()));
    }
}

fn close(change: &mut Change, task: &mut Task, status: TaskStatus, announce: bool) {
    if status == TaskStatus::Cancelled {
        free_slot(change, task);
    }
    task.set_status(status);
    change.delete(key(Table::OpenTask, &task.id));
    store(change, Table::ClosedTask, task, announce);
}

impl Context {
    /// Adds a task to `change` and gives its id, or nothing when another customer holds its slot.
    pub(crate) async fn open_task(
        &self,
        change: &mut Change,
        place: Place<'_>,
        conversation: &mut Conversation,
        request: &TaskRequest,
        now: i64,
        announce: bool,
    ) -> Result<Option<String>, Error> {
        let task = Task {
            id: new_id(place.home(), request.urgent),
            conversation: Some(place.reference()),
            request: Some(request.clone()),
            status: TaskStatus::Open.into(),
            created_at: now,
        };
        if let Some(slot) = slot_key(&task) {
            let earlier = key_at(Table::OpenTask, place.home(), &conversation.booking_task_id);
            let [holder, earlier] = self.store.watch(change, [slot.clone(), earlier]).await?;
            if decode::<String>(&holder)?.is_some_and(|holder| holder != place.recipient.customer_id) {
                return Ok(None);
            }
            // Picking another time replaces a request that nobody has acted on yet.
            if let Some(mut earlier) = decode(&earlier)? {
                close(change, &mut earlier, TaskStatus::Cancelled, announce);
            }
            change.put(slot, &place.recipient.customer_id);
            conversation.booking_task_id.clone_from(&task.id);
        }
        if request.cancels_booking {
            self.cancel_booking(change, place, conversation, announce).await?;
        }
        conversation.thread.get_or_insert_default().closed_tasks.retain(|kind| *kind != request.kind);
        change.put(place.tasks().text(&task.id), &task.id);
        store(change, Table::OpenTask, &task, announce);
        Ok(Some(task.id))
    }

    /// Whether or not a person has confirmed it yet.
    async fn cancel_booking(
        &self,
        change: &mut Change,
        place: Place<'_>,
        conversation: &mut Conversation,
        announce: bool,
    ) -> Result<(), Error> {
        let id = std::mem::take(&mut conversation.booking_task_id);
        let keys = [Table::OpenTask, Table::ClosedTask].map(|table| key_at(table, place.home(), &id));
        let [open, closed] = self.store.watch(change, keys).await?;
        if let Some(mut booking) =
            decode::<Task>(&open.or(closed))?.filter(|task| task.status() != TaskStatus::Cancelled)
        {
            close(change, &mut booking, TaskStatus::Cancelled, announce);
        }
        Ok(())
    }

    pub(crate) async fn list_tasks(&self, request: ListTasksRequest) -> Result<ListTasksResponse, Error> {
        let (table, limit) = (if request.closed { Table::ClosedTask } else { Table::OpenTask }, request.limit as usize);
        let page = |at| match (Range::under(table.at(at), limit).reversed(), request.after.as_str()) {
            (range, "") => range,
            (range, after) => range.before(key_at(table, at, after)),
        };
        let entries = self.store.walk_all(page).await?;
        let tasks = entries.iter().take(limit).filter_map(|(_, task)| decode(task).transpose());
        Ok(ListTasksResponse { tasks: tasks.collect::<Result<_, _>>()? })
    }

    pub(crate) async fn close_task(&self, request: CloseTaskRequest) -> Result<Task, Error> {
        let status = if request.cancelled { TaskStatus::Cancelled } else { TaskStatus::Done };
        until_settled(|| self.try_close(&request.id, status, request.announce)).await
    }

    async fn try_close(&self, id: &str, status: TaskStatus, announce: bool) -> Result<Option<Task>, Error> {
        let mut change = Change::default();
        let [open, closed] =
            self.store.watch(&mut change, [key(Table::OpenTask, id), key(Table::ClosedTask, id)]).await?;
        let mut task: Task = decode(&open.or(closed))?.ok_or(Error::NotFound("no task has this id"))?;
        if task.status() == status {
            return Ok(Some(task));
        } else if task.status() == TaskStatus::Cancelled {
            return Err(Error::Refused("this task was cancelled"));
        }
        close(&mut change, &mut task, status, announce);

        // Only now may the conversation call the work done.
        let (place, kind) = (Place::of(&task.conversation), task.request.as_ref().map_or(0, |request| request.kind));
        let [head] = self.store.watch(&mut change, [place.head()]).await?;
        if let Some(mut conversation) = decode::<Conversation>(&head)? {
            let done = &mut conversation.thread.get_or_insert_default().closed_tasks;
            done.retain(|other| *other != kind);
            done.extend((status == TaskStatus::Done).then_some(kind));
            change.put(place.head(), &conversation);
        }
        Ok(self.store.commit(change).await?.then_some(task))
    }
}
