//! Resources: one spelling for each, and which ones overlap.

use unicode_normalization::UnicodeNormalization;

use crate::text::first_bytes;

/// The one spelling of a resource URI, or what is wrong with it.
pub(crate) fn normalise(spelling: &str) -> Result<String, &'static str> {
    let spelling: String = spelling.trim().nfc().map(|c| if c == '\\' { '/' } else { c }).collect();
    let (scheme, path) = match spelling.split_once(':') {
        Some((scheme, path)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), path),
        _ => ("file".to_owned(), spelling.as_str()),
    };
    let root = match path {
        _ if path.starts_with("//") && scheme != "file" => "//",
        _ if path.starts_with('/') => "/",
        _ => "",
    };
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match (segment, segments.last()) {
            ("" | ".", _) => {}
            (_, Some(&"**")) => return Err(WILDCARD),
            ("..", None) => return Err("must not climb above its root with .."),
            ("..", Some(_)) => drop(segments.pop()),
            _ if segment != "**" && segment.contains('*') => return Err(WILDCARD),
            _ => segments.push(segment),
        }
    }
    if segments.is_empty() {
        return Err("takes a path, such as file:src/auth/**, or file:** for everything");
    }
    // A slash after a name with no extension is how a folder is written.
    let is_bare = |name: &&str| *name != "**" && !name.trim_start_matches('.').contains('.');
    if scheme == "file" && path.ends_with('/') && segments.last().is_some_and(is_bare) {
        segments.push("**");
    }
    let normal = format!("{scheme}:{root}{}", segments.join("/"));
    // What was dropped may have hidden a space at the end, which the next reading would trim.
    if normal.ends_with(char::is_whitespace) { normalise(&normal) } else { Ok(normal) }
}

/// Refuses a normal spelling that a shell or a person would read as several files. As one name it
/// would cover none of them.
pub(crate) fn must_name_one_path(resource: &str) -> Result<(), &'static str> {
    let Some(path) = resource.strip_prefix("file:") else { return Ok(()) };
    let between_braces = path.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    let is_file = |word: &&str| word.rsplit_once('.').is_some_and(|(stem, _)| stem.contains('/'));
    if path.contains('?') {
        Err(WILDCARD)
    } else if path.starts_with("~/") || path.starts_with("$HOME/") {
        Err("takes a path from the top of the checkout, and expands no ~ or variable")
    } else if between_braces.into_iter().any(|(inside, _)| inside.contains(','))
        || path.contains(", ")
        || path.contains(" file:")
        || path.split([',', ';', ' ']).filter(is_file).count() > 1
    {
        Err("takes one path; claim each file by itself, or their folder with /**")
    } else {
        Ok(())
    }
}

const WILDCARD: &str = "takes no wildcard but a trailing /**, as in file:src/auth/**";

/// A single letter before a colon is a Windows drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// Whether two normal spellings name the same resource.
pub(crate) fn same(a: &str, b: &str, ignore_case: bool) -> bool {
    a == b || ignore_case && fold(a) == fold(b)
}

/// Whether some path lies within both of two normal spellings.
pub(crate) fn overlap(a: &str, b: &str, ignore_case: bool) -> bool {
    if ignore_case {
        return overlap(&fold(a), &fold(b), false);
    }
    a == b || covers(a, b) || covers(b, a)
}

/// What a resource is filed under: its path in one letter case, cut to what an index can hold. Of
/// two that overlap, one's stem starts with the other's.
pub(crate) fn stem(resource: &str) -> String {
    let path = resource.trim_end_matches(['*', '/']);
    first_bytes(&fold(path), 400).to_owned()
}

/// The stems of a resource and of every tree that could cover it.
pub(crate) fn stems_above(resource: &str) -> impl Iterator<Item = String> {
    let ends = resource.match_indices([':', '/']).map(|(at, _)| at + 1).chain([resource.len()]);
    ends.map(|end| stem(&resource[..end]))
}

/// Letter by letter, since `str::to_lowercase` spells a sigma by what follows it.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

