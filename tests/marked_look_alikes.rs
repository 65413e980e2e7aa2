//! Among functions that differ only in their names, marks stay on the agents' lines.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use redline::change::unreviewed::{Certainty, MarkedText, Origin, follow};

const BODY: [&str; 6] = ["    check()", "    a = x", "    b = x", "    check()", "    return True", ""];
const FUNCTIONS: usize = 7;

/// A function's number, and a place in it: 0 for the function itself, and then the end of each line and the line
/// below that.
type Piece = (usize, usize);

fn text(pieces: &BTreeSet<Piece>) -> Arc<String> {
    let mut text = String::new();
    for function in (0..FUNCTIONS).filter(|function| pieces.contains(&(*function, 0))) {
        text += &format!("def f{function}(x):\n");
        for (line, shared) in BODY.iter().enumerate() {
            let written = |place, form: &str| match pieces.contains(&(function, place)) {
                true => form.replace('N', &format!("n{function}_{place}")),
                false => String::new(),
            };
            text += &format!(
                "{shared}{}{}\n",
                written(2 * line + 1, " + N"),
                written(2 * line + 2, "\n    log(N)")
            );
        }
    }
    text.into()
}

#[test]
fn a_revert_gives_the_persons_own_text() {
    for seed in 0..1000 {
        let mut random = Rng::with_seed(seed);
        let mut now = BTreeSet::from([(1, 0), (3, 0), (5, 0)]);
        let (mut own, mut marked) = (now.clone(), MarkedText::plain(text(&now)));
        for _ in 0..10 {
            let is_person = random.bool();
            let earlier = marked.clone();
            let has_functions = random.bool();
            for _ in 0..random.usize(1..=3) {
                let function = random.usize(..FUNCTIONS);
                let place = if random.u8(..6) == 0 { 0 } else { random.usize(1..2 * BODY.len() - 1) };
                let piece = (function, if now.contains(&(function, 0)) { place } else { 0 });
                let is_agents = |piece: Piece| now.contains(&piece) != own.contains(&piece);
                // A changed last line above a new function that ends in the old one may as well be a function split in two.
                let is_left_out = if has_functions { piece.1 == 2 * BODY.len() - 3 } else { piece.1 == 0 };
                if is_left_out
                    || piece.1 == 0 && now.contains(&piece)
                    || is_person && (is_agents(piece) || is_agents((function, 0)))
                {
                    continue;
                }
                for pieces in [&mut now].into_iter().chain(is_person.then_some(&mut own)) {
                    _ = pieces.remove(&piece) || pieces.insert(piece);
                }
            }
            marked = match is_person {
                true => follow(&marked, text(&now)).marked,
                false => marked.edited(text(&now), &Origin::new("agent", Certainty::Sure)),
            };
            assert_eq!(marked.base(), *text(&own), "seed {seed}: {earlier:?} became {marked:?}");
        }
    }
}
