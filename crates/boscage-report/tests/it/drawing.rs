//! Trees as SVG, read back by an XML parser, and as DOT.

use boscage::sample::Rng;
use boscage::{Categories, Examples, Learner, Model, Table};
use boscage_report::Drawing;
use roxmltree::{Document, Node};

/// A box as a parser finds it.
#[derive(Debug)]
struct Card {
    /// Left, top, right and bottom.
    edges: [f64; 4],
    title: String,
    lines: Vec<String>,
}

fn cards(drawing: &Drawing) -> Vec<Card> {
    let svg = drawing.svg();
    let document = Document::parse(&svg).unwrap();
    let number = |node: Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let card = |group: Node| {
        let place = group.attribute("transform")?.trim_matches(|c: char| !c.is_ascii_digit());
        let (left, top) = place.split_once(' ')?;
        let (left, top): (f64, f64) = (left.parse().ok()?, top.parse().ok()?);
        let named = |name| group.children().filter(move |child| child.has_tag_name(name));
        let frame = named("rect").next()?;
        let edges = [left, top, left + number(frame, "width"), top + number(frame, "height")];
        let page = document.root_element();
        assert!(edges[2] <= number(page, "width") && edges[3] <= number(page, "height"));
        let lines = named("text").map(|line| line.text().unwrap().into()).collect();
        Some(Card { edges, title: named("title").next()?.text()?.into(), lines })
    };
    document.descendants().filter_map(card).collect()
}

fn categories(levels: impl Iterator<Item = String>) -> boscage::Column<'static> {
    Categories::from_keys(levels.map(Some), String::clone).into()
}

/// Noise in a number with gaps, and in a category whose names differ in length.
fn noisy(learner: Learner, seed: u64) -> Model {
    let mut rng = Rng::new(seed);
    let x: Vec<f64> =
        (0..200).map(|row| if row % 9 == 0 { f64::NAN } else { rng.unit() }).collect();
    let mut words = |n| categories((0..200).map(|_| "long name ".repeat(rng.below(n).pow(2) + 1)));
    let table = Table::from_columns([("x", x.into()), ("a", words(5)), ("b", words(4))]).unwrap();
    learner.fit(&Examples::classification(table, words(2)).unwrap()).unwrap()
}

#[test]
fn each_box_says_what_its_line_of_text_says() {
    for (learner, depth) in [(Learner::tree(), 3), (Learner::id3(), 1), (Learner::forest(), 99)] {
        let model = noisy(learner, 0);
        let text = model.tree_text(0, Some(depth)).unwrap().to_string();
        let drawing = Drawing::new(&model, 0, Some(depth)).unwrap();
        let cards = cards(&drawing);
        assert_eq!(cards.len(), text.lines().count());
        assert_eq!(drawing.dot().matches(" -> ").count(), cards.len() - 1);
        assert_eq!(drawing.is_cut(), text.contains("leaves below"));
        for (card, line) in cards.iter().zip(text.lines()) {
            let mut parts = card.title.lines().flat_map(|part| part.split(", "));
            assert!(
                parts.all(|part| line.contains(&part.replace(": ", " "))),
                "{card:?} against {line}"
            );
        }
    }
}

