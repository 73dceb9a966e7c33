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

    /// Reads it from the front of `bytes`; `None` if they are not one.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    /// [`Wire::put`] for a whole list.
    fn put_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.put(out));
    }

    /// [`Wire::take`] for a whole list.
    fn take_all(count: usize, bytes: &mut &[u8]) -> Option<Vec<Self>> {
        let mut items = Vec::with_capacity(count.min(bytes.len()));
        for _ in 0..count {
            items.push(Self::take(bytes)?);
        }
        Some(items)
    }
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

            #[inline]
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                bytes.split_off(..size_of::<Self>()).map(bytemuck::pod_read_unaligned)
            }

            fn put_all(items: &[Self], out: &mut Vec<u8>) {
                out.extend_from_slice(bytemuck::cast_slice(items));
            }

            fn take_all(count: usize, bytes: &mut &[u8]) -> Option<Vec<Self>> {
                bytes.split_off(..count * size_of::<Self>()).map(bytemuck::pod_collect_to_vec)
            }
        }
    )*};
}

copied! {
    u8 as "uint8_t", u32 as "uint32_t", u64 as "uint64_t",
    Bank, Block, BlockFlags, CallArgument, FieldKind, FrameFlags, FrameInfo, FunctionFlags, FunctionLiveIn, GlobalFlags,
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

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        u8::take(bytes).map(|byte| byte != 0)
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

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = u32::take(bytes)? as usize;
        bytes.split_off(..length).map(|text| String::from_utf8_lossy(text).into())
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

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        T::take_all(u32::take(bytes)? as usize, bytes)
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

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? { T::take(bytes).map(Some) } else { Some(None) }
    }
}

/// Writes a message, after its length.
pub fn send(stream: &mut impl Write, message: &impl Wire, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    0_u32.put(buffer);
    message.put(buffer);
    let (length, body) = buffer.split_at_mut(size_of::<u32>());
    length.copy_from_slice(&u32::try_from(body.len()).map_err(io::Error::other)?.to_ne_bytes());
    stream.write_all(buffer)
}

/// Reads a message. One that is not a `T` is [`io::ErrorKind::InvalidData`].
pub fn receive<T: Wire>(stream: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<T> {
    let mut length = [0; size_of::<u32>()];
    stream.read_exact(&mut length)?;
    let length = u32::from_ne_bytes(length) as usize;
    buffer.resize(buffer.len().max(length), 0);
    stream.read_exact(&mut buffer[..length])?;
    let mut bytes = &buffer[..length];
    T::take(&mut bytes).filter(|_| bytes.is_empty()).ok_or(io::ErrorKind::InvalidData.into())
}

#[test]
fn a_message_is_whole_or_refused() {
    let message = vec![Some("two".to_owned()), None];
    let (mut sent, buffer) = (Vec::new(), &mut Vec::new());
    send(&mut sent, &message, buffer).unwrap();
    assert_eq!(receive::<Vec<Option<String>>>(&mut sent.as_slice(), buffer).unwrap(), message);
    assert_eq!(receive::<u32>(&mut sent.as_slice(), buffer).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(receive::<Vec<u64>>(&mut sent.as_slice(), buffer).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(receive::<u32>(&mut &sent[..6], buffer).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
}
