//! Tokens whose own text says what they are.

use std::ops::Range;

use self::Alphabet::{Alphanumeric, Base64, Capitals, Dotted, Hex, Path, Words};
use super::{Cursor, is_word, position, run, run_back, values};

/// No token is shorter.
pub(super) const SHORTEST: usize = 18;

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    /// With hyphens, as are capitals.
    Hex,
    Capitals,
    Alphanumeric,
    /// With hyphens and underscores, as are the rest.
    Words,
    Dotted,
    Base64,
    /// What follows the start of a URL that is itself the secret.
    Path,
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit() || byte == b'-',
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'-',
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Words => is_word(byte),
            Dotted => is_word(byte) || b".=".contains(&byte),
            Base64 => is_word(byte) || b"+/=".contains(&byte),
            Path => is_word(byte) || b"/@".contains(&byte),
        }
    }
}

const ANY: usize = usize::MAX;

/// Each prefix, with the alphabet of what follows it and how few and how many characters that has.
/// They are in the order of their bytes, and the issuer of each group is named after it.
#[rustfmt::skip]
const FORMATS: &[(&str, Alphabet, usize, usize)] = &[
    ("1//0", Words, 40, ANY),                       // Google, to refresh
    ("4b1d", Alphanumeric, 38, 38),                 // ClickHouse
    ("A3-", Capitals, 36, 37),                      // 1Password
    ("ABIA", Capitals, 16, 16),                     // AWS
    ("ABSK", Base64, 109, ANY),
    ("ACCA", Capitals, 16, 16),
    ("AGE-SECRET-KEY-1", Capitals, 58, 58),         // age
    ("AIza", Words, 30, 40),                        // Google
    ("AKCp", Alphanumeric, 69, 69),                 // Artifactory
    ("AKIA", Capitals, 16, 16),                     // AWS
    ("API-", Capitals, 26, 32),                     // Octopus
    ("ASIA", Capitals, 16, 16),                     // AWS
    ("ATATT3", Dotted, 100, ANY),                   // Atlassian
    ("ATBB", Alphanumeric, 32, 32),                 // Bitbucket
    ("CCIPAT_", Words, 40, ANY),                    // CircleCI
    ("CFPAT-", Words, 40, ANY),                     // Contentful
    ("CLOJARS_", Alphanumeric, 60, 60),             // Clojars
    ("EAAA", Words, 60, 60),                        // Square
    ("EAAC", Alphanumeric, 100, ANY),               // Facebook
    ("EAAM", Alphanumeric, 100, ANY),
    ("EZAK", Alphanumeric, 54, 54),                 // EasyPost
    ("EZTK", Alphanumeric, 54, 54),
    ("FLWSECK", Words, 18, ANY),                    // Flutterwave
    ("GOCSPX-", Words, 24, ANY),                    // Google
    ("GR1348941", Words, 20, ANY),                  // GitLab
    ("HRKU-", Words, 36, ANY),                      // Heroku
    ("LTAI", Alphanumeric, 16, 22),                 // Alibaba
    ("NRAK-", Capitals, 27, 27),                    // New Relic
    ("PMAK-", Hex, 59, 59),                         // Postman
    ("SG.", Dotted, 60, 70),                        // SendGrid
    ("SK", Hex, 32, 32),                            // Twilio
    ("api_org_", Alphanumeric, 34, 34),             // Hugging Face
    ("atlasv1.", Dotted, 60, ANY),                  // Terraform
    ("bedrock-api-key-", Base64, 28, ANY),          // AWS
    ("bkua_", Alphanumeric, 40, ANY),               // Buildkite
    ("cio", Alphanumeric, 32, 32),                  // Rust's registry
    ("cmVmd", Alphanumeric, 59, 59),                // Artifactory
    ("csk-", Alphanumeric, 40, ANY),                // Cerebras
    ("dapi", Hex, 32, 34),                          // Databricks
    ("dckr_oat_", Words, 27, ANY),                  // Docker
    ("dckr_pat_", Words, 27, ANY),
    ("discord.com/api/webhooks/", Path, 60, ANY),   // Discord
    ("doo_v1_", Hex, 64, 64),                       // DigitalOcean
    ("dop_v1_", Hex, 64, 64),
    ("dor_v1_", Hex, 64, 64),
    ("dp.ct.", Dotted, 40, ANY),                    // Doppler
    ("dp.pt.", Dotted, 40, ANY),
    ("dp.sa.", Dotted, 40, ANY),
    ("dp.st.", Dotted, 40, ANY),
    ("dt0c01.", Dotted, 89, 89),                    // Dynatrace
    ("duffel_live_", Dotted, 40, ANY),              // Duffel
    ("duffel_test_", Dotted, 40, ANY),
    ("eyJrIjoi", Base64, 70, ANY),                  // Grafana
    ("figd_", Words, 38, ANY),                      // Figma
    ("fio-u-", Dotted, 60, ANY),                    // Frame.io
    ("fm1a_", Base64, 100, ANY),                    // Fly.io
    ("fm1r_", Base64, 100, ANY),
    ("fm2_", Base64, 100, ANY),
    ("fo1_", Words, 43, 43),
    ("gho_", Words, 30, ANY),                       // GitHub
    ("ghp_", Words, 30, ANY),
    ("ghr_", Words, 30, ANY),
    ("ghs_", Dotted, 30, ANY),
    ("ghu_", Words, 30, ANY),
    ("github_pat_", Words, 30, ANY),
    ("glagent-", Dotted, 20, ANY),                  // GitLab
    ("glc_", Base64, 32, ANY),                      // Grafana
    ("glcbt-", Dotted, 20, ANY),                    // GitLab
    ("gldt-", Dotted, 20, ANY),
    ("glffct-", Dotted, 20, ANY),
    ("glft-", Dotted, 20, ANY),
    ("glimt-", Dotted, 20, ANY),
    ("gloas-", Dotted, 20, ANY),
    ("glpat-", Dotted, 20, ANY),
    ("glptt-", Dotted, 20, ANY),
    ("glrt-", Dotted, 20, ANY),
    ("glsa_", Words, 41, 41),                       // Grafana
    ("glsoat-", Dotted, 20, ANY),                   // GitLab
    ("gsk_", Words, 40, ANY),                       // Groq
    ("hf_", Words, 30, ANY),                        // Hugging Face
    ("hooks.slack.com/services/", Path, 40, ANY),   // Slack
    ("hooks.slack.com/triggers/", Path, 40, ANY),
    ("hooks.slack.com/workflows/", Path, 40, ANY),
    ("hvb.", Words, 24, ANY),                       // Vault
    ("hvr.", Words, 24, ANY),
    ("hvs.", Words, 24, ANY),
    ("ico-", Alphanumeric, 32, 32),                 // Infracost
    ("key-", Hex, 32, 32),                          // Mailgun
    ("lin_api_", Alphanumeric, 40, 40),             // Linear
    ("lsv2_", Words, 40, ANY),                      // LangSmith
    ("nfp_", Alphanumeric, 36, 36),                 // Netlify
    ("npm_", Words, 36, ANY),                       // npm
    ("ntn_", Alphanumeric, 40, ANY),                // Notion
    ("nvapi-", Words, 60, ANY),                     // NVIDIA
    ("ops_eyJ", Base64, 100, ANY),                  // 1Password
    ("oy2", Alphanumeric, 43, 43),                  // NuGet
    ("p8e-", Words, 32, 32),                        // Adobe
    ("pat", Dotted, 79, 79),                        // Airtable
    ("pat-eu1-", Hex, 36, 36),                      // HubSpot
    ("pat-na1-", Hex, 36, 36),
    ("pat.", Dotted, 68, 68),                       // Harness
    ("pcsk_", Words, 60, ANY),                      // Pinecone
    ("phx_", Alphanumeric, 40, ANY),                // PostHog
    ("pnu_", Alphanumeric, 36, 36),                 // Prefect
    ("pplx-", Alphanumeric, 40, ANY),               // Perplexity
    ("pscale_oauth_", Dotted, 32, ANY),             // PlanetScale
    ("pscale_pw_", Dotted, 32, ANY),
    ("pscale_tkn_", Dotted, 32, ANY),
    ("pul-", Hex, 40, 40),                          // Pulumi
    ("pypi-", Words, 50, ANY),                      // PyPI
    ("r8_", Alphanumeric, 37, 40),                  // Replicate
    ("rdme_", Alphanumeric, 70, 70),                // ReadMe
    ("rk_live_", Words, 16, ANY),                   // Stripe
    ("rk_prod_", Words, 16, ANY),
    ("rk_test_", Words, 16, ANY),
    ("rubygems_", Hex, 48, 48),                     // RubyGems
    ("s-s4t2af-", Hex, 64, 64),                     // 42
    ("s-s4t2ud-", Hex, 64, 64),
    ("sat.", Dotted, 68, 68),                       // Harness
    ("sb_secret_", Words, 24, ANY),                 // Supabase
    ("sbp_", Hex, 40, 40),
    ("secret_", Alphanumeric, 43, 43),              // Notion
    ("sgp_", Words, 40, ANY),                       // Sourcegraph
    ("sha256~", Words, 43, 43),                     // OpenShift
    ("shippo_live_", Hex, 40, 40),                  // Shippo
    ("shippo_test_", Hex, 40, 40),
    ("shpat_", Hex, 32, 32),                        // Shopify
    ("shpca_", Hex, 32, 32),
    ("shppa_", Hex, 32, 32),
    ("shpss_", Hex, 32, 32),
    ("sk-", Words, 20, ANY),                        // OpenAI, Anthropic and many more
    ("sk.eyJ", Dotted, 60, ANY),                    // Mapbox
    ("sk_live_", Words, 16, ANY),                   // Stripe
    ("sk_prod_", Words, 16, ANY),
    ("sk_test_", Words, 16, ANY),
    ("sl.", Dotted, 130, ANY),                      // Dropbox
    ("sm_aat_", Alphanumeric, 16, 16),              // SettleMint
    ("sm_pat_", Alphanumeric, 16, 16),
    ("sm_sat_", Alphanumeric, 16, 16),
    ("sntrys_", Base64, 60, ANY),                   // Sentry
    ("sntryu_", Hex, 64, 64),
    ("sq0atp-", Words, 22, ANY),                    // Square
    ("sq0csp-", Words, 40, ANY),
    ("sqa_", Hex, 40, 40),                          // Sonar
    ("sqp_", Hex, 40, 40),
    ("squ_", Hex, 40, 40),
    ("tk-us-", Words, 48, 48),                      // Scalingo
    ("tskey-", Words, 24, ANY),                     // Tailscale
    ("tvly-", Words, 32, ANY),                      // Tavily
    ("v1.0-", Hex, 171, 171),                       // Cloudflare
    ("webhook.office.com/webhookb2/", Path, 100, ANY), // Teams
    ("whsec_", Base64, 24, ANY),                    // Stripe
    ("xai-", Words, 40, ANY),                       // xAI
    ("xapp-", Words, 16, ANY),                      // Slack
    ("xkeysib-", Words, 81, 81),                    // Brevo
    ("xoxa-", Words, 16, ANY),                      // Slack
    ("xoxb-", Words, 16, ANY),
    ("xoxc-", Words, 16, ANY),
    ("xoxe-", Words, 16, ANY),
    ("xoxe.xox", Words, 16, ANY),
    ("xoxo-", Words, 16, ANY),
    ("xoxp-", Words, 16, ANY),
    ("xoxr-", Words, 16, ANY),
    ("xoxs-", Words, 16, ANY),
    ("ya29.", Dotted, 40, ANY),                     // Google
];

