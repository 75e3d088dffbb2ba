#[inline(never)]
fn steps(mut n: u64) -> u64 {
    let mut count = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    count
}

fn main() {
    let limit: u64 = std::env::args().last().unwrap().parse().unwrap();
    println!("{}", (1..=limit).map(steps).max().unwrap());
}
