//! All state as one file that either store can read back.
//!
//! The file is a line that names the format, then each key and value behind its length, then an empty key and a
//! checksum of all that came between.

use std::io::{self, Read, Seek, Write};

use xxhash_rust::xxh3::Xxh3;

use crate::{
    Error, keys,
    store::{Change, Key, Partition, Range, Store},
};

const HEADER: &[u8] = b"vera-backup 1\n";
/// How many bytes one commit of an import carries.
const COMMIT_BYTES: usize = 1 << 20;

/// Gives the number of records written.
pub async fn export(store: &Store, mut file: impl Write) -> Result<u64, Error> {
    let (mut checksum, mut records) = (Xxh3::new(), 0);
    file.write_all(HEADER)?;
    for partition in Partition::all() {
        let mut scan = store.scan(partition.key());
        while let Some(page) = scan.next_page().await? {
            records += page.len() as u64;
            for field in page.iter().flat_map(|(key, value)| [key.bytes(), value]) {
                checksum.update(field);
                write_field(&mut file, field)?;
            }
        }
    }
    write_field(&mut file, b"")?;
    write_field(&mut file, &checksum.digest().to_be_bytes())?;
    file.flush()?;
    Ok(records)
}

/// Checks the whole file before it writes anything, and only fills an empty store. Gives the number of records.
pub async fn import(store: &Store, mut file: impl Read + Seek) -> Result<u64, Error> {
    let mut check = Reader::new(&mut file)?;
    while check.next()?.is_some() {}
    if store.walk_all(|at| Range::under(at.key(), 2)).await?.iter().any(|(key, _)| *key != keys::epoch()) {
        return Err(Error::Refused("the store already holds data; import into an empty one"));
    }

    file.rewind()?;
    let (mut reader, mut records) = (Reader::new(&mut file)?, 0);
    let (mut change, mut bytes, mut partition) = (Change::default(), 0, Partition::FIRST);
    while let Some((key, value)) = reader.next()? {
        if key.partition() != partition || bytes > COMMIT_BYTES {
            store.commit(std::mem::take(&mut change)).await?;
            (bytes, partition) = (0, key.partition());
        }
        (bytes, records) = (bytes + key.bytes().len() + value.len(), records + 1);
        change.put_raw(key, value.into());
    }
    store.commit(change).await?;
    Ok(records)
}

fn write_field(file: &mut impl Write, field: &[u8]) -> io::Result<()> {
    file.write_all(&(field.len() as u32).to_be_bytes())?;
    file.write_all(field)
}

struct Reader<R> {
    file: R,
    checksum: Xxh3,
}

impl<R: Read> Reader<R> {
    fn new(file: R) -> Result<Self, Error> {
        let mut reader = Self { file, checksum: Xxh3::new() };
        match reader.bytes(HEADER.len()) {
            Ok(header) if header == HEADER => Ok(reader),
            Err(error @ Error::Io(_)) => Err(error),
            _ => Err(Error::Refused("this is not a file that this version of `vera export` writes")),
        }
    }

    fn next(&mut self) -> Result<Option<(Key, Vec<u8>)>, Error> {
        let (key, value) = (self.field()?, self.field()?);
        if key.is_empty() {
            if value != self.checksum.digest().to_be_bytes() {
                return Err(Error::Refused("the backup is damaged: its checksum is wrong"));
            }
            // Of two backups in one file, the second would be lost without a word.
            let ends = self.file.read(&mut [0])? == 0;
            return if ends { Ok(None) } else { Err(Error::Refused("the file goes on after the backup's end")) };
        }
        self.checksum.update(&key);
        self.checksum.update(&value);
        Ok(Some((Key::from_stored(key), value)))
    }

    fn field(&mut self) -> Result<Vec<u8>, Error> {
        let length = self.bytes(4)?.iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
        self.bytes(length)
    }

    /// Grows as it reads, so that a damaged length cannot claim much memory.
    fn bytes(&mut self, length: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::with_capacity(length.min(COMMIT_BYTES));
        self.file.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        if bytes.len() == length { Ok(bytes) } else { Err(Error::Refused("the backup is cut short")) }
    }
}