/// The token that starts with the word here, which has `length` letters and digits.
pub(super) fn find(place: &mut Cursor<'_>, length: usize) -> Option<Range<usize>> {
    let rest = place.window(place.at);
    let first = rest.get(..SHORTEST).filter(|start| !start.contains(&b' '))?[0];
    let formats = &FORMATS[FORMATS.partition_point(|it| it.0.as_bytes()[0] < first)..];
    let mut formats = formats.iter().take_while(|it| it.0.as_bytes()[0] == first);
    let known = formats.find_map(|format| in_format(place, format));
    let span = known.or_else(|| jwt(place)).or_else(|| marked_within(rest, length))?;
    Some(place.at + span.start..place.at + span.end)
}

/// The relay's own secrets, even where they are glued to other text.
pub(super) fn own(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = if text.contains("rly_") { 0 } else { text.len() };
    std::iter::from_fn(move || {
        loop {
            let start = end + text[end..].find("rly_")?;
            end = start + run(&text.as_bytes()[start..], is_word);
            if end - start >= 40 && values::is_token_tail(&text.as_bytes()[start..end]) {
                // In JSON, the `r` of `\r` must stay.
                let backslashes = run_back(&text.as_bytes()[..start], |byte| byte == b'\\');
                return Some(start + backslashes % 2..end);
            }
        }
    })
}

