//! Sets `since = "N"` for each series up to the one that is built, for `src/compat.rs`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(since, values(any()))");
    (135..=shiftfold_build::SERIES).for_each(|series| println!("cargo::rustc-cfg=since=\"{series}\""));
}
