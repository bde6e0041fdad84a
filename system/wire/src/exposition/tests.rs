use proptest::collection::{btree_map, vec};
use proptest::num::f64::{INFINITE, NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::option;
use proptest::prelude::*;

use super::*;

fn outline(text: &str, format: Format) -> Vec<String> {
    let describe =
        |family: Family<'_>| format!("{} {:?} {}", family.name, family.kind, family.samples.len());
    parse(text, format).unwrap().into_iter().map(describe).collect()
}

#[test]
fn suffixed_samples_join_only_a_family_whose_type_has_that_suffix() {
    let page =
        "# TYPE a histogram\na_bucket{le=\"+Inf\"} 1\n# TYPE b counter\nb 1\nb_sum 1\na_sum 2";
    assert_eq!(
        outline(page, Format::Prometheus),
        ["a Histogram 2", "b Counter 1", "b_sum Untyped 1"]
    );
    let page = "# TYPE b counter\nb_total 1\nb_created 5\n# EOF\n";
    assert_eq!(outline(page, Format::OpenMetrics), ["b Counter 2"]);
}

#[test]
fn interleaved_samples_are_gathered() {
    let page = "a{x=\"1\"} 1 5\nb 2 5\na{x=\"2\",} NaN 5\n";
    assert_eq!(outline(page, Format::Prometheus), ["a Untyped 2", "b Untyped 1"]);
}

#[test]
fn a_page_saved_on_windows_reads_the_same() {
    let saved = "\u{feff}# HELP a Text\r\n\r\n# a remark\r\n  a { x = \"1\" }\t2 \r\n";
    let clean = "# HELP a Text\na{x=\"1\"} 2\n";
    assert_eq!(
        parse(saved, Format::Prometheus).unwrap(),
        parse(clean, Format::Prometheus).unwrap()
    );
}

#[test]
fn a_bad_line_is_named() {
    let labels: Vec<_> = (0..300).map(|index| format!("l{index}=\"\"")).collect();
    let crowded = format!("a{{{}}} 1", labels.join(","));
    for (line, problem) in [
        ("<html>", "expected a metric name"),
        ("a.5", "expected a metric name"),
        ("a", "expected a number"),
        ("a 1 1.5", "expected a timestamp"),
        ("a 1 2 3", "expected the end of the line"),
        ("a{x=1} 1", "expected an opening quote"),
        (r#"a{x="1\"} 1"#, "expected a closing quote"),
        (r#"a{x="1" y="2"} 1"#, "expected `,` or `}` after a label"),
        (r#"a{x="1",x="2"} 1"#, "the label `x` appears twice"),
        ("# TYPE a info", "expected a metric type"),
        ("# TYPE ok counter", "`ok` changes its type"),
        (&crowded, "a sample has more than 256 labels"),
    ] {
        let error = parse(&format!("ok 1\n{line}\n"), Format::Prometheus).unwrap_err();
        assert_eq!(error.to_string(), format!("line 2: {problem}"), "{line}");
    }
}

#[test]
fn open_metrics_must_end_at_its_marker() {
    assert!(parse("a 1\n", Format::OpenMetrics).is_err());
    assert!(parse("# EOF\na 1\n", Format::OpenMetrics).is_err());
}

#[test]
fn numbers_are_spelled_as_prometheus_reads_them() {
    let spelled =
        [3.0, 0.25, 1e300, f64::INFINITY, f64::NAN].map(|number| format_number(number).to_string());
    assert_eq!(spelled, ["3", "0.25", "1e300", "+Inf", "NaN"]);
}

const TEXT: &str = "[a-c\"\\\\\n\r {},=#né]{0,8}";
const NAME: &str = "[a-c_:.1\"é ]{1,5}";

fn labels() -> impl Strategy<Value = Vec<Label<'static>>> {
    btree_map(NAME, TEXT, 0..4)
        .prop_map(|labels| labels.into_iter().map(|(k, v)| (k.into(), v.into())).collect())
}

fn reading() -> impl Strategy<Value = (Vec<Label<'static>>, f64, Option<i64>)> {
    let value = POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO | INFINITE;
    (labels(), value, option::of(-4_000_000_000_000_i64..4_000_000_000_000))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn what_is_written_reads_back(
        name in NAME,
        help in "([a-c\"\\\\\n][a-c\"\\\\\n n]{0,8})?",
        readings in vec((reading(), option::of(reading())), 0..4),
        open_metrics: bool,
    ) {
        let format = if open_metrics { Format::OpenMetrics } else { Format::Prometheus };
        let samples = readings.into_iter().map(|((labels, value, timestamp_ms), exemplar)| {
            let exemplar = exemplar.filter(|_| open_metrics).map(|(labels, value, timestamp_ms)| {
                Box::new(Exemplar { labels, value, timestamp_ms })
            });
            Sample { name: name.as_str().into(), labels, value, timestamp_ms, exemplar }
        });
        let family = Family {
            name: name.as_str().into(),
            kind: Kind::Gauge,
            help: help.into(),
            unit: if open_metrics { "bytes" } else { "" }.into(),
            samples: samples.collect(),
        };
        let mut page = Writer::new(format);
        page.whole_family(&family);
        let text = page.finish();
        prop_assert_eq!(parse(&text, format), Ok(vec![family]));
    }

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(
        text in "(# (TYPE|HELP|UNIT|EOF) ?|[ab1{}=,\"\\\\# \né]){0,24}",
    ) {
        for format in [Format::Prometheus, Format::OpenMetrics] {
            if let Err(error) = parse(&text, format) {
                prop_assert!((1..=text.lines().count() + 1).contains(&error.line));
            }
        }
    }
}
