//! Softmax regression by AdaGrad with dropout, calibrated on examples that it did not see.

use crate::{
    Error, Features,
    model::{self, MAX_LABELS, place, softmax},
};

/// One example in this many is held out to calibrate.
const HELD_OUT: usize = 5;

#[derive(Clone, Debug)]
pub struct Example {
    pub features: Features,
    pub label: String,
    /// How much it counts; 1 for an ordinary example.
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The file holds `2^bits` bytes for each label.
    pub bits: u8,
    pub epochs: u32,
    pub rate: f32,
    /// The share of features hidden at each step, so that no decision rests on a few words.
    pub dropout: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { bits: 15, epochs: 15, rate: 0.5, dropout: 0.3 }
    }
}

pub struct Trained {
    /// For [`crate::Model::read`].
    pub file: Vec<u8>,
    /// The weighted accuracy on a fifth of the examples, of a model fitted to the rest.
    pub held_out_accuracy: f32,
}

/// The same examples in the same order give the same file.
pub fn train(examples: &[Example], options: Options) -> Result<Trained, Error> {
    let mut labels: Vec<&str> = examples.iter().map(|example| example.label.as_str()).collect();
    labels.sort_unstable();
    labels.dedup();
    if !(2..=MAX_LABELS).contains(&labels.len()) {
        return Err(Error::Labels(labels.len()));
    }
    let buckets = 1 << options.bits;
    let row = |example: &Example| Row {
        features: example.features.iter().map(|(hash, value)| place(hash, value, buckets)).collect(),
        label: labels.partition_point(|label| *label < example.label.as_str()),
        weight: example.weight,
    };
    let mut rows: Vec<Row> = examples.iter().map(row).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut rows);

    let (held_out, rest) = rows.split_at(rows.len().div_ceil(HELD_OUT));
    let trial = Weights::fit(rest, labels.len(), options);
    let scored: Vec<_> = held_out.iter().map(|row| (row, trial.scores(&row.features))).collect();
    let right = scored.iter().filter(|(row, scores)| scores.iter().all(|score| *score <= scores[row.label]));
    let held_out_accuracy =
        right.map(|(row, _)| row.weight).sum::<f32>() / held_out.iter().map(|row| row.weight).sum::<f32>();

    let weights = Weights::fit(&rows, labels.len(), options);
    let (table, biases) = weights.table.split_at(buckets * labels.len());
    Ok(Trained { file: model::encode(&labels, biases, table, sharpness(&scored)), held_out_accuracy })
}

struct Row {
    features: Vec<(usize, f32)>,
    label: usize,
    weight: f32,
}

/// A row for each bucket, and a last row of biases.
struct Weights {
    table: Vec<f32>,
    labels: usize,
    bias_row: usize,
}

impl Weights {
    fn fit(rows: &[Row], labels: usize, options: Options) -> Self {
        let bias_row = 1 << options.bits;
        let mut weights = Self { table: vec![0.0; (bias_row + 1) * labels], labels, bias_row };
        // Starting above zero keeps a feature that was seen once from taking a full step.
        let mut squares = vec![0.01_f32; bias_row + 1];
        let mut random = fastrand::Rng::with_seed(2);
        let mut order: Vec<&Row> = rows.iter().collect();
        let mut kept = Vec::new();
        for _ in 0..options.epochs {
            random.shuffle(&mut order);
            for row in &order {
                let shown = row.features.iter().filter(|_| random.f32() >= options.dropout);
                kept.clear();
                kept.extend(shown.map(|(bucket, value)| (*bucket, value / (1.0 - options.dropout))));
                let mut errors = weights.scores(&kept);
                softmax(&mut errors);
                errors[row.label] -= 1.0;
                let size: f32 = errors.iter().map(|error| error * error).sum();
                for (bucket, value) in kept.iter().chain([&(bias_row, 1.0)]) {
                    let pull = value * row.weight;
                    squares[*bucket] += size * pull * pull;
                    let step = options.rate * pull / squares[*bucket].sqrt();
                    for (weight, error) in weights.table[bucket * labels..].iter_mut().zip(&errors) {
                        *weight -= step * error;
                    }
                }
            }
        }
        weights
    }

    fn scores(&self, features: &[(usize, f32)]) -> Vec<f32> {
        let mut scores = vec![0.0; self.labels];
        for (bucket, value) in features.iter().chain([&(self.bias_row, 1.0)]) {
            for (score, weight) in scores.iter_mut().zip(&self.table[bucket * self.labels..]) {
                *score += value * weight;
            }
        }
        scores
    }
}

/// Temperature scaling: the factor on the scores that makes the held-out labels likeliest.
fn sharpness(scored: &[(&Row, Vec<f32>)]) -> f32 {
    let loss = |factor: f32| -> f32 {
        let one = |(row, scores): &(&Row, Vec<f32>)| {
            let mut scaled: Vec<f32> = scores.iter().map(|score| score * factor).collect();
            softmax(&mut scaled);
            -row.weight * scaled[row.label].max(1e-6).ln()
        };
        scored.iter().map(one).sum()
    };
    let factors = (4..=40).map(|twentieths| twentieths as f32 / 20.0).map(|factor| (factor, loss(factor)));
    factors.min_by(|one, other| one.1.total_cmp(&other.1)).map_or(1.0, |(factor, _)| factor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Model;

    fn examples(rows: &[(&str, &str, f32)]) -> Vec<Example> {
        let example = |(text, label, weight): &(&str, &str, f32)| Example {
            features: Features::of(text),
            label: label.to_string(),
            weight: *weight,
        };
        rows.iter().cycle().take(600).map(example).collect()
    }

    #[test]
    fn training_is_repeatable_and_generalises_to_other_spellings() {
        let examples = examples(&[("yes please", "yes", 1.0), ("never again", "no", 1.0), ("tomorrow", "later", 1.0)]);
        let trained = train(&examples, Options::default()).unwrap();
        assert_eq!(trained.file, train(&examples, Options::default()).unwrap().file);
        let model = Model::read(&trained.file).unwrap();
        assert_eq!(
            ["yess", "neverr", "tomorow"].map(|text| model.predict(&Features::of(text)).best().0),
            ["yes", "no", "later"]
        );
    }

    #[test]
    fn probabilities_follow_the_weights_of_conflicting_examples() {
        let trained = train(&examples(&[("fine then", "yes", 3.0), ("fine then", "no", 1.0)]), Options::default());
        let file = trained.unwrap().file;
        let probability = Model::read(&file).unwrap().predict(&Features::of("fine then")).probability("yes");
        assert!((0.65..0.85).contains(&probability), "{probability}");
    }

    #[test]
    fn one_label_is_not_enough() {
        assert!(matches!(train(&examples(&[("yes", "yes", 1.0)]), Options::default()), Err(Error::Labels(1))));
    }
}
