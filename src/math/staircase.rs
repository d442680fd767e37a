//! Functions that are constant between breaks.

/// A level for each stretch of the line. The first and the last stretch never end.
#[derive(Debug, Clone, PartialEq)]
pub struct Staircase {
    /// Where each level but the first starts, in order.
    pub breaks: Vec<f64>,
    pub levels: Vec<f64>,
}

impl Staircase {
    pub fn flat(level: f64) -> Self {
        Self { breaks: Vec::new(), levels: vec![level] }
    }

    /// `inside` on the spans, which are in order and do not overlap, and `outside` elsewhere.
    pub fn on(spans: impl IntoIterator<Item = [f64; 2]>, inside: f64, outside: f64) -> Self {
        let mut stairs = Self::flat(outside);
        for [from, to] in spans {
            stairs.push(from, inside);
            stairs.push(to, outside);
        }
        stairs
    }

    /// Lets `level` hold from `start` on, in place of any levels that start there or later.
    pub fn push(&mut self, start: f64, level: f64) {
        while self.breaks.last().is_some_and(|&last| last >= start) {
            self.breaks.pop();
            self.levels.pop();
        }
        if start == f64::NEG_INFINITY {
            self.levels[0] = level;
        } else if level != self.last() {
            self.breaks.push(start);
            self.levels.push(level);
        }
    }

    pub fn last(&self) -> f64 {
        self.levels[self.breaks.len()]
    }

    /// The number of the level that holds at `x`.
    #[inline]
    pub fn stair(&self, x: f64) -> usize {
        self.breaks.partition_point(|&start| start <= x)
    }

    #[inline]
    pub fn at(&self, x: f64) -> f64 {
        self.levels[self.stair(x)]
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.levels.iter_mut().for_each(|level| *level *= factor);
        self
    }

    /// A function of the two levels at each point.
    pub fn combined(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let mut result = Self::flat(0.0);
        together(&[self, other], |start, stairs| {
            result.push(start, combine(self.levels[stairs[0]], other.levels[stairs[1]]));
        });
        result
    }

    pub fn times(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a * b)
    }

    /// The stretches within a span, each with its level.
    pub fn pieces(&self, [from, to]: [f64; 2]) -> impl Iterator<Item = ([f64; 2], f64)> {
        let first = self.stair(from);
        let last = self.breaks.partition_point(|&start| start < to).max(first);
        (first..=last).map(move |stair| {
            let start = if stair == first { from } else { self.breaks[stair - 1] };
            let end = if stair == last { to } else { self.breaks[stair] };
            ([start, end], self.levels[stair])
        })
    }

    /// The integral over a span, against a measure with this `cumulative`.
    pub fn integral(&self, span: [f64; 2], cumulative: impl Fn(f64) -> f64) -> f64 {
        self.pieces(span).map(|([start, end], level)| level * (cumulative(end) - cumulative(start))).sum()
    }
}

/// The most staircases that can be walked together.
const MOST_TOGETHER: usize = 8;

/// Visits each stretch on which none of the staircases moves: where it starts, and the stair of each.
#[inline]
pub fn together(staircases: &[&Staircase], mut visit: impl FnMut(f64, &[usize])) {
    let stairs = &mut [0; MOST_TOGETHER][..staircases.len()];
    let mut start = f64::NEG_INFINITY;
    loop {
        visit(start, stairs);
        let next = staircases.iter().zip(&*stairs).filter_map(|(staircase, &stair)| staircase.breaks.get(stair));
        let Some(next) = next.copied().reduce(f64::min) else { return };
        for (staircase, stair) in staircases.iter().zip(&mut *stairs) {
            *stair += usize::from(staircase.breaks.get(*stair) == Some(&next));
        }
        start = next;
    }
}

/// The product of the staircases' levels at these stairs.
#[inline]
pub fn product_at(staircases: &[&Staircase], stairs: &[usize]) -> f64 {
    staircases.iter().zip(stairs).map(|(staircase, &stair)| staircase.levels[stair]).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_and_its_integral_agree_with_the_points() {
        let first = Staircase { breaks: vec![1.0, 4.0, 6.0], levels: vec![2.0, 0.5, 3.0, 1.0] };
        let second = Staircase::on([[0.5, 4.0], [5.0, 9.0]], 7.0, 1.0);
        let product = first.times(&second);
        let points = (0..1000).map(|point| (f64::from(point) + 0.5) / 100.0);
        assert!(points.clone().all(|x| product.at(x) == first.at(x) * second.at(x)));
        let sum: f64 = points.map(|x| product.at(x) / 100.0).sum();
        assert!((product.integral([0.0, 10.0], |x| x) - sum).abs() < 1e-9);
    }
}
