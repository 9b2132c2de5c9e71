//! An embedding, at a byte per dimension.

pub const DIMENSIONS: usize = 384;

#[derive(Debug, Clone)]
pub struct Vector {
    values: [i8; DIMENSIONS],
    /// What makes `values` one unit long.
    scale: f32,
}

impl Vector {
    /// `None` if `values` has no direction.
    pub fn quantize(values: &[f32; DIMENSIONS]) -> Option<Self> {
        let largest = values.iter().fold(0f32, |largest, value| largest.max(value.abs()));
        Self::new(values.map(|value| (value / largest * 127.0).round() as i8))
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::new(<[u8; DIMENSIONS]>::try_from(bytes).ok()?.map(u8::cast_signed))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.values.map(i8::cast_unsigned).into()
    }

    fn new(values: [i8; DIMENSIONS]) -> Option<Self> {
        let square = dot(&values, &values);
        (square > 0).then(|| Self { values, scale: (square as f32).sqrt().recip() })
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * self.scale * other.scale
    }
}

fn dot(a: &[i8; DIMENSIONS], b: &[i8; DIMENSIONS]) -> i32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum()
}
