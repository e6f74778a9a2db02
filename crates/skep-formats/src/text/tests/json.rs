//! The JSON SerDes against `serde_json`.

use serde_json::{Map, Value, json};

use super::*;
use crate::decode::json::Flavor;
use crate::text::json::open;

const TYPES: [&str; 7] = [
    "bigint",
    "string",
    "boolean",
    "array<array<int>>",
    "map<string,array<string>>",
    "struct<x:int,a_name_that_is_longer_than_a_vector_of_bytes:string>",
    "array<struct<y:boolean,z:map<string,bigint>>>",
];
const PIECES: [&str; 10] = ["a", "é", "😀", "\"", "\\", "/", "\n", "\u{1}", "},{\"c0\":", "a stretch of plain text"];

fn random_types(rng: &mut StdRng) -> Vec<HiveType> {
    (0..rng.random_range(1..6)).map(|_| TYPES.choose(rng).unwrap().parse().unwrap()).collect()
}

fn random_value(hive_type: &HiveType, rng: &mut StdRng) -> Value {
    let length = rng.random_range(0..4);
    match hive_type {
        _ if rng.random_bool(0.1) => Value::Null,
        HiveType::BigInt => json!(rng.random::<i64>() >> rng.random_range(0..64)),
        HiveType::Int => json!(rng.random::<i32>() >> rng.random_range(0..32)),
        HiveType::Boolean => json!(rng.random::<bool>()),
        HiveType::Array(element) => (0..length).map(|_| random_value(element, rng)).collect(),
        HiveType::Map(_, value) => (0..length).map(|_| (jumble(&PIECES, 2, rng), random_value(value, rng))).collect(),
        HiveType::Struct(fields) => {
            fields.iter().map(|field| (field.name.to_string(), random_value(&field.hive_type, rng))).collect()
        }
        _ => json!(jumble(&PIECES, 4, rng)),
    }
}

/// A line with its keys in some order and spelling, and the row that it holds.
fn random_line(types: &[HiveType], rng: &mut StdRng) -> (String, Vec<String>) {
    let values: Vec<_> = types.iter().map(|hive_type| random_value(hive_type, rng)).collect();
    let key = |position, rng: &mut StdRng| format!("{}{position}", if rng.random_bool(0.1) { 'C' } else { 'c' });
    let mut members: Vec<_> = values.iter().enumerate().map(|(at, value)| (key(at, rng), value.clone())).collect();
    members.retain(|(_, value)| !value.is_null() || rng.random());
    if rng.random_bool(0.3) {
        members.push((format!("-{}", jumble(&PIECES, 3, rng)), json!([-0.5, 1e30, {"c0": [[], {}]}, "]"])));
        members.rotate_right(1);
    }
    let object = Value::Object(members.into_iter().collect::<Map<_, _>>());
    let line = match rng.random_range(0..6) {
        0 => format!(" {object:#}").replace('\n', "\t"),
        1 => object.to_string().replace('😀', r"\ud83d\uDE00").replace('/', r"\/"),
        _ => object.to_string(),
    };
    (line, values.iter().map(Value::to_string).collect())
}

#[test]
fn lines_read_as_their_values_and_are_written_back() {
    for (seed, mut rng) in seeded(150) {
        let (types, flavor) = (random_types(&mut rng), *[Flavor::Hive, Flavor::OpenX].choose(&mut rng).unwrap());
        let mut format = format_of(&types, &[], |table| open(table, flavor));
        let (mut lines, expected): (Vec<_>, Vec<_>) = (0..25).map(|_| random_line(&types, &mut rng)).unzip();
        if flavor == Flavor::OpenX {
            // A comma to spare sends a line through the lenient parser.
            let lenient = lines.iter_mut().filter(|line| line.contains(':')).step_by(3);
            lenient.for_each(|line| line.insert(line.len() - 1, ','));
        }
        let request = ScanRequest::new(0..types.len());
        let file = lines.join(["\n", "\r\n"].choose(&mut rng).unwrap());
        let batches = read_varied(&mut format, &request, file.as_bytes(), &mut rng).unwrap();
        assert_eq!(as_json(&batches, &types), expected, "seed {seed}");

        let copy = write_all(&format, &batches).unwrap();
        assert!(str::from_utf8(&copy).unwrap().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
        let mut request = ScanRequest::new([types.len() - 1]);
        request.filters.push(RowFilter::new(vec![ScanColumn::Data(0)], |batch| is_not_null(batch.column(0))));
        let expected: Vec<_> =
            expected.iter().filter(|row| row[0] != "null").map(|row| &row[types.len() - 1..]).collect();
        let batches = read_varied(&mut format, &request, &copy, &mut rng).unwrap();
        assert_eq!(as_json(&batches, &types[types.len() - 1..]), expected, "seed {seed}");
    }
}

#[test]
fn a_damaged_line_fails_just_when_it_is_not_json_and_never_panics() {
    let (mut sound, mut malformed) = (0, 0);
    for (seed, mut rng) in seeded(40) {
        let types = random_types(&mut rng);
        let misread = PRIMITIVES.iter().chain(&TYPES).chain(&["uniontype<int,array<int>>", "map<date,binary>"]);
        let misread: Vec<HiveType> = misread.map(|name| name.parse().unwrap()).collect();
        let misread: Vec<HiveType> = types.iter().map(|_| misread.choose(&mut rng).unwrap().clone()).collect();
        let hive = format_of(&misread, &[], |table| open(table, Flavor::Hive));
        let openx =
            format_of(&misread, &[("ignore.malformed.json", "true".into())], |table| open(table, Flavor::OpenX));
        let everything = ScanRequest { lists_unparsed: true, ..ScanRequest::new(0..types.len()) };
        let [mut counter, mut strict, mut lenient] =
            [(&hive, &ScanRequest::new([])), (&hive, &everything), (&openx, &everything)]
                .map(|(format, request)| format.scanner(request).unwrap());
        for _ in 0..60 {
            let mut line = random_line(&types, &mut rng).0.into_bytes();
            let at = rng.random_range(0..line.len());
            let noise =
                jumble(&["\"", "\\", "{", "}", "[", "]", ",", ":", "0", "-", ".", "e", " ", "'", "\0"], 2, &mut rng);
            line.splice(at..line.len().min(at + rng.random_range(0..2)), noise.bytes());
            let text = String::from_utf8_lossy(&line);
            let first = serde_json::Deserializer::from_str(&text).into_iter::<&serde_json::value::RawValue>().next();
            let is_json = first.is_some_and(|value| value.is_ok_and(|value| value.get().starts_with('{')));
            assert_eq!(read_splits(counter.as_mut(), &line, usize::MAX).is_ok(), is_json, "seed {seed}, {text}");
            let read = read_splits(strict.as_mut(), &line, usize::MAX);
            assert!(matches!(read, Ok(_) | Err(Error::BadLine { offset: 0, .. })), "seed {seed}, {text}, {read:?}");
            assert_eq!(read_splits(lenient.as_mut(), &line, usize::MAX).unwrap()[0].num_rows(), 1);
            *if is_json { &mut sound } else { &mut malformed } += 1;
        }
    }
    assert!(sound > 400 && malformed > 400, "{sound} sound and {malformed} malformed");
}
