//! Whatever page of metrics parses is written as a page with the same samples.
#![no_main]

use byoo_wire::exposition::{Family, Format, Writer, parse};

fn samples(families: &[Family]) -> Vec<String> {
    let all = families.iter().flat_map(|family| &family.samples);
    all.map(|sample| format!("{} {:?} {}", sample.name, sample.labels, sample.value + 0.0))
        .collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [Format::Prometheus, Format::OpenMetrics] {
        let Ok(families) = parse(text, format) else { continue };
        let mut writer = Writer::new(format);
        families.iter().for_each(|family| writer.whole_family(family));
        let page = writer.finish();
        assert_eq!(samples(&parse(&page, format).unwrap()), samples(&families));
    }
});
