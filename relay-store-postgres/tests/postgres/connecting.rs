//! URLs, TLS, and databases that will not do.

use relay_core::port::*;
use relay_store_postgres::PostgresStore;
use relay_test_postgres::{Cluster, fresh_schema, sql};

use crate::notes::*;

fn refusal(url: &str) -> String {
    PostgresStore::open(url).and_then(|it| block_on(it.prepare(&SCHEMA))).unwrap_err().to_string()
}

#[test]
fn a_bad_url_is_explained_without_its_password() {
    let cases = [
        ("relay:hunter2@127.0.0.1/app", "must start with postgres://"),
        ("mysql://relay:hunter2@127.0.0.1/app", "must start with postgres://"),
        ("postgres://relay:hunter2@127.0.0.1:port/app", "invalid port"),
        ("postgres://relay:hunter2@127.0.0.1/app?sslmode=maybe", "ssl_mode"),
        ("postgres://relay:hunter2@127.0.0.1/app?schema=a\"b", "schema takes 1 to 63"),
        ("postgres://relay:hunter2@127.0.0.1/app?transaction_pooling=1", "true or false"),
        ("postgres://127.0.0.1/app?ssl_mode=verify-full", "unknown parameter \"ssl_mode\""),
        ("postgres://127.0.0.1/app?sslpassword=hunter2", "unknown parameter \"sslpassword\""),
        ("postgres://127.0.0.1/app?options[role=app", "unknown parameter"),
        ("postgres://127.0.0.1/app?sslmode=verify-ca&sslrootcert=ca.pem", "use verify-full"),
        ("postgres://127.0.0.1/app?sslmode=require&sslrootcert=ca.pem", "only with sslmode"),
        ("postgres://127.0.0.1/app?sslmode=prefer&ssl-ca=ca.pem", "only with sslmode"),
        ("postgres://relay:hunter2@a:1,b:x/app", "invalid port"),
        ("postgres:///app?host=a,b,c&port=1,2", "one for each host"),
        ("postgres://a,b/app?target_session_attrs=standby", "since a relay writes"),
        ("postgres://a/app?connect_timeout=soon", "a number of seconds"),
        ("postgres://a/app?channel_binding=yes", "require, prefer or disable"),
    ];
    for (url, expected) in cases {
        let text = PostgresStore::open(url).unwrap_err().to_string();
        assert!(text.contains(expected) && !text.contains("hunter2"), "{url}: {text}");
    }
    let store = PostgresStore::open("postgres://relay:hunter2@127.0.0.1/app").unwrap();
    assert!(!format!("{store:?}").contains("hunter2"));
}

#[test]
fn a_server_that_will_not_do_says_why() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    let text = refusal(&url.replace("relay:pw", "relay:hunter2"));
    assert!(text.contains("authentication failed") && !text.contains("hunter2"), "{text}");
    assert!(refusal(&format!("{url}_missing")).contains("does not exist"));
    sql(&url, "CREATE DATABASE postgres_latin TEMPLATE template0 ENCODING LATIN1");
    assert!(refusal(&format!("{url}_latin")).contains("encoding is LATIN1"));
    cluster.crash();
    assert!(refusal(&url).contains("cannot reach PostgreSQL"));
}

#[test]
fn a_wrong_database_password_or_role_is_not_worth_a_retry() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    sql(&url, "CREATE ROLE powerless");
    let wrong = [
        format!("{url}_missing"),
        url.replace("relay:pw", "relay:other"),
        format!("{url}?options[role]=powerless"),
    ];
    for url in wrong {
        let outcome = block_on(PostgresStore::open(&url).unwrap().prepare(&SCHEMA));
        assert!(matches!(outcome, Err(StoreError::Incompatible(_))), "{url}: {outcome:?}");
    }
}

#[test]
fn the_first_host_that_answers_in_time_is_used() {
    let Some(cluster) = Cluster::start() else { return };
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = silent.local_addr().unwrap();
    let url = cluster.url();
    let parameters = "connect_timeout=1&target_session_attrs=read-write&channel_binding=prefer";
    open(&format!("{}?{parameters}", url.replace('@', &format!("@{silent},"))));

    let (login, address) = url.split_once('@').unwrap();
    let port = address.split([':', '/']).nth(1).unwrap();
    let hosts = format!("host=127.0.0.1,127.0.0.1&port={},{port}", silent.port());
    open(&format!("{login}@127.0.0.1/postgres?{hosts}&{parameters}"));
    assert!(refusal(&format!("{login}@{silent}/postgres?connect_timeout=1")).contains("within 1s"));
}

