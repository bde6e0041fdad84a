//! HTTP content codings.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Read;

use flate2::Compression;
use flate2::bufread::{GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use libdeflater::{CompressionError, CompressionLvl, Compressor};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

/// A `Content-Encoding` that some provider uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    /// No compression.
    Identity,
    /// RFC 1952.
    Gzip,
    /// RFC 1950 (zlib), which HTTP calls `deflate`.
    Deflate,
    /// Snappy's block format.
    Snappy,
    /// RFC 8878.
    Zstd,
}

/// How hard to look for repeats. Each kind of body gets the fastest choice that stays within 1.2
/// times the bytes that the Collector sends. `cargo bench -p byoo gzip` compares these three.
///
/// Of the libraries that need only Rust and a C compiler, miniz_oxide and zlib-rs at level 1 wrote
/// 18 to 56% more than libdeflate does at level 1. libdeflate at level 5 was under half as fast.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// None at all, so that a body keeps its size.
    Stored,
    /// libdeflate at level 1, the fastest on varied text.
    Low,
    /// zlib-rs at level 3. It skips through long repeats, so on those it is as fast and does better.
    Medium,
    /// zlib-rs at level 7, for bodies that are almost nothing but repeats.
    High,
}

impl Effort {
    /// For text that may be varied, or may be a few templates over and over. It tries the start.
    pub fn suiting(body: &[u8]) -> Self {
        const SAMPLE: usize = 16 << 10;
        /// From about this ratio on, `Medium` is as fast as `Low`.
        const REPETITIVE: usize = 10;
        // On a smaller body the trial would be more than a twentieth of the work.
        let is_repetitive = body.len() >= 20 * SAMPLE
            && deflate(&body[..SAMPLE], Compressor::zlib_compress).len() * REPETITIVE < SAMPLE;
        if is_repetitive { Self::Medium } else { Self::Low }
    }
}

/// Why a body could not be decompressed.
#[derive(Debug, thiserror::Error)]
pub enum DecompressError {
    /// The output would pass the caller's limit.
    #[error("the body is larger than {limit} bytes once decompressed")]
    TooLarge {
        /// That limit.
        limit: usize,
    },
    /// The bytes are not in the stated coding.
    #[error("the body does not match its content encoding: {0}")]
    Corrupt(#[from] std::io::Error),
}

thread_local! {
    // A compressor owns large tables, so each thread keeps one.
    static COMPRESSOR: RefCell<Compressor> =
        RefCell::new(Compressor::new(CompressionLvl::new(1).unwrap_or_default()));
    // Output needs room for the worst case, which is costly to clear for every request.
    static OUTPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// An output buffer larger than this is given up at the next smaller request.
const LARGEST_KEPT: usize = 8 << 20;

impl Coding {
    /// The coding that a `Content-Encoding` value names. An empty value is `identity`.
    pub fn from_header(value: &str) -> Option<Self> {
        let name = if value.is_empty() { "identity" } else { value.trim() };
        [Self::Identity, Self::Gzip, Self::Deflate, Self::Snappy, Self::Zstd]
            .into_iter()
            .find(|coding| coding.as_str().eq_ignore_ascii_case(name))
    }

    /// The name in a `Content-Encoding` header.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Snappy => "snappy",
            Self::Zstd => "zstd",
        }
    }

    /// Compresses `body` as fast as it can.
    pub fn compress(self, body: &[u8]) -> Vec<u8> {
        self.compress_with(Effort::Low, body)
    }

