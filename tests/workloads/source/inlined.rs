// Spends its time in iterators and closures that are all inlined into `hot`.
use std::hint::black_box;

struct Mixer(u64);

impl Mixer {
    #[inline(always)]
    fn stir(&mut self, value: u64) {
        self.0 = black_box(self.0.wrapping_mul(31).wrapping_add(value));
    }
}

#[inline(never)]
fn hot(rounds: u64) -> u64 {
    let mut mixer = Mixer(1);
    (0..rounds).filter(|n| n % 3 != 0).for_each(|n| mixer.stir(n));
    mixer.0
}

fn main() {
    black_box(hot(std::env::args().nth(1).map_or(1, |word| word.parse().unwrap())));
}
