//! Saved records, and the files that are rendered from them.

use std::collections::BTreeSet;

use crate::support::Folder;

/// A record of the first format. Every release must go on reading it.
const FORMAT_1: &str = include_str!("fixtures/run-format-1.json");

fn rendered(flag: &str) -> String {
    let folder = Folder::new();
    folder.write("run.json", FORMAT_1);
    let outcome = folder.byoo(&["report", "run.json", flag, "out/report"]).exits(1);
    if flag == "--record" { outcome.stdout } else { folder.read("out/report") }
}

#[test]
fn terminal() {
    insta::assert_snapshot!(rendered("--record"));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(rendered("--markdown"));
}

#[test]
fn junit() {
    insta::assert_snapshot!(rendered("--junit"));
}

#[test]
fn html_stands_alone_and_keeps_outside_text_as_text() {
    let page = rendered("--html");
    assert!(FORMAT_1.contains("<script>") && page.contains("&#60;script&#62;"));
    let tags: BTreeSet<_> =
        page.split('<').filter_map(|tag| tag.split([' ', '>']).next()).collect();
    assert!(
        ["script", "link", "img", "a", "iframe"].iter().all(|tag| !tags.contains(tag)),
        "{tags:?}"
    );
    assert!(page.contains(r#"<path class="stored" d="M0 100H"#));
}

#[test]
fn a_saved_record_renders_as_its_run_did() {
    let folder = Folder::new();
    let run = folder
        .byoo(&["run", "delivery/splunk", "--record", "run.json", "--html", "first.html"])
        .exits(0);
    let again = folder.byoo(&["report", "run.json", "--html", "second.html"]).exits(0);
    assert_eq!(run.stdout, again.stdout);
    assert_eq!(folder.read("first.html"), folder.read("second.html"));
}

#[test]
fn a_record_from_a_later_release_is_refused() {
    let folder = Folder::new();
    folder.write("run.json", r#"{"format": 99}"#);
    folder.byoo(&["report", "run.json"]).exits(2).says(&["has format 99"]);
}
