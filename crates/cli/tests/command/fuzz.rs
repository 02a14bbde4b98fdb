//! `shiftfold fuzz`.

use crate::support::{Folder, MISCOMPILED_BY_STOCK, SIGN, STOCK_MISCOMPILES};

#[test]
fn a_clean_run_names_the_rules_that_never_fired() {
    let folder = Folder::with("");
    folder.write("filetests/sign.clif", SIGN);
    let phrases =
        ["seed 5, 1 corpus function", "never fired:", "more, which --verbose lists", "2 functions", "0 failed"];
    folder.run("fuzz --seed 5 --count 2").expect(0, &phrases);
}

#[test]
fn a_real_miscompile_becomes_a_filetest_that_reproduces_it() {
    if !STOCK_MISCOMPILES {
        return;
    }
    let folder = Folder::with(MISCOMPILED_BY_STOCK);
    folder.run("fuzz --stock --count 20 --corpus a.clif --out found").expect(1, &["; run: ", "wrote found/fuzz-0-"]);
    folder.run("test --stock found").expect(1, &[]);
    folder.run("test found").expect(0, &[]);
}

#[test]
fn a_missing_corpus_is_bad_input() {
    Folder::with("").run("fuzz --corpus nowhere").expect(2, &["nowhere"]);
}
