//! Resources: one spelling for each, and which ones overlap.
//!
//! A file is `file:PATH` from the top of any repository, or `file://REPOSITORY/PATH` in just one.

use unicode_normalization::UnicodeNormalization;

use crate::text::first_bytes;

const WILDCARD: &str = "takes no wildcard but a trailing /**, as in file:src/auth/**";

/// The one spelling of a resource URI, or what is wrong with it. Quotes are part of the name here.
pub(crate) fn normalise(spelling: &str) -> Result<String, &'static str> {
    let spelling: String = spelling.trim().nfc().map(|c| if c == '\\' { '/' } else { c }).collect();
    let (scheme, path) = match spelling.split_once(':') {
        Some((scheme, path)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), path),
        _ => ("file".to_owned(), spelling.as_str()),
    };
    let is_file_uri = scheme == "file" && path.len() < spelling.len();
    let (root, path) = match split_repository(path) {
        Some((host, path)) if is_file_uri && host.eq_ignore_ascii_case("localhost") => {
            ("/".to_owned(), path)
        }
        Some((repository, path)) if is_file_uri => {
            let path = if path.trim_matches(['/', ' ']).is_empty() { "**" } else { path };
            (format!("//{}/", repository.to_ascii_lowercase()), path)
        }
        _ if path.starts_with("//") && scheme != "file" => ("//".to_owned(), path),
        _ if path.starts_with('/') => ("/".to_owned(), path),
        _ => (String::new(), path),
    };
    let mut segments = segments(path)?;
    // A slash after a name with no extension is how a folder is written.
    let is_bare = |name: &&str| *name != "**" && !name.trim_start_matches('.').contains('.');
    if scheme == "file" && path.ends_with('/') && segments.last().is_some_and(is_bare) {
        segments.push("**");
    }
    let normal = format!("{scheme}:{root}{}", segments.join("/"));
    // What was dropped may have hidden a space at the end, which the next reading would trim.
    if normal.ends_with(char::is_whitespace) { normalise(&normal) } else { Ok(normal) }
}

fn segments(path: &str) -> Result<Vec<&str>, &'static str> {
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
    Ok(segments)
}

/// What is inside the quotes, which say that it is one name however it looks.
pub(crate) fn unquoted(spelling: &str) -> Option<&str> {
    let inside = |quote| spelling.trim().strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\'', '`'].into_iter().find_map(inside)
}

/// The two parts of `//REPOSITORY/PATH`.
fn split_repository(path: &str) -> Option<(&str, &str)> {
    let rest = path.strip_prefix("//")?;
    let (repository, path) = rest.split_once('/').unwrap_or((rest, ""));
    let is_name = repository.contains(|c: char| c != '.')
        && repository.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_name.then_some((repository, path))
}

/// Refuses a normal spelling that a shell or a person would read as several files, or as a part of
/// one. As one name it would cover none of them.
pub(crate) fn must_name_one_path(resource: &str) -> Result<(), &'static str> {
    const SEVERAL: &str = "takes one path; claim each file by itself or their folder, or put the \
                           name in double quotes if it really is one file's";
    const PART: &str = "takes a whole file, with no line or symbol after it; put the name in \
                        double quotes if it really is a file's";

    let Some(path) = resource.strip_prefix("file:") else {
        // In `cart.py:10-20` the file passes for a scheme.
        let (scheme, rest) = resource.split_once(':').unwrap_or_default();
        return if scheme.contains('.') && !rest.starts_with("//") { Err(PART) } else { Ok(()) };
    };
    let between_braces = path.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    let is_file = |word: &&str| word.rsplit_once('.').is_some_and(|(stem, _)| stem.contains('/'));
    let has_extension = |word: &&str| word.rsplit('/').next().is_some_and(|it| it.contains('.'));
    let last = path.rsplit('/').next().unwrap_or(path);
    let is_line =
        |part: &str| part.trim_start_matches('L').starts_with(|c: char| c.is_ascii_digit());
    let part = last.split_once([':', '#']);
    if path.contains('?') {
        Err(WILDCARD)
    } else if path.starts_with("~/") || path.starts_with("$HOME/") {
        Err("takes a path from the top of the checkout, and expands no ~ or variable")
    } else if between_braces.into_iter().any(|(inside, _)| inside.contains(','))
        || path.contains(", ")
        || path.contains(" file:")
        || path.split([',', ';', ' ']).filter(is_file).count() > 1
        || path.split([',', ';']).filter(has_extension).count() > 1
    {
        Err(SEVERAL)
    } else if part.is_some_and(|(file, part)| file.contains('.') || is_line(part)) {
        Err(PART)
    } else {
        Ok(())
    }
}

/// A single letter before a colon is a Windows drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// A normal spelling, taken apart.
#[derive(Clone, Copy)]
struct Name<'a> {
    scheme: &'a str,
    repository: Option<&'a str>,
    /// With no `/**` at its end.
    path: &'a str,
    /// Whether it covers what is under it, as every file's path does.
    is_tree: bool,
}

impl<'a> Name<'a> {
    fn of(resource: &'a str) -> Self {
        let (scheme, path) = resource.split_once(':').unwrap_or(("", resource));
        let (repository, path) = match split_repository(path) {
            Some((repository, path)) if scheme == "file" => (Some(repository), path),
            _ => (None, path),
        };
        let is_tree = scheme == "file" || path.ends_with("**");
        let path = path.trim_end_matches('*');
        let path = if path == "/" { path } else { path.strip_suffix('/').unwrap_or(path) };
        Self { scheme, repository, path, is_tree }
    }

    fn is_beside(self, other: Self) -> bool {
        let in_two = self.repository.zip(other.repository).is_some_and(|(a, b)| a != b);
        self.scheme == other.scheme && !in_two
    }

