//! What the model makes of a text, in few bytes: a vector for the whole, and a coarse one for each token.

pub const DIMENSIONS: usize = 384;

/// The meaning of a memory's head: its description and first words.
pub struct Embedding {
    pub whole: Vector,
    pub tokens: Box<[Signs]>,
}

impl Embedding {
    pub fn to_bytes(&self) -> Vec<u8> {
        let tokens = self.tokens.iter().flat_map(|signs| signs.0).flat_map(u64::to_le_bytes);
        self.whole.to_bytes().into_iter().chain(tokens).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (whole, tokens) = bytes.split_first_chunk::<DIMENSIONS>()?;
        let tokens = tokens.as_chunks().0.as_chunks().0.iter().map(|token| Signs(token.map(u64::from_le_bytes)));
        Some(Self { whole: Vector::from_bytes(whole), tokens: tokens.collect() })
    }

    /// How alike `token` and the closest of this text's tokens are, from -1 to 1.
    #[allow(unsafe_code)]
    pub fn closest(&self, token: &Signs) -> f32 {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("popcnt") {
            // SAFETY: the processor has just been found to have the instruction.
            return unsafe { self.closest_by_instruction(token) };
        }
        self.compare(token)
    }

    /// Counting bits is several times as fast with an instruction that the oldest of these processors lack.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt")]
    fn closest_by_instruction(&self, token: &Signs) -> f32 {
        self.compare(token)
    }

    #[inline(always)]
    fn compare(&self, token: &Signs) -> f32 {
        let differing = |other: &Signs| token.0.iter().zip(other.0).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
        let mut fewest = u32::MAX;
        for other in &self.tokens {
            fewest = fewest.min(differing(other));
        }
        if self.tokens.is_empty() { 0.0 } else { 1.0 - 2.0 * fewest as f32 / DIMENSIONS as f32 }
    }
}

/// A byte for each dimension.
#[derive(Clone)]
pub struct Vector {
    values: [i8; DIMENSIONS],
    scale: f32,
}

impl Vector {
    /// The vector that is one unit long and points as `values` does.
    pub fn direction(values: &[f32; DIMENSIONS]) -> Self {
        Self::unit(Self::quantize(values).values)
    }

    pub fn to_bytes(&self) -> [u8; DIMENSIONS] {
        self.values.map(i8::cast_unsigned)
    }

    pub fn from_bytes(bytes: &[u8; DIMENSIONS]) -> Self {
        Self::unit(bytes.map(u8::cast_signed))
    }

    /// The sum of `vectors`, divided by `divisor`.
    pub fn sum<'a>(vectors: impl Iterator<Item = &'a Self>, divisor: f32) -> Self {
        let mut sum = [0.0; DIMENSIONS];
        for vector in vectors {
            let scale = vector.scale / divisor;
            sum.iter_mut().zip(vector.values).for_each(|(sum, value)| *sum += f32::from(value) * scale);
        }
        Self::quantize(&sum)
    }

    fn quantize(values: &[f32; DIMENSIONS]) -> Self {
        let scale = values.iter().fold(f32::EPSILON, |largest, value| largest.max(value.abs())) / f32::from(i8::MAX);
        Self { values: values.map(|value| (value / scale).round() as i8), scale }
    }

    fn unit(values: [i8; DIMENSIONS]) -> Self {
        let unscaled = Self { values, scale: 1.0 };
        Self { values, scale: unscaled.dot(&unscaled).max(1.0).sqrt().recip() }
    }

    #[allow(unsafe_code)]
    pub fn dot(&self, other: &Self) -> f32 {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has just been found to have these instructions.
            return unsafe { self.dot_in_wide_registers(other) };
        }
        self.multiply(other)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn dot_in_wide_registers(&self, other: &Self) -> f32 {
        self.multiply(other)
    }

    #[inline(always)]
    fn multiply(&self, other: &Self) -> f32 {
        let sum: i32 = self.values.iter().zip(&other.values).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum();
        sum as f32 * self.scale * other.scale
    }
}

/// A bit for each dimension. It ranks as well as the floats do, in a thirty-second of the room.
#[derive(Clone, Copy)]
pub struct Signs([u64; DIMENSIONS / 64]);

impl Signs {
    pub fn of(values: &[f32; DIMENSIONS]) -> Self {
        let bits = |values: &[f32]| values.iter().fold(0, |bits, value| bits << 1 | u64::from(*value > 0.0));
        Self(std::array::from_fn(|index| bits(&values[index * 64..][..64])))
    }
}
