//! Reading a URL as libpq would, and as hosted services write it.

use std::{env, net::IpAddr, time::Duration};

use relay_core::port::StoreError;
use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};
use url::Url;

use crate::{PostgresOptions, servers::Servers};

/// The URL parameters that sqlx reads. It ignores any other, so a mistyped `sslmode` would connect
/// in the clear.
const DRIVER_PARAMETERS: &[&str] = &[
    "application_name",
    "dbname",
    "hostaddr",
    "options",
    "password",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "sslcert",
    "sslkey",
    "sslmode",
    "statement-cache-capacity",
    "user",
];
const ROOT_PARAMETERS: &[&str] = &["ssl-ca", "ssl-root-cert", "sslrootcert"];
const MODE_PARAMETERS: &[&str] = &["ssl-mode", "sslmode"];
/// What hosted services put in a URL for other clients, and libpq's tuning. None bears on safety.
const IGNORED_PARAMETERS: &[&str] = &[
    "connection_limit",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "pool_timeout",
    "sslcompression",
    "sslnegotiation",
    "sslsni",
    "supa",
    "tcp_user_timeout",
    "uselibpqcompat",
    "workaround",
];
const MOST_HOSTS: usize = 16;
/// Stands for the host in a URL that has a login or a port and leaves the host out.
const NO_HOST: &str = "none.invalid";

/// What a URL's parameters say, apart from the store's own options.
#[derive(Default)]
struct Parameters {
    for_driver: Vec<(String, String)>,
    hosts: Vec<String>,
    ports: Vec<String>,
    connect_timeout: Option<Duration>,
    wants_primary: bool,
    /// Whether the server must prove who it is, whatever `sslmode` says.
    wants_proof: bool,
}

/// The servers that a URL names. The parameters that are the store's own go into `options`.
pub(crate) fn parse(url: &str, options: &mut PostgresOptions) -> Result<Servers, StoreError> {
    let urls = one_for_each_host(url.trim())?;
    let mut parameters = Parameters::default();
    for (name, value) in urls.first().into_iter().flat_map(Url::query_pairs) {
        parameters.take(&name, &value, options)?;
    }
    let count = urls.len().max(parameters.hosts.len());
    if count > MOST_HOSTS {
        return Err(bad_url(&format!("it names more than {MOST_HOSTS} hosts")));
    }
    if ![0, 1, count].contains(&parameters.ports.len()) {
        return Err(bad_url("port takes one port, or one for each host"));
    }
    let server = |(nth, url): (usize, &Url)| parameters.server(url.clone(), nth);
    let servers = urls.iter().cycle().take(count).enumerate().map(server);
    let servers = servers.collect::<Result<Vec<_>, _>>()?;
    let share = options.lock_timeout / u32::try_from(count).unwrap_or(1);
    let wants_primary = parameters.wants_primary || count > 1;
    Ok(Servers::new(servers, parameters.connect_timeout.unwrap_or(share), wants_primary))
}

/// No URL parser takes `host-a:5432,host-b:5432`.
fn one_for_each_host(url: &str) -> Result<Vec<Url>, StoreError> {
    let parts = url.split_once("://").filter(|(scheme, _)| {
        ["postgres", "postgresql"].iter().any(|known| known.eq_ignore_ascii_case(scheme))
    });
    let (_, rest) = parts.ok_or_else(|| bad_url("it must start with postgres://"))?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let parse = |host: &str| {
        let stand_in = if host.is_empty() || host.starts_with(':') { NO_HOST } else { "" };
        Url::parse(&format!("postgres://{login}{stand_in}{host}{tail}"))
    };
    hosts
        .split(',')
        .map(parse)
        .collect::<Result<_, _>>()
        .map_err(|cause| bad_url(&cause.to_string()))
}