#[test]
fn urls_work_as_libpq_and_hosted_services_write_them() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    let port = url.rsplit([':', '/']).nth(1).unwrap();
    let (login, _) = url.split_once('@').unwrap();
    open(&format!("{login}@/postgres?host=127.0.0.1&port={port}"));
    open(&format!("{login}@:{port}/postgres?host=127.0.0.1"));
    open(&format!("{url}?supa=base-pooler.x&sslnegotiation=postgres&client_encoding=UTF-8"));
}

#[test]
fn a_store_is_known_without_its_comments() {
    let Some(schema) = fresh_schema() else { return };
    commit(&open(schema.url()), note("a", "{}"));
    for table in ["notes", "store", "workspaces"] {
        schema.sql(&format!("COMMENT ON TABLE {table} IS NULL"));
    }
    let store = open(schema.url());
    assert_eq!(ids(&store), ["a"]);
    commit(&store, Changes::Purge { revision: Revision(-1) });
    assert_eq!(schema.sql("SELECT count(*) FROM notes"), ["0"]);
}

#[test]
fn a_database_that_is_made_read_only_takes_no_write_even_from_an_open_connection() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    let running = open(&url);
    commit(&running, note("a", "{}"));
    sql(&url, "ALTER DATABASE postgres SET default_transaction_read_only = true");
    for store in [&running, &open(&url)] {
        let refusal = try_commit(store, note("b", "{}")).unwrap_err();
        assert!(refusal.to_string().contains("read-only"), "{refusal}");
        begin(store, Access::Read);
    }
    sql(&url, "BEGIN READ WRITE; ALTER DATABASE postgres RESET ALL; COMMIT");
    until(|| try_commit(&running, note("c", "{}")).is_ok());
    assert_eq!(ids(&running), ["a", "c"]);
}

#[test]
fn the_server_ends_the_snapshot_of_a_reader_that_has_gone_silent() {
    let Some(cluster) = Cluster::start() else { return };
    let options = relay_store_postgres::PostgresOptions::new();
    let impatient = options.stall_timeout(std::time::Duration::from_millis(30));
    open(&cluster.url());
    let store = open_with(&cluster.url(), &impatient);
    let snapshots = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'";
    for access in [Access::Read, Access::Snapshot] {
        let _silent = begin(&store, access);
        until(|| sql(&cluster.url(), snapshots) == ["0"]);
    }
}

/// To the driver this address is another machine's, and to Linux it is this one.
#[test]
#[cfg(all(feature = "tls", target_os = "linux"))]
fn a_server_on_another_machine_is_verified_unless_the_url_says_otherwise() {
    let Some(cluster) = Cluster::start() else { return };
    let Some(certificate) = self_signed(&cluster, "ours") else { return };
    let url = cluster.url().replace("127.0.0.1", "0.0.0.0");
    assert!(refusal(&url).contains("sslmode=disable"));
    open(&format!("{url}?sslmode=prefer"));
    serve_tls(&cluster, &certificate);
    assert!(refusal(&url).contains("sslrootcert=FILE"));
    open(&format!("{url}?sslmode=require"));
    open(&format!("{}?sslrootcert={certificate}", cluster.url()));
}

#[test]
fn a_closed_pool_is_not_worth_a_retry() {
    let Some(schema) = fresh_schema() else { return };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let outcome = runtime.block_on(async {
        let pool = sqlx::PgPool::connect(schema.server_url()).await.unwrap();
        pool.close().await;
        PostgresStore::with_pool(pool).unwrap().prepare(&SCHEMA).await
    });
    assert!(matches!(outcome, Err(StoreError::Incompatible(_))), "{outcome:?}");
}

#[test]
fn another_programs_table_is_never_adopted_or_purged() {
    let Some(schema) = fresh_schema() else { return };
    schema.sql(&format!(
        "CREATE SCHEMA {}; CREATE TABLE notes AS SELECT 'shop' AS workspace",
        schema.name()
    ));
    assert!(refusal(schema.url()).contains("a table \"notes\" that is not relay's"));
    assert_eq!(schema.sql("SELECT to_regclass('store')"), [""]);

    schema.sql("ALTER TABLE notes RENAME TO mine");
    commit(&open(schema.url()), Changes::Purge { revision: Revision(i64::MIN) });
    assert_eq!(schema.sql("SELECT * FROM mine"), ["shop"]);
}

