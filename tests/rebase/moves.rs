//! Both sides change a text, and the edits are a plain line diff.

use fastrand::Rng;
use redline::change::rebase::moves_code;
use redline::text::diff;

use crate::families::FAMILIES;
use crate::lines;
use crate::model::rebased;

#[test]
fn changes_go_with_the_code_that_the_edits_move() {
    let (mut rng, mut cases, mut refused) = (Rng::with_seed(4), 0, 0);
    for family in FAMILIES {
        for round in 0..30 {
            let count = rng.usize(2..6);
            let (units, order) = (family.units(count + 1, &mut rng), Vec::from_iter(0..count));
            let mut moved = order.clone();
            match round % 3 {
                0 => rng.shuffle(&mut moved),
                1 => moved.swap(0, rng.usize(1..count)),
                _ => moved.insert(rng.usize(..=count), count),
            }
            let [ours, theirs] =
                [" ours", " theirs"].map(|word| (family.editable(rng.usize(..count), &mut rng), word));
            let ours = Vec::from_iter(Some(ours).filter(|ours| ours.0 != theirs.0 && rng.bool()));
            let (base, current) = (family.text(&units, &order, &[]), family.text(&units, &order, &[theirs]));
            let result = family.text(&units, &moved, &ours);
            let expected = family.text(&units, &moved, &[&ours[..], &[theirs]].concat());
            cases += 1;
            match rebased(&base, &diff::between(&base, &result), &current) {
                Some(merged) => assert_eq!(merged, expected, "\n{base}\n{result}\n{current}"),
                None => refused += 1,
            }
        }
    }
    println!("{refused} of {cases} were refused");
    assert!(refused * 10 < cases, "{refused} of {cases} were refused");
}

#[test]
fn code_that_both_sides_move_is_there_once() {
    let mut rng = Rng::with_seed(5);
    for family in FAMILIES {
        for _ in 0..15 {
            let count = rng.usize(2..6);
            let units = family.units(count, &mut rng);
            let mut orders = [(); 3].map(|()| Vec::from_iter(0..count));
            orders[1..].iter_mut().for_each(|order| rng.shuffle(order));
            let typed = [(family.editable(rng.usize(..count), &mut rng), " ours")];
            let (base, current) =
                (family.text(&units, &orders[0], &[]), family.text(&units, &orders[2], &[]));
            let result = family.text(&units, &orders[1], &typed);
            let Some(merged) = rebased(&base, &diff::between(&base, &result), &current) else { continue };
            let mut order = orders[0].clone();
            order.sort_by_key(|unit| merged.find(&format!("n{unit}")));
            assert_eq!(merged, family.text(&units, &order, &typed), "\n{base}\n{result}\n{current}");
        }
    }
}

#[test]
fn an_edit_does_not_land_in_other_look_alikes() {
    let mut rng = Rng::with_seed(6);
    for family in FAMILIES {
        for _ in 0..15 {
            let count = rng.usize(2..5);
            let (units, order) = (family.units(9, &mut rng), Vec::from_iter(0..count));
            let (base, own) = (family.text(&units, &order, &[]), rng.usize(..count));
            let result = family.text(&units, &order, &[(family.editable(own, &mut rng), " ours")]);
            let current = family.text(&units, &Vec::from_iter(5..rng.usize(6..10)), &[]);
            let merged = rebased(&base, &diff::between(&base, &result), &current);
            assert_eq!(merged, None, "\n{base}\n{result}\n{current}");
        }
    }
}

#[test]
fn a_diff_that_moves_code_is_told_from_one_that_does_not() {
    let old = lines("f():|  a|  on|g():|  a|  on|");
    for (new, expected) in [
        ("g():|  a|  on|f():|  a|  on|", true),
        ("h():|  a|  on|i():|  a|  on|", true),
        ("f():|  on|  a|g():|  a|  on|", true),
        ("f():|  a|  off|g():|  b|  on|", false),
        ("f():|  a|  on|g():|  a|  on|h():|  a|  on|", false),
        ("f():|  a|  on|g():|  a|  on|", false),
    ] {
        assert_eq!(moves_code(&old, &lines(new)), expected, "{new}");
    }
}
