//! Both ends of the question what unsaved text another editor has for a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::connection::Connection;
use super::editor_info::EditorInfo;
use super::wire::{Ask, Reply};
use crate::failure::Result;
use crate::session::{Session, UnsavedText};
use crate::tasks::off_thread;

/// An editor that does not answer is left out.
pub async fn ask(editors: Vec<EditorInfo>, path: &Path) -> Vec<UnsavedText> {
    let replies = Connection::ask_each(editors, &Ask::UnsavedText(path.into()), |it| it.overlaps(path)).await;
    let text = |(_, reply)| if let Reply::UnsavedText(text) = reply { text } else { None };
    replies.into_iter().flatten().filter_map(text).collect()
}

pub async fn answer(session: Arc<Session>, path: PathBuf) -> Result<Reply> {
    off_thread(move || UnsavedText::of(&session.buffers().checked(&path)?)).await.map(Reply::UnsavedText)
}

#[cfg(test)]
mod tests {
    use tokio::io::BufReader;

    use super::super::registration::Registration;
    use super::super::socket::Socket;
    use super::super::wire;
    use super::*;
    use crate::session::report::SaveAdvice;
    use crate::workspace::private;

    #[tokio::test]
    async fn an_editor_that_cannot_be_asked_does_not_hide_another_ones_text() {
        let (folder, token) = (tempfile::tempdir().unwrap(), private::token());
        let (mut socket, address) = Socket::listen(folder.path(), &token).unwrap();
        let roots = vec![folder.path().into()];
        let working = EditorInfo { roots, address, ..Registration::new(&token, "Neovim").info };
        let of_other_release = EditorInfo { protocol: wire::PROTOCOL + 1, ..working.clone() };
        tokio::spawn(async move {
            let mut stream = BufReader::new(socket.accept().await.unwrap());
            wire::read_line(&mut stream).await;
            let text = UnsavedText { text: "typed".into(), advice: SaveAdvice::Save };
            wire::write_line(&mut stream, &Reply::UnsavedText(Some(text))).await.unwrap();
        });

        let found = ask(vec![of_other_release, working], &folder.path().join("a.txt")).await;
        assert_eq!(Vec::from_iter(found.into_iter().map(|unsaved| unsaved.text)), ["typed"]);
    }
}
