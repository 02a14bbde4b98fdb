//! What Wasmtime asks of a target's flags, without building it. `scripts/try-adopting` tries the real one.

use shiftfold::settings::{self, Configurable, Flags, Value};
use shiftfold::{VERSION, isa};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

const TARGETS: [&str; 6] = ["x86_64", "aarch64", "riscv64", "s390x", "pulley32", "pulley64"];
const TUNINGS: [&str; 4] = ["has_fast_bextr", "has_movbe", "has_slow_bts", "has_slow_shld"];

fn target(name: &str, enabled: &[&str]) -> isa::OwnedTargetIsa {
    let mut builder = isa::lookup_by_name(name).unwrap();
    enabled.iter().for_each(|setting| builder.enable(setting).unwrap());
    builder.finish(Flags::new(settings::builder())).unwrap()
}

/// What the module cache hashes.
fn key(flags: impl IntoIterator<Item = Value>) -> Vec<String> {
    flags.into_iter().map(|flag| flag.to_string()).collect()
}

#[test]
fn every_back_end_names_the_build_in_a_false_flag() {
    let (_, hash) = VERSION.split_once("+shiftfold.").unwrap();
    for name in TARGETS {
        assert!(key(target(name, &[]).isa_flags()).contains(&format!("not_shiftfold_{hash}=0")), "{name}");
    }
}

#[test]
fn each_set_of_tunings_has_its_own_key_and_turns_no_flag_on() {
    let turned_on = |flags: Vec<Value>| key(flags.into_iter().filter(|flag| flag.as_bool() != Some(false)));
    let mut keys = BTreeSet::new();
    for set in 0..1 << TUNINGS.len() {
        let enabled = Vec::from_iter((0..TUNINGS.len()).filter(|bit| set >> bit & 1 == 1).map(|bit| TUNINGS[bit]));
        let tuned = target("x86_64", &enabled);
        assert!(keys.insert(key(tuned.isa_flags())), "{enabled:?}");
        assert_eq!(turned_on(tuned.isa_flags()), turned_on(target("x86_64", &[]).isa_flags()));
    }
}

#[test]
fn a_preset_turns_on_no_setting_that_stock_lacks() {
    let flags = key(target("x86_64", &["znver3"]).isa_flags());
    assert!(TUNINGS.iter().all(|tuning| flags.contains(&(tuning.replace("has_", "lacks_") + "=0"))), "{flags:?}");
    assert!(!flags.iter().any(|flag| TUNINGS.iter().any(|tuning| flag.starts_with(tuning))), "{flags:?}");
}

#[test]
fn a_copy_of_a_target_is_the_same_target() {
    let hasher = RandomState::new();
    let hash = |isa: &isa::OwnedTargetIsa| hasher.hash_one(isa.isa_flags_hash_key());
    let tuned = target("x86_64", &TUNINGS);
    assert_ne!(hash(&tuned), hash(&target("x86_64", &[])));
    for original in TARGETS.map(|name| target(name, &[])).into_iter().chain([tuned]) {
        let copy = isa::Builder::from_target_isa(&*original).finish(original.flags().clone()).unwrap();
        assert_eq!(hash(&copy), hash(&original), "{}", original.name());
    }
}

#[test]
fn licm_is_listed_only_when_it_is_off() {
    if settings::builder().enable("enable_licm").is_err() {
        assert!(VERSION.starts_with("0.136."), "only 0.136 lacks the setting");
        return;
    }
    let listed = |value| {
        let mut builder = settings::builder();
        builder.set("enable_licm", value).unwrap();
        key(Flags::new(builder).iter().filter(|flag| flag.name == "enable_licm" || flag.name.contains("shiftfold")))
    };
    assert_eq!((listed("true"), listed("false")), (vec![], vec!["enable_licm=0".to_owned()]));
}
