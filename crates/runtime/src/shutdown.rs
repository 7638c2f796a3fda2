//! Tasks that shutdown waits for. A process has one `Shutdown` for each stage, and stops them in order.

use std::time::Duration;

use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinHandle,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

#[derive(Clone, Default)]
pub struct Shutdown {
    token: CancellationToken,
    tasks: TaskTracker,
}

impl Shutdown {
    /// Starts a task that [`Shutdown::finish`] waits for. It goes on if its handle is dropped.
    pub fn spawn<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.tasks.spawn(task)
    }

    /// Completes once shutdown has begun.
    pub async fn begun(&self) {
        self.token.cancelled().await;
    }

    /// Sleeps between the rounds of a worker. False once shutdown has begun.
    pub async fn pause(&self, time: Duration) -> bool {
        self.token.run_until_cancelled(tokio::time::sleep(time)).await.is_some()
    }

    /// Tells the tasks to stop, and waits up to `grace` for them.
    pub async fn finish(&self, grace: Duration) {
        self.token.cancel();
        self.tasks.close();
        if tokio::time::timeout(grace, self.tasks.wait()).await.is_err() {
            tracing::warn!(tasks = self.tasks.len(), "stopping with work unfinished");
        }
    }

    /// Completes on Ctrl-C or SIGTERM. The signals are caught from this call on.
    pub fn signal() -> std::io::Result<impl Future<Output = ()>> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
}
