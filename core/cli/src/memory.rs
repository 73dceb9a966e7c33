//! How the process gets its memory, and ends if there is none.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// Rust's own answer to a failed allocation is to abort, which looks like a crash.
struct OrExit;

#[global_allocator]
static ALLOCATOR: OrExit = OrExit;

// SAFETY: each call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for OrExit {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        or_exit(unsafe { System.realloc(old, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline]
fn or_exit(memory: *mut u8) -> *mut u8 {
    const MESSAGE: &str = "error: out of memory; the input, or what the passes make of it, needs more than there is\n";
    if memory.is_null() {
        // SAFETY: the buffer has that length, and neither call allocates.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(1);
        }
    }
    memory
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
const KEPT_BYTES: usize = 24 << 20;

/// glibc would give each large function's memory back to the system, and fault it in again for the next.
pub fn keep_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it only sets a number, and there is no other thread yet.
        unsafe { libc::mallopt(parameter, KEPT_BYTES as libc::c_int) };
    }
}

/// Asks for the start of the heap in huge pages, since faulting in small ones takes a twentieth of a large file's run.
pub fn prefer_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        // Small enough to come from the heap, and to stay there once it is freed.
        let room = Vec::<u8>::with_capacity(KEPT_BYTES - HUGE_PAGE);
        let start = room.as_ptr().wrapping_add(room.as_ptr().align_offset(HUGE_PAGE));
        // SAFETY: the range lies within `room`, and the advice changes none of its bytes.
        unsafe { libc::madvise(start.cast_mut().cast(), room.capacity() - HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
}
