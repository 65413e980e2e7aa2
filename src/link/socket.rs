//! The local socket: a Unix socket, or on Windows a named pipe. Never a TCP port.

use std::io;
use std::path::{Path, PathBuf};

use tokio::io::{AsyncRead, AsyncWrite};

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub type Stream = Box<dyn Duplex>;

pub use platform::{Socket, connect};

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::workspace::private;

    /// macOS allows 104 bytes, Linux 108.
    const MOST_PATH_BYTES: usize = 100;

    pub struct Socket(tokio::net::UnixListener);

    impl Socket {
        /// Listens in the private `folder`, or in a shorter one. Returns the address too.
        pub fn listen(folder: &Path, token: &str) -> io::Result<(Self, PathBuf)> {
            let mut address = folder.join(format!("{token}.sock"));
            if address.as_os_str().len() > MOST_PATH_BYTES {
                let short = private::in_temp("sockets");
                private::make_folder(&short)?;
                address = short.join(format!("{token}.sock"));
            }
            let listener = tokio::net::UnixListener::bind(&address)?;
            std::fs::set_permissions(&address, std::fs::Permissions::from_mode(0o600))?;
            Ok((Self(listener), address))
        }

        pub async fn accept(&mut self) -> io::Result<Stream> {
            Ok(Box::new(self.0.accept().await?.0))
        }
    }

    pub async fn connect(address: &Path) -> io::Result<Stream> {
        Ok(Box::new(tokio::net::UnixStream::connect(address).await?))
    }
}

#[cfg(windows)]
mod platform {
    use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

    use super::*;

    const ERROR_PIPE_BUSY: i32 = 231;

    /// By default only the pipe's owner and administrators may write to it, and no other machine.
    pub struct Socket {
        address: PathBuf,
        next: NamedPipeServer,
    }

    impl Socket {
        pub fn listen(_: &Path, token: &str) -> io::Result<(Self, PathBuf)> {
            let address = PathBuf::from(format!(r"\\.\pipe\redline-{token}-{}", fastrand::u32(..)));
            let next = ServerOptions::new().first_pipe_instance(true).create(&address)?;
            Ok((Self { address: address.clone(), next }, address))
        }

        pub async fn accept(&mut self) -> io::Result<Stream> {
            self.next.connect().await?;
            Ok(Box::new(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.address)?)))
        }
    }

    pub async fn connect(address: &Path) -> io::Result<Stream> {
        loop {
            match ClientOptions::new().open(address) {
                Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                    tokio::time::sleep(std::time::Duration::from_millis(5)).await
                }
                opened => return Ok(Box::new(opened?)),
            }
        }
    }
}
