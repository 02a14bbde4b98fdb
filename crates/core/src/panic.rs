//! Turns a panic into a message, with nothing printed.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static MESSAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. If it panics, gives the panic's message and place instead of printing them.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    install_hook();
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| MESSAGE.take().unwrap_or_else(|| "no message".into()))
}

/// Panics outside `catch_panic` still reach the hook that was there before.
pub(crate) fn install_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return previous(info);
            }
            let mut message = info.payload_as_str().unwrap_or("no message").to_owned();
            if let Some(place) = info.location() {
                let file = Path::new(place.file()).file_name().unwrap_or_default();
                message += &format!(" ({}:{})", file.display(), place.line());
            }
            MESSAGE.set(Some(message));
        }));
    });
}
