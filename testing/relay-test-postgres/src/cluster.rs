//! A server of one's own, on loopback.

use std::{
    fs,
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use crate::{skip, system};

/// A PostgreSQL server in a temporary folder, for a test that stops or reconfigures it.
///
/// It is stopped and removed when this is dropped, or when the process ends in any way at all.
#[derive(Debug)]
pub struct Cluster {
    programs: PathBuf,
    folder: PathBuf,
    as_nobody: bool,
    port: u16,
    password: String,
    /// Shells that clean up when their input closes, which even `kill -9` of this process does.
    janitors: Vec<Child>,
}

impl Cluster {
    /// Starts a server, or gives `None` if the test must be skipped.
    pub fn start() -> Option<Self> {
        Self::try_start().or_else(|| skip("no PostgreSQL server is installed"))
    }

    /// A server that is not yet there, with its folder.
    fn planned(password: String) -> Option<Self> {
        let programs = system::find_program("postgres")?.parent()?.to_owned();
        let folder = tempfile::Builder::new().prefix("relay-pg-").tempdir();
        let folder = folder.expect("a temporary folder").keep();
        let mut cluster = Self {
            as_nobody: system::hand_over(&folder),
            port: 0,
            password,
            janitors: Vec::new(),
            programs,
            folder,
        };
        let clean_up = r#"read _; "$0" stop -D data -m immediate; rm -rf "$1""#;
        cluster.add_janitor(clean_up, &cluster.programs.join("pg_ctl"));
        Some(cluster)
    }

    pub(crate) fn try_start() -> Option<Self> {
        let cluster = Self::planned(format!("pw{:016x}", system::random()))?;
        cluster.write_file("password", &cluster.password);
        let settings = "-D data -U relay -A md5 --pwfile password -E UTF8 --no-locale --no-sync";
        cluster.run("initdb", settings).unwrap_or_else(|log| panic!("initdb failed: {log}"));
        Some(cluster.on_a_free_port())
    }

    fn on_a_free_port(mut self) -> Self {
        let mut attempts = (0..3).map(|_| {
            self.port = system::free_port();
            self.try_restart()
        });
        assert!(attempts.any(|started| started.is_ok()), "{}", self.log());
        self
    }

    /// Starts a standby that this server's commits wait for.
    pub fn synchronous_standby(&self) -> Self {
        let standby = Self::planned(self.password.clone()).expect("the same programs");
        let copy = format!("-d {} -D data -R -c fast --no-sync", self.url());
        standby.run("pg_basebackup", &copy).unwrap_or_else(|log| panic!("no copy: {log}"));
        let standby = standby.on_a_free_port();
        crate::sql(&self.url(), "ALTER SYSTEM SET synchronous_standby_names = '*'");
        crate::sql(&self.url(), "SELECT pg_reload_conf()");
        self.await_row("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'");
        standby
    }

    /// Makes a standby the primary.
    pub fn promote(&self) {
        self.run("pg_ctl", "promote -D data -w").expect("the standby is promoted");
    }

    /// Repeats a query until it gives a row, and returns that.
    pub fn await_row(&self, query: &str) -> String {
        let look = |_| {
            thread::sleep(Duration::from_millis(20));
            crate::sql(&self.url(), query).pop()
        };
        (0..3_000).find_map(look).unwrap_or_else(|| panic!("{query} never gave a row"))
    }

    /// A URL that names this server and then another, as one for a failover does.
    pub fn url_with(&self, other: &Self) -> String {
        self.url().replace("/postgres", &format!(",127.0.0.1:{}/postgres", other.port))
    }

    /// The superuser's URL, which has no query.
    pub fn url(&self) -> String {
        self.url_at(self.port)
    }

    fn url_at(&self, port: u16) -> String {
        format!("postgres://relay:{}@127.0.0.1:{port}/postgres", self.password)
    }

    /// Stops the server with no checkpoint, as a crash would.
    pub fn crash(&self) {
        self.run("pg_ctl", "stop -D data -m immediate").expect("the server stops");
    }

    /// Starts the server again on the same port, and waits until it has recovered.
    pub fn restart(&self) {
        self.try_restart().unwrap_or_else(|output| panic!("{output}\n{}", self.log()));
    }

    /// Writes a private file that the server can read, such as a key, and gives its path.
    pub fn write_file(&self, name: &str, content: &str) -> PathBuf {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder).expect("a new file");
        std::io::Write::write_all(&mut file, content.as_bytes()).expect("room for a small file");
        let path = self.folder.join(name);
        file.persist(&path).expect("a file in our own folder");
        system::hand_over(&path);
        path
    }

    /// Puts PgBouncer in transaction mode before the server and gives its URL, or `None` if the
    /// test must be skipped.
    pub fn pgbouncer(&mut self) -> Option<String> {
        let program = system::find_program("pgbouncer").or_else(|| skip("PgBouncer is missing"))?;
        let port = system::free_port();
        self.write_file("users", &format!("\"relay\" \"{}\"\n", self.password));
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = md5\nauth_file = users\n\
             pool_mode = transaction\ndefault_pool_size = 8\nserver_round_robin = 1\n",
            self.port
        );
        self.write_file("pgbouncer.ini", &settings);
        self.add_janitor(r#""$0" pgbouncer.ini 2>>log & read _; kill $!; wait"#, &program);
        let is_up = |_| {
            thread::sleep(Duration::from_millis(20));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        };
        assert!((0..1500).any(is_up), "{}", self.log());
        Some(self.url_at(port))
    }

    fn try_restart(&self) -> Result<(), String> {
        let settings = format!(
            "port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n\
             max_connections = 400\n",
            self.port
        );
        self.write_file("data/postgresql.conf", &settings);
        self.run("pg_ctl", "start -D data -l log -w")
    }

    fn add_janitor(&mut self, script: &str, program: &Path) {
        let mut shell = self.command(Path::new("sh"));
        shell.args(["-c", script]).arg(program).arg(&self.folder);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        self.janitors.push(shell.spawn().expect("a shell"));
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = system::command(program, self.as_nobody);
        command.current_dir(&self.folder);
        command
    }

    fn run(&self, program: &str, arguments: &str) -> Result<(), String> {
        let output = self.command(&self.programs.join(program)).args(arguments.split(' ')).output();
        let output = output.map_err(|error| error.to_string())?;
        output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
    }

    /// What the server has logged.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap_or_default()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes a janitor's input first.
        while let Some(mut janitor) = self.janitors.pop() {
            let _ = janitor.wait();
        }
    }
}