    /// Compresses `body`. Snappy and zstd have only one level of effort.
    ///
    /// # Panics
    ///
    /// Snappy cannot hold 4 GiB. Every request limit is far below that.
    pub fn compress_with(self, effort: Effort, body: &[u8]) -> Vec<u8> {
        let level = Compression::new(match effort {
            Effort::Stored => 0,
            Effort::Low | Effort::Medium => 3,
            Effort::High => 7,
        });
        let read = |encoder: &mut dyn Read| {
            let mut output = Vec::new();
            encoder.read_to_end(&mut output).expect("memory can be read");
            output
        };
        match (self, effort) {
            (Self::Identity, _) => body.to_vec(),
            (Self::Gzip, Effort::Low) => deflate(body, Compressor::gzip_compress),
            (Self::Deflate, Effort::Low) => deflate(body, Compressor::zlib_compress),
            (Self::Gzip, _) => read(&mut GzEncoder::new(body, level)),
            (Self::Deflate, _) => read(&mut ZlibEncoder::new(body, level)),
            (Self::Zstd, _) => compress_to_vec(body, CompressionLevel::Fastest),
            (Self::Snappy, _) => {
                snap::raw::Encoder::new().compress_vec(body).expect("requests are under 4 GiB")
            }
        }
    }

    /// Decompresses `body`, giving up as soon as the output passes `limit` bytes.
    pub fn decompress(self, body: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, DecompressError> {
        let within =
            |size| if size <= limit { Ok(()) } else { Err(DecompressError::TooLarge { limit }) };
        let inflate = |decoder: &mut dyn Read| {
            let mut output = Vec::with_capacity(limit.min(body.len() * 4));
            decoder.take((limit as u64).saturating_add(1)).read_to_end(&mut output)?;
            within(output.len()).map(|()| output.into())
        };
        match self {
            Self::Identity => within(body.len()).map(|()| body.into()),
            Self::Gzip => inflate(&mut MultiGzDecoder::new(body)),
            Self::Deflate => inflate(&mut ZlibDecoder::new(body)),
            Self::Zstd => inflate(&mut StreamingDecoder::new(body).map_err(std::io::Error::other)?),
            Self::Snappy => {
                within(snap::raw::decompress_len(body).map_err(std::io::Error::from)?)?;
                let output = snap::raw::Decoder::new().decompress_vec(body);
                Ok(output.map_err(std::io::Error::from)?.into())
            }
        }
    }
}

type Framing = fn(&mut Compressor, &[u8], &mut [u8]) -> Result<usize, CompressionError>;

fn deflate(body: &[u8], framing: Framing) -> Vec<u8> {
    COMPRESSOR.with_borrow_mut(|compressor| {
        OUTPUT.with_borrow_mut(|output| {
            // gzip has the longer header, so its bound holds for zlib too.
            let bound = compressor.gzip_compress_bound(body.len());
            if !(bound..=bound.max(LARGEST_KEPT)).contains(&output.len()) {
                *output = vec![0; bound.max(LARGEST_KEPT.min(2 * bound))];
            }
            let size = framing(compressor, body, output).expect("the bound is large enough");
            output[..size].to_vec()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_coding_round_trips_up_to_the_limit_and_no_further() {
        let body = b"telemetry ".repeat(100);
        for coding in
            [Coding::Identity, Coding::Gzip, Coding::Deflate, Coding::Snappy, Coding::Zstd]
        {
            for effort in [Effort::Low, Effort::Medium, Effort::High] {
                let packed = coding.compress_with(effort, &body);
                assert_eq!(coding.decompress(&packed, 1000).unwrap(), body);
                let error = coding.decompress(&packed, 999).unwrap_err();
                assert!(matches!(error, DecompressError::TooLarge { limit: 999 }), "{coding:?}");
            }
        }
    }

    #[test]
    fn only_a_large_repetitive_body_gets_more_effort() {
        let templates = b"request finished with status 200 ".repeat(20_000);
        let varied =
            (0..99_000_u64).flat_map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes());
        let bodies = [&templates[..], &templates[..9000], &varied.collect::<Vec<_>>()];
        assert_eq!(bodies.map(Effort::suiting), [Effort::Medium, Effort::Low, Effort::Low]);
    }

    #[test]
    fn a_truncated_body_is_corrupt() {
        for coding in [Coding::Gzip, Coding::Deflate, Coding::Snappy, Coding::Zstd] {
            let packed = coding.compress(&b"telemetry ".repeat(100));
            let error = coding.decompress(&packed[..packed.len() - 3], 2000).unwrap_err();
            assert!(matches!(error, DecompressError::Corrupt(_)), "{coding:?}");
        }
    }
}
