//! The composer, driven through its service.

mod openers;
mod properties;
mod scene;
mod unknown_kinds;
mod wording_files;