fn in_format(
    place: &mut Cursor<'_>,
    &(prefix, alphabet, fewest, most): &(&str, Alphabet, usize, usize),
) -> Option<Range<usize>> {
    let window = place.window(place.at).strip_prefix(prefix.as_bytes())?;
    let extent = |text: &[u8]| {
        let length = run(text, |byte| alphabet.has(byte));
        length - run_back(&text[..length], |byte| byte == b'.')
    };
    // Past its longest, and a full stop or two, there is no need to look.
    let tail = &window[..extent(&window[..window.len().min(most.saturating_add(4))])];
    let next = window.get(tail.len()).copied().unwrap_or(b' ');
    // A prefix of only letters and digits also turns up by chance, in base64.
    let is_alone = prefix.contains(['_', '-', '.', '~'])
        || !matches!(place.before().last(), Some(b'+' | b'/')) && !matches!(next, b'+' | b'/');
    let fits = (fewest..=most).contains(&tail.len()) && is_alone && !next.is_ascii_alphanumeric();
    let start = if alphabet == Path { prefix.len() } else { 0 };
    if !fits {
        return None;
    }
    if !values::is_token_tail(tail) {
        // A token within it would have shown. One that starts near its end may go on past it.
        place.judged = place.at + tail.len().saturating_sub(64);
        return None;
    }
    Some(start..prefix.len() + extent(&place.text[place.at + prefix.len()..]))
}

