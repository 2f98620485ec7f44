// Each comment after a call of stop has an expression, and its value there. 0x# stands for any address.
use std::collections::{HashMap, HashSet, VecDeque};
use std::hint::black_box;
use std::{rc::Rc, sync::Arc};

#[allow(dead_code)]
enum Shape { Dot, Circle(u8), Frame { width: i32 } }
struct Point { x: i32, y: i32 }
static LIMIT: u32 = 9;

#[inline(never)]
#[no_mangle]
fn stop() { black_box(()); }

fn total(prices: &Vec<i32>, name: &str) -> usize {
    stop();
    // prices => 0x# -> {1, 2, 3}
    // prices[2] => 3
    // name == "ann" => true
    prices.len() + name.len()
}

fn main() {
    let numbers = vec![1, 2, 3];
    let empty: Vec<String> = Vec::new();
    let text = String::from("héllo");
    let slice = &numbers[1..];
    let mut ring = VecDeque::from([2, 3]);
    ring.push_front(1);
    let ages = HashMap::from([(String::from("ann"), 31), (String::from("bo"), 4)]);
    let set = HashSet::from([7u8]);
    let boxed = Box::new(Point { x: 1, y: -2 });
    let letters: Box<str> = "abc".into();
    let counted = Rc::new(text.clone());
    let shared = Arc::new(5u64);
    let shapes = [Shape::Dot, Shape::Circle(3), Shape::Frame { width: 4 }];
    let maybe = Some(vec![8]);
    let pair = (1, (2.5, 'c'));
    black_box((&empty, &slice, &ring, &ages, &set, boxed.x + boxed.y, &letters, &counted, &shared, &shapes, &maybe, &pair, &LIMIT));
    stop();
    // numbers => {1, 2, 3}
    // numbers.len() => 3
    // empty => {}
    // text => "héllo"
    // slice => {2, 3}
    // ring => {1, 2, 3}
    // ages["ann"] + ages["bo"] => 35
    // set => {7}
    // boxed => 0x# -> {x = 1, y = -2}
    // boxed.y => -2
    // letters => "abc"
    // counted => 0x# -> "héllo"
    // *shared => 5
    // shapes => {Dot, Circle(3), Frame{width = 4}}
    // shapes[2].width => 4
    // shapes[0].width => <another variant>
    // shapes[3] => <no such element>
    // maybe => Some({8})
    // maybe.0[0] => 8
    // pair.1.0 => 2.5
    // LIMIT => 9
    total(&numbers, "ann");
}
