//! Telemetry, gRPC plumbing, caches and shutdown shared by Vera's parts.

pub mod cache;
pub mod clock;
pub mod deadline;
pub mod files;
pub mod grpc;
pub mod metrics;
pub mod mlflow;
mod shutdown;
pub mod situation;
pub mod telemetry;
pub mod web;

pub use shutdown::Shutdown;
