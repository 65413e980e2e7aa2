//! Has the buffers of moved files follow them.

use super::context::Context;
use super::snapshot::FileEdit;

/// It passes over a file that the disk does not show as moved.
pub fn follow(context: &Context, file: &FileEdit) {
    if let (Some(editor), Some(to)) = (context.editor.as_deref(), &file.placement.destination)
        && let Some(buffer) = context.buffers.get(file.path())
        && !file.path().exists()
        && to.real().exists()
    {
        editor.follow_move(&buffer, to.written());
    }
}
