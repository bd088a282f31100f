//! The parts that pages are made of. Each exists once, and none knows which page it is on.

mod actions;
mod cell;
mod copy;
mod dialog;
mod document;
mod facts;
mod field;
mod filters;
mod form;
mod icon;
mod loading;
mod notice;
mod page;
mod paging;
mod reactive;
mod status;
mod table;

pub use actions::{Action, Look};
pub use cell::{Cell, cell};
pub use copy::code_block;
pub use dialog::{Confirmation, Shape, confirm, dialog, finish, overlay};
pub use document::document_view;
pub use facts::{fact_list, facts, figures};
pub use field::{Input, Wiring, checkbox, select};
pub use filters::{Options, choice_filter, search_filter, toggle_filter, toolbar};
pub use form::{Buttons, Form, errors_of};
pub use icon::{Icon, icon};
pub use loading::{Empty, loaded, skeleton};
pub use notice::{Notice, notices};
pub use page::{Head, card, page, tabs, trail};
pub use paging::{list_path, paged_table};
pub use reactive::{all, each, nothing, watch, when};
pub use status::{Status, Tone};
pub use table::{Column, Row, Table};
