//! JavaScript regular expressions and `$` templates.
