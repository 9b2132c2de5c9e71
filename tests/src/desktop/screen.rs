//! The screen's pixels, read from the X server's own frame buffer. That is cheap enough to poll while timing a start.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::Desktop;

/// Where the XWD header keeps its own length, the bytes in a row, and the number of palette entries that follow it.
const HEADER_FIELDS: [u64; 3] = [0, 48, 76];
const PALETTE_ENTRY: u64 = 12;

impl Desktop<'_> {
    /// How many pixels of an area are within `tolerance` of a colour, in each of red, green and blue.
    pub fn count_pixels(&self, x: Range<u64>, y: Range<u64>, [red, green, blue]: [u8; 3], tolerance: u8) -> usize {
        let buffer = File::open(self.folder.join("Xvfb_screen0")).unwrap();
        let [header, stride, palette] = HEADER_FIELDS.map(|at| {
            let mut field = [0; 4];
            buffer.read_exact_at(&mut field, at).unwrap();
            u64::from(u32::from_be_bytes(field))
        });
        let is_near = |pixel: &&[u8]| pixel.iter().zip([blue, green, red]).all(|(a, b)| a.abs_diff(b) <= tolerance);
        let mut row = vec![0; (x.end - x.start) as usize * 4];
        let count_row = |y| {
            buffer.read_exact_at(&mut row, header + palette * PALETTE_ENTRY + y * stride + x.start * 4).unwrap();
            row.chunks(4).filter(is_near).count()
        };
        y.map(count_row).sum()
    }
}
