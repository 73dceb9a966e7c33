//! How values become bytes: fields in order with no padding, and a count before each list. `plugin/encoding.h` does
//! the same in C++.

use mirplug_abi::*;
use std::io::{self, Read, Write};

/// A value that can cross.
pub trait Wire: Sized {
    /// Its type in C++.
    fn cpp_type() -> String;

    /// Appends its bytes.
    fn put(&self, out: &mut Vec<u8>);

    /// A value to take into.
    fn blank() -> Self;

    /// Becomes what is at the front of `bytes`, and keeps the room that it has. `None` if they are not one.
    fn take(&mut self, bytes: &mut &[u8]) -> Option<()>;

    /// [`Wire::put`] for a whole list.
    fn put_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.put(out));
    }

    /// [`Wire::take`] for a whole list. No item is empty.
    fn take_all(items: &mut Vec<Self>, count: usize, bytes: &mut &[u8]) -> Option<()> {
        items.resize_with((count <= bytes.len()).then_some(count)?, Self::blank);
        items.iter_mut().try_for_each(|item| item.take(bytes))
    }
}

pub(crate) fn taken<T: Wire>(bytes: &mut &[u8]) -> Option<T> {
    let mut value = T::blank();
    value.take(bytes).map(|()| value)
}

/// Types with no padding, which are copied whole. Those of the ABI are declared by `mirplug.h`.
macro_rules! copied {
    ($($type:ident $(as $cpp:literal)?),* $(,)?) => {$(
        impl Wire for $type {
            fn cpp_type() -> String {
                [$($cpp,)? concat!("Mp", stringify!($type))][0].into()
            }

            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(bytemuck::bytes_of(self));
            }

            fn blank() -> Self {
                bytemuck::Zeroable::zeroed()
            }

            #[inline]
            fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
                bytes.split_off(..size_of::<Self>()).map(|own| *self = bytemuck::pod_read_unaligned(own))
            }

            fn put_all(items: &[Self], out: &mut Vec<u8>) {
                out.extend_from_slice(bytemuck::cast_slice(items));
            }

            fn take_all(items: &mut Vec<Self>, count: usize, bytes: &mut &[u8]) -> Option<()> {
                let (each, _) = bytes.split_off(..count * size_of::<Self>())?.as_chunks::<{ size_of::<Self>() }>();
                items.clear();
                items.extend(each.iter().map(|&own| bytemuck::cast::<_, Self>(own)));
                Some(())
            }
        }
    )*};
}

copied! {
    u8 as "uint8_t", u32 as "uint32_t", u64 as "uint64_t",
    Bank, Block, BlockFlags, CallArgument, Dependence, FieldKind, FrameFlags, FrameInfo, FunctionFlags, FunctionLiveIn, GlobalFlags,
    Inst, InstFlags, JumpTableKind, LaneState, Linkage, MemoryAccess, Name, Operand, Reg, RegClass, StackObject, Stage,
    Type, VReg,
}

impl Wire for bool {
    fn cpp_type() -> String {
        "bool".into()
    }

    fn put(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn blank() -> Self {
        false
    }

    fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
        taken(bytes).map(|byte: u8| *self = byte != 0)
    }
}

impl Wire for String {
    fn cpp_type() -> String {
        "std::string".into()
    }

    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn blank() -> Self {
        Self::new()
    }

    fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
        let length = taken::<u32>(bytes)? as usize;
        self.clear();
        bytes.split_off(..length).map(|text| self.push_str(&String::from_utf8_lossy(text)))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn cpp_type() -> String {
        format!("std::vector<{}>", T::cpp_type())
    }

    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        T::put_all(self, out);
    }

    fn blank() -> Self {
        Self::new()
    }

    fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
        T::take_all(self, taken::<u32>(bytes)? as usize, bytes)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn cpp_type() -> String {
        format!("std::optional<{}>", T::cpp_type())
    }

    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn blank() -> Self {
        None
    }

    fn take(&mut self, bytes: &mut &[u8]) -> Option<()> {
        if taken(bytes)? {
            return self.get_or_insert_with(T::blank).take(bytes);
        }
        *self = None;
        Some(())
    }
}

const LENGTH_BYTES: usize = size_of::<u32>();
const FIRST_READ_BYTES: usize = 4096;

/// Writes a message, after its length.
pub fn send(stream: &mut impl Write, message: &impl Wire, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    0_u32.put(buffer);
    message.put(buffer);
    let (length, body) = buffer.split_at_mut(LENGTH_BYTES);
    length.copy_from_slice(&u32::try_from(body.len()).map_err(io::Error::other)?.to_ne_bytes());
    stream.write_all(buffer)
}

/// Reads a message into `message`. One that is not a `T` is [`io::ErrorKind::InvalidData`].
pub fn receive<T: Wire>(stream: &mut impl Read, message: &mut T, buffer: &mut Vec<u8>) -> io::Result<()> {
    // The other end sends nothing more until it has an answer, so one read can take all that there is.
    let (mut filled, mut end) = (0, LENGTH_BYTES);
    while filled < end {
        buffer.resize(buffer.len().max(end).max(FIRST_READ_BYTES), 0);
        filled += match stream.read(&mut buffer[filled..]) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            count => count?,
        };
        end = LENGTH_BYTES + buffer[..filled].first_chunk().map_or(0, |&length| u32::from_ne_bytes(length) as usize);
    }
    let mut bytes = &buffer[LENGTH_BYTES..filled];
    message.take(&mut bytes).filter(|()| bytes.is_empty()).ok_or(io::ErrorKind::InvalidData.into())
}

#[test]
fn a_message_is_whole_or_refused() {
    let message = vec![Some("two".to_owned()), None];
    let (mut sent, buffer) = (Vec::new(), &mut Vec::new());
    send(&mut sent, &message, buffer).unwrap();
    let mut used = vec![None, Some("old".to_owned()), None];
    receive(&mut sent.as_slice(), &mut used, buffer).unwrap();
    assert_eq!(used, message);
    assert_eq!(receive(&mut sent.as_slice(), &mut 0_u32, buffer).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(receive(&mut sent.as_slice(), &mut vec![0_u64], buffer).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(receive(&mut &sent[..6], &mut used, buffer).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
}
