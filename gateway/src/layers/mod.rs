//! What happens around every handler. `routes::router` puts these in order.

pub mod access;
pub mod admission;
pub mod observe;