impl Parameters {
    fn take(
        &mut self,
        name: &str,
        value: &str,
        options: &mut PostgresOptions,
    ) -> Result<(), StoreError> {
        let takes = |what: &str| bad_url(&format!("{name} takes {what}"));
        match (name, value) {
            ("schema", _) => value.clone_into(&mut options.schema),
            ("transaction_pooling" | "pgbouncer", _) => {
                options.transaction_pooling = value.parse().map_err(|_| takes("true or false"))?;
            }
            ("citus", _) => options.citus = value.parse().map_err(|_| takes("true or false"))?,
            ("host", _) => self.hosts = value.split(',').map(str::to_owned).collect(),
            ("port", _) => self.ports = value.split(',').map(str::to_owned).collect(),
            ("connect_timeout", _) => {
                let seconds: u32 = value.parse().map_err(|_| takes("a number of seconds"))?;
                self.connect_timeout = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
            }
            ("target_session_attrs", "read-write" | "primary") => self.wants_primary = true,
            ("target_session_attrs", "any") => {}
            ("target_session_attrs", _) => {
                return Err(takes("read-write, primary or any, since a relay writes"));
            }
            // sqlx cannot bind a login to its channel. Checking the certificate stops the same attack.
            ("channel_binding", "require") | ("sslrootcert", "system") => self.wants_proof = true,
            ("channel_binding" | "gssencmode", "prefer" | "disable") => {}
            ("channel_binding", _) => return Err(takes("require, prefer or disable")),
            ("gssencmode", _) => return Err(takes("prefer or disable")),
            ("ssl", "true") => self.for_driver.push(("sslmode".into(), "require".into())),
            ("client_encoding", _) if value.replace('-', "").eq_ignore_ascii_case("utf8") => {}
            _ if IGNORED_PARAMETERS.contains(&name) => {}
            _ if is_for_driver(name) => self.for_driver.push((name.to_owned(), value.to_owned())),
            _ => return Err(bad_url(&format!("it has the unknown parameter {name:?}"))),
        }
        Ok(())
    }

    fn server(&self, mut url: Url, nth: usize) -> Result<PgConnectOptions, StoreError> {
        let usual = PgConnectOptions::new().get_host().to_owned();
        let left_out = if url.host_str() == Some(NO_HOST) { Some(&usual) } else { None };
        let host = self.hosts.get(nth).or(left_out).map(|host| ("host", host));
        let port = self.ports.get(nth).or(self.ports.first()).map(|port| ("port", port));
        url.query_pairs_mut()
            .clear()
            .extend_pairs(host)
            .extend_pairs(port)
            .extend_pairs(&self.for_driver);
        let mut server =
            PgConnectOptions::from_url(&url).map_err(|cause| bad_url(&cause.to_string()))?;
        let has = |names: &[&str]| self.for_driver.iter().any(|it| names.contains(&&*it.0));
        let has_root = has(ROOT_PARAMETERS);
        let has_mode = has(MODE_PARAMETERS) || env::var_os("PGSSLMODE").is_some();
        if self.wants_proof || !has_mode && (has_root || !is_on_this_machine(&server)) {
            server = server.ssl_mode(PgSslMode::VerifyFull);
        }
        check_tls(server.get_ssl_mode(), has_root)?;
        let name = server.get_application_name().unwrap_or("relay").to_owned();
        // Proxies refuse the float setting that sqlx sends by default, and we store no floats.
        Ok(server.application_name(&name).extra_float_digits(None).disable_statement_logging())
    }
}

fn is_on_this_machine(server: &PgConnectOptions) -> bool {
    let host = server.get_host();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    server.get_socket().is_some()
        || host.starts_with('/')
        || host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

fn is_for_driver(name: &str) -> bool {
    let is_setting = name.starts_with("options[") && name.ends_with(']');
    is_setting || DRIVER_PARAMETERS.contains(&name) || ROOT_PARAMETERS.contains(&name)
}

/// Unlike libpq, sqlx adds a root file to the system's roots, and ignores it under `require`.
fn check_tls(mode: PgSslMode, has_root: bool) -> Result<(), StoreError> {
    match mode {
        PgSslMode::VerifyFull => Ok(()),
        PgSslMode::VerifyCa => Err(bad_url(
            "sslmode=verify-ca would accept any public certificate for any name; use verify-full",
        )),
        _ if has_root => Err(bad_url("sslrootcert is checked only with sslmode=verify-full")),
        _ => Ok(()),
    }
}

/// Does not repeat the URL, which may hold a password.
fn bad_url(reason: &str) -> StoreError {
    StoreError::Incompatible(format!("the PostgreSQL URL is not valid: {reason}"))
}
