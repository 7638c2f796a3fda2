//! The gRPC face of the context service. Each RPC hands over to the method of the same name.

use tonic::{Request, Response, Status};
use vera_proto::{context_service_server::ContextService, *};

use crate::Context;

macro_rules! rpcs {
    ($($name:ident($($request:ident: $input:ty)?) -> $output:ty;)*) => {
        #[tonic::async_trait]
        impl ContextService for Context {$(
            async fn $name(&self, _request: Request<rpcs!(@input $($input)?)>) -> Result<Response<$output>, Status> {
                $(let $request = _request.into_inner();)?
                Ok(Response::new(Context::$name(self, $($request)?).await?.into()))
            }
        )*}
    };
    (@input) => { Nothing };
    (@input $input:ty) => { $input };
}

rpcs! {
    push(request: PushRequest) -> PushResponse;
    count_contexts() -> ContextCounts;
    load_tick(request: LoadTickRequest) -> LoadTickResponse;
    commit_tick(request: CommitTickRequest) -> CommitTickResponse;
    use_key(request: UseKeyRequest) -> UseKeyResponse;
    load_reply(request: LoadReplyRequest) -> LoadReplyResponse;
    commit_reply(request: CommitReplyRequest) -> CommitReplyResponse;
    get_conversation(request: GetConversationRequest) -> Transcript;
    take_over(request: TakeOverRequest) -> Nothing;
    say(request: SayRequest) -> Turn;
    record_scores(request: RecordScoresRequest) -> Nothing;
    record_feedback(request: RecordFeedbackRequest) -> Nothing;
    list_tasks(request: ListTasksRequest) -> ListTasksResponse;
    close_task(request: CloseTaskRequest) -> Task;
    load_honeypot(request: LoadHoneypotRequest) -> HoneypotSession;
    commit_honeypot(request: HoneypotSession) -> CommitHoneypotResponse;
    list_honeypots(request: ListHoneypotsRequest) -> ListHoneypotsResponse;
    count_active_honeypots() -> ActiveHoneypots;
    list_identifiers(request: ListIdentifiersRequest) -> ListIdentifiersResponse;
    lease_jobs(request: LeaseJobsRequest) -> LeaseJobsResponse;
    settle_job(request: SettleJobRequest) -> Nothing;
    start_delivery(request: Outgoing) -> Dispatch;
    record_events(request: Events) -> Nothing;
    route_message(request: Received) -> ConversationRef;
    browse(request: BrowseRequest) -> Listing;
    get_background(request: ConversationRef) -> Background;
    rehearse_opener(request: Rehearsal) -> LoadTickResponse;
    rehearse_reply(request: Rehearsal) -> Cases;
    tally(request: Counts) -> Nothing;
    get_counts(request: GetCountsRequest) -> Counts;
    erase(request: Recipient) -> Erased;
    sweep() -> Erased;
    teardown() -> Nothing;
}