#[test]
fn a_role_that_cannot_create_anything_can_use_a_prepared_store() {
    let Some(cluster) = Cluster::start() else { return };
    let url = cluster.url();
    open(&url);
    sql(
        &url,
        "CREATE ROLE app; GRANT USAGE ON SCHEMA relay TO app;
         GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA relay TO app",
    );
    let store = open(&format!("{url}?options[role]=app"));
    commit(&store, note("a", "{}"));
    commit(&store, update(vec![put("b", "{}"), Write::Delete(&NOTES, vec!["a".into()])]));
    assert_eq!(ids(&store), ["b"]);
    commit(&store, Changes::Purge { revision: Revision(-1) });
    assert!(refusal(&format!("{url}?options[role]=app&schema=new")).contains("permission denied"));
}

#[test]
fn a_key_with_a_nul_finds_nothing_and_spoils_nothing() {
    let Some(schema) = fresh_schema() else { return };
    let store = open(schema.url());
    commit(&store, note("a", "{}"));
    let reads = ["a\0", "a"].map(|id| Read::get(&NOTES, vec![id.into()]));
    let answers = block_on(begin(&store, Access::Read).load(&reads)).unwrap();
    assert_eq!(Vec::from_iter(answers.iter().map(Vec::len)), [0, 1]);
}

#[test]
#[cfg(feature = "tls")]
fn tls_encrypts_and_refuses_a_certificate_that_it_cannot_verify() {
    let Some(cluster) = Cluster::start() else { return };
    let Some(ours) = self_signed(&cluster, "ours") else { return };
    let url = cluster.url();
    let theirs = self_signed(&cluster, "theirs").unwrap();
    assert!(refusal(&format!("{url}?sslmode=require")).contains("TLS"));
    serve_tls(&cluster, &ours);

    let verified = format!("{url}?sslmode=verify-full&sslrootcert=");
    let store = open(&format!("{verified}{ours}"));
    commit(&store, note("a", "{}"));
    let sessions = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) \
                    WHERE application_name = 'relay'";
    assert_eq!(sql(&url, sessions), ["t"]);
    assert!(refusal(&format!("{verified}{theirs}")).contains("certificate"));
    let other_name = format!("{verified}{ours}").replace("127.0.0.1", "localhost");
    assert!(refusal(&other_name).contains("certificate not valid for name"));

    let bound = format!("{url}?sslmode=require&channel_binding=require");
    open(&format!("{bound}&sslrootcert={ours}"));
    let unproven = block_on(PostgresStore::open(&bound).unwrap().prepare(&SCHEMA));
    assert!(matches!(unproven, Err(StoreError::Incompatible(_))), "{unproven:?}");
}

#[test]
#[cfg(feature = "tls")]
fn by_default_a_server_with_a_version_1_certificate_is_reached() {
    let Some(cluster) = Cluster::start() else { return };
    let script = "key=$(openssl genrsa 2048) && echo \"$key\" && openssl req -new -subj /CN=db \
                  -key <(echo \"$key\") | openssl x509 -req -days 2 -signkey <(echo \"$key\")";
    let made = std::process::Command::new("bash").args(["-c", script]).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let file = cluster.write_file("old", str::from_utf8(&made.stdout).unwrap());
    serve_tls(&cluster, file.to_str().unwrap());
    commit(&open(&cluster.url()), note("a", "{}"));
}

#[cfg(feature = "tls")]
fn serve_tls(cluster: &Cluster, file: &str) {
    for setting in
        ["ssl = on", &format!("ssl_cert_file = '{file}'"), &format!("ssl_key_file = '{file}'")]
    {
        sql(&cluster.url(), &format!("ALTER SYSTEM SET {setting}"));
    }
    cluster.crash();
    cluster.restart();
}

/// The path of a file that holds a new key and its certificate for 127.0.0.1.
#[cfg(feature = "tls")]
fn self_signed(cluster: &Cluster, name: &str) -> Option<String> {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 2 \
                     -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -subj";
    let mut openssl = std::process::Command::new("openssl");
    let output = openssl.args(arguments.split(' ')).arg(format!("/CN={name}")).output().ok();
    let output = output.or_else(|| relay_test_postgres::skip("openssl is missing"))?;
    assert!(output.status.success(), "{output:?}");
    let pem = String::from_utf8(output.stdout).unwrap();
    Some(cluster.write_file(name, &pem).display().to_string())
}
