//! Guards ThinLTO bitcode after clang has written it.
//!
//! ThinLTO names each local that it promotes after the first 64 bits of its module's hash, so a guard inside the module
//! would change the program's symbols. This one goes after the hash, which is the module block's last record.

use mirplug_wire::GUARD_ASSEMBLY;
use std::io;
use std::path::Path;

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WORD: usize = 4;
/// The header of a block at the top level: a word that says which it is, and its length in words.
const HEADER: usize = 2 * WORD;
const MODULE_BLOCK: u32 = 8;
const ASSEMBLY_RECORD: u32 = 4;
const HASH_RECORD: u32 = 17;
/// What starts each entry of a module block, in three bits.
const END_BLOCK: u32 = 0;
const PLAIN_RECORD: u32 = 3;
/// The most that the hash and the end of the block can take.
const TAIL_WORDS: usize = 8;

pub fn add(path: &Path) -> io::Result<()> {
    let bitcode = std::fs::read(path)?;
    let guarded = guarded(&bitcode).ok_or_else(|| io::Error::other("it is not ThinLTO bitcode"))?;
    std::fs::write(path, guarded)
}

fn guarded(bitcode: &[u8]) -> Option<Vec<u8>> {
    let word_at = |at: usize| Some(u32::from_le_bytes(*bitcode.get(at..)?.first_chunk()?));
    let end_of = |block: usize| Some(block + HEADER + word_at(block + WORD)? as usize * WORD);
    let mut module = bitcode.starts_with(MAGIC).then_some(MAGIC.len())?;
    while word_at(module)? >> 2 & 0xFF != MODULE_BLOCK {
        module = end_of(module)?;
    }
    // A block comes before the hash, so that starts a word.
    let end = end_of(module)?;
    let mut starts = (1..=TAIL_WORDS).filter_map(|words| end.checked_sub(words * WORD));
    let (start, mut hash) = starts.find_map(|start| Some((start, final_hash(bitcode.get(start..end)?)?)))?;

    // A cache goes by the whole hash, and must not serve the plain module's object for this one.
    hash[4] = !hash[4];
    let mut tail = Bits::default();
    tail.put_record(HASH_RECORD, &hash);
    tail.put_record(ASSEMBLY_RECORD, &Vec::from_iter(GUARD_ASSEMBLY.bytes().map(u32::from)));
    tail.put(END_BLOCK, 3);
    let mut guarded = [&bitcode[..start], &tail.into_words()].concat();
    let length = u32::try_from((guarded.len() - module - HEADER) / WORD).ok()?;
    guarded[module + WORD..][..WORD].copy_from_slice(&length.to_le_bytes());
    guarded.extend_from_slice(&bitcode[end..]);
    Some(guarded)
}

/// The hash, if `words` are that and the end of its block, and nothing else.
fn final_hash(words: &[u8]) -> Option<[u32; 5]> {
    let mut bits = Bits(words.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 != 0)).collect());
    let head = (bits.take(3)?, bits.take_number()?, bits.take_number()?);
    let hash = (0..5).map(|_| bits.take_number()).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let is_last = bits.take(3)? == END_BLOCK && bits.0.len() < 8 * WORD && !bits.0.contains(&true);
    (head == (PLAIN_RECORD, HASH_RECORD, 5) && is_last).then_some(hash)
}

/// A piece of LLVM's bitstream. A number goes five bits at a time, each with a sixth that says whether more follow.
#[derive(Default)]
struct Bits(std::collections::VecDeque<bool>);

impl Bits {
    fn take(&mut self, count: u32) -> Option<u32> {
        (0..count).map(|bit| Some(u32::from(self.0.pop_front()?) << bit)).sum()
    }

    fn take_number(&mut self) -> Option<u32> {
        let (low, has_more) = (self.take(5)?, self.0.pop_front()?);
        Some(low | if has_more { self.take_number()?.checked_mul(32)? } else { 0 })
    }

    fn put(&mut self, value: u32, count: u32) {
        self.0.extend((0..count).map(|bit| value >> bit & 1 != 0));
    }

    fn put_number(&mut self, number: u32) {
        self.put(number, 5);
        self.0.push_back(number >= 32);
        if number >= 32 {
            self.put_number(number / 32);
        }
    }

    fn put_record(&mut self, code: u32, values: &[u32]) {
        self.put(PLAIN_RECORD, 3);
        [code, values.len() as u32].iter().chain(values).for_each(|&number| self.put_number(number));
    }

    fn into_words(mut self) -> Vec<u8> {
        self.0.resize(self.0.len().next_multiple_of(8 * WORD), false);
        std::iter::from_fn(|| self.take(32)).flat_map(u32::to_le_bytes).collect()
    }
}
