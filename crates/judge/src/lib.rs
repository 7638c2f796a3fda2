//! The judge harness and offline evaluation, over HTTP.
