//! Reads all frames of a zstd stream. ruzstd's own reader stops after one, and `pzstd` and `cat`
//! make many.

use std::io::{self, BufRead, BufReader, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub(super) struct ZstdFrames<R> {
    source: BufReader<R>,
    frame: Option<FrameDecoder>,
}

impl<R: Read> ZstdFrames<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source: BufReader::new(source),
            frame: None,
        }
    }

    /// Gives 0 at the end of the frame, or if none is open.
    fn read_frame(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(frame) = &mut self.frame else {
            return Ok(0);
        };
        while frame.can_collect() == 0 && !frame.is_finished() {
            let strategy = BlockDecodingStrategy::UptoBytes(out.len());
            frame
                .decode_blocks(&mut self.source, strategy)
                .map_err(io::Error::other)?;
        }
        let count = frame.read(out)?;
        if count == 0 {
            let stated = frame.get_checksum_from_data();
            if stated.is_some() && stated != frame.get_calculated_checksum() {
                return Err(io::Error::other("wrong zstd checksum"));
            }
            self.frame = None;
        }
        Ok(count)
    }

    /// Opens the next frame, or steps over it if it is a skippable one.
    fn next_frame(&mut self) -> io::Result<()> {
        let mut frame = FrameDecoder::new();
        match frame.init(&mut self.source) {
            Ok(()) => self.frame = Some(frame),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let mut skipped = self.source.by_ref().take(length.into());
                io::copy(&mut skipped, &mut io::sink())?;
            }
            Err(error) => return Err(io::Error::other(error)),
        }
        Ok(())
    }
}

impl<R: Read> Read for ZstdFrames<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while !out.is_empty() {
            let count = self.read_frame(out)?;
            if count > 0 || self.source.fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.next_frame()?;
        }
        Ok(0)
    }
}
