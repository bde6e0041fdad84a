//! Recognises a misspelt word. Letter case and separators never count.

/// Longer input is cut, since comparing takes quadratic time.
const LONGEST: usize = 100;

fn letters(word: &str) -> String {
    let letters = word.chars().filter(|letter| !matches!(letter, '_' | '-' | ' '));
    letters.take(LONGEST).flat_map(char::to_lowercase).collect()
}

/// Whether `given` is `word`, or a likely misspelling of it.
pub fn resembles(given: &str, word: &str) -> bool {
    let (given, word) = (letters(given), letters(word));
    let edits = strsim::osa_distance(&given, &word);
    match word.len() {
        // In a short word, a new letter usually makes another word.
        ..5 => edits <= 1 && given.chars().all(|letter| word.contains(letter)),
        5..10 => edits <= 1,
        _ => edits <= 2,
    }
}

/// The choice that is spelled most like `given`.
pub fn nearest<'a>(given: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let score = |choice: &str| {
        let likeness = strsim::jaro_winkler(&letters(given), &letters(choice));
        likeness + f64::from(resembles(given, choice))
    };
    choices.into_iter().max_by(|a, b| score(a).total_cmp(&score(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_word_may_have_more_mistakes() {
        for (given, word) in
            [("knd", "kind"), ("Queue-Size", "queue_size"), ("telmetris", "telemetries")]
        {
            assert!(resembles(given, word), "{given}");
        }
        for (given, word) in [("sort", "port"), ("ports", "port"), ("metres", "metrics")] {
            assert!(!resembles(given, word), "{given}");
        }
        assert_eq!(nearest("grafana", ["KRATOS", "GRAFANA_CLOUD"]), Some("GRAFANA_CLOUD"));
    }
}
