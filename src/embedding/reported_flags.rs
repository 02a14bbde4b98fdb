//! What a group of flags says of itself when it is listed.
//!
//! Wasmtime keys its module cache on that list, and refuses to run with a flag in it that it does not know, unless the
//! flag is a target's and false. So what sets our code apart is said in the negative: `lacks_movbe=false`.

use crate::BUILD_FLAG;
use crate::settings::{Builder, Configurable, SetError, SetResult, Value, detail::Detail};

/// Each x86 setting that stock Cranelift lacks, and its opposite.
const TUNINGS: [(&str, &str); 4] = [
    ("has_fast_bextr", "lacks_fast_bextr"),
    ("has_movbe", "lacks_movbe"),
    ("has_slow_bts", "lacks_slow_bts"),
    ("has_slow_shld", "lacks_slow_shld"),
];

/// The list for the group `name`, whose settings have `values`.
pub(crate) fn of_group(name: &str, values: impl Iterator<Item = Value>) -> alloc::vec::IntoIter<Value> {
    let build = (name != "shared").then(|| denied(BUILD_FLAG));
    alloc::vec::Vec::from_iter(values.filter_map(reported).chain(build)).into_iter()
}

fn reported(flag: Value) -> Option<Value> {
    let is_on = flag.as_bool() == Some(true);
    match TUNINGS.iter().find(|(name, _)| *name == flag.name) {
        Some((_, opposite)) => is_on.then(|| denied(opposite)),
        // Wasmtime 48.0.10 and older do not know it. It is on by default, so a copy of the list loses nothing.
        None if flag.name == "enable_licm" && is_on => None,
        None => Some(flag),
    }
}

fn denied(name: &'static str) -> Value {
    Value { name, detail: Detail::Bool { bit: 0 }, values: None, value: 0 }
}

/// Takes back a flag that only [`of_group`] makes, from any build. None for every other name.
pub(crate) fn restore(builder: &mut Builder, name: &str, value: &str) -> Option<SetResult<()>> {
    let tuning = TUNINGS.iter().find(|(_, opposite)| *opposite == name);
    if tuning.is_none() && !name.starts_with("not_shiftfold_") {
        return None;
    }
    Some(match (value, tuning) {
        ("false" | "off" | "no" | "0", Some((setting, _))) => builder.enable(setting),
        ("false" | "off" | "no" | "0", None) => Ok(()),
        _ => Err(SetError::BadValue("false".into())),
    })
}
