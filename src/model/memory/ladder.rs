//! The time scales at which memory fades, and one number for each.

use std::ops::{Add, AddAssign, Mul, Sub};

use crate::math::lanes::exp_in_place;

pub(crate) const SCALES: usize = 16;

/// A number for each scale, fastest first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct ByScale<T = f64>(pub [T; SCALES]);

impl<T: Copy> ByScale<T> {
    #[inline(always)]
    pub fn all(value: T) -> Self {
        Self([value; SCALES])
    }

    #[inline(always)]
    pub fn map<U: Copy + Default>(self, function: impl Fn(T) -> U) -> ByScale<U> {
        let mut mapped = [U::default(); SCALES];
        for (mapped, value) in mapped.iter_mut().zip(self.0) {
            *mapped = function(value);
        }
        ByScale(mapped)
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, function: impl Fn(T, T) -> T) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own = function(*own, other);
        }
        self
    }
}

impl<T: Copy + Add<Output = T>> ByScale<T> {
    /// Adds by halves, which vectorises.
    #[inline(always)]
    pub fn sum(self) -> T {
        let x = self.0;
        let eight: [T; 8] = std::array::from_fn(|i| x[i] + x[i + 8]);
        let four: [T; 4] = std::array::from_fn(|i| eight[i] + eight[i + 4]);
        (four[0] + four[2]) + (four[1] + four[3])
    }
}

macro_rules! by_element {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Copy + $operator<Output = T>> $operator for ByScale<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, T::$method)
            }
        }

        impl<T: Copy + $operator<Output = T>> $operator<T> for ByScale<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(Self::all(other), T::$method)
            }
        }
    )*};
}
by_element!(Add add, Sub sub, Mul mul);

impl<T: Copy + Add<Output = T>> AddAssign for ByScale<T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ByScale {
    /// What is left after a `decay`. Traces are dropped, since subnormal numbers are slow.
    #[inline(always)]
    pub fn faded(self, decay: Self) -> Self {
        (self * decay).map(|left| if left > 1e-30 { left } else { 0.0 })
    }
}

/// Decay times in equal ratios, in paced time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ladder {
    pub shortest: f64,
    pub longest: f64,
    /// `1 / τ`
    pub rates: ByScale,
}

impl Ladder {
    pub fn new(shortest: f64, longest: f64) -> Self {
        let rate = |scale: usize| (shortest / longest).powf(scale as f64 / (SCALES - 1) as f64) / shortest;
        Self { shortest, longest, rates: ByScale(std::array::from_fn(rate)) }
    }

    /// The share of a count that outlasts `gap`.
    #[inline]
    pub fn decay(&self, gap: f64) -> ByScale {
        let mut decay = self.rates * -gap.max(0.0);
        exp_in_place(&mut decay.0);
        decay
    }

    /// The factor that makes up for a past of only `age`, in which a slow count has not yet filled.
    pub fn warm_up(&self, age: f64) -> ByScale {
        self.decay(age + self.longest / 1000.0).map(|unfilled| 1.0 / (1.0 - unfilled))
    }
}