fn jwt(place: &Cursor<'_>) -> Option<Range<usize>> {
    let rest = &place.text[place.at..];
    let header = run(place.window(place.at), is_word);
    if !rest.starts_with(b"eyJ") || header < 8 || rest.get(header) != Some(&b'.') {
        return None;
    }
    let claims = run(&rest[header + 1..], is_word);
    let signature = run(rest[header + 1 + claims..].strip_prefix(b".")?, is_word);
    (claims >= 8 && signature >= 8).then_some(0..header + claims + signature + 2)
}

/// Tokens whose mark is not at their start: Telegram's, Entra's, Mailchimp's and MaxMind's.
fn marked_within(text: &[u8], length: usize) -> Option<Range<usize>> {
    let (word, rest) = text.split_at_checked(length)?;
    let tail = |from: usize| run(rest.get(from..).unwrap_or_default(), is_word);
    let digits = run_back(word, |byte| byte.is_ascii_digit());
    let extra = match rest {
        [b':', b'A', b'A', ..] if digits >= 8 && tail(1) == 35 => 36,
        [b'~', after @ ..] if matches!(word, [.., b'0'..=b'9', b'Q']) && length <= 5 => {
            let extra = run(after, |byte| is_word(byte) || b"~.".contains(&byte));
            (31..=35).contains(&extra).then_some(1 + extra)?
        }
        [b'-', b'u', b's', b'0'..=b'9', ..] if length == 32 && tail(1) <= 4 => tail(0),
        [b'_', ..] if length == 6 && tail(0) == 34 && position(rest, b"_mmk") == Some(30) => 34,
        _ => return None,
    };
    Some(0..length + extra)
}

#[cfg(test)]
pub(super) fn samples(
    mut draw: impl FnMut(&[u8]) -> u8,
) -> impl Iterator<Item = (&'static str, String)> {
    assert!(FORMATS.is_sorted_by_key(|format| format.0));
    FORMATS.iter().map(move |&(prefix, alphabet, fewest, _)| {
        let letters: Vec<_> =
            (0..128).filter(|&byte| alphabet.has(byte) && byte.is_ascii_alphanumeric()).collect();
        let tail: String = (0..fewest).map(|_| char::from(draw(&letters))).collect();
        (if alphabet == Path { prefix } else { "" }, format!("{prefix}{tail}"))
    })
}
