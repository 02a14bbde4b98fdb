//! The ranking, and the page. `../page` opens that in a browser.

use crate::support::{ADD, Folder};

/// Swaps the two bytes of each of `count` values, which takes us fewer instructions for each.
fn swaps(name: &str, count: usize) -> String {
    let step = |n: usize| {
        let [x, a, b, c, d, e] = [0, 1, 2, 3, 4, 5].map(|offset| format!("v{}", 10 * n + 10 + offset));
        let at = 2 * n;
        format!(
            "{x} = load.i16 v0+{at}\n{a} = ishl_imm {x}, 8\n{b} = ushr_imm {x}, 4\n{c} = ushr_imm {b}, 4\n{d} = bxor {a}, {c}\n{e} = bnot {d}\nstore {e}, v0+{at}\n"
        )
    };
    format!("function %{name}(i64) {{\nblock0(v0: i64):\n{}return\n}}\n", String::from_iter((0..count).map(step)))
}

fn many() -> Folder {
    let plain = (0..9).map(|number| ADD.replace("%add", &format!("%add{number}")));
    Folder::with(String::from_iter([swaps("some", 3), swaps("least", 1), swaps("most", 6)].into_iter().chain(plain)))
}

#[test]
fn the_largest_gains_come_first() {
    let folder = many();
    let all = folder.run("compare -q --inputs 0 a.clif").expect(0, &["%add8: not run"]).stdout;
    let (_, ranking) = all.split_once("largest gains").unwrap();
    let names = ranking.lines().filter_map(|line| Some(line.rsplit_once(" %")?.1));
    assert_eq!(Vec::from_iter(names), ["most", "some", "least"]);

    let top =
        folder.run("compare --top 2 --inputs 0 a.clif").expect(0, &["%most (line", "%some (line", "12 functions"]);
    assert!(!top.stdout.contains("%least") && !top.stdout.contains("%add"), "{}", top.stdout);
    let json = folder.run("compare --top 1 --json --inputs 0 a.clif").json();
    assert_eq!(
        (json["functions"].as_array().unwrap().len(), &json["summary"]["gains"][0]["name"]),
        (1, &"%most".into())
    );
}

#[test]
fn every_function_that_got_longer_is_named() {
    // We keep stores that stock loses.
    let folder = Folder::with(include_str!("../../../../filetests/fixes/dead_stores.clif"));
    let json = folder.run("compare --json --inputs 0 a.clif").json();
    let length = |function: &serde_json::Value, side: &str| function[side]["instructions"].as_u64();
    let functions = json["functions"].as_array().unwrap().iter();
    let longer = functions.filter(|it| length(it, "stock").is_some_and(|stock| Some(stock) < length(it, "shiftfold")));
    let mut names = Vec::from_iter(longer.map(|function| function["name"].as_str().unwrap()));

    let text = folder.run("compare -q --top 0 --inputs 0 a.clif").expect(0, &["longer, in instructions"]).stdout;
    let mut listed = Vec::from_iter(text.split_whitespace().filter(|word| word.starts_with('%')));
    names.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, names);
}

#[test]
#[ignore = "needs LLVM"]
fn with_llvm_the_largest_gaps_come_first() {
    let ran = many().run("compare -q --top 1 --inputs 0 --llvm --opt-level none a.clif").expect(0, &[]);
    let (_, gaps) = ran.stdout.split_once("largest gaps").unwrap();
    assert!(gaps.contains("%most") && !gaps.contains("%some"), "{gaps}");
}

#[test]
fn top_hides_no_failure() {
    let folder = many();
    folder.write("b.clif", format!("{ADD}; run: %add(1, 1) == 3"));
    folder.run("compare -q --top 0 --inputs 0 .").expect(1, &["%add: both wrong", "returned 2"]);
}

#[test]
fn the_page_has_every_function_and_keeps_names_as_text() {
    let folder = many();
    folder.write("<i>.clif", ADD.replace("%add", "%</script><b>$rows$"));
    folder.run("compare -q --top 1 --inputs 0 --html page.html a.clif <i>.clif").expect(0, &[]);
    let page = folder.read("page.html");
    assert_eq!(page.matches("data-code=\"").count(), 13);
    assert!(page.contains("%&#60;/script&#62;&#60;b&#62;$rows$") && !page.contains("<i>") && !page.contains("http:"));
}

#[test]
fn a_bad_place_for_the_page_is_refused_first() {
    let folder = many();
    let before = folder.read("a.clif");
    folder.run("compare --html a.clif a.clif").expect(2, &["would replace an input"]);
    assert_eq!(folder.run("compare --html gone/page.html a.clif").expect(2, &["no folder gone"]).stdout, "");
    assert_eq!(folder.read("a.clif"), before);
}
