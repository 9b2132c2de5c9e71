//! What Windows needs and the standard library does not offer: whose a pipe is, and which handles a child inherits.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use widestring::U16CStr;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, LocalFree, SetHandleInformation};
use windows_sys::Win32::Security::Authorization::{ConvertSidToStringSidW, GetSecurityInfo, SE_KERNEL_OBJECT};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The SID of the user who runs this process, such as `S-1-5-21-…`.
pub(crate) fn current_user() -> io::Result<String> {
    // A `TOKEN_USER` and the SID that it points to, which is 68 bytes at most.
    let (mut token, mut user, mut length) = (null_mut(), [0usize; 32], 0);
    // SAFETY: each pointer is to a live local of the size given. `user` is aligned for a `TOKEN_USER`, is read only
    // after it was filled, and outlives the SID in it.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let _closes = OwnedHandle::from_raw_handle(token);
        checked(GetTokenInformation(
            token,
            TokenUser,
            user.as_mut_ptr().cast(),
            size_of_val(&user) as u32,
            &mut length,
        ))?;
        sid_text((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

/// The SID of a pipe's owner. Only an administrator can name another user there.
pub(crate) fn owner(pipe: BorrowedHandle) -> io::Result<String> {
    let (mut owner, mut descriptor, pipe) = (null_mut(), null_mut(), pipe.as_raw_handle());
    // SAFETY: the handle is open. `owner` points into `descriptor`, which is freed after its last use.
    unsafe {
        let (kind, part) = (SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION);
        match GetSecurityInfo(pipe, kind, part, &mut owner, null_mut(), null_mut(), null_mut(), &mut descriptor) {
            0 => {
                let text = sid_text(owner);
                LocalFree(descriptor);
                text
            }
            error => Err(io::Error::from_raw_os_error(error as i32)),
        }
    }
}

/// # Safety
/// `sid` is null or points to a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut wide = null_mut();
    // SAFETY: on success `wide` is a terminated string, which is ours to free.
    unsafe {
        checked(ConvertSidToStringSidW(sid, &mut wide))?;
        let text = U16CStr::from_ptr_str(wide).to_string_lossy();
        LocalFree(wide.cast());
        Ok(text)
    }
}

/// A child inherits these whatever its own streams are. One that outlives us would hold them open, and whoever reads
/// our output would wait for it.
pub fn keep_standard_streams_from_children() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: this only clears a flag, and fails harmlessly where there is no such stream.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
