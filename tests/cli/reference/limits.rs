//! The limits, from each constant whose doc comment ends in `Limit: WHAT. Past it: RESULT.`

use std::path::Path;

use regex::Regex;

use super::{CHECKOUT, table};

/// Each section, with the folders whose limits it has. The first that matches a file wins.
const SECTIONS: [(&str, &[&str]); 6] = [
    ("Queries", &["harness/compat"]),
    ("The probe", &["harness/probe"]),
    ("The mock vendors", &["mocks/src/vendors"]),
    ("The API and the agent", &["system/api", "system/agent", "harness/byoo/src/cli/up"]),
    ("The sidecar and the embedded pipeline", &["system"]),
    ("Scenarios and runs", &["harness", "mocks"]),
];

pub fn sections() -> Vec<String> {
    let limit = r"(?s)/// Limit: ([^\n]+?)\.\s+(?:/// )?Past it: ([^\n]+)\.\n[^\n]*const \w+: [^=]+=\s+([^;]+);";
    let (limit, mut seen, mut sections) = (Regex::new(limit).unwrap(), Vec::new(), Vec::new());
    for (heading, folders) in SECTIONS {
        let mut rows = Vec::new();
        for folder in folders {
            let files = walkdir::WalkDir::new(Path::new(CHECKOUT).join(folder)).sort_by_file_name();
            for path in files.into_iter().map(|file| file.unwrap().into_path()) {
                if path.extension().is_none_or(|ending| ending != "rs") || seen.contains(&path) {
                    continue;
                }
                let source = std::fs::read_to_string(&path).unwrap();
                let found: Vec<_> = limit.captures_iter(&source).collect();
                assert_eq!(found.len(), source.matches("/// Limit:").count(), "{}", path.display());
                rows.extend(
                    found.iter().map(|part| [part[1].into(), amount(&part[3]), part[2].into()]),
                );
                seen.push(path);
            }
        }
        sections.push(format!("## {heading}\n\n{}", table(["What", "Limit", "Past it"], rows)));
    }
    sections.rotate_right(1);
    sections
}

/// A constant's expression as people write an amount.
fn amount(expression: &str) -> String {
    if let Some(pair) = expression.strip_prefix('(') {
        let amounts = pair.trim_end_matches(')').split(", ").map(amount);
        let in_bytes =
            |amount: String| if amount.ends_with('B') { amount } else { amount + " bytes" };
        return amounts.map(in_bytes).collect::<Vec<_>>().join(" and ");
    }
    let units = [
        (r"ByteSize::mib\((.+)\)|(.+) << 20|(.+) \* MIB", " MiB"),
        (r"ByteSize::gib\((.+)\)|(.+) << 30", " GiB"),
        (r"ByteSize::kib\((.+)\)|(.+) \* 1024", " KiB"),
        (r"Duration::from_hours\((.+) \* 24\)", " days"),
        (r"Duration::from_hours\((.+)\)", " h"),
        (r"Duration::from_mins\((.+)\)", " min"),
        (r"Duration::from_secs\((.+)\)", " s"),
        (r"([\d_]+)(?:\.0)?", ""),
    ];
    let written = units.into_iter().find_map(|(pattern, unit)| {
        let parts = Regex::new(&format!("^(?:{pattern})$")).unwrap().captures(expression)?;
        let number = parts.iter().skip(1).flatten().next()?.as_str();
        let number = number.replace('_', ",");
        let (thousands, rest) = number.split_at(number.len().saturating_sub(3));
        let comma = if number.len() == 4 { "," } else { "" };
        Some(format!("{thousands}{comma}{rest}{unit}"))
    });
    written.unwrap_or_else(|| panic!("cannot read the limit `{expression}`"))
}