fn covers(tree: &str, other: &str) -> bool {
    tree.strip_suffix("**")
        .is_some_and(|base| other.starts_with(base) || base.strip_suffix('/') == Some(other))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_of_one_path_are_one_resource() {
        for spelling in [
            "file:src/café/a.rs",
            "src/café/a.rs",
            " FILE:./src//café/./a.rs/ ",
            "file:src\\cafe\u{301}\\a.rs",
            "file:src/x/../café/a.rs",
            "src/café/a.rs /.",
        ] {
            assert_eq!(normalise(spelling).as_deref(), Ok("file:src/café/a.rs"), "{spelling}");
        }
        assert_eq!(normalise("file:///srv/a").as_deref(), Ok("file:/srv/a"));
        assert_eq!(normalise("C:\\srv\\**").as_deref(), Ok("file:C:/srv/**"));
        assert_eq!(normalise("https://host//a").as_deref(), Ok("https://host/a"));
    }

    #[test]
    fn a_pattern_that_would_protect_nothing_is_refused() {
        for spelling in ["src/*.rs", "src/**/a", "src**", "../a", "file:", "."] {
            assert!(normalise(spelling).is_err(), "{spelling}");
        }
    }

    #[test]
    fn a_list_of_files_is_not_taken_for_one_name() {
        let is_one = |path: &str| must_name_one_path(&normalise(path).unwrap()).is_ok();
        for list in ["lib/{a,b}.py", "a.py, b.py", "a/x.py a/y.py", "a/x.py,a/y.py", "a?.py", "~/a"]
        {
            assert!(!is_one(list), "{list}");
        }
        for name in ["app/[id]/page.tsx", "{{name}}/a.py", "docs/My notes.md", "https://a/b?c"] {
            assert!(is_one(name), "{name}");
        }
    }

    #[test]
    fn a_folder_with_a_slash_is_all_that_is_in_it() {
        assert_eq!(normalise("src/auth/").as_deref(), Ok("file:src/auth/**"));
        assert_eq!(normalise(".github/").as_deref(), Ok("file:.github/**"));
    }

    #[test]
    fn a_tree_covers_by_whole_segments() {
        for (a, b, expected) in [
            ("file:src/**", "file:src/a/b", true),
            ("file:src/**", "file:src", true),
            ("file:src/**", "file:src/a/**", true),
            ("file:**", "file:a", true),
            ("file:src/**", "file:src2/a", false),
            ("file:src", "file:src/a", false),
            ("file:src/**", "db:src/a", false),
            ("file:src/**", "file:SRC/a", false),
        ] {
            assert_eq!(
                (overlap(a, b, false), overlap(b, a, false)),
                (expected, expected),
                "{a} {b}"
            );
        }
        assert!(overlap("file:ΟΔΟΣ/**", "file:οδος/a", true));
    }

    #[test]
    fn letter_case_alone_can_be_ignored() {
        assert!(same("file:É", "file:é", true));
        assert!(!same("file:É", "file:é", false));
        assert!(!same("file:a", "file:b", true));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn stems_find_whatever_overlaps(a in "(file:|db:)/{0,2}(a/|A/|ß/|ab/){0,3}(a|SS|\\*\\*)", b in "(file:|db:)/{0,2}(a/|ss/|ab/){0,3}(a|ß|\\*\\*)") {
            let [a, b] = [a, b].map(|spelling| normalise(&spelling).unwrap());
            let is_below = a.ends_with("**") && stem(&b).starts_with(&stem(&a));
            let is_found = is_below || stems_above(&a).any(|above| above == stem(&b));
            prop_assert!(is_found || !overlap(&a, &b, true));
        }

        #[test]
        fn a_normal_spelling_is_its_own(spelling in "(file:|db:)?(a|é| |\\.|\\.\\.|/|\\\\|:|\\*\\*){0,10}") {
            if let Ok(normal) = normalise(&spelling) {
                prop_assert_eq!(normalise(&normal), Ok(normal));
            }
        }
    }
}
