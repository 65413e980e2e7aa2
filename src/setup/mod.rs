//! `redline setup`: connects editors and agents to redline.
