//! A loopback proxy that counts round trips and breaks commits.

use std::{
    collections::VecDeque,
    io::{self, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use url::Url;

/// What happens to a commit on its way: a `COMMIT`, or a statement that commits by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The connection is cut before the server gets it.
    LoseRequest,
    /// The server gets it, and the connection is cut before the reply.
    LoseReply,
    /// The client is cut off at once, and the server gets it only after this long.
    DeliverLate(Duration),
    /// It is held up for this long, and then all goes on as usual.
    Stall(Duration),
}

/// Stands between clients and a server on this machine, until it is dropped.
#[derive(Debug)]
pub struct Proxy {
    url: String,
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    faults: VecDeque<Fault>,
    requests: usize,
    statements: Vec<String>,
    is_closed: bool,
}

impl Proxy {
    /// Starts a proxy for the server that `url` names.
    pub fn to(url: &str) -> Self {
        let mut url = Url::parse(url).expect("a URL");
        let server = url.socket_addrs(|| Some(5432)).expect("the server's address");
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().expect("a bound address");
        url.set_ip_host(address.ip()).and(url.set_port(Some(address.port()))).expect("a host");
        // Commits cannot be recognised under TLS.
        url.query_pairs_mut().append_pair("sslmode", "disable");
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !lock(&shared).is_closed) {
                let server = TcpStream::connect(&*server);
                let state = shared.clone();
                thread::spawn(move || carry(client, server?, &state));
            }
        });
        Self { url: url.into(), address, state }
    }

    /// The URL that leads through the proxy.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Queues a fault for the next commit that has none.
    pub fn inject(&self, fault: Fault) {
        lock(&self.state).faults.push_back(fault);
    }

    /// How many faults still wait for a commit.
    pub fn pending_faults(&self) -> usize {
        lock(&self.state).faults.len()
    }

    /// The statements that clients have run or prepared since this was last called.
    pub fn take_statements(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.state).statements)
    }

    /// How many writes clients have made, which for small requests is the number of round trips.
    pub fn requests(&self) -> usize {
        lock(&self.state).requests
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        lock(&self.state).is_closed = true;
        let _ = TcpStream::connect(self.address);
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().expect("no holder panics")
}

fn carry(client: TcpStream, server: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let is_muted = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut buffer = [0; 16_384];
            while let Ok(count @ 1..) = (&server).read(&mut buffer)
                && !is_muted.load(Ordering::SeqCst)
                && (&client).write_all(&buffer[..count]).is_ok()
            {}
            client.shutdown(Shutdown::Both)
        });
        let carried = carry_requests(&client, &server, state, &is_muted);
        // Only our half, so that the server still reads whatever it was sent.
        server.shutdown(Shutdown::Write).and(carried)
    })
}

/// The SQL of a request that starts with a query or a parse, which has its name before its text.
fn statements(request: &[u8]) -> Vec<String> {
    let mut texts = request.get(5..).unwrap_or_default().split(|&byte| byte == 0);
    let sql = match request[0] {
        b'Q' => texts.next(),
        b'P' => texts.nth(1),
        _ => None,
    };
    let sql = String::from_utf8_lossy(sql.unwrap_or_default());
    sql.split(';').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// `committing` has the names under which this connection has prepared statements that commit.
fn is_commit(request: &[u8], committing: &mut Vec<String>) -> bool {
    let texts = request.get(5..).unwrap_or_default().split(|&byte| byte == 0);
    let texts: Vec<_> = texts.take(2).map(String::from_utf8_lossy).collect();
    match (request[0], &texts[..]) {
        (b'Q', [sql, ..]) => sql.starts_with("COMMIT"),
        (b'P', [name, sql]) if sql.contains("pg_try_advisory_xact_lock") => {
            committing.push(name.to_string());
            false
        }
        (b'B', [_portal, name]) => committing.iter().any(|known| known == name),
        _ => false,
    }
}

fn carry_requests(
    mut client: &TcpStream,
    mut server: &TcpStream,
    state: &Mutex<State>,
    is_muted: &AtomicBool,
) -> io::Result<()> {
    let mut buffer = [0; 16_384];
    let mut committing = Vec::new();
    while let count @ 1.. = client.read(&mut buffer)? {
        let request = &buffer[..count];
        let is_commit = is_commit(request, &mut committing);
        let fault = {
            let mut state = lock(state);
            state.requests += 1;
            state.statements.extend(statements(request));
            if is_commit { state.faults.pop_front() } else { None }
        };
        match fault {
            None => {}
            Some(Fault::LoseRequest) => break,
            Some(Fault::LoseReply) => is_muted.store(true, Ordering::SeqCst),
            Some(Fault::DeliverLate(delay)) => {
                client.shutdown(Shutdown::Both)?;
                thread::sleep(delay);
            }
            Some(Fault::Stall(delay)) => thread::sleep(delay),
        }
        server.write_all(request)?;
    }
    Ok(())
}
