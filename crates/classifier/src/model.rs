//! The model file, and prediction from it.
//!
//! Little-endian: the magic, the label count (u8), the length of the labels (u16), the size of one weight step (f32),
//! a bias for each label (f32), the labels one to a line, then a row of i8 weights for each hash bucket.

use crate::{Error, Features};

const MAGIC: &[u8; 4] = b"VCL1";
pub(crate) const MAX_LABELS: usize = 32;

/// A view of a model file. Reading one only checks its header.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    /// As many as there are biases.
    labels: [&'a str; MAX_LABELS],
    step: f32,
    biases: &'a [[u8; 4]],
    weights: &'a [u8],
    buckets: usize,
}

impl<'a> Model<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Error> {
        Self::parse(file).ok_or(Error::BadModel)
    }

    fn parse(file: &'a [u8]) -> Option<Self> {
        let (count, rest) = file.strip_prefix(MAGIC)?.split_first()?;
        let count = Some(usize::from(*count)).filter(|count| (2..=MAX_LABELS).contains(count))?;
        let (length, rest) = rest.split_first_chunk()?;
        let (step, rest) = rest.split_first_chunk()?;
        let (biases, rest) = rest.split_at_checked(4 * count)?;
        let (labels, weights) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        let (labels, buckets) = (str::from_utf8(labels).ok()?, weights.len() / count);
        let whole = buckets.is_power_of_two() && weights.len() == buckets * count && labels.lines().count() == count;
        let mut names = labels.lines();
        let labels = std::array::from_fn(|_| names.next().unwrap_or_default());
        whole.then(|| Self { labels, step: f32::from_le_bytes(*step), biases: biases.as_chunks().0, weights, buckets })
    }

    /// In alphabetical order.
    pub fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.labels.into_iter().take(self.biases.len())
    }

    pub fn predict(&self, features: &Features) -> Prediction<'a> {
        let count = self.biases.len();
        let mut probabilities = [0.0; MAX_LABELS];
        let scores = &mut probabilities[..count];
        features.iter().for_each(|(hash, value)| {
            let (bucket, value) = place(hash, value, self.buckets);
            for (score, weight) in scores.iter_mut().zip(&self.weights[bucket * count..][..count]) {
                *score += value * f32::from(weight.cast_signed());
            }
        });
        for (score, bias) in scores.iter_mut().zip(self.biases) {
            *score = *score * self.step + f32::from_le_bytes(*bias);
        }
        softmax(scores);
        Prediction { labels: self.labels, probabilities, count }
    }
}

/// A calibrated probability for each label.
#[derive(Clone, Debug)]
pub struct Prediction<'a> {
    labels: [&'a str; MAX_LABELS],
    probabilities: [f32; MAX_LABELS],
    count: usize,
}

impl<'a> Prediction<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, f32)> {
        self.labels.iter().copied().zip(self.probabilities.iter().copied()).take(self.count)
    }

    pub fn best(&self) -> (&'a str, f32) {
        self.iter().max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
    }

    /// Zero for a label that the model does not have.
    pub fn probability(&self, label: &str) -> f32 {
        self.iter().find(|(name, _)| *name == label).map_or(0.0, |(_, probability)| probability)
    }
}

/// A feature's bucket and signed value. The sign makes colliding features cancel out on average.
pub(crate) fn place(hash: u32, value: f32, buckets: usize) -> (usize, f32) {
    (hash as usize & (buckets - 1), f32::from_bits(value.to_bits() ^ (hash & 1 << 31)))
}

pub(crate) fn softmax(scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - top).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// The file for these weights, with every score multiplied by `sharpness`.
pub(crate) fn encode(labels: &[&str], biases: &[f32], weights: &[f32], sharpness: f32) -> Vec<u8> {
    let step = weights.iter().fold(f32::MIN_POSITIVE, |top, weight| top.max(weight.abs())) / 127.0;
    let names = labels.join("\n");
    let mut file = MAGIC.to_vec();
    file.push(labels.len() as u8);
    file.extend((names.len() as u16).to_le_bytes());
    file.extend((step * sharpness).to_le_bytes());
    file.extend(biases.iter().flat_map(|bias| (bias * sharpness).to_le_bytes()));
    file.extend(names.bytes());
    file.extend(weights.iter().map(|weight| ((weight / step).round() as i8).cast_unsigned()));
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_truncated_file_is_refused() {
        let file = encode(&["no", "yes"], &[0.0, 1.0], &[0.5, -0.5], 1.0);
        assert_eq!(Model::read(&file).unwrap().labels().collect::<Vec<_>>(), ["no", "yes"]);
        assert!((0..file.len()).all(|length| Model::read(&file[..length]).is_err()));
    }
}