#[test]
fn no_two_boxes_overlap() {
    for seed in 0..10 {
        for learner in [Learner::tree().max_leaves(40), Learner::id3()] {
            let cards = cards(&Drawing::new(&noisy(learner, seed), 0, Some(99)).unwrap());
            assert!(cards.len() > 10);
            for (at, Card { edges: a, .. }) in cards.iter().enumerate() {
                let is_apart =
                    |b: [f64; 4]| a[2] < b[0] || b[2] < a[0] || a[3] < b[1] || b[3] < a[1];
                assert!(cards[..at].iter().all(|other| is_apart(other.edges)), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_large_tree_is_cut_to_a_page_and_a_small_one_is_whole() {
    let x: Vec<f64> = (0..256).map(f64::from).collect();
    let table = Table::from_columns([("x", x.clone().into())]).unwrap();
    let examples = Examples::regression(table, x).unwrap();
    let drawing =
        |learner: Learner| Drawing::new(&learner.fit(&examples).unwrap(), 0, None).unwrap();
    let (large, small) = (drawing(Learner::tree()), drawing(Learner::tree().max_leaves(4)));
    assert_eq!((large.depth(), large.is_cut(), cards(&large).len()), (4, true, 31));
    assert_eq!(cards(&large)[4].lines, ["x <= 15.5", "y: 7.5", "16 rows, 16 leaves below"]);
    assert_eq!((small.depth(), small.is_cut(), cards(&small).len()), (2, false, 7));
}

#[test]
fn a_split_with_thousands_of_branches_shows_the_largest() {
    let levels = (0..6000).map(|row| row / 3).chain([1234; 50]);
    let table = Table::from_columns([("k", categories(levels.clone().map(|k| format!("k{k}"))))]);
    let examples = Examples::classification(table.unwrap(), Vec::from_iter(levels.map(|k| k % 2)));
    let model = Learner::id3().fit(&examples.unwrap()).unwrap();
    let page = cards(&Drawing::new(&model, 0, None).unwrap());
    assert_eq!(page.len(), 22);
    assert!(page.iter().any(|card| card.lines[0] == "k is k1234"));
    assert_eq!(page[21].lines, ["1980 smaller branches", "5940 rows"]);
    assert_eq!(cards(&Drawing::new(&model, 0, Some(1)).unwrap()).len(), 2001);
}

#[test]
fn names_stay_text() {
    let table = Table::from_columns([("<script>", vec![r#"a"b'\N"#, "&lt;\u{ffff}\n"].into())]);
    let examples = Examples::classification(table.unwrap(), vec!["]]>", r"\"]).unwrap();
    let drawing = Drawing::new(&Learner::id3().fit(&examples).unwrap(), 0, None).unwrap();
    let cards = cards(&drawing);
    assert_eq!(cards[1].lines, [r"<script> is &lt;\u{ffff}\n", r"\: 100%", "1 row"]);
    assert_eq!(cards[2].lines, [r#"<script> is a"b'\N"#, "]]>: 100%", "1 row"]);
    assert!(drawing.dot().contains(r#"label="<script> is a\"b'\\N\l]]>: 100%\l1 row\l""#));
}

#[test]
fn a_long_test_keeps_its_start_and_its_threshold() {
    let name = "word ".repeat(200);
    let table = Table::from_columns([(name.clone(), vec![1.0, 2.0].into())]).unwrap();
    let model = Learner::tree().fit(&Examples::regression(table, vec![0.0, 1.0]).unwrap()).unwrap();
    let Card { title, lines, .. } = &cards(&Drawing::new(&model, 0, None).unwrap())[1];
    assert!(title.starts_with(&name) && lines.len() == 8 && lines[5].ends_with("1.5"), "{lines:?}");
}

#[test]
fn a_deep_tree_is_drawn_on_a_small_stack() {
    let x = Vec::from_iter((0..3000).map(f64::from));
    let table = Table::from_columns([("x", x.clone().into())]).unwrap();
    let examples = Examples::classification(table, Vec::from_iter(x.iter().map(|x| x % 2.0)));
    let model = Learner::tree().fit(&examples.unwrap()).unwrap();
    let draw = move || {
        let drawing = Drawing::new(&model, 0, Some(usize::MAX)).unwrap();
        (drawing.depth(), drawing.svg().matches("<title>").count(), drawing.dot().len())
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(draw);
    let (depth, n_cards, n_bytes) = thread.unwrap().join().unwrap();
    assert_eq!((depth, n_cards), (2999, 5999));
    assert!(n_bytes < 200 * n_cards);
}