    fn covers(self, other: Self) -> bool {
        let Some(rest) = other.path.strip_prefix(self.path) else { return false };
        match self.path {
            _ if rest.is_empty() => true,
            _ if !self.is_tree => false,
            // A whole checkout is not the whole disk.
            "" => self.scheme != "file" || !(rest.starts_with('/') || rest.get(1..3) == Some(":/")),
            path => path.ends_with('/') || rest.starts_with('/'),
        }
    }
}

fn compare(a: &str, b: &str, ignore_case: bool, test: fn(Name<'_>, Name<'_>) -> bool) -> bool {
    if ignore_case {
        return compare(&fold(a), &fold(b), false, test);
    }
    let [a, b] = [a, b].map(Name::of);
    a.is_beside(b) && test(a, b)
}

/// Whether two normal spellings name the same resource.
pub(crate) fn same(a: &str, b: &str, ignore_case: bool) -> bool {
    may_be_same(a, b, ignore_case) && Name::of(a).repository == Name::of(b).repository
}

/// Whether two lists differ at most in spelling, as they do once a folder in one has been made.
pub(crate) fn all_same(a: &[String], b: &[String]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, false))
}

/// Whether two name the same resource, where one of them may leave out its repository.
pub(crate) fn may_be_same(a: &str, b: &str, ignore_case: bool) -> bool {
    compare(a, b, ignore_case, |a, b| a.path == b.path && a.is_tree == b.is_tree)
}

/// Whether some path lies within both of two normal spellings.
pub(crate) fn overlap(a: &str, b: &str, ignore_case: bool) -> bool {
    compare(a, b, ignore_case, |a, b| a.covers(b) || b.covers(a))
}

/// The same resource in any repository.
pub(crate) fn without_repository(resource: &str) -> String {
    let inside = resource.strip_prefix("file:").and_then(split_repository);
    inside.map_or_else(|| resource.to_owned(), |(_, path)| format!("file:{path}"))
}

/// Whether anything can lie under it.
pub(crate) fn is_tree(resource: &str) -> bool {
    Name::of(resource).is_tree
}

/// What a resource is filed under: its path in any repository and in one letter case, cut to what
/// an index can hold. Of two that overlap, one's stem starts with the other's.
pub(crate) fn stem(resource: &str) -> String {
    let Name { scheme, path, .. } = Name::of(resource);
    let stem = fold(&format!("{scheme}:{}", path.trim_end_matches('/')));
    first_bytes(&stem, 400).to_owned()
}

/// The stems of a resource and of every tree that could cover it.
pub(crate) fn stems_above(resource: &str) -> impl Iterator<Item = String> {
    let Name { scheme, path, .. } = Name::of(resource);
    let ends = [0, path.len()].into_iter().chain(path.match_indices('/').map(|(at, _)| at));
    ends.map(move |end| stem(&format!("{scheme}:{}", &path[..end])))
}

/// Letter by letter, since `str::to_lowercase` spells a sigma by what follows it.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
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
        assert_eq!(normalise("file://localhost/srv/a").as_deref(), Ok("file:/srv/a"));
        assert_eq!(normalise("file://Shop//a").as_deref(), Ok("file://shop/a"));
        assert_eq!(normalise("file://shop").as_deref(), Ok("file://shop/**"));
        assert_eq!(unquoted(" `src/a.rs` "), Some("src/a.rs"));
        assert_eq!(normalise("C:\\srv\\**").as_deref(), Ok("file:C:/srv/**"));
        assert_eq!(normalise("https://host//a").as_deref(), Ok("https://host/a"));
    }

    #[test]
    fn a_stem_has_no_repository_letter_case_or_pattern() {
        assert_eq!(stem("file://shop/Src/**"), "file:src");
        assert_eq!(["file:src", "db:a/**", "db:a"].map(is_tree), [true, true, false]);
    }

    #[test]
    fn lists_are_the_same_if_only_a_folders_spelling_differs() {
        let src = ["file:src".to_owned()];
        assert!(all_same(&src, &["file:src/**".to_owned()]));
        assert!(!all_same(&src, &["file:lib".to_owned()]));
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
        for part in ["a.py,b.py", "cart.py:10-20", "a/b.py:10", "a/b.py#L3", "a/b.py::total"] {
            assert!(!is_one(part), "{part}");
        }
        for name in ["app/[id]/page.tsx", "{{name}}/a.py", "docs/My notes.md", "https://a/b?c"] {
            assert!(is_one(name), "{name}");
        }
        for name in ["port:8080", "docs/C#.md", "a,b.csv", "C:/a.py", "file://a.b/c.py"] {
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
            ("file:src", "file:src/a", true),
            ("file:src", "file:src2", false),
            ("db:src", "db:src/a", false),
            ("db:src/**", "db:src/a", true),
            ("file:**", "file:/tmp/a", false),
            ("file:/**", "file:/tmp/a", true),
            ("file://shop/src", "file://shop/src/a", true),
            ("file://shop/src", "file://blog/src/a", false),
            ("file://shop/**", "file:src/a", true),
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
            let is_below = is_tree(&a) && stem(&b).starts_with(&stem(&a));
            let is_found = is_below || stems_above(&a).any(|above| above == stem(&b));
            prop_assert!(is_found || !overlap(&a, &b, true));
        }

        #[test]
        fn a_normal_spelling_is_its_own(spelling in "(file:|db:|file://)?(a|é|\"| |\\.|\\.\\.|/|\\\\|:|\\*\\*){0,10}") {
            if let Ok(normal) = normalise(&spelling) {
                prop_assert_eq!(normalise(&normal), Ok(normal));
            }
        }
    }
}
